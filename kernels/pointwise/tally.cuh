// A scatter that adds many values to few places, as a histogram does. Each block adds to a copy of its own.
#pragma once

#include "kernels/pointwise/expression.cuh"

namespace gk::kernels {

template <class Stored, class Index, unsigned Threads, int Batch, class Expression>
GK_INLINE void tally_elements(const TallyArguments& arguments, Expression expression) {
  const auto thread = static_cast<int>(thread_index(Threads));
  const auto count = static_cast<Index>(arguments.count);
  const auto places = static_cast<int>(arguments.places);
  auto* const sums = static_cast<Stored*>(shared_memory());
  for (int place = thread; place < places; place += Threads) sums[place] = {};
  block_barrier();
  GK_NO_UNROLL
  for (Index first = static_cast<Index>(block_index()) * Index{Threads * Batch} + thread; first < count;
       first += static_cast<Index>(block_count()) * Index{Threads * Batch}) {
    GK_UNROLL
    for (int turn = 0; turn < 2 * Batch; ++turn) {
      const Index element = first + turn % Batch * Index{Threads};
      expression(element < count ? element : first, Presence{element < count, turn < Batch}, Nothing{});
    }
  }
  block_barrier();
  // A place that got nothing may be outside the output.
  for (int place = thread; place < places; place += Threads) {
    if (!op::equal(sums[place], Stored{}))
      add_in_place(static_cast<Stored*>(arguments.output) + place, sums[place]);
  }
}

}  // namespace gk::kernels
