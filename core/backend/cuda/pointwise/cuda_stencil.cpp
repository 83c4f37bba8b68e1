#include "core/backend/cuda/pointwise/cuda_stencil.hpp"

#include <algorithm>

#include "core/backend/cuda/pointwise/expression_source.hpp"
#include "kernels/common/arguments.cuh"

namespace gk::cuda {
namespace {

using program::count_of;
using program::Stencil;

constexpr int64_t kMostStagedBytes = 48 << 10;

int64_t staged_bytes(const Stencil& stencil, const Extents& tile) {
  int64_t bytes = size_of(stencil.staged.dtype());
  for (std::size_t axis = 0; axis < tile.size(); ++axis)
    bytes *= (tile[axis] - 1) * stencil.steps[axis] + stencil.window[axis];
  return bytes;
}

int64_t tile_count(const Stencil& stencil, const Extents& tile) {
  int64_t count = 1;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) count *= ceil_div(stencil.results[axis], tile[axis]);
  return count;
}

/// It starts as a warp's run of results, and doubles along whichever axis leaves the least to stage in all.
Extents tile_for(const Stencil& stencil, int64_t most) {
  const Extents& results = stencil.results;
  Extents tile(results.size(), 1);
  for (std::size_t axis = tile.size(); axis-- > 0;)
    tile[axis] = std::min(results[axis], ceil_div(fft::kWarp, count_of(tile)));
  for (;;) {
    std::optional<std::pair<int64_t, Extents>> best;
    for (std::size_t axis = tile.size(); axis-- > 0;) {
      Extents larger = tile;
      larger[axis] = std::min(2 * tile[axis], results[axis]);
      const int64_t bytes = staged_bytes(stencil, larger);
      if (larger == tile || count_of(larger) > most || bytes > kMostStagedBytes) continue;
      if (const int64_t cost = bytes * tile_count(stencil, larger); !best || cost < best->first)
        best = {cost, larger};
    }
    if (!best) return tile;
    tile = best->second;
  }
}

}  // namespace

std::optional<TiledStencil> tiled_stencil(const program::Reduce& reduce, const fft::DeviceLimits& limits) {
  constexpr int64_t kFewestResults = 4096;
  constexpr int64_t kMostForAThread = 8;
  // A window is one long run of roundings.
  constexpr int64_t kLargestWindow = 2048;
  if (reduce.rows < kFewestResults || reduce.length > kLargestWindow) return std::nullopt;
  std::optional<Stencil> stencil = find_stencil(reduce);
  if (!stencil || stencil->results.size() > kernels::kMaxStencilAxes ||
      std::ranges::max(stencil->staged.shape) > kLargestNarrow)
    return std::nullopt;
  const int64_t each =
      std::clamp<int64_t>(reduce.rows / kThreads / limits.multiprocessors, 1, kMostForAThread);
  Extents tile = tile_for(*stencil, each * kThreads);
  if (staged_bytes(*stencil, tile) > kMostStagedBytes) return std::nullopt;
  return TiledStencil{*std::move(stencil), std::move(tile)};
}

Launches compile_stencil(KernelLibrary& library, const program::Reduce& reduce, const TiledStencil& tiled) {
  constexpr int64_t kMostTermsUnrolled = 200;
  constexpr int kResident = 2;
  const auto& [stencil, tile] = tiled;
  const DType type = stencil.rest.dtype();
  const int64_t run = stencil.window[stencil.slides.back()];
  const int64_t unroll = std::clamp<int64_t>(kMostTermsUnrolled / std::ssize(stencil.rest.terms), 1, run);
  Words words;
  std::string lambdas = expression_source("staged", stencil.staged, 1, words, Use::by_coordinates);
  lambdas += expression_source("rest", stencil.rest, 1, words, Use::by_coordinates);
  lambdas += "  const Parts<decltype(staged), decltype(rest)> expression{staged, rest};\n";
  const std::string call =
      concat("fold_windows<", fold_type(reduce.reduction, type), ", ", value_type(type), ", ",
             info(stencil.staged.dtype()).kernel_type, ", Stencil<Ints<", join(tile), ">, Ints<",
             join(stencil.window), ">, Ints<", join(stencil.steps), ">, Ints<", join(stencil.slides), ">>, ",
             kThreads, ", ", unroll, ">");
  const auto kernel =
      library.declare(kernel_text("stencil", words, "StencilArguments", lambdas, call, kResident),
                      {kThreads, static_cast<int>(staged_bytes(stencil, tile))});
  kernels::StencilArguments arguments{};
  std::ranges::copy(stencil.results, arguments.extents);
  const Words::Pointer output{offsetof(kernels::StencilArguments, output), reduce.output};
  return {.list = {words.launch(kernel, tile_count(stencil, tile), bytes_of(arguments), {&output, 1})},
          .method = concat("a stencil, in tiles of ", join(tile, " x "))};
}

}  // namespace gk::cuda
