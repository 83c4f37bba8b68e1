#include "core/graph/random.hpp"

#include <cmath>
#include <numbers>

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
    counters_ = graph.apply(Operation::add, {word(graph.reshape(graph.index(count), shape)), word(first)});
    bits_ = graph.apply(Operation::random_bits, {word(key), counters_});
  }

  Value below(Value limit) { return graph_.apply(Operation::random_below, {bits_, word(limit)}); }

  Value uniform(DType type) { return fraction(bits_, type, type == DType::float32 ? 24 : 53); }

  /// Box and Muller's. The radius has 40 bits or more, so its tail reaches past seven deviations.
  Value normal(DType type) {
    const bool is_single = type == DType::float32;
    const int digits = is_single ? 40 : 53;
    const Value above_zero =
        graph_.apply(Operation::add, {fraction(bits_, type, digits), real(std::ldexp(1.0, -digits), type)});
    const Value radius =
        graph_.apply(Operation::sqrt, {times(graph_.apply(Operation::log, {above_zero}), -2)});
    const Value angle =
        is_single ? times(lowest(24), std::ldexp(2 * std::numbers::pi, -24))
                  : times(fraction(graph_.apply(Operation::random_bits, {bits_, counters_}), type, 53),
                          2 * std::numbers::pi);
    return graph_.apply(Operation::multiply, {radius, graph_.apply(Operation::cos, {angle})});
  }

 private:
  Value word(Value value) { return graph_.cast(value, DType::uint64); }
  Value whole(int number) { return graph_.filled(number, DType::uint64, {}); }
  Value real(double number, DType type) { return number_(number, type); }

  Value times(Value value, double factor) {
    return graph_.apply(Operation::multiply, {value, real(factor, graph_[value].dtype)});
  }

  /// As a float32.
  Value lowest(int digits) {
    const Value mask = graph_.filled((1 << digits) - 1, DType::int32, {});
    return graph_.cast(graph_.apply(Operation::bitwise_and, {graph_.cast(bits_, DType::int32), mask}),
                       DType::float32);
  }

  /// The top `digits` bits, over two to that power.
  Value fraction(Value bits, DType type, int digits) {
    const Value top = graph_.apply(Operation::bitwise_right_shift, {bits, whole(64 - digits)});
    const Value narrow = graph_.cast(top, digits < 32 ? DType::int32 : DType::int64);
    return times(graph_.cast(narrow, type), std::ldexp(1.0, -digits));
  }

  Graph& graph_;
  const NumberSource& number_;
  Value counters_;
  Value bits_;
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
