// Joins a value from each thread of a block, in the order of the threads.
#pragma once

#include "kernels/common/arguments.cuh"
#include "kernels/common/hardware.cuh"

namespace gk::kernels {

template <class T>
struct Joined {
  T earlier;  // Of the threads before this one.
  T all;
};

/// `totals` is shared memory for a value from each warp. A barrier must come before it is used again.
template <class Fold, unsigned Threads, class T>
GK_INLINE Joined<T> scan_block(T value, T* totals) {
  const unsigned thread = thread_index(Threads);
  const unsigned lane = thread % kWarp;
  GK_UNROLL
  for (unsigned reach = 1; reach < kWarp; reach *= 2) {
    const T below = from_lane_below(value, reach);
    if (lane >= reach) value = Fold::join(below, value);
  }
  const T in_warp = from_lane_below(value, 1);
  if (lane == kWarp - 1) totals[thread / kWarp] = value;
  block_barrier();
  Joined<T> joined{Fold::neutral(), totals[0]};
  GK_UNROLL
  for (unsigned warp = 1; warp < Threads / kWarp; ++warp) {
    if (warp == thread / kWarp) joined.earlier = joined.all;
    joined.all = Fold::join(joined.all, totals[warp]);
  }
  if (lane > 0) joined.earlier = thread < kWarp ? in_warp : Fold::join(joined.earlier, in_warp);
  return joined;
}

}  // namespace gk::kernels
