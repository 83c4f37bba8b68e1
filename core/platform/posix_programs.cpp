#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/platform/programs.hpp"

namespace gk::platform {

MappedFile map_file(const std::filesystem::path& path) {
  const auto failure = [] { return MappedFile{.error = std::generic_category().message(errno)}; };
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return failure();
  if (!S_ISREG(status.st_mode))
    return {.error = S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a file"};
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return failure();
  void* pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  MappedFile mapped = pages == MAP_FAILED ? failure()
                                          : MappedFile{{pages, [size](void* start) { munmap(start, size); }},
                                                       {static_cast<const char*>(pages), size}};
  close(file);
  return mapped;
}

bool run_program(const std::vector<std::string>& command, const std::filesystem::path& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  int status = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) return false;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::filesystem::path library_file(void* library) {
  link_map* map = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

}  // namespace gk::platform
