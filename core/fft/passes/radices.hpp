// The ways to write a length as a product of butterflies.
#pragma once

#include "core/fft/passes/tiling.hpp"

namespace gk::fft {

using Radices = InlineVector<int, 6>;

/// The largest prime that is done as one butterfly.
constexpr int largest_direct_prime(bool is_double) { return is_double ? 37 : 61; }

/// The most even products with the fewest factors (`count` of them), then half as many with one factor
/// more. Each is in falling order. There are none if `length` has too large a prime factor.
std::vector<Radices> radix_sets(int length, bool is_double, int count);

/// Each different radix first, with the rest falling and rising.
std::vector<Radices> radix_orders(const Radices& falling);

}  // namespace gk::fft
