// The tables for the DFT of one long line, folded into a matrix: see line_dft.hpp.
#pragma once

#include "core/backend/cpu/line_tables.hpp"
#include "core/buffer/buffer.hpp"

namespace gk::cpu {

template <class T>
class FoldedLine {
 public:
  /// Of the lengths that suit. Their rows can end with a step of radix 8 or 16, as they must.
  static constexpr int64_t kMultiple = 512;

  /// Whether it beats Stockham's steps, whose strides would be multiples of a large power of two, and whose
  /// arrays and tables would leave the first-level cache at every step.
  static bool suits(int64_t points);

  explicit FoldedLine(int64_t points);

  [[nodiscard]] const LineKernels<T>& kernels() const { return kernels_; }
  [[nodiscard]] const LineRecipe<T>& recipe() const { return recipe_; }
  [[nodiscard]] int64_t table_bytes() const { return tables_.bytes() + lane_twiddle_bytes_; }

 private:
  void keep_lane_twiddles(const std::vector<fft::Root>& values);

  LineKernels<T> kernels_;
  LineRecipe<T> recipe_;
  LineTables<T> tables_;
  Allocation lane_twiddles_;
  int64_t lane_twiddle_bytes_ = 0;
};

}  // namespace gk::cpu
