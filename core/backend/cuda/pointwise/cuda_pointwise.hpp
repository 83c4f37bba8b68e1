// Maps and reductions on the GPU.
#pragma once

#include "core/backend/cuda/launch.hpp"

namespace gk::cuda {

Launches compile_map(Device& device, KernelLibrary& library, const program::Map& map, Form form);

Launches compile_reduction(Device& device, KernelLibrary& library, const program::Reduce& reduce, Form form);

/// `length` states for each of `rows`, which a transform has left in scratch memory. Their results go to the
/// destination of what was `folded`.
struct PartialFolds {
  program::Reduction reduction;
  const program::Expression& folded;
  int64_t offset;
  int64_t rows;
  int64_t length;
};

/// Its scratch memory includes the states.
Launches compile_joining(Device& device, KernelLibrary& library, const PartialFolds& folds, Form form);

}  // namespace gk::cuda
