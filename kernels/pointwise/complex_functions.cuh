// The elementary functions of complex numbers, for both back ends.
#pragma once

#include "kernels/pointwise/gpu_functions.cuh"
#include "kernels/pointwise/real_functions.cuh"

namespace gk::kernels::op {

#define GK_COMPLEX_FUNCTION(name) \
  template <class T>              \
  GK_LIBRARY_FUNCTION Complex<T> name(Complex<T> z)

template <class T>
GK_INLINE T abs(Complex<T> z) {
  return hypot(z.re, z.im);
}

// The results for infinities and NaNs are those of annex G of the C standard.

template <class T>
GK_INLINE bool is_infinite(T x) {
  return x == x && x - x != 0;
}

template <class T>
GK_INLINE bool is_infinite(Complex<T> z) {
  return is_infinite(z.re) || is_infinite(z.im);
}

template <class T>
GK_INLINE T infinity_like(Complex<T> z) {
  return abs(is_infinite(z.re) ? z.re : z.im);
}

/// A product that is zero if a factor is, whatever the other.
template <class T>
GK_INLINE T firm_product(T a, T b) {
  return a == 0 || b == 0 ? copysign(T{0}, a) * copysign(T{1}, b) : a * b;
}

/// `size`, which is a function of `re`, times a cosine, which is a NaN for an angle that is not finite.
template <class T>
GK_INLINE T projected(T re, T size, T cosine) {
  return cosine != cosine && (is_infinite(re) || (re == 0 && size == 0)) ? size : size * cosine;
}

/// The exponential, from that of the real part `re` and from the imaginary part's cosine and sine.
template <class T>
GK_INLINE Complex<T> from_polar(T re, T size, T cosine, T sine) {
  const bool vanishes = sine != sine && size == 0 && is_infinite(re);
  return {projected(re, size, cosine), vanishes ? size : (sine == 0 ? sine : size * sine)};
}

/// Smith's method, which squares nothing and so cannot overflow on the way.
template <class T>
GK_INLINE Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (b.im == 0) return {a.re / b.re, a.im / b.re};
  if (abs(b.re) < abs(b.im)) {
    a = times_minus_i(a);
    b = times_minus_i(b);
  }
  const T ratio = b.im / b.re;
  return scaled(Complex<T>{a.re + a.im * ratio, a.im - a.re * ratio}, 1 / (b.re + b.im * ratio));
}

GK_COMPLEX_FUNCTION(sqrt) {
  const T larger = sqrt(abs(z.re) / 2 + abs(z) / 2);
  const T smaller = larger == 0 ? 0 : abs(z.im) / (2 * larger);
  return {z.re < 0 ? smaller : larger, copysign(z.re < 0 ? larger : smaller, z.im)};
}

GK_COMPLEX_FUNCTION(exp) { return from_polar(z.re, exp(z.re), cos(z.im), sin(z.im)); }

GK_COMPLEX_FUNCTION(expm1) {
  const T half_sine = sin(z.im / 2);
  const Complex<T> whole = exp(z);
  return {z.re == 0 && z.im == 0
              ? 0
              : (is_infinite(z.re) ? whole.re - 1 : expm1(z.re) * cos(z.im) - 2 * half_sine * half_sine),
          whole.im};
}

GK_COMPLEX_FUNCTION(log) { return {log(abs(z)), atan2(z.im, z.re)}; }
GK_COMPLEX_FUNCTION(log2) { return scaled(log(z), T(1.4426950408889634074)); }
GK_COMPLEX_FUNCTION(log10) { return scaled(log(z), T(0.43429448190325182765)); }

GK_COMPLEX_FUNCTION(log1p) {
  const Complex<T> plain = log(Complex<T>{1 + z.re, z.im});
  return {abs(z) < T(0.5) ? log1p(z.re * (2 + z.re) + z.im * z.im) / 2 : plain.re, plain.im};
}

GK_COMPLEX_FUNCTION(sinh) {
  return {projected(z.re, sinh(z.re), cos(z.im)), firm_product(cosh(z.re), sin(z.im))};
}
GK_COMPLEX_FUNCTION(cosh) {
  return {projected(z.re, cosh(z.re), cos(z.im)), firm_product(sinh(z.re), sin(z.im))};
}

GK_COMPLEX_FUNCTION(tanh) {
  const T real = tanh(z.re);
  const T imaginary = tan(z.im);
  if (is_infinite(z.re)) return {real, firm_product(T{0}, imaginary)};
  if (z.re == 0 || z.im == 0) return {real, imaginary};
  const T secant = 1 / cosh(z.re);
  const T denominator = 1 + real * real * imaginary * imaginary;
  return {real * (1 + imaginary * imaginary) / denominator, imaginary * secant * secant / denominator};
}

GK_COMPLEX_FUNCTION(sin) { return times_minus_i(sinh(times_i(z))); }
GK_COMPLEX_FUNCTION(cos) { return cosh(times_i(z)); }
GK_COMPLEX_FUNCTION(tan) { return times_minus_i(tanh(times_i(z))); }

// Kahan's forms by way of square roots, which put the branch cuts in their places without cancellation.
GK_COMPLEX_FUNCTION(asin) {
  if (is_infinite(z)) return {atan2(z.re, abs(z.im)), copysign(infinity_like(z), z.im)};
  if (z.re == 0) return {z.re, asinh(z.im)};
  const Complex<T> a = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> b = sqrt(Complex<T>{1 + z.re, z.im});
  return {atan2(z.re, a.re * b.re - a.im * b.im), asinh(a.re * b.im - a.im * b.re)};
}

GK_COMPLEX_FUNCTION(acos) {
  if (is_infinite(z)) return {atan2(abs(z.im), z.re), -copysign(infinity_like(z), z.im)};
  if (z.re == 0) return {T(kQuarterTurn), -asinh(z.im)};
  const Complex<T> a = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> b = sqrt(Complex<T>{1 + z.re, z.im});
  return {2 * atan2(a.re, b.re), asinh(b.re * a.im - b.im * a.re)};
}

GK_COMPLEX_FUNCTION(acosh) {
  const Complex<T> angle = acos(z);
  return {abs(angle.im), copysign(angle.re, z.im)};
}

GK_COMPLEX_FUNCTION(asinh) { return times_minus_i(asin(times_i(z))); }

GK_COMPLEX_FUNCTION(atanh) {
  if (is_infinite(z)) return {copysign(T{0}, z.re), z.im != z.im ? z.im : copysign(T(kQuarterTurn), z.im)};
  if (z.re == 0) return {z.re, atan(z.im)};
  return scaled(log1p(z) - log1p(scaled(z, T(-1))), T(0.5));
}

GK_COMPLEX_FUNCTION(atan) { return times_minus_i(atanh(times_i(z))); }
GK_COMPLEX_FUNCTION(round) { return {round(z.re), round(z.im)}; }

#undef GK_COMPLEX_FUNCTION

}  // namespace gk::kernels::op
