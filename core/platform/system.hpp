// What gk asks of the operating system. posix.cpp and windows.cpp implement it. All text is UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gk::platform {

#ifdef _WIN32
constexpr bool kWindows = true;
#else
constexpr bool kWindows = false;
#endif

/// The variable's value, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

std::int64_t process_id();

/// Grows in the child at each fork after the first call. It is cheap enough to ask on every call.
int fork_generation();

/// The locale of this thread alone, as uselocale() has it. Windows has no such thing.
void* thread_locale();
void set_thread_locale(void* locale);

/// How many processors this process may run on.
int processor_count();

/// The bytes of addresses that this process may use.
std::uint64_t address_space();

/// Whether the system refuses this process more than a set amount of addresses or of data.
bool has_memory_limit();

/// The bytes of memory that programs could still take without swapping, counting what caches files.
std::optional<std::uint64_t> available_memory();

/// Of the level 3 cache that a core has, with its neighbours. It is 0 where the system does not say.
std::uint64_t shared_cache_bytes();

/// Page-aligned memory, in huge pages where the system allows it; null if there is none.
void* allocate_pages(std::size_t bytes);
void free_pages(void* pages, std::size_t bytes);

/// Asks for huge pages in a block of the heap, where the system has them.
void prefer_huge_pages(void* block, std::size_t bytes);

/// Gives the pages of freed memory back to the system, where the allocator would keep them.
void trim_heap();

/// The system's folder for this user's caches; empty if there is none.
std::filesystem::path user_cache_folder();

/// Makes the folder if need be, and says whether this user alone can write in it.
bool make_private_folder(const std::filesystem::path& folder);

/// The paths of what is in a folder; none if it cannot be read.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

/// The folder of the file that holds gk's code.
std::filesystem::path own_folder();

/// A shared library. It stays loaded until the process ends, as NVIDIA's libraries require.
struct Library {
  void* handle = nullptr;
  std::string error;  // Why `handle` is null.
};

/// Opens a path, or a bare name by the system's own search.
Library open_library(const std::string& name);
Library find_loaded_library(const std::string& name);
void* find_symbol(void* library, const char* name);

inline std::filesystem::path to_path(const std::string& text) {
  return std::u8string(text.begin(), text.end());
}

inline std::string to_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace gk::platform
