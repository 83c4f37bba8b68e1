#include "core/backend/cuda/fft/general_tile.hpp"

#include <bit>

#include "core/backend/cuda/pointwise/expression_source.hpp"
#include "core/fft/passes/tile_layout.hpp"
#include "kernels/general/pass_description.cuh"

namespace gk::cuda {
namespace {

namespace general = kernels::general;

constexpr int64_t kStepBytes = general::kMostPassSteps * sizeof(general::PassStep);

/// Several blocks on a multiprocessor wait for memory at different times.
int64_t lines_for(const fft::TileRequest& request, int64_t line_bytes, int64_t line_count,
                  const fft::DeviceLimits& limits) {
  constexpr int64_t kTileBytes = 32 << 10;
  constexpr int64_t kColumnBytes = 64;  // Of each row.
  const int64_t point = request.point_bytes();
  const int64_t each = line_bytes + general::kLineBytes;
  int64_t lines =
      std::clamp<int64_t>(kTileBytes / line_bytes, 1, ceil_div(line_count, limits.multiprocessors));
  if (request.input.order[0] == fft::kLinesDimension || request.output.order[0] == fft::kLinesDimension)
    lines = round_up(lines, kColumnBytes / point);
  lines = std::min({lines, line_count, int64_t{general::kMostTileLines}});
  while (lines > 1 && lines * each + kStepBytes > limits.shared_bytes_per_block) lines /= 2;
  return lines;
}

/// The count, from a little below `share` up to it, that leaves the fewest threads idle.
int threads_for(const fft::Tiling& tiling, int share) {
  const auto turns = [&](int threads) {
    int64_t points = 0;
    for (const fft::Sweep& sweep : tiling.sweeps)
      points += ceil_div(tiling.items(sweep), threads) * tiling.digits[sweep.digit].extent;
    return points;
  };
  int threads = share;
  while (threads > fft::kWarp && turns(threads - fft::kWarp) == turns(share)) threads -= fft::kWarp;
  return threads;
}

int extent_in_block(const fft::Tiling& tiling, int digit) {
  return tiling.digits[digit].extent / (digit == 1 ? tiling.blocks : 1);
}

int slot_in(const fft::Tiling& tiling, const GeneralTile::Digits& digits) {
  int sum = 0;
  for (int d = 0; d < tiling.digits.size(); ++d) sum += digits[d] * tiling.digits[d].stride;
  return sum;
}

}  // namespace

GeneralTile::GeneralTile(const fft::Pass& pass, int64_t line_count, const fft::DeviceLimits& limits)
    : tiling_(pass.tiling) {
  const fft::TileRequest& request = pass.request;
  tiling_.blocks = tiling_.digits[0].extent = 1;
  for (fft::Sweep& sweep : tiling_.sweeps) sweep.cluster_wide = false;
  const int64_t line_bytes = int64_t{tiling_.block_points()} * request.point_bytes();
  const int64_t lines =
      pass.folds() ? pass.tiling.lines() : lines_for(request, line_bytes, line_count, limits);
  tiling_.digits[0].extent = static_cast<int>(lines);

  const int held = request.is_double ? general::kMostPassThreads<double> : general::kMostPassThreads<float>;
  // A fold has no work for more threads than the specialised kernel's.
  const int most_threads = pass.folds() ? std::min(held, pass.tiling.blocks * pass.tiling.threads) : held;
  const int64_t states = pass.folds() ? 1 + most_threads + pass.tiling.blocks * fft::kWarp : 0;
  const int64_t other_bytes = lines * general::kLineBytes + kStepBytes + states * kStateBytes;
  const int64_t room = limits.shared_bytes_per_block - other_bytes;
  is_shared_ = lines * line_bytes <= room;
  for (int parts = 1; parts <= tiling_.digits[1].extent && parts_ == 0; ++parts) {
    const int64_t bytes = lines * line_bytes / parts;
    if (tiling_.digits[1].extent % parts != 0 || bytes > room) continue;
    part_ = tiling_;
    part_.blocks = parts_ = parts;
    lay_out(request, static_cast<int>(std::min(room, bytes * 9 / 8)), part_);
  }
  if (is_shared_) {
    tiling_ = part_;
  } else {
    lay_out(request, 0, tiling_);
  }

  constexpr int64_t kDriversSharedBytes = 1 << 10;
  constexpr int64_t kMostResident = 8;
  const int64_t block_bytes = slots() * request.point_bytes() + other_bytes + kDriversSharedBytes;
  const int64_t resident =
      std::clamp<int64_t>(std::min(limits.shared_bytes_per_multiprocessor / block_bytes,
                                   ceil_div(ceil_div(line_count, lines), limits.multiprocessors)),
                          1, kMostResident);
  const int share =
      std::min(most_threads, held / static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(resident))));
  tiling_.threads = pass.folds() ? share : threads_for(tiling_, share);
}

int64_t GeneralTile::slots_in(const fft::Tiling& tiling) {
  int64_t slots = 1;
  for (int d = 0; d < tiling.digits.size(); ++d)
    slots += int64_t{extent_in_block(tiling, d) - 1} * tiling.digits[d].stride;
  return slots;
}

std::vector<GeneralTile::Digits> GeneralTile::items(int sweep, std::optional<int> part) const {
  const fft::Tiling& tiling = part ? part_ : tiling_;
  std::vector<Digits> items(tiling.block_points() / tiling.digits[tiling.sweeps[sweep].digit].extent);
  Digits digits{};
  for (Digits& item : items) {
    item = digits;
    item[1] += part.value_or(0) * extent_in_block(tiling, 1);
    for (const int d : tiling.orders[sweep]) {
      if (++digits[d] < extent_in_block(tiling, d)) break;
      digits[d] = 0;
    }
  }
  return items;
}

int GeneralTile::slot(const Digits& digits) const { return slot_in(tiling_, digits); }

int GeneralTile::slot_in_part(Digits digits) const {
  digits[1] %= extent_in_block(part_, 1);
  return slot_in(part_, digits);
}

GeneralTile::Positions GeneralTile::positions(const Digits& digits, Weight weight) const {
  Positions sums{};
  for (int d = 0; d < tiling_.digits.size(); ++d) {
    if (const fft::Digit& digit = tiling_.digits[d]; digit.dimension != fft::kLinesDimension)
      sums[digit.dimension - 1] += int64_t{digits[d]} * digit.*weight;
  }
  return sums;
}

std::vector<int> GeneralTile::slots_along(int axis, Weight weight) const {
  std::vector<fft::Digit> digits;
  std::ranges::copy_if(tiling_.digits, std::back_inserter(digits),
                       [&](const fft::Digit& digit) { return digit.dimension == axis + 1; });
  std::ranges::sort(digits, {}, weight);
  std::vector<int> slots{0};
  for (const fft::Digit& digit : digits) {
    const std::size_t lower = slots.size();
    for (std::size_t i = 0; i < lower * (digit.extent - 1); ++i) slots.push_back(slots[i] + digit.stride);
  }
  return slots;
}

}  // namespace gk::cuda
