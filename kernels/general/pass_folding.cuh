// How a general pass folds its results, with the very joins of kernels/fft/folding.cuh.
//
// Its tile has the lines of the specialised kernel's, but it has other threads and no cluster. So it takes
// its last step in rounds. In each, its threads stand for a run of the threads of one specialised block.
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
    join(how, states(how)[thread()], value);
  }

  /// Joins the threads' states, and gives `step` the next round's items. Returns whether it was the last
  /// round of this `tile`, whose first line starts at `offset` in the output.
  static GK_OUTLINE bool end_round(const GeneralPassArguments& arguments, PassStep& step, Int64 tile,
                                   Int64 offset) {
    const FoldDescription& how = arguments.description->fold;
    const unsigned threads = arguments.shape.threads;
    const unsigned first_item = arguments.description->steps[arguments.shape.step_count - 1].first_item;
    const unsigned round = (step.first_item - first_item) / step.item_count;
    const unsigned first = round % how.block_rounds * threads;
    const bool is_last = round + 1 == how.blocks * how.block_rounds;
    Value* const lanes = states(how) + threads;
    block_barrier();
    if (thread() < kWarp) {
      if (first == 0) lanes[thread()] = states(how)[thread()];
      for (unsigned warp = first == 0 ? kWarp : 0; warp < threads && first + warp < how.threads;
           warp += kWarp)
        join(how, lanes[thread()], states(how)[warp + thread()]);
    }
    block_barrier();
    clear(arguments);
    if (thread() == 0) step.first_item = is_last ? first_item : step.first_item + step.item_count;
    if (thread() == 0 && first + threads >= how.threads) {
      GK_NO_UNROLL
      for (unsigned lane = 1; lane < kWarp; ++lane) join(how, lanes[0], lanes[lane]);
      const PassValues& pass = arguments.pass;
      const Int64 part = tile % pass.fold.row_tiles * how.blocks + round / how.block_rounds;
      store(how.sized_as, pass.output, pass.fold.state_of(pass.output_first + offset, part), lanes[0]);
    }
    block_barrier();
    return is_last;
  }

 private:
  static GK_INLINE unsigned thread() { return thread_index(kMostPassThreads<float>); }

  /// One for each thread, and then one for each lane of a warp.
  static GK_INLINE Value* states(const FoldDescription& how) {
    return static_cast<Value*>(shared_memory()) + how.first_state;
  }

  static GK_OUTLINE void join(const FoldDescription& how, Value& state, Value other) {
    with_fold(how.reduction, how.type, [&](auto fold, auto /*zero*/) GK_LAMBDA {
      using State = typename decltype(fold)::State;
      state = value_of(fold.join(as<State>(state), as<State>(other)));
    });
  }
};

}  // namespace gk::kernels::general
