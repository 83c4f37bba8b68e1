// Times plausible plans against the cost model's choice, and remembers the winner.
#pragma once

#include "core/backend/cuda/cuda_fft.hpp"
#include "core/fft/passes/planner.hpp"

namespace gk::cuda {

/// Zeroed stand-ins for a transform's input and output, so that timing never touches a user's data.
class TrialArrays {
 public:
  TrialArrays(const std::shared_ptr<Device>& device, const fft::Transform& transform);

  /// The least time of a few runs.
  [[nodiscard]] double seconds(const CompiledFft& fft) const;

 private:
  std::shared_ptr<Device> device_;
  std::vector<Allocation> allocations_;
  std::byte* input_;
  std::byte* output_;
};

/// The variation whose plan is fastest. It is measured once, and then comes from the disk cache.
fft::Variation fastest_variation(const std::shared_ptr<Device>& device, KernelLibrary& library,
                                 const fft::Transform& transform);

}  // namespace gk::cuda
