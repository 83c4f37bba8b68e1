// Chooses, writes and launches the kernels of kernels/resample.cuh.
#pragma once

#include "core/backend/cuda/kernel_library.hpp"
#include "core/volume/resampler.hpp"

namespace gk::cuda {

/// Where the points that it covers are interpolated from.
enum class SampleCache { none, box, texture };

/// Where a kernel's coordinates come from.
enum class Coordinates { one_map, many_maps, table };

std::string resample_source(const volume::Interpolant& source, SampleCache cache, Coordinates coordinates,
                            DType output);

std::string prefilter_source(const kernels::PrefilterArguments& lines, DType precision);

/// `library` outlives it.
std::unique_ptr<volume::Resampler> make_resampler(std::shared_ptr<Device> device, KernelLibrary& library);

}  // namespace gk::cuda
