// Sweeps that follow one another, with their tables. The first reads the input and the last writes the
// output, which may be the same array. Between them the values go to and fro between two dense ones.
#pragma once

#include "core/backend/cpu/folded_line.hpp"
#include "core/backend/cpu/sweep_radices.hpp"
#include "core/buffer/buffer.hpp"
#include "core/fft/roots.hpp"

namespace gk::cpu {

/// What a transform does beside a forward DFT.
struct Scaling {
  bool conjugates_input = false;
  bool conjugates_output = false;
  double scale = 1;
};

/// Rows of `width` complex numbers. The pitches, from each row to the next, count real numbers.
struct ColumnBlock {
  int64_t width = 1;
  int64_t input_pitch = 2 * width;
  int64_t output_pitch = 2 * width;
};

template <class T>
const SweepKernels<T>& sweep_kernels(const SweepSet& set) {
  if constexpr (sizeof(T) == 4) {
    return set.single_precision;
  } else {
    return set.double_precision;
  }
}

/// A transform as a map of real numbers. Row j is its result for an impulse at j.
struct LineMatrix {
  int64_t inputs;
  int64_t outputs;
  int64_t second = 1;  // The inputs between the first and this are ignored.
  std::vector<double> values;
};

/// How contiguous lines are best transformed.
struct LineMethod {
  enum Kind { steps, whole, one_column, folded, convolution };

  Kind kind = steps;
  const SweepSet* set = nullptr;
  Radices radices;  // With the cost of it all.
  int64_t padded = 0;

  /// Whether each sweep can take several lines.
  [[nodiscard]] bool takes_several() const {
    return kind == whole || (kind == steps && radices.radices.size() == 2);
  }
};

/// The cost is for one of so many lines.
template <class T>
LineMethod line_method(int64_t points, int64_t lines = 1, bool is_streamed = false);

template <class T>
class SweepList {
 public:
  /// See line_radices().
  explicit SweepList(bool is_streamed = false) : is_streamed_(is_streamed) {}

  /// The DFT of a contiguous line of at least 2 points.
  void add_line(int64_t points, Scaling scaling = {});

  /// Those of the rows of a block, by a method that takes several.
  void add_lines(const LineMethod& method, int64_t rows, ColumnBlock block, Scaling scaling);

  /// The step after the DFTs of dense lines of real pairs if it `splits`, and otherwise the one before.
  /// There are 3 pairs or more, and `pitch` is that of the half spectra.
  void add_line_pairs(bool splits, int64_t pairs, Scaling scaling = {}, int64_t lines = 1, int64_t pitch = 0);

  /// The DFT of a contiguous real line of at least 5 points to its half spectrum, and the other way.
  void add_real_to_complex(int64_t length, Scaling scaling = {});
  void add_complex_to_real(int64_t length, Scaling scaling = {});

  /// The DFTs of enough columns to fill a vector of `set`. No prime factor is above kLargestDirectPrime.
  void add_columns(const SweepSet& set, int64_t points, ColumnBlock block, Scaling scaling = {});

  /// add_line_pairs() for dense columns.
  void add_column_pairs(const SweepSet& set, bool splits, int64_t pairs, int64_t width, Scaling scaling);

  /// Turns `rows` rows of `block` into columns.
  void add_transpose(const SweepSet& set, int64_t rows, ColumnBlock block);

  /// Multiplies a line by `factors`, and pads it with zeros to `padded` points. The scaling is done with it.
  void add_product(const std::vector<fft::Root>& factors, int64_t padded = 0, Scaling scaling = {});

  /// `reals` is the size of a dense output, in which what no move reaches is zero. It is 0 for any other.
  void add_moves(const std::vector<Move<T>>& moves, int64_t reals);

  /// Multiplies `lines` real lines by a matrix. They are the rows of an array with these pitches, or else its
  /// columns.
  void add_matrix(const SweepSet& set, const LineMatrix& matrix, int64_t lines, bool are_rows,
                  int64_t input_pitch, int64_t output_pitch);

  /// Makes a list of one sweep write to the work array, and adds a copy from there.
  void write_by_copy(const SweepSet& set, int64_t rows);

  [[nodiscard]] std::size_t size() const { return sweeps_.size(); }

  /// `work` starts at a cache line.
  void run(const T* input, T* output, std::byte* work) const {
    T* to = reinterpret_cast<T*>(work);
    T* other = to + half_;
    const Sweep<T>* sweep = sweeps_.data();
    for (const Sweep<T>* last = &sweeps_.back(); sweep != last; ++sweep) {
      sweep->kernel(*sweep, input, to);
      input = to;
      std::swap(to, other);
    }
    sweep->kernel(*sweep, input, output);
  }

  [[nodiscard]] int64_t work_bytes() const {
    return (sweeps_.size() > 2 ? 2 : 1) * half_ * int64_t{sizeof(T)};
  }
  [[nodiscard]] int64_t table_bytes() const { return table_bytes_; }

 private:
  void add(const Sweep<T>& sweep, int64_t reals);
  Sweep<T> first_step(const SweepKernels<T>& kernels, int64_t points, int radix, bool is_inverse);
  void add_steps(const SweepKernels<T>& kernels, std::span<const int> radices, ColumnBlock block,
                 Scaling scaling, bool is_padded = false);
  void add_folded(int64_t points, Scaling scaling);
  void add_convolution(int64_t points, int64_t padded, Scaling scaling);
  Sweep<T> pair_step(int lanes, bool splits, int64_t pairs, Scaling scaling);

  template <class Entry>
  Entry* make_table(int64_t count);
  const T* keep_factors(const std::vector<fft::Root>& factors, int64_t lanes, Scaling scaling = {});
  const T* keep_prime_roots(int radix);

  std::vector<Sweep<T>> sweeps_;
  int64_t half_ = 0;  // Where the second work array starts.
  std::vector<Allocation> tables_;
  std::unique_ptr<FoldedLine<T>> folded_;
  int64_t table_bytes_ = 0;
  bool is_streamed_;
};

}  // namespace gk::cpu
