// From the radices of a tile's axes to its digits, and the order of the sweeps over them.
#pragma once

#include "core/fft/passes/radices.hpp"
#include "core/fft/passes/tiling.hpp"

namespace gk::fft {

/// The axis with the largest stride in the input.
int slowest_axis(const TileRequest& request);

/// The ways to go through these radices, as tilings of one line that have no threads yet.
/// `padded` is the length of the convolution, if there is one.
std::vector<Tiling> sweep_orders(const TileRequest& request, const std::array<Radices, kMaxTileAxes>& radices,
                                 int padded);

}  // namespace gk::fft
