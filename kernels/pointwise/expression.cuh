// What a generated pointwise expression stands on.
//
// An expression is a function `result = expression(element, presence, given)` of an element's number in C
// order, so the same text serves a map, a reduction, and the loads and stores of a transform. It works on a
// Pack of neighbouring elements. Its extents, addresses, strides and scalars are all in the kernel's Words.
#pragma once

#include "kernels/common/arguments.cuh"
#include "kernels/common/hardware.cuh"
#include "kernels/pointwise/edges.cuh"
#include "kernels/pointwise/operations.cuh"

namespace gk::kernels {

template <class T, int Width>
struct alignas(sizeof(T) * Width <= 16 ? sizeof(T) * Width : 16) Pack {
  T values[Width];
};

/// The `given` of an expression that no transform feeds.
struct Nothing {};

/// How a reduction or a scan writes a result. A general kernel works in wider types than it stores.
struct StoreAsItIs {
  template <class Index, class T>
  GK_INLINE void operator()(void* array, Index element, T value) const {
    static_cast<T*>(array)[element] = value;
  }
};

template <class T>
GK_INLINE T scalar(const Int64* words) {
  T value;
  GK_MATHS(memcpy)(&value, words, sizeof value);
  return value;
}

/// Other threads may add to the same place meanwhile.
template <class Stored>
GK_INLINE void add_in_place(Stored* address, Stored value) {
  if constexpr (kIsComplex<Stored>) {
    add_atomically(&address->re, value.re);
    add_atomically(&address->im, value.im);
  } else {
    add_atomically(reinterpret_cast<decltype(op::wrapping(value))*>(address), op::wrapping(value));
  }
}

/// The same in shared memory, which adds only 32-bit integers in one step.
template <class Stored>
GK_INLINE void add_in_block(Stored* address, Stored value) {
  if constexpr (op::kIsInteger<Stored> && sizeof(Stored) == 8) {
    auto* const halves = reinterpret_cast<unsigned*>(address);
    const auto low = static_cast<unsigned>(value);
    const unsigned carry = count_up(halves, low) + low < low ? 1 : 0;
    if (const unsigned high = static_cast<unsigned>(op::wrapping(value) >> 32U) + carry; high != 0)
      add_atomically(halves + 1, high);
  } else {
    add_in_place(address, value);
  }
}

/// A bit for each axis along which an index moves. The compiler drops the others' strides, which are zero.
using Axes = unsigned long long;

/// Those of an access's address, and of each of its guards.
template <Axes Address, Axes... Guards>
struct Moves {
  static constexpr Axes kAddress = Address;
  static constexpr int kGuards = sizeof...(Guards);

  static GK_INLINE constexpr Axes guard(int i) {
    constexpr Axes kAll[] = {Guards..., 0};
    return kAll[i];
  }
};

/// What a kernel may give an expression in place of an element's number.
template <int Rank>
struct Coordinates {
  int along[Rank];
};

/// An element's coordinates. Its words are an extent, a multiplier and a shift for each axis but the first.
template <class Index, int Rank, int Width>
class Cursor {
 public:
  template <class Number>
  GK_INLINE Cursor(const Int64* words, Number element, Presence presence) : presence_(presence) {
    auto rest = static_cast<Index>(element);
    GK_UNROLL
    for (int axis = Rank - 1; axis > 0; --axis, words += 3) {
      const Index outer = quotient(rest, words);
      coordinates_[axis] = rest - outer * static_cast<Index>(words[0]);
      rest = outer;
    }
    coordinates_[0] = rest;
  }

  GK_INLINE Cursor(const Int64* /*words*/, Coordinates<Rank> given, Presence presence) : presence_(presence) {
    GK_UNROLL
    for (int axis = 0; axis < Rank; ++axis) coordinates_[axis] = given.along[axis];
  }

  /// For element `i` of the pack: an offset and then strides.
  [[nodiscard]] GK_INLINE Index index(Axes axes, const Int64* words, int i) const {
    return static_cast<Index>(words[0]) + dot(axes, words + 1, i);
  }

  /// A word, such as an extent or the weight of a position.
  [[nodiscard]] static GK_INLINE Index word(const Int64* words) { return static_cast<Index>(words[0]); }

  /// `n` over a divisor whose words are as an extent's.
  static GK_INLINE int quotient(int n, const Int64* words) {
    const auto product =
        static_cast<unsigned long long>(static_cast<unsigned>(n)) * static_cast<unsigned>(words[1]);
    return static_cast<int>(static_cast<unsigned>(product >> 32U) >> static_cast<unsigned>(words[2]));
  }
  static GK_INLINE Int64 quotient(Int64 n, const Int64* words) { return n / words[0]; }

  /// Each guard is a limit and then an index, which must be below the limit and not negative. `shifts`, if
  /// there are any, are added to the indices.
  template <class Access, class... Shifts>
  [[nodiscard]] GK_INLINE bool inside(const Int64* words, int i, Shifts... shifts) const {
    [[maybe_unused]] const Index added[Access::kGuards + 1] = {shifts...};
    bool all = presence_.exists;
    GK_UNROLL
    for (int guard = 0; guard < Access::kGuards; ++guard, words += 2 + Rank)
      all &=
          op::wrapping(index(Access::guard(guard), words + 1, i) + added[guard]) < op::wrapping(word(words));
    return all;
  }

  /// An address, strides and guards. Whole says that the pack is one aligned run, all inside or all outside.
  template <class Stored, class Access, bool Whole>
  [[nodiscard]] GK_INLINE Pack<Stored, Width> read(const Int64* words) const {
    Pack<Stored, Width> pack{};
    each_part<Stored, Access, Whole>(words, pack, [&](auto* address, bool is_inside, auto& part) GK_LAMBDA {
      part = load_if(is_inside, address);
      if (presence_.is_rehearsal) keep(part);
    });
    return pack;
  }

  template <class Access, bool Whole, class Stored>
  GK_INLINE void write(const Int64* words, Pack<Stored, Width> pack) const {
    each_part<Stored, Access, Whole>(words, pack, [&](auto* address, bool is_inside, auto& part) GK_LAMBDA {
      if (is_inside && !presence_.is_rehearsal) store_global<Caching::normal>(address, part);
    });
  }

  /// One element of the pack, whose address is moved by `shift`, and whose guards by `shifts`.
  template <class Stored, class Access, class... Shifts>
  [[nodiscard]] GK_INLINE Stored read_one(const Int64* words, int i, Index shift, Shifts... shifts) const {
    const Stored value = load_if(inside<Access>(words + 1 + Rank, i, shifts...),
                                 address_of<const Stored, Access>(words, i, shift));
    if (presence_.is_rehearsal) keep(value);
    return value;
  }

  template <class Access, class Stored, class... Shifts>
  GK_INLINE void write_one(Stored value, const Int64* words, int i, Index shift, Shifts... shifts) const {
    if (is_made<Access>(words, i, shifts...))
      store_global<Caching::normal>(address_of<Stored, Access>(words, i, shift), value);
  }

  template <class Access, class Stored, class... Shifts>
  GK_INLINE void add_one(Stored value, const Int64* words, int i, Index shift, Shifts... shifts) const {
    if (is_made<Access>(words, i, shifts...))
      add_in_place(address_of<Stored, Access>(words, i, shift), value);
  }

  /// The same, to the block's own copy of the destination; see tally.cuh.
  template <class Access, class Stored, class... Shifts>
  GK_INLINE void tally_one(Stored value, const Int64* words, int i, Index shift, Shifts... shifts) const {
    if (is_made<Access>(words, i, shifts...))
      add_in_block(static_cast<Stored*>(shared_memory()) + (dot(Access::kAddress, words + 1, i) + shift),
                   value);
  }

  /// In place of a write. The words are the element's position in its row, and guards.
  template <class Fold, class Access, class T, class... Shifts>
  GK_INLINE void fold(typename Fold::State& state, T value, const Int64* words, int i, Index shift,
                      Shifts... shifts) const {
    if (is_made<Access>(words, i, shifts...))
      state = Fold::join(state, Fold::of(value, index(Access::kAddress, words, i) + shift));
  }

 private:
  [[nodiscard]] GK_INLINE Index dot(Axes axes, const Int64* strides, int i) const {
    Index sum = (axes >> (Rank - 1) & 1U) != 0 ? i * static_cast<Index>(strides[Rank - 1]) : 0;
    GK_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      if ((axes >> axis & 1U) != 0) sum += coordinates_[axis] * static_cast<Index>(strides[axis]);
    }
    return sum;
  }

  /// One that does not move still depends on the element, as load_if() needs.
  template <class Stored, class Access>
  [[nodiscard]] GK_INLINE Stored* address_of(const Int64* words, int i, Index shift) const {
    const Index place = Access::kAddress == 0 ? dot(1, words + 1, 0) : dot(Access::kAddress, words + 1, i);
    return reinterpret_cast<Stored*>(words[0]) + (place + shift);
  }

  template <class Access, class... Shifts>
  [[nodiscard]] GK_INLINE bool is_made(const Int64* words, int i, Shifts... shifts) const {
    return inside<Access>(words + 1 + Rank, i, shifts...) && !presence_.is_rehearsal;
  }

  template <class Stored, class Access, bool Whole, class Move>
  GK_INLINE void each_part(const Int64* words, Pack<Stored, Width>& pack, Move move) const {
    GK_UNROLL
    for (int i = 0; i < (Whole ? 1 : Width); ++i) {
      Stored* const address = address_of<Stored, Access>(words, i, 0);
      const bool is_inside = inside<Access>(words + 1 + Rank, i);
      if constexpr (Whole) {
        move(reinterpret_cast<Pack<Stored, Width>*>(address), is_inside, pack);
      } else {
        move(address, is_inside, pack.values[i]);
      }
    }
  }

  Index coordinates_[Rank];
  Presence presence_;
};

/// A pass takes a real array in pairs where Width is 2.
template <class T, class Stored, int Width>
GK_INLINE Complex<T> unpacked(const Pack<Stored, Width>& pack) {
  if constexpr (Width == 2) {
    return {pack.values[0], pack.values[1]};
  } else {
    return to_complex<T>(pack.values[0]);
  }
}

template <class Stored, int Width, class T>
GK_INLINE Pack<Stored, Width> packed(Complex<T> value) {
  if constexpr (Width == 2) {
    return {{value.re, value.im}};
  } else {
    return {{convert<Stored>(value)}};
  }
}

/// An expression as the source of a pass, as its sink, or as both; see memory.cuh.
template <class T, int Width, class Expression>
GK_INLINE auto expression_source(Expression expression, Int64 first) {
  return [=](auto element, Presence presence) GK_LAMBDA {
    const auto pack =
        expression((element + static_cast<decltype(element)>(first)) * Width, presence, Nothing{});
    return presence.exists ? unpacked<T>(pack) : Complex<T>{};
  };
}

template <class Given, int Width, class Expression>
GK_INLINE auto expression_sink(Expression expression, Int64 first) {
  return [=](auto element, Presence presence, auto value) GK_LAMBDA {
    return expression((element + static_cast<decltype(element)>(first)) * Width, presence,
                      packed<Given, Width>(value));
  };
}

template <class T, class Given, int Width, class Expression>
GK_INLINE auto expression_between(Expression expression) {
  return [sink = expression_sink<Given, Width>(expression, 0)](auto... place_and_value)
             GK_LAMBDA { return unpacked<T>(sink(place_and_value...)); };
}

}  // namespace gk::kernels
