// The expression and the store of a general statement, as the specialised kernels' templates take them.
#pragma once

#include "kernels/general/interpreter.cuh"

namespace gk::kernels::general {

constexpr unsigned kThreads = 256;

GK_INLINE Value element_of(const StatementArguments& arguments, Int64 element) {
  return evaluate(arguments.expression.words, arguments.expression.code(), element, {});
}

template <class T>
GK_INLINE auto expression_of(const StatementArguments& arguments) {
  return [&arguments](Int64 element, Presence presence, Nothing /*given*/) GK_LAMBDA {
    return Pack<T, 1>{{presence.exists ? as<T>(element_of(arguments, element)) : T{}}};
  };
}

GK_INLINE auto store_of(const StatementArguments& arguments) {
  return [&arguments](void* array, Int64 element, auto value) GK_LAMBDA {
    store_as(arguments.choice.stored, array, element, value_of(value), kTypeOf<decltype(value)>);
  };
}

}  // namespace gk::kernels::general
