#include "core/volume/resampler.hpp"

namespace gk::volume {

kernels::Tiling tile(const kernels::Grid& grid, int shift, int row_shift) {
  kernels::Tiling tiling;
  int left = shift;
  const auto grow = [&](int axis) {
    if (left == 0 || 1 << tiling.shifts[axis] >= grid.extents[axis]) return;
    ++tiling.shifts[axis];
    --left;
  };
  for (int round = 0; round < row_shift; ++round) grow(kAxes - 1);
  for (int round = 0; round < shift; ++round) {
    for (int axis = kAxes - 1; axis >= 0; --axis) {
      if (tiling.shifts[axis] == round) grow(axis);
    }
  }
  for (int axis = 0; axis < kAxes; ++axis)
    tiling.counts[axis] = ceil_div(grid.extents[axis], int64_t{1} << tiling.shifts[axis]);
  return tiling;
}

}  // namespace gk::volume
