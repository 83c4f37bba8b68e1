#include "core/backend/cuda/jit/kernel_library.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "core/backend/cuda/driver/properties.hpp"
#include "core/backend/cuda/jit/shipped_code.hpp"
#include "core/platform/system.hpp"

namespace gk::cuda {
namespace {

Specialising specialising_wanted() {
  const std::string word = platform::environment("GK_SPECIALISE").value_or("background");
  if (word == "always") return Specialising::always;
  if (word == "background") return Specialising::background;
  if (word != "never") reject("GK_SPECIALISE is \"", word, "\". It must be always, background or never.");
  return Specialising::never;
}

void warm_up_compiler(int ordinal) {
  static std::atomic<bool> is_warm = false;
  int device = 0;
  if (is_warm || driver().cuDeviceGet(&device, ordinal) != 0) return;
  try {
    Compiler(properties_of(device).architecture, driver().version).warm_up();
    is_warm = true;
  } catch (const Error&) {
    // KernelLibrary finds the same, and deals with it.
  }
}

}  // namespace

std::shared_ptr<Device> open_device(int ordinal, const BackendOptions& options) {
  // An exit on Windows ends the other threads first.
  if (platform::kWindows || specialising_wanted() != Specialising::background)
    return std::make_shared<Device>(ordinal, options);
  std::future<void> warming = std::async(warm_up_compiler, ordinal);
  auto device = std::make_shared<Device>(ordinal, options);
  warming.get();
  return device;
}

KernelLibrary::KernelLibrary(std::shared_ptr<Device> device)
    : device_(std::move(device)), specialising_(specialising_wanted()) {
  std::string no_compiler = "GK_SPECIALISE is never.";
  try {
    if (specialising_ != Specialising::never)
      toolchain_ = std::make_shared<Toolchain>(device_->architecture(), driver().version);
  } catch (const Error& error) {
    if (error.status() != Status::device_unavailable || specialising_ == Specialising::always) throw;
    no_compiler = error.what();
    specialising_ = Specialising::never;
  }
  if (specialising_ == Specialising::always) return;
  const std::string reason = why_not_general();
  if (reason.empty()) return;
  if (!specialises())
    fail(Status::device_unavailable, no_compiler, "\nThe general kernels cannot stand in, since ", reason);
  specialising_ = Specialising::always;
}

std::string KernelLibrary::why_not_general() {
  constexpr int kOldestArchitecture = 75;
  if (shipped_code().modules.empty()) return "this gk was built without NVRTC.";
  if (device_->architecture() < kOldestArchitecture)
    return concat("they start at sm_", kOldestArchitecture, ".");
  try {
    general_module("copies");
    return "";
  } catch (const Error& error) {
    if (error.status() == Status::out_of_memory) throw;
    return concat("they do not load: ", error.what());
  }
}

bool KernelLibrary::shares_maths_library() const {
  // Their PTX for these has the same arithmetic. test_general_kernels.py has passed on a GPU with the first
  // and the last, and must with a later one before it is added.
  const auto is_alike = [](std::string_view version) {
    constexpr std::array kAlike{"12.1", "12.2", "12.3", "12.4", "12.5", "12.6", "12.8",
                                "12.9", "13.0", "13.1", "13.2", "13.3", "13.4", "13.5"};
    return std::ranges::count(kAlike, version) > 0;
  };
  return compiler().version() == shipped_code().nvrtc_version ||
         (is_alike(compiler().version()) && is_alike(shipped_code().nvrtc_version));
}

std::shared_ptr<const Kernel> KernelLibrary::declare(const std::string& source, BlockShape shape) {
  return kernels_.get(source, [&] {
    return std::make_shared<const Kernel>(device_, std::make_shared<Build>(toolchain_, source), shape);
  });
}

std::shared_ptr<const Kernel> KernelLibrary::get(const std::string& source, BlockShape shape) {
  std::shared_ptr<const Kernel> kernel = declare(source, shape);
  kernel->load();
  return kernel;
}

LoadedModule KernelLibrary::general_module(const std::string& name) {
  return modules_.get(name, [&] { return load_module(device_, shipped_code().modules.at(name)); });
}

std::shared_ptr<const Kernel> KernelLibrary::general(const GeneralName& name, BlockShape shape) {
  return kernels_.get(
      concat(name.module, " ", name.kernel, " ", shape.threads, " ", shape.shared_bytes), [&] {
        const RelaxedCapture relaxed(driver());
        return std::make_shared<const Kernel>(device_, general_module(name.module), name.kernel, shape);
      });
}

std::shared_ptr<const Kernel> KernelLibrary::either(const std::string& source, const GeneralName& name,
                                                    BlockShape shape, bool same_bits) {
  const bool is_general = !specialises() || (same_bits && specialising_ == Specialising::background);
  return is_general ? general(name, shape) : get(source, shape);
}

void KernelLibrary::forget() {
  kernels_.clear();
  modules_.clear();
}

}  // namespace gk::cuda
