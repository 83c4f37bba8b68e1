#include "core/backend/cuda/fft/general_tile.hpp"

#include <bit>

#include "core/fft/passes/tile_layout.hpp"
#include "kernels/general/pass_description.cuh"

namespace gk::cuda {
namespace {

namespace general = kernels::general;

int64_t knob(const char* name, int64_t value) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : value;
}  // KNOB

constexpr int64_t kStepBytes = general::kMostPassSteps * sizeof(general::PassStep);

/// Several blocks on a multiprocessor wait for memory at different times.
int64_t lines_for(const fft::TileRequest& request, int64_t line_bytes, int64_t line_count,
                  const fft::DeviceLimits& limits) {
  const int64_t kTileBytes = knob("X_TILE", 32) << 10;
  const int64_t kColumnBytes = knob("X_COLUMN", 64);
  const int64_t point = request.point_bytes();
  const int64_t each = line_bytes + general::kLineBytes;
  int64_t lines =
      std::clamp<int64_t>(kTileBytes / line_bytes, 1, ceil_div(line_count, limits.multiprocessors));
  if (request.input.order[0] == fft::kLinesDimension || request.output.order[0] == fft::kLinesDimension) {
    lines = round_up(lines, kColumnBytes / point);
  }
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

}  // namespace

GeneralTile::GeneralTile(const fft::Pass& pass, int64_t line_count, const fft::DeviceLimits& limits)
    : tiling_(pass.tiling) {
  const fft::TileRequest& request = pass.request;
  tiling_.blocks = tiling_.digits[0].extent = 1;
  for (fft::Sweep& sweep : tiling_.sweeps) sweep.cluster_wide = false;
  const int64_t line_bytes = int64_t{tiling_.block_points()} * request.point_bytes();
  const int64_t lines = lines_for(request, line_bytes, line_count, limits);
  tiling_.digits[0].extent = static_cast<int>(lines);

  const int64_t room = limits.shared_bytes_per_block - lines * general::kLineBytes - kStepBytes;
  is_shared_ = lines * line_bytes <= room;
  lay_out(request, is_shared_ ? static_cast<int>(std::min(room, lines * line_bytes * 9 / 8)) : 0, tiling_);
  for (const fft::Digit& digit : tiling_.digits) slots_ += int64_t{digit.extent - 1} * digit.stride;

  constexpr int64_t kDriversSharedBytes = 1 << 10;
  const int64_t kMostResident = std::min<int64_t>(knob("X_RESIDENT", 4), 8);
  const int64_t block_bytes =
      slots_ * request.point_bytes() + lines * general::kLineBytes + kStepBytes + kDriversSharedBytes;
  const int64_t resident =
      std::clamp<int64_t>(std::min(limits.shared_bytes_per_multiprocessor / block_bytes,
                                   ceil_div(ceil_div(line_count, lines), limits.multiprocessors)),
                          1, kMostResident);
  const int64_t held =
      request.is_double ? general::kMostPassThreads<double> : general::kMostPassThreads<float>;
  tiling_.threads =
      threads_for(tiling_, static_cast<int>(held / std::bit_floor(static_cast<std::uint64_t>(resident))));
}

std::vector<GeneralTile::Digits> GeneralTile::items(int sweep) const {
  std::vector<Digits> items(tiling_.block_points() / tiling_.digits[tiling_.sweeps[sweep].digit].extent);
  Digits digits{};
  for (Digits& item : items) {
    item = digits;
    for (const int d : tiling_.orders[sweep]) {
      if (++digits[d] < tiling_.digits[d].extent) break;
      digits[d] = 0;
    }
  }
  return items;
}

int GeneralTile::slot(const Digits& digits) const {
  int sum = 0;
  for (int d = 0; d < tiling_.digits.size(); ++d) sum += digits[d] * tiling_.digits[d].stride;
  return sum;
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
