#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <numeric>
#include <vector>

#include "core/backend/cpu/linalg/eigen.hpp"

namespace gk::cpu {
namespace {

using Complex = std::complex<double>;

// Every factorisation works on this one type, so that they share their compiled kernels.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

template <class T>
Matrix<T> read(const T* data, int64_t rows, int64_t columns) {
  Matrix<T> matrix(rows, columns);
  std::copy_n(data, matrix.size(), matrix.data());
  return matrix;
}

template <class Dense, class T>
void write(const Dense& matrix, T* data) {
  std::copy_n(matrix.data(), matrix.size(), data);
}

bool real_eig(const Matrix<Complex>& matrix, Complex* values, Complex* vectors) {
  const Eigen::EigenSolver<Matrix<double>> solver(Matrix<double>(matrix.real()), vectors != nullptr);
  if (solver.info() != Eigen::Success) return false;
  write(solver.eigenvalues(), values);
  if (vectors != nullptr) write(solver.eigenvectors(), vectors);
  return true;
}

/// The eigenvector of an upper triangle for its element (k, k), to row k. Where values repeat it grows
/// without bound, which Eigen's own solver lets overflow.
std::vector<Complex> triangle_eigenvector(const Matrix<Complex>& triangle, int64_t k) {
  constexpr double kLargest = 0x1p300;
  constexpr double kLeastGap = 0x1p-600;
  const Complex value = triangle(k, k);
  const double least_gap = std::max(std::numeric_limits<double>::epsilon() * std::abs(value), kLeastGap);
  std::vector<Complex> x(k + 1);
  x[k] = 1;
  for (int64_t j = k; j > 0; --j) {
    for (int64_t i = 0; i < j; ++i) x[i] += triangle(i, j) * x[j];
    const Complex gap = value - triangle(j - 1, j - 1);
    x[j - 1] /= std::abs(gap) < least_gap ? least_gap : gap;
    if (const double size = std::abs(x[j - 1]); size > kLargest)
      std::for_each(x.begin(), x.end(), [&](Complex& element) { element /= size; });
  }
  return x;
}

/// The values rise in magnitude.
bool complex_eig(const Matrix<Complex>& matrix, Complex* values, Complex* vectors) {
  const Eigen::ComplexSchur<Matrix<Complex>> schur(matrix, vectors != nullptr);
  if (schur.info() != Eigen::Success) return false;
  const Matrix<Complex>& triangle = schur.matrixT();
  const int64_t n = matrix.rows();
  std::vector<int64_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t i, int64_t j) { return std::abs(triangle(i, i)) < std::abs(triangle(j, j)); });
  std::transform(order.begin(), order.end(), values, [&](int64_t k) { return triangle(k, k); });
  if (vectors == nullptr) return true;
  Matrix<Complex> own = Matrix<Complex>::Zero(n, n);
  for (int64_t j = 0; j < n; ++j) write(triangle_eigenvector(triangle, order[j]), &own(0, j));
  own = schur.matrixU() * own;
  for (int64_t j = 0; j < n; ++j) own.col(j).normalize();
  write(own, vectors);
  return true;
}

}  // namespace

template <class T>
bool Eigenwork<T>::factor_lu(T* a, int64_t n, int* permutation) {
  Eigen::Map<Matrix<T>> matrix(a, n, n);
  const Eigen::PartialPivLU<Eigen::Ref<Matrix<T>>> lu(matrix);
  write(lu.permutationP().indices(), permutation);
  return (matrix.diagonal().array() != T(0)).all();
}

template <class T>
void Eigenwork<T>::solve_lu(const T* lu, int64_t n, const int* permutation, bool transposed, T* b,
                            int64_t columns) {
  const Eigen::Map<const Matrix<T>> factors(lu, n, n);
  Matrix<T> x(n, columns);
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < n; ++i) x(transposed ? i : permutation[i], j) = b[j * n + i];
  }
  if (transposed) {
    factors.transpose().template triangularView<Eigen::Lower>().solveInPlace(x);
    factors.transpose().template triangularView<Eigen::UnitUpper>().solveInPlace(x);
  } else {
    factors.template triangularView<Eigen::UnitLower>().solveInPlace(x);
    factors.template triangularView<Eigen::Upper>().solveInPlace(x);
  }
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < n; ++i) b[j * n + i] = x(transposed ? permutation[i] : i, j);
  }
}

template <class T>
bool Eigenwork<T>::cholesky(T* a, int64_t n) {
  Eigen::Map<Matrix<T>> matrix(a, n, n);
  return Eigen::LLT<Eigen::Ref<Matrix<T>>>(matrix).info() == Eigen::Success;
}

template <class T>
void Eigenwork<T>::qr(T* a, int64_t rows, int64_t columns, T* q, int64_t q_columns) {
  const Eigen::HouseholderQR<Matrix<T>> factors(read(a, rows, columns));
  write(factors.matrixQR(), a);
  if (q == nullptr) return;
  Matrix<T> basis = Matrix<T>::Identity(rows, q_columns);
  factors.householderQ().applyThisOnTheLeft(basis);
  write(basis, q);
}

template <class T>
void Eigenwork<T>::reflect(const T* vectors, int64_t rows, int64_t columns, const T* factors, int64_t shift,
                           T* b, int64_t b_columns) {
  // With the QR's own types, this shares its compiled code.
  using Qr = Eigen::HouseholderQR<Matrix<T>>;
  const Matrix<T> stored = read(vectors, rows, columns);
  typename Qr::HCoeffsType coefficients(columns);
  std::copy_n(factors, columns, coefficients.data());
  Matrix<T> product = read(b, rows, b_columns);
  typename Qr::HouseholderSequenceType sequence(stored, coefficients.conjugate());
  sequence.setLength(columns - shift).setShift(shift).applyThisOnTheLeft(product);
  write(product, b);
}

template <class T>
bool Eigenwork<T>::eigh(T* a, int64_t n, double* values, bool with_vectors) {
  const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(
      read(a, n, n), with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return false;
  write(solver.eigenvalues(), values);
  if (with_vectors) write(solver.eigenvectors(), a);
  return true;
}

bool eig(Complex* a, int64_t n, Complex* values, bool with_vectors) {
  // The solvers square the elements as they are.
  Matrix<Complex> matrix = read(a, n, n);
  const double largest = std::max(matrix.real().cwiseAbs().maxCoeff(), matrix.imag().cwiseAbs().maxCoeff());
  const double scale = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  matrix *= 1 / scale;
  // The real method gives real values, and pairs, exactly.
  const auto solve = (matrix.imag().array() == 0).all() ? real_eig : complex_eig;
  // Only a ratio to the diagonal makes an element negligible, so a corner that has underflowed never
  // converges unless it is shifted.
  for (const double shift : {0, 1}) {
    matrix.diagonal().array() += shift;
    if (!solve(matrix, values, with_vectors ? a : nullptr)) continue;
    std::for_each_n(values, n, [&](Complex& value) { value = (value - shift) * scale; });
    return true;
  }
  return false;
}

template struct Eigenwork<double>;
template struct Eigenwork<Complex>;

}  // namespace gk::cpu
