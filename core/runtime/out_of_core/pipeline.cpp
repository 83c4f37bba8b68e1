#include "core/runtime/out_of_core/pipeline.hpp"

#include "core/runtime/out_of_core/progress.hpp"

namespace gk::out_of_core {
namespace {

/// Copies that are still queued must not outlive the caller's arrays.
template <class Body>
void drained(Backend& backend, Body body) {
  try {
    body();
  } catch (...) {
    try {
      backend.synchronize();
    } catch (const Error&) {
      // The first failure is the one to report.
    }
    throw;
  }
  backend.synchronize();
}

int64_t bytes_of(const std::vector<Transfer>& transfers) {
  int64_t bytes = 0;
  for (const Transfer& transfer : transfers) bytes += transfer.host.layout.bytes();
  return bytes;
}

/// An input that is the same as the last slab's, such as a filter's response, stays on the device.
bool stays(const Phase& phase, std::size_t slab, std::size_t input) {
  return slab > 0 && input < phase.slabs[slab - 1].inputs.size() &&
         phase.slabs[slab - 1].inputs[input].is_same_view(phase.slabs[slab].inputs[input]);
}

int64_t bytes_moved(const Phase& phase, std::size_t slab, bool up) {
  int64_t bytes = 0;
  const std::vector<Place>& places = up ? phase.slabs[slab].inputs : phase.slabs[slab].outputs;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i].array != Place::kLiteral && !(up && stays(phase, slab, i)))
      bytes += places[i].layout.bytes();
  }
  return bytes;
}

int64_t bytes_moved(const Route& route) {
  int64_t bytes = 0;
  for (const Phase& phase : route.phases) {
    for (std::size_t slab = 0; slab < phase.slabs.size(); ++slab)
      bytes += bytes_moved(phase, slab, true) + bytes_moved(phase, slab, false);
  }
  return bytes;
}

}  // namespace

void carry_whole(Backend& backend, const Job& call, bool reports) {
  const std::span<const Buffer> buffers = call.buffers;
  if (backend.computes_on_host()) return call.run_whole(buffers);
  std::vector<Buffer> resident(buffers.begin(), buffers.end());
  Exchange up;
  Exchange down;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].on_host() || (i < call.inputs && is_by_value(buffers[i]))) continue;
    resident[i] = backend.allocate_array(staged(buffers[i].layout));
    (i < call.inputs ? up.uploads : down.downloads).push_back({buffers[i], resident[i]});
  }
  std::optional<Progress> progress;
  if (reports) {
    const int64_t uploaded = bytes_of(up.uploads);
    progress.emplace(uploaded + bytes_of(down.downloads));
    up.moved = [&](int64_t bytes) { progress->reach(bytes); };
    down.moved = [&, uploaded](int64_t bytes) { progress->reach(uploaded + bytes); };
  }
  drained(backend, [&] {
    backend.exchange(up);
    call.run_whole(resident);
    backend.exchange(down);
  });
  if (progress) progress->finish();
}

class Pipeline::Run {
 public:
  Run(Pipeline& owner, Backend& backend, std::vector<Buffer> arrays, int threads)
      : owner_(owner),
        backend_(backend),
        arrays_(std::move(arrays)),
        threads_(threads),
        progress_(bytes_moved(owner.route_)) {
    for (const int64_t bytes : owner.route_.scratch.bytes)
      arrays_.push_back(adopt(allocate_host(bytes), {DType::int8, {bytes}, {1}}, Memory::host));
  }

  /// At each step one slab arrives, the one before it is worked on, and the one before that leaves.
  void make(const Phase& phase) {
    compile_what_is_kept(phase);
    const std::size_t count = phase.slabs.size();
    std::vector<Buffer> arrived;
    std::vector<Buffer> finished;
    for (std::size_t step = 0; step < count + 2; ++step) {
      Exchange exchange{.moved = [&](int64_t bytes) { progress_.reach(done_ + bytes); }};
      std::vector<Buffer> arriving;
      std::vector<Buffer> results;
      if (step >= 2) send_back(phase.slabs[step - 2], finished, exchange);
      if (step < count) arriving = fetch(phase, step, arrived, exchange);
      exchange.meanwhile = [] {};
      if (step >= 1 && step <= count) {
        const Slab& slab = phase.slabs[step - 1];
        std::vector<std::byte*> addresses;
        for (const Place& place : slab.outputs)
          results.push_back(backend_.allocate_array(staged(place.layout)));
        for (const std::vector<Buffer>* buffers : {&arrived, &results}) {
          for (const Buffer& buffer : *buffers) addresses.push_back(buffer.data);
        }
        compile(phase, slab);
        exchange.meanwhile = [this, addresses] { current_->run(backend_, addresses); };
      }
      backend_.exchange(exchange);
      done_ += (step < count ? bytes_moved(phase, step, true) : 0) +
               (step >= 2 ? bytes_moved(phase, step - 2, false) : 0);
      progress_.reach(done_);
      arrived = std::move(arriving);
      finished = std::move(results);
    }
    current_.reset();
  }

  void finish() const { progress_.finish(); }

 private:
  [[nodiscard]] Buffer buffer_at(const Place& place) const {
    if (place.array == Place::kLiteral)
      return wrap(const_cast<std::byte*>(place.literal.data()), place.layout, Memory::host);
    const Buffer& array = arrays_[place.array];
    return {.data = array.data + place.offset, .layout = place.layout, .memory = array.memory};
  }

  [[nodiscard]] bool crosses_the_link(const Buffer& buffer) const {
    return buffer.on_host() && !backend_.computes_on_host();
  }

  std::vector<Buffer> fetch(const Phase& phase, std::size_t slab, const std::vector<Buffer>& last,
                            Exchange& exchange) {
    std::vector<Buffer> buffers;
    for (const Place& place : phase.slabs[slab].inputs) {
      const Buffer source = buffer_at(place);
      if (place.array == Place::kLiteral) {
        buffers.push_back(source);
      } else if (stays(phase, slab, buffers.size())) {
        buffers.push_back(last[buffers.size()]);
      } else if (buffers.push_back(backend_.allocate_array(staged(place.layout))); crosses_the_link(source)) {
        exchange.uploads.push_back({source, buffers.back()});
      } else {
        backend_.copy(source, buffers.back());
      }
    }
    return buffers;
  }

  void send_back(const Slab& slab, const std::vector<Buffer>& results, Exchange& exchange) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Buffer target = buffer_at(slab.outputs[i]);
      if (crosses_the_link(target)) {
        exchange.downloads.push_back({target, results[i]});
      } else {
        backend_.copy(results[i], target);
      }
    }
  }

  /// What is compiled holds its tables, so it is kept for later only while they are few beside the limit.
  [[nodiscard]] bool may_keep_more(const Phase& phase) const {
    return owner_.table_bytes_kept_ + phase.table_bytes <= owner_.limits_.bytes / 32;
  }

  /// A table that is made between slabs takes a corner of a slab's freed memory, and a GPU's pool then grows
  /// by a whole slab for each.
  void compile_what_is_kept(const Phase& phase) {
    for (const Slab& slab : phase.slabs) {
      if (!may_keep_more(phase)) return;
      compile(phase, slab);
      progress_.reach(done_);
    }
  }

  void compile(const Phase& phase, const Slab& slab) {
    const Work& work = phase.works[slab.work];
    if (current_ && current_work_ == &work) return;
    current_work_ = &work;
    current_.reset();
    const std::lock_guard lock(owner_.mutex_);
    if (const auto found = owner_.compiled_.find(&work); found != owner_.compiled_.end()) {
      current_ = found->second;
      return;
    }
    current_ = std::make_shared<const program::Executable>(backend_, work.graph, work.outputs,
                                                           bindings_of(slab), threads_);
    if (!may_keep_more(phase)) return;
    owner_.table_bytes_kept_ += phase.table_bytes;
    owner_.compiled_[&work] = current_;
  }

  Pipeline& owner_;
  Backend& backend_;
  std::vector<Buffer> arrays_;
  int threads_;
  Progress progress_;
  int64_t done_ = 0;
  const Work* current_work_ = nullptr;
  std::shared_ptr<const program::Executable> current_;
};

void Pipeline::run(Backend& backend, std::vector<Buffer> arrays, int threads) {
  Run run(*this, backend, std::move(arrays), threads);
  for (const Phase& phase : route_.phases) drained(backend, [&] { run.make(phase); });
  run.finish();
}

}  // namespace gk::out_of_core
