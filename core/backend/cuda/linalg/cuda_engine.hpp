// Linear algebra on a GPU. own_kernels.cpp launches gk's kernels, and the other sources call NVIDIA's
// libraries.
#pragma once

#include <optional>

#include "core/backend/cuda/jit/kernel_library.hpp"
#include "core/backend/cuda/linalg/libraries.hpp"
#include "core/backend/linalg/engine.hpp"
#include "core/backend/linalg/matrices.hpp"

namespace gk::cuda {

class CudaEngine final : public linalg::Engine {
 public:
  CudaEngine(Backend& backend, const std::shared_ptr<Device>& device, KernelLibrary& kernels, int threads)
      : Engine(backend), device_(device), kernels_(kernels), threads_(threads), handles_(device) {}

  void open(linalg::Library library) override {
    if (library == linalg::Library::blas) cublas(device_->architecture());
    if (library == linalg::Library::solver) cusolver(device_->architecture());
    if (library == linalg::Library::sparse) cusparse(device_->architecture());
  }

  [[nodiscard]] DType factoring_type(DType dtype) const override { return dtype; }

  void multiply(DType dtype, const linalg::Product& product) override;
  Buffer factor_lu(const Buffer& a, const Buffer& failures, bool one_by_one) override;
  void solve_lu(const Buffer& lu, const Buffer& pivots, bool transposed, const Buffer& b) override;
  void cholesky(const Buffer& a, const Buffer& failures) override;
  void qr(const Buffer& a, const Buffer* q) override;
  void svd(const Buffer& a, const Buffer& s, const Buffer* u, const Buffer* vh,
           const Buffer& failures) override;
  void eigh(const Buffer& a, const Buffer& values, bool with_vectors, const Buffer& failures) override;

  void multiply(const linalg::Csr& a, const Buffer& x, const Buffer& y) override;
  std::unique_ptr<linalg::SparseFactors> factor(const linalg::Csr& a) override;
  std::function<void()> record(linalg::Round round) override;

 private:
  /// Makes the device current, and keeps other threads off the handles.
  class Turn {
   public:
    explicit Turn(CudaEngine& engine) : scope_(*engine.device_), lock_(engine.mutex_) {}

   private:
    Device::Scope scope_;
    std::lock_guard<std::recursive_mutex> lock_;
  };

  void clear(std::byte* data, int64_t bytes) override;
  void run_transfer(DType from, DType to, const linalg::TransferArguments& arguments) override;
  void multiply_integers(const linalg::Product& product);

  void launch(const Kernel& kernel, int64_t threads, const void* arguments);

  /// The address of each matrix, as batched routines take them.
  Buffer list_addresses(const linalg::Packed& matrices);

  /// The length of cuSOLVER's workspace for forming Q, unless it is too long for the int that counts it.
  std::optional<int> basis_workspace(const linalg::Packed& q, int64_t reflections, const Buffer& scales);
  void qr_by_halves(const Buffer& a, const Buffer& q);
  void svd_of_small_batch(const Buffer& a, const Buffer& s, const Buffer* u, const Buffer* vh,
                          const Buffer& failures);
  void eigh_of_small_batch(const linalg::Packed& a, const Buffer& values, int job, const Buffer& failures);
  void eigh_by_division(const linalg::Packed& a, const Buffer& values, int job, const Buffer& failures);
  template <class Real>
  void restore_orthogonality(const Buffer& vectors);

  std::shared_ptr<Device> device_;
  KernelLibrary& kernels_;
  int threads_;
  std::recursive_mutex mutex_;
  Handles handles_;
};

/// The text that NVRTC compiles.
std::string transfer_source(DType from, DType to, bool wide);
std::string addresses_source();
std::string integer_product_source();
std::string krylov_source(linalg::Method method, DType dtype, int step);

}  // namespace gk::cuda
