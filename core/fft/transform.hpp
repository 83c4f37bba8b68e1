// A transform as the back ends see it: checked, with its layouts, and apart from any addresses.
#pragma once

#include <functional>

#include "core/buffer/layout.hpp"
#include "kernels/line_kind.cuh"

namespace gk::fft {

using kernels::LineKind;

enum class Slot { input, output, scratch };

/// Where an array starts, relative to one of the three blocks of memory that a plan runs on.
struct Operand {
  Slot slot = Slot::input;
  int64_t offset = 0;  // In bytes.
  DType dtype = DType::complex64;

  [[nodiscard]] Operand moved(int64_t elements) const {
    return {slot, offset + elements * size_of(dtype), dtype};
  }
};

struct Axis {
  LineKind kind = LineKind::complex;
  int64_t length = 1;     // For a real transform, that of the real side.
  int64_t available = 1;  // The input's extent. The rest of what the line needs is zeros.
  int64_t input_stride = 0;
  int64_t output_stride = 0;

  [[nodiscard]] int64_t input_extent() const {
    return kind == LineKind::complex_to_real ? length / 2 + 1 : length;
  }
  [[nodiscard]] int64_t output_extent() const {
    return kind == LineKind::real_to_complex ? length / 2 + 1 : length;
  }
  [[nodiscard]] int64_t dft_length() const { return kernels::dft_length(kind, length); }
};

/// Every DFT is a forward one; the inverse is that between two conjugations.
struct Transform {
  std::vector<Axis> axes;  // In the order in which they are transformed.
  Loop batch;
  Operand input;
  Operand output;
  bool conjugate_input = false;
  bool conjugate_output = false;
  double scale = 1;
  double edge_weight = 1;  // See load_line().
  bool in_place = false;   // Each line of the output lies over its own line of the input.
  bool may_destroy_input = false;
  bool pairs_aligned = false;  // The real side starts at an address fit for a complex number.

  [[nodiscard]] DType real_type() const { return working_type(output.dtype); }
  [[nodiscard]] DType complex_type() const { return gk::complex_type(output.dtype); }
};

/// Hands out scratch memory like a stack, and remembers the most that was out at once.
class ScratchStack {
 public:
  /// `limit` is what a plan should keep to where it can work in pieces.
  explicit ScratchStack(int64_t limit) : limit_(limit) {}

  /// Calls `use(piece, scratch)` on pieces of the batch that together make `whole`, each with scratch of
  /// `elements` complex numbers for each of its batch indices. One index is never split.
  void in_pieces(const Transform& whole, int64_t elements,
                 const std::function<void(const Transform&, Operand)>& use);

  [[nodiscard]] int64_t peak() const { return peak_; }

 private:
  int64_t limit_;
  int64_t top_ = 0;
  int64_t peak_ = 0;
};

/// Gives the transform along axes `first` to `last`, exclusive, once those before are done.
using AxisRange = std::function<Transform(std::size_t first, std::size_t last)>;

/// Calls `use` for each piece of the batch. It should run ranges that cover the axes, in order.
/// The steps work in the output, except that a complex-to-real output is too small to hold them.
void split_by_axes(const Transform& whole, ScratchStack& scratch,
                   const std::function<void(const AxisRange&)>& use);

/// Sets dense output strides for `axes` and `batch`, keeping the order of their input strides.
void make_output_dense(std::vector<Axis>& axes, Loop& batch);

std::string_view name_of(LineKind kind);

}  // namespace gk::fft
