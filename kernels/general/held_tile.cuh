// The tile of a general pass, and the ways in which a step goes through its items.
#pragma once

#include "kernels/fft/memory.cuh"
#include "kernels/general/pass_description.cuh"

namespace gk::kernels::general {

/// `count * apart` values on. For a constant count that is the one instruction that multiplies 32-bit numbers
/// and adds a 64-bit one.
template <class Value>
GK_INLINE Value* stepped(Value* first, int count, int apart) {
  return reinterpret_cast<Value*>(reinterpret_cast<Int64>(first) +
                                  Int64{apart} * (count * int{sizeof(Value)}));
}

template <class T>
struct alignas(16) HeldLine : Line<Int64> {
  Complex<T>* starts[4];  // For each Space.

  [[nodiscard]] GK_INLINE Complex<T>* start(Space space) const { return starts[static_cast<int>(space)]; }
};

/// The lines that a block holds, and this thread's place among those that work on them.
template <class T>
struct HeldTile {
  static_assert(sizeof(HeldLine<T>) == kLineBytes);

  Complex<T>* values;
  const Item* items;
  unsigned line_count;  // Of those that exist.
  unsigned thread;
  unsigned threads;

  static GK_INLINE HeldLine<T>& line(unsigned number) {
    return static_cast<HeldLine<T>*>(shared_memory())[number];
  }

  /// A thread has the same items in each step of a sweep, so that those need no barrier between them.
  /// Each is fetched a turn ahead, since a read of global memory waits behind those of the data.
  template <class Visit>
  GK_INLINE void each_item(const PassStep& step, Visit visit) const {
    const unsigned end = step.first_item + step.item_count;
    unsigned number = step.first_item + thread;
    Item next = item_at(number, end);
    if (step.waits) block_barrier();
    GK_NO_UNROLL
    while (number < end) {
      const Item item = next;
      next = item_at(number += threads, end);
      if (item.line < line_count) visit(item);
    }
  }

  [[nodiscard]] GK_INLINE Item item_at(unsigned number, unsigned end) const {
    return load_global<Caching::constant>(items + (number < end ? number : end - 1));
  }

  /// Calls `put(item, fetch(item, exists))` for Batch items at once, so that their loads are in flight
  /// together.
  template <int Batch, class Fetch, class Put>
  GK_INLINE void items_in_batches(const PassStep& step, Fetch fetch, Put put) const {
    const unsigned end = step.first_item + step.item_count;
    unsigned first = step.first_item + thread;
    Item next[Batch];
    const auto fetch_items = [&]() GK_LAMBDA {
      GK_UNROLL
      for (int i = 0; i < Batch; ++i) next[i] = item_at(first + i * threads, end);
    };
    fetch_items();
    if (step.waits) block_barrier();
    GK_NO_UNROLL
    while (first < end) {
      Item some[Batch];
      bool exists[Batch];
      decltype(fetch(Item{}, true)) fetched[Batch];
      GK_UNROLL
      for (int i = 0; i < Batch; ++i, first += threads) {
        some[i] = next[i];
        exists[i] = first < end && some[i].line < line_count;
        if (!exists[i]) some[i].line = 0;
        fetched[i] = fetch(some[i], exists[i]);
      }
      fetch_items();
      GK_UNROLL
      for (int i = 0; i < Batch; ++i) {
        if (exists[i]) put(some[i], fetched[i]);
      }
    }
  }
};

/// The same for the points of one item, as `put(r, fetch(r, exists))`. A point that does not exist is the
/// last again.
template <int Batch, class Fetch, class Put>
GK_INLINE void points_in_batches(int radix, Fetch fetch, Put put) {
  GK_NO_UNROLL
  for (int first = 0; first < radix; first += Batch) {
    decltype(fetch(0, true)) fetched[Batch];
    GK_UNROLL
    for (int i = 0; i < Batch; ++i)
      fetched[i] = fetch(first + i < radix ? first + i : radix - 1, first + i < radix);
    GK_UNROLL
    for (int i = 0; i < Batch; ++i) {
      if (first + i < radix) put(first + i, fetched[i]);
    }
  }
}

template <class T>
GK_OUTLINE Complex<T> computed_root(Int64 k, const Roots& roots) {
  constexpr Int64 kLargestNarrowOrder = 1 << 28;
  RootScales<T> scales;
  if constexpr (sizeof(T) == sizeof(float)) {
    scales = roots.narrow;
  } else {
    scales = roots.wide;
  }
  if (roots.order > kLargestNarrowOrder) return unit_root<T>(k, roots.order, scales);
  return unit_root<T>(static_cast<int>(k), static_cast<int>(roots.order), scales);
}

template <class T>
GK_INLINE auto roots_of(const Roots& roots) {
  return [&roots, values = roots.table](auto k)
             GK_LAMBDA { return values != nullptr ? table<T>(values)(k) : computed_root<T>(k, roots); };
}

}  // namespace gk::kernels::general
