#include "tests/standin/fibres.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

namespace gk::standin {
namespace {

constexpr std::size_t kStackBytes = 256 << 10;

// The compiler's own jumps make no system call, and the sanitizers do not intercept them.
using Resumption = std::array<void*, 5>;

struct Fibre {
  Resumption resumption{};
  bool started = false;
  std::optional<Barrier> waiting;  // Nothing once it has run the kernel to its end.
};

struct Scheduler {
  std::deque<Fibre> fibres;
  Fibre* running = nullptr;
  Resumption resumption{};
  ThreadState state{};
  KernelEntry kernel = nullptr;
  const void* arguments = nullptr;
} scheduler;

[[gnu::noinline]] void jump(Resumption& to) { __builtin_longjmp(to.data(), 1); }

[[gnu::noinline]] void switch_between(Resumption& from, Resumption& to) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

void wait_at(Barrier barrier) {
  scheduler.running->waiting = barrier;
  switch_between(scheduler.running->resumption, scheduler.resumption);
}

void fibre_main() {
  for (;;) {
    scheduler.kernel(scheduler.arguments, &scheduler.state);
    scheduler.running->waiting.reset();
    switch_between(scheduler.running->resumption, scheduler.resumption);
  }
}

[[gnu::noinline]] void start() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
      0, kStackBytes};
  makecontext(&context, fibre_main, 0);
  if (__builtin_setjmp(scheduler.resumption.data()) == 0) setcontext(&context);
}

std::optional<Barrier> resume(Fibre& fibre) {
  scheduler.running = &fibre;
  if (fibre.started) {
    switch_between(scheduler.resumption, fibre.resumption);
  } else {
    fibre.started = true;
    start();
  }
  return fibre.waiting;
}

enum class Outcome { ended, at_cluster_barrier, diverged };

/// Runs one block as far as it can go alone. A missing barrier shows, since no two threads overlap.
Outcome run_block(unsigned rank, unsigned threads) {
  for (;;) {
    std::optional<Barrier> reached;
    for (unsigned thread = 0; thread < threads; ++thread) {
      scheduler.state.thread = thread;
      const std::optional<Barrier> barrier = resume(scheduler.fibres[rank * threads + thread]);
      if (thread > 0 && barrier != reached) return Outcome::diverged;
      reached = barrier;
    }
    if (reached != Barrier::block) return reached ? Outcome::at_cluster_barrier : Outcome::ended;
  }
}

bool run_cluster(unsigned first_block, unsigned blocks, const cuda::LaunchConfig& config) {
  // Bytes of all ones are NaNs, which expose a read of what nothing wrote.
  std::vector<std::vector<unsigned char>> memory(blocks,
                                                 std::vector<unsigned char>(config.shared_bytes, 0xFF));
  std::vector<void*> shared(blocks);
  for (unsigned rank = 0; rank < blocks; ++rank) shared[rank] = memory[rank].data();
  for (unsigned ended = 0; ended < blocks;) {
    if (ended > 0) return false;
    for (unsigned rank = 0; rank < blocks; ++rank) {
      scheduler.state = {0, first_block + rank, config.grid[0], shared[rank], shared.data(), wait_at};
      const Outcome outcome = run_block(rank, config.block[0]);
      if (outcome == Outcome::diverged) return false;
      if (outcome == Outcome::ended) {
        shared[rank] = nullptr;
        ++ended;
      }
    }
  }
  return true;
}

}  // namespace

bool run_grid(KernelEntry kernel, const void* arguments, const cuda::LaunchConfig& config) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const unsigned blocks = config.attribute_count > 0 ? config.attributes[0].value[0] : 1;
  scheduler.kernel = kernel;
  scheduler.arguments = arguments;
  while (scheduler.fibres.size() < std::size_t{blocks} * config.block[0]) scheduler.fibres.emplace_back();
  for (unsigned first = 0; first < config.grid[0]; first += blocks) {
    if (!run_cluster(first, blocks, config)) {
      scheduler.fibres.clear();
      return false;
    }
  }
  return true;
}

}  // namespace gk::standin
