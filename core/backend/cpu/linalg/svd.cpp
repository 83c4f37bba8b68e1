#include "core/backend/cpu/linalg/svd.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/backend/cpu/linalg/bidiagonal_svd.hpp"
#include "core/backend/cpu/linalg/eigen.hpp"
#include "core/backend/cpu/wide_loops.hpp"
#include "core/backend/linalg/scaling.hpp"

namespace gk::cpu {
namespace {

using linalg::parts_of;

// The largest element is scaled to this power of two. Sums of squares are then in range, and what is too
// small to square is negligible.
constexpr int kLargestExponent = 400;
constexpr double kLeastSquare = 0x1p-960;

template <class T>
constexpr bool kHasTwoParts = !std::is_same_v<T, double>;

double conjugated(double x) { return x; }
std::complex<double> conjugated(std::complex<double> x) { return std::conj(x); }

/// x^H y. Neighbouring parts have sums of their own, which lets the compiler use vectors.
template <class T>
T inner_product(std::span<T> x, std::span<T> y) {
  constexpr std::size_t kSums = 8;
  const std::span<double> a = parts_of(x);
  const std::span<double> b = parts_of(y);
  std::array<double, kSums> alike{};
  std::array<double, kSums> crossed{};
  const auto add = [&](std::size_t first, std::size_t count) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
      alike[i] += a[first + i] * b[first + i];
      if constexpr (kHasTwoParts<T>) crossed[i] += a[first + i] * b[first + (i ^ 1U)];
    }
  };
  std::size_t done = 0;
  for (; done + kSums <= a.size(); done += kSums) add(done, kSums);
  add(done, a.size() - done);
  T sum = std::accumulate(alike.begin(), alike.end(), 0.0);
  if constexpr (kHasTwoParts<T>) {
    for (std::size_t i = 0; i < kSums; i += 2) sum.imag(sum.imag() + crossed[i] - crossed[i + 1]);
  }
  return sum;
}

/// y += factor * x.
template <class T>
void add_multiple(std::span<T> y, T factor, std::span<T> x) {
  double* __restrict const to = parts_of(y).data();
  const double* __restrict const from = parts_of(x).data();
  const double real = std::real(factor);
  const double imaginary = std::imag(factor);
  for (std::size_t i = 0; i < y.size(); ++i) {
    if constexpr (kHasTwoParts<T>) {
      to[2 * i] += real * from[2 * i] + -imaginary * from[2 * i + 1];
      to[2 * i + 1] += real * from[2 * i + 1] + imaginary * from[2 * i];
    } else {
      to[i] += real * from[i];
    }
  }
}

/// Replaces x with the v, which starts with 1, for which (I - factor v v^H) x is a real number and then
/// zeros. Returns that number.
template <class T>
double make_reflection(std::span<T> x, T& factor) {
  const T head = std::exchange(x[0], T(1));
  const std::span<T> tail = x.subspan(1);
  const double rest = std::real(inner_product(tail, tail));
  factor = 0;
  if (rest + std::imag(head) * std::imag(head) < kLeastSquare) return std::real(head);
  const double left_over = -std::copysign(std::sqrt(std::norm(head) + rest), std::real(head));
  factor = conjugated((left_over - head) / left_over);
  const T scale = 1.0 / (head - left_over);
  for (T& value : tail) value *= scale;
  return left_over;
}

/// A matrix as Q B P^H, where B is real and upper bidiagonal, and Q and P are products of reflections.
template <class T>
class Bidiagonalisation {
 public:
  std::vector<double> diagonal;
  std::vector<double> above;

  /// It keeps Q's vectors in `a`.
  Bidiagonalisation(T* a, int64_t rows, int64_t columns)
      : diagonal(columns),
        above(columns - 1),
        a_(a),
        rows_(rows),
        columns_(columns),
        q_factors_(columns),
        p_factors_(columns),
        p_vectors_(columns * columns),
        image_(rows) {
    widest<reduce>()(this);
  }

  void multiply_by_q(T* matrix, int64_t count) const {
    Eigenwork<T>::reflect(a_, rows_, columns_, q_factors_.data(), 0, matrix, count);
  }

  void multiply_by_p(T* matrix) const {
    Eigenwork<T>::reflect(p_vectors_.data(), columns_, columns_, p_factors_.data(), 1, matrix, columns_);
  }

 private:
  static void reduce(Bidiagonalisation* self) {
    for (int64_t k = 0; k < self->columns_; ++k) {
      self->clear_column(k);
      if (k + 1 < self->columns_) self->clear_row(k);
    }
  }

  [[nodiscard]] std::span<T> column(int64_t j, int64_t first_row) const {
    return std::span(a_ + j * rows_, rows_).subspan(first_row);
  }

  /// Each column also gets the reflection that cleared the row above, while it is in the cache.
  void clear_column(int64_t k) {
    for (int64_t j = k; j < columns_; ++j) {
      const std::span<T> values = column(j, k);
      if (k > 0) {
        add_multiple(values, -conjugated(p_factors_[k - 1] * p_vectors_[(k - 1) * columns_ + j]),
                     std::span(image_).subspan(k));
      }
      if (j == k) {
        diagonal[k] = make_reflection(values, q_factors_[k]);
      } else {
        add_multiple(values, -q_factors_[k] * inner_product(column(k, k), values), column(k, k));
      }
    }
  }

  void clear_row(int64_t k) {
    const std::span<T> vector = std::span(p_vectors_).subspan(k * columns_, columns_);
    for (int64_t j = k + 1; j < columns_; ++j) vector[j] = conjugated(column(j, k)[0]);
    above[k] = make_reflection(vector.subspan(k + 1), p_factors_[k]);
    std::ranges::fill(image_, T(0));
    for (int64_t j = k + 1; j < columns_; ++j)
      add_multiple(std::span(image_).subspan(k + 1), vector[j], column(j, k + 1));
  }

  T* a_;
  int64_t rows_;
  int64_t columns_;
  std::vector<T> q_factors_;
  std::vector<T> p_factors_;
  std::vector<T> p_vectors_;
  std::vector<T> image_;  // The rest of the matrix times P's latest vector.
};

}  // namespace

template <class T>
bool singular_value_decomposition(T* a, int64_t rows, int64_t columns, double* s, T* u, int64_t u_columns,
                                  T* vh) {
  const std::span<double> parts = parts_of(std::span(a, rows * columns));
  const double largest = linalg::largest_part(parts);
  if (std::isinf(largest)) return false;
  const int exponent = largest > 0 ? kLargestExponent - std::ilogb(largest) : 0;
  linalg::scale_by_power(parts, exponent);

  Bidiagonalisation<T> reduced(a, rows, columns);
  std::vector<double>& values = reduced.diagonal;
  RotatedBasis left(u != nullptr ? columns : 0);
  RotatedBasis right = left;
  if (!diagonalise(values, reduced.above, left, right)) return false;
  std::vector<int64_t> order(columns);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int64_t j) { return std::abs(values[j]); });
  std::ranges::transform(order, s, [&](int64_t j) { return std::ldexp(std::abs(values[j]), -exponent); });
  if (u == nullptr) return true;

  std::fill_n(u, rows * u_columns, T(0));
  for (int64_t j = columns; j < u_columns; ++j) u[j * rows + j] = 1;
  std::vector<T> v(columns * columns);
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < columns; ++i) {
      u[j * rows + i] = std::copysign(1.0, values[order[j]]) * left.at(i, order[j]);
      v[j * columns + i] = right.at(i, order[j]);
    }
  }
  reduced.multiply_by_q(u, u_columns);
  reduced.multiply_by_p(v.data());
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < columns; ++i) vh[j * columns + i] = conjugated(v[i * columns + j]);
  }
  return true;
}

template bool singular_value_decomposition(double*, int64_t, int64_t, double*, double*, int64_t, double*);
template bool singular_value_decomposition(std::complex<double>*, int64_t, int64_t, double*,
                                           std::complex<double>*, int64_t, std::complex<double>*);

}  // namespace gk::cpu
