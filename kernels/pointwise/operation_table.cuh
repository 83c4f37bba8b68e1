// The list of pointwise operations and of reductions, for the graph and for the general kernels.
#pragma once

namespace gk::program {

/// Sets of kinds of element type.
enum Kinds : unsigned {
  kBool = 1,
  kInteger = 2,
  kReal = 4,
  kComplex = 8,
  kBits = kBool | kInteger,
  kInexact = kReal | kComplex,
  kOrdered = kBool | kInteger | kReal,
  kCountable = kInteger | kReal,
  kNumbers = kInteger | kReal | kComplex,
  kAny = kBool | kNumbers,
};

// X(name in kernels/pointwise/operations.cuh, name in the C API, operands, takes, lower, gives)
// The order gives the C API's numbers, so a new operation goes last.
#define GK_PUBLIC_OPERATIONS(X)                                           \
  X(add, ADD, 2, kAny, refused, same)                                     \
  X(subtract, SUBTRACT, 2, kNumbers, refused, same)                       \
  X(multiply, MULTIPLY, 2, kAny, refused, same)                           \
  X(divide, DIVIDE, 2, kInexact, widened, same)                           \
  X(floor_divide, FLOOR_DIVIDE, 2, kCountable, widened, same)             \
  X(remainder, REMAINDER, 2, kCountable, widened, same)                   \
  X(pow, POW, 2, kNumbers, widened, same)                                 \
  X(maximum, MAXIMUM, 2, kOrdered, refused, same)                         \
  X(minimum, MINIMUM, 2, kOrdered, refused, same)                         \
  X(atan2, ATAN2, 2, kReal, widened, same)                                \
  X(hypot, HYPOT, 2, kReal, widened, same)                                \
  X(copysign, COPYSIGN, 2, kReal, widened, same)                          \
  X(equal, EQUAL, 2, kAny, refused, truth)                                \
  X(not_equal, NOT_EQUAL, 2, kAny, refused, truth)                        \
  X(less, LESS, 2, kOrdered, refused, truth)                              \
  X(less_equal, LESS_EQUAL, 2, kOrdered, refused, truth)                  \
  X(bitwise_and, BITWISE_AND, 2, kBits, refused, same)                    \
  X(bitwise_or, BITWISE_OR, 2, kBits, refused, same)                      \
  X(bitwise_xor, BITWISE_XOR, 2, kBits, refused, same)                    \
  X(bitwise_left_shift, BITWISE_LEFT_SHIFT, 2, kInteger, widened, same)   \
  X(bitwise_right_shift, BITWISE_RIGHT_SHIFT, 2, kInteger, widened, same) \
  X(where, WHERE, 3, kAny, refused, same)                                 \
  X(bitwise_invert, BITWISE_INVERT, 1, kBits, refused, same)              \
  X(negative, NEGATIVE, 1, kNumbers, refused, same)                       \
  X(abs, ABS, 1, kNumbers, returned, real)                                \
  X(sign, SIGN, 1, kNumbers, refused, same)                               \
  X(conj, CONJ, 1, kComplex, returned, same)                              \
  X(real, REAL, 1, kComplex, returned, real)                              \
  X(imag, IMAG, 1, kComplex, widened, real)                               \
  X(isnan, ISNAN, 1, kInexact, widened, truth)                            \
  X(isinf, ISINF, 1, kInexact, widened, truth)                            \
  X(isfinite, ISFINITE, 1, kInexact, widened, truth)                      \
  X(floor, FLOOR, 1, kReal, returned, same)                               \
  X(ceil, CEIL, 1, kReal, returned, same)                                 \
  X(trunc, TRUNC, 1, kReal, returned, same)                               \
  X(round, ROUND, 1, kInexact, returned, same)                            \
  X(sqrt, SQRT, 1, kInexact, widened, same)                               \
  X(exp, EXP, 1, kInexact, widened, same)                                 \
  X(expm1, EXPM1, 1, kInexact, widened, same)                             \
  X(log, LOG, 1, kInexact, widened, same)                                 \
  X(log1p, LOG1P, 1, kInexact, widened, same)                             \
  X(log2, LOG2, 1, kInexact, widened, same)                               \
  X(log10, LOG10, 1, kInexact, widened, same)                             \
  X(sin, SIN, 1, kInexact, widened, same)                                 \
  X(cos, COS, 1, kInexact, widened, same)                                 \
  X(tan, TAN, 1, kInexact, widened, same)                                 \
  X(asin, ASIN, 1, kInexact, widened, same)                               \
  X(acos, ACOS, 1, kInexact, widened, same)                               \
  X(atan, ATAN, 1, kInexact, widened, same)                               \
  X(sinh, SINH, 1, kInexact, widened, same)                               \
  X(cosh, COSH, 1, kInexact, widened, same)                               \
  X(tanh, TANH, 1, kInexact, widened, same)                               \
  X(asinh, ASINH, 1, kInexact, widened, same)                             \
  X(acosh, ACOSH, 1, kInexact, widened, same)                             \
  X(atanh, ATANH, 1, kInexact, widened, same)                             \
  X(erf, ERF, 1, kReal, widened, same)                                    \
  X(nextafter, NEXTAFTER, 2, kReal, widened, same)                        \
  X(complex, COMPLEX, 2, kReal, widened, complex)

// Only random() adds those that follow. They are in kernels/pointwise/random.cuh and normal.cuh.
#define GK_OPERATIONS(X)                                   \
  GK_PUBLIC_OPERATIONS(X)                                  \
  X(random_bits, , 2, kInteger, refused, same)             \
  X(random_below, , 2, kInteger, refused, same)            \
  X(random_poisson, , 2, kReal, refused, same)             \
  X(random_normal_single, , 2, kInteger, refused, float32) \
  X(random_normal_double, , 2, kInteger, refused, float64)

enum class Operation {
  none,
#define GK_NAME(name, ...) name,
  GK_OPERATIONS(GK_NAME)
#undef GK_NAME
};

/// All but the last are the folds of kernels/pointwise/folds.cuh.
enum class Reduction { sum = 1, prod, min, max, argmin, argmax, mean };

}  // namespace gk::program
