// Transforms one axis by Stockham's algorithm, a line or a block of lines at a time. It is for lines that are
// few and for arrays that are small, where the other passes spend most of their time on moving values.
#pragma once

#include "core/backend/cpu/sweep_method.hpp"
#include "core/backend/cpu/work_memory.hpp"
#include "core/fft/transform.hpp"

namespace gk::cpu {

template <class T>
class SweepPass {
 public:
  SweepPass(const fft::Transform& step, const SweepMethod& method);

  /// With blocks, the first axis of `batch` is the one that the pass was made for.
  void run(const Loop& batch, const T* input, T* output, int threads) const;

  /// Null unless the step that it was made for is just one line or block, for which StackMemory is enough.
  [[nodiscard]] const SweepList<T>* only_list() const {
    return is_one_unit_ && work_bytes_ <= StackMemory::kBytes ? &last_ : nullptr;
  }

  [[nodiscard]] int64_t table_bytes() const { return leading_.table_bytes() + last_.table_bytes(); }

 private:
  void run_in_tasks(Loop batch, const T* input, T* output, int threads) const;
  void run_blocks(const T* input, T* output, std::byte* work) const;
  void run_axes(const LoopAxis* first, const LoopAxis* end, const T* input, T* output, std::byte* work) const;

  SweepList<T> last_;
  int64_t work_bytes_ = 0;
  bool is_one_unit_ = false;
  bool has_blocks_;
  int64_t points_;
  int64_t prefetched_bytes_ = 0;
  int64_t input_parts_;
  int64_t output_parts_;
  LoopAxis leading_blocks_{0};
  SweepList<T> leading_;
};

}  // namespace gk::cpu
