#include "core/volume/volume.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/volume/operands.hpp"

namespace gk::volume {
namespace {

// The modes nearest and grid_constant are prefiltered with this much of their extension, as in SciPy.
constexpr int kMargin = 12;

bool is_resident(Context& context, const Buffer& buffer) {
  return !buffer.on_host() || context.backend().computes_on_host();
}

Buffer allocate_like(Context& context, const Layout& model) {
  return context.allocate(dense_like(model, model.dtype, model.shape), Memory::device);
}

Buffer duplicate(Context& context, const Buffer& buffer) {
  Buffer copy = allocate_like(context, buffer.layout);
  context.copy(buffer, copy);
  return copy;
}

Buffer on_device(Context& context, const Buffer& buffer) {
  return is_resident(context, buffer) ? buffer : duplicate(context, buffer);
}

Buffer on_host(Context& context, const Buffer& buffer) {
  if (buffer.on_host()) return buffer;
  Buffer copy = context.allocate(make_layout(buffer.layout.dtype, buffer.layout.shape), Memory::host);
  context.copy(buffer, copy);
  return copy;
}

/// Has `write` fill `output`, by way of a spare array if the device cannot write to it as it reads.
template <class Write>
void produce(Context& context, const Buffer& output, bool overlaps_input, Write write) {
  if (output.layout.count() == 0) return;
  if (!overlaps_input && is_resident(context, output)) return write(output);
  const Buffer spare = allocate_like(context, output.layout);
  write(spare);
  context.copy(spare, output);
}

/// Converts `input` into the middle of `output`, which it extends or is cropped to.
void convert(Context& context, const Buffer& input, const Buffer& output,
             Boundary boundary = Boundary::nearest, double fill = 0) {
  const auto rank = static_cast<int>(input.layout.shape.size());
  AffineMap map;
  for (int d = 0, axis = kAxes - rank; d < rank; ++d, ++axis) {
    map.matrix[axis][axis] = 1;
    map.offsets[axis] = 0.5 * static_cast<double>(input.layout.shape[d] - output.layout.shape[d]);
  }
  const Interpolant source{samples_of(input, boundary, fill, false), input.layout.dtype, output.layout.dtype,
                           rank};
  context.backend().resampler().transform(source, {&map, 1}, target_of(output, false));
}

/// Filters along the axes from `first_axis` on, after converting or padding the input if `output` differs.
void prefilter(Context& context, Buffer values, const Buffer& output, std::size_t first_axis,
               Boundary boundary, double fill) {
  const Layout& layout = output.layout;
  const bool converts = values.layout.dtype != layout.dtype || values.layout.shape != layout.shape;
  std::size_t steps = layout.shape.size() - first_axis + (converts ? 1 : 0);
  // The steps go back and forth between two arrays, and end in the output.
  const Buffer spare = steps > 1 ? allocate_like(context, layout) : Buffer{};
  const auto next = [&]() -> const Buffer& { return --steps % 2 == 0 ? output : spare; };
  if (converts) {
    const Buffer& to = next();
    convert(context, std::exchange(values, to), to, boundary, fill);
  }
  for (std::size_t axis = first_axis; axis < layout.shape.size(); ++axis) {
    const Buffer& to = next();
    context.backend().resampler().prefilter(lines_of(std::exchange(values, to), to, axis, boundary),
                                            layout.dtype);
  }
}

void skip_margin(const Interpolant& source, double (&offsets)[kAxes]) {
  for (int axis = kAxes - source.rank; axis < kAxes; ++axis) offsets[axis] += source.samples.margin;
}

void check(const Layout& values, const Options& options) {
  if (options.order != 0 && options.order != 1 && options.order != 3)
    reject("order is ", options.order, ", but gk interpolates with orders 0, 1 and 3.");
  check_values(values);
  if (values.count() == 0) reject("the input has shape ", to_string(values.shape), ", and so no values.");
  if (options.stacked && values.shape.size() != kAxes)
    reject("a stack of images has three dimensions, but the input has shape ", to_string(values.shape), ".");
  if (options.precision) require_floating(*options.precision, "a volume's dtype");
  if (options.hardware_filtering && options.precision == DType::float64)
    reject("hardware filtering is for float32 volumes, but float64 was asked for.");
}

}  // namespace

Volume::Volume(std::shared_ptr<Context> context, const Buffer& values, const Options& options)
    : context_(std::move(context)), shape_(values.layout.shape) {
  check(values.layout, options);
  const DType given = values.layout.dtype;
  const DType precision =
      options.precision.value_or(options.hardware_filtering ? DType::float32 : working_type(given));
  const std::size_t first_axis = options.stacked ? 1 : 0;
  const bool filters = options.order == 3 && options.prefilter;
  const bool pads = options.boundary == Boundary::nearest || options.boundary == Boundary::grid_constant;
  const int margin = filters && pads ? kMargin : 0;

  const Buffer resident = on_device(*context_, values);
  if (filters) {
    Extents padded = shape_;
    for (std::size_t d = first_axis; d < padded.size(); ++d) padded[d] += 2 * margin;
    samples_ = context_->allocate(dense_like(resident.layout, precision, padded), Memory::device);
    // SciPy pads an array of integers with integers.
    const bool whole = given >= DType::int8 && given <= DType::uint64;
    prefilter(*context_, resident, samples_, first_axis, options.boundary,
              whole ? std::trunc(options.fill) : options.fill);
  } else if (given != precision && (options.order == 3 || !options.borrow)) {
    samples_ = context_->allocate(dense_like(resident.layout, precision, shape_), Memory::device);
    convert(*context_, resident, samples_);
  } else {
    samples_ = resident.data == values.data && !options.borrow ? duplicate(*context_, values) : resident;
  }

  interpolant_ = {samples_of(samples_, options.boundary, options.fill, options.stacked),
                  samples_.layout.dtype, precision, static_cast<int>(shape_.size() - first_axis),
                  options.order};
  interpolant_.samples.margin = margin;
  if (options.hardware_filtering && options.order > 0 && !options.stacked && fits_texture())
    interpolant_.texture = texture({});
}

void Volume::transform(const Buffer& matrices, const Buffer* origin, const Buffer& output) {
  check_output(output);
  const Buffer host_origin = origin != nullptr ? on_host(*context_, *origin) : Buffer{};
  std::vector<AffineMap> maps =
      read_maps(on_host(*context_, matrices), origin != nullptr ? &host_origin : nullptr, shape_.size(),
                output.layout.shape);
  for (AffineMap& map : maps) skip_margin(interpolant_, map.offsets);
  produce(*context_, output, may_overlap(samples_, output), [&](const Buffer& to) {
    context_->backend().resampler().transform(interpolant_, maps,
                                              target_of(to, matrices.layout.shape.size() == 3));
  });
}

void Volume::sample(const Buffer& coordinates, const Buffer& output) {
  check_output(output);
  require_floating(coordinates.layout.dtype, "the coordinates");
  Extents needed = output.layout.shape;
  needed.insert(needed.begin(), std::ssize(shape_));
  if (coordinates.layout.shape != needed) {
    reject("the coordinates have shape ", to_string(coordinates.layout.shape), ", but a volume of ",
           shape_.size(), " dimensions and an output of shape ", to_string(output.layout.shape), " need ",
           to_string(needed), ".");
  }
  const bool overlaps = may_overlap(samples_, output) || may_overlap(coordinates, output);
  produce(*context_, output, overlaps, [&](const Buffer& to) {
    const Buffer from = on_device(*context_, coordinates);
    for (auto& [points, target] : point_tables(from, to)) {
      skip_margin(interpolant_, points.offsets);
      context_->backend().resampler().sample(interpolant_, points, target);
    }
  });
}

bool Volume::fits_texture() const {
  if (shape_.size() < 2) return false;
  const Extents limits = context_->backend().resampler().texture_limits(shape_.size());
  return std::equal(shape_.begin(), shape_.end(), limits.begin(), limits.end(), std::less_equal<>());
}

int64_t Volume::texture(const TextureMode& mode) {
  if (mode.address >= TextureAddress::wrap && !mode.normalized)
    reject("CUDA wraps or mirrors a texture only if its coordinates are normalized.");
  const std::lock_guard lock(texture_mutex_);
  if (!texture_array_) {
    Backend& backend = context_->backend();
    if (shape_.size() < 2) reject("a texture has two or three dimensions, but the volume has one.");
    if (backend.computes_on_host())
      fail(Status::device_unavailable, "a texture needs a GPU, but the volume is on the CPU.");
    if (!fits_texture()) {
      fail(Status::limit_exceeded, "the volume has shape ", to_string(shape_), ", but a texture on ",
           backend.name(), " is at most ", to_string(backend.resampler().texture_limits(shape_.size())), ".");
    }
    const Layout layout = make_layout(DType::float32, shape_);
    Buffer values = samples_;
    if (values.layout.dtype != layout.dtype || values.layout.shape != shape_ ||
        values.layout.strides != layout.strides) {
      values = context_->allocate(layout, Memory::device);
      convert(*context_, samples_, values);
    }
    texture_array_ =
        backend.resampler().make_texture_array(values, static_cast<float>(interpolant_.samples.fill));
  }
  return texture_array_->texture(mode);
}

void spline_filter(Context& context, const Buffer& input, Boundary boundary, const Buffer& output) {
  const Layout& layout = output.layout;
  check_values(input.layout);
  require_floating(layout.dtype, "a spline's coefficients");
  require_writable(output, "output");
  if (layout.shape != input.layout.shape) {
    reject("the output has shape ", to_string(layout.shape), ", but the input has shape ",
           to_string(input.layout.shape), ".");
  }
  produce(context, output, may_overlap(input, output),
          [&](const Buffer& to) { prefilter(context, on_device(context, input), to, 0, boundary, 0); });
}

}  // namespace gk::volume
