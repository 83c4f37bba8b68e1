#include "core/runtime/out_of_core/streamer.hpp"

#include <algorithm>
#include <bit>

#include "core/runtime/out_of_core/pipeline.hpp"
#include "core/runtime/out_of_core/progress.hpp"

namespace gk::out_of_core {
namespace {

// A call that moves less is over in a millisecond: too soon for slabs to overlap, or for anyone to watch.
constexpr int64_t kSmallestPlanned = 32 << 20;

// A call whose arrays are this many times smaller than the memory that is left all but surely fits.
constexpr int64_t kAmpleRatio = 16;

/// What is left changes a little all the time, and should not make each call plan afresh. A round limit is
/// rounded down too, as it would be once the first table is kept.
int64_t rounded_down(int64_t bytes) {
  const auto below = static_cast<std::uint64_t>(std::max<int64_t>(bytes - 1, 0));
  const int spare_bits = std::max(0, static_cast<int>(std::bit_width(below)) - 4);
  return static_cast<int64_t>(below >> spare_bits << spare_bits);
}

std::vector<Buffer> arrays_of(const Job& call) {
  std::vector<Buffer> arrays(call.buffers.begin(), call.buffers.end());
  arrays.insert(arrays.end(), call.constants.begin(), call.constants.end());
  return arrays;
}

/// None if the outputs' memory is so interleaved that only the whole call can tell the order of the writes.
std::optional<Problem> places_of(const Job& call) {
  Problem problem;
  const std::vector<Buffer> arrays = arrays_of(call);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    Place place{static_cast<int>(i), 0, arrays[i].layout};
    for (std::size_t output = call.inputs; output < call.buffers.size(); ++output) {
      if (output == i || !may_overlap(arrays[i], arrays[output])) continue;
      if (i >= call.inputs || place.array != static_cast<int>(i)) return std::nullopt;
      place = {static_cast<int>(output), arrays[i].data - arrays[output].data, arrays[i].layout};
    }
    if (!arrays[i].on_host() && reinterpret_cast<std::uintptr_t>(arrays[i].data) % 16 != 0)
      problem.pairs_aligned = false;
    (i < call.inputs ? problem.inputs : (i < call.buffers.size() ? problem.outputs : problem.constants))
        .push_back(std::move(place));
  }
  return problem;
}

int64_t host_bytes(const Job& call) {
  int64_t bytes = 0;
  for (const Buffer& buffer : call.buffers) bytes += buffer.on_host() ? buffer.layout.bytes() : 0;
  return bytes;
}

bool fits_whole(const Job& call, const Work& work, const Limits& limits) {
  program::Bindings bindings;
  for (std::size_t i = 0; i < call.buffers.size(); ++i) {
    const Buffer& buffer = call.buffers[i];
    (i < call.inputs ? bindings.inputs : bindings.outputs)
        .push_back({buffer.on_host() ? staged(buffer.layout) : buffer.layout});
  }
  for (const Buffer& constant : call.constants) bindings.constants.push_back({constant.layout});
  const int64_t left = limits.bytes - host_bytes(call);
  return left >= 0 && overhead_of(work.graph, work.outputs, bindings, limits).total <= left;
}

}  // namespace

struct Streamer::Decision {
  bool fits = false;
  std::unique_ptr<Pipeline> pipeline;
};

std::shared_ptr<Streamer::Decision> Streamer::decide(Backend& backend, const Job& call,
                                                     const Limits& limits) {
  std::optional<Problem> problem = places_of(call);
  Extents key{limits.bytes, backend.computes_on_host() ? 1 : 0, problem ? 1 : 0,
              problem && problem->pairs_aligned ? 1 : 0};
  key.insert(key.end(), call.particulars.begin(), call.particulars.end());
  for (const Buffer& buffer : call.buffers) {
    key.push_back(buffer.on_host() ? 1 : 0);
    key.insert(key.end(), buffer.layout.strides.begin(), buffer.layout.strides.end());
  }
  for (std::size_t i = 0; problem && i < call.inputs; ++i)
    key.insert(key.end(), {problem->inputs[i].array, problem->inputs[i].offset});

  return decisions_.get(key, [&] {
    auto decision = std::make_shared<Decision>();
    Work work = call.describe();
    decision->fits = fits_whole(call, work, limits);
    if (!problem) return decision;
    problem->graph = std::move(work.graph);
    problem->results = std::move(work.outputs);
    // The rest is left to other threads' small calls, to tables that are kept, and to the pool's rounding.
    Limits share = limits;
    share.bytes -= limits.bytes / 4;
    const bool worth_overlapping =
        !backend.computes_on_host() && host_bytes(call) >= kSmallestPlanned &&
        std::all_of(call.buffers.begin(), call.buffers.end(), std::mem_fn(&Buffer::on_host));
    std::optional<Route> route;
    if (!decision->fits) {
      route = plan_route(*problem, share);
    } else if (worth_overlapping) {
      route = plan_overlap(*problem, share);
    }
    if (route) decision->pipeline = std::make_unique<Pipeline>(*std::move(route), share);
    return decision;
  });
}

void Streamer::run(Context& context, Backend& backend, const Job& call) {
  const int64_t bytes = host_bytes(call);
  const auto is_ample = [&](int64_t left) { return bytes <= left / kAmpleRatio; };
  if (is_ample(backend.allowance()) && (bytes < kSmallestPlanned || backend.computes_on_host())) {
    try {
      return carry_whole(backend, call, false);
    } catch (const Error& error) {
      // On a GPU, outputs on the host have not been touched yet, so the call can start again.
      const std::span<const Buffer> outputs = call.buffers.subspan(call.inputs);
      if (error.status() != Status::out_of_memory || backend.computes_on_host() ||
          !std::all_of(outputs.begin(), outputs.end(), std::mem_fn(&Buffer::on_host)))
        throw;
    }
  }

  // Two calls that each counted on the same memory would both run out of it.
  std::unique_lock turn(context.streaming_turn(), std::defer_lock);
  int64_t left = backend.memory_left();
  if (!is_ample(left) && !backend.computes_on_host()) {
    while (!turn.try_lock_for(std::chrono::milliseconds(50))) report(0, bytes);
    left = backend.memory_left();
  }
  const std::shared_ptr<Decision> decision =
      decide(backend, call,
             {rounded_down(left), context.workspace_limit(), backend.fuses(), backend.least_sorting_bytes()});
  if (decision->pipeline) return decision->pipeline->run(backend, arrays_of(call), call.threads);
  try {
    // Even if it does not seem to fit, since the estimate errs on the high side.
    carry_whole(backend, call, true);
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory || decision->fits) throw;
    fail(Status::out_of_memory, error.what(), " This call cannot be cut into slabs that fit the ", left,
         " bytes that are left.");
  }
}

}  // namespace gk::out_of_core
