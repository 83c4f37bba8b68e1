// What a GPU does for dense matrices beside NVIDIA's libraries.
#include "kernels/general/other_arguments.cuh"
#include "kernels/general/values.cuh"
#include "kernels/linalg/linalg_dense.cuh"

using namespace gk::kernels;
using namespace gk::kernels::linalg;
using gk::DType;

GK_GENERAL_KERNEL(addresses, kBlockThreads, 1, AddressArguments) { list_addresses(arguments); }
GK_GENERAL_KERNEL(integer_product, kBlockThreads, 1, IntegerProductArguments) {
  multiply_integers(arguments);
}

GK_GENERAL_KERNEL(transfer_any, kBlockThreads, 1, general::AnyTransferArguments) {
  const TransferArguments& transfer = arguments.transfer;
  if (grid_index(kBlockThreads) >= arguments.count) return;
  const Int64 width = transfer.axes[0].extent;
  const Int64 height = transfer.axes[1].extent;
  TransferPlace place = plane_start(transfer, grid_index(kBlockThreads) / width / height);
  place.move(transfer.axes[0], grid_index(kBlockThreads) % width);
  place.move(transfer.axes[1], grid_index(kBlockThreads) / width % height);
  const general::Value value =
      is_filled(transfer, place)
          ? general::cast({place.depth == 0 ? 1 : 0}, DType::int64, arguments.to)
          : general::load_as(arguments.to, arguments.from, transfer.input, place.input);
  if (general::size_bits(arguments.to) < 2 || arguments.to <= DType::uint64) {
    if (transfer.fill != Fill::mirror || place.depth >= 0)
      general::store(arguments.to, transfer.output, place.output, value);
    return;
  }
  const bool finite = general::in_working_type(arguments.to, [&](auto zero) GK_LAMBDA {
    return write_element<AlignedMemory>(transfer, place, general::as<decltype(zero)>(value));
  });
  if (!finite && transfer.not_finite != nullptr) *transfer.not_finite = 1;
}
