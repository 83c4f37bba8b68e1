// Carries arrays through a device: whole, or along a route with upload, work and download overlapping.
#pragma once

#include <atomic>
#include <mutex>

#include "core/runtime/executable.hpp"
#include "core/runtime/out_of_core/route.hpp"

namespace gk::out_of_core {

/// Runs the call on copies of whichever buffers are on the host, and waits for it.
void carry_whole(Backend& backend, const Job& call, bool reports);

/// Several threads may run it at once.
class Pipeline {
 public:
  Pipeline(Route route, const Limits& limits) : route_(std::move(route)), limits_(limits) {}

  /// `arrays` are those that the route's places count, up to its scratch memory.
  void run(Backend& backend, std::vector<Buffer> arrays, int threads);

 private:
  class Run;

  Route route_;
  Limits limits_;
  std::mutex mutex_;
  std::map<const Work*, std::shared_ptr<const program::Executable>> compiled_;
  std::atomic<int64_t> table_bytes_kept_ = 0;
};

}  // namespace gk::out_of_core
