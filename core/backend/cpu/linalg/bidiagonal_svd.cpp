#include "core/backend/cpu/linalg/bidiagonal_svd.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "core/backend/cpu/wide_loops.hpp"
#include "core/backend/linalg/scaling.hpp"

namespace gk::cpu {
namespace {

using Rotation = RotatedBasis::Rotation;

/// The rotation that moves all of `cleared` into `kept`, which it updates.
Rotation gathering(int64_t first, int64_t second, double& kept, double cleared) {
  constexpr double kLeastWithANormalSquare = 0x1p-500;
  const double length = std::sqrt(kept * kept + cleared * cleared);
  if (length < kLeastWithANormalSquare) return {first, second, 1, 0};
  const Rotation rotation{first, second, kept / length, cleared / length};
  kept = length;
  return rotation;
}

void turn(const Rotation& rotation, double& first, double& second) {
  const double was = first;
  first = rotation.cosine * was + rotation.sine * second;
  second = rotation.cosine * second - rotation.sine * was;
}

/// A sweep hands a column from each rotation to the next, and it stays in registers meanwhile.
template <class Vector>
void turn_strip(double* strip, std::span<const Rotation> rotations) {
  constexpr int64_t kVectors = RotatedBasis::kStrip * sizeof(double) / sizeof(Vector);
  const auto place = [&](int64_t column, int64_t i) {
    return strip + column * RotatedBasis::kStrip + i * (RotatedBasis::kStrip / kVectors);
  };
  for (auto next = rotations.begin(); next != rotations.end();) {
    int64_t column = next->first;
    Vector held[kVectors];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kVectors; ++i) std::memcpy(&held[i], place(column, i), sizeof(Vector));
    for (; next != rotations.end() && next->first == column; column = (next++)->second) {
      const Rotation rotation = *next;
#pragma GCC unroll 8
      for (int64_t i = 0; i < kVectors; ++i) {
        Vector other;
        std::memcpy(&other, place(rotation.second, i), sizeof other);
        const Vector finished = rotation.cosine * held[i] + rotation.sine * other;
        held[i] = rotation.cosine * other - rotation.sine * held[i];
        std::memcpy(place(column, i), &finished, sizeof finished);
      }
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < kVectors; ++i) std::memcpy(place(column, i), &held[i], sizeof(Vector));
  }
}

/// The rows and columns from `first` to `last`, in which no element of `above` is negligible.
struct UnreducedBlock {
  /// Wilkinson's: the eigenvalue of the last 2 x 2 of B^T B that is nearer to its corner.
  [[nodiscard]] double shift() const {
    const auto square_of_column = [&](int64_t j) {
      return diagonal[j] * diagonal[j] + (j > first ? above[j - 1] * above[j - 1] : 0);
    };
    const double half_gap = (square_of_column(last - 1) - square_of_column(last)) / 2;
    const double coupling = diagonal[last - 1] * above[last - 1];
    return square_of_column(last) -
           coupling * (coupling / (half_gap + std::copysign(std::hypot(half_gap, coupling), half_gap)));
  }

  /// One shifted QR step, which chases a bulge from the top to the bottom.
  void sweep() const {
    double start = diagonal[first] - shift() / diagonal[first];
    double bulge = above[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation of_columns = gathering(k, k + 1, k == first ? start : above[k - 1], bulge);
      right.add(of_columns);
      turn(of_columns, diagonal[k], above[k]);
      turn(of_columns, bulge = 0, diagonal[k + 1]);
      const Rotation of_rows = gathering(k, k + 1, diagonal[k], bulge);
      left.add(of_rows);
      turn(of_rows, above[k], diagonal[k + 1]);
      if (k + 1 < last) turn(of_rows, bulge = 0, above[k + 1]);
    }
  }

  /// A negligible element of the diagonal would stall the sweeps. This clears its row, or the last one's
  /// column, which splits the block.
  void split_at(int64_t zero) const {
    diagonal[zero] = 0;
    double bulge = std::exchange(above[std::min(zero, last - 1)], 0);
    for (int64_t k = zero + 1; k <= last; ++k) {
      const Rotation of_rows = gathering(k, zero, diagonal[k], bulge);
      left.add(of_rows);
      if (k < last) turn(of_rows, above[k], bulge = 0);
    }
    for (int64_t k = last - 1; zero == last && k >= first; --k) {
      const Rotation of_columns = gathering(k, last, diagonal[k], bulge);
      right.add(of_columns);
      if (k > first) turn(of_columns, above[k - 1], bulge = 0);
    }
  }

  std::span<double> diagonal;
  std::span<double> above;
  RotatedBasis& left;
  RotatedBasis& right;
  int64_t first;
  int64_t last;
};

}  // namespace

RotatedBasis::RotatedBasis(int64_t size) : size_(size), values_(round_up(size, kStrip) * size) {
  for (int64_t i = 0; i < size; ++i) values_[place(i, i)] = 1;
}

void RotatedBasis::add(const Rotation& rotation) {
  constexpr std::size_t kMostWaiting = 1 << 13;
  if (size_ == 0) return;
  waiting_.push_back(rotation);
  if (waiting_.size() == kMostWaiting) catch_up();
}

void RotatedBasis::catch_up() {
  using Two [[gnu::vector_size(16)]] = double;
  using Four [[gnu::vector_size(32)]] = double;
  // Without wide registers, a compiler makes poor code for wide vectors.
  const auto wide = widest<turn_strip<Four>>();
  const auto turn_rows = wide != turn_strip<Four> ? wide : turn_strip<Two>;
  for (int64_t row = 0; row < size_; row += kStrip) turn_rows(&values_[place(row, 0)], waiting_);
  waiting_.clear();
}

bool diagonalise(std::span<double> diagonal, std::span<double> above, RotatedBasis& left,
                 RotatedBasis& right) {
  constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  // About two are usual.
  constexpr int64_t kMostSweepsForEach = 40;
  const double negligible =
      kEpsilon / 2 * std::max(linalg::largest_part(diagonal), linalg::largest_part(above));
  const auto is_negligible = [&](double value) { return std::abs(value) <= negligible; };
  const auto is_split_above = [&](int64_t row) {
    // Between equal values, a sweep's own rounding keeps an element of a few epsilons from falling.
    const double rounding = 16 * kEpsilon * std::min(std::abs(diagonal[row - 1]), std::abs(diagonal[row]));
    return std::abs(above[row - 1]) <= std::max(negligible, rounding);
  };
  int64_t sweeps_left = kMostSweepsForEach * std::ssize(diagonal);
  for (int64_t last = std::ssize(diagonal) - 1; last > 0;) {
    int64_t first = last;
    while (first > 0 && !is_split_above(first)) --first;
    const UnreducedBlock block{diagonal, above, left, right, first, last};
    const auto end = diagonal.begin() + last + 1;
    if (first == last) {
      --last;
    } else if (const auto zero = std::find_if(diagonal.begin() + first, end, is_negligible); zero != end) {
      block.split_at(zero - diagonal.begin());
    } else if (sweeps_left-- > 0) {
      block.sweep();
    } else {
      return false;
    }
  }
  left.catch_up();
  right.catch_up();
  return true;
}

}  // namespace gk::cpu
