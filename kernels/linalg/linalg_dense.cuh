// The little that a GPU does for dense matrices beside NVIDIA's libraries.
#pragma once

#include "kernels/common/grid.cuh"
#include "kernels/linalg/linalg_arguments.cuh"

namespace gk::kernels::linalg {

struct AlignedMemory {
  template <class T>
  static GK_INLINE T load(const T* address) {
    return *address;
  }

  template <class T>
  static GK_INLINE void store(T* address, T value) {
    *address = value;
  }
};

template <class To, class From, class Index>
GK_INLINE void transfer(const TransferArguments& arguments) {
  const TransferAxis& across = arguments.axes[0];
  const TransferAxis& along = arguments.axes[1];
  if (grid_index(kBlockThreads) >= transfer_threads(arguments)) return;
  const unsigned step = interleaved_strips(arguments);
  const auto thread = static_cast<Index>(grid_index(kBlockThreads));
  const auto width = static_cast<Index>(across.extent);
  const auto bundles = static_cast<Index>(bundles_along(arguments));
  const Index bundle = step == 1 ? thread : thread / kInterleave;
  const Int64 first =
      static_cast<Int64>(bundle / width % bundles) * kStripLength * step + (thread & (step - 1));
  TransferPlace place = plane_start(arguments, bundle / width / bundles);
  place.move(across, static_cast<Int64>(bundle % width));
  place.move(along, first);
  const Int64 left = along.extent - first;
  // All the loads come before the first store, so that they are in flight together.
  To values[kStripLength];
  TransferPlace ahead = place;
  GK_UNROLL
  for (int i = 0; i < kStripLength; ++i, ahead.move(along, step)) {
    if (i * step < left) values[i] = read_element<To, From, AlignedMemory>(arguments, ahead);
  }
  bool finite = true;
  GK_UNROLL
  for (int i = 0; i < kStripLength; ++i, place.move(along, step)) {
    if (i * step < left) finite &= write_element<AlignedMemory>(arguments, place, values[i]);
  }
  if (!finite && arguments.not_finite != nullptr) *arguments.not_finite = 1;
}

GK_INLINE void list_addresses(const AddressArguments& arguments) {
  const Int64 i = grid_index(kBlockThreads);
  if (i < arguments.count) arguments.addresses[i] = static_cast<char*>(arguments.first) + i * arguments.step;
}

/// cuBLAS has no 64-bit integers. These are unsigned so that they wrap, as NumPy's do.
GK_INLINE void multiply_integers(const IntegerProductArguments& p) {
  const Int64 row = grid_index(kBlockThreads) % p.rows;
  const Int64 column = grid_index(kBlockThreads) / p.rows % p.columns;
  const Int64 matrix = grid_index(kBlockThreads) / p.rows / p.columns;
  if (matrix >= p.count) return;
  unsigned long long sum = 0;
  for (Int64 k = 0; k < p.depth; ++k) sum += p.a.at(matrix, row, k) * p.b.at(matrix, k, column);
  p.c.at(matrix, row, column) = sum;
}

}  // namespace gk::kernels::linalg
