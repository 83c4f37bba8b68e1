// A small transform that no one plan of gk's can do: half-complex, Hartley, mixed kinds or split arrays. It
// is made of plans or matrices between two arrays of its own, since a program would take many times as long
// as the arithmetic.
#pragma once

#include <memory>

#include "compat/common/transform.hpp"
#include "compat/fftw/line_matrix.hpp"

namespace gk::compat::fftw {

class SmallTransform {
 public:
  /// Null unless the problem is one of these.
  static std::unique_ptr<SmallTransform> make(const Context& context, const Problem& problem,
                                              const std::vector<int>& kinds);

  SmallTransform(const Context& context, const Problem& problem, const std::vector<int>& kinds);

  /// One thread at a time may call this.
  void execute(const Addresses& addresses);

 private:
  /// Where each real number of an array lies, in C order.
  using Places = std::vector<std::int32_t>;

  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };

  class Copy {
   public:
    Copy() = default;
    Copy(Places from, Places to);

    [[nodiscard]] bool empty() const { return from_.empty(); }

    template <class T>
    void run(const T* source, T* target) const;

   private:
    Places from_;
    Places to_;
    bool reads_in_order_ = true;
    bool writes_in_order_ = true;
  };

  /// From `before_` to `after_`.
  struct Step {
    Copy from_last;  // Empty in the first.
    Transform transform;
    std::vector<Buffer> buffers;
    std::int64_t hartley_reals = 0;  // How many of its results become differences and sums.
  };

  void plan_split(const Context& context, const Problem& problem);
  void plan_by_axes(const Context& context, const Problem& problem, const std::vector<int>& kinds);
  void plan_by_matrices(const Problem& problem, const std::vector<int>& kinds);
  void add_step(const Context& context, const Problem& problem);

  template <class T>
  void execute_as(const Addresses& addresses);

  bool is_single_;
  std::vector<CacheLine> memory_;
  CacheLine* before_;
  CacheLine* after_;
  std::array<Copy, 4> ends_;  // For each of the addresses.
  std::vector<Step> steps_;
  std::vector<LineMatrix> matrices_;  // In place of steps.
};

}  // namespace gk::compat::fftw
