// The device memory that a graph needs beside its inputs and outputs, known without compiling it.
#pragma once

#include "core/schedule/lowering.hpp"

namespace gk::out_of_core {

struct Limits {
  int64_t bytes = 0;  // Of device memory, for everything.
  int64_t workspace = 0;
  bool fuses = true;
  int64_t least_sorting_bytes = 0;
};

/// In bytes. It errs on the high side.
struct Overhead {
  int64_t tables = 0;
  int64_t total = 0;
};

Overhead overhead_of(const program::Graph& graph, std::span<const program::Value> outputs,
                     const program::Bindings& bindings, const Limits& limits);

}  // namespace gk::out_of_core
