#include "core/backend/cuda/driver/device.hpp"

#include <utility>

#include "core/backend/cuda/driver/memory_pool.hpp"
#include "core/backend/cuda/driver/properties.hpp"
#include "core/backend/cuda/driver/side_streams.hpp"
#include "core/platform/system.hpp"

namespace gk::cuda {
namespace {

std::byte* address_of(DevicePointer pointer) {
  return reinterpret_cast<std::byte*>(static_cast<std::uintptr_t>(pointer));
}

void pop_context() noexcept {
  ContextHandle popped = nullptr;
  if (const Driver* api = driver_if_ours()) api->cuCtxPopCurrent(&popped);
}

// Work on a larger array takes so long that the pool's own time does not show.
constexpr int64_t kLargestCachedBlock = 16 << 20;
constexpr int64_t kMostCachedBytes = 128 << 20;

}  // namespace

Device::Scope::Scope(const Device& device, Debts debts) {
  check(driver().cuCtxPushCurrent(device.context_), "use the GPU's context");
  try {
    if (debts == Debts::settled) device.captures_.settle();
  } catch (...) {
    pop_context();
    throw;
  }
}

Device::Scope::~Scope() { pop_context(); }

Device::Device(int ordinal, const BackendOptions& options)
    : ordinal_(ordinal),
      workspace_limit_(options.workspace_limit),
      memory_limit_(options.memory_limit),
      side_streams_(std::make_unique<SideStreams>(*this)),
      captures_(Captures::of(ordinal)) {
  const Driver& api = driver();
  if (ordinal >= api.device_count) {
    fail(Status::device_unavailable, "there is no cuda:", ordinal,
         "; the last GPU is cuda:", api.device_count - 1, ".");
  }
  int device = 0;
  std::array<char, 256> name{};
  std::size_t memory = 0;
  check(api.cuDeviceGet(&device, ordinal), "find the GPU");
  check(api.cuDeviceGetName(name.data(), name.size() - 1, device), "read the GPU's name");
  check(api.cuDeviceTotalMem(&memory, device), "read the GPU's memory size");
  const GpuProperties properties = properties_of(device);
  architecture_ = properties.architecture;
  is_integrated_ = properties.is_integrated;
  total_memory_ = static_cast<int64_t>(memory);
  limits_ = planning_limits(properties);
  description_ = concat(name.data(), ", sm_", architecture_, ", ", memory >> 20U, " MiB");
  // The primary context is shared with PyTorch and CuPy. It is never released: pinned arrays outlive this.
  const Result opened = api.cuDevicePrimaryCtxRetain(&context_, device);
  if (opened == kErrorOutOfMemory) {
    fail(Status::out_of_memory, "cuda:", ordinal, " (", description_,
         ") has too little free memory for CUDA to start. ",
         "Close other programs that use it, which nvidia-smi lists, or raise any limit on address space.");
  }
  check(opened, "open the GPU's context");
  try {
    const Scope scope(*this, Debts::left);
    if (options.stream) {
      stream_ = static_cast<Stream>(*options.stream);
    } else {
      check(api.cuStreamCreate(&stream_, kStreamNonBlocking), "create a stream");
      owns_stream_ = true;
    }
    if (attribute(device, kHasMemoryPools) != 0) pool_ = create_pool(ordinal, memory);
    if (pool_ != nullptr) {
      // By default a pool gives everything back at each synchronisation, and a loop then allocates afresh.
      // What an integrated GPU keeps, the host lacks.
      std::uint64_t kept = std::min<std::uint64_t>(memory / (is_integrated_ ? 8 : 4), memory_limit_);
      check(api.cuMemPoolSetAttribute(pool_, kPoolReleaseThreshold, &kept), "set up the memory pool");
    }
    // Under a limit, what is cached would be memory that nobody has counted.
    if (memory_limit_ == kMaxBytes)
      cache_limit_ = std::min(kMostCachedBytes, static_cast<int64_t>(memory / 64));
    captures_.add(stream_);
  } catch (...) {
    destroy();
    throw;
  }
}

Device::~Device() {
  if (driver_if_ours() != nullptr) captures_.remove(stream_);
  destroy();
}

void Device::destroy() noexcept {
  empty_cache();
  clean_up([&](const Driver& api) {
    api.cuStreamSynchronize(stream_);
    if (pool_ != nullptr) destroy_pool(api, pool_, total_memory_);
    if (owns_stream_) api.cuStreamDestroy(stream_);
  });
}

Result Device::try_allocate(DevicePointer& pointer, int64_t bytes) const {
  const auto size = static_cast<std::size_t>(bytes);
  return pool_ != nullptr ? driver().cuMemAllocFromPoolAsync(&pointer, size, pool_, stream_)
                          : driver().cuMemAlloc(&pointer, size);
}

void Device::charge(int64_t bytes) {
  if ((charged_ += bytes) <= memory_limit_) return;
  const int64_t held = charged_ -= bytes;
  fail(Status::out_of_memory, "could not allocate ", bytes, " bytes on cuda:", ordinal_,
       ", because the context holds ", held, " and its memory limit is ", memory_limit_,
       ". Release arrays or plans, keep large arrays on the host, or raise the limit.");
}

int64_t Device::allowance() const {
  return memory_limit_ == kMaxBytes ? kMaxBytes : std::max<int64_t>(0, memory_limit_ - charged_);
}

int64_t Device::memory_left() const {
  const Scope scope(*this);
  std::size_t unused = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  check(driver().cuMemGetInfo(&unused, &total), "read the GPU's free memory");
  if (is_integrated_) {
    // Its driver counts the cache of files as used. And half is left for the results on the host.
    unused = std::min<std::uint64_t>(total, platform::available_memory().value_or(unused)) / 2;
  }
  if (pool_ != nullptr) {
    check(driver().cuMemPoolGetAttribute(pool_, kPoolReservedBytes, &reserved), "read the memory pool");
    check(driver().cuMemPoolGetAttribute(pool_, kPoolUsedBytes, &used), "read the memory pool");
  }
  // The driver takes more for kernels as they are loaded, and a pool grows in large steps.
  const auto bytes = static_cast<int64_t>(unused + reserved - used) + cache_.bytes();
  return std::min(allowance(), bytes - std::clamp<int64_t>(bytes / 8, 0, 256 << 20));
}

DevicePointer Device::allocate_or_trim(int64_t bytes) {
  const RelaxedCapture relaxed(driver());
  DevicePointer pointer = 0;
  Result result = try_allocate(pointer, bytes);
  if (result == kErrorOutOfMemory) {
    trim();
    result = try_allocate(pointer, bytes);
  }
  if (result == 0) return pointer;
  const std::string action = concat("allocate ", bytes, " bytes on cuda:", ordinal_, " (", description_, ")");
  if (result != kErrorOutOfMemory) check(result, action);
  fail(Status::out_of_memory, "could not ", action, ", where the context holds ",
       std::max<int64_t>(0, charged_ - bytes),
       ". Release arrays or plans, keep large arrays on the host, or close other programs that use ",
       is_integrated_ ? "memory, which this GPU shares with the host." : "the GPU.");
}

void Device::give_back(const Driver& api, DevicePointer pointer) const noexcept {
  if (pool_ != nullptr) {
    api.cuMemFreeAsync(pointer, stream_);
  } else {
    api.cuStreamSynchronize(stream_);
    api.cuMemFree(pointer);
  }
}

void Device::empty_cache() noexcept {
  clean_up([&](const Driver& api) {
    if (is_capturing(stream_)) return;
    for (const auto& [bytes, blocks] : cache_.take_all()) {
      for (const DevicePointer block : blocks) give_back(api, block);
    }
  });
}

void Device::free(DevicePointer pointer, int64_t bytes, bool is_a_graphs) noexcept {
  if (driver_if_ours() == nullptr) return;
  bool is_cached = !is_a_graphs && bytes <= std::min(kLargestCachedBlock, cache_limit_);
  if (!is_cached) {
    clean_up([&](const Driver& api) {
      // A graph can free only what it allocated.
      is_cached = !is_a_graphs && is_capturing(stream_);
      if (!is_cached) give_back(api, pointer);
    });
  }
  try {
    if (is_cached && cache_.put(pointer, bytes) > cache_limit_) empty_cache();
  } catch (const std::bad_alloc&) {
    clean_up([&](const Driver& api) { give_back(api, pointer); });
  }
}

Allocation Device::allocate(int64_t bytes, int64_t counted) {
  const Scope scope(*this);
  const bool is_a_graphs = is_capturing(stream_);
  if (is_a_graphs && pool_ == nullptr) {
    fail(Status::device_error, "this call needs memory while its stream is captured, and cuda:", ordinal_,
         " has no memory pool, since the GPU has none or address space is short. Make the call outside the "
         "capture, give it its output, or raise ulimit -v.");
  }
  charge(counted);
  DevicePointer pointer = is_a_graphs ? 0 : cache_.take(bytes);
  try {
    if (pointer == 0) pointer = allocate_or_trim(bytes);
  } catch (...) {
    refund(counted);
    throw;
  }
  return {address_of(pointer), [self = shared_from_this(), bytes, counted, is_a_graphs](std::byte* memory) {
            self->refund(counted);
            self->free(device_pointer(memory), bytes, is_a_graphs);
          }};
}

Allocation Device::upload(std::span<const std::byte> bytes) {
  return filled(allocate(std::ssize(bytes)), bytes);
}

Allocation Device::upload_code(std::span<const std::byte> bytes) {
  return filled(allocate(std::ssize(bytes), 0), bytes);
}

Allocation Device::filled(Allocation table, std::span<const std::byte> bytes) const {
  const Scope scope(*this);
  // A copy from pageable memory has read its source by the time it returns.
  check(driver().cuMemcpyHtoDAsync(device_pointer(table.get()), bytes.data(), bytes.size(), stream_),
        "upload a table");
  return table;
}

void Device::synchronize() const {
  const Scope scope(*this);
  check(driver().cuStreamSynchronize(stream_), "wait for the GPU");
}

void Device::trim() {
  const Scope scope(*this);
  empty_cache();
  synchronize();
  if (pool_ != nullptr) check(driver().cuMemPoolTrimTo(pool_, 0), "trim the memory pool");
}

Marker::Marker(const Device& device, Timing timing) : device_(device) {
  check(driver().cuEventCreate(&event_, timing == Timing::on ? 0 : kEventWithoutTiming), "create an event");
}

Marker::~Marker() {
  device_.clean_up([&](const Driver& api) { api.cuEventDestroy(event_); });
}

double Marker::seconds_since(const Marker& earlier) const {
  wait();
  float milliseconds = 0;
  check(driver().cuEventElapsedTime(&milliseconds, earlier.event_, event_), "read a timer");
  return milliseconds / 1000.0;
}

}  // namespace gk::cuda
