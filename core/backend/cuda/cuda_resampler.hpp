// Chooses, writes and launches the kernels of kernels/resample.cuh.
#pragma once

#include "core/backend/cuda/kernel_library.hpp"
#include "core/volume/resampler.hpp"

namespace gk::cuda {

/// How a kernel reads the taps of points away from the edges.
enum class Reader { interior, box, hardware };

/// Where a kernel's coordinates come from.
enum class Coordinates { one_map, many_maps, table };

std::string resample_source(const volume::Interpolant& source, Reader reader, Coordinates coordinates,
                            DType output);

std::string prefilter_source(const kernels::PrefilterArguments& lines, DType precision);

/// `library` outlives it.
std::unique_ptr<volume::Resampler> make_resampler(std::shared_ptr<Device> device, KernelLibrary& library);

}  // namespace gk::cuda
