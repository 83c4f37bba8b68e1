#include "core/backend/cpu/lane_pass.hpp"

#include <algorithm>

#include "core/backend/cpu/work_memory.hpp"
#include "core/platform/threads.hpp"

namespace gk::cpu {
namespace {

// What the groups that go together may take of the second-level cache.
constexpr int64_t kWorkBytes = 256 << 10;
// About 50 microseconds of work, which repays handing it to another thread.
constexpr int64_t kPointsPerTask = 1 << 15;

}  // namespace

template <class T>
LanePass<T>::LanePass(const fft::Transform& step, int64_t twiddle_order) {
  const fft::Axis& axis = step.axes.front();
  const auto side = [](DType dtype, int64_t extent, int64_t stride) {
    return LineSide{is_complex(dtype), extent, stride * (is_complex(dtype) ? 2 : 1)};
  };
  recipe_.form = tables_.make_form(axis.kind, axis.length, step.edge_weight);
  recipe_.dft = tables_.make_dft(recipe_.form.points);
  recipe_.input = side(step.input.dtype, axis.available, axis.input_stride);
  recipe_.output = side(step.output.dtype, axis.output_extent(), axis.output_stride);
  recipe_.input_needed = axis.input_extent();
  recipe_.input_imaginary_sign = step.conjugate_input ? -1 : 1;
  recipe_.output_real_scale = static_cast<T>(step.scale);
  recipe_.output_imaginary_scale = static_cast<T>(step.conjugate_output ? -step.scale : step.scale);

  // An odd count keeps the groups' blocks from sharing cache sets.
  rows_ = (recipe_.dft.padded + 1) | 1;
  if (std::abs(axis.input_stride) != 1 || std::abs(axis.output_stride) != 1) {
    const int64_t fitting = kWorkBytes / (rows_ * lanes_ * static_cast<int64_t>(sizeof(Complex<T>)));
    groups_at_once_ = static_cast<int>(std::clamp<int64_t>(fitting, 2, kMaxGroups));
  }
  if (twiddle_order == 0) return;
  const int64_t points = recipe_.form.points;
  lane_twiddles_.resize(2 * points * lanes_);
  for (int64_t k = 0; k < points; ++k) {
    for (int lane = 0; lane < lanes_; ++lane) {
      const fft::Root root = fft::root(k * lane, twiddle_order);
      lane_twiddles_[2 * k * lanes_ + lane] = static_cast<T>(root.re);
      lane_twiddles_[(2 * k + 1) * lanes_ + lane] = static_cast<T>(root.im);
    }
  }
  std::vector<fft::Root> roots(ceil_div(count_of(step.batch), lanes_) * points);
  for (int64_t i = 0; i < std::ssize(roots); ++i)
    roots[i] = fft::root(i / points * lanes_ * (i % points), twiddle_order);
  group_twiddles_ = tables_.keep(roots);
}

template <class T>
void LanePass<T>::run(const Loop& batch, const T* input, T* output, int threads) const {
  const int64_t groups = ceil_div(count_of(batch), lanes_);
  const int64_t per_task = round_up(ceil_div(kPointsPerTask, rows_ * lanes_), groups_at_once_);
  const int64_t tasks = ceil_div(groups, per_task);
  const int64_t bytes = (std::min<int64_t>(groups_at_once_, groups) + 1) * rows_ * lanes_ *
                        static_cast<int64_t>(sizeof(Complex<T>));
  if (tasks == 1) return run_groups(batch, input, output, 0, groups, WorkMemory(bytes).get());
  std::vector<Allocation> work(std::min<int64_t>(threads, tasks));
  platform::parallel_for(tasks, threads, [&](int64_t task, int worker) {
    if (!work[worker]) work[worker] = allocate_host(bytes);
    run_groups(batch, input, output, task * per_task, std::min(groups, (task + 1) * per_task),
               work[worker].get());
  });
}

template <class T>
void LanePass<T>::run_groups(const Loop& batch, const T* input, T* output, int64_t first, int64_t last,
                             std::byte* work) const {
  const int64_t lines = count_of(batch);
  const int64_t input_parts = recipe_.input.is_complex ? 2 : 1;
  const int64_t output_parts = recipe_.output.is_complex ? 2 : 1;
  LoopCursor cursor(batch, first * lanes_);
  std::array<LineGroup<T>, kMaxGroups> groups;
  int filled = 0;
  for (int64_t g = first; g < last; ++g) {
    LineGroup<T>& group = groups[filled++];
    group.count = static_cast<int>(std::min<int64_t>(lanes_, lines - g * lanes_));
    for (int lane = 0; lane < lanes_; ++lane) {
      group.inputs[lane] = input + cursor.input() * input_parts;
      group.outputs[lane] = output + cursor.output() * output_parts;
      if (g * lanes_ + lane + 1 < lines) cursor.advance(1);
    }
    if (group_twiddles_ != nullptr) {
      group.group_twiddles = group_twiddles_ + g * recipe_.form.points;
      group.lane_twiddles = lane_twiddles_.data();
    }
    if (filled == groups_at_once_ || g + 1 == last) {
      lane_kernels<T>().transform(recipe_, groups.data(), filled, work, rows_);
      filled = 0;
    }
  }
}

template class LanePass<float>;
template class LanePass<double>;

}  // namespace gk::cpu
