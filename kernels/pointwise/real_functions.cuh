// The elementary functions of real numbers, for both back ends.
#pragma once

#include "kernels/common/element.cuh"

// The interpreter calls one copy of each, where the complex functions would otherwise have many.
#if !defined(GK_LIBRARY_FUNCTION)
#define GK_LIBRARY_FUNCTION GK_INLINE
#endif

namespace gk::kernels::op {

// clang-format off
#define GK_REAL_FUNCTION(kind, name, c_name)                        \
  kind float name(float x) { return GK_MATHS(c_name##f)(x); }       \
  kind double name(double x) { return GK_MATHS(c_name)(x); }
#define GK_REAL_FUNCTION_OF_TWO(kind, name)                              \
  kind float name(float x, float y) { return GK_MATHS(name##f)(x, y); }  \
  kind double name(double x, double y) { return GK_MATHS(name)(x, y); }
#define GK_LONG(name) GK_REAL_FUNCTION(GK_LIBRARY_FUNCTION, name, name)
#define GK_LONG_OF_TWO(name) GK_REAL_FUNCTION_OF_TWO(GK_LIBRARY_FUNCTION, name)
#define GK_DOUBLE(name) GK_LIBRARY_FUNCTION double name(double x) { return GK_MATHS(name)(x); }

GK_REAL_FUNCTION(GK_INLINE, abs, fabs)    GK_REAL_FUNCTION(GK_INLINE, round, rint)
GK_REAL_FUNCTION(GK_INLINE, floor, floor) GK_REAL_FUNCTION(GK_INLINE, ceil, ceil)
GK_REAL_FUNCTION(GK_INLINE, trunc, trunc) GK_REAL_FUNCTION_OF_TWO(GK_INLINE, copysign)
GK_LONG(sqrt) GK_LONG(exp) GK_LONG(log) GK_LONG(log1p) GK_LONG(log2) GK_LONG(log10)
GK_LONG(sin)  GK_LONG(cos) GK_LONG(tan) GK_LONG(asin)  GK_LONG(acos) GK_LONG(atan)
GK_LONG_OF_TWO(hypot) GK_LONG_OF_TWO(fmod) GK_LONG_OF_TWO(pow) GK_LONG_OF_TWO(nextafter)

#if defined(__CUDACC_RTC__) || defined(GK_FUSES_AS_A_GPU)
// gpu_functions.cuh has the rest.
GK_DOUBLE(expm1) GK_DOUBLE(sinh) GK_DOUBLE(cosh) GK_DOUBLE(tanh) GK_DOUBLE(atanh) GK_DOUBLE(erf)
#else
GK_LONG(expm1) GK_LONG(sinh) GK_LONG(cosh) GK_LONG(tanh) GK_LONG(atanh) GK_LONG(erf)
GK_LONG(asinh) GK_LONG(acosh) GK_LONG_OF_TWO(atan2)
#endif

#undef GK_DOUBLE
#undef GK_LONG
#undef GK_LONG_OF_TWO
#undef GK_REAL_FUNCTION
#undef GK_REAL_FUNCTION_OF_TWO

}  // namespace gk::kernels::op
// clang-format on
