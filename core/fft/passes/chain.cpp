#include "core/fft/passes/chain.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace gk::fft {
namespace {

bool has_only(const Side& side, Map::Kind kind) {
  return std::all_of(side.maps.begin(), side.maps.end(), [&](const Map& map) { return map.kind == kind; });
}

/// Lists the cases in which what one pass stores is known to be just what the other loads.
Turn turn_between(const Pass& a, const Pass& b) {
  const TileRequest& first = a.request;
  const TileRequest& second = b.request;
  const auto is_complex = [](const TileRequest& request) {
    return !request.preprocess && !request.postprocess;
  };
  if (is_complex(first) && is_complex(second) && has_only(a.output, Map::Kind::spread) &&
      has_only(b.input, Map::Kind::spread))
    return Turn::complex;
  if (first.preprocess && second.postprocess && a.output.maps.empty() && b.input.maps.empty())
    return Turn::pairs;
  const bool loads_a_spectrum = b.input.maps.size() == 1 && b.input.maps[0].kind == Map::Kind::line &&
                                b.input.maps[0].line == LineKind::complex_to_real;
  if (first.postprocess && second.preprocess && a.output.maps.empty() && loads_a_spectrum)
    return Turn::spectrum;
  return Turn::none;
}

/// The side with the spacing of a long line's factor taken into its stride.
Side flattened(Side side) {
  for (const Map& map : side.maps) side.strides[0] *= map.kind == Map::Kind::spread ? map.size : 1;
  side.maps.clear();
  return side;
}

/// The lines of both passes as one set, if they are the same lines of the array between them.
std::optional<std::vector<LineAxis>> common_lines(const Pass& a, const Pass& b) {
  std::vector<LineAxis> firsts = a.line_axes;
  std::vector<LineAxis> seconds = b.line_axes;
  for (LineAxis& axis : firsts)
    axis.middle_stride = axis.output_stride + axis.output_weight * a.output.strides[0];
  for (LineAxis& axis : seconds)
    axis.middle_stride = axis.input_stride + axis.input_weight * b.input.strides[0];
  for (std::vector<LineAxis>* axes : {&firsts, &seconds}) {
    std::erase_if(*axes, [](const LineAxis& axis) { return axis.extent == 1; });
    std::sort(axes->begin(), axes->end(),
              [](const auto& x, const auto& y) { return x.middle_stride > y.middle_stride; });
  }
  // Either pass may have merged axes that the other keeps apart.
  std::vector<LineAxis> common;
  while (!firsts.empty() && !seconds.empty()) {
    const LineAxis x = firsts.back();
    const LineAxis y = seconds.back();
    const int64_t n = std::min(x.extent, y.extent);
    if (x.middle_stride != y.middle_stride || x.extent % n != 0 || y.extent % n != 0) return std::nullopt;
    common.push_back({n, x.input_stride, y.output_stride, x.input_weight, y.output_weight, y.phase_weight,
                      x.middle_stride});
    for (std::vector<LineAxis>* axes : {&firsts, &seconds}) {
      LineAxis& z = axes->back();
      z = in_steps_of(z, n);
      if (z.extent == 1) axes->pop_back();
    }
  }
  return firsts.empty() && seconds.empty() ? std::optional(common) : std::nullopt;
}

std::optional<Pass> merged(const Pass& a, const Pass& b) {
  const Turn turn = turn_between(a, b);
  // Scratch memory lasts only for one link, and the shared pass is the first link's. A real inverse of
  // several axes ends from there. If that holds only a piece of the batch, the two passes' lines differ.
  const bool may_read = !a.input.operand.is_scratch() || turn == Turn::pairs;
  if (turn == Turn::none || !may_read || b.output.operand.is_scratch() || b.input.padded ||
      a.request.turn != Turn::none || a.request.is_double != b.request.is_double ||
      a.request.lengths != b.request.lengths || flattened(a.output).strides != flattened(b.input).strides ||
      a.output.operand.dtype != b.input.operand.dtype || a.output.operand.offset != 0) {
    return std::nullopt;
  }
  std::optional<std::vector<LineAxis>> lines = common_lines(a, b);
  if (!lines) return std::nullopt;
  Pass pass = a;
  pass.middle = flattened(a.output);
  pass.conjugates_after_turn = b.input.conjugate;
  pass.output = b.output;
  pass.line_axes = std::move(*lines);
  pass.twiddles_after = b.twiddles_after;
  pass.request.turn = turn;
  pass.request.postprocess = b.request.postprocess;
  analyse(pass);
  return pass;
}

bool is_in_any_order(const Transform& transform) {
  return std::ranges::all_of(transform.axes, [](const Axis& axis) { return axis.kind == LineKind::complex; });
}

/// Puts the axes of `next` in the reverse of the order of `last`, if they are the same axes and that can be
/// done.
bool retrace(const Transform& last, Transform& next) {
  const auto same = [](const Axis& a, const Axis& b) {
    return a.length == b.length && a.output_stride == b.input_stride;
  };
  const auto is_reversed = [&] {
    return std::equal(last.axes.rbegin(), last.axes.rend(), next.axes.begin(), next.axes.end(), same);
  };
  if (is_in_any_order(next) && !is_reversed()) std::reverse(next.axes.begin(), next.axes.end());
  return is_reversed();
}

/// The cuts that undo `cuts`, or none if they do not fit.
std::vector<Cut> retraced(Planner& planner, const Transform& next, const std::vector<Cut>& cuts) {
  std::vector<Cut> back;
  for (auto cut = cuts.rbegin(); cut != cuts.rend(); ++cut)
    back.push_back({next.axes.size() - cut->end, next.axes.size() - cut->begin});
  if (!planner.choose_strategies(next, back)) return {};
  const Strategy& turning = cuts.back().strategy;
  if (next.axes[0].kind == LineKind::complex && !turning.convolved && !turning.factors.empty())
    back[0].strategy = {Extents(turning.factors.rbegin(), turning.factors.rend())};
  return back;
}

struct Candidate {
  std::vector<PassPlan> schedules;
  double cost = 0;
};

Candidate plan_from(Planner& planner, std::vector<Transform> links, std::vector<Cut> cuts) {
  Candidate plan;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (i > 0) {
      cuts = retrace(links[i - 1], links[i]) ? retraced(planner, links[i], cuts) : std::vector<Cut>{};
      if (cuts.empty()) cuts = planner.cut_axes(links[i]);
    }
    PassPlan schedule = planner.schedule(links[i], cuts);
    if (i > 0 && !plan.schedules.back().passes.empty()) {
      Pass& last = plan.schedules.back().passes.back();
      const std::optional<Pass> shared = merged(last, schedule.passes[0]);
      if (shared && planner.cost(*shared) < planner.cost(last) + planner.cost(schedule.passes[0])) {
        last = *shared;
        schedule.passes.erase(schedule.passes.begin());
      }
    }
    plan.schedules.push_back(std::move(schedule));
  }
  for (const PassPlan& schedule : plan.schedules) plan.cost += planner.cost(schedule);
  return plan;
}

/// All the chain's passes as one launch, through the L2 cache, if its links have the same batch.
std::optional<Candidate> plan_at_once(Planner& planner, std::vector<Transform> links,
                                      const std::vector<Cut>& cuts, const DeviceLimits& limits) {
  const int64_t extent = links[0].batch.back().extent;
  Piece piece;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Piece own = l2_piece(links[i], 0, Blocking::at_once, limits);
    const LoopAxis& outer = links[i].batch.back();
    if (!own || outer.extent != extent) return std::nullopt;
    if (i > 0 && outer.input_stride != links[i - 1].batch.back().output_stride) return std::nullopt;
    if (own.bytes / own.indices > piece.bytes / std::max<int64_t>(piece.indices, 1)) piece = own;
  }
  for (Transform& link : links) link = first_piece(link, piece.indices);
  PassPlan whole;
  for (PassPlan& link : plan_from(planner, std::move(links), cuts).schedules) {
    if (link.scratch_bytes > 0) return std::nullopt;
    std::ranges::move(link.passes, std::back_inserter(whole.passes));
  }
  if (whole.passes.size() < 2 || std::isinf(planner.block(whole.passes, Blocking::at_once, piece)))
    return std::nullopt;
  planner.add_blocking(whole, 0, piece, extent);
  const double cost = planner.cost(whole);
  return Candidate{{std::move(whole)}, cost};
}

}  // namespace

std::vector<PassPlan> plan_chain(const std::vector<Transform>& links, DeviceLimits limits,
                                 int64_t workspace_limit, Variation variation) {
  if (links.size() == 1) return {plan_passes(links[0], limits, workspace_limit, variation)};
  // The passes of a link that was blocked by itself would take pieces, and could not be shared.
  Planner planner(limits, workspace_limit, Workload(links[0], limits), false, variation);
  Candidate best{{}, std::numeric_limits<double>::infinity()};
  // The last axes of one link are those that it shares with the next. Rows are the cheapest to share.
  std::vector<std::vector<Transform>> orders{links};
  if (links[0].axes.size() > 1 && is_in_any_order(links[0]))
    std::ranges::reverse(orders.emplace_back(links)[0].axes);
  for (const std::vector<Transform>& ordered : orders) {
    // A tile that is best for one transform may be too large to go there and back.
    for (std::size_t widest = kMaxTileAxes; widest > 0;) {
      const std::vector<Cut> cuts = planner.cut_axes(ordered[0], widest);
      for (std::optional<Candidate> candidate :
           {std::optional(plan_from(planner, ordered, cuts)), plan_at_once(planner, ordered, cuts, limits)}) {
        if (candidate && candidate->cost < best.cost) best = *std::move(candidate);
      }
      widest = 0;
      for (const Cut& cut : cuts) widest = std::max(widest, cut.end - cut.begin - 1);
    }
  }
  if (best.schedules.empty()) fail(Status::internal, "no passes fit this device's limits.");
  for (PassPlan& schedule : best.schedules) planner.tile(schedule);
  return std::move(best.schedules);
}

}  // namespace gk::fft
