#include "core/backend/cpu/sweep_radices.hpp"

#include <algorithm>
#include <array>

#include "core/backend/cpu/lane_kernels.hpp"
#include "core/fft/factors.hpp"

namespace gk::cpu {
namespace {

enum class StepPlace { first, middle, last };

double transposing_cost(int64_t vectors, int lanes) {
  return 0.15 * lanes * static_cast<double>(round_up(vectors, lanes));
}

/// The constants are a least-squares fit to 15,000 timed plans of 32 to 2,100 points, on an AMD Zen 3.
double step_cost(StepPlace place, int radix, int64_t butterflies, int lanes, int64_t bytes) {
  // For each point.
  constexpr std::array<double, kLargestSweepRadix + 1> kButterflyCosts{
      0, 0, 0.9, 0.9, 0.75, 1.35, 1.2, 1.95, 1.45, 2.7, 1.8, 3.55, 1.8, 4.5, 2.6, 2.7, 2.45};
  constexpr double kFirstTwiddleCost = 1.85;
  constexpr double kMiddleTwiddleCost = 2.4;
  // The results of a last step wait in registers, and those past this many are spilled.
  constexpr int kPointsInRegisters = 12;
  constexpr double kSpillCost = 1.5;
  // Points this far apart share a set of the first-level cache, which has as few as 8 ways.
  constexpr int64_t kCacheWayBytes = 4096;
  constexpr int kCacheWays = 8;
  double each = radix * (radix > kLargestSweepRadix ? 3 + 0.33 * radix : kButterflyCosts[radix]);
  if (place == StepPlace::first) each += kFirstTwiddleCost * (radix - 1) + transposing_cost(radix, lanes);
  if (place == StepPlace::middle) each += kMiddleTwiddleCost * (radix - 1);
  if (place == StepPlace::last && radix <= kLargestSweepRadix)
    each += kSpillCost * std::max(0, radix - kPointsInRegisters);
  if (radix > kCacheWays && bytes / radix % kCacheWayBytes == 0) each += kVectorCost * radix;
  return kSweepCost + each * static_cast<double>(butterflies);
}

/// What a butterfly waits for memory where its streams share pages.
double waiting_cost(int radix, int64_t bytes) {
  constexpr double kPageBytes = 4096;
  constexpr double kCostOfAnotherStream = 2;
  return kCostOfAnotherStream * radix * std::max(0.0, radix * kPageBytes / static_cast<double>(bytes) - 1);
}

/// The best steps for `width` columns of `points` points. A line has none before its first step.
template <class T>
Radices search_radices(const SweepKernels<T>& kernels, int64_t points, int64_t width, bool is_line,
                       bool is_streamed) {
  struct Choice {
    double cost = std::numeric_limits<double>::infinity();
    int radix = 0;
    std::size_t rest = 0;
  };
  if (points < 2 || fft::largest_prime_factor(points) > kLargestDirectPrime) return {};
  const int lanes = kernels.lanes;
  const int64_t bytes = points * width * 2 * int64_t{sizeof(T)};
  const std::vector<int64_t> lengths = fft::divisors(points);
  std::vector<int> radices;
  for (const int64_t n : lengths) {
    if (n > 1 && n <= kLargestDirectPrime && (n <= kLargestSweepRadix || fft::largest_prime_factor(n) == n))
      radices.push_back(static_cast<int>(n));
  }
  // For each length that may be left to do, from the least.
  std::vector<Choice> best(lengths.size());
  best[0].cost = 0;
  for (std::size_t i = 1; i < lengths.size(); ++i) {
    const int64_t run = points / lengths[i] * width;
    for (const int radix : radices) {
      if (lengths[i] % radix != 0) continue;
      const int64_t left = lengths[i] / radix;
      const bool is_first = is_line && lengths[i] == points;
      const bool is_unrolled = radix <= kLargestSweepRadix;
      if (is_first
              ? !is_unrolled || kernels.first[radix] == nullptr || left < std::max(lanes, 2)
              : run < lanes || (is_unrolled && (left > 1 ? kernels.middle : kernels.last)[radix] == nullptr))
        continue;
      const StepPlace place = is_first ? StepPlace::first : left > 1 ? StepPlace::middle : StepPlace::last;
      const int64_t butterflies = is_first ? ceil_div(left, lanes) : left * ceil_div(run, lanes);
      const auto rest = static_cast<std::size_t>(std::ranges::lower_bound(lengths, left) - lengths.begin());
      double cost = step_cost(place, radix, butterflies, lanes, bytes) + best[rest].cost;
      if (is_streamed && place != StepPlace::middle)
        cost += waiting_cost(radix, bytes) * static_cast<double>(butterflies);
      if (cost < best[i].cost) best[i] = {cost, radix, rest};
    }
  }
  Radices chosen{{}, best.back().cost};
  for (const Choice* choice = &best.back(); choice->radix != 0; choice = &best[choice->rest])
    chosen.radices.push_back(choice->radix);
  return chosen;
}

}  // namespace

template <class T>
Radices line_radices(const SweepKernels<T>& kernels, int64_t points, bool is_streamed) {
  return search_radices(kernels, points, 1, true,
                        is_streamed && points * 2 * int64_t{sizeof(T)} >= kShortestStreamed);
}

template <class T>
Radices column_radices(const SweepKernels<T>& kernels, int64_t points, int64_t width) {
  return search_radices(kernels, points, width, false, false);
}

template <class T>
double whole_lines_cost(const SweepKernels<T>& kernels, int64_t points, int64_t lines) {
  if (points > kLargestSweepRadix || kernels.whole[points] == nullptr) return Radices{}.cost;
  const int64_t groups = ceil_div(lines, kernels.lanes);
  return step_cost(StepPlace::last, static_cast<int>(points), groups, kernels.lanes, points) +
         3 * transposing_cost(points, kernels.lanes) * static_cast<double>(groups);
}

template double whole_lines_cost(const SweepKernels<float>&, int64_t, int64_t);
template double whole_lines_cost(const SweepKernels<double>&, int64_t, int64_t);
template Radices line_radices(const SweepKernels<float>&, int64_t, bool);
template Radices line_radices(const SweepKernels<double>&, int64_t, bool);
template Radices column_radices(const SweepKernels<float>&, int64_t, int64_t);
template Radices column_radices(const SweepKernels<double>&, int64_t, int64_t);

}  // namespace gk::cpu
