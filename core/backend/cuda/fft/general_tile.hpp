// The tile that the general kernel holds for a pass, and the items of its sweeps. It needs no GPU.
#pragma once

#include <optional>

#include "core/fft/passes/pass.hpp"

namespace gk::cuda {

class GeneralTile {
 public:
  using Weight = int fft::Digit::*;
  using Digits = std::array<int, fft::kMaxDigits>;
  using Positions = std::array<int64_t, fft::kMaxTileAxes>;

  /// It has the pass's digits and sweeps, but threads of its own, lines of its own unless it folds, and no
  /// cluster. A launch has `line_count` lines.
  GeneralTile(const fft::Pass& pass, int64_t line_count, const fft::DeviceLimits& limits);

  [[nodiscard]] const fft::Tiling& tiling() const { return tiling_; }
  [[nodiscard]] int64_t slots() const { return slots_in(tiling_); }

  /// Otherwise it lies in the device's memory.
  [[nodiscard]] bool is_shared() const { return is_shared_; }

  /// Of shared memory: the tile's slots, or else those of one of its parts.
  [[nodiscard]] int64_t shared_slots() const { return parts_ > 0 ? slots_in(part_) : 0; }

  /// A part has a run of the values of digit 1, as a cluster's block does. There may be none.
  [[nodiscard]] int parts() const { return is_shared_ ? 0 : parts_; }

  /// The digits of the first point of each of a sweep's items, in the order of its threads.
  [[nodiscard]] std::vector<Digits> items(int sweep, std::optional<int> part = {}) const;

  [[nodiscard]] int slot(const Digits& digits) const;
  [[nodiscard]] int slot_in_part(Digits digits) const;
  [[nodiscard]] Positions positions(const Digits& digits, Weight weight) const;

  /// The slot of each position along an axis, from that of the first.
  [[nodiscard]] std::vector<int> slots_along(int axis, Weight weight) const;

 private:
  static int64_t slots_in(const fft::Tiling& tiling);

  fft::Tiling tiling_;
  fft::Tiling part_;  // Laid out for shared memory.
  int parts_ = 0;
  bool is_shared_ = true;
};

}  // namespace gk::cuda
