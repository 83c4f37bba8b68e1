#include "core/fft/passes/pass.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "core/fft/passes/features.hpp"

namespace gk::fft {
namespace {

/// The members of a LineAxis that belong to one side.
struct SideFields {
  kernels::Int64 LineAxis::*stride;
  kernels::Int64 LineAxis::*weight;
};

constexpr SideFields kInput{&LineAxis::input_stride, &LineAxis::input_weight};
constexpr SideFields kOutput{&LineAxis::output_stride, &LineAxis::output_weight};
constexpr SideFields kMiddle{&LineAxis::middle_stride, nullptr};

/// Array elements from one position of the line to the next, as far as the maps keep an order.
int64_t position_step(const Side& side) {
  const bool paired = std::any_of(side.maps.begin(), side.maps.end(),
                                  [](const Map& map) { return map.kind == Map::Kind::pairs; });
  return paired ? 2 : 1;
}

/// Strides in elements. Nothing is known of one that is not used, and it counts as the largest.
int64_t line_stride(const Side& side, SideFields fields, const LineAxis& axis) {
  const int64_t weight = fields.weight == nullptr ? 0 : axis.*fields.weight;
  const int64_t stride = std::abs(axis.*fields.stride + weight * side.strides[0] * position_step(side));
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
  constexpr std::array kFields{&LineAxis::input_stride,  &LineAxis::output_stride, &LineAxis::input_weight,
                               &LineAxis::output_weight, &LineAxis::phase_weight,  &LineAxis::middle_stride};
  return std::all_of(kFields.begin(), kFields.end(),
                     [&](auto field) { return outer.*field == inner.*field * inner.extent; });
}

/// A tile's lines are consecutive ones, so the first axis should be dense on a side where the tile's own
/// axes are not. Where a pass folds into several results, the lines of each must be together.
void order_line_axes(Pass& pass) {
  std::vector<LineAxis> axes = std::move(pass.line_axes);
  std::erase_if(axes, [](const LineAxis& axis) { return axis.extent == 1; });
  const bool by_input =
      pass.output.fusion.rows <= 1 && std::any_of(axes.begin(), axes.end(), [&](const LineAxis& axis) {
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
  int work = (side.padded ? 2 : 0) + side.fusion.work;
  for (const Map& map : side.maps) {
    if (map.kind == Map::Kind::line) work += kernels::is_cosine_or_sine(map.line) ? 14 : 6;
    if (map.kind == Map::Kind::pairs) work *= 2;
    if (map.kind == Map::Kind::preprocessed) work = 2 * work + 12;
    if (map.kind == Map::Kind::folded) work += 10;
    if (map.kind == Map::Kind::chirped) work += 6;
  }
  return work;
}

int fetches_of(const Side& side, int axes) {
  int arrays = std::max(1, side.fusion.reads);
  int tables = 0;
  for (const Map& map : side.maps) {
    const int type = map.kind == Map::Kind::line ? kernels::cosine_type(map.line) : 0;
    if (map.kind == Map::Kind::line && map.line == LineKind::complex_to_real && axes > 1) arrays *= 2;
    if (type >= 3 || map.kind == Map::Kind::chirped) ++tables;
    if (map.kind == Map::Kind::preprocessed) std::tie(arrays, tables) = std::pair(2 * arrays, 2 * tables + 1);
  }
  return arrays + tables;
}

}  // namespace

std::vector<Map> Pass::load_maps() const {
  if (!is_bluestein()) return input.maps;
  const Side side = request.preprocess ? input.with({Map::Kind::preprocessed, request.lengths[0]}) : input;
  return side.with({Map::Kind::chirped, request.lengths[0]}).maps;
}

std::vector<Map> Pass::store_maps() const {
  return is_bluestein() && !request.postprocess ? output.with({Map::Kind::chirped, request.lengths[0]}).maps
                                                : output.maps;
}

int64_t Pass::line_count() const {
  int64_t count = 1;
  for (const LineAxis& axis : line_axes) count *= axis.extent;
  return count;
}

int64_t Pass::row_lines() const {
  const int64_t row = output.fusion.row_bytes / size_of(output.operand.dtype);
  int64_t count = 1;
  for (const LineAxis& axis : line_axes) {
    const int64_t stride = axis.output_stride;
    count *= stride * (axis.extent - 1) < row ? axis.extent : std::max<int64_t>(1, row / stride);
  }
  return count;
}

bool Pass::could_work_in_place() const {
  const auto stays = [](const LineAxis& axis) {
    return axis.input_stride == axis.output_stride && axis.input_weight == axis.output_weight;
  };
  const auto is_simple = [](const Side& side) {
    return !side.fusion && !side.padded && side.operand.offset == 0 &&
           std::ranges::all_of(side.maps,
                               [](const Map& map) { return map.line == LineKind::complex_to_real; });
  };
  return is_simple(input) && is_simple(output) && input.operand.dtype == output.operand.dtype &&
         input.strides == output.strides && request.preprocess == request.postprocess &&
         std::ranges::all_of(line_axes, stays);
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
    span += (pieces - 1) * std::abs(side.operand.piece_bytes) / size_of(side.operand.dtype);
    if (side.fusion) span = 2 * (span + std::abs(side.operand.offset));
    return span > kLargestOffset || side.extents[0] > kLargestPosition ||
           std::any_of(side.maps.begin(), side.maps.end(),
                       [&](const Map& map) { return map.size > kLargestPosition; });
  };
  return too_wide(input, kInput) || too_wide(output, kOutput) || too_wide(middle, kMiddle) ||
         line_count() > kLargestOffset ||
         std::max({twiddles_before, twiddles_after, filter.padded}) > kLargestPosition;
}

LineAxis in_steps_of(const LineAxis& axis, int64_t n) {
  return {axis.extent / n,        axis.input_stride * n, axis.output_stride * n, axis.input_weight * n,
          axis.output_weight * n, axis.phase_weight * n, axis.middle_stride * n};
}

void analyse(Pass& pass) {
  constexpr int kTwiddleWork = 16;
  order_line_axes(pass);
  pass.request.input = traffic_of(pass, pass.input, kInput);
  pass.request.output = traffic_of(pass, pass.output, kOutput);
  pass.request.extra_work =
      work_of(pass.input) +
      work_of(pass.output) * (pass.request.postprocess && !pass.output.maps.empty() ? 2 : 1) +
      (pass.twiddles_before + pass.twiddles_after > 0 ? kTwiddleWork : 0);
  if (pass.request.turn != Turn::none) {
    pass.request.middle = traffic_of(pass, pass.middle, kMiddle);
    pass.request.extra_work += work_of(pass.middle);
  }
  pass.request.interleaves = pass.request.preprocess && !pass.folds() &&
                             pass.request.output.order[0] != kLinesDimension && !pass.output.maps.empty() &&
                             pass.output.maps[0].kind == Map::Kind::line;
  pass.request.late_fetches = std::max(pass.middle.fusion.reads, pass.output.fusion.reads);
  if (pass.folds()) {
    constexpr int kFoldRegisters = 6;
    constexpr int64_t kMostLines = 256;
    pass.request.fold_registers = kFoldRegisters;
    pass.request.most_lines =
        static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(pass.row_lines(), kMostLines))));
  }
  pass.request.fetches = fetches_of(pass.input, pass.request.axes);
  if (pass.request.postprocess) pass.request.output.bytes = pass.request.point_bytes();
}

}  // namespace gk::fft
