// The CPU's singular value decomposition. Eigen 3.4's is not used, since for some matrices of low rank, such
// as a chequerboard, its vectors are not orthogonal.
#pragma once

#include <cstdint>

namespace gk::cpu {

/// Of one matrix in column order, of double or std::complex<double>, as linalg::Engine::svd() describes.
/// False if it fails.
template <class T>
bool singular_value_decomposition(T* a, std::int64_t rows, std::int64_t columns, double* s, T* u,
                                  std::int64_t u_columns, T* vh);

}  // namespace gk::cpu
