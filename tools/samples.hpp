// A timed pass as one line of text, which gk_sweep writes and gk_fit_cost_model reads.
#pragma once

#include <string>

#include "core/fft/passes/tiling.hpp"

namespace gk::tools {

/// The request and the tiling are kept whole, so that old samples serve a model with new features.
struct Sample {
  std::string name;  // Of the case, without spaces.
  double seconds = 0;
  double points = 0;
  fft::TileRequest request;
  fft::Tiling tiling;
  std::string description;
};

std::string to_line(Sample sample);
Sample from_line(const std::string& line);

}  // namespace gk::tools
