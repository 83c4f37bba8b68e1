// The build defines GK_VECTOR_BYTES, GK_INSTRUCTION_SET and GK_INSTRUCTION_SET_NAME. Whatever is not
// inlined here has the vector type in its name, so no other instruction set's code can replace it.
#include "core/backend/cpu/lane_kernels.hpp"

#include "core/backend/cpu/lane_dft.hpp"
#include "core/backend/cpu/lane_transfer.hpp"
#include "core/backend/cpu/line_dft.hpp"

namespace gk::cpu {
namespace {

using FloatVector = float __attribute__((vector_size(GK_VECTOR_BYTES)));
using DoubleVector = double __attribute__((vector_size(GK_VECTOR_BYTES)));

// Groups take turns at this many rows of the array, which then stay in the cache from one to the next.
constexpr int64_t kRowsPerTurn = 16;

template <class Visit>
GK_INLINE void take_turns(int64_t extent, int group_count, Visit visit) {
  const int64_t turn = group_count == 1 ? extent : kRowsPerTurn;
  for (int64_t begin = 0; begin < extent; begin += turn) {
    for (int g = 0; g < group_count; ++g) visit(g, begin, begin + turn < extent ? begin + turn : extent);
  }
}

template <class T, class V>
struct Lanes {
  using Transfer = LaneTransfer<T, V>;

  static bool wants_complex(LineKind kind) {
    return kind == LineKind::complex || kind == LineKind::complex_to_real;
  }

  /// Whether the DFT's result is the output as it stands: complex values, or real ones in pairs.
  static bool is_final(const LineForm<T>& form) {
    return form.kind == LineKind::complex || (form.kind == LineKind::complex_to_real && form.packed);
  }

  /// Fills in what the input does not have, and conjugates it for an inverse.
  static void complete(const LaneRecipe<T>& recipe, V* rows) {
    const int step = wants_complex(recipe.form.kind) ? 2 : 1;
    for (int64_t i = recipe.input.extent * step; i < recipe.input_needed * step; ++i) rows[i] = V{};
    if (step == 2 && (!recipe.input.is_complex || recipe.input_imaginary_sign < 0)) {
      for (int64_t j = 0; j < recipe.input.extent; ++j)
        rows[2 * j + 1] = recipe.input.is_complex ? -rows[2 * j + 1] : V{};
    }
  }

  static void prepare(const LineForm<T>& form, const V* rows, Complex<V>* points) {
    const bool is_complex = wants_complex(form.kind);
    const auto load = [=](Position at) GK_LAMBDA -> Complex<V> {
      if (!at.exists) return kernels::from_real(V{});
      return is_complex ? Complex<V>{rows[2 * at.index], rows[2 * at.index + 1]}
                        : kernels::from_real(rows[at.index]);
    };
    prepare_points(form, load, points, 0, form.points);
  }

  static void finish(const LaneRecipe<T>& recipe, const Complex<V>* points, V* rows) {
    const bool is_complex = recipe.output.is_complex;
    const std::uint32_t* order = recipe.dft.order;
    const auto spectrum = [=](Position at) GK_LAMBDA { return points[order[at.index]]; };
    const auto store = [=](Position at, const Complex<V>& value) GK_LAMBDA {
      if (!at.exists) return;
      rows[is_complex ? 2 * at.index : at.index] = value.re;
      if (is_complex) rows[2 * at.index + 1] = value.im;
    };
    finish_points(recipe.form, spectrum, store, 0, finishing_count(recipe.form));
  }

  /// Transforms the lines in `rows`. The result is there or in `spare`, and then the two are swapped.
  static void transform_group(const LaneRecipe<T>& recipe, const LineGroup<T>& group, Complex<V>*& rows,
                              Complex<V>*& spare) {
    const LineForm<T>& form = recipe.form;
    const auto swap = [&] {
      Complex<V>* const other = rows;
      rows = spare;
      spare = other;
    };
    complete(recipe, &rows->re);
    if (form.kind != LineKind::complex && !(form.kind == LineKind::real_to_complex && form.packed)) {
      prepare(form, &rows->re, spare);
      swap();
    }
    run_dft(recipe.dft, rows, form.points);
    if (group.group_twiddles != nullptr) {
      for (int64_t k = 1; k < form.points; ++k) {
        const T* lanes = group.lane_twiddles + 2 * k * Transfer::kLanes;
        const Complex<V> twiddle{Transfer::load(lanes), Transfer::load(lanes + Transfer::kLanes)};
        Complex<V>& point = rows[recipe.dft.order[k]];
        point = point * (twiddle * group.group_twiddles[k]);
      }
    }
    if (!is_final(form)) {
      finish(recipe, rows, &spare->re);
      swap();
    }
  }

  static void transform(const LaneRecipe<T>& recipe, const LineGroup<T>* groups, int group_count, void* work,
                        int64_t size) {
    Complex<V>* blocks[kMaxGroups + 1];
    for (int g = 0; g <= group_count; ++g) blocks[g] = static_cast<Complex<V>*>(work) + g * size;
    take_turns(recipe.input.extent, group_count, [&](int g, int64_t begin, int64_t end) {
      Transfer::gather(recipe.input, groups[g], begin, end, &blocks[g]->re,
                       wants_complex(recipe.form.kind) ? 2 : 1);
    });
    for (int g = 0; g < group_count; ++g) transform_group(recipe, groups[g], blocks[g], blocks[group_count]);

    const T scales[2] = {recipe.output_real_scale, recipe.output_imaginary_scale};
    const std::uint32_t* order = is_final(recipe.form) ? recipe.dft.order : nullptr;
    take_turns(recipe.output.extent, group_count, [&](int g, int64_t begin, int64_t end) {
      const V* rows = &blocks[g]->re;
      Transfer::scatter(recipe.output, groups[g], begin, end, [=](std::uint64_t i) GK_LAMBDA {
        return rows[order != nullptr ? 2 * std::uint64_t{order[i / 2]} + i % 2 : i] * scales[i % 2];
      });
    });
  }
};

template <class T, class V>
constexpr LineKernels<T> line_kernels_for() {
  if constexpr (sizeof(V) <= 32) {
    return {sizeof(V) / sizeof(T), &LineDft<T, V>::sweep_columns, &LineDft<T, V>::sweep_rows};
  } else {
    return {};
  }
}

}  // namespace

const InstructionSet GK_INSTRUCTION_SET{
    GK_INSTRUCTION_SET_NAME,
    {GK_VECTOR_BYTES / sizeof(float), &Lanes<float, FloatVector>::transform},
    {GK_VECTOR_BYTES / sizeof(double), &Lanes<double, DoubleVector>::transform},
    line_kernels_for<float, FloatVector>(),
    line_kernels_for<double, DoubleVector>(),
};

}  // namespace gk::cpu
