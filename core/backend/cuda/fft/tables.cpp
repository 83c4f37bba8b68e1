#include "core/backend/cuda/fft/tables.hpp"

#include "core/backend/cpu/cpu_fft.hpp"
#include "core/buffer/host_copy.hpp"
#include "core/fft/roots.hpp"
#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"
#include "kernels/fft/twiddle_split.cuh"
#include "kernels/general/pass_description.cuh"

namespace gk::cuda {
namespace {

using fft::Root;

std::vector<Root> twiddles(int radix, int64_t span) {
  const int split = kernels::twiddle_split(radix);
  std::vector<Root> values;
  for (int power = 1; power < radix; power += power < split ? 1 : split) {
    for (int64_t m = 0; m < span; ++m) values.push_back(fft::root(power * m, radix * span));
  }
  return values;
}

std::vector<Root> prime_roots(int64_t radix) {
  const int64_t pairs = radix / 2;
  std::vector<Root> values;
  for (int64_t k = 1; k <= pairs; ++k) {
    for (int64_t j = 1; j <= pairs; ++j) values.push_back(fft::root(j * k, radix));
    values.resize(k * round_up(pairs, kernels::general::kPrimeRootGroup));
  }
  return values;
}

std::vector<Root> filter(const TableSpec& spec) {
  constexpr int64_t kEntriesPerTask = 1 << 16;
  const std::vector<Root> spectrum = cpu::spectrum_of(fft::chirp_filter(fft::chirp(spec.size), spec.count));
  Loop loop;
  for (const auto& [extent, weight] : spec.digits) loop.push_back({extent, weight, count_of(loop)});
  std::vector<Root> values(spectrum.size());
  platform::parallel_ranges(
      spec.count, kEntriesPerTask, platform::processor_count(), [&](int64_t begin, int64_t end) {
        copy_run(loop, sizeof(Root), begin, end - begin, reinterpret_cast<const std::byte*>(spectrum.data()),
                 0, reinterpret_cast<std::byte*>(values.data()), 0);
      });
  return values;
}

std::vector<Root> values_of(const TableSpec& spec) {
  switch (spec.kind) {
    case TableSpec::Kind::roots: return fft::roots(spec.count, spec.size);
    case TableSpec::Kind::twiddles: return twiddles(static_cast<int>(spec.count), spec.size);
    case TableSpec::Kind::prime: return prime_roots(spec.size);
    case TableSpec::Kind::chirp: return fft::chirp(spec.size);
    default: return filter(spec);
  }
}

template <class Value>
std::vector<std::byte> table_bytes(const std::vector<Value>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::optional<TableSpec> roots_table(int64_t order, int64_t count) {
  constexpr int64_t kLongestTable = 1 << 16;
  if (count > kLongestTable) return std::nullopt;
  return TableSpec{TableSpec::Kind::roots, order, count};
}

std::pair<int64_t, int64_t> cosine_roots(const fft::Map& line) {
  const int64_t order = kernels::cosine_root_order(line.line, line.size);
  return {order, order / (kernels::cosine_type(line.line) == 4 ? 2 : 4)};
}

FilterTable filter_table(const fft::Pass& pass, int sweep) {
  const fft::Tiling& tiling = pass.tiling;
  const fft::Convolution whole =
      pass.request.convolution ? pass.filter : fft::Convolution{pass.request.lengths[0], tiling.padded};
  const int64_t phases = whole.padded / tiling.padded;
  FilterTable table{{TableSpec::Kind::filter, whole.length, whole.padded},
                    std::vector<int>(tiling.digits.size()),
                    phases == 1 ? 0 : tiling.padded};
  fft::DigitList order = tiling.orders[sweep];
  order.push_back(tiling.sweeps[sweep].digit);
  int weight = 1;
  for (const int d : order) {
    if (d == 0) continue;
    table.weights[d] = weight;
    weight *= tiling.digits[d].extent;
    table.spec.digits.emplace_back(tiling.digits[d].extent, tiling.digits[d].output_weight * phases);
  }
  table.spec.digits.emplace_back(phases, 1);
  return table;
}

std::vector<std::byte> make_table(const TableSpec& spec, bool is_double) {
  const std::vector<Root> values = values_of(spec);
  return is_double ? table_bytes(values) : table_bytes(fft::rounded<float>(values));
}

}  // namespace gk::cuda
