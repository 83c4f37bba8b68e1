// The DFT of one long contiguous line, with SIMD vectors across it.
//
// The line is a matrix of kFoldedRows rows. Its columns are transformed a vector at a time, twiddled and
// transposed, which leaves a row in each lane for the steps of lane_dft.hpp. Neighbouring lanes then hold
// neighbouring frequencies. Whatever is not inlined here has the vector type in its name.
#pragma once

#include <utility>

#include "core/backend/cpu/lane_dft.hpp"

namespace gk::cpu {

template <class T, class V, class Sequence = std::make_integer_sequence<int, sizeof(V) / sizeof(T)>>
struct LineDft;

template <class T, class V, int... Lane>
struct LineDft<T, V, std::integer_sequence<int, Lane...>> {
  using Points = Complex<V>;
  static constexpr int kLanes = sizeof...(Lane);
  static constexpr int kBlock = 16 / sizeof(T);

  static GK_INLINE V load(const T* from) {
    V value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }
  static GK_INLINE void store(T* to, V value) { __builtin_memcpy(to, &value, sizeof value); }

  template <int Part>
  static GK_INLINE V unzip(V a, V b) {
    return __builtin_shufflevector(
        a, b, (Lane / kBlock * kBlock + 2 * Lane % kBlock + Part + 2 * (Lane % kBlock) / kBlock * kLanes)...);
  }
  template <int Half>
  static GK_INLINE V zip(V a, V b) {
    return __builtin_shufflevector(
        a, b, (Lane / kBlock * kBlock + (Lane % kBlock + Half * kBlock) / 2 + Lane % 2 * kLanes)...);
  }
  template <int Half>
  static GK_INLINE V halves(V a, V b) {
    return __builtin_shufflevector(a, b, (Half * kBlock + Lane % kBlock + Lane / kBlock * kLanes)...);
  }

  /// The lanes are in the order of point_in_lane().
  static GK_INLINE Points load_points(const T* from) {
    const V a = load(from);
    const V b = load(from + kLanes);
    return {unzip<0>(a, b), unzip<1>(a, b)};
  }
  static GK_INLINE void store_points(T* to, V re, V im) {
    store(to, zip<0>(re, im));
    store(to + kLanes, zip<1>(re, im));
  }

  static GK_INLINE void transpose(V (&rows)[kLanes]) {
    V next[kLanes];
    GK_UNROLL
    for (int round = 1; round < kBlock; round *= 2) {
      GK_UNROLL
      for (int i = 0; i < kLanes / 2; ++i) {
        const int first = 2 * i / kBlock * kBlock + i % (kBlock / 2);
        next[2 * i] = zip<0>(rows[first], rows[first + kBlock / 2]);
        next[2 * i + 1] = zip<1>(rows[first], rows[first + kBlock / 2]);
      }
      GK_UNROLL
      for (int i = 0; i < kLanes; ++i) rows[i] = next[i];
    }
    if constexpr (kLanes > kBlock) {
      GK_UNROLL
      for (int i = 0; i < kBlock; ++i) {
        rows[i] = halves<0>(next[i], next[i + kBlock]);
        rows[i + kBlock] = halves<1>(next[i], next[i + kBlock]);
      }
    }
  }

  static void sweep_columns(const Sweep<T>& sweep, const T* input, T* output) {
    const LineRecipe<T>& recipe = *sweep.folded;
    auto* const work = reinterpret_cast<Points*>(output);
    const int64_t width = recipe.width;
    const bool conjugates = sweep.scale[1] < 0;
    const T* twiddles = recipe.lane_twiddles;
    const Complex<T>* factors = recipe.vector_twiddles;
    for (int64_t column = 0; column < width; column += kLanes) {
      Points v[kFoldedRows];
      GK_UNROLL
      for (int r = 0; r < kFoldedRows; ++r) v[r] = load_points(input + 2 * (r * width + column));
      if (conjugates) {
        GK_UNROLL
        for (int r = 0; r < kFoldedRows; ++r) v[r].im = -v[r].im;
      }
      kernels::butterfly<T>(v);
      GK_UNROLL
      for (int r = 1; r < kFoldedRows; ++r)
        v[r] = v[r] * Points{load(twiddles + (2 * r - 2) * kLanes), load(twiddles + (2 * r - 1) * kLanes)};
      if (factors != nullptr) {
        GK_UNROLL
        for (int r = 1; r < kFoldedRows; ++r) v[r] = v[r] * *factors++;
      } else {
        twiddles += 2 * (kFoldedRows - 1) * kLanes;
      }
      GK_UNROLL
      for (int part = 0; part < 2 * kFoldedRows / kLanes; ++part) {
        V square[kLanes];
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) {
          const int r = part / 2 * kLanes + point_in_lane<T>(lane, kLanes);
          square[lane] = part % 2 == 0 ? v[r].re : v[r].im;
        }
        transpose(square);
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) {
          Points& place = work[part / 2 * width + column + point_in_lane<T>(lane, kLanes)];
          (part % 2 == 0 ? place.re : place.im) = square[lane];
        }
      }
    }
  }

  /// The last step of the rows writes the output.
  template <int Radix, bool Scaled>
  static void transform_rows(const Sweep<T>& sweep, Points* work, T* output) {
    constexpr int64_t kStep = 2 * kFoldedRows;
    const LineRecipe<T>& recipe = *sweep.folded;
    const int64_t count = recipe.width / Radix;
    const T real_scale = Scaled ? sweep.scale[0] : 1;
    const T imaginary_scale = Scaled ? sweep.scale[1] : 1;
    const std::uint32_t* order = recipe.rows.order;
    for (int64_t first = 0; first < kFoldedRows; first += kLanes, work += recipe.width) {
      run_steps<T, V>(recipe.rows, 0, work, recipe.width, nullptr);
      for (int64_t k = 0; k < count; ++k) {
        const Points* block = work + order[k];
        T* place = output + 2 * first + k * kStep;
        Points v[Radix];
        GK_UNROLL
        for (int r = 0; r < Radix; ++r) v[r] = block[r];
        kernels::butterfly<T>(v);
        GK_UNROLL
        for (int r = 0; r < Radix; ++r, place += count * kStep)
          store_points(place, v[r].re * real_scale, v[r].im * imaginary_scale);
      }
    }
  }

  static void sweep_rows(const Sweep<T>& sweep, const T* input, T* output) {
    auto* const work = reinterpret_cast<Points*>(const_cast<T*>(input));
    if (sweep.folded->last_radix == 16) return transform_rows<16, true>(sweep, work, output);
    (sweep.is_scaled ? transform_rows<8, true> : transform_rows<8, false>)(sweep, work, output);
  }
};

}  // namespace gk::cpu
