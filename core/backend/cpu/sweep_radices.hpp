// Chooses the radices of Stockham's algorithm, by a model of what each sweep takes.
#pragma once

#include <limits>
#include <vector>

#include "core/backend/cpu/sweep_kernels.hpp"

namespace gk::cpu {

struct Radices {
  std::vector<int> radices;
  /// In cycles, roughly. It is infinite if there is no way.
  double cost = std::numeric_limits<double>::infinity();
};

/// What the model counts for any sweep, and for each vector that one only moves.
constexpr double kSweepCost = 15;
constexpr double kVectorCost = 1.5;

/// A step goes through a line in a stream for each point of its butterfly, and a processor fetches ahead of
/// only one in each page. A line of this many bytes can have steps that suit that, and a shorter one is
/// better prefetched.
constexpr int64_t kShortestStreamed = 8 << 10;

/// For a contiguous line, which starts with a transposing step. It `is_streamed` if it comes from memory and
/// goes there.
template <class T>
Radices line_radices(const SweepKernels<T>& kernels, int64_t points, bool is_streamed = false);

/// For `width` neighbouring columns.
template <class T>
Radices column_radices(const SweepKernels<T>& kernels, int64_t points, int64_t width);

/// For contiguous lines that are one butterfly each.
template <class T>
double whole_lines_cost(const SweepKernels<T>& kernels, int64_t points, int64_t lines);

}  // namespace gk::cpu
