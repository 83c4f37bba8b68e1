// A context's kernels: the general ones that ship with gk, and those that NVRTC specialises from source text.
#pragma once

#include "core/backend/cuda/jit/kernel.hpp"
#include "core/base/lru_cache.hpp"

namespace gk::cuda {

/// When work gets specialised kernels. These are the values of GK_SPECIALISE.
enum class Specialising { always, background, never };

/// A file of kernels/general/modules, and one of its kernels.
struct GeneralName {
  std::string module;
  std::string kernel;
};

/// Opens a GPU. If there will be compilations in the background, NVRTC warms up meanwhile.
std::shared_ptr<Device> open_device(int ordinal, const BackendOptions& options);

class KernelLibrary {
 public:
  /// It fails unless the GPU can have one form or the other.
  explicit KernelLibrary(std::shared_ptr<Device> device);

  [[nodiscard]] Specialising specialising() const { return specialising_; }
  [[nodiscard]] bool specialises() const { return toolchain_ != nullptr; }

  /// Whether exp(), sin() and what else gk takes from NVIDIA's maths library are the same in both forms.
  [[nodiscard]] bool shares_maths_library() const;

  /// A specialised kernel that may not be loaded yet. This and the next three need specialises().
  std::shared_ptr<const Kernel> declare(const std::string& source, BlockShape shape);

  /// A loaded one. Several threads may ask at once, and then compile side by side.
  std::shared_ptr<const Kernel> get(const std::string& source, BlockShape shape);

  [[nodiscard]] const Compiler& compiler() const { return toolchain_->compiler; }
  DiskCache& disk() { return toolchain_->disk; }

  std::shared_ptr<const Kernel> general(const GeneralName& name, BlockShape shape);
  [[nodiscard]] bool has_loaded(const GeneralName& name) { return modules_.contains(name.module); }

  /// For a kernel whose forms take the same argument. Unless they have the `same_bits`, the general one is
  /// only for want of a compiler.
  std::shared_ptr<const Kernel> either(const std::string& source, const GeneralName& name, BlockShape shape,
                                       bool same_bits);

  void forget();

 private:
  static constexpr std::size_t kKernelsKept = 256;

  LoadedModule general_module(const std::string& name);

  /// Empty if the general kernels load on this GPU.
  std::string why_not_general();

  std::shared_ptr<Device> device_;
  Specialising specialising_;
  std::shared_ptr<Toolchain> toolchain_;
  LruCache<std::string, const Kernel> kernels_{kKernelsKept};
  LruCache<std::string, CUmod_st> modules_{kKernelsKept};
};

}  // namespace gk::cuda
