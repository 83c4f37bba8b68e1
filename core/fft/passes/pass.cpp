#include "core/fft/passes/pass.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace gk::fft {
namespace {

/// The members of a LineAxis that belong to one side.
struct SideFields {
  kernels::Int64 LineAxis::*stride;
  kernels::Int64 LineAxis::*weight;
};

constexpr SideFields kInput{&LineAxis::input_stride, &LineAxis::input_weight};
constexpr SideFields kOutput{&LineAxis::output_stride, &LineAxis::output_weight};

/// Array elements from one position of the line to the next, as far as the maps keep an order.
int64_t position_step(const Side& side) {
  const bool paired = std::any_of(side.maps.begin(), side.maps.end(),
                                  [](const Map& map) { return map.kind == Map::Kind::pairs; });
  return paired ? 2 : 1;
}

/// Strides in elements. Nothing is known of one that is not used, and it counts as the largest.
int64_t line_stride(const Side& side, SideFields fields, const LineAxis& axis) {
  const int64_t stride =
      std::abs(axis.*fields.stride + axis.*fields.weight * side.strides[0] * position_step(side));
  return axis.extent == 1 || stride == 0 ? kMaxBytes : stride;
}

int64_t axis_stride(const Side& side, int axis) {
  int64_t stride = std::abs(side.strides[axis]);
  if (axis > 0) return stride;
  for (const Map& map : side.maps) stride *= map.kind == Map::Kind::spread ? map.size : 1;
  return stride * position_step(side);
}

int64_t smallest_axis_stride(const Side& side, int axes) {
  int64_t smallest = axis_stride(side, 0);
  for (int axis = 1; axis < axes; ++axis) smallest = std::min(smallest, axis_stride(side, axis));
  return smallest;
}

bool continues(const LineAxis& inner, const LineAxis& outer) {
  constexpr std::array kFields{&LineAxis::input_stride, &LineAxis::output_stride, &LineAxis::input_weight,
                               &LineAxis::output_weight, &LineAxis::phase_weight};
  return std::all_of(kFields.begin(), kFields.end(),
                     [&](auto field) { return outer.*field == inner.*field * inner.extent; });
}

/// A tile's lines are consecutive ones, so the first axis should be dense on a side where the tile's own
/// axes are not.
void order_line_axes(Pass& pass) {
  std::vector<LineAxis> axes = std::move(pass.line_axes);
  std::erase_if(axes, [](const LineAxis& axis) { return axis.extent == 1; });
  const bool by_input = std::any_of(axes.begin(), axes.end(), [&](const LineAxis& axis) {
    return line_stride(pass.input, kInput, axis) < smallest_axis_stride(pass.input, pass.request.axes);
  });
  const auto key = [&](const LineAxis& axis) {
    return by_input ? line_stride(pass.input, kInput, axis) : line_stride(pass.output, kOutput, axis);
  };
  std::stable_sort(axes.begin(), axes.end(),
                   [&](const LineAxis& a, const LineAxis& b) { return key(a) < key(b); });
  pass.line_axes.clear();
  for (const LineAxis& axis : axes) {
    if (!pass.line_axes.empty() && continues(pass.line_axes.back(), axis)) {
      pass.line_axes.back().extent *= axis.extent;
    } else {
      pass.line_axes.push_back(axis);
    }
  }
  if (pass.line_axes.empty()) pass.line_axes.emplace_back();
}

Traffic traffic_of(const Pass& pass, const Side& side, SideFields fields) {
  constexpr int64_t kSector = 32;
  const int axes = pass.request.axes;
  std::array<int64_t, kMaxTileAxes + 1> strides{line_stride(side, fields, pass.line_axes[0])};
  for (int axis = 0; axis < axes; ++axis)
    strides[axis + 1] = pass.request.lengths[axis] == 1 ? kMaxBytes + 1 : axis_stride(side, axis);
  Traffic traffic;
  std::iota(traffic.order.begin(), traffic.order.end(), 0);
  std::stable_sort(traffic.order.begin(), traffic.order.begin() + axes + 1,
                   [&](int a, int b) { return strides[a] < strides[b]; });
  const int64_t element = size_of(side.operand.dtype);
  traffic.bytes = static_cast<int>(element * position_step(side));

  // Rows a little longer or shorter than the tile's, as a real transform has, still make one run.
  for (int64_t run = position_step(side); traffic.dense <= axes; ++traffic.dense) {
    const int dimension = traffic.order[traffic.dense];
    const bool single = dimension == kLinesDimension && pass.line_axes[0].extent == 1;
    if (!single && strides[dimension] > (traffic.dense == 0 ? run : run + run / 8 + 1)) break;
    if (dimension != kLinesDimension)
      run = std::min(strides[dimension], kMaxBytes >> 36) * pass.request.lengths[dimension - 1];
  }
  for (int dimension = 1; dimension <= axes; ++dimension) {
    if (dimension != traffic.order[0] && strides[dimension] < kMaxBytes &&
        strides[dimension] * element % kSector != 0)
      traffic.aligned = false;
  }
  return traffic;
}

/// Instructions for each point, counted roughly from the kernels' source.
int work_of(const Side& side) {
  int work = side.padded ? 2 : 0;
  for (const Map& map : side.maps) {
    if (map.kind == Map::Kind::line) work += kernels::is_cosine_or_sine(map.line) ? 14 : 6;
    if (map.kind == Map::Kind::pairs) work *= 2;
    if (map.kind == Map::Kind::tangled) work = 2 * work + 12;
    if (map.kind == Map::Kind::folded) work += 10;
    if (map.kind == Map::Kind::chirped) work += 6;
  }
  return work;
}

std::string describe(const Side& side) {
  constexpr std::array<std::string_view, 3> kSlots{"input", "output", "scratch"};
  constexpr std::array<std::string_view, 8> kMaps{"", "pairs", "tangled", "half", "folded", "chirp", "", ""};
  std::string text(kSlots.at(static_cast<std::size_t>(side.operand.slot)));
  if (side.padded) text += "+padding";
  for (const Map& map : side.maps) {
    const std::string_view name =
        map.kind == Map::Kind::line ? name_of(map.line) : kMaps.at(static_cast<std::size_t>(map.kind));
    if (!name.empty()) text += concat("+", name);
  }
  return text;
}

}  // namespace

int64_t Pass::line_count() const {
  int64_t count = 1;
  for (const LineAxis& axis : line_axes) count *= axis.extent;
  return count;
}

bool Pass::needs_wide_indices() const {
  // Leaves room for a last tile's spare lines.
  constexpr int64_t kLargestOffset = (int64_t{1} << 31) - (1 << 20);
  // A root's index is multiplied by 4, and a cosine transform's roots have 8 times the line's order.
  constexpr int64_t kLargestPosition = 1 << 25;
  const auto too_wide = [&](const Side& side, SideFields fields) {
    int64_t span = 0;
    for (const LineAxis& axis : line_axes) span += std::abs(axis.*fields.stride) * (axis.extent - 1);
    for (int axis = 0; axis < request.axes; ++axis)
      span += std::abs(side.strides[axis]) * (side.extents[axis] - 1);
    return span > kLargestOffset || side.extents[0] > kLargestPosition ||
           std::any_of(side.maps.begin(), side.maps.end(),
                       [&](const Map& map) { return map.size > kLargestPosition; });
  };
  return too_wide(input, kInput) || too_wide(output, kOutput) || line_count() > kLargestOffset ||
         std::max({twiddles_before, twiddles_after, filter.padded}) > kLargestPosition;
}

void analyse(Pass& pass) {
  constexpr int kTwiddleWork = 16;
  order_line_axes(pass);
  pass.request.input = traffic_of(pass, pass.input, kInput);
  pass.request.output = traffic_of(pass, pass.output, kOutput);
  pass.request.extra_work =
      work_of(pass.input) +
      work_of(pass.output) * (pass.request.untangle && !pass.output.maps.empty() ? 2 : 1) +
      (pass.twiddles_before + pass.twiddles_after > 0 ? kTwiddleWork : 0);
  if (pass.request.untangle) pass.request.output.bytes = pass.request.point_bytes();
}

std::string describe(const Pass& pass) {
  const Tiling& tiling = pass.tiling;
  std::vector<std::string> axes;
  for (int axis = pass.request.axes - 1; axis >= 0; --axis) {
    std::vector<int> radices;
    for (const Digit& digit : tiling.digits) {
      if (digit.dimension == axis + 1) radices.push_back(digit.extent);
    }
    axes.push_back(concat(pass.request.lengths[axis], tiling.padded > 0 ? " (convolution " : " (",
                          join(radices, "*"), ")"));
  }
  return concat(describe(pass.input), " -> ", join(axes, " x "), pass.request.untangle ? " untangled" : "",
                " -> ", describe(pass.output), "; ", tiling.lines(),
                tiling.lines() == 1 ? " line in " : " lines in ", tiling.sweeps.size(), " steps on ",
                tiling.blocks, " x ", tiling.threads, " threads, ", tiling.resident, " resident");
}

std::string describe(const Schedule& schedule) {
  std::vector<std::pair<std::string, int>> lines;
  std::size_t cursor = 0;
  // A plan that works in pieces repeats its passes; each is listed once.
  for (const Pass& pass : schedule.passes) {
    const std::string line = describe(pass);
    const bool repeats =
        schedule.scratch_bytes > 0 && !lines.empty() && lines[cursor % lines.size()].first == line;
    if (repeats) {
      ++lines[cursor++ % lines.size()].second;
    } else {
      lines.emplace_back(line, 1);
      cursor = 0;
    }
  }
  std::string text;
  for (const auto& [line, count] : lines)
    text += count == 1 ? concat(line, "\n") : concat(line, "; in ", count, " pieces\n");
  return concat(text, "scratch: ", schedule.scratch_bytes, " bytes\n");
}

}  // namespace gk::fft
