// A square matrix, or a batch of them, factorised once for any number of solutions.
#pragma once

#include "core/linalg/call.hpp"

namespace gk::linalg {

class Sparse;

enum class Transpose { none = 0, plain = 1, conjugate = 2 };

/// Several threads may solve at once. The context must outlive this.
class Factors {
 public:
  /// `dtype` is the type whose precision is wanted.
  Factors(Context& context, Engine& engine, const Buffer& a, DType dtype);
  Factors(Context& context, Engine& engine, const Sparse& a);

  /// `b` is one vector, or matrices whose batch is broadcast against the factors'.
  void solve(const Buffer& b, const Buffer& x, Transpose transpose) const;

  void invert(const Buffer& inverse) const;

 private:
  [[nodiscard]] Buffer allocate_sides(const Extents& shape) const;
  void solve_in_place(const Buffer& sides, bool transposed) const;

  Context& context_;
  Engine& engine_;
  Buffer lu_;  // For a sparse matrix, only the shape and type.
  Buffer pivots_;
  std::unique_ptr<SparseFactors> sparse_;
};

/// These are the functions of numpy.linalg, computed in the precision of the result.
void solve(Context& context, const Buffer& a, const Buffer& b, const Buffer& x);
void invert(Context& context, const Buffer& a, const Buffer& inverse);

/// The shape of the solutions, where `a` has a row for each of those of `b`.
Extents solution_shape(const Buffer& a, const Buffer& b);

}  // namespace gk::linalg
