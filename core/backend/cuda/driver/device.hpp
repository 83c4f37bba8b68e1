// One GPU's primary context and one stream on it, with a pool of device memory ordered by that stream.
#pragma once

#include <atomic>
#include <mutex>

#include "core/backend/backend.hpp"
#include "core/backend/cuda/driver/block_cache.hpp"
#include "core/backend/cuda/driver/captures.hpp"
#include "core/fft/passes/tiling.hpp"

namespace gk::cuda {

class SideStreams;

class Device : public std::enable_shared_from_this<Device> {
 public:
  /// See Captures::settle(). They are left by a call that queues no work, and may be the first of a capture.
  enum class Debts { settled, left };

  /// Makes the device's context current, and puts the caller's back afterwards.
  class Scope {
   public:
    explicit Scope(const Device& device, Debts debts = Debts::settled);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
  };

  Device(int ordinal, const BackendOptions& options);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] int architecture() const { return architecture_; }
  [[nodiscard]] int64_t total_memory() const { return total_memory_; }
  /// Whether its memory is the host's.
  [[nodiscard]] bool is_integrated() const { return is_integrated_; }
  /// For plans. With GK_PLAN_FOR they are another GPU's, and so may the architecture be.
  [[nodiscard]] const fft::DeviceLimits& limits() const { return limits_; }
  [[nodiscard]] ContextHandle context() const { return context_; }
  [[nodiscard]] Stream stream() const { return stream_; }
  [[nodiscard]] int64_t workspace_limit() const { return workspace_limit_; }
  [[nodiscard]] int64_t memory_limit() const { return memory_limit_; }
  [[nodiscard]] SideStreams& side_streams() const { return *side_streams_; }
  [[nodiscard]] Captures& captures() const { return captures_; }

  /// Usable by work queued on the stream from now on, and freed after all that is queued when it is dropped.
  /// During a capture, the memory is the graph's.
  Allocation allocate(int64_t bytes) { return allocate(bytes, bytes); }

  /// A table that later work on the stream may read.
  Allocation upload(std::span<const std::byte> bytes);

  /// What a general kernel reads in place of compiled code. Like that, it does not count against the limit.
  Allocation upload_code(std::span<const std::byte> bytes);

  /// Counts memory against the limit, or fails. allocate() does this for its own.
  void charge(int64_t bytes);
  void refund(int64_t bytes) noexcept { charged_ -= bytes; }

  /// See Backend. Cached blocks are counted as free, since they are dropped when memory is short.
  [[nodiscard]] int64_t allowance() const;
  [[nodiscard]] int64_t memory_left() const;

  void synchronize() const;
  void trim();

  template <class Calls>
  void clean_up(Calls calls) const noexcept {
    clean_up_in(context_, calls);
  }

 private:
  [[nodiscard]] Result try_allocate(DevicePointer& pointer, int64_t bytes) const;
  DevicePointer allocate_or_trim(int64_t bytes);
  Allocation allocate(int64_t bytes, int64_t counted);
  [[nodiscard]] Allocation filled(Allocation table, std::span<const std::byte> bytes) const;
  void free(DevicePointer pointer, int64_t bytes, bool is_a_graphs) noexcept;
  void give_back(const Driver& api, DevicePointer pointer) const noexcept;
  void empty_cache() noexcept;
  void destroy() noexcept;

  int ordinal_;
  int architecture_ = 0;
  int64_t total_memory_ = 0;
  bool is_integrated_ = false;
  int64_t workspace_limit_;
  int64_t memory_limit_;
  std::atomic<int64_t> charged_{0};
  ContextHandle context_ = nullptr;
  Stream stream_ = nullptr;
  bool owns_stream_ = false;
  MemoryPool pool_ = nullptr;
  std::string description_;
  fft::DeviceLimits limits_;
  std::unique_ptr<SideStreams> side_streams_;
  Captures& captures_;
  int64_t cache_limit_ = 0;
  BlockCache cache_;
};

/// A CUDA event. Use it with the device's context current.
class Marker {
 public:
  enum class Timing { off, on };

  explicit Marker(const Device& device, Timing timing = Timing::off);
  ~Marker();
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;

  [[nodiscard]] Event event() const { return event_; }
  void record(Stream stream) const { check(driver().cuEventRecord(event_, stream), "record an event"); }
  void wait() const { check(driver().cuEventSynchronize(event_), "wait for the GPU"); }
  void hold_back(Stream stream) const {
    check(driver().cuStreamWaitEvent(stream, event_, 0), "order two streams");
  }

  /// Waits for this marker.
  [[nodiscard]] double seconds_since(const Marker& earlier) const;

 private:
  const Device& device_;
  Event event_ = nullptr;
};

}  // namespace gk::cuda
