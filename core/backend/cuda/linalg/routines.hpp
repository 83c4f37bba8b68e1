// How cuBLAS's and cuSOLVER's dense routines are called: in batches, and with workspaces.
#pragma once

#include "core/backend/cuda/linalg/cuda_engine.hpp"

namespace gk::cuda {

/// A batched routine gives each matrix one multiprocessor at most, so it pays for small matrices, or many.
inline bool is_worth_batching(const linalg::Packed& a) {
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

}  // namespace gk::cuda
