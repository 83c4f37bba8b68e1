// A checksum and file-naming hash. It guards against accidents, not against an adversary.
#pragma once

#include <cstdint>
#include <string_view>

namespace gk {

/// 64-bit FNV-1a, with a final mix so that every bit depends on the last bytes too.
inline std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0) {
  constexpr std::uint64_t kPrime = 0x100000001b3;
  std::uint64_t hash = 0xcbf29ce484222325 ^ seed;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
  hash = (hash ^ (hash >> 32U)) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 29U);
}

}  // namespace gk
