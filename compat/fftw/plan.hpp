// An FFTW plan, on gk. The numbers and the layouts are those of FFTW's manual.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>

#include "compat/fftw/small_transform.hpp"

namespace gk::compat::fftw {

template <class Integer>
struct IoDim {
  Integer n;
  Integer is;
  Integer os;
};

/// All that a planner is told but the dimensions.
struct Request {
  gk_dtype precision;
  int threads;
  /// GK_DCT stands for all that is real-to-real, and `kinds` then has an fftw_r2r_kind for each axis.
  gk_fft_kind kind;
  Addresses arrays;
  unsigned flags;
  const int* kinds = nullptr;
  bool split = false;
};

/// One side of the advanced interface.
struct Side {
  const int* embedding = nullptr;
  int stride = 1;
  int distance = 1;
};

class Plan {
 public:
  /// These give null if the plan cannot be made, and gk_last_error() says why. They touch no array.
  static Plan* many(const Request& request, int rank, const int* n, int count = 1, Side input = {},
                    Side output = {}) noexcept;
  template <class Integer>
  static Plan* guru(const Request& request, int rank, const IoDim<Integer>* axes, int batch_rank,
                    const IoDim<Integer>* batch) noexcept;

  /// Ends the process unless the plan is one of these.
  static Plan& of(Plan* plan) noexcept {
    if (plan == nullptr || plan->tag_ != kTag) abandon_stranger();
    return *plan;
  }

  /// FFTW's calls have no way to fail, so a failure ends the process, as FFTW's own do.
  void execute() noexcept;
  void execute(const Addresses& addresses) noexcept;

  [[nodiscard]] std::string describe() const { return "(gk " + compat::describe(problem_) + ")"; }

  /// The customary count, 5 n log2(n) for a complex transform and half that for a real one.
  [[nodiscard]] double operations() const;

 private:
  static constexpr std::uint64_t kTag = 0x676b'4646'5457'706c;

  struct Wrapped {
    Addresses addresses{};
    std::vector<Buffer> buffers;
  };

  Plan(const Request& request, Dimensions axes, Dimensions batch);

  [[noreturn]] static void abandon_stranger() noexcept;
  [[nodiscard]] Transform transform_in(const Context& context) const;
  void run(const Addresses& addresses);
  void recover(const Addresses& addresses) noexcept;

  std::uint64_t tag_ = kTag;
  std::vector<int> kinds_;
  Problem problem_;
  Transform transform_;
  Wrapped own_;
  // Wrapping new arrays takes as long as a short transform, so the latest are kept, for one thread at a time.
  std::array<Wrapped, 4> recent_;
  std::size_t oldest_ = 0;
  std::unique_ptr<SmallTransform> small_;  // It takes their place, under the same flag.
  std::atomic_flag is_recent_taken_;
  std::once_flag has_forked_;
  std::optional<Transform> after_fork_;
};

}  // namespace gk::compat::fftw
