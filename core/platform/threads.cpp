#include "core/platform/threads.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "core/platform/system.hpp"

namespace gk::platform {
namespace {

/// Waking a sleeping thread takes longer than the gap between two passes, so threads poll briefly first.
template <class Ready>
void poll_briefly(Ready ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!ready() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

struct Job {
  const std::function<void(std::int64_t, int)>& work;
  std::int64_t count;
  int seats;
  int seated = 1;  // The caller is worker 0.
  std::atomic<int> helping{0};
  std::atomic<std::int64_t> next{0};
  std::atomic_flag failed{};
  std::exception_ptr error{};

  void run(int worker) noexcept {
    try {
      for (std::int64_t task = next++; task < count; task = next++) work(task, worker);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
};

class Pool {
 public:
  /// A pool is never destroyed: joining threads at exit, or after a fork, can hang.
  static Pool& instance() {
    static std::atomic<Pool*> current{nullptr};
    Pool* pool = current.load();
    if (pool != nullptr && pool->generation_ == fork_generation()) return *pool;
    auto fresh = std::make_unique<Pool>();
    return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  void run(Job& job) {
    {
      const std::lock_guard lock(mutex_);
      grow(job.seats - 1);
      open_.push_back(&job);
      any_open_ = true;
    }
    work_offered_.notify_all();
    job.run(0);
    {
      const std::lock_guard lock(mutex_);
      close(&job);
    }
    const auto finished = [&] { return job.helping == 0; };
    poll_briefly(finished);
    std::unique_lock lock(mutex_);
    helper_left_.wait(lock, finished);
  }

 private:
  void grow(int wanted) {
    try {
      if (workers_ == 0) own_folder();  // On Windows this keeps the DLL loaded under the threads.
      for (; workers_ < wanted; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      // The caller takes every task that no worker does, so fewer threads are only slower.
    }
  }

  void close(Job* job) {
    std::erase(open_, job);
    any_open_ = !open_.empty();
  }

  [[noreturn]] void serve() {
    for (;;) {
      poll_briefly([&] { return any_open_.load(); });
      std::unique_lock lock(mutex_);
      work_offered_.wait(lock, [&] { return !open_.empty(); });
      Job* job = open_.front();
      const int worker = job->seated++;
      if (job->seated == job->seats) close(job);
      ++job->helping;
      lock.unlock();
      job->run(worker);
      lock.lock();
      close(job);
      if (--job->helping == 0) helper_left_.notify_all();
    }
  }

  int generation_ = fork_generation();
  std::mutex mutex_;
  std::condition_variable work_offered_;
  std::condition_variable helper_left_;
  std::vector<Job*> open_;
  std::atomic<bool> any_open_{false};
  int workers_ = 0;
};

}  // namespace

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t, int)>& work) {
  Job job{work, count, static_cast<int>(std::min<std::int64_t>(count, threads))};
  if (job.seats > 1) {
    Pool::instance().run(job);
  } else {
    job.run(0);
  }
  if (job.error) std::rethrow_exception(job.error);
}

void parallel_ranges(std::int64_t count, std::int64_t grain, int threads,
                     const std::function<void(std::int64_t, std::int64_t)>& work) {
  parallel_for((count + grain - 1) / grain, threads, [&](std::int64_t task, int /*worker*/) {
    work(task * grain, std::min(count, (task + 1) * grain));
  });
}

}  // namespace gk::platform
