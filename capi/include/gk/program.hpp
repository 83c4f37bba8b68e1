// program.h for C++17, in the manner of gk.hpp.
#ifndef GK_PROGRAM_HPP
#define GK_PROGRAM_HPP

#include "gk/gk.hpp"

namespace gk {
inline namespace v1 {

class Program : public detail::Handle<gk_program, gk_program_retain, gk_program_release> {
 public:
  using Value = std::int32_t;
  using Values = std::vector<Value>;
  using Axes = std::vector<std::int32_t>;

  explicit Program(const Context& context) { check(gk_program_create(context.get(), receive())); }

  Value input(gk_dtype dtype, const Shape& shape) {
    return query<Value>(gk_program_input, dtype, detail::count(shape), shape.data());
  }
  Value constant(const Buffer& buffer) { return query<Value>(gk_program_constant, buffer.get()); }
  Value index(std::int64_t length) { return query<Value>(gk_program_index, length); }
  Value apply(gk_operation operation, const Values& operands) {
    return query<Value>(gk_program_apply, operation, detail::count(operands), operands.data());
  }
  Value cast(Value operand, gk_dtype dtype) { return query<Value>(gk_program_cast, operand, dtype); }
  Value view(Value operand, const Shape& shape, const Shape& sources, const Shape& steps,
             const Shape& starts) {
    return query<Value>(gk_program_view, operand, detail::count(shape), shape.data(),
                        detail::optional_list(sources, shape.size(), "sources"),
                        detail::optional_list(steps, shape.size(), "steps"), detail::count(starts),
                        starts.data());
  }
  Value reshape(Value operand, const Shape& shape) {
    return query<Value>(gk_program_reshape, operand, detail::count(shape), shape.data());
  }
  Value concatenate(const Values& operands, std::int32_t axis) {
    return query<Value>(gk_program_concatenate, detail::count(operands), operands.data(), axis);
  }
  Value reduce(gk_reduction reduction, Value operand, const Axes& axes) {
    return query<Value>(gk_program_reduce, reduction, operand, detail::count(axes), axes.data());
  }
  Value transform(gk_fft_kind kind, Value operand, const Axes& axes, const Shape& lengths = {},
                  gk_fft_options options = {}) {
    options.struct_size = sizeof options;
    return query<Value>(gk_program_transform, kind, operand, detail::count(axes), axes.data(),
                        detail::optional_list(lengths, axes.size(), "lengths"), &options);
  }
  Value convolve(Value signal, Value kernel, const Axes& axes, gk_convolution_mode mode = GK_MODE_FULL) {
    return query<Value>(gk_program_convolve, signal, kernel, detail::count(axes), axes.data(), mode);
  }
  Value correlate(Value signal, Value kernel, const Axes& axes, gk_convolution_mode mode = GK_MODE_FULL) {
    return query<Value>(gk_program_correlate, signal, kernel, detail::count(axes), axes.data(), mode);
  }
  void output(Value operand) { check(gk_program_output(get(), operand)); }

  [[nodiscard]] gk_dtype dtype(Value operand) const { return query<gk_dtype>(gk_program_get_dtype, operand); }
  [[nodiscard]] Shape shape(Value operand) const {
    Shape extents(query<std::int32_t>(gk_program_get_rank, operand));
    for (std::int32_t axis = 0; axis < detail::count(extents); ++axis)
      extents[axis] = query<std::int64_t>(gk_program_get_extent, operand, axis);
    return extents;
  }

  /// The inputs and then the outputs.
  void execute(const std::vector<Buffer>& buffers) const {
    std::vector<gk_buffer*> handles;
    handles.reserve(buffers.size());
    for (const Buffer& buffer : buffers) handles.push_back(buffer.get());
    check(gk_program_execute(get(), detail::count(handles), handles.data()));
  }

  [[nodiscard]] std::string describe() const { return query<const char*>(gk_program_describe); }
};

}  // namespace v1
}  // namespace gk

#endif
