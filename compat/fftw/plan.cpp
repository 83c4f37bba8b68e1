#include "compat/fftw/plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <thread>

#include "compat/fftw/real_to_real.hpp"

namespace gk::compat::fftw {
namespace {

constexpr unsigned kDestroyInput = 1U << 0U;
constexpr unsigned kPreserveInput = 1U << 4U;

/// On the device that GK_DEVICE names. It is never destroyed, since programs use plans as they exit.
const Context& default_context() {
  static const auto* const context = new Context;
  return *context;
}

[[noreturn]] void abandon(const char* why) {
  std::fprintf(stderr, "gk cannot execute an FFTW plan: %s\n", why);
  std::abort();
}

void check_list(int count, const void* list, const std::string& name) {
  if (count < 0 || count > GK_MAX_RANK)
    reject("the rank of " + name + " is " + std::to_string(count) + ", but must be from 0 to 32.");
  if (count > 0 && list == nullptr) reject(name + " is null.");
}

template <class Make>
Plan* or_null(Make make) noexcept {
  try {
    std::unique_ptr<Plan> plan(make());
    log("FFTW", plan->describe());
    return plan.release();
  } catch (...) {
    report_failure("FFTW");
    return nullptr;
  }
}

/// Without an embedding, a half spectrum is dense, and so is a real array unless it is transformed in place.
std::int64_t default_row(const Request& request, std::int64_t n, bool is_input) {
  if (request.kind == (is_input ? GK_IRFFT : GK_RFFT)) return n / 2 + 1;
  const bool is_padded =
      request.kind == (is_input ? GK_RFFT : GK_IRFFT) && request.arrays[0] == request.arrays[2];
  return is_padded ? 2 * (n / 2 + 1) : n;
}

std::vector<int> kinds_of(const Request& request, std::size_t rank) {
  if (request.kind != GK_DCT) return {};
  check_list(static_cast<int>(rank), request.kinds, "the list of kinds");
  return {request.kinds, request.kinds + rank};
}

Problem problem_of(const Request& request, Dimensions axes, Dimensions batch) {
  for (const Dimension& axis : axes) {
    if (axis.length < 1) reject("a length is " + std::to_string(axis.length) + ", but must be positive.");
  }
  for (const Dimension& loop : batch) {
    if (loop.length < 0) reject("the number of transforms is " + std::to_string(loop.length) + ".");
  }
  std::erase_if(batch, [](const Dimension& loop) { return loop.length == 1; });
  // A transform of rank 0 is a copy, as is one of a single point.
  if (axes.empty()) axes.push_back({1, 1, 1});
  Problem problem{request.kind, request.precision, std::move(axes), std::move(batch), request.split};
  const bool wants_scratch = request.kind == GK_IRFFT && problem.axes.size() > 1;
  problem.options.overwrite_input =
      (request.flags & kPreserveInput) == 0 && (wants_scratch || (request.flags & kDestroyInput) != 0) ? 1
                                                                                                       : 0;
  static const int processors = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  problem.options.threads = std::min(request.threads, processors);
  return problem;
}

}  // namespace

Plan* Plan::many(const Request& request, int rank, const int* n, int count, Side input,
                 Side output) noexcept {
  return or_null([&] {
    check_list(rank, n, "n");
    Dimensions axes(rank);
    Dimension next{0, input.stride, output.stride};
    for (int axis = rank - 1; axis >= 0; --axis) {
      axes[axis] = {n[axis], next.input_stride, next.output_stride};
      const auto row = [&](const Side& side, bool is_input) -> std::int64_t {
        if (axis == 0) return 1;
        if (side.embedding != nullptr) return side.embedding[axis];
        return axis == rank - 1 ? default_row(request, n[axis], is_input) : n[axis];
      };
      next.input_stride = checked_product(next.input_stride, row(input, true));
      next.output_stride = checked_product(next.output_stride, row(output, false));
    }
    return new Plan(request, std::move(axes), {{count, input.distance, output.distance}});
  });
}

template <class Integer>
Plan* Plan::guru(const Request& request, int rank, const IoDim<Integer>* axes, int batch_rank,
                 const IoDim<Integer>* batch) noexcept {
  const auto read = [](int count, const IoDim<Integer>* given, const char* name) {
    check_list(count, given, name);
    Dimensions dimensions;
    for (int i = 0; i < count; ++i) dimensions.push_back({given[i].n, given[i].is, given[i].os});
    return dimensions;
  };
  return or_null(
      [&] { return new Plan(request, read(rank, axes, "dims"), read(batch_rank, batch, "howmany_dims")); });
}

template Plan* Plan::guru(const Request&, int, const IoDim<int>*, int, const IoDim<int>*) noexcept;
template Plan* Plan::guru(const Request&, int, const IoDim<std::ptrdiff_t>*, int,
                          const IoDim<std::ptrdiff_t>*) noexcept;

Plan::Plan(const Request& request, Dimensions axes, Dimensions batch)
    : kinds_(kinds_of(request, axes.size())),
      problem_(problem_of(request, std::move(axes), std::move(batch))),
      transform_(transform_in(default_context())),
      own_{request.arrays},
      small_(SmallTransform::make(default_context(), problem_, kinds_)) {
  // A plan for new arrays alone may be made without any.
  const auto is_given = [&](int i) { return own_.addresses[i] != nullptr; };
  if (is_given(0) && is_given(2)) own_.buffers = transform_.wrap(own_.addresses, GK_MEMORY_HOST);
}

Transform Plan::transform_in(const Context& context) const {
  return problem_.kind == GK_DCT ? real_to_real(context, problem_, kinds_) : Transform(context, problem_);
}

void Plan::abandon_stranger() noexcept {
  abandon("it is null, or was not made by gk. FFTW's MPI interface cannot be used with gk.");
}

inline void Plan::run(const Addresses& addresses) {
  if (!small_ && !own_.buffers.empty() && addresses == own_.addresses)
    return transform_.execute(own_.buffers);
  if (is_recent_taken_.test_and_set(std::memory_order_acquire))
    return transform_.execute(transform_.wrap(addresses, GK_MEMORY_HOST));
  const auto give_back = [](std::atomic_flag* flag) { flag->clear(std::memory_order_release); };
  const std::unique_ptr<std::atomic_flag, decltype(give_back)> taken(&is_recent_taken_, give_back);
  if (small_) return small_->execute(addresses);
  auto* found = std::ranges::find(recent_, addresses, &Wrapped::addresses);
  if (found == recent_.end() || found->buffers.empty()) {
    found = &recent_[oldest_++ % recent_.size()];
    *found = {addresses, transform_.wrap(addresses, GK_MEMORY_HOST)};
  }
  transform_.execute(found->buffers);
}

[[gnu::flatten]] void Plan::execute() noexcept {
  if (small_ || own_.buffers.empty()) return execute(own_.addresses);
  try {
    transform_.execute(own_.buffers);
  } catch (...) {
    recover(own_.addresses);
  }
}

[[gnu::noinline]] void Plan::execute(const Addresses& addresses) noexcept {
  try {
    run(addresses);
  } catch (...) {
    recover(addresses);
  }
}

/// Deals with the exception that is being handled. Only the child of a fork has another way, on the CPU.
[[gnu::noinline]] void Plan::recover(const Addresses& addresses) noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      if (error.status() != GK_ERROR_FORKED) throw;
      std::call_once(has_forked_, [&] { after_fork_.emplace(transform_in(Context("cpu"))); });
      after_fork_->execute(after_fork_->wrap(addresses, GK_MEMORY_HOST));
    }
  } catch (const std::exception& error) {
    abandon(error.what());
  }
}

double Plan::operations() const {
  double points = 1;
  double count = 1;
  for (const Dimension& axis : problem_.axes) points *= static_cast<double>(axis.length);
  for (const Dimension& loop : problem_.batch) count *= static_cast<double>(loop.length);
  return (problem_.kind <= GK_IFFT ? 5 : 2.5) * count * points * std::log2(points);
}

}  // namespace gk::compat::fftw
