#include <gtest/gtest.h>

#include "core/backend/cuda/compiler.hpp"
#include "core/backend/cuda/resample_source.hpp"
#include "gpus.hpp"

namespace gk::cuda {
namespace {

TEST(ResamplingKernels, CompileForEachGpu) {
  const auto spline = [](DType stored, DType precision, int rank, int order) {
    return volume::Interpolant{{}, stored, precision, rank, order};
  };
  constexpr DType kSingle = DType::float32;
  const std::array sources{
      resample_source(spline(DType::float64, DType::float64, 3, 1), {Reader::box, 6, 3},
                      Coordinates::many_maps, DType::uint8),
      resample_source(spline(kSingle, kSingle, 2, 3), {Reader::hardware, 7, 3}, Coordinates::table, kSingle),
      prefilter_source({.extents = {100, 100, 1}, .line = kernels::extend(volume::Boundary::mirror, 100)},
                       kSingle)};
  for (const fft::DeviceLimits& gpu : fft::kGpus) {
    std::optional<Compiler> compiler;
    try {
      compiler.emplace(gpu.architecture, 13000);
    } catch (const std::exception& error) {
      GTEST_SKIP() << error.what();
    }
    for (const std::string& source : sources) EXPECT_EQ(compiler->compile(source).substr(1, 3), "ELF");
  }
}

}  // namespace
}  // namespace gk::cuda
