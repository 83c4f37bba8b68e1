#include "core/runtime/program.hpp"

#include <numeric>

#include "capi/src/handles.hpp"
#include "core/graph/composites.hpp"
#include "core/graph/convolution.hpp"
#include "core/graph/random.hpp"
#include "core/graph/rearrangements.hpp"
#include "core/graph/selection.hpp"

using namespace gk;
using namespace gk::capi;
using program::Graph;

struct gk_program {
  static constexpr std::uint32_t kTag = 0x676b5047;
  static constexpr const char* kName = "gk_program";
  Handle handle;
  program::Program program;
};

namespace {

#define GK_SAME_NUMBER(name, c_name, ...) \
  static_assert(static_cast<int>(program::Operation::name) == GK_OP_##c_name);
GK_PUBLIC_OPERATIONS(GK_SAME_NUMBER)
#undef GK_SAME_NUMBER
static_assert(static_cast<int>(program::Reduction::mean) == GK_REDUCE_MEAN);
static_assert(static_cast<int>(program::Distribution::poisson) == GK_RANDOM_POISSON);

program::Program& program_of(gk_program* program) { return unwrap(program, "program").program; }

template <class Change>
gk_status build(gk_program* program, int32_t* value, Change change) {
  return guarded([&] {
    int32_t& made = result(value, "value");
    made = program_of(program).build(change);
  });
}

/// Makes a copy of `program`, for `context` or else for its own, and lets `change` have that.
template <class Change>
gk_status derive(gk_program* program, std::optional<gk_context*> context, gk_program** derived,
                 Change change) {
  return guarded([&] {
    gk_program*& created = result(derived, "derived");
    program::Program& source = program_of(program);
    const std::shared_ptr<Context>& owner =
        (context ? unwrap(*context, "context").handle : program->handle).context;
    std::unique_ptr<gk_program> made(new gk_program{{gk_program::kTag, owner}, program::Program(owner)});
    made->program.copy(source);
    change(made->program);
    created = made.release();
  });
}

template <class T>
std::vector<T> read_list(int32_t count, const T* values, const char* name) {
  if (count < 0 || static_cast<std::size_t>(count) > program::kMaxNodes)
    reject("the count of ", name, " is ", count, ".");
  if (count > 0 && values == nullptr) reject(name, " is null, but must have ", count, " entries.");
  return {values, values + count};
}

std::vector<int> read_axes(int32_t count, const int32_t* axes) {
  if (axes != nullptr || count < 0 || count > GK_MAX_RANK) return read_list(count, axes, "axes");
  std::vector<int> last(count);
  std::iota(last.begin(), last.end(), -count);
  return last;
}

static_assert(static_cast<int>(program::Edge::wrap) == GK_PAD_WRAP);

program::Edge read_edge(gk_pad_mode mode) {
  return read_enum(mode, program::Edge::zero, program::Edge::wrap, "mode");
}

program::Reduction read_reduction(gk_reduction reduction) {
  return read_enum(reduction, program::Reduction::sum, program::Reduction::mean, "reduction");
}

program::Mode read_mode(gk_convolution_mode mode) {
  return read_enum(mode, program::Mode::full, program::Mode::valid, "mode");
}

}  // namespace

gk_status GK_CALL gk_program_create(gk_context* context, gk_program** program) {
  return guarded([&] {
    gk_program*& created = result(program, "program");
    const std::shared_ptr<Context>& owner = unwrap(context, "context").handle.context;
    created = new gk_program{{gk_program::kTag, owner}, program::Program(owner)};
  });
}

gk_status GK_CALL gk_program_retain(gk_program* program) { return retain(program, "program"); }

gk_status GK_CALL gk_program_release(gk_program* program) { return release(program, "program"); }

gk_status GK_CALL gk_program_input(gk_program* program, gk_dtype dtype, int32_t rank, const int64_t* shape,
                                   int32_t* value) {
  return build(program, value, [&](Graph& /*graph*/) {
    const Layout layout = read_layout(dtype, rank, shape, nullptr);
    return program->program.add_input(layout.dtype, layout.shape);
  });
}

gk_status GK_CALL gk_program_constant(gk_program* program, gk_buffer* buffer, int32_t* value) {
  return build(program, value, [&](Graph& /*graph*/) {
    return program->program.add_constant(unwrap_in(program->handle, buffer, "buffer"));
  });
}

gk_status GK_CALL gk_program_index(gk_program* program, int64_t length, int32_t* value) {
  return build(program, value, [&](Graph& graph) { return graph.index(length); });
}

gk_status GK_CALL gk_program_apply(gk_program* program, gk_operation operation, int32_t operand_count,
                                   const int32_t* operands, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return graph.apply(
        read_enum(operation, program::Operation::add, program::kLastPublicOperation, "operation"),
        read_list(operand_count, operands, "operands"));
  });
}

gk_status GK_CALL gk_program_cast(gk_program* program, int32_t operand, gk_dtype dtype, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return graph.cast(operand, read_layout(dtype, 0, nullptr, nullptr).dtype);
  });
}

gk_status GK_CALL gk_program_view(gk_program* program, int32_t operand, int32_t rank, const int64_t* shape,
                                  const int64_t* sources, const int64_t* steps, int32_t start_count,
                                  const int64_t* starts, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    const Extents extents = read_layout(GK_INT8, rank, shape, nullptr).shape;
    if (start_count != std::ssize(graph[operand].shape))
      reject("there are ", start_count, " starts, but the operand has ", graph[operand].shape.size(),
             " dimensions.");
    program::IndexMap map;
    for (const int64_t start : read_list(start_count, starts, "starts"))
      map.push_back({start, Extents(rank)});
    const Extents walked = read_list(rank, sources, "sources");
    const Extents strides = read_list(rank, steps, "steps");
    for (int axis = 0; axis < rank; ++axis) {
      if (walked[axis] < -1 || walked[axis] >= start_count)
        reject("sources[", axis, "] is ", walked[axis], ", but the operand has ", start_count,
               " dimensions.");
      if (walked[axis] >= 0) map[walked[axis]].strides[axis] = strides[axis];
    }
    return graph.view(operand, extents, std::move(map));
  });
}

gk_status GK_CALL gk_program_reshape(gk_program* program, int32_t operand, int32_t rank, const int64_t* shape,
                                     int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return graph.reshape(operand, read_layout(GK_INT8, rank, shape, nullptr).shape);
  });
}

gk_status GK_CALL gk_program_concatenate(gk_program* program, int32_t operand_count, const int32_t* operands,
                                         int32_t axis, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return graph.concatenate(read_list(operand_count, operands, "operands"), axis);
  });
}

gk_status GK_CALL gk_program_pad(gk_program* program, int32_t operand, int32_t rank, const int64_t* before,
                                 const int64_t* after, gk_pad_mode mode, int32_t fill, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    if (rank != std::ssize(graph[operand].shape))
      reject("there are ", rank, " widths, but the operand has ", graph[operand].shape.size(),
             " dimensions.");
    return pad(graph, operand, read_list(rank, before, "before"), read_list(rank, after, "after"),
               read_edge(mode), fill == -1 ? std::nullopt : std::optional(fill));
  });
}

gk_status GK_CALL gk_program_roll(gk_program* program, int32_t operand, int32_t axis_count,
                                  const int32_t* axes, const int64_t* shifts, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return roll(graph, operand, read_axes(axis_count, axes), read_list(axis_count, shifts, "shifts"));
  });
}

gk_status GK_CALL gk_program_fftshift(gk_program* program, int32_t operand, int32_t axis_count,
                                      const int32_t* axes, int32_t inverse, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return fftshift(graph, operand, read_axes(axis_count, axes), inverse != 0);
  });
}

gk_status GK_CALL gk_program_repeat(gk_program* program, int32_t operand, int32_t axis, int64_t repeats,
                                    int32_t* value) {
  return build(program, value, [&](Graph& graph) { return repeat(graph, operand, axis, repeats); });
}

gk_status GK_CALL gk_program_window(gk_program* program, int32_t operand, int32_t axis, int32_t start,
                                    int64_t length, gk_pad_mode mode, int32_t* value) {
  return build(program, value,
               [&](Graph& graph) { return window(graph, operand, axis, start, length, read_edge(mode)); });
}

gk_status GK_CALL gk_program_take(gk_program* program, int32_t operand, int32_t axis, int32_t index_count,
                                  const int32_t* indices, gk_pad_mode mode, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return gather(graph, operand, read_list(index_count, indices, "indices"), axis, read_edge(mode));
  });
}

gk_status GK_CALL gk_program_put(gk_program* program, int32_t operand, int32_t axis, int32_t index_count,
                                 const int32_t* indices, gk_pad_mode mode, int32_t values, int32_t adds,
                                 int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return scatter(graph, operand, read_list(index_count, indices, "indices"), axis, read_edge(mode), values,
                   adds != 0);
  });
}

gk_status GK_CALL gk_program_scan(gk_program* program, gk_reduction reduction, int32_t operand, int32_t axis,
                                  int32_t* value) {
  return build(program, value,
               [&](Graph& graph) { return graph.scan(read_reduction(reduction), operand, axis); });
}

gk_status GK_CALL gk_program_sort(gk_program* program, int32_t operand, int32_t axis, int32_t descends,
                                  int32_t* value) {
  return build(program, value,
               [&](Graph& graph) { return sort(graph, operand, axis, descends != 0, false); });
}

gk_status GK_CALL gk_program_argsort(gk_program* program, int32_t operand, int32_t axis, int32_t descends,
                                     int32_t* value) {
  return build(program, value, [&](Graph& graph) { return sort(graph, operand, axis, descends != 0, true); });
}

gk_status GK_CALL gk_program_search(gk_program* program, int32_t sorted, int32_t operand, int32_t right,
                                    int32_t* value) {
  return build(program, value, [&](Graph& graph) { return search(graph, sorted, operand, right != 0); });
}

gk_status GK_CALL gk_program_random(gk_program* program, gk_distribution distribution, int32_t key,
                                    int32_t first, int32_t parameter, gk_dtype dtype, int32_t rank,
                                    const int64_t* shape, int32_t* value) {
  using program::Distribution;
  return build(program, value, [&](Graph& graph) {
    const Layout layout = read_layout(dtype, rank, shape, nullptr);
    return random(
        graph, read_enum(distribution, Distribution::integers, Distribution::poisson, "distribution"), key,
        first, parameter == -1 ? std::nullopt : std::optional(parameter), layout.dtype, layout.shape,
        [&](double number, DType type) { return program->program.add_number(number, type); });
  });
}

gk_status GK_CALL gk_program_reduce(gk_program* program, gk_reduction reduction, int32_t operand,
                                    int32_t axis_count, const int32_t* axes, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return graph.reduce(read_reduction(reduction), operand, read_axes(axis_count, axes));
  });
}

gk_status GK_CALL gk_program_variance(gk_program* program, int32_t operand, int32_t axis_count,
                                      const int32_t* axes, double correction, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return variance(graph, operand, read_axes(axis_count, axes), correction,
                    [&](double number, DType type) { return program->program.add_number(number, type); });
  });
}

gk_status GK_CALL gk_program_filter(gk_program* program, int32_t operand, int32_t response,
                                    int32_t axis_count, const int32_t* axes, int32_t* value) {
  return build(program, value,
               [&](Graph& graph) { return filter(graph, operand, response, read_axes(axis_count, axes)); });
}

gk_status GK_CALL gk_program_transform(gk_program* program, gk_fft_kind kind, int32_t operand,
                                       int32_t axis_count, const int32_t* axes, const int64_t* lengths,
                                       const gk_fft_options* options, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return graph.transform(operand, read_request(kind, program->program.layout_of(operand), axis_count, axes,
                                                 lengths, read_options(options)));
  });
}

gk_status GK_CALL gk_program_convolve(gk_program* program, int32_t signal, int32_t kernel, int32_t axis_count,
                                      const int32_t* axes, gk_convolution_mode mode, int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    return convolve(graph, signal, kernel, read_axes(axis_count, axes), read_mode(mode));
  });
}

gk_status GK_CALL gk_program_correlate(gk_program* program, int32_t signal, int32_t kernel,
                                       int32_t axis_count, const int32_t* axes, gk_convolution_mode mode,
                                       int32_t* value) {
  return build(program, value, [&](Graph& graph) {
    const std::vector<int> along = read_axes(axis_count, axes);
    return convolve(graph, signal, reflected(graph, kernel, along), along, read_mode(mode));
  });
}

gk_status GK_CALL gk_program_output(gk_program* program, int32_t operand) {
  return guarded([&] { program_of(program).add_output(operand); });
}

gk_status GK_CALL gk_program_vjp(gk_program* program, int32_t input_count, const int32_t* inputs,
                                 int32_t output_count, const int32_t* outputs,
                                 gk_cotangent_convention convention, gk_program** derived) {
  return derive(program, std::nullopt, derived, [&](program::Program& copy) {
    copy.differentiate(read_list(input_count, inputs, "inputs"), read_list(output_count, outputs, "outputs"),
                       read_enum(convention, GK_COTANGENT_ADJOINT, GK_COTANGENT_TRANSPOSE, "convention") ==
                           GK_COTANGENT_TRANSPOSE);
  });
}

gk_status GK_CALL gk_program_batch(gk_program* program, int64_t size, int32_t input_count,
                                   const int32_t* inputs, gk_program** derived) {
  return derive(program, std::nullopt, derived,
                [&](program::Program& copy) { copy.batch(size, read_list(input_count, inputs, "inputs")); });
}

gk_status GK_CALL gk_program_copy(gk_program* program, gk_context* context, gk_program** derived) {
  return derive(program, context, derived, [](program::Program& /*copy*/) {});
}

gk_status GK_CALL gk_program_reads_input(gk_program* program, int32_t input, int32_t* is_read) {
  return guarded([&] { result(is_read, "is_read") = program_of(program).reads(input) ? 1 : 0; });
}

gk_status GK_CALL gk_program_get_dtype(gk_program* program, int32_t operand, gk_dtype* dtype) {
  return guarded(
      [&] { result(dtype, "dtype") = static_cast<gk_dtype>(program_of(program).layout_of(operand).dtype); });
}

gk_status GK_CALL gk_program_get_rank(gk_program* program, int32_t operand, int32_t* rank) {
  return guarded([&] {
    result(rank, "rank") = static_cast<int32_t>(program_of(program).layout_of(operand).shape.size());
  });
}

gk_status GK_CALL gk_program_get_extent(gk_program* program, int32_t operand, int32_t axis, int64_t* extent) {
  return guarded(
      [&] { result(extent, "extent") = along_axis(program_of(program).layout_of(operand).shape, axis); });
}

gk_status GK_CALL gk_program_execute(gk_program* program, int32_t buffer_count, gk_buffer* const* buffers) {
  return guarded([&] {
    gk_program& owner = unwrap(program, "program");
    std::vector<const Buffer*> given;
    const std::vector<gk_buffer*> handles = read_list(buffer_count, buffers, "buffers");
    given.reserve(handles.size());
    for (gk_buffer* buffer : handles) given.push_back(&unwrap_in(owner.handle, buffer, "a buffer"));
    owner.program.execute(given);
  });
}

gk_status GK_CALL gk_program_describe(gk_program* program, const char** text) {
  return guarded([&] { result(text, "text") = program_of(program).describe(); });
}

gk_status GK_CALL gk_program_specialise(gk_program* program) {
  return guarded([&] { program_of(program).specialise(); });
}
