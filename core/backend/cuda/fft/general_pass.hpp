// Describes a planned pass to the general kernel of kernels/general/pass.cuh. It needs no GPU.
#pragma once

#include "core/backend/cuda/fft/tables.hpp"
#include "core/backend/cuda/pointwise/expression_code.hpp"
#include "kernels/general/pass_description.cuh"

namespace gk::cuda {

struct GeneralPass {
  kernels::general::TileShape shape;
  kernels::general::PassDescription description;
  std::vector<kernels::general::Item> items;
  ExpressionCode code;
  BlockShape block;
  /// Of a tile that is too large for one block's shared memory, and so is kept in the device's.
  int64_t tile_bytes = 0;

  /// The description and the items.
  [[nodiscard]] std::vector<std::byte> bytes() const;
};

/// A launch takes the lines of its own axes, and then of `pieces`. `table` gives a
/// table's address on the device.
GeneralPass general_pass(const fft::Pass& pass, const fft::LineAxis& pieces, const program::Chain& chain,
                         const fft::DeviceLimits& limits,
                         const std::function<const void*(const TableSpec&)>& table);

}  // namespace gk::cuda
