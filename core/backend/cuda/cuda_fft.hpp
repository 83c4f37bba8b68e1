// A schedule of passes with its kernels loaded and its tables on the device.
#pragma once

#include "core/backend/cuda/kernel_library.hpp"
#include "core/fft/passes/pass.hpp"

namespace gk::cuda {

class CudaFft final : public CompiledFft {
 public:
  CudaFft(std::shared_ptr<Device> device, KernelLibrary& library, const fft::Schedule& schedule);

  /// See Kernel::fits().
  [[nodiscard]] bool fits() const;

  void run(std::byte* input, std::byte* output) const override;
  [[nodiscard]] std::string describe() const override { return description_; }

 private:
  using Arguments = kernels::PassArguments<kernels::kMaxLineAxes>;

  struct Launch {
    std::shared_ptr<const Kernel> kernel;
    int64_t blocks = 0;
    fft::Operand input;
    fft::Operand output;
    Arguments arguments{};
  };

  void enqueue(std::byte* input, std::byte* output, std::byte* scratch) const;

  std::shared_ptr<Device> device_;
  std::vector<Launch> launches_;
  std::vector<Allocation> tables_;
  int64_t scratch_bytes_;
  std::string description_;
};

}  // namespace gk::cuda
