// The pointwise operations, with NumPy's results. An operation's operands have already been given one type.
#pragma once

#include "kernels/pointwise/complex_functions.cuh"
#include "kernels/pointwise/normal.cuh"

namespace gk::kernels::op {

template <class T>
constexpr bool kIsInteger = !kIsReal<T> && !kIsComplex<T>;

/// An integer as an unsigned one that is no narrower, whose arithmetic wraps. Other numbers stay as they are.
template <class T>
GK_INLINE auto wrapping(T x) {
  if constexpr (!kIsInteger<T>) {
    return x;
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<unsigned long long>(x);
  } else {
    return static_cast<unsigned>(x);
  }
}

template <class T>
GK_INLINE bool is_negative(T x) {
  return x < T{1} && x != T{0};
}

#define GK_OPERATOR(Result, name, expression) \
  template <class T>                          \
  GK_INLINE Result name(T a, T b) {           \
    return static_cast<Result>(expression);   \
  }

GK_OPERATOR(T, add, wrapping(a) + wrapping(b))
GK_OPERATOR(T, subtract, wrapping(a) - wrapping(b))
GK_OPERATOR(T, divide, a / b)
GK_OPERATOR(T, bitwise_and, a& b)
GK_OPERATOR(T, bitwise_or, a | b)
GK_OPERATOR(T, bitwise_xor, a ^ b)
GK_OPERATOR(T, bitwise_left_shift, wrapping(b) < 8 * sizeof(T) ? wrapping(a) << b : 0)
GK_OPERATOR(T, bitwise_right_shift, wrapping(b) < 8 * sizeof(T) ? a >> b : (is_negative(a) ? -1 : 0))
GK_OPERATOR(bool, less, a < b)
GK_OPERATOR(bool, less_equal, a <= b)

#undef GK_OPERATOR

template <class T>
GK_INLINE T multiply(T a, T b) {
  return convert<T>(wrapping(a) * wrapping(b));
}

template <class T>
GK_INLINE bool equal(T a, T b) {
  if constexpr (kIsComplex<T>) {
    return a.re == b.re && a.im == b.im;
  } else {
    return a == b;
  }
}

template <class T>
GK_INLINE bool not_equal(T a, T b) {
  return !equal(a, b);
}

template <class T>
GK_INLINE T where(bool condition, T a, T b) {
  return condition ? a : b;
}

template <class T>
GK_INLINE bool isnan(T x) {
  return !equal(x, x);
}

template <class T>
GK_INLINE bool isfinite(T x) {
  return !isnan(subtract(x, x));
}

template <class T>
GK_INLINE bool isinf(T x) {
  if constexpr (kIsComplex<T>) {
    return isinf(x.re) || isinf(x.im);
  } else {
    return !isfinite(x) && !isnan(x);
  }
}

template <class T>
GK_INLINE T maximum(T a, T b) {
  return a >= b || isnan(a) ? a : b;
}

template <class T>
GK_INLINE T minimum(T a, T b) {
  return a <= b || isnan(a) ? a : b;
}

template <class T>
GK_INLINE T negative(T x) {
  if constexpr (kIsComplex<T>) {
    return {-x.re, -x.im};
  } else {
    return static_cast<T>(-wrapping(x));
  }
}

template <class T>
GK_INLINE T abs(T x) {
  return is_negative(x) ? negative(x) : x;
}

template <class T>
GK_INLINE T sign(T x) {
  if constexpr (kIsComplex<T>) {
    const auto size = abs(x);
    return size == 0 ? T{} : T{x.re / size, x.im / size};
  } else {
    return x > T{0} ? T{1} : (x == T{0} || isnan(x) ? abs(x) : static_cast<T>(-1));
  }
}

template <class T>
GK_INLINE T bitwise_invert(T x) {
  if constexpr (kSame<T, bool>) {
    return !x;
  } else {
    return static_cast<T>(~x);
  }
}

/// Has the sign of `b`. Between integers it is 0 where `b` is, as is the quotient.
template <class T>
GK_INLINE T remainder(T a, T b) {
  T rest{};
  if constexpr (kIsReal<T>) {
    rest = fmod(a, b);
    if (rest == 0) return copysign(rest, b);
  } else if (abs(b) != 0 && abs(b) != 1) {
    rest = a % b;
  }
  return rest != 0 && (rest > 0) != (b > 0) ? add(rest, b) : rest;
}

template <class T>
GK_INLINE T floor_divide(T a, T b) {
  if constexpr (kIsReal<T>) {
    if (a == 0 || b == 0) return a / b;
    const T rest = fmod(a, b);
    const T whole = round((a - rest) / b) - (rest != 0 && (rest > 0) != (b > 0) ? 1 : 0);
    return whole == 0 && (a > 0) == (b > 0) ? 0 : whole;
  } else {
    // The machine traps on the most negative number over -1.
    if (abs(b) == 0 || abs(b) == 1) return multiply(a, b);
    return a / b - (a % b != 0 && (a > 0) != (b > 0) ? 1 : 0);
  }
}

template <class T>
GK_INLINE T power_by_squaring(T base, unsigned long long exponent) {
  T result = convert<T>(1);
  for (; exponent != 0; exponent /= 2, base = multiply(base, base)) {
    if (exponent % 2 == 1) result = multiply(result, base);
  }
  return result;
}

/// An integer to a negative power is rounded towards zero, where NumPy raises an error.
template <class T>
GK_INLINE T pow(T a, T b) {
  if constexpr (kIsComplex<T>) {
    if (b.im == 0 && abs(b.re) < 100 && b.re == trunc(b.re)) {
      const T result = power_by_squaring(a, static_cast<unsigned>(abs(b.re)));
      return b.re < 0 ? divide(T{1, 0}, result) : result;
    }
    return equal(a, T{}) && b.re > 0 ? T{} : exp(log(a) * b);
  } else {
    return is_negative(b) && abs(a) != 1 ? 0 : power_by_squaring(a, wrapping(b));
  }
}

template <class T>
GK_INLINE Complex<T> conj(Complex<T> z) {
  return kernels::conj(z);
}

template <class T>
GK_INLINE Complex<T> complex(T re, T im) {
  return {re, im};
}

template <class T>
GK_INLINE T real(Complex<T> z) {
  return z.re;
}

template <class T>
GK_INLINE T imag(Complex<T> z) {
  return z.im;
}

}  // namespace gk::kernels::op
