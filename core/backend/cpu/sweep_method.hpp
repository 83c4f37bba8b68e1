// Decides whether an axis is transformed in sweeps, and how many lines each sweep takes.
#pragma once

#include <optional>

#include "core/backend/cpu/sweep_list.hpp"
#include "core/fft/transform.hpp"

namespace gk::cpu {

struct SweepMethod {
  /// All but the first take a block of lines, from the batch's first axis.
  enum Kind {
    line,        // Of any kind and stride.
    rows,        // Contiguous lines that are complex, or real ones in pairs.
    columns,     // Complex lines that lie side by side.
    transposed,  // Contiguous lines that become columns, and then rows again.
    matrix,      // Other short lines with a real side, as a product of matrices.
  };

  Kind kind;
  const SweepSet* set;
  int64_t block = 1;  // The last one takes the rest too.
};

/// Nothing unless sweeps can transform `step`, which has one axis, and are the best way to.
template <class T>
std::optional<SweepMethod> sweep_method(const fft::Transform& step);

}  // namespace gk::cpu
