// The two ends of a pass that folds its results where another would store them.
#pragma once

#include "kernels/fft/tile.cuh"
#include "kernels/pointwise/folds.cuh"

namespace gk::kernels {

/// The share of this block, where no tile reaches across two rows of results.
template <class Tile, int LineAxes>
GK_INLINE auto share_of_a_row(const PassArguments<LineAxes>& arguments) {
  using Index = typename Tile::Index;
  const unsigned tile = block_index() / Tile::kBlocks;
  const auto row_tiles = static_cast<unsigned>(arguments.fold.row_tiles);
  const auto row_lines = static_cast<Index>(arguments.fold.row_lines);
  const Index start = static_cast<Index>(tile / row_tiles) * row_lines;
  return Share<Index, PassArguments<LineAxes>>{
      arguments, start + static_cast<Index>(tile % row_tiles) * static_cast<Index>(Tile::Extents::at(0)),
      start + row_lines};
}

/// Joins the states of the block's threads in a fixed order, and writes that. general/pass_folding.cuh has
/// the same order.
template <class Fold, class Tile, class Share>
GK_INLINE void finish_fold(const Share& share, typename Fold::State state) {
  using State = typename Fold::State;
  using Index = typename Tile::Index;
  const unsigned thread = thread_index(Tile::kThreads);
  auto* const states = static_cast<State*>(shared_memory());
  block_barrier();
  states[thread] = state;
  block_barrier();
  if (thread < kWarp) {
    for (unsigned other = kWarp; other < Tile::kThreads; other += kWarp)
      state = Fold::join(state, states[thread + other]);
    states[thread] = state;
  }
  block_barrier();
  if (thread != 0) return;
  for (unsigned other = 1; other < kWarp; ++other) state = Fold::join(state, states[other]);
  const auto& arguments = share.arguments;
  const Index element = static_cast<Index>(arguments.output_first) + Tile::locate(share, 0).output_offset;
  const unsigned part = block_index() % (static_cast<unsigned>(arguments.fold.row_tiles) * Tile::kBlocks);
  static_cast<State*>(arguments.output)[arguments.fold.state_of(element, part)] = state;
}

}  // namespace gk::kernels
