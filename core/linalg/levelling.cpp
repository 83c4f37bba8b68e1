#include "core/linalg/levelling.hpp"

#include <cmath>

#include "core/backend/linalg/matrices.hpp"
#include "core/runtime/executable.hpp"

namespace gk::linalg {
namespace {

using program::Graph;
using program::Operation;
using program::Value;

/// A dense buffer's real numbers, with a row for each of `count` matrices.
Buffer by_matrix(Buffer dense, int64_t count) {
  const DType real = real_type(dense.layout.dtype);
  dense.layout = make_layout(real, Extents{count, dense.layout.bytes() / size_of(real) / count});
  return dense;
}

/// Sets `output` to `formula(graph, values of the inputs)`.
template <class Formula>
void evaluate(Engine& engine, std::initializer_list<Buffer> inputs, const Buffer& output, Formula formula) {
  Graph graph;
  program::Bindings bindings{.outputs = {{output.layout}}};
  std::vector<Value> values;
  std::vector<std::byte*> addresses;
  for (const Buffer& input : inputs) {
    values.push_back(
        graph.leaf(program::Node::Kind::input, values.size(), input.layout.dtype, input.layout.shape));
    bindings.inputs.push_back({input.layout});
    addresses.push_back(input.data);
  }
  addresses.push_back(output.data);
  const std::array results{formula(graph, values)};
  program::Executable(engine.backend(), graph, results, bindings, 1).run(engine.backend(), addresses);
}

template <class Real>
Buffer level_as(Staging& call, const Buffer& packed) {
  // Sums of the squares of the largest are then in range, and so is the square of the least that is kept.
  constexpr int kLargestExponent = std::numeric_limits<Real>::max_exponent / 4;
  constexpr int kLeastExponent = kLargestExponent - 2 * std::numeric_limits<Real>::digits;
  Engine& engine = call.engine();
  const Packed a(packed);
  const Buffer numbers = by_matrix(packed, a.count);
  const DType real = numbers.layout.dtype;
  const auto upload = [&](std::vector<Real>& values) {
    return engine.upload(
        wrap(values.data(), make_layout(real, Extents{std::ssize(values), 1}), Memory::host));
  };

  const Buffer largest = engine.allocate(real, {a.count});
  evaluate(engine, {numbers}, largest, [](Graph& graph, std::span<const Value> given) {
    return graph.reduce(program::Reduction::max, graph.apply(Operation::abs, {given[0]}), {1});
  });
  std::vector<Real> found = call.fetch<Real>(largest);
  for (Real& value : found)
    value = value > 0 ? std::ldexp(Real{1}, (kLargestExponent - std::ilogb(value)) / 2) : 1;
  std::vector<Real> least{std::ldexp(Real{1}, kLeastExponent)};
  Buffer roots = upload(found);

  evaluate(engine, {numbers, roots, upload(least)}, numbers, [&](Graph& graph, std::span<const Value> given) {
    const auto whole = [&](int64_t number) { return graph.filled(number, DType::int64, {}); };
    const Value scaled =
        graph.apply(Operation::multiply, {graph.apply(Operation::multiply, {given[0], given[1]}), given[1]});
    const int64_t pitch = (a.rows + 1) * (is_complex(a.dtype) ? 2 : 1);
    const Value past_diagonal =
        graph.apply(Operation::remainder, {graph.index(columns_of(numbers)), whole(pitch)});
    const Value is_kept =
        graph.apply(Operation::bitwise_or,
                    {graph.apply(Operation::equal, {past_diagonal, whole(0)}),
                     graph.apply(Operation::less, {given[2], graph.apply(Operation::abs, {scaled})})});
    return graph.apply(Operation::where, {is_kept, scaled, graph.filled(0, real, {})});
  });
  return roots;
}

}  // namespace

Buffer level(Staging& call, const Buffer& packed) {
  return real_type(packed.layout.dtype) == DType::float32 ? level_as<float>(call, packed)
                                                          : level_as<double>(call, packed);
}

void unlevel(Staging& call, const Buffer& roots, const Buffer& values) {
  const Buffer numbers = by_matrix(values, rows_of(roots));
  evaluate(call.engine(), {numbers, roots}, numbers, [](Graph& graph, std::span<const Value> given) {
    return graph.apply(Operation::divide, {graph.apply(Operation::divide, {given[0], given[1]}), given[1]});
  });
}

}  // namespace gk::linalg
