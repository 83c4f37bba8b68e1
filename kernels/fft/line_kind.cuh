// What a transform does along one axis, and the DFT that each kind is made from.
#pragma once

#include "kernels/common/portability.cuh"

namespace gk::kernels {

enum class LineKind {
  complex,
  real_to_complex,
  complex_to_real,
  dct1,
  dct2,
  dct3,
  dct4,
  dst1,
  dst2,
  dst3,
  dst4
};

constexpr bool is_cosine_or_sine(LineKind kind) { return kind >= LineKind::dct1; }

constexpr bool is_sine(LineKind kind) { return kind >= LineKind::dst1; }

/// 1 to 4 for a DCT or DST, and 0 for the other kinds.
constexpr int cosine_type(LineKind kind) {
  if (!is_cosine_or_sine(kind)) return 0;
  return (static_cast<int>(kind) - static_cast<int>(LineKind::dct1)) % 4 + 1;
}

constexpr bool dft_input_is_real(LineKind kind) {
  return kind == LineKind::real_to_complex || cosine_type(kind) == 1 || cosine_type(kind) == 2;
}

constexpr bool dft_output_is_real(LineKind kind) {
  return kind == LineKind::complex_to_real || cosine_type(kind) == 3;
}

/// The length of the DFT behind a line of n points.
template <class Index>
constexpr Index dft_length(LineKind kind, Index n) {
  if (kind == LineKind::dct1) return 2 * (n - 1);
  return kind == LineKind::dst1 ? 2 * (n + 1) : n;
}

/// DCTs and DSTs of types 2 to 4 turn their values by roots of unity of this order, below half a turn.
template <class Index>
constexpr Index cosine_root_order(LineKind kind, Index n) {
  return cosine_type(kind) == 4 ? 8 * n : 4 * n;
}

/// The maps of line_maps.cuh and memory.cuh that a load or a store may go through.
enum class MapKind { line, pairs, preprocessed, half_spectrum, folded, chirped, spread, first };

}  // namespace gk::kernels
