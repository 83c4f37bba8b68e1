#include "core/graph/composites.hpp"

#include <limits>
#include <utility>

namespace gk::program {

Value variance(Graph& graph, Value value, std::vector<int> axes, double correction,
               const NumberSource& number) {
  const DType given = accumulated_type(Reduction::mean, graph[value].dtype);
  Extents kept = graph[value].shape;
  axes = checked_axes(std::move(axes), kept.size());
  double count = 1;
  for (const int axis : axes) count *= static_cast<double>(std::exchange(kept[axis], 1));

  value = graph.cast(value, computed_type(given));
  const Value mean = graph.reshape(graph.reduce(Reduction::mean, value, axes), kept);
  const Value centred = graph.apply(Operation::subtract, {value, mean});
  const Value squares =
      graph.apply(Operation::real,
                  {graph.apply(Operation::multiply, {centred, graph.apply(Operation::conj, {centred})})});
  const Value sum = graph.reduce(Reduction::sum, squares, axes);
  const Value divisor = number(
      count > correction ? count - correction : std::numeric_limits<double>::quiet_NaN(), graph[sum].dtype);
  const Value result = graph.apply(Operation::divide, {sum, divisor});
  return is_complex(given) ? result : graph.cast(result, given);
}

Value filter(Graph& graph, Value value, Value response, const std::vector<int>& axes) {
  const Extents shape = graph[value].shape;
  const Extents gains = graph[response].shape;
  if (checked_axes(axes, shape.size()).empty()) reject("a filter needs at least one axis.");
  fft::Request request;
  // The response may add axes in front, so they are counted from the end.
  for (const int axis : axes) {
    request.axes.push_back(axis < 0 ? axis : axis - static_cast<int>(shape.size()));
    request.lengths.push_back(shape.end()[request.axes.back()]);
  }
  const int last = request.axes.back();
  const bool is_real = !is_complex(graph[value].dtype) && -last <= std::ssize(gains) &&
                       gains.end()[last] == request.lengths.back() / 2 + 1;
  request.kind = is_real ? fft::Kind::rfft : fft::Kind::fft;
  const Value spectrum = graph.transform(value, request);
  // A response of higher precision would otherwise double the cost of the inverse.
  const DType type = graph[spectrum].dtype;
  response = graph.cast(response, is_complex(graph[response].dtype) ? type : working_type(type));
  request.kind = is_real ? fft::Kind::irfft : fft::Kind::ifft;
  return graph.transform(graph.apply(Operation::multiply, {spectrum, response}), request);
}

}  // namespace gk::program
