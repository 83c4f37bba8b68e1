// A GPU's versions of the functions whose rounding in NVIDIA's library differs from one NVRTC to another.
// With these the general kernels have the specialised ones' bits, though another NVRTC compiled them.
#pragma once

#include "kernels/pointwise/real_functions.cuh"

#if defined(__CUDACC_RTC__) || defined(GK_FUSES_AS_A_GPU)
namespace gk::kernels::op {

constexpr double kLogOfTwo = 0.69314718055994530942;

// Past this, a number's square hides 1 in either precision. It has not yet overflowed.
constexpr float kHuge = 0x1p60F;

/// The coefficients run from the highest power down.
template <class... Lower>
GK_INLINE float horner(float x, float highest, Lower... lower) {
  ((highest = multiply_add(highest, x, lower)), ...);
  return highest;
}

/// Within a unit in the last place, and 0 for the largest numbers. A full division would have a branch.
GK_INLINE float rough_reciprocal(float x) {
#if defined(__CUDACC_RTC__)
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return 1 / x;
#endif
}

/// For a divisor that is neither tiny nor huge.
GK_INLINE float tame_quotient(float a, float b) {
  const float reciprocal = rough_reciprocal(b);
  const float rough = a * reciprocal;
  return multiply_add(multiply_add(-b, rough, a), reciprocal, rough);
}

GK_INLINE double tame_quotient(double a, double b) { return a / b; }

/// (exp(x) - offset) / 4, for x from -80 on. It is finite wherever sinh(x) is.
GK_INLINE float quarter_of_exp(float x, float offset) {
  constexpr float kLargest = 89.5F;
  constexpr auto kHigh = static_cast<float>(kLogOfTwo);
  constexpr auto kLow = static_cast<float>(kLogOfTwo - kHigh);
  // Adding this rounds a number to an integer n, and leaves the exponent of 2^n / 4 in the lowest bits.
  constexpr float kShift = 0x1.8p23F + 125;
  x = x > kLargest ? kLargest : x;
  float scale = multiply_add(x, static_cast<float>(1 / kLogOfTwo), kShift);
  const float minus_n = kShift - scale;
  unsigned bits = 0;
  GK_MATHS(memcpy)(&bits, &scale, sizeof bits);
  bits <<= 23U;
  GK_MATHS(memcpy)(&scale, &bits, sizeof bits);
  const float r = multiply_add(minus_n, kLow, multiply_add(minus_n, kHigh, x));
  const float series = horner(r, 1.F / 40320, 1.F / 5040, 1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 1.F / 2);
  return multiply_add(scale, multiply_add(r * r, series, r), scale - offset / 4);
}

GK_LIBRARY_FUNCTION float expm1(float x) {
  constexpr float kLeast = -20;  // The result is -1 by then.
  return abs(x) < 0x1p-25F ? x : 4 * quarter_of_exp(x < kLeast ? kLeast : x, 1);
}

/// (exp(size) + sign * exp(-size)) / 2.
GK_INLINE float mean_of_exps(float size, float sign) {
  const float quarter = quarter_of_exp(size, 0);
  return multiply_add(rough_reciprocal(quarter), sign / 8, 2 * quarter);
}

GK_LIBRARY_FUNCTION float sinh(float x) {
  const float square = x * x;
  const float series = horner(square, 1.F / 39916800, 1.F / 362880, 1.F / 5040, 1.F / 120, 1.F / 6);
  return abs(x) < 1 ? multiply_add(x * square, series, x) : copysign(mean_of_exps(abs(x), -1), x);
}

GK_LIBRARY_FUNCTION float cosh(float x) { return mean_of_exps(abs(x), 1); }

GK_LIBRARY_FUNCTION float tanh(float x) {
  const float quarter = quarter_of_exp(2 * abs(x), 1);
  return abs(x) < 0x1p-13F ? x : copysign(abs(x) > 10 ? 1 : tame_quotient(quarter, quarter + 0.5F), x);
}

template <class T>
GK_LIBRARY_FUNCTION T asinh(T x) {
  const T size = abs(x);
  const T rest = size > kHuge ? 0 : tame_quotient(x * x, 1 + sqrt(multiply_add(x, x, T{1})));
  return copysign(log1p(size + rest) + (size > kHuge ? T(kLogOfTwo) : 0), x);
}

template <class T>
GK_LIBRARY_FUNCTION T acosh(T x) {
  const T rest = x > kHuge ? 0 : sqrt((x - 1) * (abs(x) + 1));
  return log1p(x - 1 + rest) + (x > kHuge ? T(kLogOfTwo) : 0);
}

GK_LIBRARY_FUNCTION float atanh(float x) { return copysign(log1p(2 * (abs(x) / (1 - abs(x)))) / 2, x); }

template <class T>
GK_LIBRARY_FUNCTION T atan2(T y, T x) {
  const bool is_steep = abs(y) > abs(x);
  const T ratio = abs(is_steep ? x : y) / abs(is_steep ? y : x);
  // Two zeros or two infinities have no ratio.
  const T angle = atan(abs(x) == abs(y) ? (y == 0 ? 0 : 1) : ratio);
  const bool is_left = copysign(T{1}, x) < 0;
  const T axis = is_steep ? T(kQuarterTurn) : (is_left ? T(2 * kQuarterTurn) : 0);
  return copysign(is_steep == is_left ? axis + angle : axis - angle, y);
}

/// The polynomials are minimax fits: of erf(x) / x - 1 below 1, and of log(erfc(x)) from there to 4.
GK_LIBRARY_FUNCTION float erf(float x) {
  constexpr float kLargest = 4;  // The result is 1 by then.
  const float size = abs(x) > kLargest ? kLargest : abs(x);
  const float near = horner(x * x, 7.85378797e-05F, -0.000801017333F, 0.00518832542F, -0.026853811F,
                            0.112835854F, -0.37612626F, 0.128379166F);
  const float far = horner(size - 1, 0.000185576529F, -0.00182617386F, 0.00989090838F, -0.0415006988F,
                           -0.84311831F, -2.6389668F, -1.84960556F);
  return size < 1 ? multiply_add(x, near, x) : copysign(1 - exp(far), x);
}

}  // namespace gk::kernels::op
#endif
