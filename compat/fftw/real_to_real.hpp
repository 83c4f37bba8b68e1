// FFTW's real-to-real transforms, which may be of another kind along each axis.
#pragma once

#include "compat/common/transform.hpp"

namespace gk::compat::fftw {

enum Kind { kR2hc = 0, kHc2r = 1, kDht = 2, kRedft00 = 3, kRodft00 = 7, kRodft11 = 10 };

/// Whether all axes have one kind, and gk has a plan for it.
bool is_one_cosine_or_sine(const std::vector<int>& kinds);

/// Makes `problem` the DCT or DST that an fftw_r2r_kind names.
void set_cosine_or_sine(Problem& problem, int kind);

/// `kinds` has an fftw_r2r_kind for each axis. With none, the transform is a copy.
Transform real_to_real(const Context& context, Problem problem, const std::vector<int>& kinds);

}  // namespace gk::compat::fftw
