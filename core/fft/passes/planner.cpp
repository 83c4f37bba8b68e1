#include "core/fft/passes/planner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fft/factors.hpp"

namespace gk::fft {
namespace {

constexpr double kImpossible = std::numeric_limits<double>::infinity();

double points_of(const Pass& pass) {
  return static_cast<double>(pass.request.points()) * static_cast<double>(pass.line_count());
}

void with_whole_batch(const Transform& transform, const std::function<void(const AxisRange&)>& use) {
  ScratchStack unlimited(kMaxBytes);
  split_by_axes(transform, unlimited, use);
}

}  // namespace

struct Planner::Choice {
  Strategy strategy;
  double cost = kImpossible;
};

Planner::Planner(const DeviceLimits& limits, int64_t workspace_limit, Workload workload, bool blocks,
                 Variation variation)
    : limits_(limits),
      workspace_limit_(workspace_limit),
      workload_(workload),
      blocks_(blocks),
      tiles_(limits, variation),
      optimism_(std::exp(-variation.spread)) {}

double Planner::cost(const Pass& pass) {
  return tiles_.estimate(workload_.request_for(pass)) * points_of(pass);
}

double Planner::cost(const PassPlan& plan) {
  double total = 0;
  for (const Pass& pass : plan.passes) total += cost(pass);
  for (const L2Blocking& blocking : plan.blockings) {
    const double more = static_cast<double>(blocking.extent) / static_cast<double>(blocking.piece) - 1;
    for (std::size_t i = blocking.begin; i < blocking.end; ++i) total += more * cost(plan.passes[i]);
  }
  return total;
}

Planner::Choice Planner::choose(const Transform& step) {
  // A line that fits one tile is split by way of scratch memory only if that is clearly faster.
  constexpr double kScratchMargin = 1.5;
  // No tiling beats a copy of the same bytes, and through the L2 cache that takes no less than this share.
  constexpr double kCachedFloor = 0.4;
  const bool is_smooth = largest_prime_factor(step.axes[0].dft_length()) <= 13;
  // The model makes too little of the maps that fold a long real line.
  constexpr double kRealMargin = 1.25;
  const double real_margin = step.axes[0].kind == LineKind::complex ? 1 : kRealMargin;
  Choice best;
  std::vector<Strategy> strategies = strategies_for(step);
  std::vector<std::vector<Pass>> candidates;
  std::vector<TileRequest> requests;
  for (const Strategy& strategy : strategies) {
    for (const Pass& pass :
         candidates.emplace_back(passes_for(strategy, step, {Slot::scratch, 0, step.complex_type()})))
      requests.push_back(workload_.request_for(pass));
  }
  tiles_.prepare(std::move(requests));
  for (std::size_t i = 0; i < strategies.size(); ++i) {
    Strategy& strategy = strategies[i];
    const std::vector<Pass>& passes = candidates[i];
    const auto floor_of = [&](const Pass& pass) {
      return optimism_ * kCachedFloor * points_of(pass) *
             (pass.request.input.bytes + pass.request.output.bytes) / limits_.bytes_per_cycle;
    };
    // Searching for tiles is what takes time, so it stops once the strategy cannot win.
    double total = 0;
    for (const Pass& pass : passes) total += floor_of(pass);
    if (total >= best.cost) continue;
    for (auto pass = passes.begin(); pass != passes.end() && total < best.cost; ++pass)
      total += cost(*pass) - floor_of(*pass);
    if (const auto through_cache = blocked(step, std::array{Cut{0, step.axes.size(), strategy}}))
      total = std::min(total < best.cost ? total : kImpossible, through_cache->cost);
    const bool forgoes_scratch = best.cost < kImpossible && best.strategy.factors.empty() && is_smooth;
    const double margin =
        !forgoes_scratch || workload_.is_brief() ? 1 : (step.in_place ? kScratchMargin : real_margin);
    if (total * margin < best.cost) best = {std::move(strategy), total};
  }
  return best;
}

/// By dynamic programming from the last axis back.
std::vector<Cut> Planner::cut_axes(const Transform& transform, std::size_t widest) {
  const std::size_t count = transform.axes.size();
  std::vector<std::vector<Cut>> firsts(count);
  std::vector<double> costs(count + 1, kImpossible);
  costs[count] = 0;
  with_whole_batch(transform, [&](const AxisRange& range) {
    for (std::size_t begin = count; begin-- > 0;) {
      const auto consider = [&](double cost, std::vector<Cut> cuts) {
        if (cost + costs[cuts.back().end] >= costs[begin]) return;
        costs[begin] = cost + costs[cuts.back().end];
        firsts[begin] = std::move(cuts);
      };
      for (std::size_t end = begin + 1; end <= std::min(count, begin + widest); ++end) {
        Choice choice = choose(range(begin, end));
        if (choice.cost == kImpossible) continue;
        const bool is_one_tile = choice.strategy.factors.empty();
        consider(choice.cost, {{begin, end, std::move(choice.strategy)}});
        // Two tiles that hand on through the L2 cache may beat one.
        for (std::size_t last = end + 1; is_one_tile && last <= std::min(count, end + widest); ++last) {
          const std::vector<Cut> both{{begin, end}, {end, last}};
          if (strategies_for(range(end, last)).empty()) continue;
          if (const auto through_cache = blocked(range(begin, last), both))
            consider(through_cache->cost, both);
        }
      }
    }
  });
  if (costs[0] == kImpossible) fail(Status::internal, "no passes fit this device's limits.");
  std::vector<Cut> cuts;
  for (std::size_t begin = 0; begin < count; begin = cuts.back().end)
    cuts.insert(cuts.end(), firsts[begin].begin(), firsts[begin].end());
  return cuts;
}

bool Planner::choose_strategies(const Transform& transform, std::span<Cut> cuts) {
  bool possible = true;
  with_whole_batch(transform, [&](const AxisRange& range) {
    for (Cut& cut : cuts) {
      Choice choice = choose(range(cut.begin, cut.end));
      possible = possible && choice.cost < kImpossible;
      cut.strategy = std::move(choice.strategy);
    }
  });
  return possible;
}

/// Gives the passes the one shape of block that suits them best together.
double Planner::share_a_launch(std::span<Pass> passes) {
  constexpr std::array<std::pair<int, int>, 10> kShapes{
      {{128, 4}, {128, 6}, {128, 8}, {256, 2}, {256, 3}, {256, 4}, {384, 2}, {512, 1}, {512, 2}, {1024, 1}}};
  const auto cost_with = [&](std::pair<int, int> shape, double enough) {
    double total = 0;
    for (Pass& pass : passes) {
      std::tie(pass.request.threads, pass.request.resident) = shape;
      if (total < enough) total += cost(pass);
    }
    return total;
  };
  std::pair best(kImpossible, kShapes[0]);
  for (const std::pair<int, int>& shape : kShapes)
    best = std::min(best, {cost_with(shape, best.first), shape});
  cost_with(best.second, 0);
  return best.first;
}

double Planner::block(std::span<Pass> passes, Blocking blocking, const Piece& piece) {
  mark_blocked(passes, blocking, piece, limits_);
  if (blocking == Blocking::at_once)
    return passes.size() <= kernels::kMaxPassesAtOnce ? share_a_launch(passes) : kImpossible;
  double total = 0;
  for (const Pass& pass : passes) total += cost(pass);
  return total;
}

std::optional<Planner::Blocked> Planner::blocked(const Transform& step, std::span<const Cut> cuts) {
  // What the estimate of a call's memory allows for; see runtime/out_of_core/overhead.cpp.
  constexpr int64_t kLargestRing = 64 << 20;
  const bool convolved = std::ranges::any_of(cuts, [](const Cut& cut) { return cut.strategy.convolved; });
  if (!blocks_ || (cuts.size() == 1 ? cuts[0].strategy.factors.empty() : convolved)) return std::nullopt;
  std::optional<Blocked> best;
  for (const Blocking blocking : {Blocking::by_pieces, Blocking::at_once}) {
    const Piece piece =
        l2_piece(step, cuts.size() == 1 ? scratch_elements(cuts[0].strategy, step) : 0, blocking, limits_);
    if (!piece) continue;
    ScratchStack scratch(kMaxBytes, Slot::piece_scratch);
    PassPlan plan;
    emit(first_piece(step, piece.indices), cuts, scratch, plan, false);
    const double total = block(plan.passes, blocking, piece) * static_cast<double>(step.batch.back().extent) /
                         static_cast<double>(piece.indices);
    if (total >= (best ? best->cost : kImpossible)) continue;
    if (blocking == Blocking::at_once && scratch.peak() > 0) {
      add_blocking(plan, 0, piece, step.batch.back().extent);
      if (plan.ring_pieces * scratch.peak() > kLargestRing) continue;
    }
    best = {total, piece, std::move(plan.passes), scratch.peak()};
  }
  return best;
}

void Planner::add_blocking(PassPlan& plan, std::size_t begin, const Piece& piece, int64_t extent) {
  L2Blocking& blocking =
      plan.blockings.emplace_back(L2Blocking{begin, plan.passes.size(), piece.indices, extent});
  const std::span<Pass> passes = std::span(plan.passes).subspan(begin);
  if (passes[0].request.blocking != Blocking::at_once) return;
  for (Pass& pass : passes) {
    pass.tiling = tiles_.choose(pass.request);
    pass.pieces = blocking.pieces();
  }
  blocking.leads = leads_for(passes, limits_);
  if (std::ranges::any_of(passes,
                          [](const Pass& pass) { return pass.output.operand.slot == Slot::piece_scratch; }))
    plan.ring_pieces = std::max(plan.ring_pieces, pieces_in_flight(passes, blocking.leads));
}

double Planner::unblocked_cost(const Transform& step, std::span<const Cut> cuts) {
  ScratchStack unlimited(kMaxBytes);
  PassPlan plan;
  emit(step, cuts, unlimited, plan, false);
  return cost(plan);
}

/// `cuts` cover the axes of `whole`.
void Planner::emit(const Transform& whole, std::span<const Cut> cuts, ScratchStack& scratch, PassPlan& plan,
                   bool may_block) {
  const auto worth_blocking = [&](const Transform& step, std::span<const Cut> some) {
    std::optional<Blocked> found = may_block ? blocked(step, some) : std::nullopt;
    return found && found->cost < unblocked_cost(step, some) ? found : std::nullopt;
  };
  if (std::optional<Blocked> found = worth_blocking(whole, cuts)) {
    const std::size_t begin = plan.passes.size();
    std::ranges::move(found->passes, std::back_inserter(plan.passes));
    plan.piece_scratch_bytes = std::max(plan.piece_scratch_bytes, found->scratch_bytes);
    add_blocking(plan, begin, found->piece, whole.batch.back().extent);
  } else if (cuts.size() == 1) {
    const Strategy& strategy = cuts[0].strategy;
    scratch.in_pieces(whole, scratch_elements(strategy, whole), [&](const Transform& part, Operand memory) {
      for (Pass& pass : passes_for(strategy, part, memory)) plan.passes.push_back(std::move(pass));
    });
  } else {
    split_by_axes(whole, scratch, [&](const AxisRange& range) {
      const auto step = [&](std::span<const Cut> some) {
        return range(some.front().begin - cuts[0].begin, some.back().end - cuts[0].begin);
      };
      // Some of the axes may be blocked for L2, with the others as its batch.
      for (std::span<const Cut> rest = cuts; !rest.empty();) {
        std::span<const Cut> some = rest.first(std::min(rest.size(), cuts.size() - 1));
        while (some.size() > 1 && !worth_blocking(step(some), some)) some = some.first(some.size() - 1);
        emit(step(some), some, scratch, plan, may_block);
        rest = rest.subspan(some.size());
      }
    });
  }
}

PassPlan Planner::schedule(const Transform& transform, std::span<const Cut> cuts) {
  PassPlan plan;
  ScratchStack scratch(workspace_limit_);
  emit(transform, cuts, scratch, plan, true);
  plan.scratch_bytes = plan.ring_pieces * plan.piece_scratch_bytes + scratch.peak();
  return plan;
}

void Planner::tile(PassPlan& plan) {
  const Pass* folding = nullptr;
  for (Pass& pass : plan.passes) {
    // Each row of a reduction has as many states, in whichever piece it lies.
    pass.request = pass.folds() && folding != nullptr ? folding->request : workload_.request_for(pass);
    if (pass.folds() && pass.output.fusion.rows > 1) folding = &pass;
    pass.tiling = tiles_.choose(pass.request);
    order_for_shared_reads(pass, limits_);
  }
}

PassPlan plan_passes(const Transform& transform, const DeviceLimits& limits, int64_t workspace_limit,
                     Variation variation) {
  Planner planner(limits, workspace_limit, Workload(transform, limits), true, variation);
  PassPlan plan = planner.schedule(transform, planner.cut_axes(transform));
  planner.tile(plan);
  return plan;
}

}  // namespace gk::fft
