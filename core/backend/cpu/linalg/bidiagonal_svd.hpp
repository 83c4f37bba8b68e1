// The SVD of a real upper bidiagonal matrix, by the QR iteration of Golub and Kahan.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gk::cpu {

/// The identity, times the plane rotations that it is given.
class RotatedBasis {
 public:
  // A strip of so many rows stays in the cache while many sweeps of rotations pass over it.
  static constexpr std::int64_t kStrip = 16;

  /// Column `first` becomes cosine * first + sine * second, and `second` cosine * second - sine * first.
  struct Rotation {
    std::int64_t first;
    std::int64_t second;
    double cosine;
    double sine;
  };

  /// One of size 0 ignores its rotations.
  explicit RotatedBasis(std::int64_t size);

  void add(const Rotation& rotation);

  /// Elements can be read only after this.
  void catch_up();

  [[nodiscard]] double at(std::int64_t row, std::int64_t column) const { return values_[place(row, column)]; }

 private:
  [[nodiscard]] std::int64_t place(std::int64_t row, std::int64_t column) const {
    return (row / kStrip * size_ + column) * kStrip + row % kStrip;
  }

  std::int64_t size_;
  std::vector<double> values_;
  std::vector<Rotation> waiting_;
};

/// Leaves `diagonal` such that the matrix was left * diag(diagonal) * right^T, in no order and with either
/// sign. `above` is destroyed. The squares of the larger elements must be in range. False if it does not
/// converge.
bool diagonalise(std::span<double> diagonal, std::span<double> above, RotatedBasis& left,
                 RotatedBasis& right);

}  // namespace gk::cpu
