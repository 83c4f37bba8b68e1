#include "core/linalg/decompositions.hpp"

#include <cmath>

#include "core/backend/linalg/matrices.hpp"
#include "core/linalg/factors.hpp"
#include "core/linalg/levelling.hpp"
#include "core/linalg/matmul.hpp"

namespace gk::linalg {
namespace {

constexpr const char* kStalled = "has a decomposition that did not converge.";

/// The type in which to decompose `a`, for a result of the precision of `result`.
DType decomposed_type(const Engine& engine, const Buffer& a, const Buffer& result) {
  const DType dtype = result.layout.dtype;
  return engine.factoring_type(is_complex(a.layout.dtype) ? complex_type(dtype) : real_type(dtype));
}

/// cuSOLVER gives up on some plain matrices, such as a chequerboard, so the CPU then has a try.
template <class Work>
void until_converged(Context& context, std::initializer_list<const Buffer*> buffers, Work work) {
  Staging call(context, Library::solver, buffers);
  try {
    work(call);
  } catch (const Error& error) {
    if (error.status() != Status::not_converged || call.engine().computes_on_host()) throw;
    Staging again(context, context.cpu().linalg());
    work(again);
  }
}

/// Matrices with orthonormal columns, before anything is known of them. An empty input leaves them so.
Buffer allocate_basis(Engine& engine, const Buffer& a, int64_t rows, int64_t columns) {
  Buffer basis = engine.allocate_packed(a.layout.dtype, batch_of(a), rows, columns);
  if (a.layout.count() == 0) engine.transfer(basis, basis, {Fill::identity});
  return basis;
}

/// Whether a result with `extent` rows or columns asks for the full basis, and not the reduced one.
bool is_full(const Buffer* result, int64_t from_end, int64_t full) {
  return result != nullptr && rank_of(*result) >= 2 && result->layout.shape.end()[-from_end] == full;
}

struct Svd {
  Buffer u;
  Buffer s;
  Buffer vh;
};

enum class Vectors { none, reduced, full };

Svd decompose(Staging& call, const Buffer& a, DType dtype, Vectors vectors) {
  if (rows_of(a) < columns_of(a)) {
    const Svd other = decompose(call, transposed(a), dtype, vectors);
    if (vectors == Vectors::none) return {{}, other.s, {}};
    return {transposed(other.vh), other.s, transposed(other.u)};
  }
  Engine& engine = call.engine();
  const Buffer packed = call.pack(a, dtype, "a");
  call.verify();
  const int64_t m = rows_of(a);
  const int64_t n = columns_of(a);
  const bool wanted = vectors != Vectors::none;
  Svd svd{.s = engine.allocate(real_type(dtype), followed_by(batch_of(a), {n}))};
  if (wanted) {
    svd.u = allocate_basis(engine, packed, m, vectors == Vectors::full ? m : n);
    svd.vh = allocate_basis(engine, packed, n, n);
  }
  if (packed.layout.count() == 0) return svd;
  engine.svd(packed, svd.s, wanted ? &svd.u : nullptr, wanted ? &svd.vh : nullptr,
             call.failures(a, Status::not_converged, kStalled));
  call.verify();
  return svd;
}

Buffer conjugated(Engine& engine, const Buffer& a) {
  if (!is_complex(a.layout.dtype)) return a;
  Buffer copy = engine.allocate(dense_like(a.layout, a.layout.dtype, a.layout.shape));
  engine.transfer(a, copy, {.conjugate = true});
  return copy;
}

/// The rows of each matrix, as a batch of matrices of one row.
Buffer each_row(const Buffer& a) { return with_axis(a, rank_of(a) - 1); }

/// The reciprocals of the singular values that count, with zeros for the rest, as 1 x 1 matrices.
Buffer invert_values(Staging& call, const Buffer& s, double rcond, std::vector<int64_t>& ranks) {
  const Buffer wide = call.engine().allocate(DType::float64, s.layout.shape);
  call.engine().transfer(s, wide);
  std::vector<double> values = call.fetch<double>(wide);
  const int64_t count = s.layout.shape.back();
  for (int64_t i = 0; i < std::ssize(values); i += count) {
    const double cut = rcond * values[i];
    for (int64_t k = i; k < i + count; ++k) {
      ranks[i / count] += values[k] > cut ? 1 : 0;
      values[k] = values[k] > cut ? 1 / values[k] : 0;
    }
  }
  call.store(call.resident(wrap(values.data(), wide.layout, Memory::host)), wide);
  return each_row(with_axis(wide, rank_of(wide)));
}

/// Stores the squared length of each column of `r`.
void store_squared_norms(Staging& call, const Buffer& r, const Buffer& result) {
  Engine& engine = call.engine();
  const Buffer norms = engine.allocate(r.layout.dtype, followed_by(batch_of(r), {columns_of(r), 1}));
  const Buffer columns = each_row(transposed(r));
  multiply(call, conjugated(engine, columns), transposed(columns), each_row(norms));
  Buffer flat = norms;
  flat.layout = make_layout(norms.layout.dtype, result.layout.shape);
  call.store(flat, result);
}

}  // namespace

void cholesky(Context& context, const Buffer& a, Triangle triangle, const Buffer& factor) {
  require_square(a, "a");
  require_result(factor, "factor", a.layout.shape, {a.layout.dtype});
  if (a.layout.count() == 0) return;
  // The upper factor is the transpose of the lower factor of the transpose.
  const auto turned = [&](const Buffer& m) { return triangle == Triangle::upper ? transposed(m) : m; };
  Staging call(context, Library::solver, {&a, &factor});
  const Buffer packed = call.pack(turned(a), decomposed_type(call.engine(), a, factor), "a", {Fill::lower});
  call.engine().cholesky(packed,
                         call.failures(a, Status::not_positive_definite, "is not positive definite."));
  call.verify();
  call.store(packed, turned(factor), {Fill::lower});
}

void qr(Context& context, const Buffer& a, const Buffer* q, const Buffer& r) {
  require_matrices(a, "a");
  const int64_t m = rows_of(a);
  const int64_t n = columns_of(a);
  const int64_t k = is_full(&r, 2, m) ? m : std::min(m, n);
  require_result(r, "r", followed_by(batch_of(a), {k, n}), {a.layout.dtype});
  if (q != nullptr) require_result(*q, "q", followed_by(batch_of(a), {m, k}), {a.layout.dtype});
  Staging call(context, Library::solver, {&a, q, &r});
  Engine& engine = call.engine();
  const Buffer packed = call.pack(a, decomposed_type(engine, a, r), "a");
  call.verify();
  const Buffer basis = q != nullptr ? allocate_basis(engine, packed, m, k) : Buffer{};
  if (packed.layout.count() > 0) engine.qr(packed, q != nullptr ? &basis : nullptr);
  if (q != nullptr) call.store(basis, *q);
  call.store(corner(packed, k, n), r, {Fill::upper});
}

void svd(Context& context, const Buffer& a, const Buffer* u, const Buffer& s, const Buffer* vh) {
  require_matrices(a, "a");
  const Extents batch = batch_of(a);
  const int64_t m = rows_of(a);
  const int64_t n = columns_of(a);
  const int64_t k = std::min(m, n);
  const bool full = m > n ? is_full(u, 1, m) : is_full(vh, 2, n);
  require_result(s, "s", followed_by(batch, {k}), {});
  if (u != nullptr) require_result(*u, "u", followed_by(batch, {m, full ? m : k}), {a.layout.dtype});
  if (vh != nullptr) require_result(*vh, "vh", followed_by(batch, {full ? n : k, n}), {a.layout.dtype});
  until_converged(context, {&a, u, &s, vh}, [&](Staging& call) {
    const Vectors vectors = full ? Vectors::full : Vectors::reduced;
    const Svd found = decompose(call, a, decomposed_type(call.engine(), a, s),
                                u == nullptr && vh == nullptr ? Vectors::none : vectors);
    if (u != nullptr) call.store(found.u, *u);
    if (vh != nullptr) call.store(found.vh, *vh);
    call.store(found.s, s);
  });
}

void eigh(Context& context, const Buffer& a, Triangle triangle, const Buffer& values, const Buffer* vectors) {
  require_square(a, "a");
  const Extents batch = batch_of(a);
  require_result(values, "values", followed_by(batch, {rows_of(a)}), {});
  if (vectors != nullptr) require_result(*vectors, "vectors", a.layout.shape, {a.layout.dtype});
  if (a.layout.count() == 0) return;
  until_converged(context, {&a, &values, vectors}, [&](Staging& call) {
    Engine& engine = call.engine();
    const DType dtype = decomposed_type(engine, a, values);
    const bool upper = triangle == Triangle::upper;
    const Buffer packed = call.pack(upper ? transposed(a) : a, dtype, "a", {Fill::lower, upper});
    // cuSOLVER's batched method looks at both triangles, whichever it is told to use.
    engine.transfer(packed, transposed(packed), {Fill::mirror, true});
    call.verify();
    const Buffer found = engine.allocate(real_type(dtype), values.layout.shape);
    const std::optional<Buffer> roots =
        engine.computes_on_host() ? std::nullopt : std::optional(level(call, packed));
    engine.eigh(packed, found, vectors != nullptr, call.failures(a, Status::not_converged, kStalled));
    call.verify();
    if (roots) unlevel(call, *roots, found);
    if (vectors != nullptr) call.store(packed, *vectors);
    call.store(found, values);
  });
}

void lstsq(Context& context, const Buffer& a, const Buffer& b, double rcond, const LeastSquares& results) {
  const auto& [x, residuals, ranks, singular_values] = results;
  require_matrices(a, "a");
  require_result(x, "x", solution_shape(a, b), {a.layout.dtype, b.layout.dtype});
  const Buffer solutions = rank_of(b) == 1 ? with_axis(x, rank_of(x)) : x;
  const Extents batch = batch_of(solutions);
  const int64_t m = rows_of(a);
  const int64_t n = columns_of(a);
  const int64_t k = std::min(m, n);
  const int64_t sides = columns_of(solutions);
  if (residuals != nullptr) require_result(*residuals, "residuals", followed_by(batch, {sides}), {});
  if (singular_values != nullptr)
    require_result(*singular_values, "singular_values", followed_by(batch_of(a), {k}), {});
  if (ranks != nullptr) {
    if (ranks->layout.dtype != DType::int64) fail(Status::unsupported_type, "ranks must be int64.");
    require_shape(*ranks, "ranks", batch_of(a));
    require_writable(*ranks, "ranks");
  }
  if (std::isnan(rcond)) reject("rcond is a NaN.");
  if (rcond < 0) rcond = (real_type(x.layout.dtype) == DType::float32 ? 0x1p-23 : 0x1p-52) * std::max(m, n);

  Staging call(context, Library::solver, {&a, &b, &x, residuals, ranks, singular_values});
  Engine& engine = call.engine();
  const DType dtype = engine.factoring_type(x.layout.dtype);
  const Buffer matrices = call.resident(a);
  const Buffer rest =
      call.pack(broadcast(call.resident(rank_of(b) == 1 ? with_axis(b, 1) : b), batch), dtype, "b");
  const Svd svd = decompose(call, matrices, decomposed_type(engine, a, x), Vectors::reduced);
  const Layout rank_layout = make_layout(DType::int64, batch_of(a));
  std::vector<int64_t> found_ranks(rank_layout.count());
  const Buffer reciprocals = invert_values(call, svd.s, rcond, found_ranks);

  // x = V diag(1 / s) U' b
  const Buffer projected = engine.allocate(dtype, followed_by(batch, {k, sides}));
  const Buffer weights = engine.allocate(dtype, projected.layout.shape);
  const Buffer found = engine.allocate(dtype, solutions.layout.shape);
  multiply(call, transposed(conjugated(engine, svd.u)), rest, projected);
  multiply(call, reciprocals, each_row(projected), each_row(weights));
  multiply(call, transposed(conjugated(engine, svd.vh)), weights, found);
  if (residuals != nullptr) {
    multiply(call, matrices, found, rest, {.subtract = true});
    store_squared_norms(call, rest, *residuals);
  }
  call.store(found, solutions);
  if (singular_values != nullptr) call.store(svd.s, *singular_values);
  if (ranks != nullptr) context.copy(wrap(found_ranks.data(), rank_layout, Memory::host), *ranks);
}

}  // namespace gk::linalg
