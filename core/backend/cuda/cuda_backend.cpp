#include "core/backend/cuda/cuda_backend.hpp"

#include "core/backend/cuda/driver/cuda_timeline.hpp"
#include "core/backend/cuda/fft/kernel_source.hpp"
#include "core/backend/cuda/fft/tuner.hpp"
#include "core/backend/cuda/linalg/cuda_engine.hpp"
#include "core/backend/cuda/memory/host_link.hpp"
#include "core/backend/cuda/memory/pinned_pool.hpp"
#include "core/backend/cuda/pointwise/cuda_ordering.hpp"
#include "core/backend/cuda/pointwise/expression_code.hpp"
#include "core/backend/cuda/resample/cuda_resampler.hpp"

namespace gk::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, const BackendOptions& options)
      : device_(open_device(ordinal, options)),
        library_(device_),
        link_(device_, options.threads),
        name_(concat("cuda:", ordinal)),
        linalg_(*this, device_, library_, options.threads) {}

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const std::string& description() const override { return device_->description(); }
  [[nodiscard]] bool computes_on_host() const override { return false; }
  [[nodiscard]] void* stream() const override { return device_->stream(); }
  Timeline& timeline() override { return timeline_; }

  [[nodiscard]] Device& device() const { return *device_; }

  Allocation allocate(int64_t bytes, Memory memory) override {
    constexpr int64_t kSmallestWorthPinning = 1 << 20;
    if (memory == Memory::device) return device_->allocate(bytes);
    if (memory == Memory::pinned) return PinnedPool::instance().allocate(*device_, bytes);
    // A result past the limit will be streamed, mostly in runs that gain nothing from being pinned.
    Allocation pinned = bytes < kSmallestWorthPinning || bytes > device_->memory_limit()
                            ? nullptr
                            : PinnedPool::instance().allocate_if_worthwhile(*device_, bytes);
    return pinned ? pinned : allocate_host(bytes);
  }

  [[nodiscard]] int64_t allowance() const override { return device_->allowance(); }
  [[nodiscard]] int64_t memory_left() const override { return device_->memory_left(); }

  void check_pointer(const void* data, Memory memory) override {
    const Device::Scope scope(*device_, Device::Debts::left);
    int type = 0;
    const bool known = driver().cuPointerGetAttribute(&type, kPointerMemoryType, device_pointer(data)) == 0;
    // A context that a fault has poisoned knows no address, and should say so.
    if (!known) device_->synchronize();
    if (memory == Memory::pinned) {
      if (!known || type != kMemoryTypeHost) reject("data is not in pinned memory. Wrap it as host memory.");
      return;
    }
    int ordinal = -1;
    if (!known || driver().cuPointerGetAttribute(&ordinal, kPointerDevice, device_pointer(data)) != 0) {
      reject("data is not an address on a GPU. Wrap host memory as host memory.");
    }
    if (type == kMemoryTypeDevice && ordinal != device_->ordinal())
      reject("data is on cuda:", ordinal, ", but the context is on ", name_, ".");
  }

  void copy(const Buffer& input, const Buffer& output) override {
    if (!input.on_host() && !output.on_host()) return copy_on_device(input, output);
    const Buffer& host = input.on_host() ? input : output;
    const Buffer& resident = input.on_host() ? output : input;
    const Layout dense = dense_like(host.layout, host.layout.dtype, host.layout.shape);
    const bool is_alike = is_one_run(loop_over(dense, resident.layout));
    const Buffer staged = is_alike ? resident : allocate_array(dense);
    Exchange exchange;
    (input.on_host() ? exchange.uploads : exchange.downloads).push_back({host, staged});
    if (!is_alike && output.on_host()) copy_on_device(input, staged);
    link_.exchange(exchange);
    // Before the kernel, which may fail to compile, since a pinned array is still being read.
    device_->synchronize();
    if (is_alike || output.on_host()) return;
    copy_on_device(staged, output);
    device_->synchronize();
  }

  void exchange(const Exchange& exchange) override { link_.exchange(exchange); }

  [[nodiscard]] bool fuses() const override { return true; }

  /// The general kernel sorts positions by wide keys, and keeps them apart.
  [[nodiscard]] int64_t least_sorting_bytes() const override { return library_.specialises() ? 0 : 40; }

  std::vector<Step> compile(const program::Statement& statement, const program::ArrayNames& names,
                            int /*threads*/) override {
    driver();
    if (const auto* chain = std::get_if<program::Chain>(&statement)) {
      return compile_chain(device_, library_, *chain, names,
                           chain->measure && library_.specialises()
                               ? fastest_variation(device_, library_, *chain)
                               : fft::Variation{});
    }
    std::vector<Step> steps(1);
    steps[0] = {nullptr, describe(statement, names), arrays_of(statement)};
    const program::Expression& expression = expression_in(statement);
    adopt(steps[0], Forms::make(device_, library_, has_same_bits(expression, library_),
                                program::count_of(expression.shape), [&](Form form) {
                                  Launches launches = launches_for(statement, form);
                                  if (!launches.method.empty())
                                    steps[0].description.insert(steps[0].description.size() - 1,
                                                                "; " + launches.method);
                                  return launches;
                                }));
    return steps;
  }

  std::unique_ptr<Routine> link(Schedule schedule) override { return Forms::link(device_, schedule); }

  volume::Resampler& resampler() override { return *resampler_; }
  linalg::Engine& linalg() override { return linalg_; }

  void synchronize() override { device_->synchronize(); }

  void trim() override {
    device_->trim();
    library_.forget();
    link_.trim();
    PinnedPool::instance().trim(*device_);
  }

 private:
  Launches launches_for(const program::Statement& statement, Form form) {
    if (const auto* map = std::get_if<program::Map>(&statement))
      return compile_map(*device_, library_, *map, form);
    if (const auto* reduce = std::get_if<program::Reduce>(&statement))
      return compile_reduction(*device_, library_, *reduce, form);
    if (const auto* scan = std::get_if<program::Scan>(&statement))
      return compile_scan(*device_, library_, *scan, form);
    return compile_sort(*device_, library_, std::get<program::Sort>(statement), form);
  }

  void copy_on_device(const Buffer& input, const Buffer& output) {
    constexpr int64_t kMostBlocks = 1 << 16;
    const Device::Scope scope(*device_);
    const Loop loop = loop_over(input.layout, output.layout);
    if (is_one_run(loop)) {
      return check(driver().cuMemcpyDtoDAsync(device_pointer(output.data), device_pointer(input.data),
                                              input.layout.bytes(), device_->stream()),
                   "copy on the GPU");
    }
    kernels::CopyArguments arguments{input.data, output.data, count_of(loop), std::ssize(loop), {}};
    for (std::size_t d = 0; d < loop.size(); ++d)
      arguments.axes[d] = {loop[d].extent, loop[d].input_stride, loop[d].output_stride};
    const int64_t bytes = size_of(input.layout.dtype);
    const bool is_long = arguments.count >= int64_t{1} << 32;
    library_
        .either(copy_source(bytes, is_long), {"copies", concat(is_long ? "long_" : "", "copy_", bytes)},
                {kCopyThreads}, true)
        ->launch(std::min(ceil_div(arguments.count, kCopyThreads), kMostBlocks), &arguments);
  }

  std::shared_ptr<Device> device_;
  CudaTimeline timeline_{device_};
  KernelLibrary library_;
  HostLink link_;
  std::string name_;
  std::unique_ptr<volume::Resampler> resampler_ = make_resampler(device_, library_);
  CudaEngine linalg_;
};

}  // namespace

int device_count() { return no_gpu_present() ? 0 : driver().device_count; }

int current_device() {
  int device = 0;
  return driver().cuCtxGetDevice(&device) == 0 ? device : 0;
}

std::string why_no_compiler(int ordinal) {
  try {
    const Compiler compiler(std::make_shared<Device>(ordinal, BackendOptions{})->architecture(),
                            driver().version);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::shared_ptr<Backend> make_backend(int ordinal, const BackendOptions& options) {
  return std::make_shared<CudaBackend>(ordinal, options);
}

Device& device_of(Backend& backend) { return static_cast<CudaBackend&>(backend).device(); }

}  // namespace gk::cuda
