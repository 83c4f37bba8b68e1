#include "core/backend/cpu/cpu_prefilter.hpp"

#include <algorithm>
#include <cstring>

#include "core/platform/threads.hpp"
#include "kernels/prefilter.cuh"

namespace gk::cpu {
namespace {

constexpr int64_t kElementsPerTask = 1 << 16;

/// One value from each of several lines. Neighbouring lines fill a cache line.
template <class T>
struct Lanes {
  static constexpr int kCount = 64 / sizeof(T);
  T values[kCount];

  template <class Lane>
  static GK_INLINE Lanes from(Lane lane) {
    Lanes result;
    GK_UNROLL
    for (int i = 0; i < kCount; ++i) result.values[i] = lane(i);
    return result;
  }

  GK_INLINE Lanes operator+(const Lanes& other) const {
    return from([&](int i) GK_LAMBDA { return values[i] + other.values[i]; });
  }
  GK_INLINE Lanes operator-(const Lanes& other) const {
    return from([&](int i) GK_LAMBDA { return values[i] - other.values[i]; });
  }
  GK_INLINE Lanes operator*(T factor) const {
    return from([&](int i) GK_LAMBDA { return values[i] * factor; });
  }
};

/// Segments are numbered in the order of memory, and each lane takes one.
template <class T, int Length>
void filter_segments(const kernels::PrefilterArguments& lines, int threads) {
  constexpr int kLanes = Lanes<T>::kCount;
  const kernels::Extension line = lines.line;
  const int64_t input_stride = lines.input_strides[lines.axis];
  const int64_t output_stride = lines.output_strides[lines.axis];
  std::array<int64_t, kernels::kAxes> counts{lines.extents[0], lines.extents[1], lines.extents[2]};
  counts.at(lines.axis) = ceil_div(line.extent, Length);
  const int64_t segments = counts[0] * counts[1] * counts[2];

  platform::parallel_ranges(segments, kElementsPerTask / Length, threads, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kLanes) {
      const T* inputs[kLanes];
      T* outputs[kLanes];
      int starts[kLanes] = {};
      for (int lane = 0; lane < kLanes; ++lane) {
        // Spare lanes repeat the last segment.
        int64_t item = std::min(begin + lane, end - 1);
        inputs[lane] = static_cast<const T*>(lines.input);
        outputs[lane] = static_cast<T*>(lines.output);
        for (int d = 0; d < kernels::kAxes; item /= counts[d++]) {
          const int64_t index = item % counts[d];
          if (d == lines.axis) {
            starts[lane] = static_cast<int>(index) * Length;
          } else {
            inputs[lane] += index * lines.input_strides[d];
            outputs[lane] += index * lines.output_strides[d];
          }
        }
      }
      kernels::prefilter_segment<T, Length, Lanes<T>>(
          [&](int i) {
            return Lanes<T>::from(
                [&](int lane) GK_LAMBDA { return inputs[lane][line.fold(starts[lane] + i) * input_stride]; });
          },
          [&](int i, const Lanes<T>& coefficients) {
            for (int lane = 0; lane < kLanes; ++lane) {
              const int index = starts[lane] + i;
              if (index < line.extent) outputs[lane][index * output_stride] = coefficients.values[lane];
            }
          });
    }
  });
}

}  // namespace

void prefilter(const kernels::PrefilterArguments& lines, DType precision, int threads) {
  constexpr int kLength = 128;
  if (precision == DType::float32) return filter_segments<float, kLength>(lines, threads);
  filter_segments<double, kLength>(lines, threads);
}

}  // namespace gk::cpu
