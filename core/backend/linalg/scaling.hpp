// Powers of two that bring values to where their squares neither overflow nor vanish. They round nothing.
#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "core/buffer/buffer.hpp"

namespace gk::linalg {

/// The real and any imaginary parts of values in double precision.
template <class T>
std::span<double> parts_of(std::span<T> values) {
  return {reinterpret_cast<double*>(values.data()), values.size_bytes() / sizeof(double)};
}

/// It is infinite if any value is not finite.
template <class T>
double largest_part(std::span<T> parts) {
  double largest = 0;
  for (const double part : parts) {
    if (std::isnan(part)) return std::numeric_limits<double>::infinity();
    largest = std::max(largest, std::abs(part));
  }
  return largest;
}

/// Multiplies by 2 to that power, in place.
template <class T>
void scale_by_power(std::span<T> parts, int exponent) {
  // ldexp() is slow, but the factor itself may be out of range.
  const T factor = std::ldexp(T{1}, exponent);
  const bool is_exact = std::isnormal(factor);
  for (T& part : parts) part = is_exact ? part * factor : std::ldexp(part, exponent);
}

/// The same for the real and imaginary parts of a dense buffer on the host, of one of the four types.
double largest_part(const Buffer& values);
void scale_by_power(const Buffer& values, int exponent);

}  // namespace gk::linalg
