#include "core/fft/passes/features.hpp"

#include <algorithm>
#include <cmath>

#include "core/fft/passes/radices.hpp"
#include "kernels/fft/butterfly.cuh"
#include "kernels/fft/twiddle_split.cuh"

namespace gk::fft {
namespace {

/// Consecutive bytes that one side covers, stopping at the digit that a thread runs through, if one is given.
double run_bytes(const TileRequest& request, const Tiling& tiling, const Traffic& side, const Digit* radix) {
  double run = side.bytes;
  for (int i = 0; i < side.dense; ++i) {
    const int dimension = side.order[i];
    if (dimension == kLinesDimension) return run * tiling.lines();
    const auto length = static_cast<double>(request.lengths[dimension - 1]);
    if (radix != nullptr && radix->dimension == dimension && radix->extent > 1) {
      return run * std::min<double>(length, (tiling.padded > 0 ? tiling.padded : length) / radix->extent);
    }
    run *= length;
  }
  return run;
}

bool is_misaligned(const Traffic& side, double run) {
  return !side.aligned || static_cast<int64_t>(run) % kSector != 0;
}

double requests(const Traffic& side, double segment) {
  segment = std::min<double>(segment, kWarp * side.bytes);
  const double straddled =
      is_misaligned(side, segment) ? std::min(1.0, (segment - side.bytes) / kCacheLine) : 0;
  return (std::max(1.0, segment / kCacheLine) + straddled) * side.bytes / segment;
}

/// The consecutive bytes that a warp covers on one side, in the sweep that touches it.
double segment_bytes(const TileRequest& request, const Tiling& tiling, const Traffic& side,
                     const Sweep& sweep) {
  const double segment = run_bytes(request, tiling, side, &tiling.digits[sweep.digit]);
  if (tiling.blocks == 1 || sweep.cluster_wide || side.order[0] != tiling.digits[1].dimension) return segment;
  // Digit 1 is the fastest among frequencies, and a block has only a short run of it.
  const int run = tiling.digits[1].extent / tiling.blocks / (tiling.mirrors_are_local() ? 2 : 1);
  return std::min<double>(segment, side.bytes * run);
}

void add_traffic(const TileRequest& request, const Tiling& tiling, Features& f) {
  f.read_bytes = request.input.bytes;
  f.write_bytes = request.output.bytes;
  f.read_run = run_bytes(request, tiling, request.input, nullptr);
  f.write_run = run_bytes(request, tiling, request.output, nullptr);
  f.read_misaligned = is_misaligned(request.input, f.read_run) ? 1 : 0;
  f.write_misaligned = is_misaligned(request.output, f.write_run) ? 1 : 0;
  f.read_requests = requests(request.input, segment_bytes(request, tiling, request.input, tiling.sweeps[0]));
  for (const Sweep& sweep : tiling.sweeps) {
    if (request.turn != Turn::none && sweep.is_turn())
      f.read_requests += requests(request.middle, segment_bytes(request, tiling, request.middle, sweep));
  }
  const double segment = segment_bytes(request, tiling, request.output, tiling.sweeps.back());
  f.write_requests = requests(request.output, segment);
  // Rows of frequencies have odd lengths, so a block's runs of them start anywhere.
  if (is_misaligned(request.output, segment) || (request.postprocess && tiling.mirrors_are_local()))
    f.write_partial = f.write_bytes / std::min(segment, kWarp * f.write_bytes);
  if (request.interleaves && tiling.sweeps.back().role != Role::drain)
    f.write_partial += f.write_bytes / kSector;
}

constexpr double count_instructions(int radix) {
  if (radix <= 2) return 2.0 * (radix - 1);
  if (radix == 4) return 4;
  if (kernels::smallest_prime_factor(radix) == radix) return (radix - 1.0) * (radix + 3) / radix;
  const int a = kernels::first_factor(radix);
  const int b = radix / a;
  const bool coprime = b % kernels::smallest_prime_factor(a) != 0;
  return count_instructions(a) + count_instructions(b) + (coprime ? 0 : 2.5 * (a - 1) * (b - 1) / radix);
}

/// What one item of a sweep costs.
struct ItemCost {
  double arithmetic = 0;
  double indexing = 0;
  double table_reads = 0;
  double accesses = 0;
};

ItemCost item_cost(const TileRequest& request, const Tiling& tiling, const Sweep& sweep, bool at_an_end) {
  if (sweep.role == Role::post_and_preprocess) return {36, 60, 1, 2};
  if (takes_mirrors(sweep.role)) return {16, tiling.mirrors_are_local() ? 65.0 : 45.0, 1, 2};
  const Digit& digit = tiling.digits[sweep.digit];
  const int radix = digit.extent;
  ItemCost cost{butterfly_instructions(radix) * radix, at_an_end ? 24.0 : 12.0, 0,
                static_cast<double>(radix)};
  if (sweep.role == Role::convolve) {
    cost.arithmetic = 2 * cost.arithmetic + 4 * radix;
    cost.table_reads = radix;
  } else if (digit.input_weight > 1) {
    const int split = kernels::twiddle_split(radix);
    cost.table_reads = static_cast<double>(split - 2 + ceil_div(radix, split));
    cost.arithmetic += 4 * (2 * (radix - 1) - cost.table_reads);
  }
  if (sweep.role == Role::pivot) cost.arithmetic *= 2;
  if (tiling.padded > 0 && !request.convolution && at_an_end) {
    cost.arithmetic += 2 * radix;
    cost.table_reads += radix / 2.0;
  }
  return cost;
}

void add_sweep(const TileRequest& request, const Tiling& tiling, int index, double arithmetic_cost,
               Features& f) {
  const Sweep& sweep = tiling.sweeps[index];
  const bool first = index == 0;
  const bool last = index + 1 == tiling.sweeps.size();
  const ItemCost cost = item_cost(request, tiling, sweep, first || last);
  const double others =
      cost.table_reads + cost.accesses * (2 + (first ? 1 : 0) + (last ? 2 : 0)) + cost.indexing;
  const double instructions = cost.arithmetic * arithmetic_cost + others;
  // Items for each point, counting the idle lanes of the last warp, and then the idle warps of the last turn.
  const double items = static_cast<double>(round_up(tiling.items(sweep), kWarp)) / f.block_points;
  const double slots = static_cast<double>(round_up(tiling.items(sweep), tiling.threads)) / f.block_points;
  const double rows = f.point_bytes / kCacheLine;
  f.instructions += items * instructions;
  f.idle_instructions += (slots - items) * instructions;
  f.code += sweep.batch * (cost.arithmetic + others);
  if (cost.table_reads > 0)
    f.table_turns +=
        static_cast<double>(ceil_div(tiling.items(sweep), int64_t{sweep.batch} * tiling.threads));
  f.table_wavefronts += items * cost.table_reads * rows;
  f.shared_wavefronts += items * cost.accesses * rows * tiling.conflicts * ((first ? 0 : 1) + (last ? 0 : 1));
  if (sweep.cluster_wide) {
    // A cluster-wide sweep reads remotely unless it starts the pass, and writes remotely unless it ends it.
    const double remote = items * cost.accesses * f.point_bytes * (1 - 1.0 / tiling.blocks);
    if (!first) f.remote_read_bytes += remote;
    if (!last) f.remote_write_bytes += remote;
  }
}

}  // namespace

int registers_for(const TileRequest& request, const Tiling& tiling) {
  double most = 0;
  for (const Sweep& sweep : tiling.sweeps) {
    // Two words for each point, a half for twiddles, and most of one for each further value that is in
    // flight.
    const int further = &sweep == &tiling.sweeps[0] ? request.fetches - 1 : 0;
    const int points = takes_mirrors(sweep.role) ? 2 : tiling.digits[sweep.digit].extent;
    const bool is_late = sweep.is_turn() || &sweep == &tiling.sweeps.back();
    const int rehearsed =
        is_late ? std::min(sweep.batch * points, kernels::kPointsRehearsed) * request.late_fetches : 0;
    most = std::max(most, sweep.batch * points * (2.5 + further * 0.75) + 1.5 * rehearsed);
  }
  return std::min(255,
                  static_cast<int>(request.is_double ? 2 * most + 28 : most + 20) + request.fold_registers);
}

double butterfly_instructions(int radix) {
  static constexpr auto kCounts = [] {
    std::array<double, largest_direct_prime(false) + 1> counts{};
    for (int each = 1; each < std::ssize(counts); ++each) counts.at(each) = count_instructions(each);
    return counts;
  }();
  return kCounts.at(radix);
}

Features features_of(const TileRequest& request, const Tiling& tiling, const DeviceLimits& limits) {
  Features f;
  f.point_bytes = request.point_bytes();
  f.block_points = static_cast<double>(request.points() * tiling.lines()) / tiling.blocks;
  const double arithmetic_cost = request.is_double ? limits.double_slowdown : 1;
  add_traffic(request, tiling, f);
  f.instructions = request.extra_work * arithmetic_cost;
  for (int i = 0; i < tiling.sweeps.size(); ++i) add_sweep(request, tiling, i, arithmetic_cost, f);
  const Sweep& first = tiling.sweeps[0];
  f.rounds = static_cast<double>(ceil_div(tiling.items(first), int64_t{first.batch} * tiling.threads));
  f.sweeps = tiling.sweeps.size();
  f.resident = tiling.resident;
  f.warps = static_cast<double>(tiling.resident * tiling.threads) / kWarp;
  f.blocks = tiling.blocks;
  f.spare_registers = 65536 / (f.warps * kWarp) - registers_for(request, tiling);
  f.shared_fraction = tiling.sweeps.size() == 1 ? 0
                                                : f.point_bytes * tiling.block_points() * tiling.resident /
                                                      limits.shared_bytes_per_multiprocessor;
  f.read_cached = request.input.cached / 100.0;
  f.write_cached = request.output.cached / 100.0;
  f.bytes_per_cycle = limits.bytes_per_cycle;
  f.multiprocessors = limits.multiprocessors;
  f.spread = static_cast<double>(ceil_div(request.lines, tiling.lines())) * f.blocks / f.multiprocessors;
  f.blocking = request.blocking;
  if (request.lines > 0)
    f.fill =
        static_cast<double>(request.lines) / static_cast<double>(round_up(request.lines, tiling.lines()));
  return f;
}

}  // namespace gk::fft
