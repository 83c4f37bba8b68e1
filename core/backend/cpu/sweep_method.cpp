#include "core/backend/cpu/sweep_method.hpp"

#include <algorithm>

#include "core/backend/cpu/long_pass.hpp"
#include "core/backend/cpu/sweep_line.hpp"
#include "core/backend/cpu/wide_loops.hpp"
#include "core/fft/factors.hpp"

namespace gk::cpu {
namespace {

/// How many lines make a block. Two work arrays of this size leave half of the first-level cache.
int64_t block_of(const fft::Transform& step, int64_t line_bytes, int64_t multiple) {
  constexpr int64_t kBlockBytes = 8 << 10;
  return std::min(step.batch[0].extent, round_up(ceil_div(kBlockBytes, line_bytes), multiple));
}

bool are_side_by_side(const fft::Transform& step) {
  return step.batch[0].input_stride == 1 && step.batch[0].output_stride == 1;
}

template <class T>
std::optional<SweepMethod> matrix_method(const fft::Transform& step) {
  // Past this, a direct sum is slower than a fast transform in lanes.
  constexpr int64_t kLongest = 32;
  const fft::Axis& axis = step.axes.front();
  const bool are_rows = axis.input_stride == 1 && axis.output_stride == 1;
  if (axis.length > kLongest || is_complex(step.input.dtype) != (axis.kind == LineKind::complex_to_real))
    return {};
  if (!are_rows && !(is_cosine_or_sine(axis.kind) && are_side_by_side(step))) return {};
  const int64_t outputs = axis.output_extent() * (is_complex(step.output.dtype) ? 2 : 1);
  for (const SweepSet* set : {&sweep_set(), &kBaselineSweeps}) {
    const int64_t reals = 2 * sweep_kernels<T>(*set).lanes;
    const int64_t block = block_of(step, axis.length * int64_t{sizeof(T)}, 8);
    if ((are_rows ? outputs : block) >= reals) return SweepMethod{SweepMethod::matrix, set, block};
  }
  return {};
}

/// For a complex or real transform of a small array.
template <class T>
std::optional<SweepMethod> block_method(const fft::Transform& step, int64_t points) {
  const fft::Axis& axis = step.axes.front();
  const bool is_plain = is_plain_line(step);
  const bool has_pairs = axis.kind != LineKind::complex;
  if (padded_length(points) != points ||
      (!is_plain && (has_pairs || !is_complex(step.input.dtype) || !are_side_by_side(step))))
    return {};
  // What the ends of a half spectrum cost a line, and not a column.
  constexpr double kPairsCost = 6;
  const int64_t line_bytes = points * int64_t{sizeof(Complex<T>)};
  std::optional<SweepMethod> best;
  double least = Radices{}.cost;
  if (is_plain) {
    const int64_t block = block_of(step, line_bytes, 4);
    const LineMethod line = line_method<T>(points, block);
    least = line.radices.cost + (has_pairs ? kPairsCost : 0);
    best = block > 1 && line.takes_several() ? SweepMethod{SweepMethod::rows, line.set, block}
                                             : SweepMethod{SweepMethod::line, line.set};
  }
  for (const SweepSet* set : {&sweep_set(), &kBaselineSweeps}) {
    const SweepKernels<T>& kernels = sweep_kernels<T>(*set);
    const int64_t lanes = kernels.lanes;
    const int64_t block = block_of(step, line_bytes, 2 * lanes);
    if (block < lanes || (is_plain && points < lanes)) continue;
    double cost = column_radices(kernels, points, block).cost;
    const double copy_cost =
        kSweepCost + kVectorCost * static_cast<double>(round_up(points, lanes) * ceil_div(block, lanes));
    if (is_plain) cost += 2 * copy_cost;
    if (!is_plain && step.in_place && points <= kLargestSweepRadix && block % lanes != 0) cost += copy_cost;
    cost /= static_cast<double>(block);
    if (cost >= least) continue;
    least = cost;
    best = {is_plain ? SweepMethod::transposed : SweepMethod::columns, set, block};
  }
  return best;
}

/// The points of the largest array that goes faster in blocks than with a line in each lane.
int64_t largest_in_blocks(const fft::Transform& step) {
  // Vectors of AVX-512 are twice as wide as those of sweeps.
  if (vector_bytes() > 32) return 1 << 15;
  // Lines that each lie within a few cache lines come from memory in order. Others wait for it, past this
  // size.
  constexpr int64_t kLargestCached = 1 << 18;
  constexpr int64_t kCompactBytes = 256;
  const fft::Axis& axis = step.axes.front();
  const int64_t reach = axis.length * std::max(std::abs(axis.input_stride), std::abs(axis.output_stride));
  return reach * size_of(step.input.dtype) <= kCompactBytes ? kMaxBytes : kLargestCached;
}

}  // namespace

template <class T>
std::optional<SweepMethod> sweep_method(const fft::Transform& step) {
  // A longer line is shared among threads.
  constexpr int64_t kLongest = 1 << 17;
  // Many shorter lines go faster with one in each lane, as any do in the lanes of AVX-512.
  constexpr int64_t kShortestOfMany = 20;
  const fft::Axis& axis = step.axes.front();
  const int64_t points = dft_points(axis.kind, axis.length);
  const int64_t lines = count_of(step.batch);
  if (axis.length < 2 || lines == 0 || points > kLongest || padded_length(points) > kLongest) return {};
  // A Move has offsets of 32 bits.
  const int64_t stride = std::max(std::abs(axis.input_stride), std::abs(axis.output_stride));
  if (stride > std::numeric_limits<std::int32_t>::max() / 2 / axis.length) return {};

  if (lines > 1 && axis.available == axis.input_extent() && lines <= largest_in_blocks(step) / points) {
    if (auto method = is_complex_dft(step) ? block_method<T>(step, points) : matrix_method<T>(step))
      return method;
  }
  const bool are_few = lines <= sweep_kernels<T>(sweep_set()).lanes;
  const bool beats_lanes = is_plain_line(step) && is_complex_dft(step) && points >= kShortestOfMany &&
                           vector_bytes() <= 32 && fft::largest_prime_factor(points) <= kLargestSweepRadix;
  if (!are_few && !beats_lanes && !LongPass<T>::suits(step)) return {};
  return SweepMethod{SweepMethod::line, line_method<T>(std::max<int64_t>(points, 2)).set};
}

template std::optional<SweepMethod> sweep_method<float>(const fft::Transform&);
template std::optional<SweepMethod> sweep_method<double>(const fft::Transform&);

}  // namespace gk::cpu
