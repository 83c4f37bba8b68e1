// One line of any kind and stride as a list of sweeps. What line_maps.cuh does with functions is done here
// with tables, which cost a short line much less.
#pragma once

#include "core/backend/cpu/sweep_list.hpp"
#include "core/fft/transform.hpp"

namespace gk::cpu {

/// Whether a real DFT of this length is a complex one of its pairs.
inline bool goes_in_pairs(int64_t length) { return length % 2 == 0 && length >= 6; }

/// Whether the lines of `step` are complex, or real ones that go in pairs.
bool is_complex_dft(const fft::Transform& step);

/// Whether the lines of `step` are whole and contiguous, and need no moves before or after their DFT.
bool is_plain_line(const fft::Transform& step);

/// `step` has one axis, of at least 2 points, and a line's offsets fit 32 bits.
template <class T>
SweepList<T> sweeps_for_line(const fft::Transform& step, bool is_streamed = false);

/// For whole lines with a real side.
LineMatrix matrix_for_line(fft::Transform step);

}  // namespace gk::cpu
