// Finds the tiling of a pass that the cost model likes best.
#pragma once

#include <map>

#include "core/fft/passes/tiling.hpp"

namespace gk::fft {

/// Misjudges each candidate's cost by up to a factor of exp(spread), in a way that the seed fixes.
/// Different seeds thus give different plausible plans, for timing against each other.
struct Variation {
  std::uint64_t seed = 0;
  double spread = 0;
};

class TileSearch {
 public:
  TileSearch(const DeviceLimits& limits, Variation variation) : limits_(limits), variation_(variation) {}

  /// Cycles for each point; infinite if no tile fits.
  double estimate(const TileRequest& request);

  /// Searches for these side by side, if there are processors to spare, though not all may be asked for.
  void prepare(std::vector<TileRequest> requests);

  /// The best tiling, laid out.
  const Tiling& choose(const TileRequest& request);

 private:
  DeviceLimits limits_;
  Variation variation_;
  std::map<TileRequest, std::vector<Tiling>> shortlists_;
};

}  // namespace gk::fft
