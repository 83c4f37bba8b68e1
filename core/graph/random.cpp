#include "core/graph/random.hpp"

#include <cmath>

namespace gk::program {
namespace {

class Sampler {
 public:
  Sampler(Graph& graph, Value key, Value first, const Extents& shape, const NumberSource& number)
      : graph_(graph), number_(number) {
    for (const Value value : {key, first}) {
      if (kind_of(graph[value].dtype) != kInteger || !graph[value].shape.empty())
        reject("the key and the first counter must be integers with no dimensions.");
    }
    const int64_t count = make_layout(DType::uint64, shape).count();
    key_ = word(key);
    counters_ = graph.apply(Operation::add, {word(graph.reshape(graph.index(count), shape)), word(first)});
  }

  Value below(Value limit) {
    return graph_.apply(Operation::random_below, {drawn(Operation::random_bits), word(limit)});
  }

  /// As many of the top bits as the type has digits, over two to that power.
  Value uniform(DType type) {
    const bool is_single = type == DType::float32;
    const int digits = is_single ? 24 : 53;
    const Value top =
        graph_.apply(Operation::bitwise_right_shift,
                     {drawn(Operation::random_bits), graph_.filled(64 - digits, DType::uint64, {})});
    const Value whole = graph_.cast(graph_.cast(top, is_single ? DType::int32 : DType::int64), type);
    return graph_.apply(Operation::multiply, {whole, number_(std::ldexp(1.0, -digits), type)});
  }

  Value normal(DType type) {
    return drawn(type == DType::float32 ? Operation::random_normal_single : Operation::random_normal_double);
  }

 private:
  Value word(Value value) { return graph_.cast(value, DType::uint64); }
  Value drawn(Operation operation) { return graph_.apply(operation, {key_, counters_}); }

  Graph& graph_;
  const NumberSource& number_;
  Value key_;
  Value counters_;
};

}  // namespace

Value random(Graph& graph, Distribution distribution, Value key, Value first, std::optional<Value> parameter,
             DType dtype, const Extents& shape, const NumberSource& number) {
  const bool counts = distribution == Distribution::integers || distribution == Distribution::poisson;
  if (counts != parameter.has_value())
    reject("integers and Poisson's counts take a parameter, and the other distributions none.");
  if (!counts && dtype != DType::float32 && dtype != DType::float64)
    fail(Status::unsupported_type, "real random numbers are float32 or float64, not ", info(dtype).name, ".");
  Sampler sampler(graph, key, first, shape, number);
  if (!counts) return distribution == Distribution::uniform ? sampler.uniform(dtype) : sampler.normal(dtype);
  if (distribution == Distribution::integers && kind_of(graph[*parameter].dtype) != kInteger)
    fail(Status::unsupported_type, "the limit of random integers must be an integer.");
  const Value result =
      distribution == Distribution::integers
          ? sampler.below(*parameter)
          : graph.apply(Operation::random_poisson, {sampler.uniform(DType::float64), *parameter});
  if (graph[result].shape != shape)
    reject("a parameter of shape ", to_string(graph[*parameter].shape), " cannot be broadcast to shape ",
           to_string(shape), ".");
  return graph.cast(result, dtype);
}

}  // namespace gk::program
