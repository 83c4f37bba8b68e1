#include "core/backend/cuda/fft/fold_order.hpp"

#include "kernels/general/pass_description.cuh"

namespace gk::cuda {
namespace {

using Digits = GeneralTile::Digits;

constexpr Digits kGap{kernels::general::kMostTileLines};

/// The last step's items as Item, in kernels/fft/pass.cuh, and each_frequency(), in real_steps.cuh, count
/// them.
class LastStep {
 public:
  explicit LastStep(const fft::Pass& pass) : tiling_(pass.tiling) {
    const fft::Sweep& sweep = tiling_.sweeps.back();
    const bool mirrors = takes_mirrors(sweep.role);
    if (mirrors) {
      const fft::TileRequest& request = pass.request;
      for (const int dimension : std::span(request.output.order).first(request.axes + 1))
        order_.push_back(dimension);
      wholes_ = {tiling_.lines(), static_cast<int>(request.lengths[0] / 2 + 1),
                 static_cast<int>(request.lengths[1]), static_cast<int>(request.lengths[2])};
    } else {
      order_ = tiling_.orders.back();
      std::ranges::transform(tiling_.digits, wholes_.begin(), &fft::Digit::extent);
    }
    extents_ = wholes_;
    if (tiling_.blocks > 1 && (mirrors ? tiling_.mirrors_are_local() : !sweep.cluster_wide)) {
      dealt_ = mirrors ? tiling_.digits[1].dimension : 1;
      extents_[*dealt_] = static_cast<int>(ceil_div(wholes_[*dealt_], radix_)) * run_;
    }
    for (const int d : order_) count_ *= extents_[d];
  }

  /// How many each block has.
  [[nodiscard]] int share() const { return static_cast<int>(ceil_div(count_, dealt_ ? 1 : tiling_.blocks)); }

  [[nodiscard]] Digits item(int rank, int number) const {
    int rest = dealt_ ? number : rank * share() + number;
    if (number >= share() || rest >= count_) return kGap;
    Digits digits{};
    for (const int d : order_) {
      digits[d] = rest % extents_[d];
      rest /= extents_[d];
    }
    if (!dealt_) return digits;
    int& digit = digits[*dealt_];
    digit = held_at(rank, digit % run_) + digit / run_ * radix_;
    return digit < wholes_[*dealt_] ? digits : kGap;
  }

 private:
  /// As Tile::held_at().
  [[nodiscard]] int held_at(int rank, int place) const {
    if (!is_mirrored_) return rank * run_ + place;
    const int low = rank * (run_ / 2) + place % (run_ / 2);
    return place < run_ / 2 ? low : (low == 0 ? radix_ / 2 : radix_ - low);
  }

  const fft::Tiling& tiling_;
  int radix_ = tiling_.digits[1].extent;
  int run_ = radix_ / tiling_.blocks;
  bool is_mirrored_ = tiling_.mirrors_are_local();
  fft::DigitList order_;  // The fastest first.
  Digits wholes_{};
  Digits extents_{};          // That a block counts through.
  std::optional<int> dealt_;  // The one that a cluster deals out, if each block keeps to its own points.
  int count_ = 1;
};

}  // namespace

std::vector<Digits> items_in_fold_order(const fft::Pass& pass, int threads) {
  const LastStep step(pass);
  const int block = pass.tiling.threads;
  const int cluster = pass.tiling.blocks * block;
  std::vector<Digits> items;
  for (int first = 0; first < cluster; first += threads) {
    for (int done = 0; done < step.share(); done += block) {
      for (int thread = first; thread < first + threads; ++thread)
        items.push_back(thread < cluster ? step.item(thread / block, done + thread % block) : kGap);
    }
  }
  return items;
}

}  // namespace gk::cuda
