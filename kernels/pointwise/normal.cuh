// Normal numbers, by Box and Muller's method. One Philox block gives four floats or two doubles.
#pragma once

#include "kernels/fft/roots.cuh"
#include "kernels/pointwise/random.cuh"

namespace gk::kernels::op {

/// Number n of a key is a pure function of the two. This keeps what the last number shares with its
/// neighbours, so a run of them takes a fraction of the work.
template <class T>
class NormalNumbers {
 public:
  GK_INLINE T operator()(Bits key, Bits number) {
    const auto low = static_cast<unsigned>(number);
    const unsigned change = low ^ static_cast<unsigned>(number_);
    const bool is_far = !has_drawn_ || key != key_ || number >> 32U != number_ >> 32U;
    if (is_far || change >= 2) {
      if (is_far || change >= kInBlock) block_ = philox_block(key, number / kInBlock, sizeof(T));
      pair_ = pair_of(block_, (low & 2U) != 0);
    }
    key_ = key;
    number_ = number;
    has_drawn_ = true;
    return (low & 1U) != 0 ? pair_.im : pair_.re;
  }

 private:
  static constexpr unsigned kInBlock = sizeof(PhiloxBlock) / sizeof(T);

  /// A radius has 40 bits or more, so its tail reaches past seven deviations. In single precision the last
  /// eight of those are also the angle's least.
  static GK_INLINE Complex<T> pair_of(const PhiloxBlock& block, [[maybe_unused]] bool is_second) {
    if constexpr (sizeof(T) == 4) {
      const unsigned radius = is_second ? block.words[2] : block.words[0];
      const unsigned angle = is_second ? block.words[3] : block.words[1];
      const T fine = multiply_add(static_cast<T>(angle & 255U), 0x1p-40F, 0x1p-40F);
      return point(multiply_add(static_cast<T>(radius), 0x1p-32F, fine),
                   static_cast<T>(static_cast<int>(angle)) * T(0x1p-32 * kQuarterTurn));
    } else {
      const Bits radius = Bits{block.words[0]} << 32U | block.words[1];
      const Bits angle = Bits{block.words[2]} << 32U | block.words[3];
      return point(multiply_add(static_cast<T>(radius), 0x1p-64, 0x1p-64),
                   static_cast<T>(static_cast<Int64>(angle)) * (0x1p-64 * kQuarterTurn));
    }
  }

  /// The angle is doubled twice, since Philox leaves a GPU's integer units no time to choose a quadrant.
  static GK_INLINE Complex<T> point(T above_zero, T quarter_angle) {
    const auto squared = [](Complex<T> w) GK_LAMBDA {
      return Complex<T>{multiply_add(w.re, w.re, -(w.im * w.im)), 2 * w.re * w.im};
    };
    return scaled(squared(squared(small_rotation<false>(quarter_angle))), sqrt(-2 * log(above_zero)));
  }

  bool has_drawn_ = false;
  Bits key_ = 0;
  Bits number_ = 0;
  PhiloxBlock block_{};
  Complex<T> pair_{};
};

template <class T>
GK_INLINE float random_normal_single(T key, T number) {
  return NormalNumbers<float>{}(static_cast<Bits>(key), static_cast<Bits>(number));
}

template <class T>
GK_INLINE double random_normal_double(T key, T number) {
  return NormalNumbers<double>{}(static_cast<Bits>(key), static_cast<Bits>(number));
}

}  // namespace gk::kernels::op
