#include "core/backend/cpu/sweep_pass.hpp"

#include <algorithm>

#include "core/backend/cpu/sweep_line.hpp"
#include "core/platform/threads.hpp"

namespace gk::cpu {
namespace {

// About 50 microseconds of work, which repays handing it to another thread.
constexpr int64_t kSweptPointsPerTask = 1 << 15;

// An array of more is taken to come from memory.
constexpr int64_t kPointsInCache = 1 << 20;

void prefetch(const void* start, int64_t bytes) {
  constexpr int64_t kCacheLine = 64;
  for (int64_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const std::byte*>(start) + at);
}

int64_t parts_of(const fft::Operand& operand) { return is_complex(operand.dtype) ? 2 : 1; }

template <class T>
SweepList<T> sweeps_for_block(const fft::Transform& step, const SweepMethod& method, int64_t lines) {
  const fft::Axis& axis = step.axes.front();
  const SweepSet& set = *method.set;
  const Scaling scaling{step.conjugate_input, step.conjugate_output, step.scale};
  const bool are_rows =
      method.kind != SweepMethod::columns && axis.input_stride == 1 && axis.output_stride == 1;
  const int64_t input_pitch =
      (are_rows ? step.batch[0].input_stride : axis.input_stride) * parts_of(step.input);
  const int64_t output_pitch =
      (are_rows ? step.batch[0].output_stride : axis.output_stride) * parts_of(step.output);
  const int64_t points = dft_points(axis.kind, axis.length);
  const bool splits = axis.kind == LineKind::real_to_complex;
  const bool joins = axis.kind == LineKind::complex_to_real;
  const Scaling dft_scaling = splits || joins ? Scaling{} : scaling;
  SweepList<T> list;
  if (method.kind == SweepMethod::rows) {
    if (joins) list.add_line_pairs(false, points, scaling, lines, input_pitch);
    list.add_lines(line_method<T>(points, method.block), lines,
                   {points, joins ? 2 * points : input_pitch, splits ? 2 * points : output_pitch},
                   dft_scaling);
    if (splits) list.add_line_pairs(true, points, scaling, lines, output_pitch);
  } else if (method.kind == SweepMethod::columns) {
    list.add_columns(set, points, {lines, input_pitch, output_pitch}, scaling);
    // A butterfly reads all its points before it writes any, so in place only vectors that overlap need a
    // copy.
    if (step.in_place && list.size() == 1 && lines % sweep_kernels<T>(set).lanes != 0)
      list.write_by_copy(set, points);
  } else if (method.kind == SweepMethod::matrix) {
    list.add_matrix(set, matrix_for_line(step), lines, are_rows, input_pitch, output_pitch);
    if (step.in_place) list.write_by_copy(set, are_rows ? lines : axis.length);
  } else {
    list.add_transpose(set, lines, {points + (joins ? 1 : 0), input_pitch, 2 * lines});
    if (joins) list.add_column_pairs(set, false, points, lines, scaling);
    list.add_columns(set, points, {lines}, dft_scaling);
    if (splits) list.add_column_pairs(set, true, points, lines, scaling);
    list.add_transpose(set, points + (splits ? 1 : 0), {lines, 2 * lines, output_pitch});
  }
  return list;
}

}  // namespace

template <class T>
SweepPass<T>::SweepPass(const fft::Transform& step, const SweepMethod& method)
    : has_blocks_(method.kind != SweepMethod::line),
      points_(step.axes.front().length),
      input_parts_(parts_of(step.input)),
      output_parts_(parts_of(step.output)) {
  if (has_blocks_) {
    const LoopAxis& across = step.batch[0];
    // Blocks cannot overlap, since the output may be the input. The last needs enough lines to fill a vector.
    const int64_t fewest = std::min<int64_t>(method.block, 2 * sweep_kernels<T>(*method.set).lanes);
    const int64_t leading = (across.extent - fewest) / method.block;
    leading_blocks_ = {leading, method.block * across.input_stride, method.block * across.output_stride};
    if (leading > 0) leading_ = sweeps_for_block<T>(step, method, method.block);
    last_ = sweeps_for_block<T>(step, method, across.extent - leading * method.block);
  } else {
    last_ = sweeps_for_line<T>(step, is_complex_dft(step) && count_of(step.batch) > kPointsInCache / points_);
  }
  is_one_unit_ =
      leading_blocks_.extent == 0 && count_of(step.batch) == (has_blocks_ ? step.batch[0].extent : 1);
  const int64_t line_bytes = points_ * std::min(input_parts_, output_parts_) * int64_t{sizeof(T)};
  if (!has_blocks_ && is_plain_line(step) && line_bytes < kShortestStreamed) prefetched_bytes_ = line_bytes;
  work_bytes_ = std::max(leading_.work_bytes(), last_.work_bytes());
}

template <class T>
inline void SweepPass<T>::run_blocks(const T* input, T* output, std::byte* work) const {
  for (int64_t i = 0; i < leading_blocks_.extent; ++i) {
    leading_.run(input, output, work);
    input += leading_blocks_.input_stride * input_parts_;
    output += leading_blocks_.output_stride * output_parts_;
  }
  last_.run(input, output, work);
}

template <class T>
void SweepPass<T>::run_axes(const LoopAxis* first, const LoopAxis* end, const T* input, T* output,
                            std::byte* work) const {
  if (first == end) return run_blocks(input, output, work);
  const LoopAxis axis = *--end;
  for (int64_t i = 0; i < axis.extent; ++i) {
    const T* const from = input + i * axis.input_stride * input_parts_;
    T* const to = output + i * axis.output_stride * output_parts_;
    first == end ? run_blocks(from, to, work) : run_axes(first, end, from, to, work);
  }
}

template <class T>
void SweepPass<T>::run(const Loop& batch, const T* input, T* output, int threads) const {
  const int64_t points = count_of(batch) * points_;
  if (points > kSweptPointsPerTask) return run_in_tasks(batch, input, output, threads);
  WorkMemory work(work_bytes_);
  run_axes(batch.data() + (has_blocks_ ? 1 : 0), batch.data() + batch.size(), input, output, work.get());
}

template <class T>
void SweepPass<T>::run_in_tasks(Loop batch, const T* input, T* output, int threads) const {
  const int64_t points = count_of(batch) * points_;
  const int64_t blocks = leading_blocks_.extent + 1;
  if (has_blocks_) batch[0] = {blocks, leading_blocks_.input_stride, leading_blocks_.output_stride};
  const int64_t count = count_of(batch);
  platform::parallel_ranges(count, ceil_div(kSweptPointsPerTask, points / count), threads,
                            [&](int64_t begin, int64_t end) {
                              WorkMemory work(work_bytes_);
                              LoopCursor cursor(batch, begin);
                              for (int64_t i = begin; i < end; ++i) {
                                const T* const from = input + cursor.input() * input_parts_;
                                T* const to = output + cursor.output() * output_parts_;
                                if (i + 1 < end) {
                                  cursor.advance(1);
                                  prefetch(input + cursor.input() * input_parts_, prefetched_bytes_);
                                  prefetch(output + cursor.output() * output_parts_, prefetched_bytes_);
                                }
                                (i % blocks == blocks - 1 ? last_ : leading_).run(from, to, work.get());
                              }
                            });
}

template class SweepPass<float>;
template class SweepPass<double>;

}  // namespace gk::cpu
