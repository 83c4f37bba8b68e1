// The order in which a specialised pass folds its results, for the general one to follow. It needs no GPU.
#pragma once

#include "core/backend/cuda/fft/general_tile.hpp"

namespace gk::cuda {

/// The items of the last step, in rounds for so many `threads`; see kernels/general/pass_folding.cuh. Each is
/// its digits or, if the step takes mirror images, its line and its positions. Gaps make the rounds of one
/// length, and have the line kMostTileLines.
std::vector<GeneralTile::Digits> items_in_fold_order(const fft::Pass& pass, int threads);

}  // namespace gk::cuda
