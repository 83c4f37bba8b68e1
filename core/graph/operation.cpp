#include "core/graph/operation.hpp"

#include <algorithm>

namespace gk::program {
namespace {

bool is_signed(DType type) { return type >= DType::int8 && type <= DType::int64; }

/// The bytes of the narrowest real type that is taken to hold the values of `type`.
int64_t precision_of(DType type) {
  if (kind_of(type) == kInteger) return std::min<int64_t>(8, 2 * size_of(type));
  return is_complex(type) ? size_of(type) / 2 : size_of(type);
}

}  // namespace

DType promoted(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == DType::boolean || a == b) return b;
  if (kind_of(b) == kInteger) {
    if (is_signed(a) == is_signed(b)) return b;
    if (size_of(a) > size_of(b)) return a;
    const int next_signed =
        static_cast<int>(b) - static_cast<int>(DType::uint8) + static_cast<int>(DType::int16);
    return b == DType::uint64 ? DType::float64 : static_cast<DType>(next_signed);
  }
  const int64_t bytes = std::max(precision_of(a), precision_of(b));
  if (is_complex(a) || is_complex(b)) return bytes == 8 ? DType::complex128 : DType::complex64;
  // Neither half type holds the other.
  if (bytes == 2 && !is_half(a)) return b;
  return bytes == 8 ? DType::float64 : DType::float32;
}

DType operand_type(Operation operation, DType common) {
  const OperationInfo& rule = info_of(operation);
  const Kinds kind = kind_of(common);
  if ((rule.takes & kind) != 0) return common;
  if (kind > rule.takes || rule.lower == Lower::refused)
    fail(Status::unsupported_type, rule.name, " does not take ", info(common).name, " values.");
  if (rule.lower == Lower::returned) return common;
  if ((rule.takes & kInteger) != 0) return DType::int8;
  if (operation == Operation::divide) return DType::float64;
  return promoted(common, (rule.takes & kReal) != 0 ? DType::float16 : DType::complex64);
}

DType result_type(Operation operation, DType operand) {
  switch (info_of(operation).gives) {
    case Gives::truth: return DType::boolean;
    case Gives::real: return is_complex(operand) ? working_type(operand) : operand;
    case Gives::complex: return complex_type(operand);
    case Gives::float32: return DType::float32;
    case Gives::float64: return DType::float64;
    default: return operand;
  }
}

}  // namespace gk::program
