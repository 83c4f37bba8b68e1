#include "core/backend/cuda/memory/host_link.hpp"

#include <algorithm>

#include "core/backend/cuda/memory/pinned_pool.hpp"
#include "core/buffer/host_copy.hpp"
#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"

namespace gk::cuda {
namespace {

constexpr int64_t kLargestPiece = 1 << 20;
constexpr int64_t kSmallestPiece = 256 << 10;
// A smaller array may still be in the cache when it is next read.
constexpr int64_t kSmallestUncached = 4 << 20;
// More threads than this only contend for the host's memory.
constexpr int kMostThreads = 16;

/// Whether pieces that are gathered for the GPU stay in the host's cache until it fetches them, beside the
/// array that goes by. They then take no trip through memory. A short copy gains nothing by it.
bool berths_stay_cached(const Exchange& exchange, int64_t pieces, int threads) {
  static const auto cache = static_cast<int64_t>(platform::shared_cache_bytes());
  const int64_t berths = int64_t{2} * threads;
  return cache >= 4 * berths * kLargestPiece && (exchange.meanwhile || pieces > berths);
}

/// One direction of an exchange, in pieces that each fit a berth.
class Cargo {
 public:
  struct Piece {
    const Transfer& transfer;
    const Loop& loop;  // From the host to the device.
    int64_t first;
    int64_t count;

    [[nodiscard]] int64_t element() const { return size_of(transfer.host.layout.dtype); }
    [[nodiscard]] int64_t bytes() const { return count * element(); }
    [[nodiscard]] Stores stores() const {
      return transfer.host.layout.bytes() < kSmallestUncached ? Stores::cached : Stores::streamed;
    }
    [[nodiscard]] DevicePointer device() const {
      return device_pointer(transfer.device.data + first * element());
    }
  };

  /// What the driver can copy by itself goes to `queue` at once.
  template <class Queue>
  Cargo(const std::vector<Transfer>& transfers, int threads, Queue queue) {
    loops_.reserve(transfers.size());
    for (const Transfer& transfer : transfers) {
      const Buffer& host = transfer.host;
      const int64_t bytes = host.layout.bytes();
      const int64_t count = host.layout.count();
      if (count == 0) continue;
      const Loop& loop = loops_.emplace_back(loop_over(host.layout, transfer.device.layout));
      if (is_one_run(loop) && (bytes <= kSmallestPiece || host.memory == Memory::pinned ||
                               PinnedPool::instance().holds(host.data, bytes))) {
        queue(Piece{transfer, loop, 0, count}, host.data);
        continue;
      }
      const int64_t step = std::clamp(round_up(bytes / (int64_t{2} * threads), kSmallestPiece),
                                      kSmallestPiece, kLargestPiece) /
                           size_of(host.layout.dtype);
      for (int64_t first = 0; first < count; first += step)
        pieces_.push_back({transfer, loop, first, std::min(step, count - first)});
    }
  }

  [[nodiscard]] int64_t size() const { return std::ssize(pieces_); }

  /// The piece for one of `tasks`, if it has one. They are spread evenly.
  [[nodiscard]] const Piece* share(int64_t task, int64_t tasks) const {
    const int64_t number = task * size() / tasks;
    return number < (task + 1) * size() / tasks ? &pieces_[number] : nullptr;
  }

 private:
  std::vector<Loop> loops_;
  std::vector<Piece> pieces_;
};

}  // namespace

HostLink::Berth::Berth(const Device& device)
    : owner(device), memory(PinnedPool::instance().allocate(device, kLargestPiece)), last_copy(device) {}

HostLink::Berth::~Berth() {
  owner.clean_up([&](const Driver& api) { api.cuEventSynchronize(last_copy.event()); });
}

/// With a queue as long as the berths in use are many, the one at its head has finished its copy.
std::unique_ptr<HostLink::Berth> HostLink::take_berth(std::size_t queue) {
  std::unique_ptr<Berth> berth;
  if (const std::lock_guard lock(mutex_); idle_.size() > queue) {
    berth = std::move(idle_.front());
    idle_.pop_front();
  }
  if (!berth) berth = std::make_unique<Berth>(*device_);
  berth->last_copy.wait();
  return berth;
}

void HostLink::give_back(std::unique_ptr<Berth> berth) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(berth));
}

/// A thread gathers a piece for the device while its piece from the device is on the way.
void HostLink::move(const Exchange& exchange, Stream up, Stream down) {
  const int threads = std::min(threads_, kMostThreads);
  std::atomic<int64_t> moved{0};
  const auto send = [&](const Cargo::Piece& piece, const std::byte* from) {
    check(driver().cuMemcpyHtoDAsync(piece.device(), from, piece.bytes(), up), "copy to the GPU");
    moved += piece.bytes();
  };
  const auto fetch = [&](const Cargo::Piece& piece, std::byte* to) {
    check(driver().cuMemcpyDtoHAsync(to, piece.device(), piece.bytes(), down), "copy from the GPU");
    moved += piece.bytes();
  };
  const Cargo uploads(exchange.uploads, threads, send);
  const Cargo downloads(exchange.downloads, threads, fetch);
  const int64_t tasks = std::max(uploads.size(), downloads.size());
  if (tasks == 0) return;
  const bool stay_cached = berths_stay_cached(exchange, uploads.size(), threads);
  platform::parallel_for(tasks, threads, [&](int64_t task, int worker) {
    if (worker == 0 && exchange.moved) exchange.moved(moved);
    const Device::Scope scope(*device_);
    const Cargo::Piece* const leaving = downloads.share(task, tasks);
    std::unique_ptr<Berth> landing;
    if (leaving != nullptr) {
      landing = take_berth(threads);
      fetch(*leaving, landing->memory.get());
      landing->last_copy.record(down);
    }
    if (const Cargo::Piece* const piece = uploads.share(task, tasks)) {
      std::unique_ptr<Berth> berth = take_berth(threads);
      copy_run(piece->loop, piece->element(), piece->first, piece->count, piece->transfer.host.data, 0,
               berth->memory.get(), piece->first, stay_cached ? Stores::cached : piece->stores());
      send(*piece, berth->memory.get());
      berth->last_copy.record(up);
      give_back(std::move(berth));
    }
    if (leaving == nullptr) return;
    Loop back = leaving->loop;
    for (LoopAxis& axis : back) std::swap(axis.input_stride, axis.output_stride);
    landing->last_copy.wait();
    copy_run(back, leaving->element(), leaving->first, leaving->count, landing->memory.get(), leaving->first,
             leaving->transfer.host.data, 0, leaving->stores());
    give_back(std::move(landing));
  });
}

void HostLink::exchange(const Exchange& exchange) {
  const Device::Scope scope(*device_);
  if (!exchange.meanwhile) return move(exchange, device_->stream(), device_->stream());
  // Not the device's own side streams, which the work may use.
  std::unique_ptr<SideStreams> side;
  if (const std::lock_guard lock(mutex_); !idle_streams_.empty()) {
    side = std::move(idle_streams_.back());
    idle_streams_.pop_back();
  }
  if (!side) side = std::make_unique<SideStreams>(*device_);
  const Marker start(*device_);
  start.record(device_->stream());
  side->fork(3, [&](std::span<const Stream> streams) {
    exchange.meanwhile();
    move(exchange, streams[1], streams[2]);
  });
  // Pinned copies are only queued. Keeping one step ahead of them, and no more, lets a call be cancelled.
  start.wait();
  const std::lock_guard lock(mutex_);
  idle_streams_.push_back(std::move(side));
}

void HostLink::trim() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace gk::cuda
