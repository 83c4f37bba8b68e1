// The kernels that run an expression by itself: maps and a reduction.
#pragma once

#include "kernels/pointwise/expression.cuh"
#include "kernels/pointwise/folds.cuh"

namespace gk::kernels {

/// A thread takes Batch packs of Width elements, so that it has enough loads in flight. The count is of
/// packs.
template <int Width, class Index, unsigned Threads, int Batch, class Expression>
GK_INLINE void map_elements(const MapArguments& arguments, Expression expression) {
  await_earlier_kernels(arguments.overlaps != 0);
  const Index first =
      static_cast<Index>(block_index()) * Index{Threads * Batch} + static_cast<Index>(thread_index(Threads));
  if (first + (Batch - 1) * Index{Threads} < static_cast<Index>(arguments.count)) {
    GK_UNROLL
    for (int turn = 0; turn < 2 * Batch; ++turn)
      expression((first + turn % Batch * Index{Threads}) * Width, Presence{true, turn < Batch}, Nothing{});
  } else {
    GK_NO_UNROLL
    for (Index element = first; element < static_cast<Index>(arguments.count); element += Threads)
      expression(element * Width, Presence{}, Nothing{});
  }
}

/// For arrays of which some run along the last axis, and some along the one before. A warp takes a patch of
/// whole sectors both ways, and what it leaves of a cache line is still in the L1 cache when its turn comes.
template <class Index, unsigned Threads, int Batch, class Expression>
GK_INLINE void map_tiles(const MapArguments& arguments, Expression expression) {
  constexpr unsigned kPatchWidth = 8;
  constexpr unsigned kPatchesAcross = kMapTile / kPatchWidth;
  constexpr int kStep = Threads / kMapTile;
  static_assert(kMapTile % (Batch * kStep) == 0);
  await_earlier_kernels(arguments.overlaps != 0);
  const auto rows = static_cast<Index>(arguments.rows);
  const auto columns = static_cast<Index>(arguments.columns);
  const auto across = static_cast<unsigned>((columns + kMapTile - 1) / kMapTile);
  const auto down = static_cast<unsigned>((rows + kMapTile - 1) / kMapTile);
  const unsigned thread = thread_index(Threads);
  const Index x = static_cast<Index>(block_index() % across) * kMapTile +
                  static_cast<Index>(thread / kWarp % kPatchesAcross * kPatchWidth + thread % kPatchWidth);
  const Index top = static_cast<Index>(block_index() / across % down) * kMapTile +
                    static_cast<Index>(thread / kWarp / kPatchesAcross * (kWarp / kPatchWidth) +
                                       thread % kWarp / kPatchWidth);
  const Index plane = static_cast<Index>(block_index() / across / down) * rows;
  if (x >= columns) return;
  GK_NO_UNROLL
  for (Index first = top; first < rows && first < top + kMapTile; first += Batch * kStep) {
    GK_UNROLL
    for (int turn = 0; turn < 2 * Batch; ++turn) {
      const Index y = first + turn % Batch * kStep;
      expression((plane + (y < rows ? y : first)) * columns + x, Presence{y < rows, turn < Batch}, Nothing{});
    }
  }
}

/// Folds elements `first`, `first + step`, ... of a row of `length`, in groups of Batch. A general kernel has
/// Batch 0, and gives the number.
template <class Fold, int Batch, class Index, class Element>
GK_INLINE typename Fold::State fold_some(Index first, Index step, Index length, int given_batch,
                                         Element element) {
  const int batch = Batch > 0 ? Batch : given_batch;
  auto state = Fold::neutral();
  Index j = first;
  GK_NO_UNROLL
  for (; Int64{j} + Int64{step} * (batch - 1) < length; j += batch * step) {
    auto some = element(j);
    GK_UNROLL_BY(Batch > 0 ? Batch : 1)
    for (int i = 1; i < batch; ++i) some = Fold::join(some, element(j + i * step));
    state = Fold::join(state, some);
  }
  GK_NO_UNROLL
  for (; j < length; j += step) state = Fold::join(state, element(j));
  return state;
}

/// The order of the joins is fixed by the shape, so a result is the same on every run.
/// An Expression of Nothing is for states alone.
template <class Fold, class T, class Index, unsigned Threads, int Batch, class Expression,
          class Store = StoreAsItIs>
GK_INLINE void reduce_rows(const ReduceArguments& arguments, Expression expression, Store store = {},
                           int batch = 0) {
  using State = typename Fold::State;
  await_earlier_kernels(arguments.overlaps != 0);
  const unsigned thread = thread_index(Threads);
  const auto lanes = static_cast<unsigned>(arguments.lanes);
  const auto parts = static_cast<unsigned>(arguments.parts);
  const auto length = static_cast<Index>(arguments.length);
  const unsigned block_rows = Threads / lanes;
  const unsigned lane_stride = arguments.lanes_are_adjacent != 0 ? 1 : block_rows;
  const unsigned lane = thread / lane_stride % lanes;
  const unsigned part = block_index() % parts;
  const Index row = static_cast<Index>(block_index() / parts) * static_cast<Index>(block_rows) +
                    static_cast<Index>(lane_stride == 1 ? thread / lanes : thread % block_rows);
  const bool exists = row < static_cast<Index>(arguments.rows);

  State state{};
  const auto first = static_cast<Index>(part * lanes + lane);
  const auto step = static_cast<Index>(parts * lanes);
  if (exists && arguments.partial_states != nullptr) {
    const State* states = static_cast<const State*>(arguments.partial_states) + row * length;
    state = fold_some<Fold, Batch>(first, step, length, batch, [&](Index j) GK_LAMBDA { return states[j]; });
  } else if constexpr (!kSame<Expression, Nothing>) {
    state = fold_some<Fold, Batch>(first, step, exists ? length : 0, batch, [&](Index j) GK_LAMBDA {
      return Fold::of(convert<T>(expression(row * length + j, Presence{}, Nothing{}).values[0]), j);
    });
  }

  auto* const states = static_cast<State*>(shared_memory());
  for (unsigned half = lanes / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) states[thread] = state;
    block_barrier();
    if (lane < half) state = Fold::join(state, states[thread + half * lane_stride]);
  }
  if (!exists || lane != 0) return;
  if (parts > 1) {
    static_cast<State*>(arguments.output)[row * static_cast<Index>(parts) + static_cast<Index>(part)] = state;
  } else {
    store(arguments.output, row, Fold::result(state));
  }
}

}  // namespace gk::kernels
