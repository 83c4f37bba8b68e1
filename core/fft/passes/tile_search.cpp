#include "core/fft/passes/tile_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/hash.hpp"
#include "core/fft/passes/cost_model.hpp"
#include "core/fft/passes/radices.hpp"
#include "core/fft/passes/sweep_order.hpp"
#include "core/fft/passes/tile_layout.hpp"
#include "core/fft/split.hpp"
#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"

namespace gk::fft {
namespace {

constexpr std::size_t kShortlist = 5;
constexpr int kMostThreads = 1024;
constexpr int kMostResident = 16;
// A multiprocessor has four schedulers, each with its own registers, allotted to threads in eights.
constexpr int kSchedulers = 4;
constexpr int kRegistersPerScheduler = 16384;
// From compute capability 8.0 on, the system keeps this much shared memory for each block.
constexpr int kReservedSharedBytes = 1024;

int shared_budget(const DeviceLimits& limits, int resident) {
  const int reserved = limits.architecture >= 80 ? kReservedSharedBytes : 0;
  return std::min(limits.shared_bytes_per_block,
                  limits.shared_bytes_per_multiprocessor / resident / 256 * 256 - reserved);
}

double misjudgement(const Tiling& tiling, const Variation& variation) {
  if (variation.spread == 0) return 1;
  // The radices and the shape of the block are misjudged apart, so that every level of choice varies.
  const auto draw = [&](const std::string& name) {
    return static_cast<double>(hash_bytes(name, variation.seed * 0x9e3779b97f4a7c15) % 2001) / 1000 - 1;
  };
  std::string radices;
  for (int d = 1; d < tiling.digits.size(); ++d) radices += concat(tiling.digits[d].extent, " ");
  const std::string shape = concat(tiling.lines(), "/", tiling.blocks, "/", tiling.block_points());
  const std::string all = concat(radices, shape, tiling.threads, " ", tiling.resident, tiling.sweeps[0].batch,
                                 tiling.sweeps.back().cluster_wide);
  return std::exp(variation.spread * (0.3 * draw(radices) + 0.5 * draw(shape) + 0.2 * draw(all)));
}

double cost_of(const TileRequest& request, const Tiling& tiling, const DeviceLimits& limits,
               const Variation& variation) {
  // The more blocks share a real line's frequencies, the shorter their runs in memory, which the model counts
  // only in part. The rows of an image stay whole.
  constexpr double kForEachMirroredBlock = 0.02;
  const bool deals_lines = tiling.mirrors_are_local() && request.lines == 0 && request.axes == 1;
  const double dealing = deals_lines ? kForEachMirroredBlock * (tiling.blocks - 2) : 0;
  return predict(features_of(request, tiling, limits)) * (1 + dealing) * misjudgement(tiling, variation);
}

/// Goes through the tilings of one request, and keeps the cheapest few.
class Enumeration {
 public:
  Enumeration(const TileRequest& request, const DeviceLimits& limits, const Variation& variation)
      : request_(request), limits_(limits), variation_(variation) {}

  std::vector<Tiling> run() {
    if (request_.points() > capacity()) return {};
    const auto length = static_cast<int>(request_.lengths[0]);
    if (request_.axes > 1) {
      try_several_axes();
    } else {
      try_one_axis(length, request_.convolution, 4);
      if (!request_.convolution && request_.turn == Turn::none && has_large_prime(length))
        try_bluestein(length);
    }
    return std::move(best_);
  }

 private:
  [[nodiscard]] int64_t capacity() const {
    return int64_t{limits_.shared_bytes_per_block} * limits_.largest_cluster / request_.point_bytes();
  }

  void try_one_axis(int length, bool convolution, int sets) {
    for (const Radices& set : radix_sets(length, request_.is_double, sets)) {
      for (const Radices& order : radix_orders(set)) try_radices({order}, convolution ? length : 0);
    }
  }

  /// Pads to the few lengths whose butterflies are cheapest.
  void try_bluestein(int length) {
    constexpr std::size_t kLengthsTried = 5;
    // The tables are as large as the tile. Past this they come from the L2 cache, and three passes are
    // faster.
    const int64_t longest =
        std::min(capacity(), int64_t{4} * limits_.shared_bytes_per_block / request_.point_bytes());
    std::vector<std::pair<double, int>> ranked;
    for (const int64_t padded : padded_lengths(length, std::min(longest, 3 * int64_t{length}))) {
      const std::vector<Radices> sets = radix_sets(static_cast<int>(padded), request_.is_double, 1);
      if (sets.empty() || padded % 4 != 0) continue;
      double per_point = 0;
      for (const int radix : sets[0]) per_point += butterfly_instructions(radix) + 10;
      ranked.emplace_back(per_point * static_cast<double>(padded), padded);
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.resize(std::min(ranked.size(), kLengthsTried));
    for (const auto& entry : ranked) try_one_axis(entry.second, true, 1);
  }

  void try_several_axes() {
    std::array<std::vector<Radices>, kMaxTileAxes> sets;
    for (int axis = 0; axis < kMaxTileAxes; ++axis) {
      const auto length = static_cast<int>(request_.lengths[axis]);
      for (const Radices& set : radix_sets(length, request_.is_double, request_.axes == 2 ? 2 : 1)) {
        const std::vector<Radices> orders =
            axis == slowest_axis(request_) ? radix_orders(set) : std::vector{set};
        sets[axis].insert(sets[axis].end(), orders.begin(), orders.end());
      }
    }
    for (const Radices& first : sets[0]) {
      for (const Radices& second : sets[1]) {
        for (const Radices& third : sets[2]) {
          if (first.size() + second.size() + third.size() < kMaxDigits - 3)
            try_radices({first, second, third}, 0);
        }
      }
    }
  }

  void try_radices(const std::array<Radices, kMaxTileAxes>& radices, int padded) {
    for (const Tiling& tiling : sweep_orders(request_, radices, padded)) try_lines(tiling);
  }

  void try_lines(Tiling tiling) {
    // Where there is little work, smaller blocks spread it over more multiprocessors.
    const int smallest_tile = request_.lines > 0 ? 64 : 256;
    const int64_t smallest_cluster_part = request_.lines > 0 ? 4 << 10 : 12 << 10;
    const int largest_cluster = request_.threads > 0 ? 1 : limits_.largest_cluster;
    constexpr int kLargestRowBytes = 40 << 10;
    constexpr int kLongestRun = 256;
    const int line_points = tiling.block_points();
    const bool columns =
        request_.input.order[0] == kLinesDimension || request_.output.order[0] == kLinesDimension;
    const int narrowest = std::min(request_.input.bytes, request_.output.bytes);
    for (const int lines : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256}) {
      const int64_t bytes = int64_t{lines} * line_points * request_.point_bytes();
      if (request_.most_lines > 0 && lines > request_.most_lines) break;
      if ((lines * line_points < smallest_tile && lines != request_.most_lines) ||
          (columns && (lines & (lines - 1)) != 0))
        continue;
      if (lines > 1 && bytes > kLargestRowBytes && (!columns || lines * narrowest > kLongestRun)) break;
      tiling.digits[0].extent = lines;
      for (int blocks = 1; blocks <= largest_cluster; ++blocks) {
        if (blocks > 1 && (bytes < 4 * smallest_cluster_part || bytes / blocks < smallest_cluster_part ||
                           !suits_a_cluster(tiling)))
          break;
        if (tiling.digits[1].extent % blocks == 0 && bytes / blocks <= limits_.shared_bytes_per_block)
          try_cluster(tiling, blocks);
      }
    }
  }

  static bool suits_a_cluster(const Tiling& tiling) {
    return tiling.sweeps.size() > 1 && tiling.sweeps[0].role != Role::copy &&
           tiling.sweeps.back().role != Role::copy;
  }

  void try_cluster(Tiling tiling, int blocks) {
    tiling.blocks = blocks;
    if (blocks == 1 && request_.interleaves && tiling.padded == 0)
      tiling.sweeps.push_back({Role::drain, tiling.digits.size() - 1});
    if (tiling.mirrors_are_local() && tiling.digits[1].extent / blocks % 2 != 0) return;
    for (Sweep& sweep : tiling.sweeps) {
      sweep.cluster_wide =
          blocks > 1 && (sweep.digit == 1 || (takes_mirrors(sweep.role) && !tiling.mirrors_are_local()));
    }
    try_threads(tiling);
  }

  void try_threads(Tiling tiling) {
    int largest = 1;
    int smallest = kMostThreads;
    for (int d = 1; d < tiling.digits.size(); ++d) {
      largest = std::max(largest, tiling.digits[d].extent);
      if (tiling.digits[d].extent > 1) smallest = std::min(smallest, tiling.digits[d].extent);
    }
    InlineVector<int, 8> tried;
    for (const int per_thread :
         {std::min(smallest, largest), largest, 2 * largest, 3 * largest, 4 * largest, 8 * largest}) {
      auto threads = static_cast<int>(round_up(ceil_div(tiling.block_points(), per_thread), kWarp));
      // Passes that share a launch may each leave some of its threads idle.
      if (threads < request_.threads && 2 * threads > request_.threads) threads = request_.threads;
      if (threads > kMostThreads || (request_.threads > 0 && threads != request_.threads) ||
          per_thread > 96 || std::count(tried.begin(), tried.end(), threads) > 0)
        continue;
      tried.push_back(threads);
      tiling.threads = threads;
      const int most_held = std::min(per_thread, request_.is_double ? 16 : 32);
      try_holding(tiling, largest);
      // A half spectrum has one frequency too many, which would otherwise wait for memory all by itself.
      if (request_.preprocess) try_holding(tiling, largest + 2);
      if (most_held >= 2 * std::max(2, tiling.digits[tiling.sweeps[0].digit].extent) && most_held > largest)
        try_holding(tiling, most_held);
    }
  }

  /// `held` is how many points a thread keeps in registers at once.
  void try_holding(Tiling& tiling, int held) {
    for (Sweep& sweep : tiling.sweeps) {
      const auto turns = static_cast<int>(ceil_div(tiling.items(sweep), tiling.threads));
      const int extent = tiling.digits[sweep.digit].extent;
      const int most = std::clamp(held / (extent == 1 ? 2 : extent), 1, turns);
      // Only the first step waits for device memory; for the others, a longer batch is just more code.
      const bool is_short = takes_mirrors(sweep.role) && sweep.role != Role::preprocess;
      sweep.batch = static_cast<int>(ceil_div(turns, ceil_div(turns, is_short ? std::min(most, 4) : most)));
    }
    const auto registers = static_cast<int>(round_up(registers_for(request_, tiling), 8));
    const int warps = kRegistersPerScheduler / (registers * kWarp) * kSchedulers;
    tiling.resident = std::min(
        {kMostResident, warps * kWarp / tiling.threads, limits_.threads_per_multiprocessor / tiling.threads});
    if (request_.resident > 0) tiling.resident = std::min(tiling.resident, request_.resident);
    // A little room is left for the padding that avoids bank conflicts.
    const int bytes = tiling.sweeps.size() == 1 ? 0 : tiling.block_points() * request_.point_bytes();
    while (tiling.resident > 0 && shared_budget(limits_, tiling.resident) < bytes + bytes / 64)
      --tiling.resident;
    if (tiling.resident == 0 || tiling.resident < request_.resident) return;

    tiling.cost = cost_of(request_, tiling, limits_, variation_);
    if (best_.size() == kShortlist && tiling.cost >= best_.back().cost) return;
    const auto place = std::find_if(best_.begin(), best_.end(),
                                    [&](const Tiling& other) { return tiling.cost <= other.cost; });
    if (place != best_.end() && place->cost == tiling.cost) return;
    best_.insert(place, tiling);
    if (best_.size() > kShortlist) best_.pop_back();
  }

  const TileRequest& request_;
  const DeviceLimits& limits_;
  const Variation& variation_;
  std::vector<Tiling> best_;
};

}  // namespace

double TileSearch::estimate(const TileRequest& request) {
  auto found = shortlists_.find(request);
  if (found == shortlists_.end())
    found = shortlists_.emplace(request, Enumeration(request, limits_, variation_).run()).first;
  return found->second.empty() ? std::numeric_limits<double>::infinity() : found->second.front().cost;
}

void TileSearch::prepare(std::vector<TileRequest> requests) {
  constexpr int kFewestProcessors = 4;
  if (platform::processor_count() < kFewestProcessors) return;
  std::ranges::sort(requests);
  requests.erase(std::unique(requests.begin(), requests.end()), requests.end());
  std::erase_if(requests, [&](const TileRequest& request) { return shortlists_.contains(request); });
  std::vector<std::vector<Tiling>> found(requests.size());
  platform::parallel_for(std::ssize(requests), platform::processor_count(), [&](int64_t i, int /*worker*/) {
    found[i] = Enumeration(requests[i], limits_, variation_).run();
  });
  for (std::size_t i = 0; i < requests.size(); ++i) shortlists_.emplace(requests[i], std::move(found[i]));
}

const Tiling& TileSearch::choose(const TileRequest& request) {
  if (std::isinf(estimate(request))) fail(Status::internal, "a pass fits no tile.");
  std::vector<Tiling>& shortlist = shortlists_.at(request);
  if (!shortlist.at(0).orders.empty()) return shortlist[0];
  std::size_t best = 0;
  // Conflicts only add to a cost, so the rest of the list is passed over once it cannot win.
  for (std::size_t i = 0; i < shortlist.size() && (i == 0 || shortlist[i].cost < shortlist[best].cost); ++i) {
    Tiling& tiling = shortlist[i];
    const int bytes = tiling.block_points() * request.point_bytes();
    lay_out(request, std::min(shared_budget(limits_, tiling.resident), bytes + bytes / 6), tiling);
    tiling.cost = cost_of(request, tiling, limits_, variation_);
    if (tiling.cost < shortlist[best].cost) best = i;
  }
  std::swap(shortlist[0], shortlist[best]);
  return shortlist[0];
}

}  // namespace gk::fft
