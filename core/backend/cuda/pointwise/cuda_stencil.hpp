// Reductions over sliding windows, by kernels/pointwise/stencil.cuh.
#pragma once

#include "core/backend/cuda/launch.hpp"
#include "core/schedule/stencil.hpp"

namespace gk::cuda {

struct TiledStencil {
  program::Stencil stencil;
  Extents tile;  // A block's results along each axis.
};

/// None if the reduction is no stencil, or its results are too few to be worth a kernel, or its window is too
/// large.
std::optional<TiledStencil> tiled_stencil(const program::Reduce& reduce, const fft::DeviceLimits& limits);

/// The specialised form.
Launches compile_stencil(KernelLibrary& library, const program::Reduce& reduce, const TiledStencil& tiled);

}  // namespace gk::cuda
