#include "core/backend/cpu/long_pass.hpp"

#include <algorithm>

#include "core/backend/cpu/cpu_fft.hpp"
#include "core/buffer/buffer.hpp"
#include "core/platform/threads.hpp"

namespace gk::cpu {
namespace {

constexpr int64_t kEndPointsPerTask = 1 << 16;

/// `step` with the lines of a stage, whose input has its points `input_stride` apart.
fft::Transform with_lines_of(const fft::SplitStage& stage, fft::Transform step, int64_t input_stride) {
  const int64_t output_stride = step.axes.front().output_stride;
  const fft::StageAxis& line = stage.line;
  const fft::StageAxis& other = stage.others.front();
  step.axes = {
      {LineKind::complex, line.extent, line.extent, line.from * input_stride, line.to * output_stride}};
  step.batch = {{other.extent, other.from * input_stride, other.to * output_stride}};
  return step;
}

/// Transforms the columns of the input, and writes each as a row of the output.
fft::Transform first_fold(fft::Transform step, const fft::SplitStage& stage) {
  step.scale = 1;
  step.conjugate_output = false;
  return with_lines_of(stage, step, step.axes.front().input_stride);
}

/// Transforms the columns of that in place.
fft::Transform second_fold(fft::Transform step, const fft::SplitStage& stage) {
  step.input = step.output;
  step.conjugate_input = false;
  return with_lines_of(stage, step, step.axes.front().output_stride);
}

}  // namespace

template <class T>
FoldedDft<T>::FoldedDft(const fft::Transform& step, const std::vector<fft::SplitStage>& stages)
    : first_step_(first_fold(step, stages[0])),
      second_step_(second_fold(step, stages[1])),
      first_(first_step_, stages[0].twiddles_after),
      second_(second_step_) {}

template <class T>
void FoldedDft<T>::run(const T* input, T* output, int threads) const {
  first_.run(first_step_.batch, input, output, threads);
  second_.run(second_step_.batch, output, output, threads);
}

template <class T>
bool LongPass<T>::suits(const fft::Transform& step) {
  constexpr int64_t kCachedBytes = 1 << 20;
  // Lines that are not contiguous are read one cache line an element here, so they stay in lanes longer.
  constexpr int64_t kStridedBytes = 16 << 20;
  constexpr int64_t kShortest = 256;
  const fft::Axis& axis = step.axes.front();
  const int lanes = lane_kernels<T>().lanes;
  const int64_t padded = padded_length(dft_points(axis.kind, axis.length));
  if (padded < kShortest || fft::squarest_split(padded).factors[0] < 4) return false;
  const int64_t group_bytes = padded * lanes * static_cast<int64_t>(sizeof(Complex<T>));
  return 3 * count_of(step.batch) <= lanes ||
         group_bytes > (std::abs(axis.input_stride) == 1 ? kCachedBytes : kStridedBytes);
}

template <class T>
LongPass<T>::LongPass(const fft::Transform& step)
    : step_(step),
      form_(tables_.make_form(step.axes.front().kind, step.axes.front().length, step.edge_weight)),
      padded_(padded_length(form_.points)),
      direct_(form_.kind == LineKind::complex && padded_ == step.axes.front().available &&
              padded_ == form_.points && !step.in_place),
      dft_(direct_ ? step : dense_dft(padded_, step.complex_type()),
           fft::four_step(fft::squarest_split(padded_))) {
  if (padded_ != form_.points) {
    const std::vector<fft::Root> chirp = fft::chirp(form_.points);
    chirp_ = tables_.keep(chirp);
    filter_ = tables_.keep(spectrum_of(fft::chirp_filter(chirp, padded_)));
  }
}

template <class T>
void LongPass<T>::run(const Loop& batch, const T* input, T* output, int threads) const {
  // A thread for each line saves waiting between the passes, if the lines are many and of a modest size.
  constexpr int64_t kLongestOwnLine = 1 << 21;
  const int64_t lines = count_of(batch);
  const bool by_line = lines >= 2 * static_cast<int64_t>(threads) && padded_ <= kLongestOwnLine;
  std::vector<Allocation> work(by_line ? threads : 1);
  platform::parallel_for(lines, by_line ? threads : 1, [&](int64_t line, int worker) {
    if (!direct_ && !work[worker])
      work[worker] = allocate_host(2 * padded_ * static_cast<int64_t>(sizeof(Complex<T>)));
    const LoopCursor cursor(batch, line);
    run_line(input + cursor.input() * (is_complex(step_.input.dtype) ? 2 : 1),
             output + cursor.output() * (is_complex(step_.output.dtype) ? 2 : 1),
             reinterpret_cast<Complex<T>*>(work[worker].get()), by_line ? 1 : threads);
  });
}

template <class T>
void LongPass<T>::run_line(const T* input, T* output, Complex<T>* work, int threads) const {
  if (direct_) return dft_.run(input, output, threads);
  const fft::Axis axis = step_.axes.front();
  const bool complex_input = is_complex(step_.input.dtype);
  const T sign = step_.conjugate_input ? -1 : 1;
  const auto load = [=](Position at) GK_LAMBDA -> Complex<T> {
    if (!at.exists || at.index >= axis.available) return {};
    const int64_t element = at.index * axis.input_stride;
    return complex_input ? Complex<T>{input[2 * element], input[2 * element + 1] * sign}
                         : Complex<T>{input[element], 0};
  };
  platform::parallel_ranges(form_.points, kEndPointsPerTask, threads, [&](int64_t begin, int64_t end) {
    prepare_points(form_, load, work, begin, end);
  });

  Complex<T>* spare = work + padded_;
  if (chirp_ != nullptr) {
    convolve(work, spare, threads);
  } else {
    dft_.run(&work->re, &spare->re, threads);
  }

  const Complex<T>* result = chirp_ != nullptr ? work : spare;
  const bool complex_output = is_complex(step_.output.dtype);
  const auto real_scale = static_cast<T>(step_.scale);
  const T imaginary_scale = step_.conjugate_output ? -real_scale : real_scale;
  const auto spectrum = [=](Position at) GK_LAMBDA { return result[at.index]; };
  const auto store = [=](Position at, const Complex<T>& value) GK_LAMBDA {
    if (!at.exists) return;
    const int64_t element = at.index * axis.output_stride;
    output[complex_output ? 2 * element : element] = value.re * real_scale;
    if (complex_output) output[2 * element + 1] = value.im * imaginary_scale;
  };
  platform::parallel_ranges(
      finishing_count(form_), kEndPointsPerTask, threads,
      [&](int64_t begin, int64_t end) { finish_points(form_, spectrum, store, begin, end); });
}

template <class T>
void LongPass<T>::convolve(Complex<T>* points, Complex<T>* spare, int threads) const {
  const auto each = [&](int64_t count, auto update) {
    platform::parallel_ranges(count, kEndPointsPerTask, threads, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) update(i);
    });
  };
  each(padded_, [&](int64_t j) { points[j] = j < form_.points ? points[j] * chirp_[j] : Complex<T>{}; });
  dft_.run(&points->re, &spare->re, threads);
  each(padded_, [&](int64_t k) { spare[k] = conj(spare[k] * filter_[k]); });
  dft_.run(&spare->re, &points->re, threads);
  each(form_.points, [&](int64_t k) { points[k] = conj(points[k]) * chirp_[k]; });
}

template class LongPass<float>;
template class LongPass<double>;

}  // namespace gk::cpu
