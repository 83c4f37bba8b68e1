// In the 64-bit conventions the caller removes the arguments, so a function may be given more than it takes.
// One call with every register and enough stack slots filled therefore serves all signatures.
#include "core/platform/call.hpp"

#include <array>
#include <bit>
#include <tuple>

#include "core/base/error.hpp"

namespace gk::platform {
namespace {

#if defined(_WIN64) && defined(__x86_64__)

// Arguments go by position, and a variadic double goes in both kinds of register. GCC does that only after
// a named parameter.
template <class Result>
Result call_as(void* function, std::span<const Word> arguments) {
  std::array<double, kMostCallArguments - 1> rest{};
  for (std::size_t i = 1; i < arguments.size(); ++i)
    rest.at(i - 1) = std::bit_cast<double>(arguments[i].bits);
  const auto starting_with = [&](auto first) {
    return std::apply(
        [&](auto... words) {
          return reinterpret_cast<Result (*)(decltype(first), ...)>(function)(first, words...);
        },
        rest);
  };
  const Word first = arguments.empty() ? Word{} : arguments[0];
  return first.is_real ? starting_with(std::bit_cast<double>(first.bits)) : starting_with(first.bits);
}

#elif defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

#ifdef __x86_64__
constexpr std::size_t kIntegerRegisters = 6;
#else
constexpr std::size_t kIntegerRegisters = 8;
#endif

// Integers and reals each fill their own registers, and the rest go on the stack in order.
template <class Result>
Result call_as(void* function, std::span<const Word> arguments) {
  std::array<std::uint64_t, kIntegerRegisters> integers{};
  std::array<double, 8> reals{};
  std::array<std::uint64_t, kMostCallArguments> stack{};
  std::size_t next_integer = 0;
  std::size_t next_real = 0;
  std::size_t next_slot = 0;
  for (const Word& word : arguments) {
    if (word.is_real && next_real < reals.size()) {
      reals[next_real++] = std::bit_cast<double>(word.bits);
    } else if (!word.is_real && next_integer < integers.size()) {
      integers[next_integer++] = word.bits;
    } else {
      stack.at(next_slot++) = word.bits;
    }
  }
  return std::apply(
      [&](auto... words) { return reinterpret_cast<Result (*)(decltype(words)...)>(function)(words...); },
      std::tuple_cat(integers, reals, stack));
}

#else

template <class Result>
Result call_as(void* /*function*/, std::span<const Word> /*arguments*/) {
  fail(Status::unsupported_type, "gk calls host functions only in 64-bit Linux and Windows processes.");
}

#endif

}  // namespace

std::uint64_t call(void* function, std::span<const Word> arguments, bool returns_real) {
  return returns_real ? std::bit_cast<std::uint64_t>(call_as<double>(function, arguments))
                      : call_as<std::uint64_t>(function, arguments);
}

}  // namespace gk::platform
