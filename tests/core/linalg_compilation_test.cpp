#include <gtest/gtest.h>

#include "core/backend/cuda/linalg/cuda_engine.hpp"
#include "gpus.hpp"

namespace gk::cuda {
namespace {

TEST(LinalgKernels, CompileForEachGpu) {
  using linalg::Method;
  int turn = 0;
  for (const fft::DeviceLimits& gpu : fft::kGpus) {
    std::optional<Compiler> compiler;
    try {
      compiler.emplace(gpu.architecture, 13000);
    } catch (const std::exception& error) {
      GTEST_SKIP() << error.what();
    }
    const DType type =
        std::array{DType::float32, DType::float64, DType::complex64, DType::complex128}[turn++ % 4];
    for (const std::string& source :
         {transfer_source(DType::float16, type, true), transfer_source(DType::int64, DType::boolean, false),
          addresses_source(), integer_product_source(), krylov_source(Method::cg, type, 3),
          krylov_source(Method::bicgstab, type, 7), krylov_source(Method::gmres, type, 7)}) {
      EXPECT_EQ(compiler->compile(source).substr(1, 3), "ELF");
    }
  }
}

}  // namespace
}  // namespace gk::cuda
