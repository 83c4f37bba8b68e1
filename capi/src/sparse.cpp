#include "capi/src/linalg_handles.hpp"

using namespace gk;
using namespace gk::capi;

namespace {

static_assert(static_cast<int>(linalg::Method::cg) == GK_CG &&
              static_cast<int>(linalg::Method::gmres) == GK_GMRES);

const linalg::Sparse& matrix_of(gk_sparse* sparse) { return unwrap(sparse, "sparse").matrix; }

gk_sparse* new_sparse(const Handle& owner, linalg::Csr matrix) {
  return new gk_sparse{{gk_sparse::kTag, owner.context}, linalg::Sparse(std::move(matrix))};
}

}  // namespace

gk_status GK_CALL gk_sparse_create_csr(int64_t rows, int64_t columns, gk_buffer* offsets,
                                       gk_buffer* column_indices, gk_buffer* values, gk_sparse** sparse) {
  return guarded([&] {
    gk_sparse*& created = result(sparse, "sparse");
    const auto& [owner, entries] = unwrap(values, "values");
    created = new_sparse(owner,
                         linalg::read_csr(*owner.context, rows, columns, unwrap_in(owner, offsets, "offsets"),
                                          unwrap_in(owner, column_indices, "column_indices"), entries));
  });
}

gk_status GK_CALL gk_sparse_create_coo(int64_t rows, int64_t columns, gk_buffer* row_indices,
                                       gk_buffer* column_indices, gk_buffer* values, gk_sparse** sparse) {
  return guarded([&] {
    gk_sparse*& created = result(sparse, "sparse");
    const auto& [owner, entries] = unwrap(values, "values");
    created = new_sparse(
        owner, linalg::read_coo(*owner.context, rows, columns, unwrap_in(owner, row_indices, "row_indices"),
                                unwrap_in(owner, column_indices, "column_indices"), entries));
  });
}

gk_status GK_CALL gk_sparse_create_transpose(gk_sparse* a, gk_sparse** sparse) {
  return guarded([&] {
    gk_sparse*& created = result(sparse, "sparse");
    const auto& [owner, matrix] = unwrap(a, "a");
    created = new_sparse(owner, linalg::transposed(matrix.host()));
  });
}

gk_status GK_CALL gk_sparse_create_jacobi(gk_sparse* a, gk_sparse** sparse) {
  return guarded([&] {
    gk_sparse*& created = result(sparse, "sparse");
    const auto& [owner, matrix] = unwrap(a, "a");
    matrix.require_solvable("a");
    created = new_sparse(owner, linalg::inverse_diagonal(matrix.host()));
  });
}

gk_status GK_CALL gk_sparse_retain(gk_sparse* sparse) { return retain(sparse, "sparse"); }

gk_status GK_CALL gk_sparse_release(gk_sparse* sparse) { return release(sparse, "sparse"); }

gk_status GK_CALL gk_sparse_get_dtype(gk_sparse* sparse, gk_dtype* dtype) {
  return guarded([&] { result(dtype, "dtype") = static_cast<gk_dtype>(matrix_of(sparse).dtype()); });
}

gk_status GK_CALL gk_sparse_get_extent(gk_sparse* sparse, int32_t axis, int64_t* extent) {
  return guarded([&] { result(extent, "extent") = along_axis(matrix_of(sparse).shape(), axis); });
}

gk_status GK_CALL gk_sparse_get_entry_count(gk_sparse* sparse, int64_t* count) {
  return guarded([&] { result(count, "count") = matrix_of(sparse).host().entries(); });
}

gk_status GK_CALL gk_sparse_multiply(gk_sparse* a, gk_buffer* x, gk_buffer* y) {
  return guarded([&] {
    const auto& [owner, matrix] = unwrap(a, "a");
    matrix.multiply(*owner.context, unwrap_in(owner, x, "x"), unwrap_in(owner, y, "y"));
  });
}

gk_status GK_CALL gk_sparse_factor(gk_sparse* a, gk_factors** factors) {
  return guarded([&] {
    gk_factors*& created = result(factors, "factors");
    const auto& [owner, matrix] = unwrap(a, "a");
    // As work of no size, which "auto" keeps on the CPU: its LU was the faster at every size measured.
    linalg::Engine& engine = linalg::choose_engine(*owner.context, linalg::Library::solver, {});
    created = new gk_factors{{gk_factors::kTag, owner.context}, {engine, matrix}};
  });
}

gk_status GK_CALL gk_krylov_create(gk_krylov_method method, gk_sparse* a, gk_sparse* preconditioner,
                                   gk_buffer* b, gk_buffer* guess, double relative_tolerance,
                                   double absolute_tolerance, const gk_krylov_options* options,
                                   gk_krylov** krylov) {
  return guarded([&] {
    gk_krylov*& created = result(krylov, "krylov");
    const auto& [owner, matrix] = unwrap(a, "a");
    if (preconditioner != nullptr && unwrap(preconditioner, "preconditioner").handle.context != owner.context)
      reject("preconditioner belongs to another context.");
    const linalg::KrylovOptions settings{
        read_enum(method, linalg::Method::cg, linalg::Method::gmres, "method"), relative_tolerance,
        absolute_tolerance, read_options(options).restart};
    created =
        new gk_krylov{{gk_krylov::kTag, owner.context},
                      {*owner.context, matrix, preconditioner != nullptr ? &preconditioner->matrix : nullptr,
                       unwrap_in(owner, b, "b"), unwrap_optional(owner, guess, "guess"), settings}};
  });
}

gk_status GK_CALL gk_krylov_retain(gk_krylov* krylov) { return retain(krylov, "krylov"); }

gk_status GK_CALL gk_krylov_release(gk_krylov* krylov) { return release(krylov, "krylov"); }

gk_status GK_CALL gk_krylov_run(gk_krylov* krylov, int64_t max_iterations, gk_buffer* x) {
  return guarded([&] {
    auto& [owner, solver] = unwrap(krylov, "krylov");
    solver.run(max_iterations, unwrap_in(owner, x, "x"));
  });
}

gk_status GK_CALL gk_krylov_get_iterations(gk_krylov* krylov, int64_t* count) {
  return guarded([&] { result(count, "count") = unwrap(krylov, "krylov").solver.progress().iterations; });
}

gk_status GK_CALL gk_krylov_get_residual(gk_krylov* krylov, double* residual) {
  return guarded([&] { result(residual, "residual") = unwrap(krylov, "krylov").solver.progress().residual; });
}
