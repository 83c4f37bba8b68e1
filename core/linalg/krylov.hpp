// One iterative solution of a sparse system, which can be paused and taken up again.
#pragma once

#include "core/linalg/sparse.hpp"

namespace gk::linalg {

struct KrylovOptions {
  Method method = Method::cg;
  double relative_tolerance = 0;
  double absolute_tolerance = 0;
  int restart = 0;  // Zero for the default.
};

class Krylov {
 public:
  /// `preconditioner` and `guess` may be null. The context must outlive this.
  Krylov(Context& context, const Sparse& a, const Sparse* preconditioner, const Buffer& b,
         const Buffer* guess, const KrylovOptions& options);

  /// Does at most that many more iterations, and stores x. It then fails unless it has converged.
  void run(int64_t iterations, const Buffer& x);

  [[nodiscard]] kernels::linalg::Progress progress() const;

 private:
  [[nodiscard]] Buffer vector(int slot) const;
  [[nodiscard]] Buffer progress_on_host();
  void iterate(int64_t iterations);
  void report() const;

  Context& context_;
  Engine& engine_;
  DType dtype_;
  int64_t rows_;
  std::vector<Sparse::Resident> matrices_;
  Buffer vectors_;
  Buffer scalars_;
  Buffer partial_sums_;
  Buffer shared_progress_;
  std::function<void()> round_;

  mutable std::mutex mutex_;
  kernels::linalg::Progress progress_;
};

}  // namespace gk::linalg
