// Moves matrices into and out of the form that a library takes: another layout and type, or one triangle.
#pragma once

#include "element.cuh"
#include "linalg_scalar.cuh"

namespace gk::kernels::linalg {

enum class Fill {
  all,
  lower,     // The lower triangle, with zeros above it.
  upper,     // The upper triangle, with zeros below it.
  mirror,    // The lower triangle with a real diagonal. What is above it is neither read nor written.
  identity,  // The input is not read.
};

struct TransferAxis {
  Int64 extent = 1;
  Int64 input_stride = 0;
  Int64 output_stride = 0;
  Int64 depth_stride = 0;  // 1 down the rows and -1 along the columns, giving the depth below the diagonal.
};

// An array's 32 axes, the axis that makes a vector a matrix, and the parts of a complex number.
constexpr int kMaxTransferAxes = 34;

struct TransferArguments {
  const void* input;
  void* output;
  int* not_finite;  // Unless it is null, a NaN or an infinity sets this to 1.
  Fill fill;
  bool conjugate;
  int rank;  // At least 2. The output is densest along the first axis, and of the rest the input is densest
             // along the second.
  TransferAxis axes[kMaxTransferAxes];
};

struct TransferPlace {
  Int64 input = 0;
  Int64 output = 0;
  Int64 depth = 0;

  GK_INLINE void move(const TransferAxis& axis, Int64 steps) {
    input += steps * axis.input_stride;
    output += steps * axis.output_stride;
    depth += steps * axis.depth_stride;
  }
};

/// Where a plane of the first two axes starts.
template <class Index>
GK_INLINE TransferPlace plane_start(const TransferArguments& arguments, Index plane) {
  TransferPlace place;
  for (int d = 2; d < arguments.rank; ++d) {
    const auto extent = static_cast<Index>(arguments.axes[d].extent);
    place.move(arguments.axes[d], static_cast<Int64>(plane % extent));
    plane /= extent;
  }
  return place;
}

template <class To, class From>
GK_INLINE To converted(From value, To* /*type*/) {
  return as<To>(value);
}

template <class To>
GK_INLINE To converted(Half value, To* /*type*/) {
  return as<To>(to_complex<float>(value));
}

template <class To>
GK_INLINE To converted(Boolean value, To* /*type*/) {
  return as<To>(value.byte != 0 ? 1 : 0);
}

GK_INLINE Boolean converted(Int64 value, Boolean* /*type*/) { return {value != 0}; }

/// `Memory` has load() and store(). It returns false for a value that is not finite.
template <class To, class From, class Memory>
GK_INLINE bool transfer_element(const TransferArguments& arguments, const TransferPlace& place) {
  const Fill fill = arguments.fill;
  To* const output = static_cast<To*>(arguments.output) + place.output;
  if (fill == Fill::mirror && place.depth < 0) return true;
  if (fill == Fill::identity || (fill == Fill::lower && place.depth < 0) ||
      (fill == Fill::upper && place.depth > 0)) {
    Memory::store(output, converted(Int64{place.depth == 0}, output));
    return true;
  }
  To value = converted(Memory::load(static_cast<const From*>(arguments.input) + place.input), output);
  if constexpr (sizeof(To) > 4) {
    if (arguments.conjugate) value = conjugate(value);
    if (fill == Fill::mirror && place.depth == 0) value = as<To>(real_part(value));
  }
  Memory::store(output, value);
  if constexpr (sizeof(To) >= 4) return is_finite(value);
  return true;
}

}  // namespace gk::kernels::linalg
