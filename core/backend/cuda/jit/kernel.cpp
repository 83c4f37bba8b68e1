#include "core/backend/cuda/jit/kernel.hpp"

#include "core/backend/cuda/fft/kernel_source.hpp"

namespace gk::cuda {

LoadedModule load_module(const std::shared_ptr<Device>& device, const void* image) {
  const Device::Scope scope(*device);
  const Driver& api = driver();
  Module module = nullptr;
  Result result = api.cuModuleLoadData(&module, image);
  if (result == kErrorOutOfMemory) {
    // Code cannot be put in the memory that gk keeps for arrays.
    device->trim();
    result = api.cuModuleLoadData(&module, image);
  }
  check(result, "load a kernel");
  return {module, [owner = device](Module loaded) {
            owner->clean_up([&](const Driver& calls) {
              const auto unload = [&calls](Module idle) { calls.cuModuleUnload(idle); };
              if (is_capturing(owner->stream())) {
                owner->captures().hold_if_under_way(std::shared_ptr<CUmod_st>(loaded, unload));
              } else {
                calls.cuStreamSynchronize(owner->stream());
                unload(loaded);
              }
            });
          }};
}

Kernel::Kernel(std::shared_ptr<Device> device, std::shared_ptr<Build> build, BlockShape shape)
    : device_(std::move(device)), shape_(shape), build_(std::move(build)) {}

Kernel::Kernel(std::shared_ptr<Device> device, LoadedModule module, const std::string& name, BlockShape shape)
    : device_(std::move(device)), shape_(shape) {
  // Blocks of other shapes share the function.
  adopt(std::move(module), name.c_str(), device_->limits().shared_bytes_per_block);
}

void Kernel::load() const {
  const std::lock_guard lock(mutex_);
  if (is_loaded_) return;
  const RelaxedCapture relaxed(driver());
  adopt(load_module(device_, build_->take().data()), kKernelName, shape_.shared_bytes);
}

void Kernel::adopt(LoadedModule module, const char* name, int shared_bytes) const {
  constexpr int kLargestPortableCluster = 8;
  const Device::Scope scope(*device_);
  const Driver& api = driver();
  check(api.cuModuleGetFunction(&function_, module.get(), name), "find a kernel in its module");
  check(api.cuFuncSetAttribute(function_, kFunctionSharedBytes, shared_bytes),
        "give a kernel its shared memory");
  if (shape_.cluster > kLargestPortableCluster)
    check(api.cuFuncSetAttribute(function_, kFunctionLargeClusters, 1), "allow large clusters");
  module_ = std::move(module);
  is_loaded_ = true;
}

LaunchConfig Kernel::configure(int64_t blocks, Attributes& attributes) const {
  attributes[0] = {kLaunchClusterSize, {static_cast<unsigned>(shape_.cluster), 1, 1}};
  return {{static_cast<unsigned>(blocks), 1, 1},
          {static_cast<unsigned>(shape_.threads), 1, 1},
          static_cast<unsigned>(shape_.shared_bytes),
          device_->stream(),
          attributes.data(),
          shape_.cluster > 1 ? 1U : 0U};
}

bool Kernel::fits() const {
  if (shape_.cluster == 1) return true;
  const Device::Scope scope(*device_);
  Attributes attributes;
  const LaunchConfig config = configure(shape_.cluster, attributes);
  int clusters = 0;
  return driver().cuOccupancyMaxActiveClusters(&clusters, function_, &config) == 0 && clusters > 0;
}

void Kernel::launch(Stream stream, int64_t blocks, const void* arguments, bool overlaps) const {
  if (blocks >= int64_t{1} << 31)
    fail(Status::limit_exceeded, "the array needs ", blocks, " blocks, and a GPU runs at most 2^31 - 1.");
  Attributes attributes;
  LaunchConfig config = configure(blocks, attributes);
  if (overlaps) attributes.at(config.attribute_count++) = {kLaunchOverlaps, {1}};
  config.stream = stream;
  void* parameter = const_cast<void*>(arguments);
  check(driver().cuLaunchKernelEx(&config, function_, &parameter, nullptr), "launch a kernel");
}

}  // namespace gk::cuda
