#include "core/backend/cpu/term_loops.hpp"

#include <algorithm>
#include <cstring>

#include "core/backend/cpu/avx2_loops.hpp"
#include "core/backend/cpu/division_loops.hpp"
#include "core/backend/cpu/vector_maths.hpp"
#include "core/backend/cpu/wide_loops.hpp"
#include "kernels/pointwise/operations.cuh"

namespace gk::cpu {
namespace {

using program::Operation;

template <class Function, class... Operands, std::size_t... I>
void run_loop(const void* const* operands, void* results, int64_t count,
              std::index_sequence<I...> /*numbers*/) {
  const std::array<const void*, sizeof...(I)> blocks{operands[I]...};
  auto* __restrict const out = static_cast<std::invoke_result_t<Function, Operands...>*>(results);
  for (int64_t i = 0; i < count; ++i) out[i] = Function{}(value_at<Operands>(blocks[I], i)...);
}

template <class Function, class... Operands>
void loop(const void* const* operands, void* results, int64_t count) {
  run_loop<Function, Operands...>(operands, results, count, std::index_sequence_for<Operands...>{});
}

template <bool IsWorthWidening, class Function, class... Operands>
TermLoop best_loop() {
  if constexpr (IsWorthWidening) {
    return widest<&loop<Function, Operands...>>();
  } else {
    return loop<Function, Operands...>;
  }
}

template <class T>
void normal_numbers(const void* const* operands, void* results, int64_t count) {
  kernels::op::NormalNumbers<T> draw;
  for (int64_t i = 0; i < count; ++i)
    static_cast<T*>(results)[i] =
        draw(value_at<std::uint64_t>(operands[0], i), value_at<std::uint64_t>(operands[1], i));
}

/// A second copy of a loop takes time to compile, so only those of a few instructions on common types get
/// one.
constexpr bool is_worth_widening(Operation operation, DType type) {
  using enum Operation;
  if (is_complex(type)) return operation == multiply;
  const bool is_call = operation == pow || operation == atan2 || operation == hypot || operation > sqrt;
  return !is_call && (size_of(type) >= 4 || type == DType::uint8) && type != DType::uint32;
}

template <Operation Which, class Function>
TermLoop loop_for(DType type, Function /*function*/) {
  return with_element(type, []<DType Type, class T>(Element<Type, T>) -> TermLoop {
    constexpr program::OperationInfo kRule = program::info_of(Which);
    [[maybe_unused]] constexpr bool kWidens = is_worth_widening(Which, Type);
    if constexpr ((kRule.takes & program::kind_of(Type)) == 0 || is_half(Type) || Type == DType::boolean) {
      fail(Status::internal, kRule.name, " has no loop for ", info(Type).name, ".");
    } else if constexpr (program::draws_normal_numbers(Which)) {
      return normal_numbers<std::invoke_result_t<Function, T, T>>;
    } else if constexpr (Which == Operation::floor_divide || Which == Operation::remainder) {
      return widest<&division::loop<T, Which == Operation::remainder>>();
    } else if constexpr (kRule.operands == 1) {
      return best_loop<kWidens, Function, T>();
    } else if constexpr (kRule.operands == 2) {
      return best_loop<kWidens, Function, T, T>();
    } else {
      return best_loop<kWidens, Function, std::uint8_t, T, T>();
    }
  });
}

constexpr int64_t kPiece = 256;

/// Splits complex numbers into pieces of each part, for the real functions' loops.
template <class T, class Work>
void with_parts(const void* values, int64_t count, Work work) {
  std::array<T, kPiece> re;
  std::array<T, kPiece> im;
  for (int64_t first = 0; first < count; first += kPiece) {
    const int64_t some = std::min(kPiece, count - first);
    const T* const parts = static_cast<const T*>(values) + 2 * first;
    for (int64_t i = 0; i < some; ++i) {
      re[i] = parts[2 * i];
      im[i] = parts[2 * i + 1];
    }
    work(re.data(), im.data(), first, some);
  }
}

template <class T>
constexpr DType kRealType = sizeof(T) == 4 ? DType::float32 : DType::float64;

template <class T>
void magnitudes(const void* const* operands, void* results, int64_t count) {
  static const TermLoop hypot = operation_loop(Operation::hypot, kRealType<T>);
  with_parts<T>(operands[0], count, [&](const T* re, const T* im, int64_t first, int64_t some) {
    const std::array<const void*, 2> parts{re, im};
    hypot(parts.data(), static_cast<T*>(results) + first, some);
  });
}

template <class T>
void exponentials(const void* const* operands, void* results, int64_t count) {
  static const std::array loops{operation_loop(Operation::exp, kRealType<T>),
                                operation_loop(Operation::cos, kRealType<T>),
                                operation_loop(Operation::sin, kRealType<T>)};
  with_parts<T>(operands[0], count, [&](const void* re, const void* im, int64_t first, int64_t some) {
    std::array<std::array<T, kPiece>, 3> found;
    for (std::size_t k = 0; k < loops.size(); ++k) loops[k](k == 0 ? &re : &im, found[k].data(), some);
    for (int64_t i = 0; i < some; ++i) {
      static_cast<kernels::Complex<T>*>(results)[first + i] =
          kernels::op::from_polar(value_at<T>(re, i), found[0][i], found[1][i], found[2][i]);
    }
  });
}

template <class To>
struct Cast {
  To operator()(auto value) const { return kernels::convert<To>(value); }
};

struct Untruth {
  std::uint8_t operator()(std::uint8_t truth) const { return truth ^ 1U; }
};

/// AVX2 has no such conversion. Each half goes into the low bits of a power of two, and only their sum
/// rounds.
struct CastByHalves {
  double operator()(int64_t value) const {
    const std::uint64_t bits = static_cast<std::uint64_t>(value) ^ std::uint64_t{1} << 63U;
    const auto high = std::bit_cast<double>(bits >> 32U | std::bit_cast<std::uint64_t>(0x1p84));
    const auto low = std::bit_cast<double>((bits & 0xffffffffU) | std::bit_cast<std::uint64_t>(0x1p52));
    return high - (0x1p84 + 0x1p63 + 0x1p52) + low;
  }
};

void fill(const std::byte* value, int64_t bytes, std::byte* to, int64_t count) {
  constexpr int64_t kLine = 64;
  with_size(bytes, [=](auto size) {
    std::array<std::byte, kLine> line;
#pragma GCC unroll 16
    for (int64_t at = 0; at < kLine; at += size) std::memcpy(&line[at], value, size);
    int64_t at = 0;
    for (; at + kLine <= count * size; at += kLine) std::memcpy(to + at, line.data(), kLine);
    for (; at < count * size; at += size) std::memcpy(to + at, line.data(), size);
  });
}

void pack(const std::byte* from, int64_t stride, int64_t bytes, std::byte* __restrict to, int64_t count) {
  with_size(bytes, [=](auto size) {
    const auto by = [=](auto step) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * size, from + i * step * size, size);
    };
    // A short stride that is a constant becomes shuffles of whole vectors.
    if constexpr (size == 4 || size == 8) {
      if (stride == -1) return by(std::integral_constant<int64_t, -1>{});
      if (stride == 2) return by(std::integral_constant<int64_t, 2>{});
      if (stride == 3) return by(std::integral_constant<int64_t, 3>{});
      if (stride == 4) return by(std::integral_constant<int64_t, 4>{});
    }
    by(stride);
  });
}

void copy_truths(const std::byte* from, std::byte* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = std::min(from[i], std::byte{1});
}

void count_up(int64_t first, int64_t step, int64_t* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i, first = kernels::op::add(first, step)) to[i] = first;
}

void add_multiples(const int64_t* from, int64_t weight, int64_t* __restrict to, int64_t count) {
  if (weight == 1) {
    for (int64_t i = 0; i < count; ++i) to[i] += from[i];
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] += from[i] * weight;
  }
}

void place(int64_t first, int64_t step, const int64_t* offsets, int64_t turn, int64_t extent,
           int64_t* __restrict to, int64_t count, bool* strays) {
  namespace op = kernels::op;
  int64_t signs = 0;
  for (int64_t i = 0; i < count; ++i, first = op::add(first, step)) {
    const int64_t sum = op::add(first, offsets[i]);
    to[i] = op::add(sum, sum < 0 ? turn : 0);
    signs |= to[i] | op::subtract(extent - 1, to[i]);
  }
  if (signs < 0) *strays = true;
}

void check(const int64_t* values, int64_t offset, int64_t extent, int64_t count, bool* strays) {
  namespace op = kernels::op;
  int64_t signs = 0;
  for (int64_t i = 0; i < count; ++i)
    signs |= op::add(values[i], offset) | op::subtract(extent - 1, op::add(values[i], offset));
  if (signs < 0) *strays = true;
}

}  // namespace

TermLoop operation_loop(Operation operation, DType operands) {
  // Truths are 0 or 1 by now, and only loops that read them as bytes are vectorised.
  if (operands == DType::boolean) {
    if (operation == Operation::bitwise_invert) return best_loop<true, Untruth, std::uint8_t>();
    return operation_loop(operation == Operation::add ? Operation::bitwise_or : operation, DType::uint8);
  }
  if (const TermLoop found = vector_maths_loop(operation, operands)) return found;
#ifdef GK_HAS_WIDE_LOOPS
  if (operation == Operation::random_bits && size_of(operands) == 8 && vector_bytes() > 16)
    return avx2::random_bits;
#endif
  const bool is_single = operands == DType::complex64;
  if (is_complex(operands) && operation == Operation::abs)
    return is_single ? magnitudes<float> : magnitudes<double>;
  if (is_complex(operands) && operation == Operation::exp)
    return is_single ? exponentials<float> : exponentials<double>;
  switch (operation) {
#define GK_CASE(name, ...) \
  case Operation::name:    \
    return loop_for<Operation::name>(operands, [](auto... values) { return kernels::op::name(values...); });
    GK_OPERATIONS(GK_CASE)
#undef GK_CASE
    default: fail(Status::internal, "a term has no operation.");
  }
}

TermLoop cast_loop(DType from, DType to) {
  if (from == DType::int64 && to == DType::float64) return best_loop<true, CastByHalves, int64_t>();
  // Truths are 0 or 1 by now, and a loop that reads them as bytes is vectorised.
  return with_element(
      from == DType::boolean ? DType::uint8 : from, [to]<DType Type, class From>(Element<Type, From>) {
        return with_element(to, []<DType Other, class To>(Element<Other, To>) {
          constexpr auto kIsCommon = [](DType type) {
            return type == DType::float32 || type == DType::float64 || type == DType::int32 ||
                   type == DType::int64;
          };
          constexpr bool kWidens =
              (kIsCommon(Type) || Type == DType::uint8) && (kIsCommon(Other) || Other == DType::boolean);
          return best_loop<kWidens, Cast<To>, From>();
        });
      });
}

const BlockLoops& block_loops() {
  static const BlockLoops loops{widest<&fill>(),     widest<&pack>(),          widest<&copy_truths>(),
                                widest<&count_up>(), widest<&add_multiples>(), widest<&place>(),
                                widest<&check>()};
  return loops;
}

}  // namespace gk::cpu
