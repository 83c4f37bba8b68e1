#include "core/backend/cpu/sweep_line.hpp"

#include <utility>

#include "core/backend/cpu/work_memory.hpp"
#include "kernels/fft/line_maps.cuh"

namespace gk::cpu {
namespace {

using fft::LineKind;

template <class T>
class LineSweeps {
 public:
  LineSweeps(const fft::Transform& step, bool is_streamed)
      : step_(step),
        axis_(step.axes.front()),
        n_(axis_.length),
        is_sine_(is_sine(axis_.kind)),
        length_(axis_.dft_length()),
        spacing_(goes_in_pairs(length_) ? 1 : 2),
        list_(is_streamed) {}

  SweepList<T> make() && {
    const int type = cosine_type(axis_.kind);
    if (is_plain_line(step_))
      add_plain();
    else if (type == 1)
      add_type_1();
    else if (type == 2)
      add_type_2();
    else if (type == 3)
      add_type_3();
    else if (type == 4 && goes_in_pairs(n_))
      add_type_4_in_pairs();
    else if (type == 4)
      add_type_4();
    else if (axis_.kind == LineKind::complex)
      add_complex();
    else if (axis_.kind == LineKind::real_to_complex)
      add_real_to_complex();
    else
      add_complex_to_real();
    return std::move(list_);
  }

 private:
  /// Brings a part of element j of the input to a place in the work array, unless it is zero.
  void read(int64_t place, int64_t j, double weight = 1, int part = 0) {
    const int parts = is_complex(step_.input.dtype) ? 2 : 1;
    if (j >= axis_.available || part >= parts) return;
    if (part == 1 && step_.conjugate_input) weight = -weight;
    keep_move(j * axis_.input_stride * parts + part, place, weight);
  }

  void write(int64_t k, int64_t place, double weight = 1, int part = 0) {
    const int parts = is_complex(step_.output.dtype) ? 2 : 1;
    if (part == 1 && step_.conjugate_output) weight = -weight;
    keep_move(place, k * axis_.output_stride * parts + part, weight * step_.scale);
  }

  void keep_move(int64_t from, int64_t to, double weight) {
    moves_.push_back(
        {static_cast<std::int32_t>(from), static_cast<std::int32_t>(to), static_cast<T>(weight)});
  }

  void end_moves(int64_t reals = 0) { list_.add_moves(std::exchange(moves_, {}), reals); }

  /// Roots first, first + step, ... of the cosine transform's order.
  void turn(int64_t count, int64_t first, int64_t step) {
    std::vector<fft::Root> roots(count);
    for (int64_t i = 0; i < count; ++i)
      roots[i] = fft::root(first + i * step, cosine_root_order(axis_.kind, n_));
    list_.add_product(roots);
  }

  /// From real values `spacing_` apart to at least the first half of their spectrum.
  void transform_reals() {
    end_moves(spacing_ * length_);
    spacing_ == 1 ? list_.add_real_to_complex(length_) : list_.add_line(length_);
  }

  /// From the spectrum, or with pairs from its first half, to real values `spacing_` apart.
  [[nodiscard]] int64_t frequencies_needed() const { return spacing_ == 1 ? n_ / 2 + 1 : n_; }
  void transform_to_reals() { spacing_ == 1 ? list_.add_complex_to_real(n_) : list_.add_line(n_); }

  /// A sine transform has one side reversed and the other alternated.
  [[nodiscard]] int64_t reflected(int64_t j) const { return is_sine_ ? n_ - 1 - j : j; }
  [[nodiscard]] double alternating(int64_t j) const { return is_sine_ && j % 2 == 1 ? -1 : 1; }

  void add_plain() {
    const Scaling scaling{step_.conjugate_input, step_.conjugate_output, step_.scale};
    if (axis_.kind == LineKind::complex) return list_.add_line(n_, scaling);
    if (axis_.kind == LineKind::real_to_complex) return list_.add_real_to_complex(n_, scaling);
    list_.add_complex_to_real(n_, scaling);
  }

  void add_complex() {
    for (int i = 0; i < 2 * n_; ++i) read(i, i / 2, 1, i % 2);
    end_moves(2 * n_);
    list_.add_line(n_);
    for (int i = 0; i < 2 * n_; ++i) write(i / 2, i, 1, i % 2);
    end_moves();
  }

  void add_real_to_complex() {
    for (int64_t j = 0; j < n_; ++j) read(spacing_ * j, j);
    transform_reals();
    for (int64_t k = 0; 2 * k <= n_; ++k) {
      write(k, 2 * k);
      write(k, 2 * k + 1, k == 0 || 2 * k == n_ ? 0 : 1, 1);
    }
    end_moves();
  }

  /// Without pairs, the result is the real part of the DFT of the first half, with its mirrored points
  /// doubled.
  void add_complex_to_real() {
    for (int64_t k = 0; 2 * k <= n_; ++k) {
      const bool on_edge = k == 0 || 2 * k == n_;
      const double weight = on_edge || spacing_ == 1 ? 1 : 2;
      read(2 * k, k, weight);
      if (!on_edge) read(2 * k + 1, k, weight, 1);
    }
    end_moves(2 * frequencies_needed());
    transform_to_reals();
    for (int64_t j = 0; j < n_; ++j) write(j, spacing_ * j);
    end_moves();
  }

  void add_type_1() {
    const auto edge = [&](int64_t j) { return !is_sine_ && (j == 0 || j == n_ - 1) ? step_.edge_weight : 1; };
    const int64_t shift = is_sine_ ? 1 : 0;
    for (int64_t j = 0; j < n_; ++j) {
      const int64_t m = j + shift;
      read(spacing_ * m, j, edge(j));
      if (m != 0 && 2 * m != length_) read(spacing_ * (length_ - m), j, is_sine_ ? -1 : 1);
    }
    transform_reals();
    for (int64_t k = 0; k < n_; ++k) write(k, 2 * k + 3 * shift, is_sine_ ? -1 : 1 / edge(k));
    end_moves();
  }

  void add_type_2() {
    for (int64_t m = 0; m < n_; ++m) {
      const int64_t j = kernels::interleaved(m, n_);
      read(spacing_ * m, j, alternating(j));
    }
    transform_reals();
    turn(n_ / 2 + 1, 0, 1);
    for (int64_t k = 0; k < n_; ++k) {
      const bool is_low = 2 * k <= n_;
      write(reflected(k), is_low ? 2 * k : 2 * (n_ - k) + 1,
            k == 0   ? 2 / step_.edge_weight
            : is_low ? 2
                     : -2);
    }
    end_moves();
  }

  void add_type_3() {
    for (int64_t m = 0; m < frequencies_needed(); ++m) {
      read(2 * m, reflected(m), m == 0 ? step_.edge_weight : 1);
      if (m != 0) read(2 * m + 1, reflected(n_ - m));
    }
    end_moves(2 * frequencies_needed());
    turn(frequencies_needed(), 0, 1);
    transform_to_reals();
    for (int64_t m = 0; m < n_; ++m) {
      const int64_t k = kernels::interleaved(m, n_);
      write(k, spacing_ * m, alternating(k));
    }
    end_moves();
  }

  void add_type_4() {
    for (int64_t m = 0; m < n_; ++m) read(2 * m, reflected(kernels::interleaved(m, n_)), 2 * m < n_ ? 2 : -2);
    end_moves(2 * n_);
    turn(n_, 0, 4);
    list_.add_line(n_);
    turn(n_, 1, 2);
    for (int64_t k = 0; k < n_; ++k) write(k, 2 * k, alternating(k));
    end_moves();
  }

  /// The even points rising are the real parts of half as many, and the odd ones falling the imaginary parts.
  void add_type_4_in_pairs() {
    const auto point_of = [&](int64_t place) { return place % 2 == 0 ? place : n_ - place; };
    for (int64_t i = 0; i < n_; ++i) read(i, reflected(point_of(i)));
    end_moves(n_);
    turn(n_ / 2, 1, 4);
    list_.add_line(n_ / 2);
    turn(n_ / 2, 0, 4);
    for (int64_t i = 0; i < n_; ++i) write(point_of(i), i, (i % 2 == 0 ? 2 : -2) * alternating(i));
    end_moves();
  }

  const fft::Transform& step_;
  const fft::Axis& axis_;
  int64_t n_;
  bool is_sine_;
  int64_t length_;  // Of the DFT.
  int64_t spacing_;
  std::vector<Move<T>> moves_;
  SweepList<T> list_;
};

}  // namespace

bool is_complex_dft(const fft::Transform& step) {
  const fft::Axis& axis = step.axes.front();
  return axis.kind == LineKind::complex || (!is_cosine_or_sine(axis.kind) && goes_in_pairs(axis.length));
}

bool is_plain_line(const fft::Transform& step) {
  const fft::Axis& axis = step.axes.front();
  return !is_cosine_or_sine(axis.kind) && (axis.kind == LineKind::complex || axis.length >= 5) &&
         axis.input_stride == 1 && axis.output_stride == 1 && axis.available == axis.input_extent() &&
         is_complex(step.input.dtype) != (axis.kind == LineKind::real_to_complex);
}

template <class T>
SweepList<T> sweeps_for_line(const fft::Transform& step, bool is_streamed) {
  return LineSweeps<T>(step, is_streamed).make();
}

LineMatrix matrix_for_line(fft::Transform step) {
  fft::Axis& axis = step.axes.front();
  axis.input_stride = axis.output_stride = 1;
  // The imaginary parts of the first frequency, and of the last of an even length, are ignored.
  const bool joins = axis.kind == LineKind::complex_to_real;
  LineMatrix matrix{axis.length + (joins ? 1 : 0),
                    axis.output_extent() * (is_complex(step.output.dtype) ? 2 : 1), joins ? 2 : 1};
  const SweepList<double> line = sweeps_for_line<double>(step);
  WorkMemory work(line.work_bytes());
  for (int64_t j = 0; j < matrix.inputs; ++j) {
    std::vector<double> row(axis.length + 2);
    row[j] = 1;
    line.run(row.data(), row.data(), work.get());
    matrix.values.insert(matrix.values.end(), row.begin(), row.begin() + matrix.outputs);
  }
  return matrix;
}

template SweepList<float> sweeps_for_line(const fft::Transform&, bool);
template SweepList<double> sweeps_for_line(const fft::Transform&, bool);

}  // namespace gk::cpu
