// Random numbers as pure functions of a key and a counter, so that any thread can work out any of them.
#pragma once

#include "kernels/pointwise/complex_functions.cuh"

namespace gk::kernels::op {

using Bits = unsigned long long;

GK_INLINE unsigned high_product(unsigned a, unsigned b) {
#if defined(__CUDACC_RTC__)
  return __umulhi(a, b);
#else
  return static_cast<unsigned>(Bits{a} * b >> 32U);
#endif
}

struct PhiloxBlock {
  unsigned words[4];
};

/// Philox4x32-10 (Salmon and others, 2011). The counter's third word is `stream`, and its last is zero.
GK_INLINE PhiloxBlock philox_block(Bits key, Bits counter, unsigned stream) {
  PhiloxBlock block{{static_cast<unsigned>(counter), static_cast<unsigned>(counter >> 32U), stream, 0}};
  auto& words = block.words;
  auto low_key = static_cast<unsigned>(key);
  auto high_key = static_cast<unsigned>(key >> 32U);
  GK_UNROLL
  for (int turn = 0; turn < 10; ++turn, low_key += 0x9E3779B9U, high_key += 0xBB67AE85U) {
    const unsigned first = words[0];
    const unsigned second = words[2];
    words[0] = high_product(0xCD9E8D57U, second) ^ words[1] ^ low_key;
    words[1] = 0xCD9E8D57U * second;
    words[2] = high_product(0xD2511F53U, first) ^ words[3] ^ high_key;
    words[3] = 0xD2511F53U * first;
  }
  return block;
}

/// The first two words of a block of stream 0.
GK_INLINE Bits philox(Bits key, Bits counter) {
  const PhiloxBlock block = philox_block(key, counter, 0);
  return Bits{block.words[1]} << 32U | block.words[0];
}

template <class T>
GK_INLINE T random_bits(T key, T counter) {
  return static_cast<T>(philox(static_cast<Bits>(key), static_cast<Bits>(counter)));
}

/// A number below `limit`, where 0 stands for 2^64. Bits that would favour some are the key for further
/// draws.
template <class T>
GK_INLINE T random_below(T given_bits, T given_limit) {
  const auto key = static_cast<Bits>(given_bits);
  const auto limit = static_cast<Bits>(given_limit);
  if (limit == 0) return given_bits;
  Bits bits = key;
  GK_NO_UNROLL
  for (Bits draw = 0; bits < limit && bits < (0 - limit) % limit; ++draw) bits = philox(key, draw);
  return static_cast<T>(bits % limit);
}

/// The logarithm of the probability of `count`, by Stirling's series in a form that nothing cancels in.
GK_INLINE double log_of_poisson(double count, double mean) {
  constexpr double kLogOfRootOfTwoPi = 0.91893853320467274178;
  if (count < 16) {
    double factorial = 1;
    for (int factor = 2; factor <= count; ++factor) factorial *= factor;
    return count * log(mean) - mean - log(factorial);
  }
  const double square = 1 / (count * count);
  const double series = (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square / 1680))) / count;
  return count - mean - count * log1p((count - mean) / mean) - log(count) / 2 - kLogOfRootOfTwoPi - series;
}

/// A count from a `uniform` number in [0, 1), by inversion for a small mean, and otherwise by Hoermann's
/// transformed rejection (1993), with that number as its key. It is -1 for a mean that has no counts.
template <class T>
GK_INLINE T random_poisson(T uniform, T given_mean) {
  const auto mean = static_cast<double>(given_mean);
  if (!(mean >= 0 && mean < 0x1p62)) return -1;
  if (mean < 10) {
    double rest = uniform;
    double chance = exp(-mean);
    int count = 0;
    // Rounding may leave the sum of all the chances just short of the number.
    for (; rest >= chance && chance > 0x1p-60; chance *= mean / ++count) rest -= chance;
    return static_cast<T>(count);
  }
  const auto key = static_cast<Bits>(static_cast<double>(uniform) * 0x1p53);
  const double b = 0.931 + 2.53 * sqrt(mean);
  const double a = 0.02483 * b - 0.059;
  GK_NO_UNROLL
  for (Bits draw = 0;; draw += 2) {
    const double u = static_cast<double>(philox(key, draw) >> 11U) * 0x1p-53 - 0.5;
    const double v = static_cast<double>(philox(key, draw + 1) >> 11U) * 0x1p-53;
    const double margin = 0.5 - abs(u);
    const double count = floor((2 * a / margin + b) * u + mean + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return static_cast<T>(count);
    if (!(count >= 0) || (margin < 0.013 && v > margin)) continue;
    if (log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)) <= log_of_poisson(count, mean))
      return static_cast<T>(count);
  }
}

}  // namespace gk::kernels::op
