// How an array's elements lie in memory, apart from where.
#pragma once

#include <span>
#include <vector>

#include "core/buffer/dtype.hpp"

namespace gk {

constexpr int kMaxRank = 32;

using Extents = std::vector<int64_t>;

/// Strides count elements, and may be negative or zero.
struct Layout {
  DType dtype = DType::float32;
  Extents shape;
  Extents strides;

  [[nodiscard]] int64_t count() const;
  [[nodiscard]] int64_t bytes() const { return count() * size_of(dtype); }
};

/// The bytes that a layout touches, from its first element.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
};

/// Checks the rank, the extents, and that neither the size nor the span overflows.
/// No strides means C order.
Layout make_layout(DType dtype, std::span<const int64_t> shape, std::span<const int64_t> strides = {});

/// A layout without gaps whose axes lie in the same order as those of `model`.
Layout dense_like(const Layout& model, DType dtype, const Extents& shape);

ByteRange byte_range(const Layout& layout);

/// False only if no two indices give the same element.
bool may_overlap_itself(const Layout& layout);

std::string to_string(const Extents& shape);

/// One axis of a loop that walks two arrays together.
struct LoopAxis {
  int64_t extent = 1;
  int64_t input_stride = 0;
  int64_t output_stride = 0;
};

using Loop = std::vector<LoopAxis>;

/// The same loop in the fewest axes, with the smallest output stride first. It has at least one axis.
Loop simplified(Loop loop);

/// The simplified loop over two layouts of one shape.
Loop loop_over(const Layout& input, const Layout& output);

int64_t count_of(const Loop& loop);

/// Whether a simplified loop covers consecutive elements of both arrays.
bool is_one_run(const Loop& loop);

/// Steps through a loop, first axis fastest, keeping the offsets into both arrays.
class LoopCursor {
 public:
  LoopCursor(const Loop& loop, int64_t start);

  [[nodiscard]] int64_t input() const { return input_; }
  [[nodiscard]] int64_t output() const { return output_; }
  [[nodiscard]] int64_t left_in_row() const { return loop_[0].extent - index_[0]; }

  /// Moves on by at most left_in_row().
  void advance(int64_t steps) {
    for (std::size_t d = 0; d < loop_.size(); ++d, steps = 1) {
      const LoopAxis& axis = loop_[d];
      const bool wraps = index_[d] + steps == axis.extent;
      const int64_t move = wraps ? -index_[d] : steps;
      index_[d] += move;
      input_ += move * axis.input_stride;
      output_ += move * axis.output_stride;
      if (!wraps) return;
    }
  }

 private:
  const Loop& loop_;
  std::array<int64_t, kMaxRank + 2> index_;
  int64_t input_ = 0;
  int64_t output_ = 0;
};

}  // namespace gk
