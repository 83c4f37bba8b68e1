// Moves arrays between the host and the device at the link's full rate.
//
// The driver copies pageable memory through one thread, at a fraction of that rate. Here several threads
// each gather pieces into pinned memory of their own, whatever the strides, while earlier pieces travel.
#pragma once

#include <deque>

#include "core/backend/cuda/device.hpp"

namespace gk::cuda {

class HostLink {
 public:
  HostLink(std::shared_ptr<Device> device, int threads) : device_(std::move(device)), threads_(threads) {}

  /// Queues a copy on `stream`. `device` is dense_like() `host`. Pageable memory has been read on return;
  /// pinned memory is read when the stream gets there.
  void upload(const Buffer& host, const Buffer& device, Stream stream);

  /// The other way. Pageable memory has been written on return.
  void download(const Buffer& device, const Buffer& host, Stream stream);

  /// Whether copies of this array are only queued.
  static bool is_direct(const Buffer& host);

  void trim();

 private:
  /// A piece of pinned memory, and the last copy that used it.
  struct Berth {
    explicit Berth(const Device& device);
    ~Berth();

    const Device& owner;
    Allocation memory;
    Marker last_copy;
  };

  using Move = std::function<void(const Berth& berth, int64_t first, int64_t count)>;

  void in_pieces(const Layout& layout, const Move& move);

  std::shared_ptr<Device> device_;
  int threads_;
  std::mutex mutex_;
  std::deque<std::unique_ptr<Berth>> idle_;  // The longest idle first.
};

}  // namespace gk::cuda
