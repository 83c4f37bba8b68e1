// gk_fit_cost_model [--misses] SAMPLES... > cost_constants.inc
// Fits the cost model's constants to gk_sweep's samples from an H100, and reports on the fit to stderr.
// --misses lists the requests for which the model would pick a pass well short of the best one timed.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <span>

#include "core/base/error.hpp"
#include "core/fft/passes/cost_model.hpp"
#include "tools/samples.hpp"

namespace gk::tools {
namespace {

using fft::CostConstants;

// 132 multiprocessors at 1.75 GHz.
constexpr double kCyclesPerSecond = 132 * 1.75e9;

struct Timing {
  Sample sample;
  fft::Features features;
  double cycles = 0;

  [[nodiscard]] double error(const CostConstants& constants) const {
    return std::log(predict(features, constants) / cycles);
  }
};

/// The tilings of one request, fastest first.
using Rivals = std::vector<Timing>;

std::vector<Rivals> read_samples(std::span<const std::string> paths) {
  std::map<std::pair<std::string, fft::TileRequest>, Rivals> groups;
  for (const std::string& path : paths) {
    std::ifstream file(path);
    if (!file) reject("cannot read ", path, ".");
    for (std::string line; std::getline(file, line);) {
      const Sample sample = from_line(line);
      groups[{sample.name, sample.request}].push_back(
          {sample, features_of(sample.request, sample.tiling, fft::kHopper),
           sample.seconds * kCyclesPerSecond / sample.points});
    }
  }
  std::vector<Rivals> all;
  for (auto& [key, rivals] : groups) {
    std::sort(rivals.begin(), rivals.end(),
              [](const Timing& a, const Timing& b) { return a.cycles < b.cycles; });
    all.push_back(std::move(rivals));
  }
  return all;
}

/// The planner needs times to compare strategies, but within a request only the choice matters. So the loss
/// adds to the errors what a slightly noisy choice by the model would lose against the best.
double loss(const std::vector<Rivals>& groups, const CostConstants& constants) {
  constexpr double kOutlier = 0.05;
  constexpr double kNoise = 0.02;
  double total = 0;
  for (const Rivals& rivals : groups) {
    double chances = 0;
    double regret = 0;
    for (const Timing& timing : rivals) {
      const double error = timing.error(constants);
      const double slowness = std::log(timing.cycles / rivals[0].cycles);
      total += std::hypot(error, kOutlier) - kOutlier;
      const double chance = std::exp(-std::clamp(error + slowness, -5.0, 5.0) / kNoise);
      chances += chance;
      regret += chance * slowness;
    }
    total += static_cast<double>(rivals.size()) * regret / chances;
  }
  return total;
}

/// A pattern search on the logarithms. A weak pull to the start keeps what the samples cannot tell apart.
CostConstants fit(const std::vector<Rivals>& groups) {
  constexpr int kRounds = 120;
  constexpr double kPull = 0.1;
  const CostConstants& start = fft::fitted_constants();
  CostConstants best = start;
  const auto objective = [&](const CostConstants& constants) {
    double sum = loss(groups, constants);
    for (std::size_t i = 0; i < start.size(); ++i)
      sum += kPull * std::pow(std::log(constants[i].value / start[i].value), 2);
    return sum;
  };
  double least = objective(best);
  const auto improves = [&](const CostConstants& trial) {
    const double value = objective(trial);
    if (!(value < least)) return false;
    std::tie(least, best) = std::pair(value, trial);
    return true;
  };
  std::vector<double> steps(best.size(), 0.2);
  for (int round = 0; round < kRounds; ++round) {
    const CostConstants before = best;
    for (std::size_t i = 0; i < best.size(); ++i) {
      CostConstants trial = best;
      trial[i].value *= std::exp(steps[i]);
      steps[i] *= improves(trial) ? 1.6 : -0.7;
    }
    CostConstants further = best;
    for (std::size_t i = 0; i < best.size(); ++i) further[i].value *= best[i].value / before[i].value;
    improves(further);
  }
  return best;
}

void report(const std::vector<Rivals>& groups, const CostConstants& constants, bool misses) {
  constexpr double kMiss = 1.08;
  std::vector<double> errors;
  double regret = 0;
  for (const Rivals& rivals : groups) {
    const auto cost = [&](const Timing& timing) { return predict(timing.features, constants); };
    const Timing& chosen = *std::min_element(
        rivals.begin(), rivals.end(), [&](const Timing& a, const Timing& b) { return cost(a) < cost(b); });
    for (const Timing& timing : rivals) errors.push_back(std::abs(timing.error(constants)));
    regret += static_cast<double>(rivals.size()) * std::log(chosen.cycles / rivals[0].cycles);
    if (!misses || chosen.cycles < kMiss * rivals[0].cycles) continue;
    for (const Timing* timing : {&chosen, rivals.data()}) {
      const double copy = (timing->features.read_bytes + timing->features.write_bytes) / fft::kBytesPerCycle;
      std::cerr << (timing == &chosen ? chosen.sample.name + "\n" : "") << "  " << timing->cycles / copy
                << " for " << cost(*timing) / copy << timing->sample.description << "\n";
    }
  }
  std::sort(errors.begin(), errors.end());
  std::cerr << errors.size() << " samples: median error " << 100 * errors.at(errors.size() / 2)
            << "%, 9 in 10 within " << 100 * errors.at(errors.size() * 9 / 10)
            << "%; the model's choice loses " << 100 * regret / static_cast<double>(errors.size())
            << "% to the best timed\n";
}

}  // namespace
}  // namespace gk::tools

int main(int count, char** values) try {
  const std::vector<std::string> arguments(values + 1, values + count);
  const bool misses = !arguments.empty() && arguments[0] == "--misses";
  const auto groups = gk::tools::read_samples(std::span(arguments).subspan(misses ? 1 : 0));
  if (groups.empty()) gk::reject("usage: gk_fit_cost_model [--misses] SAMPLES...");
  std::cerr.precision(3);
  gk::tools::report(groups, gk::fft::fitted_constants(), false);
  const gk::fft::CostConstants constants = gk::tools::fit(groups);
  gk::tools::report(groups, constants, misses);
  std::cout.precision(4);
  for (const auto& [name, value] : constants) std::cout << "{\"" << name << "\", " << value << "},\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
