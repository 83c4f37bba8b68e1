// A stable sort of long rows, a byte at a time from the lowest. Each round counts the values of its byte in
// each tile of a row, adds those counts up, and moves each tile's keys to their places. No block waits for
// another. Blocks that run together have neighbouring tiles, so they fill each other's cache lines before
// those leave the L2 cache.
#pragma once

#include "kernels/pointwise/block_scan.cuh"
#include "kernels/pointwise/expression.cuh"
#include "kernels/pointwise/folds.cuh"

namespace gk::kernels {

unsigned bits_of_width(float);
unsigned long long bits_of_width(double);

/// An unsigned integer that sorts as the key does: NaNs last, and the two zeros alike.
template <class Key>
GK_INLINE auto sortable_bits(Key key) {
  if constexpr (kIsReal<Key>) {
    using Bits = decltype(bits_of_width(key));
    constexpr Bits kSign = Bits{1} << (8 * sizeof(Key) - 1);
    const Key plain = key + Key{0};
    Bits bits = 0;
    GK_MATHS(memcpy)(&bits, &plain, sizeof bits);
    return op::isnan(key) ? ~Bits{0} : bits ^ ((0 - bits / kSign) | kSign);
  } else {
    return op::wrapping(key) - op::wrapping(fold::extreme<Key, false>());
  }
}

template <class Key, class Index, bool HasPositions, unsigned Threads>
class RadixRound {
 public:
  static_assert(Threads == 256, "a thread looks after each value of a byte");

  GK_INLINE explicit RadixRound(const RadixArguments& arguments)
      : arguments_(arguments),
        thread_(thread_index(Threads)),
        tiles_(static_cast<unsigned>(arguments.tiles)),
        shared_(*static_cast<Shared*>(shared_memory())) {}

  template <class Expression>
  GK_INLINE void count(Expression expression) const {
    unsigned* const counts = shared_.counts[0];
    counts[thread_] = 0;
    block_barrier();
    Key keys[kEach];
    load_keys(expression, keys);
    GK_UNROLL
    for (const Key key : keys) add_atomically(counts + byte_of(key), 1U);
    block_barrier();
    counts_of(row() * Threads + thread_)[tile()] = static_cast<Index>(counts[thread_]);
  }

  /// A block for each row and value. Each tile's count becomes that of the tiles before it.
  GK_INLINE void add_up() const {
    Index* const counts = counts_of(block_index());
    Index before = 0;
    for (unsigned first = 0; first < tiles_; first += Threads) {
      const bool exists = first + thread_ < tiles_;
      const Joined<Index> joined = scanned(exists ? counts[first + thread_] : 0);
      if (exists) counts[first + thread_] = before + joined.earlier;
      before += joined.all;
      block_barrier();
    }
    if (thread_ == 0) counts[tiles_] = before;
  }

  template <class Expression>
  GK_INLINE void move(Expression expression) const {
    Key keys[kEach];
    Index positions[kEach] = {};
    load_keys(expression, keys);
    if constexpr (HasPositions) load_positions(positions);
    const Index* const counts = counts_of(row() * Threads + thread_);
    const Index first = row_start() + counts[tile()] + scanned(counts[tiles_]).earlier;
    unsigned ranks[kEach];
    rank_in_warp(keys, ranks);
    block_barrier();
    make_room(first);
    block_barrier();
    GK_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const unsigned slot = shared_.counts[thread_ / kWarp][ranks[i] % Threads] + ranks[i] / Threads;
      shared_.keys[slot] = keys[i];
      if constexpr (HasPositions) shared_.positions[slot] = positions[i];
    }
    block_barrier();
    if (HasPositions && arguments_.byte + 1 == sizeof(Key)) {
      store<true>();
    } else {
      store<false>();
    }
  }

 private:
  static constexpr int kEach =
      keys_held(HasPositions && sizeof(Index) > sizeof(Key) ? sizeof(Index) : sizeof(Key));
  static constexpr int kTile = kEach * Threads;
  static constexpr unsigned kWarps = Threads / kWarp;

  struct Shared {
    Index totals[kWarps];
    Index shifts[Threads];  // From a slot of the sorted tile to an element of the result, for each value.
    unsigned counts[kWarps][Threads];
    Key keys[kTile];
    Index positions[HasPositions ? kTile : 1];
  };

  [[nodiscard]] GK_INLINE unsigned row() const { return block_index() / tiles_; }
  [[nodiscard]] GK_INLINE unsigned tile() const { return block_index() % tiles_; }
  [[nodiscard]] GK_INLINE Index row_start() const { return static_cast<Index>(row() * arguments_.length); }

  [[nodiscard]] GK_INLINE Index tile_start() const { return static_cast<Index>(tile()) * kTile; }

  [[nodiscard]] GK_INLINE int size() const {
    return static_cast<int>(op::minimum<Index>(kTile, static_cast<Index>(arguments_.length) - tile_start()));
  }

  [[nodiscard]] GK_INLINE Index* counts_of(unsigned row_and_value) const {
    return static_cast<Index*>(arguments_.counts) + Int64{row_and_value} * (tiles_ + 1);
  }

  [[nodiscard]] GK_INLINE Joined<Index> scanned(Index value) const {
    return scan_block<fold::sum<Index>, Threads>(value, shared_.totals);
  }

  [[nodiscard]] GK_INLINE unsigned byte_of(Key key) const {
    return static_cast<unsigned>(sortable_bits(key) >> (8 * static_cast<unsigned>(arguments_.byte))) & 255U;
  }

  /// What has been read should leave the L2 cache before the lines of the result that are half written.
  template <class T>
  static GK_INLINE T streamed_if(bool condition, const T* address) {
    return condition ? load_global<Caching::streaming>(address) : T{};
  }

  static GK_INLINE Key last_key() {
    const Key largest = fold::extreme<Key, true>();
    return kIsReal<Key> ? largest * 0 : largest;
  }

  /// Of a thread's key in its tile. A warp has a run of them.
  [[nodiscard]] GK_INLINE int place_of(int i) const {
    return static_cast<int>(thread_ / kWarp * kWarp * kEach + thread_ % kWarp + i * kWarp);
  }

  /// Those past the end of the row are such as stay there, and they are counted where that moves no other.
  template <class Expression>
  GK_INLINE void load_keys(Expression expression, Key (&keys)[kEach]) const {
    const Index start = row_start() + tile_start();
    if (arguments_.keys != nullptr) {
      const Key* const from = static_cast<const Key*>(arguments_.keys) + (start + place_of(0));
      GK_UNROLL
      for (int i = 0; i < kEach; ++i) keys[i] = streamed_if(place_of(i) < size(), from + i * kWarp);
    } else {
      GK_UNROLL
      for (int i = 0; i < kEach; ++i) {
        const bool exists = place_of(i) < size();
        keys[i] = convert<Key>(
            expression(start + (exists ? place_of(i) : 0), Presence{exists}, Nothing{}).values[0]);
      }
    }
    if (size() == kTile) return;
    GK_UNROLL
    for (int i = 0; i < kEach; ++i) keys[i] = place_of(i) < size() ? keys[i] : last_key();
  }

  GK_INLINE void load_positions(Index (&positions)[kEach]) const {
    const auto* const from =
        static_cast<const Index*>(arguments_.positions) + (row_start() + tile_start() + place_of(0));
    GK_UNROLL
    for (int i = 0; i < kEach; ++i) {
      positions[i] = arguments_.keys == nullptr ? tile_start() + place_of(i)
                                                : streamed_if(place_of(i) < size(), from + i * kWarp);
    }
  }

  /// How many of the warp's earlier keys have the same byte, and below that the byte.
  GK_INLINE void rank_in_warp(const Key (&keys)[kEach], unsigned (&ranks)[kEach]) const {
    unsigned* const counts = shared_.counts[thread_ / kWarp];
    const unsigned lane = thread_ % kWarp;
    GK_UNROLL
    for (unsigned value = 0; value < Threads; value += kWarp) counts[value + lane] = 0;
    GK_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const unsigned byte = byte_of(keys[i]);
      const unsigned peers = lanes_with(byte);
      warp_barrier();
      const unsigned rank = counts[byte] + count_bits(peers & ((1U << lane) - 1));
      warp_barrier();
      if (peers >> lane == 1) counts[byte] = rank + 1;
      ranks[i] = rank * Threads + byte;
    }
  }

  /// Turns each warp's count of this thread's value into its first slot. The first key with that value goes
  /// to `first`.
  GK_INLINE void make_room(Index first) const {
    unsigned counts[kWarps];
    unsigned total = 0;
    GK_UNROLL
    for (unsigned warp = 0; warp < kWarps; ++warp) total += counts[warp] = shared_.counts[warp][thread_];
    auto slot = static_cast<unsigned>(scanned(static_cast<Index>(total)).earlier);
    shared_.shifts[thread_] = first - static_cast<Index>(slot);
    GK_UNROLL
    for (unsigned warp = 0; warp < kWarps; slot += counts[warp++]) shared_.counts[warp][thread_] = slot;
  }

  /// After the last round positions are 64 bits wide, and their keys are not wanted.
  template <bool OnlyPositions>
  GK_INLINE void store() const {
    GK_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const auto slot = static_cast<int>(thread_ + i * Threads);
      const Key key = shared_.keys[slot];
      const Index position = HasPositions ? shared_.positions[slot] : 0;
      const Index element = shared_.shifts[byte_of(key)] + slot;
      if (slot >= size()) continue;
      if constexpr (OnlyPositions) {
        static_cast<Int64*>(arguments_.sorted_positions)[element] = position;
      } else {
        static_cast<Key*>(arguments_.sorted_keys)[element] = key;
        if constexpr (HasPositions) static_cast<Index*>(arguments_.sorted_positions)[element] = position;
      }
    }
  }

  const RadixArguments& arguments_;
  unsigned thread_;
  unsigned tiles_;
  Shared& shared_;
};

template <class Key, class Index, bool HasPositions, unsigned Threads, class Expression>
GK_INLINE void sort_by_byte(const RadixArguments& arguments, Expression expression) {
  await_earlier_kernels(arguments.overlaps != 0);
  const RadixRound<Key, Index, HasPositions, Threads> round(arguments);
  if (arguments.phase == RadixPhase::count) round.count(expression);
  if (arguments.phase == RadixPhase::add_up) round.add_up();
  if (arguments.phase == RadixPhase::move) round.move(expression);
}

}  // namespace gk::kernels
