// Scans and sorts of any expression. They are a kernel of their own, so that a first map need not load them.
#pragma once

#include "kernels/common/grid.cuh"
#include "kernels/general/folds.cuh"
#include "kernels/general/statement_expression.cuh"
#include "kernels/pointwise/scan.cuh"
#include "kernels/pointwise/sort.cuh"

namespace gk::kernels::general {

template <class Fold, class T>
GK_OUTLINE void scan_by(const StatementArguments& arguments) {
  scan_rows<Fold, T, Int64, kThreads>(arguments.scan, expression_of<T>(arguments), store_of(arguments));
}

template <class T>
GK_INLINE void scan_as(const StatementArguments& arguments) {
  if (arguments.choice.reduction == program::Reduction::sum) {
    scan_by<fold::sum<T>, T>(arguments);
  } else {
    scan_by<fold::prod<T>, T>(arguments);
  }
}

/// An integer that sorts as the element does: NaNs last, and the two zeros alike.
GK_OUTLINE Int64 sort_key(const StatementArguments& arguments, Int64 element) {
  const Int64 largest = fold::extreme<Int64, true>();
  const DType type = arguments.choice.type;
  const Value value = element_of(arguments, element);
  if (type <= DType::uint64) return type == DType::uint64 ? value.low ^ ~largest : value.low;
  const Value wide = cast(value, type, DType::float64);
  if (op::isnan(as<double>(wide))) return largest;
  return wide.low < 0 ? -(wide.low & largest) : wide.low;
}

GK_OUTLINE void sort_first(const StatementArguments& arguments) {
  sort_tiles<Int64, Int64, true, kThreads>(
      arguments.sort, [&](Int64 element, Presence presence, Nothing /*given*/) GK_LAMBDA {
        return Pack<Int64, 1>{{presence.exists ? sort_key(arguments, element) : 0}};
      });
}

GK_OUTLINE void merge(const StatementArguments& arguments) {
  merge_runs<Int64, Int64, true, kThreads>(arguments.sort, {});
}

GK_INLINE void take(const StatementArguments& arguments) {
  const TakeArguments& taken = arguments.take;
  const Int64 thread = grid_index(kThreads);
  if (thread >= taken.count) return;
  const Value value = element_of(arguments, thread - thread % taken.length + taken.positions[thread]);
  store_as(arguments.choice.type, taken.output, thread, value, arguments.choice.type);
}

GK_INLINE void scan_or_sort(const StatementArguments& arguments) {
  const TaskChoice& choice = arguments.choice;
  switch (choice.task) {
    case Task::scan:
      in_working_type(choice.type, [&](auto zero) GK_LAMBDA { scan_as<Summed<decltype(zero)>>(arguments); });
      break;
    case Task::sort: sort_first(arguments); break;
    case Task::merge: merge(arguments); break;
    default: take(arguments);
  }
}

}  // namespace gk::kernels::general
