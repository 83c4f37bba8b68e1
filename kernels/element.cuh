// The element types that a transform reads, converted to its working precision.
#pragma once

#include "complex.cuh"

namespace gk::kernels {

/// An IEEE 754 binary16 number.
struct Half {
  unsigned short bits;
};

/// A byte that is true when it is not zero.
struct Boolean {
  unsigned char byte;
};

template <class T, class Stored>
GK_INLINE Complex<T> to_complex(Stored value) {
  return {static_cast<T>(value), 0};
}

template <class T, class Part>
GK_INLINE Complex<T> to_complex(Complex<Part> value) {
  return {static_cast<T>(value.re), static_cast<T>(value.im)};
}

template <class T>
GK_INLINE Complex<T> to_complex(Boolean value) {
  return {value.byte != 0 ? T(1) : T(0), 0};
}

template <class T>
GK_INLINE Complex<T> to_complex(Half value) {
  const unsigned exponent = (value.bits >> 10U) & 31U;
  const unsigned fraction = value.bits & 1023U;
  constexpr float kSmallest = 1.0F / (1U << 24U);
  auto magnitude = static_cast<float>(exponent == 0 ? fraction : fraction + 1024) * kSmallest;
  if (exponent > 1) magnitude *= static_cast<float>(1U << (exponent - 1));
  if (exponent == 31) {
    // NVRTC has no constants for these, so an infinity comes from an overflow, and a NaN from that.
    magnitude *= 1e38F;
    if (fraction != 0) magnitude *= 0;
  }
  return {static_cast<T>((value.bits >> 15U) != 0 ? -magnitude : magnitude), 0};
}

}  // namespace gk::kernels
