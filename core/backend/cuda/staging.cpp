#include "core/backend/cuda/staging.hpp"

#include <algorithm>

#include "core/backend/cuda/tracks.hpp"

namespace gk::cuda {
namespace {

/// One slab's place on the device.
struct Bay {
  Bay(Device& device, const Layout& input_layout, const Layout& output_layout)
      : input(allocate_like(device, input_layout)),
        output(allocate_like(device, output_layout)),
        computed(device),
        emptied(device) {}

  Buffer input;
  Buffer output;
  Marker computed;
  Marker emptied;
};

void run_in_slabs(Device& device, HostLink& link, const Buffer& input, const Buffer& output, std::size_t axis,
                  int64_t step, const DeviceWork& work) {
  const Device::Scope scope(device);
  const int64_t extent = input.layout.shape[axis];
  const Layout input_slab = slice(input, axis, 0, step).layout;
  const Layout output_slab = slice(output, axis, 0, step).layout;
  const std::array<Bay, 2> bays{Bay(device, input_slab, output_slab), Bay(device, input_slab, output_slab)};
  // Results leave on a second stream while the next slab arrives.
  const SideStream side(device);
  const auto part = [&](const Buffer& buffer, int64_t slab, bool in_bay) {
    return slice(buffer, axis, in_bay ? 0 : slab * step, std::min(step, extent - slab * step));
  };
  const auto start = [&](int64_t slab) {
    const Bay& bay = bays.at(slab % 2);
    link.upload(part(input, slab, false), part(bay.input, slab, true), device.stream());
    bay.emptied.hold_back(device.stream());
    work(part(bay.input, slab, true), part(bay.output, slab, true));
    bay.computed.record(device.stream());
  };
  const auto finish = [&](int64_t slab) {
    const Bay& bay = bays.at(slab % 2);
    bay.computed.hold_back(side.get());
    link.download(part(bay.output, slab, true), part(output, slab, false), side.get());
    bay.emptied.record(side.get());
  };
  // A download into pageable memory keeps this thread busy, so the next slab is started before it.
  const int64_t slabs = ceil_div(extent, step);
  const int64_t lead = HostLink::is_direct(output) ? 0 : 1;
  for (int64_t slab = 0; slab < slabs + lead; ++slab) {
    if (slab < slabs) start(slab);
    if (slab >= lead) finish(slab - lead);
  }
  bays.at((slabs - 1) % 2).emptied.wait();
}

void run_whole(Device& device, HostLink& link, const Buffer& input, const Buffer& output,
               const DeviceWork& work) {
  const Buffer from = input.on_host() ? allocate_like(device, input.layout) : input;
  const Buffer to = output.on_host() ? allocate_like(device, output.layout) : output;
  if (input.on_host()) link.upload(input, from, device.stream());
  work(from, to);
  if (output.on_host()) link.download(to, output, device.stream());
  device.synchronize();
}

}  // namespace

Buffer allocate_like(Device& device, const Layout& model) {
  return adopt(device.allocate(model.bytes()), dense_like(model, model.dtype, model.shape), Memory::device);
}

void run_staged(Device& device, HostLink& link, const Buffer& input, const Buffer& output,
                std::optional<std::size_t> batch_axis, const DeviceWork& work) {
  constexpr int64_t kSmallestSlab = 8 << 20;
  constexpr int64_t kLargestSlab = 64 << 20;
  const int64_t bytes = std::max(input.layout.bytes(), output.layout.bytes());
  const int64_t slabs = bytes / std::clamp(bytes / 8, kSmallestSlab, kLargestSlab);
  try {
    if (!batch_axis || !input.on_host() || !output.on_host() || slabs < 2)
      return run_whole(device, link, input, output, work);
    run_in_slabs(device, link, input, output, *batch_axis, ceil_div(input.layout.shape[*batch_axis], slabs),
                 work);
  } catch (...) {
    // Copies that are still queued must not outlive the caller's arrays.
    device.clean_up([&](const Driver& api) { api.cuStreamSynchronize(device.stream()); });
    throw;
  }
}

}  // namespace gk::cuda
