#include "core/backend/cuda/host_link.hpp"

#include <algorithm>

#include "core/backend/cuda/pinned_pool.hpp"
#include "core/buffer/host_copy.hpp"
#include "core/platform/threads.hpp"

namespace gk::cuda {
namespace {

constexpr int64_t kLargestPiece = 2 << 20;
constexpr int64_t kSmallestPiece = 256 << 10;
// More threads than this only contend for the host's memory.
constexpr int kMostThreads = 16;

bool is_dense(const Layout& layout) {
  return is_one_run(loop_over(layout, dense_like(layout, layout.dtype, layout.shape)));
}

}  // namespace

HostLink::Berth::Berth(const Device& device)
    : owner(device), memory(PinnedPool::instance().allocate(device, kLargestPiece)), last_copy(device) {}

HostLink::Berth::~Berth() {
  owner.clean_up([&](const Driver& api) { api.cuEventSynchronize(last_copy.event()); });
}

bool HostLink::is_direct(const Buffer& host) {
  return is_dense(host.layout) &&
         (host.memory == Memory::pinned || PinnedPool::instance().holds(host.data, host.layout.bytes()));
}

void HostLink::in_pieces(const Layout& layout, const Move& move) {
  const int threads = std::min(threads_, kMostThreads);
  const int64_t piece = std::clamp(round_up(layout.bytes() / (int64_t{2} * threads), kSmallestPiece),
                                   kSmallestPiece, kLargestPiece);
  platform::parallel_ranges(layout.count(), piece / size_of(layout.dtype), threads,
                            [&](int64_t begin, int64_t end) {
                              const Device::Scope scope(*device_);
                              std::unique_ptr<Berth> berth;
                              {
                                // With a queue as long as the threads are many, the berth at its head has
                                // finished its copy.
                                const std::lock_guard lock(mutex_);
                                if (std::ssize(idle_) > threads) {
                                  berth = std::move(idle_.front());
                                  idle_.pop_front();
                                }
                              }
                              if (!berth) berth = std::make_unique<Berth>(*device_);
                              berth->last_copy.wait();
                              move(*berth, begin, end - begin);
                              const std::lock_guard lock(mutex_);
                              idle_.push_back(std::move(berth));
                            });
}

void HostLink::upload(const Buffer& host, const Buffer& device, Stream stream) {
  const Device::Scope scope(*device_);
  const int64_t element = size_of(host.layout.dtype);
  const Loop loop = loop_over(host.layout, device.layout);
  const auto send = [&](const std::byte* from, int64_t first, int64_t count) {
    check(driver().cuMemcpyHtoDAsync(device_pointer(device.data + first * element), from, count * element,
                                     stream),
          "copy to the GPU");
  };
  if (is_one_run(loop) && (host.layout.bytes() <= kSmallestPiece || is_direct(host)))
    return send(host.data, 0, host.layout.count());
  in_pieces(host.layout, [&](const Berth& berth, int64_t first, int64_t count) {
    copy_run(loop, element, first, count, host.data, 0, berth.memory.get(), first);
    send(berth.memory.get(), first, count);
    berth.last_copy.record(stream);
  });
}

void HostLink::download(const Buffer& device, const Buffer& host, Stream stream) {
  const Device::Scope scope(*device_);
  const int64_t element = size_of(host.layout.dtype);
  const Loop loop = loop_over(host.layout, device.layout);
  Loop back = loop;
  for (LoopAxis& axis : back) std::swap(axis.input_stride, axis.output_stride);
  const auto fetch = [&](std::byte* to, int64_t first, int64_t count) {
    check(driver().cuMemcpyDtoHAsync(to, device_pointer(device.data + first * element), count * element,
                                     stream),
          "copy from the GPU");
  };
  if (is_one_run(loop) && (host.layout.bytes() <= kSmallestPiece || is_direct(host)))
    return fetch(host.data, 0, host.layout.count());
  in_pieces(host.layout, [&](const Berth& berth, int64_t first, int64_t count) {
    fetch(berth.memory.get(), first, count);
    berth.last_copy.record(stream);
    berth.last_copy.wait();
    copy_run(back, element, first, count, berth.memory.get(), first, host.data, 0);
  });
}

void HostLink::trim() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace gk::cuda
