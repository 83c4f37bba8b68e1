// What the host writes for the general kernel of a pass.
//
// It has the digits, sweeps and maps of the specialised kernel, and so the same arithmetic. The stages of a
// sweep are steps, which hand their points on through the tile. What the specialised kernel has as constants,
// where each item's points are, is in a table for each step.
#pragma once

#include "kernels/common/divisor.cuh"
#include "kernels/fft/line_kind.cuh"
#include "kernels/fft/roots.cuh"
#include "kernels/general/expression_code.cuh"

namespace gk::kernels::general {

constexpr int kLargestUnrolledPrime = 13;
constexpr int kMostPassSteps = 32;
constexpr int kMostTileLines = 256;

template <class T>
constexpr int kLargestPrimeRadix = sizeof(T) == 4 ? 61 : 37;

// The table of a larger prime has a row of its roots for each pair of results, filled up to a multiple of
// this.
constexpr int kPrimeRootGroup = 4;

// As many as leave the largest butterfly its registers. They are also all that a multiprocessor holds.
template <class T>
constexpr unsigned kMostPassThreads = sizeof(T) == 4 ? 512 : 256;

/// The first of the points that a thread takes together, or a frequency and its mirror image.
struct alignas(16) Item {
  int from;  // In the step's source. It is a slot of the tile, or an element from the start of the line.
  int to;    // The same in its destination, or the slot of the mirror image.
  unsigned index;  // The position along the first axis, or the place in a table of twiddles or of a filter.
  unsigned line : 9;  // An item that only fills a gap has kMostTileLines.
  unsigned row : 23;  // Counts through the other axes.
};

/// A table of complex numbers, or else the order of roots that are computed.
struct Roots {
  const void* table = nullptr;
  Int64 order = 0;
  RootScales<float> narrow{};
  RootScales<double> wide{};
};

enum class StepKind {
  copy,
  load,
  store,
  radix,
  twiddle_lines,
  filter,
  hand_on,
  preprocess,
  post_and_preprocess,
  postprocess
};

/// Only a copy, an unrolled radix and twiddle_lines reach memory by themselves, where it needs no map. A tile
/// that lies in device memory may go through some sweeps a `part` at a time, in shared memory.
enum class Space { tile, input, output, part };

/// The commonest chains of maps over complex values in memory, which have code of their own with 32-bit
/// positions.
enum class QuickChain {
  none,
  spread,  // With a weight of 1 if there is no such map. A store may also keep only the first points.
  chirped_in_tile,    // As spread, and then the chirp of the tile's own line.
  chirped_in_memory,  // The chirp of a long line, and then as spread.
  hermitian,          // A half spectrum, with no other map, for preprocess or postprocess.
};

struct PassStep {
  StepKind kind = StepKind::load;
  int radix = 1;  // The points of an item.
  unsigned first_item = 0;
  unsigned item_count = 0;
  Item apart{};  // From each point of an item to the next.
  Space source = Space::tile;
  Space destination = Space::tile;
  bool conjugates_input = false;
  bool scales_output = false;
  bool twiddles_before = false;
  bool twiddles_after = false;
  bool conjugates = false;  // Of twiddle_lines, before and after.
  bool waits = false;       // For the other threads, as the first step of a sweep does.
  QuickChain quick = QuickChain::none;
  int weight = 1;  // These two are the sizes of a quick chain's maps.
  int count = 0;
  Roots roots;
  const void* more_roots = nullptr;  // Those within a prime's butterfly, or a chirp.
  Int64 phase_entries = 0;           // Of a filter.
};

// The maps that a side may have, in the only order in which it may have them, from memory to the tile.
constexpr int kLevels = 8;

constexpr MapKind map_at(int level, bool loads) {
  constexpr MapKind kLoads[kLevels] = {MapKind::line,    MapKind::pairs,  MapKind::preprocessed,
                                       MapKind::chirped, MapKind::spread, MapKind::preprocessed,
                                       MapKind::chirped, MapKind::first};
  constexpr MapKind kStores[kLevels] = {MapKind::line,   MapKind::pairs,   MapKind::half_spectrum,
                                        MapKind::folded, MapKind::chirped, MapKind::spread,
                                        MapKind::first,  MapKind::chirped};
  return loads ? kLoads[level] : kStores[level];
}

struct LineMap {
  Int64 size = 0;
  Int64 period = 0;
  Roots roots;
};

struct SideDescription {
  DType type = DType::complex64;
  int width = 1;    // Of an expression; see unpacked().
  Int64 code = -1;  // Where an expression's starts.
  LineKind line = LineKind::complex;
  unsigned levels = 0;  // A bit for each map that it has.
  LineMap maps[kLevels];
};

/// See pass_folding.cuh.
struct FoldDescription {
  program::Reduction reduction{};
  DType type{};
  DType sized_as{};          // A type that is as large as a state.
  unsigned first_state = 0;  // In shared memory.
  unsigned threads = 0;      // These two are the specialised kernel's.
  unsigned blocks = 0;
};

/// What a block needs at once, and so finds in the launch's argument.
struct TileShape {
  int axes = 1;
  unsigned lengths[kMaxTileAxes] = {1, 1, 1};
  Divisor rows_in_plane;
  unsigned lines = 1;
  unsigned slots = 0;
  unsigned threads = 0;
  int line_axis_count = 0;
  int step_count = 0;
};

struct PassDescription {
  PassStep steps[kMostPassSteps];
  SideDescription input;
  SideDescription middle;
  SideDescription output;
  FoldDescription fold;
  LineAxis line_axes[kMaxLineAxes + 1];  // The last may count the pieces of a blocked batch.

  /// They follow the description.
  [[nodiscard]] GK_INLINE const Item* items() const { return reinterpret_cast<const Item*>(this + 1); }
};

// The argument has the line axes too, if there are no more than this.
constexpr int kLineAxesAtHand = 4;
using PassValues = PassArguments<kLineAxesAtHand>;

struct PassLaunch {
  const PassDescription* description;
  void* tiles;  // One for each block, if a tile is too large for shared memory.
  Int64 middle_first;
  Int64 tile_count;
  TileShape shape;
  PassValues pass;  // Its tables are not used.
};

struct GeneralPassArguments : CodeArguments, PassLaunch {};
static_assert(sizeof(GeneralPassArguments) <= 4096, "older drivers take no more");

// Shared memory has this much for where each of a tile's lines is, then a copy of the steps, the tile, and
// any states of a fold.
constexpr int kLineBytes = 96;

}  // namespace gk::kernels::general
