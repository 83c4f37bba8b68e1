// What a device must do for linear algebra. All checking, converting and laying out is done before this.
//
// Every buffer is in the engine's own memory, and is not empty. A "packed" one holds matrices in column
// order, end to end. `failures` has an int32 for each matrix, which starts as zero and is made non-zero if
// that matrix fails.
#pragma once

#include <functional>
#include <utility>

#include "core/backend/backend.hpp"
#include "core/backend/linalg/csr.hpp"
#include "core/backend/linalg/product.hpp"
#include "kernels/linalg/krylov_step.cuh"
#include "kernels/linalg/linalg_transfer.cuh"

namespace gk::linalg {

using kernels::linalg::Fill;
using kernels::linalg::KrylovArguments;
using kernels::linalg::TransferArguments;

/// The library that a call needs.
enum class Library { none, blas, solver, sparse };

enum class Method { cg = 1, bicgstab, gmres };

struct Transfer {
  Fill fill = Fill::all;
  bool conjugate = false;
  int* not_finite = nullptr;
};

/// Steps of an iterative method, by their numbers in its StepList.
struct Round {
  Method method;
  DType dtype;
  KrylovArguments arguments;
  std::vector<int> steps;
};

/// The factors of a sparse matrix. Several threads may solve at once.
class SparseFactors {
 public:
  virtual ~SparseFactors() = default;

  /// Replaces the columns of one packed matrix with the solutions.
  virtual void solve(const Buffer& b) = 0;
};

class Engine {
 public:
  explicit Engine(Backend& backend) : backend_(backend) {}
  virtual ~Engine() = default;

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] bool computes_on_host() const { return backend_.computes_on_host(); }

  /// `layout` is dense.
  Buffer allocate(Layout layout);
  Buffer allocate(DType dtype, const Extents& shape) { return allocate(make_layout(dtype, shape)); }
  Buffer allocate_packed(DType dtype, Extents batch, int64_t rows, int64_t columns);
  Buffer zeros(DType dtype, const Extents& shape);

  /// A copy, in this engine's memory, of a buffer on the host.
  Buffer upload(const Buffer& host);
  Csr upload(const Csr& host);

  /// Copies between two buffers of one shape, converting the type. Either may be empty.
  void transfer(const Buffer& from, const Buffer& to, const Transfer& how = {});

  /// Fails with device_unavailable if the library cannot be used.
  virtual void open(Library library) = 0;

  /// The type in which matrices are factorised, for results of `dtype`.
  [[nodiscard]] virtual DType factoring_type(DType dtype) const = 0;

  /// `dtype` is one of the four floating-point types, or int64.
  virtual void multiply(DType dtype, const Product& product) = 0;

  /// Replaces packed square matrices with their factors, and returns the pivots in the engine's own form.
  /// Unless it takes them `one_by_one`, a GPU fails a complex matrix with a pivot whose square vanishes.
  virtual Buffer factor_lu(const Buffer& a, const Buffer& failures, bool one_by_one) = 0;

  /// Replaces packed right-hand sides, a matrix for each of `lu`, with the solutions.
  virtual void solve_lu(const Buffer& lu, const Buffer& pivots, bool transposed, const Buffer& b) = 0;

  /// Replaces the lower triangles of packed matrices with their factors.
  virtual void cholesky(const Buffer& a, const Buffer& failures) = 0;

  /// Leaves R in the upper triangles of `a`. Packed `q`, unless null, takes as many columns as it has.
  virtual void qr(const Buffer& a, const Buffer* q) = 0;

  /// `a` has no more columns than rows, and is destroyed. `u` and `vh` are both packed, or both null.
  virtual void svd(const Buffer& a, const Buffer& s, const Buffer* u, const Buffer* vh,
                   const Buffer& failures) = 0;

  /// `a` is Hermitian, and is replaced with the eigenvectors if they are wanted.
  virtual void eigh(const Buffer& a, const Buffer& values, bool with_vectors, const Buffer& failures) = 0;

  /// y = a x, for one matrix `x`. Both are in C order.
  virtual void multiply(const Csr& a, const Buffer& x, const Buffer& y) = 0;

  /// `a` is on the host, square and in double precision, with no empty row or column. Null if it is singular.
  virtual std::unique_ptr<SparseFactors> factor(const Csr& a) = 0;

  /// Returns a function that queues the steps, in order, each time it is called.
  virtual std::function<void()> record(Round round) = 0;

 private:
  virtual void clear(std::byte* data, int64_t bytes) = 0;
  virtual void run_transfer(DType from, DType to, const TransferArguments& arguments) = 0;

  Backend& backend_;
};

}  // namespace gk::linalg
