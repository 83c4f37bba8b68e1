// Maps and reductions of any expression. They are one kernel, since each kernel has its own copy of the
// interpreter.
#pragma once

#include "kernels/general/statement_expression.cuh"
#include "kernels/pointwise/pointwise.cuh"

namespace gk::kernels::general {

template <class Fold, class T>
GK_OUTLINE void reduce_by(const StatementArguments& arguments) {
  reduce_rows<Fold, T, Int64, kThreads, 0>(arguments.reduce, expression_of<T>(arguments), store_of(arguments),
                                           static_cast<int>(arguments.choice.batch));
}

template <class T>
GK_INLINE void reduce_as(const StatementArguments& arguments) {
  using program::Reduction;
  const Reduction reduction = arguments.choice.reduction;
  if (reduction == Reduction::sum) reduce_by<fold::sum<Summed<T>>, Summed<T>>(arguments);
  if (reduction == Reduction::prod) reduce_by<fold::prod<Summed<T>>, Summed<T>>(arguments);
  if constexpr (!kIsComplex<T>) {
    if (reduction == Reduction::min) reduce_by<fold::min<T>, T>(arguments);
    if (reduction == Reduction::max) reduce_by<fold::max<T>, T>(arguments);
    if (reduction == Reduction::argmin) reduce_by<fold::argmin<T>, T>(arguments);
    if (reduction == Reduction::argmax) reduce_by<fold::argmax<T>, T>(arguments);
  }
}

GK_INLINE void map_or_reduce(const StatementArguments& arguments) {
  if (arguments.choice.task == Task::reduce) {
    in_working_type(arguments.choice.type,
                    [&](auto zero) GK_LAMBDA { reduce_as<decltype(zero)>(arguments); });
  } else if (const Int64 thread = thread_in_grid(); thread < arguments.map.count) {
    element_of(arguments, thread);
  }
}

}  // namespace gk::kernels::general
