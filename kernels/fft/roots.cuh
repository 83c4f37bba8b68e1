// Roots of unity, accurate to the last place or so, without a table or a maths library.
#pragma once

#include "kernels/common/complex.cuh"

namespace gk::kernels {

/// Constants are worked out by the compiler or the host, neither of which fuses.
template <bool IsConstant, class T>
GK_INLINE constexpr T series_step(T a, T b, T c) {
  if constexpr (IsConstant) {
    return a * b + c;
  } else {
    return multiply_add(a, b, c);
  }
}

/// exp(-i x) for |x| <= pi / 4, by Taylor's series cut where the next term is below T's rounding.
template <bool IsConstant, class T>
GK_INLINE constexpr Complex<T> small_rotation(T x) {
  constexpr int kTerms = sizeof(T) == 4 ? 5 : 9;
  const T square = x * x;
  double inverse_factorial[2 * kTerms] = {1};
  GK_UNROLL
  for (int i = 1; i < 2 * kTerms; ++i) inverse_factorial[i] = inverse_factorial[i - 1] / i;
  T cosine = static_cast<T>(inverse_factorial[2 * kTerms - 2]);
  T sine = static_cast<T>(inverse_factorial[2 * kTerms - 1]);
  GK_UNROLL
  for (int i = kTerms - 2; i >= 1; --i) {
    cosine = series_step<IsConstant>(-square, cosine, static_cast<T>(inverse_factorial[2 * i]));
    sine = series_step<IsConstant>(-square, sine, static_cast<T>(inverse_factorial[2 * i + 1]));
  }
  return {series_step<IsConstant>(-square, cosine, T(1)), series_step<IsConstant>(x * square, sine, -x)};
}

/// The two quotients that the roots of one order need. A general kernel gets them from the host.
template <class T>
struct RootScales {
  T quarters;
  T angle;
};

template <class T, class Index>
GK_INLINE constexpr RootScales<T> root_scales(Index order) {
  const auto span = static_cast<double>(order);
  return {static_cast<T>(4 / span), static_cast<T>(kQuarterTurn / span)};
}

/// exp(-2 pi i k / order) for 0 <= k <= order. Whole quarter turns are removed in integers, exactly.
template <class T, bool IsConstant = false, class Index>
GK_INLINE constexpr Complex<T> unit_root(Index k, Index order, RootScales<T> scales) {
  // k is not negative, and a near miss is harmless.
  const int quarters = static_cast<int>(series_step<IsConstant>(static_cast<T>(k), scales.quarters, T(0.5)));
  const Index rest = 4 * k - quarters * order;
  const Complex<T> w = small_rotation<IsConstant>(static_cast<T>(rest) * scales.angle);
  const Complex<T> turned = (quarters & 1) != 0 ? Complex<T>{w.im, -w.re} : w;
  return (quarters & 2) != 0 ? Complex<T>{-turned.re, -turned.im} : turned;
}

template <class T, bool IsConstant = false, class Index>
GK_INLINE constexpr Complex<T> unit_root(Index k, Index order) {
  return unit_root<T, IsConstant>(k, order, root_scales<T>(order));
}

/// All the roots of one small order, worked out by the compiler.
template <class T, int Order>
struct RootTable {
  T re[Order] = {};
  T im[Order] = {};

  constexpr RootTable() {
    for (int k = 0; k < Order; ++k) {
      const Complex<double> w = unit_root<double, true>(k, Order);
      re[k] = static_cast<T>(w.re);
      im[k] = static_cast<T>(w.im);
    }
  }
};

}  // namespace gk::kernels
