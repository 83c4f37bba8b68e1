// Complex numbers over a scalar (a GPU thread) or over a SIMD vector (the CPU's lanes).
#pragma once

#include "kernels/common/portability.cuh"

namespace gk::kernels {

constexpr double kQuarterTurn = 1.57079632679489661923;

/// a * b + c. A GPU rounds it once, and fuses nothing else in a transform or an expression, so that the
/// general and the specialised form of a kernel give the same bits.
template <class V, class W>
GK_INLINE V multiply_add(const V& a, const W& b, const V& c) {
#if defined(__CUDACC_RTC__)
  return ::fma(a, b, c);
#elif defined(GK_FUSES_AS_A_GPU)
  return sizeof(V) == sizeof(float) ? __builtin_fmaf(a, b, c) : __builtin_fma(a, b, c);
#else
  return a * b + c;
#endif
}

// A pair of scalars is aligned as a whole, so that a GPU moves it in one instruction.
template <class V>
struct alignas(sizeof(V) <= 8 ? 2 * sizeof(V) : sizeof(V)) Complex {
  V re;
  V im;
};

template <class V>
GK_INLINE Complex<V> operator+(const Complex<V>& a, const Complex<V>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class V>
GK_INLINE Complex<V> operator-(const Complex<V>& a, const Complex<V>& b) {
  return {a.re - b.re, a.im - b.im};
}

/// `b` may be one scalar factor for all the lanes of `a`.
template <class V, class W>
GK_INLINE Complex<V> operator*(const Complex<V>& a, const Complex<W>& b) {
  return {multiply_add(a.re, b.re, -(a.im * b.im)), multiply_add(a.re, b.im, a.im * b.re)};
}

template <class V, class T>
GK_INLINE Complex<V> scaled(const Complex<V>& a, T factor) {
  return {a.re * factor, a.im * factor};
}

template <class V, class T>
GK_INLINE Complex<V> add_scaled(const Complex<V>& sum, const Complex<V>& a, T factor) {
  return {multiply_add(a.re, factor, sum.re), multiply_add(a.im, factor, sum.im)};
}

template <class V>
GK_INLINE Complex<V> conj(const Complex<V>& a) {
  return {a.re, -a.im};
}

template <class V>
GK_INLINE Complex<V> times_i(const Complex<V>& a) {
  return {-a.im, a.re};
}

template <class V>
GK_INLINE Complex<V> times_minus_i(const Complex<V>& a) {
  return {a.im, -a.re};
}

template <class V>
GK_INLINE Complex<V> from_parts(const V& re, const V& im) {
  return {re, im};
}

template <class V>
GK_INLINE Complex<V> from_real(const V& re) {
  return {re, V{}};
}

}  // namespace gk::kernels
