// A SIMD vector of whole complex numbers, as a Complex that the shared butterflies take.
#pragma once

#include <utility>

#include "kernels/fft/butterfly.cuh"

namespace gk::cpu {

/// Operations on a vector V whose lanes are real and imaginary parts by turns.
template <class T, class V, class Sequence = std::make_integer_sequence<int, sizeof(V) / sizeof(T)>>
struct Interleaved;

template <class T, class V, int... Part>
struct Interleaved<T, V, std::integer_sequence<int, Part...>> {
  static constexpr int kParts = sizeof...(Part);
  static constexpr int kLanes = kParts / 2;

  /// Part i of the result is part Index[i] of `a` followed by `b`.
  template <int... Index>
  static GK_INLINE V shuffle(V a, V b) {
    return __builtin_shufflevector(a, b, Index...);
  }

  static GK_INLINE V load(const T* from) {
    V value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }
  static GK_INLINE void store(T* to, V value) { __builtin_memcpy(to, &value, sizeof value); }

  static GK_INLINE V repeated(T re, T im) { return V{(Part % 2 == 0 ? re : im)...}; }

  /// The same from memory, in one load.
  static GK_INLINE V repeated(const T* pair) {
    if constexpr (kLanes == 1) {
      return load(pair);
    } else if constexpr (sizeof(T) == 4) {
      typedef double Pairs __attribute__((vector_size(sizeof(V))));
      double both;
      __builtin_memcpy(&both, pair, sizeof both);
      return reinterpret_cast<V>(both - Pairs{});
    } else {
#if defined(__AVX__) && !defined(__clang__)
      typedef double Half __attribute__((vector_size(16)));
      return __builtin_ia32_vbroadcastf128_pd256(reinterpret_cast<const Half*>(pair));
#else
      return repeated(pair[0], pair[1]);
#endif
    }
  }

  static GK_INLINE V swapped(V a) { return shuffle<(Part ^ 1)...>(a, a); }
  static GK_INLINE V reversed(V a) { return shuffle<(kParts - 2 - Part / 2 * 2 + Part % 2)...>(a, a); }

  /// The real parts of `a`, with those of `b` as imaginary parts.
  static GK_INLINE V real_parts(V a, V b) { return shuffle<(Part / 2 * 2 + Part % 2 * kParts)...>(a, b); }

  /// One half of a vector of real numbers, as complex ones.
  template <int Half>
  static GK_INLINE V widened(V a) {
    return shuffle<(Part % 2 == 0 ? Half * kLanes + Part / 2 : kParts)...>(a, V{});
  }

  /// The real parts of `a`, and then those of `b`.
  static GK_INLINE V narrowed(V a, V b) { return shuffle<(2 * Part)...>(a, b); }

  /// Swaps the odd blocks of `Block` parts in `a` with the even ones in `b`.
  template <int Block>
  static GK_INLINE void swap_blocks(V& a, V& b) {
    const V even = shuffle<((Part & Block) != 0 ? kParts + Part - Block : Part)...>(a, b);
    b = shuffle<((Part & Block) != 0 ? kParts + Part : Part + Block)...>(a, b);
    a = even;
  }

  static GK_INLINE void transpose(V (&rows)[kLanes]) {
    static_assert(kLanes <= 4);
    if constexpr (kLanes >= 2) swap_blocks<2>(rows[0], rows[1]);
    if constexpr (kLanes == 4) {
      swap_blocks<2>(rows[2], rows[3]);
      swap_blocks<4>(rows[0], rows[2]);
      swap_blocks<4>(rows[1], rows[3]);
    }
  }
};

}  // namespace gk::cpu

template <class T, class V, class Sequence>
struct gk::kernels::Complex<gk::cpu::Interleaved<T, V, Sequence>> {
  using Lanes = cpu::Interleaved<T, V>;

  V parts;

  friend GK_INLINE Complex operator+(const Complex& a, const Complex& b) { return {a.parts + b.parts}; }
  friend GK_INLINE Complex operator-(const Complex& a, const Complex& b) { return {a.parts - b.parts}; }
  friend GK_INLINE Complex operator*(const Complex& a, const Complex<T>& b) {
    return {a.parts * b.re + Lanes::swapped(a.parts) * Lanes::repeated(-b.im, b.im)};
  }
  friend GK_INLINE Complex scaled(const Complex& a, T factor) { return {a.parts * factor}; }
  friend GK_INLINE Complex add_scaled(const Complex& sum, const Complex& a, T factor) {
    return {a.parts * factor + sum.parts};
  }
  // The signs are products, which fuse with the sums that follow.
  friend GK_INLINE Complex times_i(const Complex& a) {
    return {Lanes::swapped(a.parts) * Lanes::repeated(-1, 1)};
  }
  friend GK_INLINE Complex times_minus_i(const Complex& a) { return {-times_i(a).parts}; }
};
