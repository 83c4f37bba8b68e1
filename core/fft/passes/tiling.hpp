// How one pass's tile is cut into digits and dealt out to threads. kernels/fft/tile.cuh has the terms.
#pragma once

#include <algorithm>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "core/base/inline_vector.hpp"
#include "kernels/common/arguments.cuh"

namespace gk::fft {

using kernels::kMaxTileAxes;

constexpr int kWarp = kernels::kWarp;

struct DeviceLimits {
  int architecture = 75;
  int shared_bytes_per_block = 64 << 10;
  int shared_bytes_per_multiprocessor = 64 << 10;
  int threads_per_multiprocessor = 1024;
  int largest_cluster = 1;
  int double_slowdown = 32;   // How many float operations take as long as one on doubles.
  int cache_bytes = 4 << 20;  // Of the L2 cache.
  int multiprocessors = 40;
  double bytes_per_cycle = 5;  // A multiprocessor's share of the memory's bandwidth.
};

/// An H100, for planning where there is no GPU.
constexpr DeviceLimits kHopper{90, 227 << 10, 228 << 10, 2048, 16, 2, 50 << 20, 132, 12.83};

/// A tile's dimensions are its lines, and then its axes.
constexpr int kLinesDimension = 0;

/// How one side of a tile lies in device memory.
struct Traffic {
  std::array<int, kMaxTileAxes + 1> order{};  // The dimensions, smallest stride first.
  int dense = 0;                              // How many of those make one run of memory.
  int bytes = 8;                              // For each point of the tile.
  bool aligned = true;                        // Whether runs start on 32-byte sectors.
  int cached = 0;                             // The percentage that the L2 cache serves.

  auto operator<=>(const Traffic&) const = default;
};

/// Where two transforms share a pass, what lies between them.
enum class Turn {
  none,
  complex,   // The last sweep of one is the first of the other.
  spectrum,  // The half spectrum of real values.
  pairs,     // Real values.
};

/// How the passes of a batch that is blocked for the L2 cache are launched.
enum class Blocking { none, by_pieces, at_once };

/// All that the choice of a tiling depends on.
struct TileRequest {
  bool is_double = false;
  int axes = 1;
  std::array<int64_t, kMaxTileAxes> lengths{1, 1, 1};
  bool convolution = false;  // Forward, multiply and back, where a plain tile only goes forward.
  bool preprocess = false;   // Starts with the step that prepares a packed complex-to-real transform.
  bool interleaves = false;  // Its results are rows of a DCT or DST of type 3; see kernels::drain_step().
  Turn turn = Turn::none;
  bool postprocess = false;  // Ends with the step that finishes a packed real transform.
  int extra_work = 0;        // Instructions a point in the loads, stores and twiddles round the DFT.
  int fetches = 1;           // Values that are read from memory for each point that is loaded.
  int late_fetches = 0;      // The same for each point at the turn or the store.
  int fold_registers = 0;    // For a store that folds.
  int most_lines = 0;        // If not 0, a power of two that the tile's lines must not pass.
  int64_t lines = 0;         // About how many there are; 0 if they fill the GPU many times over.
  Blocking blocking = Blocking::none;
  int threads = 0;  // Of a block, and the blocks on a multiprocessor, for passes that share a launch.
  int resident = 0;
  Traffic input;
  Traffic output;
  Traffic middle;  // At the turn.

  [[nodiscard]] int point_bytes() const { return is_double ? 16 : 8; }
  [[nodiscard]] int64_t points() const { return lengths[0] * lengths[1] * lengths[2]; }
  auto operator<=>(const TileRequest&) const = default;
};

constexpr int kMaxDigits = 12;
constexpr int kMaxSweeps = 18;

using DigitList = InlineVector<int, kMaxDigits>;

struct Digit {
  int dimension = kLinesDimension;
  int extent = 1;
  int input_weight = 0;  // In the position along its axis.
  int output_weight = 0;
  int stride = 0;  // In shared memory.
};

/// A forward sweep takes a digit from the order of positions to that of frequencies, and a backward one
/// returns it.
enum class Role {
  forward,
  backward,
  convolve,  // Forward and at once backward.
  pivot,     // Backward and at once forward.
  // The rest transform no digit.
  copy,
  drain,
  preprocess,
  post_and_preprocess,
  postprocess,
};

/// Whether an item is a frequency and its mirror image.
constexpr bool takes_mirrors(Role role) { return role >= Role::preprocess; }

struct Sweep {
  Role role = Role::forward;
  int digit = 0;
  bool cluster_wide = false;
  int batch = 1;

  [[nodiscard]] bool is_turn() const {
    return role == Role::convolve || role == Role::pivot || role == Role::post_and_preprocess;
  }
};

struct Tiling {
  InlineVector<Digit, kMaxDigits> digits;
  InlineVector<Sweep, kMaxSweeps> sweeps;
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

  /// Whether a cluster deals digit 1 out in pairs of opposite frequencies, so that postprocessing stays in a
  /// block.
  [[nodiscard]] bool mirrors_are_local() const {
    return blocks > 1 && padded == 0 && std::any_of(sweeps.begin(), sweeps.end(), [](const Sweep& sweep) {
             return takes_mirrors(sweep.role);
           });
  }

  /// The weights that give a point's place in device memory where sweep `index` reads it, or else after that.
  [[nodiscard]] int Digit::*weight_at(int index, bool reading) const {
    for (int i = reading ? index - 1 : index; i >= 0; --i) {
      if (sweeps[i].role < Role::copy)
        return sweeps[i].role == Role::forward || sweeps[i].role == Role::pivot ? &Digit::output_weight
                                                                                : &Digit::input_weight;
    }
    return sweeps[0].role == Role::preprocess ? &Digit::output_weight : &Digit::input_weight;
  }

  /// The same for the array at the turn.
  [[nodiscard]] static int Digit::*weight_at_turn(const Sweep& sweep) {
    return sweep.role == Role::pivot ? &Digit::input_weight : &Digit::output_weight;
  }

  [[nodiscard]] int block_points() const {
    int points = 1;
    for (const Digit& digit : digits) points *= digit.extent;
    return points / blocks;
  }

  /// The items of a sweep for each block.
  [[nodiscard]] int items(const Sweep& sweep) const {
    const int count = static_cast<int>(ceil_div(block_points(), digits[sweep.digit].extent));
    if (takes_mirrors(sweep.role)) return count / 2 + lines();
    return sweep.role == Role::drain ? 2 * count : count;
  }
};

}  // namespace gk::fft
