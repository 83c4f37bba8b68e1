// A thread's place in a whole launch.
#pragma once

#include "kernels/common/hardware.cuh"

namespace gk::kernels {

GK_INLINE Int64 grid_index(unsigned block_threads) {
  return Int64{block_index()} * block_threads + thread_index(block_threads);
}

}  // namespace gk::kernels
