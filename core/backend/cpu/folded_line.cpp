#include "core/backend/cpu/folded_line.hpp"

namespace gk::cpu {

template <class T>
bool FoldedLine<T>::suits(int64_t points) {
  constexpr int64_t kShortest = 2048;
  return points >= kShortest && points % kMultiple == 0 &&
         padded_length(points / kFoldedRows) == points / kFoldedRows;
}

template <class T>
FoldedLine<T>::FoldedLine(int64_t points) {
  // Past this, a product costs less than the table's room in the cache and the time to make it.
  constexpr int64_t kLongestWithWholeTable = 4096;
  if constexpr (sizeof(T) == 4) {
    kernels_ = line_instruction_set().single_lines;
  } else {
    kernels_ = line_instruction_set().double_lines;
  }
  recipe_.width = points / kFoldedRows;
  recipe_.rows = tables_.make_dft(recipe_.width, true);
  recipe_.last_radix = recipe_.rows.steps[--recipe_.rows.step_count].radix;

  const bool is_whole = points <= kLongestWithWholeTable;
  std::vector<fft::Root> by_lane;
  std::vector<fft::Root> by_vector;
  for (int64_t column = 0; column < recipe_.width; column += kernels_.lanes) {
    for (int row = 1; row < kFoldedRows; ++row) {
      if (!is_whole) by_vector.push_back(fft::root(row * column, points));
      for (int lane = 0; lane < kernels_.lanes && (is_whole || column == 0); ++lane)
        by_lane.push_back(fft::root(row * (column + point_in_lane<T>(lane, kernels_.lanes)), points));
    }
  }
  keep_lane_twiddles(by_lane);
  if (!is_whole) recipe_.vector_twiddles = tables_.keep(by_vector);
}

template <class T>
void FoldedLine<T>::keep_lane_twiddles(const std::vector<fft::Root>& values) {
  const int lanes = kernels_.lanes;
  lane_twiddle_bytes_ = std::ssize(values) * int64_t{sizeof(Complex<T>)};
  lane_twiddles_ = allocate_host(lane_twiddle_bytes_);
  T* const table = reinterpret_cast<T*>(lane_twiddles_.get());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    table[2 * i - i % lanes] = static_cast<T>(values[i].re);
    table[2 * i - i % lanes + lanes] = static_cast<T>(values[i].im);
  }
  recipe_.lane_twiddles = table;
}

template class FoldedLine<float>;
template class FoldedLine<double>;

}  // namespace gk::cpu
