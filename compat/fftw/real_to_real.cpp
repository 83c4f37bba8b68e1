#include "compat/fftw/real_to_real.hpp"

#include <algorithm>
#include <numeric>

namespace gk::compat::fftw {
namespace {

using Value = Program::Value;

gk_fft_kind family_of(int kind) { return kind < kRodft00 ? GK_DCT : GK_DST; }

/// Each family's kinds end in 00, 01, 10 and 11.
std::int32_t type_of(int kind) { return std::array{1, 3, 2, 4}[(kind - kRedft00) % 4]; }

/// What lies outside the operand is zero.
Value slice(Program& program, Value operand, std::int32_t axis, std::int64_t start, std::int64_t step,
            std::int64_t length) {
  Shape shape = program.shape(operand);
  Shape sources(shape.size());
  Shape steps(shape.size(), 1);
  Shape starts(shape.size());
  std::iota(sources.begin(), sources.end(), 0);
  shape[axis] = length;
  steps[axis] = step;
  starts[axis] = start;
  return program.view(operand, shape, sources, steps, starts);
}

/// A half-complex line has the real parts of frequencies 0 to n / 2, and then the imaginary parts that are
/// not zero, last first. Hartley's transform has their differences and sums in the same places.
Value along(Program& program, Value x, std::int32_t axis, int kind) {
  const std::int64_t n = program.shape(x)[axis];
  gk_fft_options options{};
  if (kind >= kRedft00) {
    options.type = type_of(kind);
    return program.transform(family_of(kind), x, {axis}, {}, options);
  }
  if (kind == kHc2r) {
    options.norm = GK_NORM_FORWARD;
    const Value real = slice(program, x, axis, 0, 1, n / 2 + 1);
    const Value imaginary = slice(program, x, axis, n, -1, n / 2 + 1);
    return program.transform(GK_IRFFT, complex_of(program, real, imaginary), {axis}, {n}, options);
  }
  const Value spectrum = program.transform(GK_RFFT, x, {axis});
  const auto part = [&](Value half, gk_operation own, gk_operation hartleys) {
    if (kind == kR2hc) return program.apply(own, {half});
    return program.apply(hartleys, {program.apply(GK_OP_REAL, {half}), program.apply(GK_OP_IMAG, {half})});
  };
  const Value front = part(spectrum, GK_OP_REAL, GK_OP_SUBTRACT);
  if (n < 3) return front;
  const Value reversed = slice(program, spectrum, axis, (n - 1) / 2, -1, (n - 1) / 2);
  return program.concatenate({front, part(reversed, GK_OP_IMAG, GK_OP_ADD)}, axis);
}

}  // namespace

bool is_one_cosine_or_sine(const std::vector<int>& kinds) {
  return !kinds.empty() && kinds[0] >= kRedft00 && std::ranges::count(kinds, kinds[0]) == std::ssize(kinds);
}

void set_cosine_or_sine(Problem& problem, int kind) {
  problem.kind = family_of(kind);
  problem.options.type = type_of(kind);
}

Transform real_to_real(const Context& context, Problem problem, const std::vector<int>& kinds) {
  for (const int kind : kinds) {
    if (kind < kR2hc || kind > kRodft11) reject(std::to_string(kind) + " is no fftw_r2r_kind.");
  }
  if (is_one_cosine_or_sine(kinds)) {
    set_cosine_or_sine(problem, kinds[0]);
    return {context, problem};
  }
  return {context, problem, [&](Program& program, Value value) {
            std::int32_t axis = detail::count(problem.batch);
            for (const int kind : kinds) value = along(program, value, axis++, kind);
            return value;
          }};
}

}  // namespace gk::compat::fftw
