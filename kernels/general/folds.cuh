// The reductions, for a kernel that learns which one and of what type only as it runs.
#pragma once

#include "kernels/general/interpreter.cuh"
#include "kernels/pointwise/folds.cuh"

namespace gk::kernels::general {

/// A sum or a product has the same bits with a sign as without.
template <class T>
struct SummedAs {
  using Type = T;
};

template <>
struct SummedAs<Unsigned> {
  using Type = Int64;
};

template <class T>
using Summed = typename SummedAs<T>::Type;

/// Calls `use(fold, zero)`, with a zero of the type that the fold takes.
template <class Use>
GK_INLINE void with_fold(program::Reduction reduction, DType type, Use use) {
  using program::Reduction;
  in_working_type(type, [&](auto zero) GK_LAMBDA {
    using T = decltype(zero);
    if (reduction == Reduction::sum) use(fold::sum<Summed<T>>{}, Summed<T>{});
    if (reduction == Reduction::prod) use(fold::prod<Summed<T>>{}, Summed<T>{});
    if constexpr (!kIsComplex<T>) {
      if (reduction == Reduction::min) use(fold::min<T>{}, zero);
      if (reduction == Reduction::max) use(fold::max<T>{}, zero);
      if (reduction == Reduction::argmin) use(fold::argmin<T>{}, zero);
      if (reduction == Reduction::argmax) use(fold::argmax<T>{}, zero);
    }
  });
}

}  // namespace gk::kernels::general
