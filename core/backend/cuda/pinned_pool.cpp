#include "core/backend/cuda/pinned_pool.hpp"

#include <algorithm>

#include "core/backend/cuda/disk_cache.hpp"
#include "core/platform/system.hpp"

namespace gk::cuda {
namespace {

constexpr int64_t kDefaultLimitMegabytes = 4096;
constexpr int64_t kGranule = 64 << 10;

}  // namespace

PinnedPool::PinnedPool() : limit_(megabytes_from_environment("GK_PINNED_LIMIT_MB", kDefaultLimitMegabytes)) {}

PinnedPool& PinnedPool::instance() {
  static auto* const pool = new PinnedPool;
  return *pool;
}

Allocation PinnedPool::lend(std::byte* block) {
  return {block, [this](std::byte* returned) {
            // After a fork, the lock may be held by a thread that does not exist.
            if (driver_is_inherited()) return;
            const std::lock_guard lock(mutex_);
            idle_.push_back(returned);
            unpin_idle(limit_);
          }};
}

Allocation PinnedPool::reuse(int64_t bytes) {
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const std::byte* block) {
    const int64_t size = sizes_.at(block);
    return size >= bytes && size <= bytes + bytes / 4;
  });
  if (found == idle_.rend()) return nullptr;
  std::byte* block = *found;
  idle_.erase(std::next(found).base());
  return lend(block);
}

Allocation PinnedPool::pin(const Device& device, int64_t bytes) {
  const Device::Scope scope(device);
  const auto size = static_cast<std::size_t>(bytes);
  auto* block = static_cast<std::byte*>(platform::allocate_pages(size));
  if (block == nullptr) fail(Status::out_of_memory, "could not allocate ", bytes, " bytes of host memory.");
  if (const Result result = driver().cuMemHostRegister(block, size, kRegisterPortable); result != 0) {
    platform::free_pages(block, size);
    check(result, concat("pin ", bytes, " bytes of host memory"));
  }
  context_ = device.context();
  sizes_[block] = bytes;
  total_ += bytes;
  return lend(block);
}

void PinnedPool::unpin_idle(int64_t down_to) {
  if (total_ <= down_to || idle_.empty() || driver().cuCtxPushCurrent(context_) != 0) return;
  for (; total_ > down_to && !idle_.empty(); idle_.pop_front()) {
    const int64_t bytes = sizes_.extract(idle_.front()).mapped();
    driver().cuMemHostUnregister(idle_.front());
    platform::free_pages(idle_.front(), static_cast<std::size_t>(bytes));
    total_ -= bytes;
  }
  ContextHandle popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
}

Allocation PinnedPool::allocate(const Device& device, int64_t bytes) {
  driver();
  bytes = round_up(bytes, kGranule);
  const std::lock_guard lock(mutex_);
  if (Allocation block = reuse(bytes)) return block;
  unpin_idle(limit_ - bytes);
  return pin(device, bytes);
}

Allocation PinnedPool::allocate_if_worthwhile(const Device& device, int64_t bytes) {
  constexpr std::size_t kSizesRemembered = 16;
  driver();
  bytes = round_up(bytes, kGranule);
  const std::lock_guard lock(mutex_);
  if (Allocation block = reuse(bytes)) return block;
  // One use does not repay pinning. A size that comes again is taken for a loop.
  if (std::count(refused_.begin(), refused_.end(), bytes) == 0) {
    refused_.push_back(bytes);
    if (refused_.size() > kSizesRemembered) refused_.pop_front();
    return nullptr;
  }
  if (bytes <= limit_) unpin_idle(limit_ - bytes);
  if (total_ + bytes > limit_) return nullptr;
  try {
    return pin(device, bytes);
  } catch (const Error&) {
    return nullptr;
  }
}

bool PinnedPool::holds(const std::byte* begin, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto after = sizes_.upper_bound(begin);
  return after != sizes_.begin() && begin + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void PinnedPool::trim(const Device& device) {
  const Device::Scope scope(device);
  const std::lock_guard lock(mutex_);
  unpin_idle(0);
}

}  // namespace gk::cuda
