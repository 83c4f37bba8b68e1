// Dense matrices, through cuBLAS and cuSOLVER.
#include "core/backend/cuda/linalg/cuda_engine.hpp"

namespace gk::cuda {
namespace {

using linalg::elements;
using linalg::Packed;
using linalg::real_type;

// The largest matrices for which cuSOLVER has batched Jacobi methods.
constexpr int64_t kLargestForJacobi = 32;

/// A batched routine gives each matrix one multiprocessor at most, so it pays for small matrices, or many.
bool is_worth_batching(const Packed& a) {
  return a.count > 1 && a.rows <= std::min<int64_t>(32 * a.count, 1024);
}

/// Batched routines put the batch along an axis of the grid that has room for only so many.
template <class Work>
void in_pieces(int64_t count, Work work, int64_t piece = 65535) {
  for (int64_t first = 0; first < count; first += piece)
    work(first, static_cast<int>(std::min(piece, count - first)));
}

/// The scratch memory of one of cuSOLVER's 64-bit routines, on both sides.
class Workspace {
 public:
  /// `query` takes the addresses of the two sizes.
  template <class Query>
  Workspace(Device& device, Query query) : device_(device) {
    check_solver(query(&device_bytes_, &host_bytes_), "size its workspace");
    on_device_ = device.allocate(std::max<int64_t>(device_bytes_, 1));
    on_host_.resize(host_bytes_);
  }

  ~Workspace() {
    if (host_bytes_ > 0)
      device_.clean_up([&](const Driver& api) { api.cuStreamSynchronize(device_.stream()); });
  }

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Calls `routine`, with the workspace between `arguments` and the address of its report.
  template <class Routine, class... Arguments>
  void run(std::string_view action, int* report, Routine routine, Arguments... arguments) {
    check_solver(routine(arguments..., on_device_.get(), device_bytes_, on_host_.data(), host_bytes_, report),
                 action);
  }

 private:
  Device& device_;
  size_t device_bytes_ = 0;
  size_t host_bytes_ = 0;
  Allocation on_device_;
  std::vector<std::byte> on_host_;
};

/// Where vector `index` is, in a dense batch of them.
void* vector_at(const Buffer& vectors, int64_t index) {
  return vectors.data + index * vectors.layout.shape.back() * size_of(vectors.layout.dtype);
}

}  // namespace

void CudaEngine::multiply(DType dtype, const linalg::Product& p) {
  if (dtype == DType::int64) return multiply_integers(p);
  const Turn turn(*this);
  const int type = data_type(dtype);
  const int single = p.allow_tf32 ? kComputeTf32 : kCompute32;
  const int compute = real_type(dtype) == DType::float64 ? kCompute64 : single;
  const int turn_a = p.a.transposed ? kTransposed : kPlain;
  const int turn_b = p.b.transposed ? kTransposed : kPlain;
  const void* alpha = constant(dtype, p.subtract ? -1 : 1);
  const void* beta = constant(dtype, p.subtract ? 1 : 0);
  check_blas(
      p.count == 1
          ? cublas().cublasGemmEx_64(handles_.blas(), turn_a, turn_b, p.rows, p.columns, p.depth, alpha,
                                     p.a.data, type, p.a.line_stride, p.b.data, type, p.b.line_stride, beta,
                                     p.c.data, type, p.c.line_stride, compute, kDefaultGemm)
          : cublas().cublasGemmStridedBatchedEx_64(
                handles_.blas(), turn_a, turn_b, p.rows, p.columns, p.depth, alpha, p.a.data, type,
                p.a.line_stride, p.a.batch_stride, p.b.data, type, p.b.line_stride, p.b.batch_stride, beta,
                p.c.data, type, p.c.line_stride, p.c.batch_stride, p.count, compute, kDefaultGemm),
      "multiply matrices");
}

Buffer CudaEngine::factor_lu(const Buffer& matrices, const Buffer& failures) {
  const Turn turn(*this);
  const Packed a(matrices);
  const int64_t n = a.rows;
  Buffer pivots = allocate(is_worth_batching(a) ? DType::int32 : DType::int64, {a.count, n});
  if (is_worth_batching(a)) {
    const Buffer addresses = list_addresses(a);
    in_pieces(a.count, [&](int64_t first, int count) {
      check_blas(cublas().getrfBatched[form_of(a.dtype)](
                     handles_.blas(), n, elements<void*>(addresses) + first, n,
                     elements<int>(pivots) + first * n, elements<int>(failures) + first, count),
                 "factorise matrices");
    });
    return pivots;
  }
  const SolverApi& api = cusolver();
  const int type = data_type(a.dtype);
  Workspace work(*device_, [&](auto... sizes) {
    return api.cusolverDnXgetrf_bufferSize(handles_.solver(), handles_.solver_parameters(), n, n, type,
                                           a.data, n, type, sizes...);
  });
  for (int64_t i = 0; i < a.count; ++i) {
    work.run("factorise a matrix", elements<int>(failures) + i, api.cusolverDnXgetrf, handles_.solver(),
             handles_.solver_parameters(), n, n, type, a.at(i), n, elements<int64_t>(pivots) + i * n, type);
  }
  return pivots;
}

void CudaEngine::solve_lu(const Buffer& factors, const Buffer& pivots, bool transposed, const Buffer& sides) {
  const Turn turn(*this);
  const Packed lu(factors);
  const Packed b(sides);
  const int64_t n = lu.rows;
  const int operation = transposed ? kTransposed : kPlain;
  if (is_worth_batching(lu)) {
    const Buffer from = list_addresses(lu);
    const Buffer to = list_addresses(b);
    int unused = 0;
    return in_pieces(lu.count, [&](int64_t first, int count) {
      check_blas(cublas().getrsBatched[form_of(lu.dtype)](
                     handles_.blas(), operation, n, b.columns, elements<void*>(from) + first, n,
                     elements<int>(pivots) + first * n, elements<void*>(to) + first, n, &unused, count),
                 "solve systems");
    });
  }
  const int type = data_type(lu.dtype);
  const Buffer unused = allocate(DType::int32, {});
  for (int64_t i = 0; i < lu.count; ++i) {
    check_solver(cusolver().cusolverDnXgetrs(handles_.solver(), handles_.solver_parameters(), operation, n,
                                             b.columns, type, lu.at(i), n, elements<int64_t>(pivots) + i * n,
                                             type, b.at(i), n, elements<int>(unused)),
                 "solve a system");
  }
}

void CudaEngine::cholesky(const Buffer& matrices, const Buffer& failures) {
  const Turn turn(*this);
  const SolverApi& api = cusolver();
  const Packed a(matrices);
  const int64_t n = a.rows;
  if (is_worth_batching(a)) {
    const Buffer addresses = list_addresses(a);
    return in_pieces(a.count, [&](int64_t first, int count) {
      check_solver(
          api.potrfBatched[form_of(a.dtype)](handles_.solver(), kLower, n, elements<void*>(addresses) + first,
                                             n, elements<int>(failures) + first, count),
          "factorise matrices");
    });
  }
  const int type = data_type(a.dtype);
  Workspace work(*device_, [&](auto... sizes) {
    return api.cusolverDnXpotrf_bufferSize(handles_.solver(), handles_.solver_parameters(), kLower, n, type,
                                           a.data, n, type, sizes...);
  });
  for (int64_t i = 0; i < a.count; ++i) {
    work.run("factorise a matrix", elements<int>(failures) + i, api.cusolverDnXpotrf, handles_.solver(),
             handles_.solver_parameters(), kLower, n, type, a.at(i), n, type);
  }
}

void CudaEngine::qr(const Buffer& matrices, const Buffer* basis) {
  const Turn turn(*this);
  const SolverApi& api = cusolver();
  const Packed a(matrices);
  const int64_t m = a.rows;
  const int64_t k = std::min(m, a.columns);
  if (basis != nullptr && m > std::numeric_limits<int>::max())
    fail(Status::limit_exceeded, "a has ", m, " rows, but cuSOLVER forms Q only for fewer than 2^31.");
  const int type = data_type(a.dtype);
  const Buffer scales = allocate(a.dtype, {a.count, k});
  const Buffer unused = allocate(DType::int32, {});
  Workspace work(*device_, [&](auto... sizes) {
    return api.cusolverDnXgeqrf_bufferSize(handles_.solver(), handles_.solver_parameters(), m, a.columns,
                                           type, a.data, m, type, scales.data, type, sizes...);
  });
  for (int64_t i = 0; i < a.count; ++i) {
    work.run("factorise a matrix", elements<int>(unused), api.cusolverDnXgeqrf, handles_.solver(),
             handles_.solver_parameters(), m, a.columns, type, a.at(i), m, type, vector_at(scales, i), type);
  }
  if (basis == nullptr) return;

  const Packed q(*basis);
  if (q.columns > k) clear(q.data, basis->layout.bytes());
  transfer(linalg::corner(matrices, m, k), linalg::corner(*basis, m, k));
  int length = 0;
  check_solver(api.orgqr_bufferSize[form_of(a.dtype)](handles_.solver(), m, q.columns, k, q.data, m,
                                                      scales.data, &length),
               "size its workspace");
  const Buffer scratch = allocate(a.dtype, {length});
  for (int64_t i = 0; i < a.count; ++i) {
    check_solver(
        api.orgqr[form_of(a.dtype)](handles_.solver(), m, q.columns, k, q.at(i), m, vector_at(scales, i),
                                    scratch.data, length, elements<int>(unused)),
        "form Q");
  }
}

void CudaEngine::svd(const Buffer& matrices, const Buffer& s, const Buffer* u, const Buffer* vh,
                     const Buffer& failures) {
  const Turn turn(*this);
  const Packed a(matrices);
  if (a.count > 1 && a.rows <= kLargestForJacobi) return svd_of_small_batch(matrices, s, u, vh, failures);
  const SolverApi& api = cusolver();
  const int type = data_type(a.dtype);
  const int real = data_type(real_type(a.dtype));
  const signed char right = u == nullptr ? 'N' : 'S';
  const signed char left = u != nullptr && linalg::columns_of(*u) > a.columns ? 'A' : right;
  const auto matrix_at = [](const Buffer* packed, int64_t i) {
    return packed != nullptr ? Packed(*packed).at(i) : nullptr;
  };
  Workspace work(*device_, [&](auto... sizes) {
    return api.cusolverDnXgesvd_bufferSize(
        handles_.solver(), handles_.solver_parameters(), left, right, a.rows, a.columns, type, a.data, a.rows,
        real, s.data, type, matrix_at(u, 0), a.rows, type, matrix_at(vh, 0), a.columns, type, sizes...);
  });
  for (int64_t i = 0; i < a.count; ++i) {
    work.run("find singular values", elements<int>(failures) + i, api.cusolverDnXgesvd, handles_.solver(),
             handles_.solver_parameters(), left, right, a.rows, a.columns, type, a.at(i), a.rows, real,
             vector_at(s, i), type, matrix_at(u, i), a.rows, type, matrix_at(vh, i), a.columns, type);
  }
}

/// This routine always makes the whole of U, and makes V and not its adjoint.
void CudaEngine::svd_of_small_batch(const Buffer& matrices, const Buffer& s, const Buffer* u,
                                    const Buffer* vh, const Buffer& failures) {
  const SolverApi& api = cusolver();
  const Packed a(matrices);
  const int m = a.rows;
  const int n = a.columns;
  const int job = u != nullptr ? kWithVectors : kWithoutVectors;
  const Buffer left = allocate_packed(a.dtype, linalg::batch_of(matrices), m, m);
  const Buffer right = allocate_packed(a.dtype, linalg::batch_of(matrices), n, n);
  Owned settings(api.cusolverDnDestroyGesvdjInfo);
  check_solver(api.cusolverDnCreateGesvdjInfo(settings.receive()), "start");
  in_pieces(a.count, [&](int64_t first, int count) {
    const auto call = [&](auto routine, auto... rest) {
      check_solver(routine[form_of(a.dtype)](handles_.solver(), job, m, n, a.at(first), m,
                                             vector_at(s, first), Packed(left).at(first), m,
                                             Packed(right).at(first), n, rest..., settings, count),
                   "find singular values");
    };
    int length = 0;
    call(api.gesvdjBatched_bufferSize, &length);
    call(api.gesvdjBatched, allocate(a.dtype, {length}).data, length, elements<int>(failures) + first);
  });
  if (u == nullptr) return;
  transfer(linalg::corner(left, m, linalg::columns_of(*u)), *u);
  transfer(linalg::transposed(right), *vh, {.conjugate = true});
}

void CudaEngine::eigh(const Buffer& matrices, const Buffer& values, bool with_vectors,
                      const Buffer& failures) {
  const Turn turn(*this);
  const Packed a(matrices);
  const int job = with_vectors ? kWithVectors : kWithoutVectors;
  if (a.count > 1 && a.rows <= kLargestForJacobi) return eigh_of_small_batch(a, values, job, failures);
  const SolverApi& api = cusolver();
  const int type = data_type(a.dtype);
  const int real = data_type(real_type(a.dtype));
  const auto solve = [&](int64_t first, auto size, auto routine, auto... count) {
    Workspace work(*device_, [&](auto... sizes) {
      return size(handles_.solver(), handles_.solver_parameters(), job, kLower, a.rows, type, a.at(first),
                  a.rows, real, vector_at(values, first), type, sizes..., count...);
    });
    work.run(
        "find eigenvalues", elements<int>(failures) + first,
        [&](auto... arguments) { return routine(arguments..., count...); }, handles_.solver(),
        handles_.solver_parameters(), job, kLower, a.rows, type, a.at(first), a.rows, real,
        vector_at(values, first), type);
  };
  // In complex64 the batched routine is known to give vectors that are not orthogonal, and report success.
  if (api.has_newer_functions && is_worth_batching(a) && a.dtype != DType::complex64) {
    // Its workspace has most of a megabyte for each matrix.
    constexpr int64_t kPiece = 1024;
    const auto solve_piece = [&](int64_t first, int count) {
      solve(first, api.cusolverDnXsyevBatched_bufferSize, api.cusolverDnXsyevBatched, count);
    };
    return in_pieces(a.count, solve_piece, kPiece);
  }
  for (int64_t i = 0; i < a.count; ++i) solve(i, api.cusolverDnXsyevd_bufferSize, api.cusolverDnXsyevd);
}

void CudaEngine::eigh_of_small_batch(const Packed& a, const Buffer& values, int job, const Buffer& failures) {
  const SolverApi& api = cusolver();
  Owned settings(api.cusolverDnDestroySyevjInfo);
  check_solver(api.cusolverDnCreateSyevjInfo(settings.receive()), "start");
  in_pieces(a.count, [&](int64_t first, int count) {
    const auto call = [&](auto routine, auto... rest) {
      check_solver(routine[form_of(a.dtype)](handles_.solver(), job, kLower, a.rows, a.at(first), a.rows,
                                             vector_at(values, first), rest..., settings, count),
                   "find eigenvalues");
    };
    int length = 0;
    call(api.syevjBatched_bufferSize, &length);
    call(api.syevjBatched, allocate(a.dtype, {length}).data, length, elements<int>(failures) + first);
  });
}

}  // namespace gk::cuda
