// A graph with its constants and outputs, which runs on buffers of any strides in any memory.
#pragma once

#include <mutex>

#include "core/runtime/executable.hpp"
#include "core/runtime/out_of_core/streamer.hpp"

namespace gk::program {

struct Options {
  int threads = 0;  // 0 for the context's.
  bool overwrites_inputs = false;
  bool numbers_arrays = true;  // In its description.
};

/// The inputs and then the outputs of a call.
using Buffers = std::span<const Buffer* const>;

class Program {
 public:
  explicit Program(std::shared_ptr<Context> context, Options options = {});

  /// Calls `change(graph)`, unless the program has been run and is fixed.
  template <class Change>
  Value build(Change change) {
    const std::lock_guard lock(mutex_);
    if (is_fixed_) reject("a program cannot be changed once it has been executed or described.");
    return change(graph_);
  }

  Value add_input(DType dtype, Extents shape);

  /// Takes a copy of the buffer. Equal constants of rank 0 are one value.
  Value add_constant(const Buffer& buffer);
  Value add_number(double number, DType type);  // float32 or float64.

  void add_output(Value value);

  /// These three are for a new program that no other thread has. Inputs and outputs go by their numbers.
  void copy(Program& source);
  void differentiate(const std::vector<int>& inputs, const std::vector<int>& outputs, bool transposes);
  void batch(int64_t size, const std::vector<int>& inputs);

  /// Whether any output depends on that input.
  bool reads(int input);

  /// A value's type and shape, in C order.
  Layout layout_of(Value value);

  void execute(Buffers buffers);

  /// The text lives as long as the program.
  const char* describe();

  /// Waits for the specialised kernels of dense arrays, and has every later call wait for its own.
  void specialise();

 private:
  static constexpr std::size_t kLayoutsKept = 16;

  /// The constants as one back end has them. A streamed run needs no folds, and they may not fit the device,
  /// so this waits for the first run that is whole.
  struct Resident {
    std::atomic<bool> is_ready{false};
    std::optional<Graph> graph;     // With constants in place of the folds, if there are any.
    std::vector<Buffer> constants;  // The given ones, and then the folds.
  };

  void fix();
  void find_folds();
  void find_scattered_input();
  const Resident& resident_on(Backend& backend);
  void check_buffers(Buffers buffers) const;
  [[nodiscard]] bool works_in_place(Buffers buffers) const;
  [[nodiscard]] Bindings bindings_for(Buffers buffers, std::span<const Buffer> constants,
                                      bool in_place) const;
  std::shared_ptr<const Executable> compiled(Backend& backend, Buffers buffers, bool in_place);
  const Executable& dense();
  void stream(Backend& backend, Buffers buffers);
  void run(Backend& backend, Buffers buffers);
  void run_aside(Backend& backend, Buffers buffers, std::size_t output);

  std::shared_ptr<Context> context_;
  Options options_;
  std::recursive_mutex mutex_;
  std::atomic<bool> is_fixed_{false};
  bool is_derivative_ = false;
  Graph graph_;
  std::vector<Value> inputs_;
  std::vector<Value> outputs_;
  std::vector<Buffer> constants_;
  std::map<std::array<int64_t, 3>, Value> numbers_;  // The constants of rank 0, by type and bits.
  std::vector<std::size_t> offset_inputs_;
  std::vector<Value> folds_;
  std::optional<std::size_t> scattered_input_;
  std::array<Resident, 2> residents_;  // On the GPU, and on the CPU.
  out_of_core::Streamer streamer_;
  LruCache<Extents, const Executable> compiled_{kLayoutsKept};
  std::shared_ptr<const Executable> dense_;
  std::atomic<bool> waits_for_compiler_{false};
};

}  // namespace gk::program
