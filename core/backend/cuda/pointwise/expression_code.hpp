// Writes expressions as code for the general kernels. kernels/general/expression_code.cuh has the format.
#pragma once

#include "core/backend/cuda/launch.hpp"
#include "kernels/general/expression_code.cuh"

namespace gk::cuda {

/// The expressions of one launch. One that is too large for the interpreter fails with limit_exceeded.
class ExpressionCode {
 public:
  /// Returns where its code starts. If there is a type `handed`, what it is given and its result are of that.
  /// One that `folds` keeps its own type, and gives its place instead of writing there.
  int64_t add(const program::Expression& expression, std::optional<DType> handed = std::nullopt,
              bool folds = false);

  /// The CodeArguments at the front of a kernel's argument of `bytes`.
  [[nodiscard]] Words words(Device& device, std::size_t bytes) const;

 private:
  class Writer;

  /// The word that a call fills with an array's address or, if it has `bytes`, with its value.
  int64_t blank_for(int array, int64_t bytes);

  Extents code_;
  std::vector<std::pair<int, int64_t>> blanks_;
};

/// The general kernel for one of the launches of a map, a reduction, a scan or a sort.
ExpressionKernel general_kernel(Device& device, KernelLibrary& library, const program::Expression& expression,
                                kernels::general::TaskChoice choice, int shared_bytes = 0);

/// Whether the library has both forms, and they give the same bits for it.
bool has_same_bits(const program::Expression& expression, const KernelLibrary& library);

}  // namespace gk::cuda
