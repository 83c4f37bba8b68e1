// The pointwise operations and the reductions, with the types that each takes and gives.
#pragma once

#include "core/buffer/dtype.hpp"
#include "kernels/pointwise/operation_table.cuh"

namespace gk::program {

constexpr Kinds kind_of(DType type) {
  if (type == DType::boolean) return kBool;
  if (type < DType::float16) return kInteger;
  return is_complex(type) ? kComplex : kReal;
}

/// What becomes of operands of a lower kind than an operation takes.
enum class Lower { refused, widened, returned };

enum class Gives { same, truth, real, complex, float32, float64 };

constexpr Operation kLastPublicOperation = Operation::complex;

struct OperationInfo {
  std::string_view name;
  std::size_t operands;
  Kinds takes;
  Lower lower;
  Gives gives;
};

constexpr std::array kOperations{
#define GK_INFO(name, c_name, operands, takes, lower, gives) \
  OperationInfo{#name, operands, takes, Lower::lower, Gives::gives},
    GK_OPERATIONS(GK_INFO)
#undef GK_INFO
};

constexpr const OperationInfo& info_of(Operation operation) {
  return kOperations.at(static_cast<std::size_t>(operation) - 1);
}

constexpr bool draws_normal_numbers(Operation operation) {
  return operation == Operation::random_normal_single || operation == Operation::random_normal_double;
}

constexpr std::string_view name_of(Reduction reduction) {
  constexpr std::array<std::string_view, 7> kNames{"sum", "prod", "min", "max", "argmin", "argmax", "mean"};
  return kNames.at(static_cast<std::size_t>(reduction) - 1);
}

constexpr bool gives_positions(Reduction reduction) {
  return reduction == Reduction::argmin || reduction == Reduction::argmax;
}

/// NumPy's type for the result of two arrays.
DType promoted(DType a, DType b);

/// The type to which an operation's operands are cast, where `common` is their promoted type.
DType operand_type(Operation operation, DType common);

/// The type that an operation's function returns.
DType result_type(Operation operation, DType operand);

}  // namespace gk::program
