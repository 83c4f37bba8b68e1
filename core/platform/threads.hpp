// The process's worker threads. They start on first use, and again in the child of a fork.
#pragma once

#include <cstdint>
#include <functional>

namespace gk::platform {

constexpr int kMaxThreads = 1024;

/// Calls `work(task, worker)` for each task below `count`, on the calling thread and up to `threads - 1`
/// others, and returns when all are done. Calls that run at the same time have different values of
/// `worker`, below `threads`. The first exception stops further tasks and is rethrown here.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t, int)>& work);

/// Calls `work(begin, end)` on runs of at most `grain` that together cover 0 to `count`.
void parallel_ranges(std::int64_t count, std::int64_t grain, int threads,
                     const std::function<void(std::int64_t, std::int64_t)>& work);

}  // namespace gk::platform
