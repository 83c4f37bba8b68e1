// Transforms written in one word, such as "rfft/float32/256x256".
#pragma once

#include "core/fft/transform.hpp"

namespace gk::tools {

/// The transform of all the axes, batched over a leading axis to about `bytes` of input, out of place.
fft::Transform parse_case(const std::string& text, int64_t bytes = int64_t{512} << 20);

std::vector<std::string> split(const std::string& text, char separator);

}  // namespace gk::tools
