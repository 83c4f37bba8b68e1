#include "core/fft/passes/planner.hpp"

#include <cmath>
#include <limits>

#include "core/fft/passes/cost_model.hpp"
#include "core/fft/passes/strategy.hpp"

namespace gk::fft {
namespace {

constexpr double kImpossible = std::numeric_limits<double>::infinity();

struct Choice {
  Strategy strategy;
  double cost = kImpossible;
};

double points_of(const Pass& pass) {
  return static_cast<double>(pass.request.points()) * static_cast<double>(pass.line_count());
}

/// No tiling beats a copy of the same bytes.
double floor_of(const Pass& pass) {
  return points_of(pass) * (pass.request.input.bytes + pass.request.output.bytes) / kBytesPerCycle;
}

class Planner {
 public:
  Planner(const DeviceLimits& limits, int64_t workspace_limit, Variation variation)
      : tiles_(limits, variation), scratch_(workspace_limit), optimism_(std::exp(-variation.spread)) {}

  Schedule plan(const Transform& transform) {
    // The maps of a cosine or sine transform act along one axis of a tile.
    const std::size_t widest = is_cosine_or_sine(transform.axes[0].kind) ? 1 : kMaxTileAxes;
    split_by_axes(transform, scratch_,
                  [&](const AxisRange& range) { plan_axes(range, transform.axes.size(), widest); });
    return {std::move(passes_), scratch_.peak()};
  }

 private:
  /// Cuts the axes into runs that share a tile, by dynamic programming from the last axis back.
  void plan_axes(const AxisRange& range, std::size_t count, std::size_t widest) {
    struct Rest {
      Choice first;
      std::size_t next = 0;
      double cost = kImpossible;
    };
    std::vector<Rest> rests(count + 1);
    rests[count].cost = 0;
    for (std::size_t begin = count; begin-- > 0;) {
      for (std::size_t end = begin + 1; end <= std::min(count, begin + widest); ++end) {
        Choice choice = choose(range(begin, end));
        const double cost = choice.cost + rests[end].cost;
        if (cost < rests[begin].cost) rests[begin] = {std::move(choice), end, cost};
      }
    }
    if (rests[0].cost == kImpossible) fail(Status::internal, "no passes fit this device's limits.");
    for (std::size_t begin = 0; begin < count; begin = rests[begin].next) {
      emit(rests[begin].first.strategy, range(begin, rests[begin].next));
    }
  }

  Choice choose(const Transform& step) {
    Choice best;
    for (Strategy& strategy : strategies_for(step)) {
      const std::vector<Pass> passes = passes_for(strategy, step, {Slot::scratch, 0, step.complex_type()});
      // Searching for tiles is what takes time, so it stops once the strategy cannot win.
      double cost = 0;
      for (const Pass& pass : passes) cost += optimism_ * floor_of(pass);
      for (auto pass = passes.begin(); pass != passes.end() && cost < best.cost; ++pass) {
        cost += tiles_.estimate(pass->request) * points_of(*pass) - optimism_ * floor_of(*pass);
      }
      if (cost < best.cost) best = {std::move(strategy), cost};
    }
    return best;
  }

  void emit(const Strategy& strategy, const Transform& step) {
    scratch_.in_pieces(step, scratch_elements(strategy, step), [&](const Transform& piece, Operand scratch) {
      for (Pass& pass : passes_for(strategy, piece, scratch)) {
        if (tiles_.estimate(pass.request) == kImpossible)
          fail(Status::internal, "a piece of the batch fits no tile.");
        pass.tiling = tiles_.choose(pass.request);
        passes_.push_back(std::move(pass));
      }
    });
  }

  TileSearch tiles_;
  ScratchStack scratch_;
  double optimism_;
  std::vector<Pass> passes_;
};

}  // namespace

Schedule plan_passes(const Transform& transform, const DeviceLimits& limits, int64_t workspace_limit,
                     Variation variation) {
  return Planner(limits, workspace_limit, variation).plan(transform);
}

}  // namespace gk::fft
