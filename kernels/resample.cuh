// The GPU's resampling kernels. A block computes a tile of points: first those that its reader covers, by a
// short path that knows nothing of boundaries, and then the rest.
#pragma once

#include "hardware.cuh"
#include "interpolation.cuh"
#include "prefilter.cuh"
#include "rounding.cuh"

namespace gk::kernels {

GK_INLINE int least(int a, int b) { return a < b ? a : b; }

GK_INLINE int clamp(int x, int low, int high) { return least(x < low ? low : x, high); }

/// Reads from shared memory, into which it first copies the samples round the image of a cube of points.
/// Memory is then read in rows whatever the rotation, where each tap of a warp would touch many cache lines.
template <class Spline>
class Box : public Coverage<Spline> {
 public:
  using T = typename Spline::T;

  GK_INLINE Box(const Samples& samples, Int64 /*texture*/, const AffineMap& map, const int (&corner)[kAxes]) {
    constexpr double kHalf = (kCubeSide - 1) / 2.0;
    int counts[kAxes];
    GK_UNROLL
    for (int d = 0; d < kAxes; ++d) {
      const auto& row = map.matrix[d];
      const double centre = map.coordinate(d, corner) + kHalf * (row[0] + row[1] + row[2]);
      const double radius = kHalf * (magnitude(row[0]) + magnitude(row[1]) + magnitude(row[2]));
      const int extent = samples.axes[d].extent;
      first_[d] = clamp(floor_to_int(centre - radius - Spline::AxisTaps::kBefore), 0, extent);
      const int end = clamp(floor_to_int(centre + radius + (Spline::AxisTaps::kAfter + 1)), 0, extent);
      counts[d] = clamp(end - first_[d], 0, kBoxSide);
      this->cover(d, first_[d], first_[d] + counts[d]);
    }
    fill(samples, counts);
    block_barrier();
  }

  [[nodiscard]] GK_INLINE T at(const typename Spline::Stencil& taps) const {
    const T* corner =
        static_cast<T*>(shared_memory()) +
        slot(taps[0].first() - first_[0], taps[1].first() - first_[1], taps[2].first() - first_[2]);
    return Spline::blend(taps, [&](int i, int j, int k) GK_LAMBDA { return corner[slot(i, j, k)]; });
  }

 private:
  static GK_INLINE int slot(int i, int j, int k) { return i * kBoxPlanePitch + j * kBoxSide + k; }

  /// Each thread copies columns that run along the first axis.
  GK_INLINE void fill(const Samples& samples, const int (&counts)[kAxes]) const {
    const int thread = thread_index(kResampleThreads);
    const int k = thread % kBoxSide;
    if (k >= counts[2] || counts[0] == 0) return;
    GK_NO_UNROLL
    for (int j = thread / kBoxSide; j < counts[1]; j += kResampleThreads / kBoxSide) {
      const auto* from = static_cast<const typename Spline::Element*>(samples.data) +
                         first_[0] * samples.strides[0] + (first_[1] + j) * samples.strides[1] +
                         (first_[2] + k) * samples.strides[2];
      T* to = static_cast<T*>(shared_memory()) + slot(0, j, k);
      // All the loads are under way before the first store waits for one.
      T values[kBoxSide] = {};
      GK_UNROLL
      for (int i = 0; i < kBoxSide; ++i) {
        if (i < counts[0]) values[i] = Spline::load(from);
        from += samples.strides[0];
      }
      GK_UNROLL
      for (int i = 0; i < kBoxSide; ++i) to[slot(i, 0, 0)] = values[i];
    }
  }

  int first_[kAxes];
};

/// Has the texture unit interpolate, with weights of 8 bits. The texture leaves out the margin.
template <class Spline>
class Hardware : public Coverage<Spline> {
 public:
  template <class... Unused>
  GK_INLINE Hardware(const Samples& samples, Int64 texture, const Unused&... /*unused*/)
      : texture_(texture), margin_(samples.margin) {
    GK_UNROLL
    for (int d = 0; d < kAxes; ++d) {
      const int margin = d < Spline::kFirstAxis ? 0 : margin_;
      this->cover(d, margin, samples.axes[d].extent - margin);
    }
  }

  /// Two neighbouring taps are one fetch from between them, so a cubic takes two along each axis.
  [[nodiscard]] GK_INLINE float at(const typename Spline::Stencil& taps) const {
    using Pairs = kernels::Spline<float, float, kAxes - Spline::kFirstAxis, Spline::kOrder / 2>;
    typename Pairs::Stencil pairs;
    float places[kAxes][2] = {};
    GK_UNROLL
    for (int d = Spline::kFirstAxis; d < kAxes; ++d) {
      GK_UNROLL
      for (int pair = 0; pair <= Pairs::kOrder; ++pair) {
        const float* weights = taps[d].weights + 2 * pair;
        pairs[d].weights[pair] = Spline::kOrder == 1 ? 1 : weights[0] + weights[1];
        places[d][pair] = static_cast<float>(taps[d].first() - margin_) + (2 * pair + 0.5F) +
                          weights[1] / pairs[d].weights[pair];
      }
    }
    return Pairs::blend(pairs, [&](int i, int j, int k) GK_LAMBDA {
      return Spline::kFirstAxis == 0 ? texture_fetch(texture_, places[2][k], places[1][j], places[0][i])
                                     : texture_fetch(texture_, places[2][k], places[1][j]);
    });
  }

 private:
  Int64 texture_;
  int margin_;
};

/// `Cubes` says that the tiles are cubes. A thread's points then differ only along the first axis, and
/// share most of their arithmetic.
template <class Spline, template <class> class Reader, class Output, bool Cubes, class Arguments>
GK_INLINE void resample_tile(const Arguments& arguments) {
  constexpr int kPoints = (1 << kTileShift) / kResampleThreads;
  const Samples& samples = arguments.samples;
  const Grid& grid = arguments.output;
  const Tiling& tiling = arguments.tiling;
  unsigned item = block_index();
  int corner[kAxes];
  GK_UNROLL
  for (int d = kAxes - 1; d >= 0; --d) {
    corner[d] = item % tiling.counts[d] << tiling.shifts[d];
    item /= tiling.counts[d];
  }
  const auto& map = arguments.maps[sizeof arguments.maps == sizeof arguments.maps[0] ? 0 : item];
  const Reader<Spline> reader(samples, arguments.texture, map, corner);

  const unsigned thread = thread_index(kResampleThreads);
  const int shift_1 = Cubes ? kCubeShift : tiling.shifts[1];
  const int shift_2 = Cubes ? kCubeShift : tiling.shifts[2];
  // Points that are off the grid repeat its last ones, which is cheaper than a branch.
  const auto visit = [&](int number, auto compute) GK_LAMBDA {
    const unsigned place = thread | number * kResampleThreads;
    const unsigned steps[kAxes] = {place >> shift_2 >> shift_1, place >> shift_2 & ((1U << shift_1) - 1),
                                   place & ((1U << shift_2) - 1)};
    int index[kAxes];
    GK_UNROLL
    for (int d = 0; d < kAxes; ++d) index[d] = least(corner[d] + steps[d], grid.extents[d] - 1);
    Point point = {};
    GK_UNROLL
    for (int d = 0; d < kAxes; ++d) {
      if (d >= Spline::kFirstAxis || (Spline::kFirstAxis == 1 && samples.stacked))
        point[d] = map.coordinate(d, index);
    }
    compute(point, static_cast<Output*>(grid.data)[item * grid.batch_stride + index[2] * grid.strides[2] +
                                                   index[1] * grid.strides[1] + index[0] * grid.strides[0]]);
  };

  unsigned missed = 0;
  GK_UNROLL
  for (int number = 0; number < kPoints; ++number) {
    visit(number, [&](const Point& point, Output& result) GK_LAMBDA {
      typename Spline::Stencil taps;
      Spline::locate(samples, point, taps);
      if (reader.covers(taps)) {
        result = Rounding<Output>::of(reader.at(taps));
      } else {
        missed |= 1U << number;
      }
    });
  }
  GK_NO_UNROLL
  for (int number = 0; missed >> number != 0; ++number) {
    if ((missed >> number & 1U) == 0) continue;
    visit(number, [&](const Point& point, Output& result)
                      GK_LAMBDA { result = Rounding<Output>::of(Spline::anywhere(samples, point)); });
  }
}

/// Each thread filters one segment of a line, and neighbouring threads work on neighbouring memory.
template <class T, int Axis, int Length, bool ShortLines, bool UnitStrides, class Index, unsigned Threads>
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
  const Int64 input_stride = UnitStrides ? 1 : arguments.input_strides[Axis];
  const Int64 output_stride = UnitStrides ? 1 : arguments.output_strides[Axis];
  prefilter_segment<T, Length, T>(
      [&](int i) GK_LAMBDA {
        return input[(ShortLines ? line.fold(start + i) : line.fold_once(start + i)) * input_stride];
      },
      [&](int i, T value) GK_LAMBDA {
        if (start + i < line.extent) output[(start + i) * output_stride] = value;
      });
}

}  // namespace gk::kernels
