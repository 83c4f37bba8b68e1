#include <windows.h>

#include <system_error>

#include "core/platform/programs.hpp"

namespace gk::platform {
namespace {

std::shared_ptr<void> owned(HANDLE handle) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE) return nullptr;
  return {handle, CloseHandle};
}

/// By the rules of the C runtime: backslashes count only before a quote.
std::wstring quoted(const std::wstring& word) {
  std::wstring text = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t letter : word) {
    if (letter == L'"') text.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, L'\\') + L"\" ";
}

}  // namespace

MappedFile map_file(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return {.error = "it is a folder"};
  const auto size = static_cast<std::size_t>(std::filesystem::file_size(path, error));
  if (error) return {.error = error.message()};
  if (size == 0) return {};
  const auto file = owned(CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                      OPEN_EXISTING, 0, nullptr));
  const auto mapping =
      file ? owned(CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr)) : file;
  const void* pages = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size) : nullptr;
  if (pages == nullptr) return {.error = "Windows error " + std::to_string(GetLastError())};
  return {{pages, UnmapViewOfFile}, {static_cast<const char*>(pages), size}};
}

bool run_program(const std::vector<std::string>& command, const std::filesystem::path& log) {
  std::wstring line;
  for (const std::string& word : command) line += quoted(to_path(word).native());
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const auto output = owned(CreateFileW(log.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                        &inherited, CREATE_ALWAYS, 0, nullptr));
  STARTUPINFOW start{.cb = sizeof start,
                     .dwFlags = STARTF_USESTDHANDLES,
                     .hStdOutput = output.get(),
                     .hStdError = output.get()};
  PROCESS_INFORMATION child{};
  if (CreateProcessW(to_path(command[0]).c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW,
                     nullptr, nullptr, &start, &child) == 0) {
    return false;
  }
  CloseHandle(child.hThread);
  const auto process = owned(child.hProcess);
  DWORD status = 1;
  WaitForSingleObject(process.get(), INFINITE);
  GetExitCodeProcess(process.get(), &status);
  return status == 0;
}

std::filesystem::path library_file(void* library) {
  constexpr DWORD kLongestPath = 32768;
  std::wstring file(kLongestPath, L'\0');
  file.resize(GetModuleFileNameW(static_cast<HMODULE>(library), file.data(), kLongestPath));
  return file;
}

}  // namespace gk::platform
