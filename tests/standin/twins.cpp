#include "tests/standin/twins.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "tests/standin/fibres.hpp"
#include "tests/standin/twin_launch.hpp"

namespace gk::standin {
namespace {

KernelEntry entry_of(cuda::Function function) {
  Dl_info info{};
  if (std::getenv("GK_STANDIN_TWIN") == nullptr || dladdr(function, &info) == 0) return nullptr;
  void* library = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* entry = dlsym(library, "gk_twin_entry");
  dlclose(library);
  return reinterpret_cast<KernelEntry>(entry);
}

}  // namespace

void* load_twin() {
  static std::atomic<int> serial{0};
  const char* twin = std::getenv("GK_STANDIN_TWIN");
  if (twin == nullptr) return nullptr;
  const std::string copy =
      std::string(twin) + "-" + std::to_string(getpid()) + "-" + std::to_string(serial++);
  std::filesystem::copy_file(twin, copy);
  void* library = dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::filesystem::remove(copy);
  return library;
}

bool is_twin(cuda::Function function) { return entry_of(function) != nullptr; }

bool run_twin(cuda::Function function, void** parameters, const cuda::LaunchConfig& config) {
  const TwinLaunch launch{function, parameters, config.grid, config.block};
  const cuda::LaunchConfig flat{{config.grid[0] * config.grid[1] * config.grid[2], 1, 1},
                                {config.block[0] * config.block[1] * config.block[2], 1, 1}};
  return run_grid(entry_of(function), &launch, flat);
}

}  // namespace gk::standin
