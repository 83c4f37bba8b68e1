// What every C function needs: checks of its arguments, and exceptions turned into statuses.
#pragma once

#include <cstring>
#include <span>

#include "core/buffer/buffer.hpp"
#include "gk/gk.h"

namespace gk::capi {

/// Records the exception that is being handled as this thread's last error.
gk_status report_current_exception() noexcept;

template <class Body>
gk_status guarded(Body body) noexcept {
  try {
    body();
    return GK_OK;
  } catch (...) {
    return report_current_exception();
  }
}

/// The place for a result. It is cleared first, so that a failed call leaves nothing to free.
template <class T>
T& result(T* place, const char* name) {
  if (place == nullptr) reject(name, " is null, but must point to where the result goes.");
  return *place = T{};
}

/// An options struct of any release, as today's.
template <class Options>
Options read_options(const Options* given) {
  // A size past this is not that of a later release, but of a struct that was never set.
  constexpr std::uint32_t kLargestPlausible = 1024;
  Options options{};
  if (given == nullptr) return options;
  const std::uint32_t size = given->struct_size;
  if (size < sizeof size || size > kLargestPlausible)
    reject("options.struct_size is ", size, ". Set it to the sizeof the struct.");
  std::memcpy(&options, given, std::min<std::size_t>(size, sizeof options));
  for (std::size_t i = sizeof options; i < size; ++i) {
    if (reinterpret_cast<const unsigned char*>(given)[i] != 0)
      reject("the options use a field that gk ", gk_version(), " does not have. Upgrade gk.");
  }
  return options;
}

template <class Enum>
Enum read_enum(std::int32_t value, Enum first, Enum last, const char* name) {
  if (value < static_cast<int>(first) || value > static_cast<int>(last)) {
    reject(name, " is ", value, ", but must be from ", static_cast<int>(first), " to ",
           static_cast<int>(last), ".");
  }
  return static_cast<Enum>(value);
}

Memory read_memory(gk_memory memory);

Layout read_layout(gk_dtype dtype, std::int32_t rank, const int64_t* shape, const int64_t* strides);

/// The entry for an axis, which counts from the end if it is negative.
int64_t along_axis(const Extents& values, std::int32_t axis);

}  // namespace gk::capi
