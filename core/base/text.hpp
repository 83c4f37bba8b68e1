// Builds messages and generated source. Streams are avoided because they follow the process's locale.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace gk {

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_same_v<Part, bool>) {
    text += part ? "true" : "false";
  } else if constexpr (std::is_integral_v<Part>) {
    text += std::to_string(part);
  } else {
    text += std::string_view(part);
  }
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string text;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) text += separator;
    append(text, part);
    first = false;
  }
  return text;
}

}  // namespace gk
