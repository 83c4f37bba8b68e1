#include "core/backend/cpu/sweep_list.hpp"

#include <algorithm>
#include <utility>

#include "core/backend/cpu/cpu_fft.hpp"
#include "core/fft/factors.hpp"
#include "core/fft/split.hpp"

namespace gk::cpu {
namespace {

/// The widest vectors that so many points fill.
template <class T>
const SweepKernels<T>& kernels_within(int64_t points) {
  const SweepKernels<T>& widest = sweep_kernels<T>(sweep_set());
  return points >= widest.lanes ? widest : sweep_kernels<T>(kBaselineSweeps);
}

fft::Root directed_root(int64_t k, int64_t order, bool is_inverse) {
  return is_inverse ? conj(fft::root(k, order)) : fft::root(k, order);
}

template <class T>
void set_input_points(Sweep<T>& sweep, int radix, int64_t stride, bool is_inverse) {
  sweep.second = is_inverse ? (radix - 1) * stride : stride;
  sweep.input.point = is_inverse ? -stride : stride;
}

template <class T>
void set_scale(Sweep<T>& sweep, Scaling scaling) {
  sweep.scale[0] = static_cast<T>(scaling.scale);
  sweep.scale[1] = scaling.conjugates_input == scaling.conjugates_output ? sweep.scale[0] : -sweep.scale[0];
  sweep.is_scaled = sweep.scale[0] != 1 || sweep.scale[1] != 1;
}

}  // namespace

template <class T>
LineMethod line_method(int64_t points, int64_t lines, bool is_streamed) {
  constexpr double kMoveCost = 2;
  LineMethod best;
  const auto consider = [&](LineMethod method, double times, double extra) {
    method.radices.cost = times * method.radices.cost + extra;
    if (method.radices.cost < best.radices.cost) best = std::move(method);
  };
  const SweepSet& widest = sweep_set();
  const double share = 1 / static_cast<double>(lines);
  for (const SweepSet* set : {&widest, &kBaselineSweeps}) {
    const SweepKernels<T>& kernels = sweep_kernels<T>(*set);
    LineMethod steps{LineMethod::steps, set, line_radices(kernels, points, is_streamed)};
    const double shared = steps.takes_several() ? 2 * kSweepCost * (1 - share) : 0;
    consider(std::move(steps), 1, -shared);
    consider({LineMethod::whole, set, {{}, whole_lines_cost(kernels, points, lines)}}, share, 0);
    const double moves =
        kernels.lanes == 1 ? 0 : 2 * kSweepCost + 4 * kMoveCost * static_cast<double>(points);
    consider({LineMethod::one_column, set, column_radices(kernels, points, kernels.lanes)}, 1, moves);
  }
  if (FoldedLine<T>::suits(points)) return {LineMethod::folded, &widest, best.radices};
  if (fft::largest_prime_factor(points) <= kLargestSweepRadix) return best;
  const SweepKernels<T>& kernels = sweep_kernels<T>(widest);
  // A long convolution is best folded, which also takes the least time to plan.
  const int64_t unit = points > 8 * FoldedLine<T>::kMultiple ? FoldedLine<T>::kMultiple : 4;
  constexpr std::size_t kLengthsTried = 8;
  std::vector<int64_t> lengths = fft::padded_lengths(points, 3 * points, unit);
  lengths.resize(std::min(lengths.size(), kLengthsTried));
  for (const int64_t padded : lengths) {
    const auto vectors = static_cast<double>(ceil_div(2 * padded + points, kernels.lanes));
    consider({LineMethod::convolution, &widest, line_radices(kernels, padded), padded}, 2,
             4 * kSweepCost + 1.5 * kVectorCost * vectors);
  }
  return best;
}

template <class T>
void SweepList<T>::add(const Sweep<T>& sweep, int64_t reals) {
  // An odd number of cache lines keeps the two arrays' rows out of each other's sets.
  constexpr int64_t kCacheLine = 64 / sizeof(T);
  sweeps_.push_back(sweep);
  half_ = std::max(half_, (ceil_div(reals, kCacheLine) | 1) * kCacheLine);
}

template <class T>
template <class Entry>
Entry* SweepList<T>::make_table(int64_t count) {
  const int64_t bytes = count * int64_t{sizeof(Entry)};
  table_bytes_ += bytes;
  return reinterpret_cast<Entry*>(tables_.emplace_back(allocate_host(bytes)).get());
}

/// Each group of `lanes` factors has its first pairs, and then its second ones.
template <class T>
const T* SweepList<T>::keep_factors(const std::vector<fft::Root>& factors, int64_t lanes, Scaling scaling) {
  const double before = scaling.conjugates_input ? -1 : 1;
  const double after = scaling.conjugates_output ? -1 : 1;
  T* const table = make_table<T>(4 * round_up(std::ssize(factors), lanes));
  for (int64_t i = 0, lane = 0; i < std::ssize(factors); ++i, lane = lane + 1 == lanes ? 0 : lane + 1) {
    const fft::Root factor = scaled(factors[i], scaling.scale);
    T* const first = table + 4 * i - 2 * lane;
    first[0] = static_cast<T>(factor.re);
    first[1] = static_cast<T>(factor.re * before * after);
    first[2 * lanes] = static_cast<T>(-factor.im * before);
    first[2 * lanes + 1] = static_cast<T>(factor.im * after);
  }
  return table;
}

template <class T>
const T* SweepList<T>::keep_prime_roots(int radix) {
  const int64_t pairs = radix / 2;
  const std::vector<fft::Root> roots = fft::roots(radix, radix);
  T* const table = make_table<T>(2 * pairs * round_up(pairs, kPrimeFrequencies));
  T* entry = table;
  for (int first = 1; first <= pairs; first += kPrimeFrequencies) {
    for (int j = 1; j <= pairs; ++j) {
      for (int k = first; k < first + kPrimeFrequencies; ++k) {
        *entry++ = static_cast<T>(roots[j * k % radix].re);
        *entry++ = static_cast<T>(roots[j * k % radix].im);
      }
    }
  }
  return table;
}

template <class T>
Sweep<T> SweepList<T>::first_step(const SweepKernels<T>& kernels, int64_t points, int radix,
                                  bool is_inverse) {
  const int64_t lanes = kernels.lanes;
  const int64_t columns = points / radix;
  std::vector<fft::Root> twiddles;
  for (int64_t next = 0; next < columns; next += lanes) {
    for (int k = 1; k < radix; ++k) {
      for (int lane = 0; lane < lanes; ++lane)
        twiddles.push_back(directed_root(k * (std::min(next, columns - lanes) + lane), points, is_inverse));
    }
  }
  Sweep<T> sweep{kernels.first[radix]};
  set_input_points(sweep, radix, 2 * columns, is_inverse);
  sweep.input.last = 2 * (columns - lanes);
  sweep.table = keep_factors(twiddles, lanes);
  return sweep;
}

/// Each step takes a digit from the front of a point's place, and puts its frequency just before those that
/// are done, so runs grow. Conjugating the input is the same as conjugating the output of the inverse.
template <class T>
void SweepList<T>::add_steps(const SweepKernels<T>& kernels, std::span<const int> radices, ColumnBlock block,
                             Scaling scaling, bool is_padded) {
  const int64_t vector = 2 * kernels.lanes;
  const bool is_inverse = scaling.conjugates_input;
  int64_t length = 1;
  for (const int radix : radices) length *= radix;
  const int64_t reals = 2 * block.width * length;
  int64_t run = 2 * block.width;
  int64_t pitch = block.input_pitch;
  for (const int radix : radices) {
    const int64_t left = length / radix;
    Sweep<T> sweep{
        radix > kLargestSweepRadix ? kernels.prime : (left > 1 ? kernels.middle : kernels.last)[radix], left,
        run};
    sweep.radix = radix;
    if (radix > kLargestSweepRadix) sweep.roots = keep_prime_roots(radix);
    set_input_points(sweep, radix, left * pitch, is_inverse);
    sweep.input.next = pitch;
    sweep.output = {run, radix * run};
    if (left > 1) {
      std::vector<fft::Root> twiddles;
      for (int64_t j = 0; j < left; ++j) {
        for (int k = 1; k < radix; ++k)
          twiddles.insert(twiddles.end(), kernels.lanes, directed_root(j * k, length, is_inverse));
      }
      sweep.table = keep_factors(twiddles, kernels.lanes);
    } else {
      set_scale(sweep, scaling);
    }
    if (left == 1 && block.output_pitch != 2 * block.width) {
      // The output's rows are apart, so each is a run.
      sweep.run = sweep.input.next = 2 * block.width;
      sweep.count = run / sweep.run;
      sweep.output = {sweep.count * block.output_pitch, block.output_pitch};
    }
    sweep.output.last = sweep.run - vector;
    sweep.input.last = std::exchange(is_padded, false) ? pitch - vector : sweep.output.last;
    add(sweep, reals);
    pitch = run *= radix;
    length = left;
  }
}

template <class T>
void SweepList<T>::add_line(int64_t points, Scaling scaling) {
  const LineMethod method = line_method<T>(points, 1, is_streamed_);
  const SweepKernels<T>& kernels = sweep_kernels<T>(*method.set);
  const std::span<const int> radices = method.radices.radices;
  const int lanes = kernels.lanes;
  if (method.kind == LineMethod::convolution) return add_convolution(points, method.padded, scaling);
  if (method.kind == LineMethod::folded) return add_folded(points, scaling);
  if (method.kind != LineMethod::one_column) return add_lines(method, 1, {points}, scaling);
  if (lanes == 1) return add_steps(kernels, radices, {}, scaling);
  std::vector<Move<T>> moves;
  for (int i = 0; i < 2 * points; ++i) moves.push_back({i, i / 2 * 2 * lanes + i % 2, 1});
  add_moves(moves, 2 * points * lanes);
  add_steps(kernels, radices, {lanes}, scaling);
  for (Move<T>& move : moves) std::swap(move.from, move.to);
  add_moves(moves, 2 * points);
}

template <class T>
void SweepList<T>::add_lines(const LineMethod& method, int64_t rows, ColumnBlock block, Scaling scaling) {
  const SweepKernels<T>& kernels = sweep_kernels<T>(*method.set);
  const int64_t points = block.width;
  if (method.kind == LineMethod::whole) {
    Sweep<T> sweep{kernels.whole[points], rows, 2 * points};
    sweep.input = {scaling.conjugates_input ? -2 : 2, block.input_pitch};
    sweep.output.next = block.output_pitch;
    set_scale(sweep, scaling);
    return add(sweep, rows * 2 * points);
  }
  const std::span<const int> radices = method.radices.radices;
  const int64_t pitch = 2 * round_up(radices[0], kernels.lanes);
  const int64_t line = points / radices[0] * pitch;
  Sweep<T> first = first_step(kernels, points, radices[0], scaling.conjugates_input);
  first.count = rows;
  first.input.next = block.input_pitch;
  first.output.next = line;
  add(first, rows * line);
  add_steps(kernels, radices.subspan(1), {radices[0], pitch}, scaling, true);
  Sweep<T>& last = sweeps_.back();
  last.count = rows;
  last.input.next = line;
  last.output.next = block.output_pitch;
}

template <class T>
void SweepList<T>::add_folded(int64_t points, Scaling scaling) {
  folded_ = std::make_unique<FoldedLine<T>>(points);
  table_bytes_ += folded_->table_bytes();
  Sweep<T> sweep{folded_->kernels().columns};
  sweep.folded = &folded_->recipe();
  set_scale(sweep, {scaling.conjugates_input});
  add(sweep, 2 * points);
  sweep.kernel = folded_->kernels().rows;
  set_scale(sweep, {false, scaling.conjugates_output, scaling.scale});
  add(sweep, 2 * points);
}

/// Bluestein's algorithm. The way back is the same forward DFT, between conjugations.
template <class T>
void SweepList<T>::add_convolution(int64_t points, int64_t padded, Scaling scaling) {
  const std::vector<fft::Root> chirp = fft::chirp(points);
  add_product(chirp, padded, {scaling.conjugates_input});
  const std::size_t first = sweeps_.size();
  add_line(padded);
  const std::size_t end = sweeps_.size();
  add_product(spectrum_of(fft::chirp_filter(chirp, padded)), 0, {false, true});
  for (std::size_t i = first; i < end; ++i) sweeps_.push_back(sweeps_[i]);
  add_product(chirp, 0, {true, scaling.conjugates_output, scaling.scale});
}

template <class T>
Sweep<T> SweepList<T>::pair_step(int lanes, bool splits, int64_t pairs, Scaling scaling) {
  std::vector<fft::Root> roots;
  for (int64_t k = 1; k <= round_up(pairs / 2, lanes); ++k) {
    const fft::Root root = fft::root(k, 2 * pairs);
    roots.push_back(splits ? times_minus_i(root) : times_i(root));
  }
  // The real side has nothing to conjugate.
  (splits ? scaling.conjugates_input : scaling.conjugates_output) = false;
  if (splits) scaling.scale /= 2;
  Sweep<T> sweep;
  sweep.table = keep_factors(roots, lanes, scaling);
  set_scale(sweep, scaling);
  return sweep;
}

template <class T>
void SweepList<T>::add_line_pairs(bool splits, int64_t pairs, Scaling scaling, int64_t lines, int64_t pitch) {
  const SweepKernels<T>& kernels = kernels_within<T>(ceil_div(pairs, 2));
  Sweep<T> sweep = pair_step(kernels.lanes, splits, pairs, scaling);
  sweep.kernel = splits ? kernels.split_lines : kernels.join_lines;
  sweep.count = lines;
  sweep.run = 2 * pairs;
  sweep.input.next = splits ? sweep.run : pitch;
  sweep.output.next = splits ? pitch : sweep.run;
  add(sweep, 2 * lines * (pairs + 1));
}

template <class T>
void SweepList<T>::add_real_to_complex(int64_t length, Scaling scaling) {
  if (length % 2 == 0) {
    add_line(length / 2);
    return add_line_pairs(true, length / 2, scaling);
  }
  const SweepKernels<T>& kernels = kernels_within<T>(length / 2);
  add({kernels.widen, 1, length}, 2 * length);
  add_line(length);
  Sweep<T> half{kernels.copy_half, 0, length + 1};
  set_scale(half, {false, scaling.conjugates_output, scaling.scale});
  add(half, length + 1);
}

/// Of an odd length, the result is the real part of the DFT of the half spectrum, doubled.
template <class T>
void SweepList<T>::add_complex_to_real(int64_t length, Scaling scaling) {
  if (length % 2 == 0) {
    add_line_pairs(false, length / 2, scaling);
    return add_line(length / 2);
  }
  const SweepKernels<T>& kernels = kernels_within<T>(length / 2);
  Sweep<T> half{kernels.copy_half, 2 * length, length + 1};
  set_scale(half, {scaling.conjugates_input, false, 2 * scaling.scale});
  add(half, 2 * length);
  add_line(length);
  add({kernels.narrow, 1, length}, length);
}

template <class T>
void SweepList<T>::add_columns(const SweepSet& set, int64_t points, ColumnBlock block, Scaling scaling) {
  const SweepKernels<T>& kernels = sweep_kernels<T>(set);
  add_steps(kernels, column_radices(kernels, points, block.width).radices, block, scaling);
}

template <class T>
void SweepList<T>::add_column_pairs(const SweepSet& set, bool splits, int64_t pairs, int64_t width,
                                    Scaling scaling) {
  const SweepKernels<T>& kernels = sweep_kernels<T>(set);
  Sweep<T> sweep = pair_step(1, splits, pairs, scaling);
  sweep.kernel = splits ? kernels.split_columns : kernels.join_columns;
  sweep.count = pairs;
  sweep.run = 2 * width;
  add(sweep, sweep.run * (pairs + 1));
}

template <class T>
void SweepList<T>::add_transpose(const SweepSet& set, int64_t rows, ColumnBlock block) {
  Sweep<T> sweep{sweep_kernels<T>(set).transpose, rows, 2 * block.width};
  sweep.input.next = block.input_pitch;
  sweep.output.next = block.output_pitch;
  add(sweep, rows * sweep.run);
}

template <class T>
void SweepList<T>::add_product(const std::vector<fft::Root>& factors, int64_t padded, Scaling scaling) {
  const int64_t points = std::ssize(factors);
  const SweepKernels<T>& kernels = kernels_within<T>(points);
  const int64_t group = round_up(points, kernels.lanes);
  Sweep<T> sweep{kernels.multiply, 2 * padded, 2 * points, 2 * group};
  sweep.table = keep_factors(factors, group, scaling);
  add(sweep, 2 * std::max(points, padded));
}

template <class T>
void SweepList<T>::add_moves(const std::vector<Move<T>>& moves, int64_t reals) {
  const int64_t count = std::ssize(moves);
  Sweep<T> sweep{sweep_kernels<T>(sweep_set()).move, count, count < reals ? reals : 0};
  auto* const table = make_table<Move<T>>(count);
  std::ranges::copy(moves, table);
  sweep.moves = table;
  add(sweep, reals);
}

template <class T>
void SweepList<T>::add_matrix(const SweepSet& set, const LineMatrix& matrix, int64_t lines, bool are_rows,
                              int64_t input_pitch, int64_t output_pitch) {
  const SweepKernels<T>& kernels = sweep_kernels<T>(set);
  T* const table = make_table<T>(std::ssize(matrix.values));
  for (int64_t i = 0; i < std::ssize(matrix.values); ++i)
    table[are_rows ? i : i % matrix.outputs * matrix.inputs + i / matrix.outputs] =
        static_cast<T>(matrix.values[i]);
  Sweep<T> sweep = are_rows ? Sweep<T>{kernels.mix_rows, lines, matrix.outputs}
                            : Sweep<T>{kernels.mix_columns, matrix.outputs, lines};
  sweep.second = matrix.second;
  sweep.radix = static_cast<int>(matrix.inputs);
  sweep.table = table;
  sweep.input.next = input_pitch;
  sweep.output.point = sweep.output.next = output_pitch;
  add(sweep, matrix.outputs * lines);
}

template <class T>
void SweepList<T>::write_by_copy(const SweepSet& set, int64_t rows) {
  const SweepKernels<T>& kernels = sweep_kernels<T>(set);
  Sweep<T>& only = sweeps_.front();
  const int64_t last = only.run - 2 * kernels.lanes;
  const Sweep<T> copy{kernels.last[1], rows, only.run, 0, {0, only.run, last}, {0, only.output.point, last}};
  only.output.point = only.output.next = only.run;
  sweeps_.push_back(copy);
}

template class SweepList<float>;
template class SweepList<double>;
template LineMethod line_method<float>(int64_t, int64_t, bool);
template LineMethod line_method<double>(int64_t, int64_t, bool);

}  // namespace gk::cpu
