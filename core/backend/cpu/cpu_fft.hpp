// Plans and runs transforms on the CPU, one axis a pass.
#pragma once

#include "core/backend/backend.hpp"
#include "core/fft/roots.hpp"

namespace gk::cpu {

Step compile_fft(const fft::Transform& transform, int threads, int64_t workspace_limit);

/// The forward DFT of one contiguous line, into another.
fft::Transform dense_dft(int64_t length, DType dtype);

/// The DFT of a table, in double precision.
std::vector<fft::Root> spectrum_of(std::vector<fft::Root> values);

}  // namespace gk::cpu
