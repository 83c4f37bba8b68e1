// Integer arithmetic on sizes.
#pragma once

#include <cstdint>

#include "core/base/error.hpp"

namespace gk {

using std::int64_t;

/// No array holds or spans more bytes than this, which leaves sums and small multiples of sizes safe.
constexpr int64_t kMaxBytes = int64_t{1} << 56;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

/// a * b, which must lie within plus or minus kMaxBytes.
inline int64_t checked_product(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > kMaxBytes || product < -kMaxBytes) {
    fail(Status::limit_exceeded, "the array is too large: ", a, " times ", b,
         " is past the limit of 2^56 bytes.");
  }
  return product;
}

}  // namespace gk
