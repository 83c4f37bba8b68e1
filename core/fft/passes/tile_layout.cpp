#include "core/fft/passes/tile_layout.hpp"

#include <algorithm>
#include <tuple>

namespace gk::fft {
namespace {

// Shared memory serves one row of its banks a cycle.
constexpr int kBankRowBytes = 128;
constexpr int kSampledAccesses = 5;

using Strides = std::array<int, kMaxDigits>;

/// The digits in the order in which one side has them in memory, less `skipped`.
DigitList memory_order(const Tiling& tiling, const Traffic& side, int Digit::*weight, int skipped) {
  DigitList order;
  for (int d = 0; d < tiling.digits.size(); ++d) {
    if (d != skipped && tiling.digits[d].extent > 1) order.push_back(d);
  }
  const auto key = [&](int d) {
    const Digit& digit = tiling.digits[d];
    return std::pair(std::find(side.order.begin(), side.order.end(), digit.dimension), digit.*weight);
  };
  std::sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
  if (order.size() == 0) order.push_back(0);
  return order;
}

class BankModel {
 public:
  BankModel(const TileRequest& request, const Tiling& tiling)
      : tiling_(tiling), banks_(kBankRowBytes / request.point_bytes()) {}

  /// The digits of the threads in a few of a sweep's accesses.
  using Sample = std::vector<Strides>;

  [[nodiscard]] int banks() const { return banks_; }

  [[nodiscard]] int local_extent(int digit) const {
    return tiling_.digits[digit].extent / (digit == 1 ? tiling_.blocks : 1);
  }

  [[nodiscard]] Sample sample(const Sweep& sweep, const DigitList& order) const {
    const auto extent = [&](int d) {
      return sweep.cluster_wide ? tiling_.digits[d].extent : local_extent(d);
    };
    int items = 1;
    for (const int d : order) items *= extent(d);
    Sample threads;
    for (int access = 0; access < kSampledAccesses; ++access) {
      // A step of 7 meets the ends of short digits at different places in each access.
      const int first = access * 7 % std::max(1, items / banks_) * banks_;
      for (int lane = 0; lane < banks_; ++lane) {
        Strides& digits = threads.emplace_back();
        int rest = first + lane;
        for (const int d : order) {
          digits[d] = rest % extent(d) % local_extent(d);
          rest /= extent(d);
        }
      }
    }
    return threads;
  }

  [[nodiscard]] int wavefronts(const Sample& threads, const Strides& strides) const {
    const int digits = tiling_.digits.size();
    int total = 0;
    for (int access = 0; access < kSampledAccesses; ++access) {
      std::array<int, kBankRowBytes / 8> hits{};
      for (int lane = 0; lane < banks_; ++lane) {
        const Strides& thread = threads[access * banks_ + lane];
        int slot = 0;
        for (int d = 0; d < digits; ++d) slot += thread[d] * strides[d];
        ++hits[slot & (banks_ - 1)];
      }
      total += *std::max_element(hits.begin(), hits.end());
    }
    return total;
  }

 private:
  const Tiling& tiling_;
  int banks_;
};

/// The orders that a sweep may take, with their samples.
struct Choices {
  std::vector<DigitList> orders;
  std::vector<BankModel::Sample> samples;
  int accesses = 1;

  /// The fewest wavefronts, and the order that has them.
  [[nodiscard]] std::pair<int, std::size_t> best(const BankModel& model, const Strides& strides) const {
    std::pair<int, std::size_t> found{model.wavefronts(samples[0], strides), 0};
    for (std::size_t i = 1; i < samples.size() && found.first > kSampledAccesses; ++i) {
      found = std::min(found, {model.wavefronts(samples[i], strides), i});
    }
    return found;
  }
};

/// A sweep that touches device memory follows it. The others are free.
Choices choices_for(const TileRequest& request, const Tiling& tiling, int index, const BankModel& model) {
  const Sweep& sweep = tiling.sweeps[index];
  const bool first = index == 0;
  const bool last = index + 1 == tiling.sweeps.size();
  Choices choices;
  choices.accesses = first || last ? 1 : 2;
  if (first) {
    choices.orders.push_back(memory_order(tiling, request.input, tiling.weight_at(0, true), sweep.digit));
  } else if (last) {
    choices.orders.push_back(
        memory_order(tiling, request.output, tiling.weight_at(index, false), sweep.digit));
  } else if (request.turn != Turn::none && sweep.is_turn()) {
    choices.orders.push_back(
        memory_order(tiling, request.middle, Tiling::weight_at_turn(sweep), sweep.digit));
  } else {
    choices.orders.push_back(memory_order(tiling, request.input, &Digit::input_weight, sweep.digit));
    choices.orders.push_back(memory_order(tiling, request.output, &Digit::output_weight, sweep.digit));
    for (int partner = 2; partner < choices.orders[0].size(); ++partner) {
      DigitList order = choices.orders[0];
      std::rotate(order.begin() + 1, order.begin() + partner, order.begin() + partner + 1);
      choices.orders.push_back(order);
    }
  }
  for (const DigitList& order : choices.orders) choices.samples.push_back(model.sample(sweep, order));
  return choices;
}

/// A padding of the tile, given by what each stride leaves modulo the banks; -1 for no padding.
struct Padding {
  Strides residues;
  Strides strides{};
  int points = 1;

  void apply(const BankModel& model, const DigitList& storage) {
    points = 1;
    for (const int d : storage) {
      strides[d] = points + (residues[d] < 0 ? 0 : (residues[d] - points) & (model.banks() - 1));
      points = strides[d] * model.local_extent(d);
    }
  }
};

}  // namespace

void lay_out(const TileRequest& request, int byte_budget, Tiling& tiling) {
  const BankModel model(request, tiling);
  std::vector<Choices> sweeps;
  int fewest = 0;
  for (int i = 0; i < tiling.sweeps.size(); ++i) {
    sweeps.push_back(choices_for(request, tiling, i, model));
    fewest += sweeps.back().accesses * kSampledAccesses;
  }
  const auto wavefronts = [&](const Padding& padding) {
    int total = 0;
    for (const Choices& sweep : sweeps) total += sweep.accesses * sweep.best(model, padding.strides).first;
    return total;
  };

  const DigitList storage = memory_order(tiling, request.input, &Digit::input_weight, -1);
  Padding best;
  best.residues.fill(-1);
  best.apply(model, storage);
  int least = tiling.sweeps.size() == 1 ? fewest : wavefronts(best);
  for (int round = 0; round < 2; ++round) {
    for (int i = storage.size() - 1; i > 0 && least > fewest; --i) {
      for (int residue = 0; residue < model.banks(); ++residue) {
        Padding trial = best;
        trial.residues[storage[i]] = residue;
        trial.apply(model, storage);
        if (trial.points * request.point_bytes() > byte_budget) continue;
        const int count = wavefronts(trial);
        if (std::pair(count, trial.points) < std::pair(least, best.points))
          std::tie(least, best) = std::pair(count, trial);
      }
    }
  }

  for (int d = 0; d < tiling.digits.size(); ++d) tiling.digits[d].stride = best.strides[d];
  tiling.orders.clear();
  for (const Choices& sweep : sweeps)
    tiling.orders.push_back(sweep.orders[sweep.best(model, best.strides).second]);
  tiling.shared_bytes = tiling.sweeps.size() == 1 ? 0 : best.points * request.point_bytes();
  tiling.conflicts = static_cast<double>(least) / fewest;
}

}  // namespace gk::fft
