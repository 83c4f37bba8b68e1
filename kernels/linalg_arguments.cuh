// What the host passes to the kernels of linalg_dense.cuh, and how it launches them.
#pragma once

#include "linalg_transfer.cuh"

namespace gk::kernels::linalg {

constexpr int kBlockThreads = 256;

// Eight float32 values fill a 32-byte sector.
constexpr int kStripLength = 8;

GK_INLINE Int64 transfer_threads(const TransferArguments& arguments) {
  Int64 threads = arguments.axes[0].extent * ((arguments.axes[1].extent + kStripLength - 1) / kStripLength);
  for (int d = 2; d < arguments.rank; ++d) threads *= arguments.axes[d].extent;
  return threads;
}

struct AddressArguments {
  void** addresses;
  void* first;
  Int64 step;
  Int64 count;
};

struct IntegerMatrices {
  unsigned long long* data;
  Int64 batch_stride;
  Int64 row_stride;
  Int64 column_stride;

  [[nodiscard]] GK_INLINE unsigned long long& at(Int64 matrix, Int64 row, Int64 column) const {
    return data[matrix * batch_stride + row * row_stride + column * column_stride];
  }
};

struct IntegerProductArguments {
  Int64 count;
  Int64 rows;
  Int64 columns;
  Int64 depth;
  IntegerMatrices a;
  IntegerMatrices b;
  IntegerMatrices c;
};

}  // namespace gk::kernels::linalg
