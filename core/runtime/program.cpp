#include "core/runtime/program.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/runtime/out_of_core/known_offsets.hpp"
#include "core/schedule/partition.hpp"

namespace gk::program {
namespace {

using Kind = Node::Kind;

bool is_scalar(const Buffer& buffer) { return out_of_core::is_by_value(buffer); }

int64_t alignment_of(const Buffer& buffer) {
  const auto address = reinterpret_cast<std::uintptr_t>(buffer.data) | 16U;
  return static_cast<int64_t>(address & (~address + 1));
}

bool is_same_view(const Buffer& a, const Buffer& b) {
  return a.data == b.data && a.layout.strides == b.layout.strides &&
         size_of(a.layout.dtype) == size_of(b.layout.dtype);
}

std::vector<const Buffer*> addresses_of(std::span<const Buffer> buffers) {
  std::vector<const Buffer*> addresses;
  for (const Buffer& buffer : buffers) addresses.push_back(&buffer);
  return addresses;
}

std::vector<Buffer> copies_of(Buffers buffers) {
  std::vector<Buffer> copies;
  for (const Buffer* buffer : buffers) copies.push_back(*buffer);
  return copies;
}

}  // namespace

Program::Program(std::shared_ptr<Context> context, Options options)
    : context_(std::move(context)), options_(options) {
  check_thread_count(options.threads);
  if (options.threads == 0) options_.threads = context_->threads();
}

Value Program::add_input(DType dtype, Extents shape) {
  return build([&](Graph& graph) {
    return inputs_.emplace_back(graph.leaf(Kind::input, inputs_.size(), dtype, std::move(shape)));
  });
}

Value Program::add_constant(const Buffer& buffer) {
  return build([&](Graph& graph) {
    const Layout& layout = buffer.layout;
    const bool stays = layout.shape.empty() || (buffer.on_host() && context_->prefers_host(layout.count()));
    Buffer copy =
        context_->allocate(make_layout(layout.dtype, layout.shape), stays ? Memory::host : Memory::device);
    context_->copy(buffer, copy);
    std::array<int64_t, 3> bits{static_cast<int64_t>(layout.dtype)};
    if (is_scalar(copy)) {
      std::memcpy(&bits[1], copy.data, size_of(layout.dtype));
      if (const auto found = numbers_.find(bits); found != numbers_.end()) return found->second;
    }
    const Value value = graph.leaf(Kind::constant, constants_.size(), layout.dtype, layout.shape);
    constants_.push_back(std::move(copy));
    if (layout.shape.empty()) numbers_.emplace(bits, value);
    return value;
  });
}

Value Program::add_number(double number, DType type) {
  auto narrow = static_cast<float>(number);
  return add_constant(wrap(type == DType::float32 ? static_cast<void*>(&narrow) : &number,
                           make_layout(type, {}), Memory::host));
}

void Program::add_output(Value value) {
  layout_of(value);
  build([&](Graph& /*graph*/) { return outputs_.emplace_back(value); });
}

Layout Program::layout_of(Value value) {
  const std::lock_guard lock(mutex_);
  return make_layout(graph_[value].dtype, graph_[value].shape);
}

void Program::fix() {
  if (is_fixed_) return;
  const std::lock_guard lock(mutex_);
  if (is_fixed_) return;
  if (outputs_.empty()) reject("the program has no outputs.");
  find_folds();
  find_scattered_input();
  offset_inputs_ = out_of_core::offset_inputs(graph_);
  is_fixed_ = true;
}

/// Transforms, reductions, scans and sorts that no input reaches are worked out once, and kept.
void Program::find_folds() {
  const std::vector<Placement> places = partition(graph_, outputs_, false);
  std::vector<bool> varies(graph_.size());
  for (Value value = 0; value < graph_.size(); ++value) {
    const Node& node = graph_[value];
    varies[value] = node.kind == Kind::input || std::any_of(node.operands.begin(), node.operands.end(),
                                                            [&](Value operand) { return varies[operand]; });
    const bool is_heavy = node.is_heavy();
    if (!varies[value] && is_heavy && places[value].is_live) folds_.push_back(value);
  }
}

const Program::Resident& Program::resident_on(Backend& backend) {
  Resident& resident = residents_[backend.computes_on_host() ? 1 : 0];
  if (resident.is_ready) return resident;
  const std::lock_guard lock(mutex_);
  if (resident.is_ready) return resident;
  std::vector<Buffer> constants = constants_;
  for (Buffer& constant : constants) {
    if (backend.computes_on_host() || !constant.on_host() || is_scalar(constant)) continue;
    const Buffer given = std::exchange(constant, backend.allocate_array(constant.layout));
    if (given.layout.count() > 0) backend.copy(given, constant);
  }
  if (!folds_.empty()) resident.graph = graph_;
  for (const Value value : folds_) {
    Buffer result = backend.allocate_array(layout_of(value));
    Bindings bindings = bindings_for({}, constants, false);
    bindings.outputs.push_back({result.layout});
    std::vector<std::byte*> arrays{result.data};
    for (const Buffer& constant : constants) arrays.push_back(constant.data);
    Executable(backend, *resident.graph, std::array{value}, bindings, options_.threads)
        .run(backend, std::move(arrays));
    resident.graph->replace_with_constant(value, constants.size());
    constants.push_back(std::move(result));
  }
  resident.constants = std::move(constants);
  resident.is_ready = true;
  return resident;
}

void Program::check_buffers(Buffers buffers) const {
  if (buffers.size() != inputs_.size() + outputs_.size())
    reject("the program has ", inputs_.size(), " inputs and ", outputs_.size(), " outputs, but was given ",
           buffers.size(), " buffers.");
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const bool is_input = i < inputs_.size();
    const Node& node = graph_[is_input ? inputs_[i] : outputs_[i - inputs_.size()]];
    const Layout& layout = buffers[i]->layout;
    if (layout.dtype != node.dtype || layout.shape != node.shape) {
      fail(layout.dtype != node.dtype ? Status::unsupported_type : Status::invalid_argument,
           is_input ? "input " : "output ", is_input ? i : i - inputs_.size(), " is ",
           info(layout.dtype).name, " of shape ", to_string(layout.shape), ", but the program's is ",
           info(node.dtype).name, " of shape ", to_string(node.shape), ".");
    }
    if (!is_input) require_writable(*buffers[i], "output");
  }
}

/// The input that the one output is a scatter into, if nothing else reads it.
void Program::find_scattered_input() {
  const Node& node = graph_[outputs_[0]];
  if (outputs_.size() != 1 || node.kind != Kind::scatter) return;
  const Value base = node.operands.back();
  if (graph_[base].kind == Kind::input && partition(graph_, outputs_, false)[base].users.size() == 1)
    scattered_input_ = graph_[base].number;
}

/// See Bindings::in_place.
bool Program::works_in_place(Buffers buffers) const {
  if (scattered_input_) {
    const Buffer& base = *buffers[*scattered_input_];
    const auto overlaps = [&](const Buffer* buffer) { return may_overlap(*buffer, base); };
    return !is_scalar(base) && is_same_view(base, *buffers.back()) &&
           std::ranges::count_if(buffers, overlaps) == 2;
  }
  if (inputs_.size() != 1 || outputs_.size() != 1 || buffers[0]->data != buffers[1]->data) return false;
  const Node& node = graph_[outputs_[0]];
  return node.kind == Kind::transform && node.operands[0] == inputs_[0] && !is_scalar(*buffers[0]) &&
         !buffers[0]->read_only && lines_coincide(node.transform, buffers[0]->layout, buffers[1]->layout);
}

Bindings Program::bindings_for(Buffers buffers, std::span<const Buffer> constants, bool in_place) const {
  Bindings bindings{.in_place = in_place};
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = *buffers[i];
    const bool is_input = i < inputs_.size();
    (is_input ? bindings.inputs : bindings.outputs)
        .push_back({buffer.layout, alignment_of(buffer), is_input && is_scalar(buffer),
                    options_.overwrites_inputs && !buffer.read_only});
  }
  for (const Buffer& constant : constants)
    bindings.constants.push_back({constant.layout, alignment_of(constant), is_scalar(constant)});
  return bindings;
}

std::shared_ptr<const Executable> Program::compiled(Backend& backend, Buffers buffers, bool in_place) {
  const Resident& resident = resident_on(backend);
  Extents key;
  key.reserve(2 + 4 * buffers.size());
  key.insert(key.end(), {backend.computes_on_host() ? 1 : 0, in_place ? 1 : 0});
  for (const Buffer* buffer : buffers) {
    const bool is_kept = options_.overwrites_inputs && buffer->read_only;
    key.push_back((is_scalar(*buffer) ? 0 : alignment_of(*buffer)) * (is_kept ? -1 : 1));
    key.insert(key.end(), buffer->layout.strides.begin(), buffer->layout.strides.end());
  }
  std::shared_ptr<const Executable> executable = compiled_.get(key, [&] {
    return std::make_shared<const Executable>(backend, resident.graph ? *resident.graph : graph_, outputs_,
                                              bindings_for(buffers, resident.constants, in_place),
                                              options_.threads, options_.numbers_arrays);
  });
  if (waits_for_compiler_) executable->specialise();
  return executable;
}

void Program::execute(Buffers buffers) {
  fix();
  check_buffers(buffers);
  int64_t elements = 0;
  bool all_on_host = std::ranges::all_of(constants_, &Buffer::on_host);
  for (const Buffer* buffer : buffers) {
    elements = std::max(elements, buffer->layout.count());
    all_on_host = all_on_host && buffer->on_host();
  }
  Backend& backend = all_on_host ? context_->backend_for_host_work(elements) : context_->backend();
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (out_of_core::Streamer::is_needed(backend, *buffers[i]) &&
        !(i < inputs_.size() && is_scalar(*buffers[i])))
      return stream(backend, buffers);
  }
  run(backend, buffers);
}

void Program::stream(Backend& backend, Buffers buffers) {
  const std::vector<Buffer> given = copies_of(buffers);
  const auto describe = [&] {
    return out_of_core::Work{offset_inputs_.empty() ? graph_ : out_of_core::with_known_offsets(graph_, given),
                             outputs_};
  };
  const auto run_whole = [&](std::span<const Buffer> resident) { run(backend, addresses_of(resident)); };
  streamer_.run(*context_, backend,
                {given, inputs_.size(), constants_, describe, run_whole, options_.threads,
                 out_of_core::known_offsets(offset_inputs_, given)});
}

void Program::run(Backend& backend, Buffers buffers) {
  const bool in_place = works_in_place(buffers);
  std::shared_ptr<const Executable> executable;
  const auto clashes = [&](std::size_t other, std::size_t output) {
    if (!may_overlap(*buffers[other], *buffers[output])) return false;
    if (other >= inputs_.size() || is_scalar(*buffers[other]) ||
        !is_same_view(*buffers[other], *buffers[output]))
      return true;
    if (!executable) executable = compiled(backend, buffers, false);
    return !executable->may_share(static_cast<int>(other), static_cast<int>(output));
  };
  // From the last, so that where outputs overlap each other, the later is copied later.
  for (std::size_t output = buffers.size(); output-- > inputs_.size() && !in_place;) {
    for (std::size_t other = 0; other < output; ++other) {
      if (clashes(other, output)) return run_aside(backend, buffers, output);
    }
  }
  if (!executable) executable = compiled(backend, buffers, in_place);
  const std::vector<Buffer>& constants = resident_on(backend).constants;
  std::vector<std::byte*> arrays;
  arrays.reserve(buffers.size() + constants.size() + 1);
  for (const Buffer* buffer : buffers) arrays.push_back(buffer->data);
  for (const Buffer& constant : constants) arrays.push_back(constant.data);
  if (backend.timeline().is_captured()) {
    context_->keep_for_graphs(executable);
    for (const Buffer& constant : constants) context_->keep_for_graphs(constant.owner);
  }
  executable->run(backend, std::move(arrays));
}

/// An output that overlaps something else is made aside and then copied, so every input is read as it was.
void Program::run_aside(Backend& backend, Buffers buffers, std::size_t output) {
  std::vector<Buffer> aside = copies_of(buffers);
  const Layout& layout = buffers[output]->layout;
  aside[output] = backend.allocate_array(make_layout(layout.dtype, layout.shape));
  run(backend, addresses_of(aside));
  if (layout.count() > 0) backend.copy(aside[output], *buffers[output]);
}

const char* Program::describe() { return dense().description().c_str(); }

void Program::specialise() {
  waits_for_compiler_ = true;
  dense().specialise();
}

/// For dense arrays in the device's own memory.
const Executable& Program::dense() {
  fix();
  const std::lock_guard lock(mutex_);
  if (dense_) return *dense_;
  std::vector<Buffer> buffers;
  for (const std::vector<Value>* values : {&inputs_, &outputs_}) {
    for (const Value value : *values) {
      Buffer& buffer = buffers.emplace_back();
      buffer.layout = layout_of(value);
      buffer.memory = values == &inputs_ && buffer.layout.shape.empty() ? Memory::host : Memory::device;
    }
  }
  dense_ = compiled(context_->backend(), addresses_of(buffers), false);
  return *dense_;
}

}  // namespace gk::program
