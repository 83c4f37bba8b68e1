// All that gk takes from Eigen. Eigen is slow to compile, so its few sources include nothing else of gk's.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>

#include "core/backend/linalg/product.hpp"

namespace gk::cpu {

using std::int64_t;

/// One product on this thread, for each of the four types. Each instruction set has its own copy.
namespace baseline {
template <class T>
void multiply(const linalg::Product& product);
}
namespace avx2 {
template <class T>
void multiply(const linalg::Product& product);
}

/// Factorisations of one dense matrix in column order, in place, for double and std::complex<double>.
/// Those that can fail say whether they succeeded. linalg::Engine describes the results.
template <class T>
struct Eigenwork {
  static bool factor_lu(T* a, int64_t n, int* permutation);
  static void solve_lu(const T* lu, int64_t n, const int* permutation, bool transposed, T* b,
                       int64_t columns);
  static bool cholesky(T* a, int64_t n);
  static void qr(T* a, int64_t rows, int64_t columns, T* q, int64_t q_columns);
  static bool eigh(T* a, int64_t n, double* values, bool with_vectors);

  /// Multiplies `b` by the product of each I - conj(factor) v v^H. Vector j has a 1 in row j + `shift`, and
  /// the rest of it is below that in column j.
  static void reflect(const T* vectors, int64_t rows, int64_t columns, const T* factors, int64_t shift, T* b,
                      int64_t b_columns);
};

/// The eigenvalues of any matrix in column order, which is replaced with the eigenvectors if they are wanted.
bool eig(std::complex<double>* a, int64_t n, std::complex<double>* values, bool with_vectors);

/// The supernodal LU of a square CSR matrix, for the same two types.
template <class T>
class SparseLu {
 public:
  SparseLu(int n, const int* offsets, const int* columns, const T* values);
  ~SparseLu();

  [[nodiscard]] bool is_singular() const;

  /// Replaces `b` with the solution.
  void solve(T* b) const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace gk::cpu
