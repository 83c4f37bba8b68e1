// Real GPUs with their published figures, for GK_PLAN_FOR, the planner's tests and the stand-in driver.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "core/fft/passes/tiling.hpp"

namespace gk::cuda {

/// What the driver says of a GPU.
struct GpuProperties {
  int architecture;
  int multiprocessors;
  int threads_per_multiprocessor;
  int shared_bytes_per_block;
  int shared_bytes_per_multiprocessor;
  int cache_bytes;
  int double_slowdown;
  int clock_kilohertz;
  int memory_kilohertz;
  int memory_bus_bits;
  bool has_clusters = false;
  bool is_integrated = false;  // Its memory is the host's.

  [[nodiscard]] constexpr fft::DeviceLimits limits() const {
    fft::DeviceLimits limits{architecture,
                             shared_bytes_per_block,
                             shared_bytes_per_multiprocessor,
                             threads_per_multiprocessor,
                             1,
                             double_slowdown,
                             cache_bytes,
                             multiprocessors};
    // Memory makes two transfers a cycle. A card that tells no clocks keeps a modest default. So does an
    // integrated one: a Jetson's driver gives the GPU's clock as the memory's.
    const double bandwidth = 2.0 * memory_kilohertz * memory_bus_bits / 8;
    const double cycles = 1.0 * clock_kilohertz * multiprocessors;
    if (bandwidth > 0 && cycles > 0 && !is_integrated) limits.bytes_per_cycle = bandwidth / cycles;
    // Every GPU with clusters runs 8 blocks in one; Hopper can run 16, and Kernel checks that it does.
    if (has_clusters) limits.largest_cluster = architecture == 90 ? 16 : 8;
    return limits;
  }
};

struct KnownGpu {
  const char* name;
  GpuProperties properties;
};

/// In order of architecture. The A100 is the one of 40 GB, the H100 the SXM one, and the Orin the AGX of 64
/// GB.
// clang-format off
inline constexpr std::array<KnownGpu, 9> kKnownGpus{{
    //               sm  SMs  threads     shared memory           L2   FP64    clock    memory   bus  clusters
    {"T4",          { 75,  40, 1024,  64 << 10,  64 << 10,   4 << 20, 32, 1590000,  5001000,  256}},
    {"A100",        { 80, 108, 2048, 163 << 10, 164 << 10,  40 << 20,  2, 1410000,  1215000, 5120}},
    {"RTX 3060",    { 86,  28, 1536,  99 << 10, 100 << 10,   9 << 18, 64, 1777000,  7501000,  192}},
    {"Jetson Orin", { 87,  16, 1536, 163 << 10, 164 << 10,   4 << 20, 64, 1300000,  3200000,  256, false, true}},
    {"RTX 4090",    { 89, 128, 1536,  99 << 10, 100 << 10,  72 << 20, 64, 2520000, 10501000,  384}},
    {"L4",          { 89,  58, 1536,  99 << 10, 100 << 10,  48 << 20, 64, 2040000,  6251000,  192}},
    {"H100",        { 90, 132, 2048, 227 << 10, 228 << 10,  50 << 20,  2, 1980000,  2619000, 5120, true}},
    {"B200",        {100, 148, 2048, 227 << 10, 228 << 10, 126 << 20,  2, 1965000,  3996000, 7680, true}},
    {"RTX 5090",    {120, 170, 1536,  99 << 10, 100 << 10,  96 << 20, 64, 2407000, 14001000,  512, true}},
}};
// clang-format on

/// Case, spaces and punctuation do not count. Null if there is none of that name.
inline const KnownGpu* find_known_gpu(std::string_view name) {
  const auto letters = [](std::string_view text) {
    std::string kept;
    for (const unsigned char c : text) {
      if (std::isalnum(c) != 0) kept += static_cast<char>(std::tolower(c));
    }
    return kept;
  };
  const auto* found = std::ranges::find_if(
      kKnownGpus, [&](const KnownGpu& gpu) { return letters(gpu.name) == letters(name); });
  return found != kKnownGpus.end() ? found : nullptr;
}

}  // namespace gk::cuda
