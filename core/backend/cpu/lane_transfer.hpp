// Moves groups of lines between an array and rows of vectors, in which each lane belongs to one line.
// A complex value takes two rows, so a real line read into consecutive rows is already packed in pairs.
#pragma once

#include <utility>

#include "core/backend/cpu/lane_kernels.hpp"

namespace gk::cpu {

template <class T, class V>
struct LaneTransfer {
  static constexpr int kLanes = sizeof(V) / sizeof(T);

  static GK_INLINE V load(const T* address) {
    V vector;
    __builtin_memcpy(&vector, address, sizeof vector);
    return vector;
  }

  static GK_INLINE void store(T* address, const V& vector) {
    __builtin_memcpy(address, &vector, sizeof vector);
  }

  /// Lane i of the result is lane Pick::at(i) of `a` followed by `b`.
  template <class Pick, int... Lane>
  static GK_INLINE V shuffle(const V& a, const V& b, std::integer_sequence<int, Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, Pick::at(Lane)...);
  }

  template <class Pick>
  static GK_INLINE V shuffle(const V& a, const V& b) {
    return shuffle<Pick>(a, b, std::make_integer_sequence<int, kLanes>{});
  }

  template <int Part>
  struct Deinterleave {
    static constexpr int at(int i) { return 2 * i + Part; }
  };

  template <int Half>
  struct Interleave {
    static constexpr int at(int i) { return i % 2 * kLanes + i / 2 + Half * kLanes / 2; }
  };

  template <int Block, int Side>
  struct SwapBlocks {
    static constexpr int at(int i) { return ((i & Block) != 0 ? kLanes + i - Block : i) + Side * Block; }
  };

  /// The two-source shuffle within 16 bytes, which every instruction set has.
  template <int Side>
  struct Alternate {
    static constexpr int at(int i) { return i % 4 / 2 * kLanes + i / 4 * 4 + i % 2 * 2 + Side; }
  };

  template <int Block = 1>
  static GK_INLINE void transpose(V (&rows)[kLanes]) {
    constexpr bool kWithin16Bytes = sizeof(T) == 4 && Block <= 2;
    GK_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if ((i & Block) != 0) continue;
      const V a = rows[i];
      const V b = rows[i + Block];
      rows[i] = kWithin16Bytes ? shuffle<Alternate<0>>(a, b) : shuffle<SwapBlocks<Block, 0>>(a, b);
      rows[i + Block] = kWithin16Bytes ? shuffle<Alternate<1>>(a, b) : shuffle<SwapBlocks<Block, 1>>(a, b);
    }
    if constexpr (2 * Block < kLanes) transpose<2 * Block>(rows);
  }

  /// Whether the lanes' lines start at consecutive elements of `parts` values.
  static GK_INLINE bool adjacent(const T* const* lines, int parts) {
    for (int64_t lane = 1; lane < kLanes; ++lane) {
      if (lines[lane] != lines[0] + lane * parts) return false;
    }
    return true;
  }

  /// Reads elements `begin` to `end` of each line. Element j starts at rows[j * step].
  static void gather(const LineSide& side, const LineGroup<T>& group, int64_t begin, int64_t end, V* rows,
                     int step) {
    const int parts = side.is_complex ? 2 : 1;
    if (adjacent(group.inputs, parts)) {
      for (int64_t j = begin; j < end; ++j) {
        const T* row = group.inputs[0] + j * side.stride;
        __builtin_prefetch(row + kRowsAhead * side.stride);
        if (parts == 1) {
          rows[j * step] = load(row);
        } else {
          rows[2 * j] = shuffle<Deinterleave<0>>(load(row), load(row + kLanes));
          rows[2 * j + 1] = shuffle<Deinterleave<1>>(load(row), load(row + kLanes));
        }
      }
      return;
    }
    int64_t value = begin * parts;
    const int spacing = step / parts;
    for (; side.stride == parts && value + kLanes <= end * parts; value += kLanes) {
      V block[kLanes];
      GK_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) block[lane] = load(group.inputs[lane] + value);
      transpose(block);
      GK_UNROLL
      for (int i = 0; i < kLanes; ++i) rows[(value + i) * spacing] = block[i];
    }
    for (int64_t j = value / parts; j < end; ++j) {
      for (int part = 0; part < parts; ++part) {
        V row;
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) row[lane] = group.inputs[lane][j * side.stride + part];
        rows[j * step + part] = row;
      }
    }
  }

  /// Writes elements `begin` to `end` of each line, whose consecutive values are `row(0)`, `row(1)`, ...
  template <class Row>
  static GK_INLINE void scatter(const LineSide& side, const LineGroup<T>& group, int64_t begin, int64_t end,
                                Row row) {
    const int parts = side.is_complex ? 2 : 1;
    if (adjacent(group.outputs, parts)) {
      for (int64_t j = begin; j < end; ++j) {
        T* target = group.outputs[0] + j * side.stride;
        __builtin_prefetch(target + kRowsAhead * side.stride, 1);
        if (parts == 1) {
          store(target, row(j));
        } else {
          const V re = row(2 * j);
          const V im = row(2 * j + 1);
          store(target, shuffle<Interleave<0>>(re, im));
          store(target + kLanes, shuffle<Interleave<1>>(re, im));
        }
      }
      return;
    }
    int64_t value = begin * parts;
    for (; side.stride == parts && value + kLanes <= end * parts; value += kLanes) {
      V block[kLanes];
      GK_UNROLL
      for (int i = 0; i < kLanes; ++i) block[i] = row(value / 2 * 2 + i);
      transpose(block);
      // Backwards, so that the last line overwrites the spare lanes that repeat its address.
      GK_UNROLL
      for (int lane = kLanes - 1; lane >= 0; --lane) store(group.outputs[lane] + value, block[lane]);
    }
    for (int64_t j = value / parts; j < end; ++j) {
      for (int part = 0; part < parts; ++part) {
        const V values = row(j * parts + part);
        for (int lane = 0; lane < group.count; ++lane)
          group.outputs[lane][j * side.stride + part] = values[lane];
      }
    }
  }

  // A processor's own prefetcher does not follow a stride that leaves the page.
  static constexpr int kRowsAhead = 8;
};

}  // namespace gk::cpu
