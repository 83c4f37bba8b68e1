#include <windows.h>

#include <algorithm>
#include <vector>

#include "core/base/text.hpp"
#include "core/platform/system.hpp"

namespace gk::platform {
namespace {

// The most characters in a path or an environment variable.
constexpr DWORD kLongestText = 32768;

std::string describe_error(DWORD code) {
  if (code == ERROR_MOD_NOT_FOUND) return "it, or a DLL that it needs, was not found (error 126)";
  if (code == ERROR_BAD_EXE_FORMAT) return concat("it is not a ", sizeof(void*) * 8, "-bit DLL (error 193)");
  return concat("Windows error ", code);
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  std::wstring value(kLongestText, L'\0');
  value.resize(GetEnvironmentVariableW(to_path(name).c_str(), value.data(), kLongestText));
  if (value.empty()) return std::nullopt;
  return to_text(value);
}

std::int64_t process_id() { return GetCurrentProcessId(); }

int fork_generation() { return 0; }

void* thread_locale() { return nullptr; }

void set_thread_locale(void* /*locale*/) {}

int processor_count() { return std::max(1, static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS))); }

std::uint64_t address_space() { return std::uint64_t{1} << 47U; }

bool has_memory_limit() {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  return QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr) !=
             0 &&
         (job.BasicLimitInformation.LimitFlags &
          (JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_JOB_MEMORY)) != 0;
}

std::optional<std::uint64_t> available_memory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  if (GlobalMemoryStatusEx(&status) == 0) return std::nullopt;
  return status.ullAvailPhys;
}

std::uint64_t shared_cache_bytes() {
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> parts(bytes /
                                                          sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  if (GetLogicalProcessorInformation(parts.data(), &bytes) == 0) return 0;
  for (const auto& part : parts) {
    if (part.Relationship == RelationCache && part.Cache.Level == 3) return part.Cache.Size;
  }
  return 0;
}

void* allocate_pages(std::size_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
}

void free_pages(void* pages, std::size_t /*bytes*/) { VirtualFree(pages, 0, MEM_RELEASE); }

// Windows gives large pages only to privileged processes.
void prefer_huge_pages(void* /*block*/, std::size_t /*bytes*/) {}

// The heap gives large blocks back as they are freed.
void trim_heap() {}

std::filesystem::path user_cache_folder() { return to_path(environment("LOCALAPPDATA").value_or("")); }

// A folder inherits its parent's access list, and that of LOCALAPPDATA admits its user alone.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    paths.push_back(entry->path());
  return paths;
}

bool make_private_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  return std::filesystem::is_directory(folder, ignored);
}

std::filesystem::path own_folder() {
  // Pinned, because the worker threads run this module's code until the process ends.
  constexpr DWORD kFlags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
  HMODULE module = nullptr;
  if (GetModuleHandleExW(kFlags, reinterpret_cast<LPCWSTR>(&kLongestText), &module) == 0) return {};
  std::wstring file(kLongestText, L'\0');
  file.resize(GetModuleFileNameW(module, file.data(), kLongestText));
  return std::filesystem::path(file).parent_path();
}

Library open_library(const std::string& name) {
  std::filesystem::path path = to_path(name);
  const DWORD flags = path.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0;
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE module = LoadLibraryExW(path.make_preferred().c_str(), nullptr, flags);
  const DWORD error = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  return {module, module == nullptr ? describe_error(error) : ""};
}

Library find_loaded_library(const std::string& name) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, to_path(name).c_str(), &module);
  return {module, module == nullptr ? "not loaded" : ""};
}

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

}  // namespace gk::platform
