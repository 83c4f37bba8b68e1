// A pass: one kernel launch, which takes each tile through a chain of loads, its steps, and a chain of
// stores.
#pragma once

#include "core/fft/passes/tiling.hpp"
#include "core/fft/transform.hpp"

namespace gk::fft {

using kernels::LineAxis;

/// One of the functions of kernels/fft/line_maps.cuh and kernels/fft/memory.cuh.
struct Map {
  using Kind = kernels::MapKind;

  Kind kind;
  int64_t size = 0;
  int64_t period = 0;                 // Of `folded`.
  LineKind line = LineKind::complex;  // Of `line`.
};

/// Where a pass reads or writes.
struct Side {
  Operand operand;
  std::array<int64_t, kMaxTileAxes> strides{};
  std::array<int64_t, kMaxTileAxes> extents{1, 1, 1};
  bool padded = false;    // The tile reaches past the extents, and reads zeros there.
  std::vector<Map> maps;  // The one next to memory first.
  bool conjugate = false;
  double scale = 1;
  Fusion fusion;
  bool streaming = false;  // Its lines should be the first to leave the L2 cache.

  [[nodiscard]] Side with(Map map) const {
    Side side = *this;
    side.maps.push_back(map);
    return side;
  }
};

/// Bluestein's convolution of `padded` points, which transforms `length` of them.
struct Convolution {
  int64_t length = 0;
  int64_t padded = 0;
};

struct Pass {
  Side input;
  Side output;
  Side middle;  // At request.turn: the output of one transform, with its maps folded into its strides.
  bool conjugates_after_turn = false;
  std::vector<LineAxis> line_axes;  // The fastest first.
  TileRequest request;
  int64_t twiddles_before = 0;  // The order of the roots between two passes over a long line.
  int64_t twiddles_after = 0;
  Convolution filter;  // For request.convolution.
  double edge_weight = 1;
  int64_t pieces = 1;  // That one launch of it takes.
  Tiling tiling;

  [[nodiscard]] int64_t line_count() const;

  [[nodiscard]] int64_t tile_count() const { return ceil_div(line_count(), tiling.lines()); }

  /// Whether it ends in a reduction, and if so how many of its lines go into each result.
  [[nodiscard]] bool folds() const { return output.fusion.rows > 0; }
  [[nodiscard]] int64_t row_lines() const;

  /// Whether its tile is a convolution that stands for a transform.
  [[nodiscard]] bool is_bluestein() const { return tiling.padded > 0 && !request.convolution; }

  /// The maps of a side, with those that such a convolution adds.
  [[nodiscard]] std::vector<Map> load_maps() const;
  [[nodiscard]] std::vector<Map> store_maps() const;

  /// Whether an offset or a position may not fit 32 bits.
  [[nodiscard]] bool needs_wide_indices() const;

  /// Whether each line would be written just where it was read, if the two sides were one array.
  [[nodiscard]] bool could_work_in_place() const;
};

/// Every `n`-th line of an axis.
LineAxis in_steps_of(const LineAxis& axis, int64_t n);

/// Orders and merges the line axes, and works out the request's traffic and extra work from the sides.
void analyse(Pass& pass);

/// Passes `begin` to `end` are planned for `piece` indices of a batch axis, and repeat along its `extent`.
struct L2Blocking {
  std::size_t begin = 0;
  std::size_t end = 0;
  int64_t piece = 1;
  int64_t extent = 1;
  /// If the passes are one launch, how many tiles each runs ahead of the last. Otherwise none, and each piece
  /// has launches of its own.
  Extents leads;

  [[nodiscard]] int64_t pieces() const { return ceil_div(extent, piece); }
};

/// Pieces that have launches of their own take turns on this many streams.
constexpr int kBlockingStreams = 2;

struct PassPlan {
  std::vector<Pass> passes;
  std::vector<L2Blocking> blockings;
  int64_t scratch_bytes = 0;  // In all. The ring comes first.
  int64_t piece_scratch_bytes = 0;
  int64_t ring_pieces = kBlockingStreams;  // Piece i has the scratch memory of piece i - ring_pieces.
};

}  // namespace gk::fft
