// Calls a function whose parameters are known only at run time. Each is a number or a pointer.
#pragma once

#include <cstdint>
#include <span>

namespace gk::platform {

constexpr std::size_t kMostCallArguments = 32;

/// An integer is extended to 64 bits; a float is in the low half.
struct Word {
  std::uint64_t bits = 0;
  bool is_real = false;
};

/// The bits of the result, which is an integer or nothing unless `returns_real`.
std::uint64_t call(void* function, std::span<const Word> arguments, bool returns_real);

}  // namespace gk::platform
