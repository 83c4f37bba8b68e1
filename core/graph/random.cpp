#include "core/graph/random.hpp"

#include <cmath>

namespace gk::program {
namespace {

Value word(Graph& graph, Value value) { return graph.cast(value, DType::uint64); }

/// As many of the top bits as the type has digits, over two to that power.
Value uniform(Graph& graph, Value bits, DType type, const NumberSource& number) {
  const bool is_single = type == DType::float32;
  const int digits = is_single ? 24 : 53;
  const Value top =
      graph.apply(Operation::bitwise_right_shift, {bits, graph.filled(64 - digits, DType::uint64, {})});
  const Value whole = graph.cast(graph.cast(top, is_single ? DType::int32 : DType::int64), type);
  return graph.apply(Operation::multiply, {whole, number(std::ldexp(1.0, -digits), type)});
}

}  // namespace

Value random(Graph& graph, Distribution distribution, Value key, Value first, std::optional<Value> parameter,
             DType dtype, const Extents& shape, const NumberSource& number) {
  const bool counts = distribution == Distribution::integers || distribution == Distribution::poisson;
  if (counts != parameter.has_value())
    reject("integers and Poisson's counts take a parameter, and the other distributions none.");
  if (!counts && dtype != DType::float32 && dtype != DType::float64)
    fail(Status::unsupported_type, "real random numbers are float32 or float64, not ", info(dtype).name, ".");
  for (const Value value : {key, first}) {
    if (kind_of(graph[value].dtype) != kInteger || !graph[value].shape.empty())
      reject("the key and the first counter must be integers with no dimensions.");
  }
  const Value places = graph.reshape(graph.index(make_layout(DType::uint64, shape).count()), shape);
  const std::vector<Value> source{word(graph, key),
                                  graph.apply(Operation::add, {word(graph, places), word(graph, first)})};
  if (distribution == Distribution::normal) {
    return graph.apply(
        dtype == DType::float32 ? Operation::random_normal_single : Operation::random_normal_double, source);
  }
  const Value bits = graph.apply(Operation::random_bits, source);
  if (!counts) return uniform(graph, bits, dtype, number);
  if (distribution == Distribution::integers && kind_of(graph[*parameter].dtype) != kInteger)
    fail(Status::unsupported_type, "the limit of random integers must be an integer.");
  const Value result = distribution == Distribution::integers
                           ? graph.apply(Operation::random_below, {bits, word(graph, *parameter)})
                           : graph.apply(Operation::random_poisson,
                                         {uniform(graph, bits, DType::float64, number), *parameter});
  if (graph[result].shape != shape)
    reject("a parameter of shape ", to_string(graph[*parameter].shape), " cannot be broadcast to shape ",
           to_string(shape), ".");
  return graph.cast(result, dtype);
}

}  // namespace gk::program
