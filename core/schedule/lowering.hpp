// From a graph, and the layouts of the arrays that it is to run on, to statements. It is pure.
#pragma once

#include <span>

#include "core/graph/graph.hpp"
#include "core/schedule/statement.hpp"

namespace gk::program {

/// One of the arrays that a program is given.
struct Binding {
  Layout layout;
  int64_t alignment = 16;  // Of its address, in bytes.
  bool by_value = false;
  bool may_destroy = false;  // Of an input.
};

/// Arrays are numbered in this order, and the temporaries follow.
struct Bindings {
  std::vector<Binding> inputs;
  std::vector<Binding> outputs;
  std::vector<Binding> constants;
  /// The program is one transform, and each line of its output lies over its own line of the input. Or it
  /// ends in a scatter into an input that nothing else reads, and that input is the output.
  bool in_place = false;

  [[nodiscard]] std::size_t size() const { return inputs.size() + outputs.size() + constants.size(); }
};

struct Lowered {
  std::vector<Statement> statements;
  Extents temporary_bytes;
};

/// `fuses` is as for partition().
Lowered lower(const Graph& graph, std::span<const Value> outputs, const Bindings& bindings, bool fuses);

}  // namespace gk::program
