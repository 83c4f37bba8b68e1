// The loops over a block of values, one for each operation and type.
#pragma once

#include <type_traits>

#include "core/graph/operation.hpp"
#include "kernels/common/element.cuh"

namespace gk::cpu {

using TermLoop = void (*)(const void* const* operands, void* results, int64_t count);

TermLoop operation_loop(program::Operation operation, DType operands);
TermLoop cast_loop(DType from, DType to);

/// The loops that make and move values.
struct BlockLoops {
  /// `count` copies of a value of `bytes` bytes.
  void (*fill)(const std::byte* value, int64_t bytes, std::byte* to, int64_t count);
  /// Packs values of `bytes` bytes that lie `stride` values apart.
  void (*pack)(const std::byte* from, int64_t stride, int64_t bytes, std::byte* to, int64_t count);
  /// 1 for each byte that is not 0. The two may be the same.
  void (*copy_truths)(const std::byte* from, std::byte* to, int64_t count);
  /// `first`, `first + step`, and so on.
  void (*count_up)(int64_t first, int64_t step, int64_t* to, int64_t count);
  void (*add_multiples)(const int64_t* from, int64_t weight, int64_t* to, int64_t count);
  /// The same numbers as count_up, plus `offsets`, plus `turn` where that is negative. Sets `*strays` if any
  /// is then outside an axis of `extent` values.
  void (*place)(int64_t first, int64_t step, const int64_t* offsets, int64_t turn, int64_t extent,
                int64_t* to, int64_t count, bool* strays);
  /// Sets `*strays` if any of `values`, plus `offset`, is outside an axis of `extent` values.
  void (*check)(const int64_t* values, int64_t offset, int64_t extent, int64_t count, bool* strays);
};

const BlockLoops& block_loops();

/// Calls `visit` with the size of an element as a constant.
template <class Visit>
void with_size(int64_t bytes, Visit visit) {
  switch (bytes) {
    case 1: return visit(std::integral_constant<int64_t, 1>{});
    case 2: return visit(std::integral_constant<int64_t, 2>{});
    case 4: return visit(std::integral_constant<int64_t, 4>{});
    case 8: return visit(std::integral_constant<int64_t, 8>{});
    default: return visit(std::integral_constant<int64_t, 16>{});
  }
}

template <DType Type, class T>
struct Element {
  static constexpr DType kType = Type;
  using Value = T;
};

/// Calls `visit` with the Element of `type`.
template <class Visit>
auto with_element(DType type, Visit visit) {
  switch (type) {
    case DType::boolean: return visit(Element<DType::boolean, bool>{});
    case DType::int8: return visit(Element<DType::int8, std::int8_t>{});
    case DType::int16: return visit(Element<DType::int16, std::int16_t>{});
    case DType::int32: return visit(Element<DType::int32, std::int32_t>{});
    case DType::int64: return visit(Element<DType::int64, std::int64_t>{});
    case DType::uint8: return visit(Element<DType::uint8, std::uint8_t>{});
    case DType::uint16: return visit(Element<DType::uint16, std::uint16_t>{});
    case DType::uint32: return visit(Element<DType::uint32, std::uint32_t>{});
    case DType::uint64: return visit(Element<DType::uint64, std::uint64_t>{});
    case DType::float16: return visit(Element<DType::float16, kernels::Half>{});
    case DType::bfloat16: return visit(Element<DType::bfloat16, kernels::BFloat16>{});
    case DType::float32: return visit(Element<DType::float32, float>{});
    case DType::float64: return visit(Element<DType::float64, double>{});
    case DType::complex64: return visit(Element<DType::complex64, kernels::Complex<float>>{});
    default: return visit(Element<DType::complex128, kernels::Complex<double>>{});
  }
}

/// A block may lie in the caller's array, where a complex number is aligned only as its parts are.
template <class T>
T value_at(const void* values, int64_t i) {
  if constexpr (kernels::kIsComplex<T>) {
    const auto* parts = static_cast<const decltype(T::re)*>(values);
    return {parts[2 * i], parts[2 * i + 1]};
  } else {
    return static_cast<const T*>(values)[i];
  }
}

}  // namespace gk::cpu
