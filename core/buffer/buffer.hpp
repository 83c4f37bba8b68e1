// A typed, strided view of memory.
#pragma once

#include <cstddef>
#include <memory>

#include "core/buffer/layout.hpp"

namespace gk {

/// Where memory is. On the CPU back end all three are ordinary host memory.
enum class Memory { device = 0, host = 1, pinned = 2 };

/// Memory that is freed with its last owner.
using Allocation = std::shared_ptr<std::byte>;

struct Buffer {
  Allocation owner;  // Null for memory that the caller owns.
  std::byte* storage = nullptr;
  int64_t storage_bytes = 0;
  std::byte* data = nullptr;  // The element at index zero.
  Layout layout;
  Memory memory = Memory::host;
  bool read_only = false;

  [[nodiscard]] bool on_host() const { return memory != Memory::device; }
};

/// A buffer over all of `allocation`, which holds a dense `layout`.
Buffer adopt(Allocation allocation, Layout layout, Memory memory);

/// A buffer over the caller's memory.
Buffer wrap(void* data, Layout layout, Memory memory);

/// Another view of the same storage, starting `byte_offset` from the first element of `base`.
Buffer view(const Buffer& base, int64_t byte_offset, Layout layout);

/// Indices `begin` to `begin + count` along one axis.
Buffer slice(const Buffer& base, std::size_t axis, int64_t begin, int64_t count);

bool may_overlap(const Buffer& a, const Buffer& b);

/// Rejects a buffer that is read-only, or in which two results would land on one element.
void require_writable(const Buffer& buffer, std::string_view role);

/// Aligned host memory, or an out-of-memory error.
Allocation allocate_host(int64_t bytes);

}  // namespace gk
