// Works out an expression for one element, from its code. It uses the operations of the specialised kernels.
#pragma once

#define GK_LIBRARY_FUNCTION GK_OUTLINE

#include "kernels/general/expression_code.cuh"
#include "kernels/general/values.cuh"
#include "kernels/pointwise/expression.cuh"

namespace gk::kernels::general {

template <class T>
constexpr unsigned kKindOf = kIsComplex<T> ? program::kComplex
                                           : (kIsReal<T> ? program::kReal : program::kInteger);

template <int Operands, class T, class Function>
GK_INLINE Value call_with(T a, [[maybe_unused]] T b, Function function) {
  if constexpr (Operands == 1) {
    return value_of(function(a));
  } else {
    return value_of(function(a, b));
  }
}

/// A narrow integer is worked on as a wide one, and then wrapped, which gives what its own arithmetic would.
template <class T>
GK_INLINE Value operate(program::Operation operation, T a, T b) {
  using namespace program;
  switch (operation) {
#define GK_CASE(name, c_name, operands, takes, ...)                                         \
  case Operation::name:                                                                     \
    if constexpr ((operands) < 3 && ((takes)&kKindOf<T>) != 0)                              \
      return call_with<operands>(a, b, [](auto... x) GK_LAMBDA { return op::name(x...); }); \
    break;
    GK_OPERATIONS(GK_CASE)
#undef GK_CASE
    default: break;
  }
  return {};
}

GK_INLINE Value operate(program::Operation operation, DType type, Value a, Value b) {
  if (type == DType::boolean && operation == program::Operation::bitwise_invert) return {1 - a.low};
  return in_working_type(type, [&](auto zero) GK_LAMBDA {
    return operate(operation, as<decltype(zero)>(a), as<decltype(zero)>(b));
  });
}

GK_INLINE Int64 position_within(Edge edge, Int64 index, Int64 extent, Int64 offset) {
  switch (edge) {
    case Edge::nearest: return place_within<Edge::nearest, false>(index, extent, offset);
    case Edge::reflect: return place_within<Edge::reflect, false>(index, extent, offset);
    case Edge::symmetric: return place_within<Edge::symmetric, false>(index, extent, offset);
    case Edge::wrap: return place_within<Edge::wrap, false>(index, extent, offset);
    default: return place_within<Edge::zero, false>(index, extent, offset);
  }
}

GK_INLINE void add_to(DType type, void* array, Int64 element, Value value) {
  const int parts = type == DType::complex64 || type == DType::complex128 ? 2 : 1;
  for (int part = 0; part < parts; ++part) {
    const auto add = [&](auto term) GK_LAMBDA {
      add_atomically(static_cast<decltype(term)*>(array) + (element * parts + part), term);
    };
    if (type == DType::float32 || type == DType::complex64) {
      add(as<float>({value.low >> (32 * part)}));
    } else if (type == DType::float64 || type == DType::complex128) {
      add(as<double>({part == 0 ? value.low : value.high}));
    } else if (size_bits(type) == 2) {
      add(as<unsigned>(value));
    } else {
      add(as<Unsigned>(value));
    }
  }
}

/// These two leave `code` after what they have read.
GK_INLINE Int64 next_index(const Int64*& code, const Int64* slots) {
  const auto terms = static_cast<int>(code[0]);
  auto sum = static_cast<Unsigned>(code[1]);
  code += 2;
  GK_NO_UNROLL
  for (int i = 0; i < terms; ++i, code += 2) sum += static_cast<Unsigned>(slots[code[0]]) * code[1];
  return static_cast<Int64>(sum);
}

GK_INLINE bool next_guards(const Int64*& code, const Int64* slots) {
  bool all = true;
  GK_NO_UNROLL
  for (auto guards = static_cast<int>(*code++); guards > 0; --guards) {
    const auto limit = static_cast<Unsigned>(*code++);
    all &= static_cast<Unsigned>(next_index(code, slots)) < limit;
  }
  return all;
}

/// `words` has the addresses and scalars, and `given` is what a transform hands to the expression. One whose
/// value is to be folded sets `place` to its position in its row.
GK_OUTLINE Value evaluate(const Int64* words, const Int64* code, Int64 element, Value given,
                          Int64* place = nullptr) {
  Int64 slots[kSlots];
  GK_NO_UNROLL
  for (auto axis = static_cast<int>(*code++) - 1; axis > 0; --axis, ++code) {
    const Int64 outer = element / *code;
    slots[axis] = element - outer * *code;
    element = outer;
  }
  slots[0] = element;
  for (;;) {
    const auto step = as<Instruction>({*code++});
    const auto type = static_cast<DType>(step.type);
    const auto operand_type = static_cast<DType>(step.operand_type);
    const auto operand = [&](int i) GK_LAMBDA {
      if (step.operands[i] == kNoSlot) return Value{};
      return Value{slots[step.operands[i]],
                   operand_type == DType::complex128 ? slots[step.operands[i] + 1] : 0};
    };
    Value value = operand(0);
    switch (step.action) {
      case Action::operation:
        value = wrapped(
            type, operate(static_cast<program::Operation>(step.operation), operand_type, value, operand(1)));
        break;
      case Action::read:
      case Action::write:
      case Action::add: {
        void* const array = reinterpret_cast<void*>(words[*code++]);
        const Int64 index = next_index(code, slots);
        if (!next_guards(code, slots)) break;
        if (step.action == Action::read) value = load(type, array, index);
        if (step.action == Action::write) store(operand_type, array, index, value);
        if (step.action == Action::add) add_to(operand_type, array, index, value);
        break;
      }
      case Action::place:
        if (const Int64 index = next_index(code, slots); next_guards(code, slots)) *place = index;
        break;
      case Action::scalar:
        value = wrapped(type, {words[*code], type == DType::complex128 ? words[*code + 1] : 0});
        ++code;
        break;
      case Action::index: value = {next_index(code, slots)}; break;
      case Action::position: {
        const Int64 repeats = *code++;
        const Int64 extent = *code++;
        value = {position_within(static_cast<Edge>(step.operation), next_index(code, slots) / repeats, extent,
                                 value.low)};
        break;
      }
      case Action::given: value = given; break;
      case Action::mask:
        if (!next_guards(code, slots)) value = {};
        break;
      case Action::cast: value = cast(value, operand_type, type); break;
      case Action::where: value = value.low != 0 ? operand(1) : operand(2); break;
      case Action::finish: return value;
    }
    if (step.result == kNoSlot) continue;
    slots[step.result] = value.low;
    if (type == DType::complex128) slots[step.result + 1] = value.high;
  }
}

}  // namespace gk::kernels::general
