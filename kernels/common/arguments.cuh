// What the host passes to a kernel at each launch. Nothing here causes a compilation when it changes.
#pragma once

#include "kernels/common/portability.cuh"

namespace gk::kernels {

constexpr unsigned kWarp = 32;
constexpr int kMaxTileAxes = 3;
constexpr int kPointsRehearsed = 8;  // At once; see Presence.
constexpr int kMapTile = 64;         // The side of a tile of a map that transposes.
constexpr unsigned kMaxPassesAtOnce = 5;
constexpr int kMaxTables = 16;
// An array's 32 axes, the parts of a complex number, and the factors of a long line.
constexpr int kMaxLineAxes = 40;

/// One axis of the set of lines that a pass transforms. A batch axis has strides. An axis that is a factor of
/// a longer line has weights instead, which give positions in that line and the phase of its twiddles.
struct LineAxis {
  Int64 extent = 1;
  Int64 input_stride = 0;
  Int64 output_stride = 0;
  Int64 input_weight = 0;
  Int64 output_weight = 0;
  Int64 phase_weight = 0;
  Int64 middle_stride = 0;  // In the array between two transforms that share the pass.
};

/// For a pass that folds its results. Each row of results has whole tiles to itself, and each block writes
/// one state to the pass's output.
struct FoldArguments {
  Int64 row_lines;
  Int64 row_tiles;
  Int64 row_elements;  // Of the array that is folded.
  Int64 row_states;
  Int64 first_state;  // Within a row.

  /// Where a block's state goes, if it folds that `element` and is block `part` of this launch's for the row.
  [[nodiscard]] GK_INLINE Int64 state_of(Int64 element, Int64 part) const {
    return element / row_elements * row_states + first_state + part;
  }
};

/// A number in the precision of its pass, since even a conversion from double precision is slow on most GPUs.
union Factor {
  double wide;
  float narrow;

  template <class T>
  [[nodiscard]] GK_INLINE T as() const {
    if constexpr (sizeof(T) == sizeof(float)) {
      return narrow;
    } else {
      return wide;
    }
  }
};

/// A kernel declares only the line axes that it has. They come last, so the host passes the same structure
/// to every kernel.
template <int LineAxes>
struct PassArguments {
  const void* input;
  void* output;
  const void* tables[kMaxTables];
  Int64 input_strides[kMaxTileAxes];
  Int64 input_extents[kMaxTileAxes];
  Int64 output_strides[kMaxTileAxes];
  Int64 middle_strides[kMaxTileAxes];
  Int64 input_first;  // Where the pass starts in an array that is an expression, and has no address.
  Int64 output_first;
  Int64 line_count;
  Int64 overlaps;  // See await_earlier_kernels().
  FoldArguments fold;
  Factor input_imaginary_sign;
  Factor output_real_scale;
  Factor output_imaginary_scale;
  Factor middle_real_scale;
  Factor middle_imaginary_scale;
  Factor middle_imaginary_sign;
  Factor edge_weight;
  LineAxis line_axes[LineAxes];
};

/// One of several passes in a launch, which takes a batch in pieces. Its own arguments are the first piece's.
struct PiecewiseArguments {
  Int64 tiles;       // In a piece.
  Int64 lead;        // How many tiles it runs ahead of the last pass.
  Int64 last_lines;  // In the last piece.
  Int64 input_step;  // In elements, from one piece to the next.
  Int64 output_step;
  Int64 middle_step;
};

template <int Passes>
struct TicketArguments {
  unsigned* counts;  // Zeros: the next ticket, and then for each pass and piece the tiles that are done.
  Int64 pieces;
  Int64 ring_pieces;  // 0 unless a pass uses the ring of scratch memory.
  Int64 round_tiles;
  Int64 first_round;
  PiecewiseArguments passes[Passes];
};

struct ClearArguments {
  unsigned* counts;
  Int64 count;
};

/// The addresses, strides and scalars of a kernel's expressions. They come first.
template <int Count>
struct Words {
  Int64 words[Count];
};

struct MapArguments {
  Int64 count;
  Int64 overlaps;  // See await_earlier_kernels().
  Int64 rows;      // The last two extents, for a map that works in tiles.
  Int64 columns;
};

/// Element j of a row is number row * length + j of the expression. Each row is cut into `parts`, and `lanes`
/// threads of a block share one part.
struct ReduceArguments {
  const void* partial_states;  // If given, these are joined, in place of the expression's values.
  void* output;                // States if there are several parts, and otherwise results.
  Int64 rows;
  Int64 length;
  Int64 parts;
  Int64 lanes;
  Int64 lanes_are_adjacent;  // Otherwise adjacent threads take adjacent rows.
  Int64 overlaps;
};

/// For a scatter that adds to the first `places` of `output`.
struct TallyArguments {
  void* output;
  Int64 count;
  Int64 places;
};

constexpr int kMaxStencilAxes = 5;

struct StencilArguments {
  void* output;
  Int64 extents[kMaxStencilAxes];
};

constexpr int kScannedEach = 8;  // Consecutive elements for a thread.
constexpr int kSortedEach = 9;   // An odd number keeps a warp's threads in different banks.

/// A row's elements are `inner` apart. Each row is cut into `parts`, and 2^lane_bits threads share one.
struct ScanArguments {
  void* output;
  void* totals;  // Of each part of each row.
  Int64 only_totals;
  Int64 rows;
  Int64 length;
  Int64 inner;
  Int64 parts;
  Int64 part_length;
  Int64 lane_bits;
  Int64 overlaps;
};

/// One round of a merge sort, which leaves sorted runs of twice `run` values.
struct SortArguments {
  const void* keys;
  const void* positions;
  void* sorted_keys;
  void* sorted_positions;
  void* splits;  // For each tile, how much of the first run comes before it.
  Int64 only_splits;
  Int64 is_last;  // Positions are then 64 bits wide, and their keys are not written.
  Int64 rows;
  Int64 length;
  Int64 run;
  Int64 lane_bits;  // In the first round, 2^lane_bits threads share a row.
  Int64 overlaps;
};

/// The keys that a thread of a radix sort holds, from the size of a key or of a position, whichever is
/// larger.
constexpr int keys_held(Int64 bytes) { return bytes <= 4 ? 16 : 8; }

enum class RadixPhase : Int64 { count, add_up, move };

/// One phase of one round of a radix sort, which orders rows by one byte of their keys.
struct RadixArguments {
  const void* keys;  // None in the first round, which reads the expression.
  const void* positions;
  void* sorted_keys;
  void* sorted_positions;
  void* counts;  // For each row and each value of the byte: that of each tile, and then the total.
  RadixPhase phase;
  Int64 byte;
  Int64 length;
  Int64 tiles;  // In a row.
  Int64 overlaps;
};

struct ChirpArguments {
  void* table;
  Int64 length;
  Int64 count;  // More than the length for the filter's sequence.
  Int64 is_double;
};

struct CopyArguments {
  const void* input;
  void* output;
  Int64 count;
  Int64 rank;
  LineAxis axes[kMaxLineAxes];
};

}  // namespace gk::kernels
