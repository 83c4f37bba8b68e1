// Memory for one call, on the stack if it fits: an allocation takes as long as a short transform.
#pragma once

#include <array>

#include "core/buffer/buffer.hpp"

namespace gk::cpu {

class StackMemory {
 public:
  static constexpr int64_t kBytes = 17 << 10;

  /// At a cache line. MinGW cannot align the stack itself.
  std::byte* get() { return bytes_.data() + -reinterpret_cast<std::uintptr_t>(bytes_.data()) % kCacheLine; }

 private:
  static constexpr std::uintptr_t kCacheLine = 64;

  std::array<std::byte, kBytes + kCacheLine> bytes_;
};

class WorkMemory {
 public:
  explicit WorkMemory(int64_t bytes) : heap_(bytes > StackMemory::kBytes ? allocate_host(bytes) : nullptr) {}

  std::byte* get() { return heap_ ? heap_.get() : stack_.get(); }

 private:
  Allocation heap_;
  StackMemory stack_;
};

}  // namespace gk::cpu
