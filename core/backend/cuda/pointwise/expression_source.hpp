// Writes expressions as the lambdas of kernels/pointwise/expression.cuh, and lays out the words that they
// read.
#pragma once

#include "core/backend/cuda/launch.hpp"

namespace gk::cuda {

/// Whether each pack of an access is one aligned run that is wholly inside its guards or wholly outside.
bool moves_whole(const program::Access& access, int width);

// Half of the range, which leaves room for a loop's last step and for offsets that are kept apart.
constexpr int64_t kLargestNarrow = int64_t{1} << 30;

/// Whether all of an expression's indices fit 32 bits.
bool is_narrow(const program::Expression& expression);

/// The type in which a kernel holds a value.
std::string_view value_type(DType type);

enum class Use {
  plain,
  folds,           // It joins its values to the kernel's `state` by its `Fold`, and does not write them.
  tallies,         // It is a scatter that adds to a copy of its destination in shared memory.
  by_coordinates,  // It gets Coordinates on the expression's own axes.
};

/// A statement that defines the lambda `name`, which takes `width` elements at a time.
std::string expression_source(std::string_view name, const program::Expression& expression, int width,
                              Words& words, Use use = Use::plain);

constexpr int kThreads = 256;  // In a block of each kernel that runs an expression by itself.

/// A whole kernel, whose argument ends in the struct `rest`. `call` is a function of that `header` in
/// kernels/pointwise, with its template arguments, and `lambda` defines the `expression` that it takes.
std::string kernel_text(std::string_view header, const Words& words, std::string_view rest,
                        std::string_view lambda, std::string_view call, int resident = 1);

/// Declares the kernel of kernel_text() for an expression that is taken an element at a time, or for none.
ExpressionKernel specialised_kernel(KernelLibrary& library, const program::Expression* expression,
                                    std::string_view header, std::string_view rest, std::string_view call,
                                    int shared_bytes, int resident = 1);

/// As in "fold::sum<float>".
std::string fold_type(program::Reduction reduction, DType type);

constexpr int kStateBytes = 16;  // The most that a fold needs.

}  // namespace gk::cuda
