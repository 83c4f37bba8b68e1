// A reduction over sliding windows. A block first puts all that its tile's windows cover in shared memory.
//
// Along each axis of the results, Tile has the block's share, Window the extent of a window, and Steps how
// far it moves from one result to the next. Slides has the axis of the results for each of a window's own.
#pragma once

#include "kernels/fft/tile.cuh"
#include "kernels/pointwise/expression.cuh"
#include "kernels/pointwise/folds.cuh"

namespace gk::kernels {

template <class Tile, class Window, class Steps, class Slides>
struct Stencil {
  static constexpr int kAxes = Tile::kCount;
  static constexpr int kWindowAxes = Slides::kCount;

  static GK_INLINE constexpr int share(int axis) { return static_cast<int>(Tile::at(axis)); }
  static GK_INLINE constexpr int step(int axis) { return static_cast<int>(Steps::at(axis)); }
  static GK_INLINE constexpr int slide(int window_axis) { return static_cast<int>(Slides::at(window_axis)); }
  static GK_INLINE constexpr int window(int axis) { return static_cast<int>(Window::at(axis)); }

  /// What the windows of so many results cover.
  static GK_INLINE constexpr int span(int axis, int results) {
    return (results - 1) * step(axis) + window(axis);
  }

  /// In shared memory. That of axis -1 is the size of the whole.
  static GK_INLINE constexpr int pitch(int axis) {
    int slots = 1;
    GK_UNROLL
    for (int later = 0; later < kAxes; ++later) slots *= later > axis ? span(later, share(later)) : 1;
    return slots;
  }

  template <class Extent>
  static GK_INLINE constexpr int product(Extent extent) {
    int count = 1;
    for (int axis = 0; axis < kAxes; ++axis) count *= extent(axis);
    return count;
  }
};

/// Past the end of an axis, it repeats the last value.
template <class Shape, unsigned Threads, class Staged, class Expression>
GK_INLINE void stage_windows(const StencilArguments& arguments, const int* origin, Staged* tile,
                             Expression expression) {
  constexpr int kSlots = Shape::pitch(-1);
  constexpr int kTurns = (kSlots + Threads - 1) / Threads;
  constexpr int kRounds = (kTurns + 5) / 6;
  constexpr int kBatch = (kTurns + kRounds - 1) / kRounds;
  GK_NO_UNROLL
  for (unsigned first = thread_index(Threads); first < kSlots; first += kBatch * Threads) {
    GK_UNROLL
    for (int turn = 0; turn < 2 * kBatch; ++turn) {
      const unsigned slot = first + turn % kBatch * Threads;
      Coordinates<Shape::kAxes> at;
      unsigned rest = slot;
      GK_UNROLL
      for (int axis = Shape::kAxes - 1; axis >= 0; --axis) {
        const auto span = static_cast<unsigned>(Shape::span(axis, Shape::share(axis)));
        at.along[axis] =
            op::minimum(origin[axis] * Shape::step(axis) + static_cast<int>(axis == 0 ? rest : rest % span),
                        Shape::span(axis, static_cast<int>(arguments.extents[axis])) - 1);
        rest /= span;
      }
      const Staged value = expression(at, Presence{true, turn < kBatch}, Nothing{}).values[0];
      if (turn >= kBatch && slot < kSlots) tile[slot] = value;
    }
  }
}

/// `rest` is given a value of `staged`.
template <class Stage, class Rest>
struct Parts {
  Stage staged;
  Rest rest;
};

/// A row's elements are joined one after another, as reduce_rows() does with
/// one lane and no batches. The launch does not overlap, since an address may not depend on the thread.
template <class Fold, class T, class Staged, class Shape, unsigned Threads, int Unroll, class Expression>
GK_INLINE void fold_windows(const StencilArguments& arguments, Expression expression) {
  constexpr int kAxes = Shape::kAxes;
  constexpr int kLast = Shape::kWindowAxes - 1;
  constexpr int kResults = Shape::product(Shape::share);
  constexpr int kEach = (kResults + Threads - 1) / Threads;
  constexpr int kRun = Shape::window(Shape::slide(kLast));
  constexpr int kLength = Shape::product(Shape::window);
  int origin[kAxes];
  unsigned block = block_index();
  GK_UNROLL
  for (int axis = kAxes - 1; axis >= 0; --axis) {
    const unsigned tiles = (static_cast<unsigned>(arguments.extents[axis]) - 1) / Shape::share(axis) + 1;
    origin[axis] = static_cast<int>(axis == 0 ? block : block % tiles) * Shape::share(axis);
    block /= tiles;
  }
  auto* const tile = static_cast<Staged*>(shared_memory());
  stage_windows<Shape, Threads>(arguments, origin, tile, expression.staged);
  block_barrier();

  const unsigned thread = thread_index(Threads);
  Coordinates<kAxes + Shape::kWindowAxes> places[kEach];
  int slots[kEach] = {};
  bool exists[kEach];
  typename Fold::State states[kEach];
  GK_UNROLL
  for (int i = 0; i < kEach; ++i) {
    unsigned rest = thread + i * Threads;
    exists[i] = rest < kResults;
    GK_UNROLL
    for (int axis = kAxes - 1; axis >= 0; --axis) {
      const auto within = static_cast<int>(rest % Shape::share(axis));
      const int last = static_cast<int>(arguments.extents[axis]) - 1;
      exists[i] &= origin[axis] + within <= last;
      places[i].along[axis] = op::minimum(origin[axis] + within, last);
      slots[i] += within * Shape::step(axis) * Shape::pitch(axis);
      rest /= Shape::share(axis);
    }
    states[i] = Fold::neutral();
  }

  GK_NO_UNROLL
  for (unsigned run = 0; run < kLength / kRun; ++run) {
    int offset = 0;
    unsigned rest = run;
    GK_UNROLL
    for (int axis = kLast - 1; axis >= 0; --axis) {
      const auto coordinate = static_cast<int>(rest % Shape::window(Shape::slide(axis)));
      offset += coordinate * Shape::pitch(Shape::slide(axis));
      rest /= Shape::window(Shape::slide(axis));
      GK_UNROLL
      for (int i = 0; i < kEach; ++i) places[i].along[kAxes + axis] = coordinate;
    }
    GK_UNROLL_BY(Unroll)
    for (int j = 0; j < kRun; ++j) {
      GK_UNROLL
      for (int i = 0; i < kEach; ++i) {
        places[i].along[kAxes + kLast] = j;
        const Pack<Staged, 1> given{{tile[slots[i] + offset + j * Shape::pitch(Shape::slide(kLast))]}};
        const T value = convert<T>(expression.rest(places[i], Presence{}, given).values[0]);
        states[i] = Fold::join(states[i], Fold::of(value, run * kRun + j));
      }
    }
  }

  GK_UNROLL
  for (int i = 0; i < kEach; ++i) {
    Int64 element = 0;
    GK_UNROLL
    for (int axis = 0; axis < kAxes; ++axis)
      element = element * static_cast<int>(arguments.extents[axis]) + places[i].along[axis];
    if (exists[i]) StoreAsItIs{}(arguments.output, element, Fold::result(states[i]));
  }
}

}  // namespace gk::kernels
