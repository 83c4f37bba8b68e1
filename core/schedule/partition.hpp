// Decides which values of a graph are written to memory, and which transforms write them as they finish.
#pragma once

#include <span>

#include "core/graph/graph.hpp"

namespace gk::program {

constexpr Value kNoValue = -1;

struct Placement {
  std::vector<Value> users;  // Among the values that the outputs need.
  bool is_live = false;
  bool is_output = false;
  /// It has a statement of its own. The others are worked out within their users' statements.
  bool is_stored = false;
  /// For a stored value that is pointwise in a transform's result, or in a crop or a roll of that, or is a
  /// reduction of such a value: the result, the crop or the roll.
  Value follows = kNoValue;
  /// A transform that such a value follows, or a concatenation that goes straight into a larger one.
  bool is_absorbed = false;
};

/// `fuses` says whether the back end can run expressions and reductions within a transform's passes.
std::vector<Placement> partition(const Graph& graph, std::span<const Value> outputs, bool fuses);

}  // namespace gk::program
