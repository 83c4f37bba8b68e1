// Composites that compute: each is a function that adds nodes.
#pragma once

#include <functional>

#include "core/graph/graph.hpp"

namespace gk::program {

/// Adds a constant of rank 0, in float32 or float64.
using NumberSource = std::function<Value(double, DType)>;

/// The mean squared distance from the mean, over the count less `correction`; NaN if that is not positive.
Value variance(Graph& graph, Value value, std::vector<int> axes, double correction,
               const NumberSource& number);

/// Forward along `axes`, times `response`, and back, in the precision of `value`. The transforms are real
/// ones if `value` is real and `response` has only their frequencies along the last of the axes.
Value filter(Graph& graph, Value value, Value response, const std::vector<int>& axes);

}  // namespace gk::program
