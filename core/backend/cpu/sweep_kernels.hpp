// The inner loops of Stockham's algorithm, for data that fits the cache. Each is a sweep from one array to
// another, on vectors of whole complex numbers, so a short line fills them and a butterfly fits the
// registers. sweep_kernels.cpp is compiled once for each instruction set, and these plain structs are all it
// shares.
#pragma once

#include <cstdint>

namespace gk::cpu {

using std::int64_t;

constexpr int kLargestSweepRadix = 16;

template <class T>
struct LineRecipe;

/// Where the vectors of a sweep lie, in real numbers.
struct SweepSide {
  int64_t point = 0;  // From one point of a butterfly to the next.
  int64_t next = 0;   // From one run to the next.
  int64_t last = 0;   // The start of a run's last vector, which may overlap the one before.
};

/// One real number's way from the input to the output.
template <class T>
struct Move {
  std::int32_t from;
  std::int32_t to;
  T weight;
};

/// `count` runs of `run` neighbouring real numbers. The output is apart from the input.
///
/// A factor in a table is two pairs of numbers: z becomes z * first + (z with its parts swapped) * second,
/// part by part. That is a complex product, with any conjugation for nothing.
template <class T>
struct Sweep {
  using Kernel = void (*)(const Sweep& sweep, const T* input, T* output);

  Kernel kernel = nullptr;
  int64_t count = 1;
  int64_t run = 0;
  int64_t second = 0;  // Where a butterfly's second point is. An inverse takes all but the first backward.
  SweepSide input;
  SweepSide output;
  const T* table = nullptr;
  T scale[2] = {1, 1};  // Of real and imaginary parts.
  bool is_scaled = false;
  int radix = 0;
  const T* roots = nullptr;  // For a radix with no unrolled butterfly: see kPrimeFrequencies.
  const Move<T>* moves = nullptr;
  const LineRecipe<T>* folded = nullptr;
};

/// The butterfly of a large prime works out this many frequencies at once. Its `roots` are, for each such
/// group and each pair of points, those frequencies' cosines and sines.
constexpr int kPrimeFrequencies = 4;

template <class T>
struct SweepKernels {
  using Kernel = typename Sweep<T>::Kernel;

  int lanes;  // Complex numbers in a vector.
  /// These four are by radix, and null where there is none.
  /// A line's first step, for a line in each run. Each point has its own twiddle, and the output is
  /// transposed.
  Kernel first[kLargestSweepRadix + 1];
  /// Each run has its own twiddles.
  Kernel middle[kLargestSweepRadix + 1];
  /// The results are scaled. Radix 1 is a copy.
  Kernel last[kLargestSweepRadix + 1];
  /// The whole DFT of each run, which may be in place.
  Kernel whole[kLargestSweepRadix + 1];
  /// A middle step if there is a table, and otherwise a last one.
  Kernel prime;
  /// Runs become columns.
  Kernel transpose;
  /// Multiplies a run by the table's first pairs and the second ones after them, and adds zeros up to
  /// `count`.
  Kernel multiply;
  /// Writes `run` zeros, and then makes `count` moves.
  Kernel move;
  /// A run of real numbers as complex ones, and the real parts of as many complex ones.
  Kernel widen;
  Kernel narrow;
  /// Scales the half spectrum of an odd length, whose first number is real. If `count` is greater than the
  /// run, it adds zeros up to that, and halves the first number, which has no mirror image to stand for.
  Kernel copy_half;
  /// From the DFT of a run of real numbers, in pairs, to its half spectrum, and back.
  Kernel split_lines;
  Kernel join_lines;
  /// The same for columns of `count` pairs.
  Kernel split_columns;
  Kernel join_columns;
  /// Products of real matrices, whose sums have term 0 and those from `second` to `radix`: the table times
  /// columns, and rows times the table.
  Kernel mix_columns;
  Kernel mix_rows;
};

struct SweepSet {
  const char* name;
  SweepKernels<float> single_precision;
  SweepKernels<double> double_precision;
};

/// For instruction_set(), but no wider than AVX2: short lines cannot fill wider vectors.
const SweepSet& sweep_set();

extern const SweepSet kBaselineSweeps;
extern const SweepSet kAvx2Sweeps;

}  // namespace gk::cpu
