// A short half-complex or Hartley transform as a matrix, which costs less than putting its lines in order for
// an FFT.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

namespace gk::compat::fftw {

class LineMatrix {
 public:
  /// apply() may touch so many bytes after each of its arrays.
  static constexpr std::size_t kSlack = 2048;

  /// Whether it is the faster way for so many lines.
  static bool suits(int kind, std::int64_t length, std::int64_t lines);

  LineMatrix(int kind, std::int64_t length, std::int64_t lines, bool is_single);

  /// Transforms the first axis of a dense array, and makes it the last.
  template <class T>
  void apply(const T* source, T* target) const;

 private:
  std::int64_t length_;
  std::int64_t lines_;
  /// For each vector of results, its weights of each value of a line.
  std::variant<std::vector<float>, std::vector<double>> weights_;
};

}  // namespace gk::compat::fftw
