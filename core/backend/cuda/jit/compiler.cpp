#include "core/backend/cuda/jit/compiler.hpp"

#include <algorithm>
#include <clocale>
#include <mutex>

#include "core/backend/cuda/driver/library_search.hpp"
#include "core/backend/cuda/fft/kernel_source.hpp"
#include "core/base/hash.hpp"
#include "core/module/formats/names.hpp"
#include "core/platform/programs.hpp"
#include "core/platform/system.hpp"

namespace gk::cuda {
namespace {

constexpr std::array kOptions{"--std=c++17", "--device-as-default-execution-space"};

/// Some versions of NVRTC leave the "C" locale behind: in the process, for its numbers alone, or in the
/// thread. This puts the thread's back, and the process's after the last of the compilations that overlap.
class LocaleKeeper {
 public:
  LocaleKeeper() {
    const std::lock_guard lock(state().mutex);
    if (state().users++ > 0) return;
    for (auto& [category, name] : state().locales) name = std::setlocale(category, nullptr);
  }

  ~LocaleKeeper() {
    platform::set_thread_locale(thread_locale_);
    const std::lock_guard lock(state().mutex);
    if (--state().users > 0) return;
    // Any other locale is one that the program has chosen meanwhile.
    for (const auto& [category, name] : state().locales) {
      if (name != "C" && std::string_view(std::setlocale(category, nullptr)) == "C")
        std::setlocale(category, name.c_str());
    }
  }

  LocaleKeeper(const LocaleKeeper&) = delete;
  LocaleKeeper& operator=(const LocaleKeeper&) = delete;

 private:
  struct State {
    std::mutex mutex;
    int users = 0;
    std::array<std::pair<int, std::string>, 2> locales{{{LC_ALL, ""}, {LC_NUMERIC, ""}}};
  };

  static State& state() {
    static auto* const instance = new State;
    return *instance;
  }

  void* thread_locale_ = platform::thread_locale();
};

/// That architecture if NVRTC has it, or else the first of its family; 0 if it has neither. One in between
/// may be a Jetson's, such as sm_101, whose code runs on nothing else.
int nearest_architecture(const NvrtcApi& api, int architecture) {
  int count = 0;
  api.nvrtcGetNumSupportedArchs(&count);
  std::vector<int> supported(count);
  api.nvrtcGetSupportedArchs(supported.data());
  for (const int wanted : {architecture, architecture / 10 * 10}) {
    if (std::ranges::count(supported, wanted) > 0) return wanted;
  }
  return 0;
}

/// Fills `api`, and says why it will not do, if it will not.
std::string examine(void* library, int architecture, int driver_version, NvrtcApi& api) {
  bool complete = true;
#define GK_RESOLVE(name, ...)                                                             \
  api.name = reinterpret_cast<decltype(api.name)>(platform::find_symbol(library, #name)); \
  complete = complete && api.name != nullptr;
  GK_NVRTC_FUNCTIONS(GK_RESOLVE)
#undef GK_RESOLVE
  int major = 0;
  int minor = 0;
  if (!complete || api.nvrtcVersion(&major, &minor) != 0) return "it is not NVRTC 12 or later";
  if (major > driver_version / 1000) {
    return concat("the driver, which supports CUDA ", driver_version / 1000, ", is too old for NVRTC ", major,
                  ".", minor);
  }
  if (nearest_architecture(api, architecture) == 0)
    return concat("NVRTC ", major, ".", minor, " cannot compile for sm_", architecture);
  return "";
}

[[noreturn]] void fail_to_find(int architecture, int driver_version, const std::string& attempts) {
  // CUDA 12 starts at Maxwell, and CUDA 13 at Turing.
  const bool thirteen = driver_version >= 13000 && architecture >= 75;
  const char* package = thirteen ? "nvidia-cuda-nvrtc" : "nvidia-cuda-nvrtc-cu12";
  if (attempts.find("cannot compile for") == std::string::npos) {
    fail(Status::device_unavailable,
         "NVRTC, which compiles gk's kernels, was not found. Install it with \"pip install ", package,
         "\" or the CUDA toolkit, or set GK_NVRTC to its path. gk tried:", attempts);
  }
  const std::string cure =
      architecture < 50 ? "No NVRTC that gk can use goes below sm_50."
      : architecture < 75
          ? concat("NVRTC 12 is the last that has sm_50 to sm_72: \"pip install ", package, "\".")
          : concat("If there is such a GPU, a newer NVRTC has it: \"pip install --upgrade ", package, "\".");
  fail(Status::device_unavailable, "this machine's NVRTC cannot compile for sm_", architecture, ". ", cure,
       " gk tried:", attempts);
}

}  // namespace

std::vector<std::string_view> split_messages(std::string_view log) {
  std::vector<std::string_view> messages;
  for (std::size_t begin = 0, end = 0; begin < log.size(); begin = end + 2) {
    end = std::min(log.find("\n\n", begin), log.size());
    const std::string_view message = module::trim(log.substr(begin, end - begin));
    if (!message.empty() && !message.starts_with("Remark:")) messages.push_back(message);
  }
  return messages;
}

Compiler::Compiler(int architecture, int driver_version) {
  const std::vector<std::string> names =
      platform::kWindows ? std::vector<std::string>{"nvrtc64_130_0.dll", "nvrtc64_120_0.dll"}
                         : std::vector<std::string>{"libnvrtc.so.13", "libnvrtc.so.12"};
  const FoundLibrary found = find_library({names, "GK_NVRTC", "cuda_nvrtc", [&](void* library) {
                                             return examine(library, architecture, driver_version, api_);
                                           }});
  if (found.handle == nullptr) fail_to_find(architecture, driver_version, found.attempts);
  api_.nvrtcVersion(&major_, &minor_);
  version_ = concat(major_, ".", minor_);
  architecture_ = nearest_architecture(api_, architecture);
  architecture_option_ = concat("--gpu-architecture=sm_", architecture_);
  file_ = platform::library_file(found.handle);
  std::uint64_t headers = 0;
  for (const EmbeddedFile& file : kernel_headers()) headers = hash_bytes(file.text, headers);
  identity_ = concat("nvrtc ", version_, " ", architecture_option_, " ", join(kOptions, " "), " headers ",
                     headers, "\n");
}

std::string Compiler::compile(const std::string& source) const {
  std::vector<std::string> options(kOptions.begin(), kOptions.end());
  options.push_back(architecture_option_);
  if (!source.starts_with(kMayFuse)) options.emplace_back("--fmad=false");
  Compilation made = run("gk_kernel.cu", source, kernel_headers(), options);
  if (made.code.empty())
    fail(Status::compilation_failed, "NVRTC could not compile one of gk's kernels:\n", made.log,
         "\nThe kernel:\n", source);
  return std::move(made.code);
}

void Compiler::warm_up() const {
  std::vector<std::string> options{architecture_option_};
  // The driver's cache would let it skip some of its stages.
  if (std::pair(major_, minor_) >= std::pair(12, 9)) options.emplace_back("--no-cache");
  std::ignore = run("gk_empty.cu", "extern \"C\" __global__ void empty() {}", {}, options);
}

Compilation Compiler::run(const std::string& name, const std::string& source,
                          std::span<const EmbeddedFile> headers,
                          const std::vector<std::string>& options) const {
  const LocaleKeeper locale;
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedFile& file : headers) {
    names.push_back(file.name);
    texts.push_back(file.text.data());
  }
  Program raw = nullptr;
  Result result = api_.nvrtcCreateProgram(&raw, source.c_str(), name.c_str(), static_cast<int>(names.size()),
                                          texts.data(), names.data());
  if (result != 0) fail(Status::compilation_failed, "NVRTC could not start a program (error ", result, ").");
  const auto destroy = [this](Program program) { api_.nvrtcDestroyProgram(&program); };
  const std::unique_ptr<_nvrtcProgram, decltype(destroy)> program(raw, destroy);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    std::string bytes(get_size(raw, &size) == 0 ? size : 0, '\0');
    return !bytes.empty() && get(raw, bytes.data()) == 0 ? bytes : std::string();
  };

  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  result = api_.nvrtcCompileProgram(raw, static_cast<int>(words.size()), words.data());
  Compilation made{"", fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog)};
  std::erase(made.log, '\0');
  if (result == 0) made.code = fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN);
  if (result == 0) (made.code.empty() ? made.code : made.ptx) = fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
  if (made.code.empty() && made.log.empty()) made.log = concat("NVRTC made no code (error ", result, ").");
  return made;
}

}  // namespace gk::cuda
