// The GPU's resampling kernels. A block computes a tile of points. Those that a cache covers come from it,
// and the rest from memory, so a cache need know nothing of far or odd coordinates.
#pragma once

#include "hardware.cuh"
#include "interpolation.cuh"
#include "prefilter.cuh"

namespace gk::kernels {

/// The points whose taps all lie in a box of samples.
template <class Spline>
class Coverage {
 public:
  [[nodiscard]] GK_INLINE bool covers(const Point& point) const {
    bool covered = true;
    GK_UNROLL
    for (int d = Spline::kFirstAxis; d < kAxes; ++d) covered &= point[d] >= low_[d] && point[d] < high_[d];
    return covered;
  }

 protected:
  GK_INLINE void cover(const Samples& samples, int axis, int first, int count) {
    int low = first + Spline::kOrder / 2;
    int high = first + count - (Spline::kOrder + 1) / 2;
    // Beyond the edges, these two modes are not the spline of the extended samples.
    if (samples.boundary == Boundary::constant || samples.boundary == Boundary::wrap) {
      if (low < 0) low = 0;
      if (high >= samples.axes[axis].extent) high = samples.axes[axis].extent - 1;
    }
    low_[axis] = low;
    high_[axis] = high;
  }

 private:
  double low_[kAxes];
  double high_[kAxes];
};

template <class Spline>
struct NoCache {
  template <class... Unused>
  GK_INLINE explicit NoCache(const Unused&... /*unused*/) {}
  [[nodiscard]] GK_INLINE bool covers(const Point& /*point*/) const { return false; }
  [[nodiscard]] GK_INLINE typename Spline::T at(const Point& /*point*/) const { return 0; }
};

/// The samples round the image of a cube of points, in shared memory. Memory is then read in rows whatever
/// the rotation, where a warp's own taps would each touch some twenty cache lines.
template <class Spline>
class BoxCache : public Coverage<Spline> {
 public:
  using T = typename Spline::T;

  GK_INLINE BoxCache(const Samples& samples, const AffineMap& map, const int (&corner)[kAxes],
                     Int64 /*texture*/) {
    int counts[kAxes];
    bool wanted = true;
    GK_UNROLL
    for (int d = 0; d < kAxes; ++d) {
      double low = map.coordinate(d, corner) + samples.margin;
      double high = low;
      GK_UNROLL
      for (const double step : map.matrix[d]) {
        low += (kCubeSide - 1) * (step < 0 ? step : 0);
        high += (kCubeSide - 1) * (step < 0 ? 0 : step);
      }
      const int extent = samples.axes[d].extent;
      const double spare = samples.boundary == Boundary::constant ? 0 : extent;
      wanted = wanted && high >= -spare && low < extent + spare;
      first_[d] = wanted ? Taps<T, Spline::kOrder>(low).first : 0;
      counts[d] = wanted ? Taps<T, Spline::kOrder>(high).first + Spline::kOrder + 1 - first_[d] : 0;
      if (counts[d] > kBoxSide) counts[d] = kBoxSide;
      this->cover(samples, d, first_[d], counts[d]);
    }
    if (wanted) fill(samples, counts);
    block_barrier();
  }

  [[nodiscard]] GK_INLINE T at(const Point& point) const {
    typename Spline::Stencil taps;
    GK_UNROLL
    for (int d = 0; d < kAxes; ++d) taps[d] = Taps<T, Spline::kOrder>(point[d]);
    const T* corner = &slot(taps[0].first - first_[0], taps[1].first - first_[1], taps[2].first - first_[2]);
    return Spline::blend(taps, [&](int i, int j, int k)
                                   GK_LAMBDA { return corner[i * kBoxPlanePitch + j * kBoxRowPitch + k]; });
  }

 private:
  static GK_INLINE T& slot(int i, int j, int k) {
    return static_cast<T*>(shared_memory())[i * kBoxPlanePitch + j * kBoxRowPitch + k];
  }

  /// Each thread copies columns that run along the first axis.
  GK_INLINE void fill(const Samples& samples, const int (&counts)[kAxes]) const {
    const auto& axes = samples.axes;
    const int thread = thread_index(kResampleThreads);
    const int k = thread % kBoxSide;
    if (k >= counts[2]) return;
    GK_NO_UNROLL
    for (int j = thread / kBoxSide; j < counts[1]; j += kResampleThreads / kBoxSide) {
      const Int64 column =
          axes[1].fold(first_[1] + j) * samples.strides[1] + axes[2].fold(first_[2] + k) * samples.strides[2];
      const bool fills = samples.boundary == Boundary::grid_constant;
      const bool filled = fills && !(axes[1].holds(first_[1] + j) && axes[2].holds(first_[2] + k));
      if (!filled && first_[0] >= 0 && first_[0] + counts[0] <= axes[0].extent) {
        // All the loads are under way before the first store waits for one.
        T values[kBoxSide] = {};
        GK_UNROLL
        for (int i = 0; i < kBoxSide; ++i) {
          if (i < counts[0]) values[i] = Spline::load(samples, column + (first_[0] + i) * samples.strides[0]);
        }
        GK_UNROLL
        for (int i = 0; i < kBoxSide; ++i) slot(i, j, k) = values[i];
      } else {
        for (int i = 0; i < counts[0]; ++i) {
          slot(i, j, k) =
              filled || (fills && !axes[0].holds(first_[0] + i))
                  ? static_cast<T>(samples.fill)
                  : Spline::load(samples, column + axes[0].fold(first_[0] + i) * samples.strides[0]);
        }
      }
    }
  }

  int first_[kAxes];
};

/// The texture unit's linear filter, whose weights have 8 bits. The texture has no margin.
template <class Spline>
class TextureCache : public Coverage<Spline> {
 public:
  template <class Map>
  GK_INLINE TextureCache(const Samples& samples, const Map& /*map*/, const int (&/*corner*/)[kAxes],
                         Int64 texture)
      : texture_(texture), shift_(0.5 - samples.margin) {
    GK_UNROLL
    for (int d = Spline::kFirstAxis; d < kAxes; ++d)
      this->cover(samples, d, samples.margin, samples.axes[d].extent - 2 * samples.margin);
  }

  /// Two neighbouring taps of a cubic are one fetch from between them.
  [[nodiscard]] GK_INLINE float at(const Point& point) const {
    float places[kAxes][2] = {};
    Taps<float, Spline::kOrder / 2> pairs[kAxes];
    GK_UNROLL
    for (int d = Spline::kFirstAxis; d < kAxes; ++d) {
      if constexpr (Spline::kOrder == 1) {
        places[d][0] = static_cast<float>(point[d] + shift_);
      } else {
        const Taps<float, 3> taps(point[d]);
        GK_UNROLL
        for (int pair = 0; pair < 2; ++pair) {
          pairs[d].weights[pair] = taps.weights[2 * pair] + taps.weights[2 * pair + 1];
          places[d][pair] = static_cast<float>(taps.first + 2 * pair) + static_cast<float>(shift_) +
                            taps.weights[2 * pair + 1] / pairs[d].weights[pair];
        }
      }
    }
    using Pairs = kernels::Spline<float, float, kAxes - Spline::kFirstAxis, Spline::kOrder / 2>;
    return Pairs::blend(pairs, [&](int i, int j, int k) GK_LAMBDA {
      return Spline::kFirstAxis == 0 ? texture_fetch(texture_, places[2][k], places[1][j], places[0][i])
                                     : texture_fetch(texture_, places[2][k], places[1][j]);
    });
  }

 private:
  Int64 texture_;
  double shift_;
};

template <class Spline, template <class> class Cache, class Output, class Arguments>
GK_INLINE void resample_tile(const Arguments& arguments) {
  const Samples& samples = arguments.samples;
  const Grid& output = arguments.output;
  const Tiling& tiling = arguments.tiling;
  unsigned item = block_index();
  int corner[kAxes];
  GK_UNROLL
  for (int d = kAxes - 1; d >= 0; --d) {
    corner[d] = item % tiling.counts[d] << tiling.shifts[d];
    item /= tiling.counts[d];
  }
  const auto& map = arguments.maps[item];
  const Cache<Spline> cache(samples, map, corner, arguments.texture);

  GK_NO_UNROLL
  for (int place = thread_index(kResampleThreads); place < 1 << kTileShift; place += kResampleThreads) {
    const int row = place >> tiling.shifts[2];
    const int index[kAxes] = {corner[0] + (row >> tiling.shifts[1]),
                              corner[1] + (row & ((1 << tiling.shifts[1]) - 1)),
                              corner[2] + (place & ((1 << tiling.shifts[2]) - 1))};
    if (index[0] >= output.extents[0] || index[1] >= output.extents[1] || index[2] >= output.extents[2])
      continue;
    Point point = {};
    if (Spline::kFirstAxis == 1 && samples.stacked) point[0] = map.coordinate(0, index);
    GK_UNROLL
    for (int d = Spline::kFirstAxis; d < kAxes; ++d) point[d] = map.coordinate(d, index) + samples.margin;
    const auto value = cache.covers(point) ? cache.at(point) : Spline::at(samples, point);
    static_cast<Output*>(output.data)[item * output.batch_stride + index[0] * output.strides[0] +
                                      index[1] * output.strides[1] + index[2] * output.strides[2]] =
        Rounding<Output>::of(value);
  }
}

/// Each thread filters one segment of a line, and neighbouring threads work on neighbouring memory.
template <class T, int Axis, int Length, bool ShortLines, class Index, unsigned Threads>
GK_INLINE void prefilter_lines(const PrefilterArguments& arguments) {
  const Extension& line = arguments.line;
  Index item = static_cast<Index>(block_index()) * Threads + thread_index(Threads);
  const T* input = static_cast<const T*>(arguments.input);
  T* output = static_cast<T*>(arguments.output);
  int start = 0;
  GK_UNROLL
  for (int d = 0; d < kAxes; ++d) {
    const Index count = d == Axis ? (line.extent + Length - 1) / Length : arguments.extents[d];
    const auto index = static_cast<int>(item % count);
    item /= count;
    if (d == Axis) {
      start = index * Length;
    } else {
      input += index * arguments.input_strides[d];
      output += index * arguments.output_strides[d];
    }
  }
  if (item != 0) return;
  prefilter_segment<T, Length, T>(
      [&](int i) GK_LAMBDA {
        return input[(ShortLines ? line.fold(start + i) : line.fold_once(start + i)) *
                     arguments.input_strides[Axis]];
      },
      [&](int i, T value) GK_LAMBDA {
        if (start + i < line.extent) output[(start + i) * arguments.output_strides[Axis]] = value;
      });
}

}  // namespace gk::kernels
