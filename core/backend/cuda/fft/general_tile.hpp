// The tile that the general kernel holds for a pass, and the items of its sweeps. It needs no GPU.
#pragma once

#include "core/fft/passes/pass.hpp"

namespace gk::cuda {

class GeneralTile {
 public:
  using Weight = int fft::Digit::*;
  using Digits = std::array<int, fft::kMaxDigits>;
  using Positions = std::array<int64_t, fft::kMaxTileAxes>;

  /// It has the pass's digits and sweeps, but lines and threads of its own, and no cluster. A launch has
  /// `line_count` lines.
  GeneralTile(const fft::Pass& pass, int64_t line_count, const fft::DeviceLimits& limits);

  [[nodiscard]] const fft::Tiling& tiling() const { return tiling_; }
  [[nodiscard]] int64_t slots() const { return slots_; }

  /// Otherwise it lies in the device's memory.
  [[nodiscard]] bool is_shared() const { return is_shared_; }

  /// The digits of the first point of each of a sweep's items, in the order of its threads.
  [[nodiscard]] std::vector<Digits> items(int sweep) const;

  [[nodiscard]] int slot(const Digits& digits) const;
  [[nodiscard]] Positions positions(const Digits& digits, Weight weight) const;

  /// The slot of each position along an axis, from that of the first.
  [[nodiscard]] std::vector<int> slots_along(int axis, Weight weight) const;

 private:
  fft::Tiling tiling_;
  int64_t slots_ = 1;
  bool is_shared_ = true;
};

}  // namespace gk::cuda
