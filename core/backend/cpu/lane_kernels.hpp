// The CPU's inner loops, which transform as many lines at once as a SIMD vector has lanes.
// lane_kernels.cpp is compiled once for each instruction set, and these plain structs are all it shares.
#pragma once

#include "core/backend/cpu/line_steps.hpp"
#include "core/backend/cpu/sweep_kernels.hpp"

namespace gk::cpu {

constexpr int kMaxLanes = 16;
constexpr int kMaxSteps = 40;
// Past this, Bluestein's algorithm is cheaper than a direct butterfly.
constexpr int kLargestDirectPrime = 127;

template <class T>
struct RadixStep {
  int radix = 1;
  int64_t span = 1;                      // The product of the later radices.
  const Complex<T>* twiddles = nullptr;  // radix - 1 of them for each point of the span.
  const Complex<T>* roots = nullptr;     // Of order `radix`, where there is no unrolled butterfly.
};

/// An in-place DFT of LineForm::points points. With a chirp it is Bluestein's convolution of `padded`.
template <class T>
struct DftRecipe {
  int64_t padded = 1;
  int step_count = 0;
  RadixStep<T> steps[kMaxSteps];
  const std::uint32_t* order = nullptr;  // Where each frequency ends up.
  const Complex<T>* chirp = nullptr;
  const Complex<T>* filter = nullptr;
};

/// One side of a line. Its stride counts Ts.
struct LineSide {
  bool is_complex = true;
  int64_t extent = 1;
  int64_t stride = 1;
};

template <class T>
struct LaneRecipe {
  LineForm<T> form;
  DftRecipe<T> dft;
  LineSide input;  // Its extent is what the input has; the rest of the line is zeros.
  LineSide output;
  int64_t input_needed = 1;
  T input_imaginary_sign = 1;
  T output_real_scale = 1;
  T output_imaginary_scale = 1;
};

/// Lines that are transformed together. Lanes past `count` repeat the last line.
template <class T>
struct LineGroup {
  int count = 0;
  const T* inputs[kMaxLanes];
  T* outputs[kMaxLanes];
  /// If given, frequency k of lane l is multiplied by group_twiddles[k] * lane_twiddles[k], the second of
  /// which is a vector of real parts and a vector of imaginary parts.
  const Complex<T>* group_twiddles = nullptr;
  const T* lane_twiddles = nullptr;
};

// Several groups of columns go together, so that each trip to a row of the array brings several cache lines.
constexpr int kMaxGroups = 8;

template <class T>
struct LaneKernels {
  int lanes;
  /// `work` is aligned for vectors, and holds `rows` complex vectors for each group and one more such block.
  void (*transform)(const LaneRecipe<T>& recipe, const LineGroup<T>* groups, int group_count, void* work,
                    int64_t rows);
};

/// Which of a vector of neighbouring complex numbers a lane holds, once their parts have been separated by
/// shuffles that stay within 16 bytes, as the quick ones do.
template <class T>
GK_INLINE int point_in_lane(int lane, int lanes) {
  constexpr int kPairs = 8 / sizeof(T);
  return lane / kPairs % 2 * (lanes / 2) + lane / (2 * kPairs) * kPairs + lane % kPairs;
}

constexpr int kFoldedRows = 8;

/// A complex DFT of one line of kFoldedRows * `width` points: see line_dft.hpp.
template <class T>
struct LineRecipe {
  int64_t width = 0;
  int last_radix = 0;  // Of the step after `rows`, which writes the output.
  /// For each vector of columns and each row but the first, real parts and then imaginary parts. With
  /// `vector_twiddles`, they are only for the first vector, and those are each vector's factors.
  const T* lane_twiddles = nullptr;
  const Complex<T>* vector_twiddles = nullptr;
  DftRecipe<T> rows;
};

/// Two sweeps, with work between them that the second destroys. The first multiplies imaginary parts by its
/// scale.
template <class T>
struct LineKernels {
  int lanes;
  typename Sweep<T>::Kernel columns;
  typename Sweep<T>::Kernel rows;
};

struct InstructionSet {
  const char* name;
  LaneKernels<float> single_precision;
  LaneKernels<double> double_precision;
  LineKernels<float> single_lines;
  LineKernels<double> double_lines;
};

/// The widest that this processor has, or the one that GK_CPU_ISA names if that is narrower.
const InstructionSet& instruction_set();

/// The same, but no wider than AVX2: a short line cannot fill wider vectors, so those have no LineKernels.
const InstructionSet& line_instruction_set();

extern const InstructionSet kBaseline;
extern const InstructionSet kAvx2;
extern const InstructionSet kAvx512;

}  // namespace gk::cpu
