// The ends of a chain of loads or stores: device memory, and tables of constants.
#pragma once

#include "element.cuh"
#include "roots.cuh"
#include "tile.cuh"

namespace gk::kernels {

/// The `at` of line_maps.cuh. Axis 0 is the line; Lengths are those of the tile's axes.
template <class Index, class Lengths>
struct Place {
  static constexpr int kAxes = Lengths::kCount;

  Index offset;
  Index origin;  // Where the tile's line starts within a longer one.
  bool exists;
  Index positions[kAxes];

  [[nodiscard]] GK_INLINE Index position() const { return positions[0]; }

  [[nodiscard]] GK_INLINE Place moved(Index j) const {
    Place place = *this;
    place.positions[0] = j;
    return place;
  }

  [[nodiscard]] GK_INLINE Place mirrored(Index j) const {
    Place place = moved(j);
    GK_UNROLL
    for (int axis = 1; axis < kAxes; ++axis) {
      place.positions[axis] =
          positions[axis] == 0 ? 0 : static_cast<Index>(Lengths::at(axis)) - positions[axis];
    }
    return place;
  }

  [[nodiscard]] GK_INLINE Place only_if(bool condition) const {
    Place place = *this;
    place.exists = exists && condition;
    return place;
  }

  /// UnitAxis, unless it is negative, is known to have stride 1, which makes its offsets immediates.
  template <int UnitAxis>
  [[nodiscard]] GK_INLINE Index element(const Int64 (&strides)[kMaxTileAxes]) const {
    Index sum = offset;
    GK_UNROLL
    for (int axis = kAxes - 1; axis >= 0; --axis) {
      sum += positions[axis] * (axis == UnitAxis ? 1 : static_cast<Index>(strides[axis]));
    }
    return sum;
  }
};

/// Reads the input array; if Padded, with zeros beyond its extents.
template <class T, class Stored, int UnitAxis, bool Padded, class Arguments>
GK_INLINE auto load_memory(const Arguments& arguments) {
  return [&arguments](auto at) GK_LAMBDA {
    using Index = decltype(at.position());
    if constexpr (Padded) {
      GK_UNROLL
      for (int axis = 0; axis < at.kAxes; ++axis) {
        at = at.only_if(at.positions[axis] < static_cast<Index>(arguments.input_extents[axis]));
      }
    }
    Stored stored{};
    if (at.exists) {
      stored =
          static_cast<const Stored*>(arguments.input)[at.template element<UnitAxis>(arguments.input_strides)];
    }
    const Complex<T> value = to_complex<T>(stored);
    return Complex<T>{value.re, value.im * static_cast<T>(arguments.input_imaginary_sign)};
  };
}

template <class T, bool IsComplex, int UnitAxis, class Arguments>
GK_INLINE auto store_memory(const Arguments& arguments) {
  return [&arguments](auto at, Complex<T> value) GK_LAMBDA {
    const T re = value.re * static_cast<T>(arguments.output_real_scale);
    const T im = value.im * static_cast<T>(arguments.output_imaginary_scale);
    if (!at.exists) return;
    const auto element = at.template element<UnitAxis>(arguments.output_strides);
    if constexpr (IsComplex) {
      static_cast<Complex<T>*>(arguments.output)[element] = {re, im};
    } else {
      static_cast<T*>(arguments.output)[element] = re;
    }
  };
}

/// Makes the tile's line every `weight`-th point of a longer one. It wraps a load or a store.
template <class Access, class Index>
GK_INLINE auto spread(Access access, Index weight) {
  return [=](auto at, auto... value)
             GK_LAMBDA { return access(at.moved(at.origin + at.position() * weight), value...); };
}

/// Drops what lies past the first `count` points of the tile's line.
template <class Store, class Index>
GK_INLINE auto store_first(Store store, Index count) {
  return [=](auto at, auto value) GK_LAMBDA { store(at.only_if(at.position() < count), value); };
}

template <class T>
GK_INLINE auto table(const void* values) {
  return [=](auto i) GK_LAMBDA { return load_constant(static_cast<const Complex<T>*>(values) + i); };
}

/// Stands in for a table of roots that would be too long to stay in the cache.
template <class T, class Index>
GK_INLINE auto computed_roots(Index order) {
  return [=](Index k) GK_LAMBDA { return unit_root<T>(k, order); };
}

}  // namespace gk::kernels
