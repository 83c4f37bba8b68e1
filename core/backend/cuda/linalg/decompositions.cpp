// QR, singular values and eigenvalues, through cuSOLVER.
#include <cmath>

#include "core/backend/cuda/linalg/routines.hpp"

namespace gk::cuda {
namespace {

using linalg::elements;
using linalg::Packed;
using linalg::real_type;

// The largest matrices for which cuSOLVER has batched Jacobi methods.
constexpr int64_t kLargestForJacobi = 32;

/// Where vector `index` is, in a dense batch of them.
void* vector_at(const Buffer& vectors, int64_t index) {
  return vectors.data + index * vectors.layout.shape.back() * size_of(vectors.layout.dtype);
}

}  // namespace

std::optional<int> CudaEngine::basis_workspace(const Packed& q, int64_t reflections, const Buffer& scales) {
  // A count that has wrapped round may be positive, but is then no more than that for fewer rows.
  std::optional<int> whole;
  int longer = std::numeric_limits<int>::max();
  constexpr int64_t kFewestThatOverflow = 1 << 20;
  for (int64_t m = q.rows; !whole || (m >= q.columns && m >= kFewestThatOverflow); m /= 2) {
    int length = 0;
    check_solver(cusolver().orgqr_bufferSize[form_of(q.dtype)](handles_.solver(), m, q.columns, reflections,
                                                               q.data, m, scales.data, &length),
                 "size its workspace");
    if (length < 0 || length > longer) return std::nullopt;
    longer = length;
    whole = whole.value_or(length);
  }
  return whole;
}

/// For one tall matrix: factorises each half, and then their two triangles, one on the other.
void CudaEngine::qr_by_halves(const Buffer& a, const Buffer& q) {
  const auto [dtype, m, n] = std::tuple(a.layout.dtype, linalg::rows_of(a), linalg::columns_of(a));
  const std::array<int64_t, 3> edges{0, m / 2, m};
  const auto half_of = [&edges](const Buffer& whole, int half) {
    return slice(whole, 0, edges[half], edges[half + 1] - edges[half]);
  };
  const Buffer triangles = allocate_packed(dtype, {}, 2 * n, n);
  const Buffer mixing = allocate_packed(dtype, {}, 2 * n, n);
  for (int half = 0; half < 2; ++half) {
    const int64_t rows = edges[half + 1] - edges[half];
    const Buffer part = allocate_packed(dtype, {}, rows, n);
    const Buffer basis = allocate_packed(dtype, {}, rows, n);
    transfer(half_of(a, half), part);
    qr(part, &basis);
    transfer(linalg::corner(part, n, n), slice(triangles, 0, half * n, n), {linalg::Fill::upper});
    transfer(basis, half_of(a, half));
  }
  qr(triangles, &mixing);
  for (int half = 0; half < 2; ++half) {
    multiply(dtype, {1,
                     edges[half + 1] - edges[half],
                     n,
                     n,
                     {half_of(a, half).data, false, m},
                     {slice(mixing, 0, half * n, n).data, false, 2 * n},
                     {half_of(q, half).data, false, m}});
  }
  transfer(linalg::corner(triangles, n, n), linalg::corner(a, n, n));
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
  const std::optional<int> length = basis != nullptr ? basis_workspace(Packed(*basis), k, scales) : 0;
  if (!length) {
    if (linalg::columns_of(*basis) != a.columns || m < 4 * a.columns) {
      fail(Status::limit_exceeded, "Q has ", m, " rows and ", linalg::columns_of(*basis),
           " columns, but cuSOLVER's workspace for it is limited to 2^31 elements. Use the CPU.");
    }
    Layout one = make_layout(a.dtype, Extents{m, a.columns});
    one.strides = {1, m};
    for (int64_t i = 0; i < a.count; ++i)
      qr_by_halves(view(matrices, i * a.bytes_each, one), view(*basis, i * a.bytes_each, one));
    return;
  }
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
  const Buffer scratch = allocate(a.dtype, {*length});
  for (int64_t i = 0; i < a.count; ++i) {
    check_solver(
        api.orgqr[form_of(a.dtype)](handles_.solver(), m, q.columns, k, q.at(i), m, vector_at(scales, i),
                                    scratch.data, *length, elements<int>(unused)),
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
  eigh_by_division(a, values, job, failures);
  if (with_vectors && real_type(a.dtype) == DType::float32) restore_orthogonality<float>(matrices);
  if (with_vectors && real_type(a.dtype) == DType::float64) restore_orthogonality<double>(matrices);
}

/// While cuSOLVER reduces a matrix of exactly low rank, such as one of ones, what is left of it can
/// underflow, and the vectors of the null space are then orthogonal to only a few digits. Their lengths show
/// it, and QR mends it.
template <class Real>
void CudaEngine::restore_orthogonality(const Buffer& vectors) {
  const Packed v(vectors);
  const int64_t n = v.rows;
  const int64_t depth = is_complex(v.dtype) ? 2 * n : n;
  const Buffer squares = allocate(real_type(v.dtype), {v.count, n});
  multiply(real_type(v.dtype), {v.count * n,
                                1,
                                1,
                                depth,
                                {v.data, true, depth, depth},
                                {v.data, false, depth, depth},
                                {squares.data, false, 1, 1}});
  std::vector<Real> found(v.count * n);
  check(driver().cuMemcpyDtoHAsync(found.data(), device_pointer(squares.data), squares.layout.bytes(),
                                   device_->stream()),
        "copy from the GPU");
  device_->synchronize();
  const auto is_off = [&](double square) {
    return std::abs(square - 1) > 32 * std::sqrt(n) * std::numeric_limits<Real>::epsilon();
  };
  for (int64_t i = 0; i < v.count; ++i) {
    if (std::none_of(found.begin() + i * n, found.begin() + (i + 1) * n, is_off)) continue;
    const Buffer copy = allocate_packed(v.dtype, {}, n, n);
    const Buffer matrix = view(vectors, i * v.bytes_each, copy.layout);
    transfer(matrix, copy);
    qr(copy, &matrix);
  }
}

void CudaEngine::eigh_by_division(const Packed& a, const Buffer& values, int job, const Buffer& failures) {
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
