// Places a tile in shared memory, and orders each sweep's threads, so that accesses to device memory
// coalesce and those to shared memory fall in different banks.
#pragma once

#include "core/fft/passes/tiling.hpp"

namespace gk::fft {

/// Sets the digits' strides, and the tiling's orders, shared bytes and conflicts.
/// Padding may take the tile up to `byte_budget` a block.
void lay_out(const TileRequest& request, int byte_budget, Tiling& tiling);

}  // namespace gk::fft
