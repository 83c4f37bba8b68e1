// Maps and reductions of any expression. They are one kernel, since each kernel has its own copy of the
// interpreter.
#pragma once

#include "kernels/common/grid.cuh"
#include "kernels/general/folds.cuh"
#include "kernels/general/statement_expression.cuh"
#include "kernels/pointwise/pointwise.cuh"

namespace gk::kernels::general {

template <class Fold, class T>
GK_OUTLINE void reduce_by(const StatementArguments& arguments) {
  reduce_rows<Fold, T, Int64, kThreads, 0>(arguments.reduce, expression_of<T>(arguments), store_of(arguments),
                                           static_cast<int>(arguments.choice.batch));
}

GK_INLINE void map_or_reduce(const StatementArguments& arguments) {
  if (arguments.choice.task == Task::reduce) {
    with_fold(arguments.choice.reduction, arguments.choice.type,
              [&](auto fold, auto zero) GK_LAMBDA { reduce_by<decltype(fold), decltype(zero)>(arguments); });
  } else if (const Int64 thread = grid_index(kThreads); thread < arguments.map.count) {
    element_of(arguments, thread);
  }
}

}  // namespace gk::kernels::general
