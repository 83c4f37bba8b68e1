// How one pass's tile is cut into digits and dealt out to threads. kernels/tile.cuh has the terms.
#pragma once

#include <vector>

#include "core/base/arithmetic.hpp"
#include "core/base/inline_vector.hpp"
#include "kernels/arguments.cuh"

namespace gk::fft {

using kernels::kMaxTileAxes;

struct DeviceLimits {
  int architecture = 75;
  int shared_bytes_per_block = 64 << 10;
  int shared_bytes_per_multiprocessor = 64 << 10;
  int threads_per_multiprocessor = 1024;
  int largest_cluster = 1;
  int double_slowdown = 32;  // How many float operations take as long as one on doubles.
};

/// An H100 or H200, for planning where there is no GPU.
constexpr DeviceLimits kHopper{90, 227 << 10, 228 << 10, 2048, 16, 2};

/// A tile's dimensions are its lines, and then its axes.
constexpr int kLinesDimension = 0;

/// How one side of a tile lies in device memory.
struct Traffic {
  std::array<int, kMaxTileAxes + 1> order{};  // The dimensions, smallest stride first.
  int dense = 0;                              // How many of those make one run of memory.
  int bytes = 8;                              // For each point of the tile.
  bool aligned = true;                        // Whether runs start on 32-byte sectors.

  auto operator<=>(const Traffic&) const = default;
};

/// All that the choice of a tiling depends on. The number of lines is not part of it.
struct TileRequest {
  bool is_double = false;
  int axes = 1;
  std::array<int64_t, kMaxTileAxes> lengths{1, 1, 1};
  bool convolution = false;  // Forward, multiply and back, where a plain tile only goes forward.
  bool untangle = false;     // Ends with the step that finishes a packed real transform.
  int extra_work = 0;        // Instructions a point in the loads, stores and twiddles round the DFT.
  Traffic input;
  Traffic output;

  [[nodiscard]] int point_bytes() const { return is_double ? 16 : 8; }
  [[nodiscard]] int64_t points() const { return lengths[0] * lengths[1] * lengths[2]; }
  auto operator<=>(const TileRequest&) const = default;
};

constexpr int kMaxDigits = 12;

using DigitList = InlineVector<int, kMaxDigits>;

struct Digit {
  int dimension = kLinesDimension;
  int extent = 1;
  int input_weight = 0;  // In the position along its axis.
  int output_weight = 0;
  int stride = 0;  // In shared memory.
};

enum class Role { forward, convolve, backward, copy, untangle };

struct Sweep {
  Role role = Role::forward;
  int digit = 0;
  bool cluster_wide = false;
  int batch = 1;
};

struct Tiling {
  InlineVector<Digit, kMaxDigits> digits;
  InlineVector<Sweep, kMaxDigits> sweeps;
  int threads = 32;
  int blocks = 1;    // In a cluster.
  int resident = 1;  // Blocks that a multiprocessor should hold at once.
  int padded = 0;    // The length of the convolution, if there is one.

  // Set by lay_out().
  std::vector<DigitList> orders;  // For each sweep, the digits that its threads count through.
  int shared_bytes = 0;
  double conflicts = 1;  // Shared-memory wavefronts over the fewest possible.

  double cost = 0;  // A multiprocessor's cycles for each point.

  [[nodiscard]] int lines() const { return digits[0].extent; }

  [[nodiscard]] int block_points() const {
    int points = 1;
    for (const Digit& digit : digits) points *= digit.extent;
    return points / blocks;
  }

  /// The items of a sweep for each block.
  [[nodiscard]] int items(const Sweep& sweep) const {
    const int count = static_cast<int>(ceil_div(block_points(), digits[sweep.digit].extent));
    return sweep.role == Role::untangle ? count / 2 + lines() : count;
  }
};

}  // namespace gk::fft
