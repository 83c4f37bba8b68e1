#include "core/backend/cuda/cuda_resampler.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/cuda/texture_array.hpp"
#include "kernels/prefilter.cuh"

namespace gk::cuda {
namespace {

using kernels::AffineMap;
using kernels::kAxes;
using kernels::kMapsPerLaunch;
using kernels::ResampleArguments;
using volume::Interpolant;
using volume::Target;

constexpr int kPrefilterThreads = 128;
constexpr const char* kPreamble = "#include \"resample.cuh\"\nusing namespace gk::kernels;\n";

static_assert(sizeof(ResampleArguments<AffineMap, kMapsPerLaunch>) <= 4096);

/// Along the fastest axis a warp's loads are as many cache lines as a segment is long, so there it is short,
/// and odd to spread them over the banks.
int segment_length(const kernels::PrefilterArguments& lines, DType precision) {
  if (lines.axis == 0) return 9;
  return precision == DType::float32 ? 32 : 16;
}

/// Whether the tiles are cubes, and the taps of nearly all their points lie in a box.
bool fits_box(const Interpolant& source, std::span<const AffineMap> maps, const kernels::Tiling& tiling) {
  if (source.rank != kAxes || source.order == 0) return false;
  const auto is_side = [](int shift) { return 1 << shift == kernels::kCubeSide; };
  const auto row_fits = [&](const double(&row)[kAxes]) {
    const double span = (kernels::kCubeSide - 1) * (std::abs(row[0]) + std::abs(row[1]) + std::abs(row[2]));
    return span + source.order <= kernels::kBoxSide;
  };
  return std::ranges::all_of(tiling.shifts, is_side) && std::ranges::all_of(maps, [&](const AffineMap& map) {
           return std::ranges::all_of(map.matrix, row_fits);
         });
}

/// Makes the axis with the smallest stride the last, along which a box is read.
template <class Arguments>
void put_rows_last(Arguments& arguments) {
  kernels::Samples& samples = arguments.samples;
  for (int d = 0; d < kAxes - 1; ++d) {
    if (std::abs(samples.strides[d]) >= std::abs(samples.strides[kAxes - 1])) continue;
    const auto exchange = [d](auto& values) { std::swap(values[d], values[kAxes - 1]); };
    exchange(samples.strides);
    exchange(samples.axes);
    for (AffineMap& map : arguments.maps) {
      exchange(map.matrix);
      exchange(map.offsets);
    }
  }
}

class CudaResampler final : public volume::Resampler {
 public:
  CudaResampler(std::shared_ptr<Device> device, KernelLibrary& library)
      : device_(std::move(device)), library_(library) {}

  void transform(const Interpolant& source, std::span<const AffineMap> maps, const Target& target) override {
    if (maps.size() == 1) return transform_in_launches<1>(source, maps, target);
    transform_in_launches<kMapsPerLaunch>(source, maps, target);
  }

  void sample(const Interpolant& source, const kernels::PointTable& points, const Target& target) override {
    const ResampleArguments<kernels::PointTable, 1> arguments{
        source.samples, target.grid, tile(target), source.texture, {points}};
    const Reader reader = source.texture != 0 ? Reader::hardware : Reader::interior;
    launch(*kernel(source, reader, Coordinates::table, target), volume::tile_count(arguments.tiling),
           &arguments);
  }

  void prefilter(const kernels::PrefilterArguments& lines, DType precision) override {
    launch(*library_.get(prefilter_source(lines, precision), {kPrefilterThreads}),
           ceil_div(volume::segment_count(lines, segment_length(lines, precision)), kPrefilterThreads),
           &lines);
  }

  [[nodiscard]] Extents texture_limits(std::size_t rank) const override {
    return cuda::texture_limits(*device_, rank);
  }

  std::unique_ptr<volume::TextureArray> make_texture_array(const Buffer& values, float border) override {
    return cuda::make_texture_array(device_, values, border);
  }

 private:
  static kernels::Tiling tile(const Target& target) {
    return volume::tile(target.grid, kernels::kTileShift, 0);
  }

  template <int Maps>
  void transform_in_launches(const Interpolant& source, std::span<const AffineMap> maps,
                             const Target& target) {
    const kernels::Tiling tiling = tile(target);
    Reader reader = fits_box(source, maps, tiling) ? Reader::box : Reader::interior;
    if (source.texture != 0) reader = Reader::hardware;
    const auto compiled =
        kernel(source, reader, Maps == 1 ? Coordinates::one_map : Coordinates::many_maps, target);
    for (int64_t first = 0; first < std::ssize(maps); first += Maps) {
      const int64_t count = std::min<int64_t>(Maps, std::ssize(maps) - first);
      ResampleArguments<AffineMap, Maps> arguments{source.samples, target.grid, tiling, source.texture};
      arguments.output.data = static_cast<std::byte*>(target.grid.data) +
                              first * target.grid.batch_stride * size_of(target.dtype);
      std::copy_n(maps.begin() + first, count, arguments.maps);
      if (reader == Reader::box) put_rows_last(arguments);
      launch(*compiled, volume::tile_count(tiling) * count, &arguments);
    }
  }

  std::shared_ptr<const Kernel> kernel(const Interpolant& source, Reader reader, Coordinates coordinates,
                                       const Target& target) {
    const int64_t shared = reader == Reader::box ? kernels::kBoxElements * size_of(source.precision) : 0;
    return library_.get(resample_source(source, reader, coordinates, target.dtype),
                        {kernels::kResampleThreads, static_cast<int>(shared)});
  }

  void launch(const Kernel& kernel, int64_t blocks, const void* arguments) const {
    const Device::Scope scope(*device_);
    kernel.launch(blocks, arguments);
  }

  std::shared_ptr<Device> device_;
  KernelLibrary& library_;
};

}  // namespace

std::string resample_source(const Interpolant& source, Reader reader, Coordinates coordinates, DType output) {
  constexpr std::array kReaders{"Interior", "Box", "Hardware"};
  constexpr std::array kMaps{"AffineMap, 1", "AffineMap, kMapsPerLaunch", "PointTable, 1"};
  // Fewer blocks leave each thread the registers that its taps need.
  const int resident_blocks = source.precision != DType::float32 ? 4 : (source.order == 3 ? 6 : 8);
  return concat(kPreamble, "using Arguments = ResampleArguments<", kMaps.at(static_cast<int>(coordinates)),
                ">;\n", "GK_KERNEL(kResampleThreads, ", resident_blocks,
                ", Arguments) {\n  resample_tile<Spline<", info(source.stored).kernel_type, ", ",
                info(source.precision).kernel_type, ", ", source.rank, ", ", source.order, ">, ",
                kReaders.at(static_cast<int>(reader)), ", ", info(output).kernel_type, ", ",
                reader == Reader::box, ">(arguments);\n}\n");
}

std::string prefilter_source(const kernels::PrefilterArguments& lines, DType precision) {
  const int length = segment_length(lines, precision);
  const bool short_lines = lines.line.extent <= length + kernels::kPrefilterReach<double>;
  const bool unit_strides = lines.input_strides[lines.axis] == 1 && lines.output_strides[lines.axis] == 1;
  const bool wide = volume::segment_count(lines, length) >= int64_t{1} << 31;
  return concat(kPreamble, "GK_KERNEL(", kPrefilterThreads, ", 1, PrefilterArguments) {\n  prefilter_lines<",
                info(precision).kernel_type, ", ", lines.axis, ", ", length, ", ", short_lines, ", ",
                unit_strides, ", ", wide ? "Int64" : "unsigned", ", ", kPrefilterThreads,
                ">(arguments);\n}\n");
}

std::unique_ptr<volume::Resampler> make_resampler(std::shared_ptr<Device> device, KernelLibrary& library) {
  return std::make_unique<CudaResampler>(std::move(device), library);
}

}  // namespace gk::cuda
