#include "core/buffer/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace gk {
namespace {

/// The axes from the smallest stride to the largest. Ties, and broadcast axes, keep to C order.
std::vector<std::size_t> axes_by_stride(const Layout& layout) {
  std::vector<std::size_t> axes(layout.shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  const auto key = [&](std::size_t axis) {
    return layout.strides[axis] == 0 ? kMaxBytes : std::abs(layout.strides[axis]);
  };
  std::stable_sort(axes.begin(), axes.end(), [&](auto a, auto b) { return key(a) < key(b); });
  return axes;
}

}  // namespace

int64_t Layout::count() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

Layout make_layout(DType dtype, std::span<const int64_t> shape, std::span<const int64_t> strides) {
  Layout layout{dtype, {shape.begin(), shape.end()}, Extents(shape.size())};
  int64_t bytes = size_of(dtype);
  int64_t span = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] < 0) reject("the shape ", to_string(layout.shape), " has a negative extent.");
    const bool use_given = !strides.empty() && shape[axis] > 1;
    layout.strides[axis] = use_given ? strides[axis] : bytes / size_of(dtype);
    const int64_t steps = std::max<int64_t>(shape[axis], 1);
    bytes = checked_product(bytes, steps);
    span += std::abs(checked_product(layout.strides[axis], steps - 1));
  }
  checked_product(span, size_of(dtype));
  return layout;
}

Layout dense_like(const Layout& model, DType dtype, const Extents& shape) {
  Layout layout = make_layout(dtype, shape);
  int64_t stride = 1;
  for (const std::size_t axis : axes_by_stride(model)) {
    layout.strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return layout;
}

ByteRange byte_range(const Layout& layout) {
  if (layout.count() == 0) return {};
  const int64_t element = size_of(layout.dtype);
  ByteRange range{0, element};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis] * element;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool may_overlap_itself(const Layout& layout) {
  if (layout.count() == 0) return false;
  int64_t span = 1;
  for (const std::size_t axis : axes_by_stride(layout)) {
    if (layout.shape[axis] == 1) continue;
    const int64_t stride = std::abs(layout.strides[axis]);
    if (stride < span) return true;
    span += stride * (layout.shape[axis] - 1);
  }
  return false;
}

std::string to_string(const Extents& shape) {
  return concat("(", join(shape), shape.size() == 1 ? ",)" : ")");
}

Loop simplified(Loop loop) {
  std::erase_if(loop, [](const LoopAxis& axis) { return axis.extent == 1; });
  std::stable_sort(loop.begin(), loop.end(), [](const LoopAxis& a, const LoopAxis& b) {
    return std::abs(a.output_stride) < std::abs(b.output_stride);
  });
  Loop merged;
  for (const LoopAxis& axis : loop) {
    if (!merged.empty() && axis.input_stride == merged.back().input_stride * merged.back().extent &&
        axis.output_stride == merged.back().output_stride * merged.back().extent) {
      merged.back().extent *= axis.extent;
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.emplace_back();
  return merged;
}

Loop loop_over(const Layout& input, const Layout& output) {
  Loop loop;
  for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
    loop.push_back({input.shape[axis], input.strides[axis], output.strides[axis]});
  }
  return simplified(std::move(loop));
}

int64_t count_of(const Loop& loop) {
  int64_t count = 1;
  for (const LoopAxis& axis : loop) count *= axis.extent;
  return count;
}

bool is_one_run(const Loop& loop) {
  return loop.size() == 1 &&
         (loop[0].extent == 1 || (loop[0].input_stride == 1 && loop[0].output_stride == 1));
}

LoopCursor::LoopCursor(const Loop& loop, int64_t start) : loop_(loop) {
  for (std::size_t d = 0; d < loop.size(); ++d) {
    index_.at(d) = start % loop[d].extent;
    start /= loop[d].extent;
    input_ += index_[d] * loop[d].input_stride;
    output_ += index_[d] * loop[d].output_stride;
  }
}

}  // namespace gk
