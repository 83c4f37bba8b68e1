#include "core/runtime/out_of_core/overhead.hpp"

#include <algorithm>
#include <map>

#include "core/fft/factors.hpp"
#include "core/schedule/memory_plan.hpp"

namespace gk::out_of_core {
namespace {

using program::Graph;
using program::Node;
using program::Value;

/// The block for the temporaries. Neighbouring links may share a pass, so each lasts one step more.
int64_t temporary_bytes(const program::Lowered& lowered, int first_temporary) {
  std::vector<std::vector<int>> steps;
  for (const program::Statement& statement : lowered.statements) {
    const auto* chain = std::get_if<program::Chain>(&statement);
    if (chain == nullptr) {
      steps.push_back(arrays_of(statement));
      continue;
    }
    for (const fft::Transform& link : chain->links) {
      steps.push_back({static_cast<int>(link.input.slot), static_cast<int>(link.output.slot)});
      for (const fft::Fusion& fusion : {link.load, link.store}) {
        if (!fusion) continue;
        for (const int array : arrays_of(chain->expressions[fusion.expression]))
          steps.back().push_back(array);
      }
    }
  }
  std::map<int, std::pair<std::size_t, std::size_t>> lives;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    for (const int array : steps[step]) {
      if (array >= first_temporary) lives.try_emplace(array, step, step).first->second.second = step + 1;
    }
  }
  std::vector<program::Temporary> temporaries;
  temporaries.reserve(lives.size());
  for (const auto& [array, life] : lives)
    temporaries.push_back({lowered.temporary_bytes[array - first_temporary], life.first, life.second});
  return plan_memory(temporaries).bytes;
}

/// Bounds on what core/fft/passes asks for. `total` is just the scratch memory.
Overhead transform_overhead(const fft::CheckedRequest& checked, const Limits& limits) {
  constexpr int64_t kAlwaysOneTile = 1024;
  constexpr int64_t kLongestTable = 1 << 17;
  constexpr int64_t kLargestL2Scratch = 96 << 20;
  const fft::Request& request = checked.request;
  const fft::Transform transform =
      fft::lower(checked, make_layout(request.dtype, request.shape), checked.output);
  const int64_t element = size_of(transform.complex_type());
  int64_t item = element;
  for (const fft::Axis& axis : transform.axes) item *= axis.length;
  const bool keeps_spectrum =
      transform.axes.size() > 1 && transform.axes.back().kind == fft::LineKind::complex_to_real;
  const int64_t spectrum =
      keeps_spectrum ? item / transform.axes.back().length * transform.axes.back().available : 0;

  int64_t tables = 0;
  int64_t for_one_line = 0;
  int64_t for_one_item = 0;
  for (const fft::Axis& axis : transform.axes) {
    const int64_t length = axis.dft_length();
    const bool is_convolved = fft::largest_prime_factor(length) > 31;
    const int64_t line = element * (is_convolved ? 3 * length : length + length / 8);
    tables += element * std::min(length, kLongestTable) * (kernels::is_cosine_or_sine(axis.kind) ? 6 : 2);
    if (is_convolved) tables += line + element * length;
    if (length <= kAlwaysOneTile) continue;
    for_one_line = std::max(for_one_line, line);
    for_one_item = std::max(for_one_item, item / axis.length * line / element);
  }
  const int64_t in_pieces =
      spectrum + for_one_line + limits.workspace + limits.workspace / 4 + kLargestL2Scratch;
  return {tables, std::min((spectrum + for_one_item) * count_of(transform.batch), in_pieces)};
}

}  // namespace

Overhead overhead_of(const Graph& graph, std::span<const Value> outputs, const program::Bindings& bindings,
                     const Limits& limits) {
  int64_t tables = 0;
  int64_t scratch = 0;
  for (Value value = 0; value < graph.size(); ++value) {
    // Sorting takes room for the keys again, and for two more of them and their positions if it gives those.
    // The counts of a radix sort take up to a byte more.
    if (const Node& node = graph[value]; node.kind == Node::Kind::sort) {
      const int64_t each =
          node.number == 1 ? 32 : std::max<int64_t>(limits.least_sorting_bytes, size_of(node.dtype) + 1);
      scratch = std::max(scratch, program::count_of(node.shape) * each);
    }
    if (graph[value].kind != Node::Kind::transform || program::count_of(graph[value].shape) == 0) continue;
    const Overhead overhead = transform_overhead(graph[value].transform, limits);
    tables += overhead.tables;
    scratch = std::max(scratch, overhead.total);
  }
  const program::Lowered lowered = lower(graph, outputs, bindings, limits.fuses);
  return {tables, tables + scratch + temporary_bytes(lowered, static_cast<int>(bindings.size()))};
}

}  // namespace gk::out_of_core
