// What reading, building and calling other people's programs asks of the operating system.
// posix_programs.cpp and windows_programs.cpp implement it.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/platform/system.hpp"

namespace gk::platform {

constexpr const char* kLibrarySuffix = kWindows ? ".dll" : ".so";

/// A file's bytes, paged in as they are read: NVIDIA's libraries run to hundreds of megabytes.
struct MappedFile {
  std::shared_ptr<const void> owner;
  std::string_view bytes;
  std::string error;  // Why the file could not be read.
};

MappedFile map_file(const std::filesystem::path& path);

/// Runs a program without a shell, with all its output going to `log`, and says whether it succeeded.
bool run_program(const std::vector<std::string>& command, const std::filesystem::path& log);

/// The file of a loaded library.
std::filesystem::path library_file(void* library);

/// The folders in a variable such as PATH.
inline std::vector<std::filesystem::path> folders_in(const char* variable) {
  std::vector<std::filesystem::path> folders;
  const std::string list = environment(variable).value_or("");
  for (std::size_t begin = 0, end = 0; begin < list.size(); begin = end + 1) {
    end = std::min(list.find(kWindows ? ';' : ':', begin), list.size());
    if (end > begin) folders.push_back(to_path(list.substr(begin, end - begin)));
  }
  return folders;
}

inline bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

}  // namespace gk::platform
