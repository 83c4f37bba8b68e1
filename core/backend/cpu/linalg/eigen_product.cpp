// Compiled once for each instruction set, with Eigen's namespace renamed so that the copies stay apart.
#include <Eigen/Core>
#include <vector>

#include "core/backend/cpu/linalg/eigen.hpp"

namespace gk::cpu::GK_INSTRUCTION_SET {
namespace {

using Eigen::ColMajor;
using Eigen::Dynamic;
using Eigen::Index;
using Eigen::RowMajor;
namespace internal = Eigen::internal;

/// Calls the kernels behind Eigen's operator*, as Eigen's own BLAS does. The operator itself would take
/// several times as long to compile.
template <class T, int OrderA, int OrderB>
void accumulate(const linalg::Product& p, T factor) {
  const auto* a = reinterpret_cast<const T*>(p.a.data);
  const auto* b = reinterpret_cast<const T*>(p.b.data);
  auto* c = reinterpret_cast<T*>(p.c.data);
  internal::gemm_blocking_space<ColMajor, T, T, Dynamic, Dynamic, Dynamic> blocking(p.rows, p.columns,
                                                                                    p.depth, 1, true);
  internal::general_matrix_matrix_product<Index, T, OrderA, false, T, OrderB, false, ColMajor, 1>::run(
      p.rows, p.columns, p.depth, a, p.a.line_stride, b, p.b.line_stride, c, 1, p.c.line_stride, factor,
      blocking);
}

/// y += factor * matrix * x. It reads the matrix once, where the other kernel would first pack it.
template <class T, int Order>
void accumulate_vector(Index rows, Index depth, const linalg::Operand& matrix, std::byte* x, Index x_stride,
                       std::byte* y, Index y_stride, T factor) {
  using MatrixMapper = internal::const_blas_data_mapper<T, Index, Order>;
  using VectorMapper = internal::const_blas_data_mapper<T, Index, Order == RowMajor ? ColMajor : RowMajor>;
  std::vector<T> input(depth);
  std::vector<T> output(rows);
  for (Index k = 0; k < depth; ++k) input[k] = reinterpret_cast<const T*>(x)[k * x_stride];
  internal::general_matrix_vector_product<Index, T, MatrixMapper, Order, false, T, VectorMapper, false>::run(
      rows, depth, MatrixMapper(reinterpret_cast<const T*>(matrix.data), matrix.line_stride),
      VectorMapper(input.data(), 1), output.data(), 1, factor);
  for (Index i = 0; i < rows; ++i) reinterpret_cast<T*>(y)[i * y_stride] += output[i];
}

}  // namespace

template <class T>
void multiply(const linalg::Product& p) {
  if (!p.subtract) {
    for (int64_t j = 0; j < p.columns; ++j)
      std::fill_n(reinterpret_cast<T*>(p.c.data) + j * p.c.line_stride, p.rows, T(0));
  }
  const T factor = p.subtract ? -1 : 1;
  const auto by_vector = [](bool by_rows) {
    return by_rows ? accumulate_vector<T, RowMajor> : accumulate_vector<T, ColMajor>;
  };
  if (p.columns == 1) {
    by_vector(p.a.transposed)(p.rows, p.depth, p.a, p.b.data, p.b.transposed ? p.b.line_stride : 1, p.c.data,
                              1, factor);
  } else if (p.rows == 1) {
    by_vector(!p.b.transposed)(p.columns, p.depth, p.b, p.a.data, p.a.transposed ? 1 : p.a.line_stride,
                               p.c.data, p.c.line_stride, factor);
  } else if (p.a.transposed) {
    (p.b.transposed ? accumulate<T, RowMajor, RowMajor> : accumulate<T, RowMajor, ColMajor>)(p, factor);
  } else {
    (p.b.transposed ? accumulate<T, ColMajor, RowMajor> : accumulate<T, ColMajor, ColMajor>)(p, factor);
  }
}

template void multiply<float>(const linalg::Product&);
template void multiply<double>(const linalg::Product&);
template void multiply<std::complex<float>>(const linalg::Product&);
template void multiply<std::complex<double>>(const linalg::Product&);

}  // namespace gk::cpu::GK_INSTRUCTION_SET
