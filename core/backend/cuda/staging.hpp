// Runs device work on host arrays. A batch goes in slabs, so that upload, compute and download overlap.
#pragma once

#include "core/backend/cuda/host_link.hpp"

namespace gk::cuda {

/// A new device array whose axes lie in the order of `model`'s.
Buffer allocate_like(Device& device, const Layout& model);

/// See Backend::run_staged().
void run_staged(Device& device, HostLink& link, const Buffer& input, const Buffer& output,
                std::optional<std::size_t> batch_axis, const DeviceWork& work);

}  // namespace gk::cuda
