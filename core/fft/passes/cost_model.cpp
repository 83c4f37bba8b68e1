#include "core/fft/passes/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/butterfly.cuh"
#include "kernels/twiddle_split.cuh"

namespace gk::fft {
namespace {

constexpr double kCacheLine = 128;
constexpr int kSector = 32;
constexpr int kWarp = 32;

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

void add_traffic(const TileRequest& request, const Tiling& tiling, Features& f) {
  const Sweep& last = tiling.sweeps.back();
  f.read_bytes = request.input.bytes;
  f.write_bytes = request.output.bytes;
  f.read_run = run_bytes(request, tiling, request.input, nullptr);
  f.write_run = run_bytes(request, tiling, request.output, nullptr);
  f.read_misaligned = is_misaligned(request.input, f.read_run) ? 1 : 0;
  f.write_misaligned = is_misaligned(request.output, f.write_run) ? 1 : 0;
  f.read_requests = requests(
      request.input, run_bytes(request, tiling, request.input, &tiling.digits[tiling.sweeps[0].digit]));
  double segment = run_bytes(request, tiling, request.output, &tiling.digits[last.digit]);
  if (tiling.blocks > 1 && !last.cluster_wide && request.output.order[0] == tiling.digits[1].dimension) {
    segment =
        std::min<double>(segment, request.output.bytes * ceil_div(tiling.digits[1].extent, tiling.blocks));
  }
  f.write_requests = requests(request.output, segment);
  if (is_misaligned(request.output, segment))
    f.write_partial = f.write_bytes / std::min(segment, kWarp * f.write_bytes);
}

void add_sweep(const TileRequest& request, const Tiling& tiling, int index, double arithmetic_cost,
               Features& f) {
  const Sweep& sweep = tiling.sweeps[index];
  const Digit& digit = tiling.digits[sweep.digit];
  const int radix = digit.extent;
  const bool first = index == 0;
  const bool last = index + 1 == tiling.sweeps.size();
  const double rows = f.point_bytes / kCacheLine;
  // Items for each point, counting the idle lanes of the last warp.
  const double items = static_cast<double>(round_up(tiling.items(sweep), kWarp)) / f.block_points;
  double arithmetic = butterfly_instructions(radix) * radix;
  double table_reads = 0;
  double accesses = radix;
  if (sweep.role == Role::convolve) {
    arithmetic = 2 * arithmetic + 4 * radix;
    table_reads = radix;
  } else if (sweep.role == Role::untangle) {
    arithmetic = 16;
    table_reads = 1;
    accesses = 2;
  } else if (digit.input_weight > 1) {
    const int split = kernels::twiddle_split(radix);
    table_reads = static_cast<double>(split - 2 + ceil_div(radix, split));
    arithmetic += 4 * (2 * (radix - 1) - table_reads);
  }
  if (tiling.padded > 0 && !request.convolution && (first || last)) {
    arithmetic += 2 * radix;
    table_reads += radix / 2.0;
  }
  const double indexing = sweep.role == Role::untangle ? 45 : (first || last ? 24 : 12);
  f.instructions += items * (arithmetic * arithmetic_cost + table_reads +
                             accesses * (2 + (first ? 1 : 0) + (last ? 2 : 0)) + indexing);
  f.table_wavefronts += items * table_reads * rows;
  f.shared_wavefronts += items * accesses * rows * tiling.conflicts * ((first ? 0 : 1) + (last ? 0 : 1));
  if (sweep.cluster_wide) {
    const double remote = items * accesses * f.point_bytes * (1 - 1.0 / tiling.blocks);
    if (!first) f.remote_read_bytes += remote;
    if (!last) f.remote_write_bytes += remote;
  }
}

/// A maximum with its corner rounded: resources that are nearly as busy as the busiest still get in its way.
double soft_maximum(double a, double b, double c) {
  const auto fourth = [](double x) { return x * x * x * x; };
  return std::sqrt(std::sqrt(fourth(a) + fourth(b) + fourth(c)));
}

}  // namespace

const CostConstants& fitted_constants() {
  static const CostConstants constants{
#include "core/fft/passes/cost_constants.inc"
  };
  return constants;
}

int registers_for(int points, bool is_double) {
  return std::min(255, is_double ? 5 * points + 28 : 5 * points / 2 + 20);
}

double butterfly_instructions(int radix) {
  if (radix <= 2) return 2.0 * (radix - 1);
  if (radix == 4) return 4;
  if (kernels::smallest_prime_factor(radix) == radix) return (radix - 1.0) * (radix + 3) / radix;
  const int a = kernels::first_factor(radix);
  const int b = radix / a;
  const bool coprime = b % kernels::smallest_prime_factor(a) != 0;
  return butterfly_instructions(a) + butterfly_instructions(b) +
         (coprime ? 0 : 2.5 * (a - 1) * (b - 1) / radix);
}

Features features_of(const TileRequest& request, const Tiling& tiling, const DeviceLimits& limits) {
  Features f;
  f.point_bytes = request.point_bytes();
  f.block_points = static_cast<double>(request.points() * tiling.lines()) / tiling.blocks;
  const double arithmetic_cost = request.is_double ? limits.double_slowdown : 1;
  add_traffic(request, tiling, f);
  f.instructions = request.extra_work * arithmetic_cost;
  int held = 0;
  for (int i = 0; i < tiling.sweeps.size(); ++i) {
    add_sweep(request, tiling, i, arithmetic_cost, f);
    held = std::max(held, tiling.sweeps[i].batch * tiling.digits[tiling.sweeps[i].digit].extent);
  }
  const Sweep& first = tiling.sweeps[0];
  f.rounds = static_cast<double>(ceil_div(tiling.items(first), int64_t{first.batch} * tiling.threads));
  f.sweeps = tiling.sweeps.size();
  f.resident = tiling.resident;
  f.warps = static_cast<double>(tiling.resident * tiling.threads) / kWarp;
  f.blocks = tiling.blocks;
  f.spare_registers = 65536 / (f.warps * kWarp) - registers_for(held, request.is_double);
  f.shared_fraction = tiling.sweeps.size() == 1 ? 0
                                                : f.point_bytes * tiling.block_points() * tiling.resident /
                                                      limits.shared_bytes_per_multiprocessor;
  return f;
}

double predict(const Features& f, const CostConstants& constants) {
  const CostConstant* next = constants.data();
  const auto k = [&] { return (next++)->value; };  // In the order of cost_constants.inc.

  const auto side_cycles = [&](double bytes, double run, double misaligned) {
    const double shortness = kSector / run;
    double factor = k();
    factor += shortness * k();
    factor += shortness * shortness * k();
    factor += shortness * misaligned * k();
    return bytes * factor / kBytesPerCycle;
  };
  double memory = side_cycles(f.read_bytes, f.read_run, f.read_misaligned);
  memory += side_cycles(f.write_bytes, f.write_run, f.write_misaligned);

  const auto weighted = [&](std::initializer_list<double> terms) {
    double sum = 0;
    for (const double term : terms) sum += term * k();
    return sum;
  };
  const double crowding = f.shared_fraction * f.shared_fraction * f.shared_fraction * f.shared_fraction;
  const double transfers = weighted({f.read_requests, f.write_requests, f.write_partial, f.shared_wavefronts,
                                     f.table_wavefronts, f.table_wavefronts * crowding,
                                     f.remote_write_bytes / kCacheLine, f.remote_read_bytes / kCacheLine});
  const double issue =
      f.instructions / 128 * weighted({1, 8 / f.warps, f.point_bytes / 16, 8 / (8 + f.spare_registers)});
  const double compute = soft_maximum(transfers, issue, 0);

  // A block loads, computes and stores in turn; only other resident blocks fill its waits.
  const double clustered = f.blocks > 1 ? 1 : 0;
  const double waits = weighted({1, f.rounds, f.sweeps, clustered, f.blocks - 1}) * 1000 / f.block_points;
  const double serial =
      (waits + weighted({memory, memory * crowding, transfers, issue})) / (f.resident + k());
  const double overlapped = soft_maximum(compute, serial, 0);
  const double busiest = std::max(memory, overlapped);
  const double other = std::min(memory, overlapped) / busiest;
  // A cluster must fit one group of about 16 multiprocessors, and what is left over there stays idle.
  const double idle = (f.blocks - 1) / (16 * f.resident);
  return busiest * (1 + weighted({other * other * other * other, other, idle}));
}

}  // namespace gk::fft
