// How a general pass folds its results, with the very joins of kernels/fft/folding.cuh.
//
// Its tile has the lines of the specialised kernel's, but it has other threads and no cluster. So it takes
// its last step in rounds. In each, its threads stand for a run of the specialised cluster's threads.
#pragma once

#include "kernels/general/folds.cuh"
#include "kernels/general/pass_description.cuh"

namespace gk::kernels::general {

/// A fold's State is held as a Value, with any position as its high half.
class PassFolding {
 public:
  static GK_OUTLINE void clear(const GeneralPassArguments& arguments) {
    const FoldDescription& how = arguments.description->fold;
    with_fold(how.reduction, how.type,
              [&](auto fold, auto /*zero*/) GK_LAMBDA { states(how)[thread()] = value_of(fold.neutral()); });
  }

  static GK_INLINE void add(const GeneralPassArguments& arguments, Value value, Int64 position) {
    const FoldDescription& how = arguments.description->fold;
    if (how.type != DType::complex128) value.high = position;
    join(how, states(how)[thread()], &value, 1, 0);
  }

  /// Joins the threads' states, and gives `step` the next round's items. Returns whether it was the last
  /// round of this `tile`, whose first line starts at `offset` in the output.
  static GK_OUTLINE bool end_round(const GeneralPassArguments& arguments, PassStep& step, Int64 tile,
                                   Int64 offset) {
    const FoldDescription& how = arguments.description->fold;
    const unsigned threads = arguments.shape.threads;
    const unsigned first_item = arguments.description->steps[arguments.shape.step_count - 1].first_item;
    const unsigned first = (step.first_item - first_item) / step.item_count * threads;
    const bool is_last = first + threads >= how.blocks * how.threads;
    Value* const lanes = states(how) + threads;
    block_barrier();
    GK_NO_UNROLL
    for (unsigned lane = thread(); lane < how.blocks * kWarp; lane += threads) {
      const unsigned block_first = lane / kWarp * how.threads;
      const unsigned begin = op::maximum(first, block_first);
      const unsigned end = op::minimum(first + threads, block_first + how.threads);
      if (begin >= end) continue;
      const Value* const column = states(how) + (begin - first + lane % kWarp);
      const unsigned taken = begin == block_first ? kWarp : 0;
      if (taken > 0) lanes[lane] = *column;
      join(how, lanes[lane], column + taken, (end - begin - taken) / kWarp, kWarp);
    }
    block_barrier();
    clear(arguments);
    if (thread() == 0) step.first_item = is_last ? first_item : step.first_item + step.item_count;
    if (is_last && thread() < how.blocks) {
      Value* const own = lanes + thread() * kWarp;
      join(how, *own, own + 1, kWarp - 1, 1);
      const PassValues& pass = arguments.pass;
      const Int64 part = tile % pass.fold.row_tiles * how.blocks + thread();
      store(how.sized_as, pass.output, pass.fold.state_of(pass.output_first + offset, part), *own);
    }
    block_barrier();
    return is_last;
  }

 private:
  static GK_INLINE unsigned thread() { return thread_index(kMostPassThreads<float>); }

  /// One for each thread, and then one for each lane of each specialised block.
  static GK_INLINE Value* states(const FoldDescription& how) {
    return static_cast<Value*>(shared_memory()) + how.first_state;
  }

  /// Joins `count` others to the state, in turn.
  static GK_OUTLINE void join(const FoldDescription& how, Value& state, const Value* others, unsigned count,
                              unsigned apart) {
    with_fold(how.reduction, how.type, [&](auto fold, auto /*zero*/) GK_LAMBDA {
      using State = typename decltype(fold)::State;
      auto joined = as<State>(state);
      GK_NO_UNROLL
      for (; count > 0; --count, others += apart) joined = fold.join(joined, as<State>(*others));
      state = value_of(joined);
    });
  }
};

}  // namespace gk::kernels::general
