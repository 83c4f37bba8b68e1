#include "capi/src/report.hpp"
#include "core/module/calls.hpp"

using namespace gk;
using namespace gk::capi;
using module::Argument;
using module::Member;

struct gk_module {
  static constexpr std::uint32_t kTag = 0x676b4d44;
  static constexpr const char* kName = "gk_module";
  Handle handle;
  std::shared_ptr<module::Module> module;
};

struct gk_kernel {
  static constexpr std::uint32_t kTag = 0x676b4b4e;
  static constexpr const char* kName = "gk_kernel";
  Handle handle;
  std::shared_ptr<module::Module> module;
  module::Overloads overloads;
  std::string text = overloads.text();
};

struct gk_function {
  static constexpr std::uint32_t kTag = 0x676b464e;
  static constexpr const char* kName = "gk_function";
  Handle handle;
  std::shared_ptr<module::Module> module;
  module::Overloads overloads;
  std::string text = overloads.text();
};

struct gk_arguments {
  static constexpr std::uint32_t kTag = 0x676b4147;
  static constexpr const char* kName = "gk_arguments";
  Handle handle;
  std::vector<Argument> values;
  std::vector<std::unique_ptr<gk_buffer, gk_status(GK_CALL*)(gk_buffer*)>> buffers;
};

namespace {

static_assert(static_cast<int>(Member::kernel) == GK_MEMBER_KERNEL &&
              static_cast<int>(Member::function) == GK_MEMBER_FUNCTION &&
              static_cast<int>(Member::variable) == GK_MEMBER_VARIABLE);
static_assert(static_cast<int>(Status::bad_file) == GK_ERROR_BAD_FILE &&
              static_cast<int>(Status::not_found) == GK_ERROR_NOT_FOUND);

std::optional<int> architecture_of(gk_context* context) {
  Context& owner = *unwrap(context, "context").handle.context;
  if (owner.backend().computes_on_host()) return std::nullopt;
  return module::gpu_of(owner).architecture();
}

module::Overloads find(gk_module* module, const char* name, Member wanted) {
  constexpr std::array kWords{"", "a kernel", "a host function", "a variable"};
  module::Overloads found = unwrap(module, "module").module->find(read_text(name, "name"));
  if (found.member != wanted) {
    fail(Status::not_found, name, " is ", kWords.at(static_cast<int>(found.member)), ", not ",
         kWords.at(static_cast<int>(wanted)), ".");
  }
  return found;
}

template <class Callable>
gk_status find_callable(gk_module* module, const char* name, Member wanted, Callable** callable) {
  return guarded([&] {
    Callable*& created = result(callable, Callable::kName + 3);
    module::Overloads found = find(module, name, wanted);
    created = new Callable{{Callable::kTag, nullptr}, module->module, std::move(found)};
  });
}

std::array<int64_t, 3> read_extents(std::int32_t rank, const int64_t* extents, const char* name) {
  if (rank < 1 || rank > 3) reject("the ", name, " has ", rank, " extents, but must have 1, 2 or 3.");
  if (extents == nullptr) reject(name, " is null.");
  return {extents[0], rank > 1 ? extents[1] : 1, rank > 2 ? extents[2] : 1};
}

std::span<const Argument> read_arguments(const Handle& owner, gk_arguments* arguments) {
  for (const auto& buffer : unwrap(arguments, "arguments").buffers)
    unwrap_in(owner, buffer.get(), "an array");
  return arguments->values;
}

gk_status add(gk_arguments* arguments, Argument argument) {
  return guarded([&] { unwrap(arguments, "arguments").values.push_back(std::move(argument)); });
}

}  // namespace

gk_status GK_CALL gk_module_load(gk_context* context, const char* path, int32_t option_count,
                                 const char* const* options, gk_module** module) {
  return guarded([&] {
    gk_module*& created = result(module, "module");
    auto loaded = module::load_module(platform::to_path(read_text(path, "path")),
                                      read_words(option_count, options), architecture_of(context));
    created = new gk_module{{gk_module::kTag, nullptr}, std::move(loaded)};
  });
}

gk_status GK_CALL gk_module_compile(gk_context* context, const char* source, int32_t option_count,
                                    const char* const* options, gk_module** module) {
  return guarded([&] {
    gk_module*& created = result(module, "module");
    auto compiled = std::make_shared<module::Module>(
        module::make_source(read_text(source, "source"), {}, read_words(option_count, options)),
        architecture_of(context));
    created = new gk_module{{gk_module::kTag, nullptr}, std::move(compiled)};
  });
}

gk_status GK_CALL gk_module_retain(gk_module* module) { return retain(module, "module"); }

gk_status GK_CALL gk_module_release(gk_module* module) { return release(module, "module"); }

gk_status GK_CALL gk_module_inspect(gk_module* module, gk_report** report) {
  return guarded([&] {
    gk_report*& created = result(report, "report");
    module::Report listing;
    unwrap(module, "module").module->describe(listing);
    created = new_report(listing);
  });
}

gk_status GK_CALL gk_module_get_member(gk_module* module, const char* name, gk_member* member) {
  return guarded([&] {
    gk_member& found = result(member, "member");
    found = static_cast<gk_member>(unwrap(module, "module").module->find(read_text(name, "name")).member);
  });
}

gk_status GK_CALL gk_module_find_kernel(gk_module* module, const char* name, gk_kernel** kernel) {
  return find_callable(module, name, Member::kernel, kernel);
}

gk_status GK_CALL gk_module_find_function(gk_module* module, const char* name, gk_function** function) {
  return find_callable(module, name, Member::function, function);
}

gk_status GK_CALL gk_module_find_variable(gk_module* module, gk_context* context, const char* name,
                                          gk_buffer** buffer) {
  return guarded([&] {
    gk_buffer*& created = result(buffer, "buffer");
    const Handle& owner = unwrap(context, "context").handle;
    const module::Overloads found = find(module, name, Member::variable);
    created = new_buffer(owner, module->module->variable(module::gpu_of(*owner.context), found));
  });
}

gk_status GK_CALL gk_kernel_retain(gk_kernel* kernel) { return retain(kernel, "kernel"); }

gk_status GK_CALL gk_kernel_release(gk_kernel* kernel) { return release(kernel, "kernel"); }

gk_status GK_CALL gk_kernel_describe(gk_kernel* kernel, const char** text) {
  return guarded([&] { result(text, "text") = unwrap(kernel, "kernel").text.c_str(); });
}

gk_status GK_CALL gk_kernel_launch(gk_kernel* kernel, gk_context* context, int32_t grid_rank,
                                   const int64_t* grid, int32_t block_rank, const int64_t* block,
                                   int64_t shared_bytes, gk_arguments* arguments) {
  const gk_launch_options options{.struct_size = sizeof options, .shared_bytes = shared_bytes};
  return gk_kernel_launch_with_options(kernel, context, grid_rank, grid, block_rank, block, &options,
                                       arguments);
}

gk_status GK_CALL gk_kernel_launch_with_options(gk_kernel* kernel, gk_context* context, int32_t grid_rank,
                                                const int64_t* grid, int32_t block_rank, const int64_t* block,
                                                const gk_launch_options* options, gk_arguments* arguments) {
  return guarded([&] {
    const gk_launch_options chosen = read_options(options);
    const gk_kernel& target = unwrap(kernel, "kernel");
    const Handle& owner = unwrap(context, "context").handle;
    module::launch(*target.module, target.overloads, *owner.context,
                   {read_extents(grid_rank, grid, "grid"),
                    read_extents(block_rank, block, "block"),
                    chosen.shared_bytes,
                    {chosen.cluster_x, chosen.cluster_y, chosen.cluster_z},
                    chosen.cooperative != 0},
                   read_arguments(owner, arguments));
  });
}

gk_status GK_CALL gk_function_retain(gk_function* function) { return retain(function, "function"); }

gk_status GK_CALL gk_function_release(gk_function* function) { return release(function, "function"); }

gk_status GK_CALL gk_function_describe(gk_function* function, const char** text) {
  return guarded([&] { result(text, "text") = unwrap(function, "function").text.c_str(); });
}

gk_status GK_CALL gk_function_call(gk_function* function, gk_context* context, gk_arguments* arguments,
                                   gk_buffer** result) {
  return guarded([&] {
    gk_buffer*& created = capi::result(result, "result");
    const gk_function& target = unwrap(function, "function");
    const Handle& owner = unwrap(context, "context").handle;
    created = new_buffer(owner, module::call(*target.module, target.overloads, *owner.context,
                                             read_arguments(owner, arguments)));
  });
}

gk_status GK_CALL gk_arguments_create(gk_arguments** arguments) {
  return guarded([&] {
    constexpr std::size_t kUsualCount = 8;
    gk_arguments*& created = result(arguments, "arguments");
    std::unique_ptr<gk_arguments> list(new gk_arguments{{gk_arguments::kTag, nullptr}});
    list->values.reserve(kUsualCount);
    list->buffers.reserve(kUsualCount);
    created = list.release();
  });
}

gk_status GK_CALL gk_arguments_retain(gk_arguments* arguments) { return retain(arguments, "arguments"); }

gk_status GK_CALL gk_arguments_release(gk_arguments* arguments) { return release(arguments, "arguments"); }

gk_status GK_CALL gk_arguments_add_integer(gk_arguments* arguments, int64_t value) {
  return add(arguments, {.kind = Argument::Kind::integer, .integer = value});
}

gk_status GK_CALL gk_arguments_add_real(gk_arguments* arguments, double value) {
  return add(arguments, {.kind = Argument::Kind::real, .real = value});
}

gk_status GK_CALL gk_arguments_add_null(gk_arguments* arguments) { return add(arguments, {}); }

gk_status GK_CALL gk_arguments_add_value(gk_arguments* arguments, gk_dtype dtype, int32_t byte_count,
                                         const uint8_t* bytes) {
  return guarded([&] {
    // CUDA's limit for all of a kernel's parameters.
    constexpr int kLargestValue = 32764;
    Argument value{.kind = Argument::Kind::value};
    if (dtype != 0) value.dtype = read_enum(dtype, DType::boolean, kLastDType, "dtype");
    if (bytes == nullptr) reject("bytes is null.");
    if (byte_count < 1 || byte_count > kLargestValue)
      fail(Status::limit_exceeded, "a value has ", byte_count, " bytes, but must have from 1 to ",
           kLargestValue, ".");
    if (value.dtype && size_of(*value.dtype) != byte_count)
      reject("byte_count is ", byte_count, ", but ", info(*value.dtype).name, " has ", size_of(*value.dtype),
             ".");
    value.bytes.assign(bytes, bytes + byte_count);
    unwrap(arguments, "arguments").values.push_back(std::move(value));
  });
}

gk_status GK_CALL gk_arguments_add_buffer(gk_arguments* arguments, gk_buffer* buffer, gk_array_flags flags) {
  return guarded([&] {
    gk_arguments& list = unwrap(arguments, "arguments");
    const Buffer& array = unwrap(buffer, "buffer").buffer;
    const bool has_records = (flags & GK_ARRAY_OF_RECORDS) != 0;
    if ((flags & ~(GK_ARRAY_READ_ONLY | GK_ARRAY_OF_RECORDS)) != 0)
      reject("flags is ", flags, ", which has an unknown bit.");
    if (has_records && array.layout.dtype != DType::uint8) reject("an array of records must be of GK_UINT8.");
    list.buffers.emplace_back(buffer, gk_buffer_release);
    ++buffer->handle.references;
    // A write to the host is caught afterwards. A caller's own const pointer to the device is taken on trust.
    const bool is_guarded = array.read_only && !array.on_host() && array.owner != nullptr;
    list.values.push_back({.kind = Argument::Kind::array,
                           .array = &array,
                           .is_read_only = (flags & GK_ARRAY_READ_ONLY) != 0 || is_guarded,
                           .has_records = has_records});
  });
}
