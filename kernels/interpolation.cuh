// The value of a B-spline at a point, for both back ends.
#pragma once

#include "element.cuh"
#include "resample_arguments.cuh"

namespace gk::kernels {

using Point = double[kAxes];

GK_INLINE int floor_to_int(double x) {
#ifdef __CUDACC_RTC__
  return __double2int_rd(x);
#else
  const int truncated = static_cast<int>(x);
  return truncated - (x < truncated ? 1 : 0);
#endif
}

/// The samples along one axis that a point is made of, and their weights.
template <class T, int Order>
struct Taps {
  int first = 0;
  T weights[Order + 1] = {};

  Taps() = default;

  GK_INLINE explicit Taps(double x) {
    const int below = floor_to_int(Order == 0 ? x + 0.5 : x);
    const auto t = static_cast<T>(x - below);
    const T u = 1 - t;
    first = below - Order / 2;
    if constexpr (Order == 1) {
      // Not t, so that the two add up to exactly 1.
      weights[0] = u;
      weights[1] = 1 - u;
    } else if constexpr (Order == 3) {
      constexpr T kSixth = T(1) / 6;
      weights[0] = kSixth * u * u * u;
      weights[1] = 4 * kSixth + t * t * (T(0.5) * t - 1);
      weights[2] = 4 * kSixth + u * u * (T(0.5) * u - 1);
      weights[3] = kSixth * t * t * t;
    }
  }

  /// The weighted sum of `sample(tap)`.
  template <class Sample>
  [[nodiscard]] GK_INLINE T blend(Sample sample) const {
    if constexpr (Order == 0) {
      return sample(0);
    } else if constexpr (Order == 1) {
      return weights[0] * sample(0) + weights[1] * sample(1);
    } else {
      // As differences, so that a flat region stays exactly flat.
      const T base = sample(1);
      return base + (weights[0] * (sample(0) - base) + weights[3] * (sample(3) - base) +
                     weights[2] * (sample(2) - base));
    }
  }
};

/// Interpolates samples of type `Stored` along their last `Rank` axes, with the arithmetic of `Real`.
template <class Stored, class Real, int Rank, int Order>
struct Spline {
  using T = Real;
  using Stencil = Taps<T, Order>[kAxes];
  static constexpr int kOrder = Order;
  static constexpr int kFirstAxis = kAxes - Rank;

  static GK_INLINE T load(const Samples& samples, Int64 offset) {
    return to_complex<T>(static_cast<const Stored*>(samples.data)[offset]).re;
  }

  /// The weighted sum of `sample(i, j, k)` over the taps of each axis.
  template <class Sample>
  static GK_INLINE T blend(const Stencil& taps, Sample sample) {
    if constexpr (Order == 1 && sizeof(T) == 8) {
      // Integers often come out at a half. Term by term, it has SciPy's rounding error, and goes the same
      // way.
      T sum = 0;
      GK_UNROLL
      for (int corner = 0; corner < 1 << Rank; ++corner) {
        const int tap[kAxes] = {corner >> 2, (corner >> 1) & 1, corner & 1};
        T term = sample(tap[0], tap[1], tap[2]);
        GK_UNROLL
        for (int d = kFirstAxis; d < kAxes; ++d) term = rounded_product(term, taps[d].weights[tap[d]]);
        sum += term;
      }
      return sum;
    } else {
      return blend_axis<0>(taps, [&](int i) GK_LAMBDA {
        return blend_axis<1>(taps, [&](int j) GK_LAMBDA {
          return blend_axis<2>(taps, [&](int k) GK_LAMBDA { return sample(i, j, k); });
        });
      });
    }
  }

  /// The value at any point, whose coordinates include the margin.
  static GK_INLINE T at(const Samples& samples, const Point& point) {
    const auto fill = static_cast<T>(samples.fill);
    Int64 image = 0;
    if (Rank == 2 && samples.stacked) {
      if (!(point[0] >= -0.5 && point[0] < samples.axes[0].extent - 0.5)) return fill;
      image = Taps<T, 0>(point[0]).first * samples.strides[0];
    }
    Stencil taps;
    Int64 corner = image;
    bool inside = true;
    GK_UNROLL
    for (int d = kFirstAxis; d < kAxes; ++d) {
      double x = point[d];
      if (!bring_near(samples.boundary, samples.axes[d].extent, x)) return fill;
      taps[d] = Taps<T, Order>(x);
      corner += taps[d].first * samples.strides[d];
      inside = inside && taps[d].first >= 0 && taps[d].first + Order < samples.axes[d].extent;
    }
    if (!inside) return across_edge(samples, image, taps);
    return blend(taps, [&](int i, int j, int k) GK_LAMBDA {
      return load(samples, corner + i * samples.strides[0] + j * samples.strides[1] + k * samples.strides[2]);
    });
  }

 private:
  template <int Axis, class Sample>
  static GK_INLINE T blend_axis(const Stencil& taps, Sample sample) {
    if constexpr (Axis < kFirstAxis) {
      return sample(0);
    } else {
      return taps[Axis].blend(sample);
    }
  }

  static GK_INLINE T across_edge(const Samples& samples, Int64 image, const Stencil& taps) {
    int indices[kAxes][Order + 1] = {};
    bool filled[kAxes][Order + 1] = {};
    GK_UNROLL
    for (int d = kFirstAxis; d < kAxes; ++d) {
      GK_UNROLL
      for (int tap = 0; tap <= Order; ++tap) {
        const int index = taps[d].first + tap;
        indices[d][tap] = samples.axes[d].fold(index);
        filled[d][tap] = samples.boundary == Boundary::grid_constant && index != indices[d][tap];
      }
    }
    return blend(taps, [&](int i, int j, int k) GK_LAMBDA {
      const T value =
          load(samples, image + indices[0][i] * samples.strides[0] + indices[1][j] * samples.strides[1] +
                            indices[2][k] * samples.strides[2]);
      return filled[0][i] || filled[1][j] || filled[2][k] ? static_cast<T>(samples.fill) : value;
    });
  }
};

/// Turns a result into the output's type. Integers are rounded, halves away from zero, and saturate.
template <class Output>
struct Rounding {
  template <class T>
  static GK_INLINE Output of(T value) {
    if constexpr (static_cast<Output>(0.5) != 0) {
      return static_cast<Output>(value);
    } else {
      constexpr bool kSigned = static_cast<Output>(-1) < 1;
      constexpr auto kHighest = static_cast<Output>(~0ULL >> (64 - 8 * sizeof(Output) + (kSigned ? 1 : 0)));
      constexpr auto kLowest = static_cast<Output>(kSigned ? -kHighest - 1 : 0);
      const double rounded = value + (value > 0 ? 0.5 : -0.5);
      if (rounded >= static_cast<double>(kHighest)) return kHighest;
      if (rounded > static_cast<double>(kLowest)) return static_cast<Output>(rounded);
      return rounded < 0 ? kLowest : 0;  // A NaN becomes 0.
    }
  }
};

template <>
struct Rounding<Boolean> {
  template <class T>
  static GK_INLINE Boolean of(T value) {
    return {static_cast<unsigned char>(value >= 1 || value <= -1)};
  }
};

}  // namespace gk::kernels
