#include <Eigen/SparseLU>

#include "core/backend/cpu/linalg/eigen.hpp"

namespace gk::cpu {

template <class T>
struct SparseLu<T>::Factors : Eigen::SparseLU<Eigen::SparseMatrix<T>> {};

template <class T>
SparseLu<T>::SparseLu(int n, const int* offsets, const int* columns, const T* values)
    : factors_(std::make_unique<Factors>()) {
  using Rows = Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor>>;
  factors_->compute(Eigen::SparseMatrix<T>(Rows(n, n, offsets[n], offsets, columns, values)));
  // Eigen tells of a lack of memory only in words.
  if (factors_->lastErrorMessage().find("MEMORY") != std::string::npos) throw std::bad_alloc();
}

template <class T>
SparseLu<T>::~SparseLu() = default;

template <class T>
bool SparseLu<T>::is_singular() const {
  return factors_->info() != Eigen::Success;
}

template <class T>
void SparseLu<T>::solve(T* b) const {
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  const int64_t n = factors_->rows();
  const Vector x = factors_->solve(Eigen::Map<const Vector>(b, n));
  std::copy_n(x.data(), n, b);
}

template class SparseLu<double>;
template class SparseLu<std::complex<double>>;

}  // namespace gk::cpu
