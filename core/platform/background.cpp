#include "core/platform/background.hpp"

#if !defined(_WIN32)
#include <pthread.h>
#endif

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "core/platform/system.hpp"

namespace gk::platform {
namespace {

class Backlog {
 public:
  /// It is never destroyed. A forked child has none of its parent's threads, and so starts afresh.
  static Backlog& instance() {
    Backlog* backlog = current.load();
    if (backlog != nullptr && backlog->generation_ == fork_generation()) return *backlog;
    auto fresh = std::make_unique<Backlog>();
    if (!current.compare_exchange_strong(backlog, fresh.get())) return *backlog;
    if (backlog == nullptr) {
      std::atexit([] { settle(true); });
#if !defined(_WIN32)
      // The child would inherit any lock that the work holds, with no thread to release it.
      pthread_atfork([] { settle(false); }, nullptr, nullptr);
#endif
    }
    return *fresh.release();
  }

  /// Waits for the work that has begun. With `is_exit` no more begins, and otherwise none until add().
  static void settle(bool is_exit) {
    Backlog* const backlog = current.load();
    // Windows has ended the other threads by now.
    if (kWindows || backlog == nullptr || backlog->generation_ != fork_generation()) return;
    std::unique_lock lock(backlog->mutex_);
    backlog->is_paused_ = true;
    backlog->is_closed_ |= is_exit;
    backlog->thread_ended_.wait(lock, [&] { return backlog->threads_ == 0; });
  }

  void add(std::function<void()> work) {
    constexpr int kMostThreads = 4;
    const std::lock_guard lock(mutex_);
    is_paused_ = is_closed_;
    if (work) queue_.push_back(std::move(work));
    if (is_closed_ || queue_.empty() || threads_ >= std::clamp(processor_count() / 4, 1, kMostThreads))
      return;
    try {
      own_folder();  // On Windows this keeps the DLL loaded under the thread.
      std::thread([this] { serve(); }).detach();
      ++threads_;
    } catch (const std::system_error&) {
      // The work waits for a later thread.
    }
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (!queue_.empty() && !is_paused_) {
      {
        const std::function<void()> work = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        work();
      }
      lock.lock();
    }
    --threads_;
    thread_ended_.notify_all();
  }

  static inline std::atomic<Backlog*> current{nullptr};

  int generation_ = fork_generation();
  std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::deque<std::function<void()>> queue_;
  int threads_ = 0;
  bool is_paused_ = false;
  bool is_closed_ = false;
};

#if defined(_WIN32)
void watch_for_exit() {}
#else
/// exit() runs any destructors that the work registers before anything that was registered earlier, so the
/// work should register none. In case it does: exit() first destroys the objects of the thread that calls it,
/// which has as a rule loaded gk or given it work.
struct ExitWatcher {
  ExitWatcher() = default;
  ExitWatcher(const ExitWatcher&) = delete;
  ExitWatcher& operator=(const ExitWatcher&) = delete;
  ~ExitWatcher() { Backlog::settle(false); }
};

[[gnu::constructor]] void watch_for_exit() { thread_local const ExitWatcher watcher; }
#endif

}  // namespace

void run_in_background(std::function<void()> work) {
  watch_for_exit();
  Backlog::instance().add(std::move(work));
}

void resume_background() { run_in_background(nullptr); }

}  // namespace gk::platform
