// What a device must do. The CPU and CUDA back ends sit side by side behind this.
#pragma once

#include <algorithm>
#include <optional>

#include "core/backend/resampler.hpp"
#include "core/backend/timeline.hpp"
#include "core/buffer/buffer.hpp"
#include "core/schedule/statement.hpp"

namespace gk {

namespace linalg {
class Engine;
}

struct BackendOptions {
  int threads = 1;
  int64_t workspace_limit = 0;
  std::optional<void*> stream;  // The caller's CUDA stream; otherwise the back end makes one.
  int64_t memory_limit = kMaxBytes;
};

/// The first elements of arrays in a back end's own memory, by their numbers.
using Addresses = std::span<std::byte* const>;

/// Work that has been made ready for arrays of certain layouts. Several threads may run it at once.
class Routine {
 public:
  virtual ~Routine() = default;
  virtual void run(Addresses arrays) const = 0;

  /// Whether it now runs a GPU's general kernels.
  [[nodiscard]] virtual bool is_general() const { return false; }

  /// Waits for its specialised kernels, if it can have any.
  virtual void specialise() const {}
};

/// Two arrays of a step that may be the same memory, if nothing later reads the first.
struct Succession {
  int read = 0;
  int written = 0;
};

struct Step {
  std::unique_ptr<Routine> routine;
  std::string description;  // The passes, a line each.
  std::vector<int> arrays;  // Those that it reads or writes.
  std::optional<Succession> succession;
  int64_t scratch_bytes = 0;  // If any, its routine finds them as the last of its arrays.
};

/// Steps in order, over memory that has been planned. The arrays that follow the `given` ones are
/// temporaries.
struct Schedule {
  std::vector<Step> steps;
  std::size_t given = 0;
  Extents temporary_offsets;  // Within one block,
  Extents scratch_offsets;    // as these are, for each step.
};

/// `device` is dense_like() `host`.
struct Transfer {
  Buffer host;
  Buffer device;
};

/// Copies over the link that go side by side, after the work that has been queued and before what follows.
struct Exchange {
  std::vector<Transfer> uploads;
  std::vector<Transfer> downloads;
  std::function<void()> meanwhile;     // If set, it queues work that overlaps the copies.
  std::function<void(int64_t)> moved;  // If set, it is told the bytes so far, on the calling thread.
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// "cpu" or "cuda:N".
  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual const std::string& description() const = 0;
  [[nodiscard]] virtual bool computes_on_host() const = 0;
  [[nodiscard]] virtual void* stream() const = 0;
  virtual Timeline& timeline() = 0;

  virtual Allocation allocate(int64_t bytes, Memory memory) = 0;

  /// An array with a dense layout, in the back end's own memory.
  Buffer allocate_array(Layout layout) {
    Allocation allocation = allocate(std::max<int64_t>(layout.bytes(), 1), Memory::device);
    return adopt(std::move(allocation), std::move(layout), Memory::device);
  }

  /// The bytes that the memory limit still allows; kMaxBytes if there is none.
  [[nodiscard]] virtual int64_t allowance() const = 0;

  /// The same, but no more than the device has free. It takes longer to ask.
  [[nodiscard]] virtual int64_t memory_left() const = 0;

  /// Rejects a caller's pointer that is not in the memory it is said to be in.
  virtual void check_pointer(const void* data, Memory memory) = 0;

  /// The two are alike in type and shape, not empty, and do not overlap.
  /// If either is on the host, the copy is complete on return.
  virtual void copy(const Buffer& input, const Buffer& output) = 0;

  /// Pageable memory has been read and written on return; pinned memory only once the stream is done.
  virtual void exchange(const Exchange& exchange) = 0;

  /// Whether a chain may have several links and expressions, and end in a reduction.
  [[nodiscard]] virtual bool fuses() const = 0;

  /// What a sort takes for each element whatever its type, if that is more than room for the keys again.
  [[nodiscard]] virtual int64_t least_sorting_bytes() const { return 0; }

  virtual std::vector<Step> compile(const program::Statement& statement, const program::ArrayNames& names,
                                    int threads) = 0;

  /// The routine for steps that this back end compiled. It takes the given arrays, and then the block.
  virtual std::unique_ptr<Routine> link(Schedule schedule) = 0;

  virtual volume::Resampler& resampler() = 0;
  virtual linalg::Engine& linalg() = 0;

  virtual void synchronize() = 0;

  /// Gives unused memory back to the system.
  virtual void trim() = 0;
};

}  // namespace gk
