// Transforms lines one at a time, each folded into a matrix whose columns fill the SIMD lanes. It is for
// lines too long for a group of them to stay in the cache, or too few to make a group, that no sweep takes.
#pragma once

#include "core/backend/cpu/lane_pass.hpp"
#include "core/fft/split.hpp"

namespace gk::cpu {

/// A complex DFT of rows * columns points in two passes, from one array to another.
template <class T>
class FoldedDft {
 public:
  /// `step` has one complex axis and no padding; its batch is ignored. `stages` are fft::four_step()'s two.
  FoldedDft(const fft::Transform& step, const std::vector<fft::SplitStage>& stages);

  void run(const T* input, T* output, int threads) const;

  [[nodiscard]] int64_t table_bytes() const { return first_.table_bytes() + second_.table_bytes(); }

 private:
  fft::Transform first_step_;
  fft::Transform second_step_;
  LanePass<T> first_;
  LanePass<T> second_;
};

template <class T>
class LongPass {
 public:
  /// Whether this suits `step` better than a LanePass.
  static bool suits(const fft::Transform& step);

  /// `step` has one axis, and input of type T or complex T.
  explicit LongPass(const fft::Transform& step);

  void run(const Loop& batch, const T* input, T* output, int threads) const;

  [[nodiscard]] int64_t table_bytes() const { return tables_.bytes() + dft_.table_bytes(); }

 private:
  void run_line(const T* input, T* output, Complex<T>* work, int threads) const;
  void convolve(Complex<T>* points, Complex<T>* spare, int threads) const;

  fft::Transform step_;
  LineTables<T> tables_;
  LineForm<T> form_;
  int64_t padded_;
  bool direct_;  // The DFT runs from the input to the output, with nothing before or after.
  FoldedDft<T> dft_;
  const Complex<T>* chirp_ = nullptr;
  const Complex<T>* filter_ = nullptr;
};

}  // namespace gk::cpu
