// The loads and stores of a general pass: the maps of line_maps.cuh, chained as its description says.
// Each is a function of its own, since most call the next more than once.
#pragma once

#include "kernels/fft/line_maps.cuh"
#include "kernels/general/held_tile.cuh"
#include "kernels/general/interpreter.cuh"
#include "kernels/general/pass_folding.cuh"

namespace gk::kernels::general {

/// The `at` of line_maps.cuh. The tile's other axes are in its offset, and in that of its mirror image.
template <class Index>
struct AtOf {
  static constexpr int kAxes = 1;

  Index offset;
  Index mirror_offset;
  Index origin;
  Index positions[1];
  bool exists;
  bool is_inside;  // The input's extents, along the other axes.
  bool is_mirror_inside;

  [[nodiscard]] GK_INLINE Index position() const { return positions[0]; }

  [[nodiscard]] GK_INLINE AtOf moved(Index j) const {
    return {offset, mirror_offset, origin, {j}, exists, is_inside, is_mirror_inside};
  }

  [[nodiscard]] GK_INLINE AtOf mirrored(Index j) const {
    return {mirror_offset, offset, origin, {j}, exists, is_mirror_inside, is_inside};
  }

  [[nodiscard]] GK_INLINE AtOf only_if(bool condition) const {
    return {offset, mirror_offset, origin, {positions[0]}, exists && condition, is_inside, is_mirror_inside};
  }

  [[nodiscard]] GK_INLINE Presence presence() const { return {exists && is_inside}; }

  template <int UnitAxis>
  [[nodiscard]] GK_INLINE Index element(const Int64 (&strides)[kMaxTileAxes]) const {
    return offset + positions[0] * static_cast<Index>(strides[0]);
  }
};

using At = AtOf<Int64>;

/// For the maps that treat a tile of several axes in another way.
template <class Index>
struct AtOfSeveralAxes : AtOf<Index> {
  static constexpr int kAxes = 2;
};

/// The side's expression, from and to the pass's type. One that folds has no result.
template <class T>
GK_INLINE Complex<T> through_expression(const GeneralPassArguments& arguments, const SideDescription& side,
                                        Int64 element, Complex<T> given) {
  const CodeArguments& code = arguments;
  Complex<T> result{};
  GK_NO_UNROLL
  for (int part = 0; part < side.width; ++part) {
    const Complex<T> handed = side.width == 1 ? given : from_real(part == 0 ? given.re : given.im);
    Int64 place = -1;
    const Value value =
        evaluate(code.words, code.code() + side.code, element * side.width + part, value_of(handed), &place);
    if (place >= 0) PassFolding::add(arguments, value, place);
    result = part == 0 ? as<Complex<T>>(value) : from_parts(result.re, as<T>(value));
  }
  return result;
}

/// Calls `use` with an Ints<> of the kind's number, for a cosine or sine transform.
template <class Use>
GK_INLINE auto with_cosine_kind(LineKind kind, Use use) {
#define GK_CASE(name) \
  case LineKind::name: return use(Ints<static_cast<unsigned>(LineKind::name)>{})
  switch (kind) {
    GK_CASE(dct1);
    GK_CASE(dct2);
    GK_CASE(dct3);
    GK_CASE(dct4);
    GK_CASE(dst1);
    GK_CASE(dst2);
    GK_CASE(dst3);
    default: return use(Ints<static_cast<unsigned>(LineKind::dst4)>{});
  }
#undef GK_CASE
}

template <class T>
class Sides {
 public:
  /// Through the maps below Level.
  template <int Level = kLevels - 1>
  static GK_INLINE Complex<T> load(const GeneralPassArguments& arguments, unsigned levels, At at) {
    if constexpr (Level == 0) {
      return load_memory(arguments, at);
    } else {
      return (levels >> (Level - 1) & 1U) != 0 ? load_map<Level - 1>(arguments, at)
                                               : load<Level - 1>(arguments, levels, at);
    }
  }

  template <int Level = kLevels>
  static GK_INLINE void store(const GeneralPassArguments& arguments, unsigned levels, At at,
                              Complex<T> value) {
    if constexpr (Level == 0) {
      store_memory(arguments, at, value);
    } else if ((levels >> (Level - 1) & 1U) != 0) {
      store_map<Level - 1>(arguments, at, value);
    } else {
      store<Level - 1>(arguments, levels, at, value);
    }
  }

  static GK_OUTLINE Complex<T> between(const GeneralPassArguments& arguments, At at, Complex<T> value) {
    return through_array<T, -1>(arguments.pass,
                                [&](Int64 element, Presence /*presence*/, Complex<T> given) GK_LAMBDA {
                                  return through_expression(arguments, arguments.description->middle,
                                                            element + arguments.middle_first, given);
                                })(at, value);
  }

 private:
  static constexpr DType kType = kTypeOf<Complex<T>>;

  static GK_OUTLINE Complex<T> load_memory(const GeneralPassArguments& arguments, At at) {
    const SideDescription& side = arguments.description->input;
    return load_array<T, -1, true>(arguments.pass, [&](Int64 element, Presence presence) GK_LAMBDA {
      if (!presence.exists) return Complex<T>{};
      if (side.code >= 0)
        return through_expression<T>(arguments, side, element + arguments.pass.input_first, {});
      if (side.type == kType) return static_cast<const Complex<T>*>(arguments.pass.input)[element];
      if (side.type == kTypeOf<T>) return from_real(static_cast<const T*>(arguments.pass.input)[element]);
      return as<Complex<T>>(load_as(kType, side.type, arguments.pass.input, element));
    })(at);
  }

  static GK_OUTLINE void store_memory(const GeneralPassArguments& arguments, At at, Complex<T> value) {
    const SideDescription& side = arguments.description->output;
    store_array<T, -1>(arguments.pass, [&](Int64 element, Presence presence, Complex<T> scaled) GK_LAMBDA {
      if (!presence.exists) return;
      if (side.code >= 0) {
        through_expression(arguments, side, element + arguments.pass.output_first, scaled);
      } else if (side.type == kType) {
        static_cast<Complex<T>*>(arguments.pass.output)[element] = scaled;
      } else if (side.type == kTypeOf<T>) {
        static_cast<T*>(arguments.pass.output)[element] = scaled.re;
      } else {
        store_as(side.type, arguments.pass.output, element, value_of(scaled), kType);
      }
    })(at, value);
  }

  template <int Level>
  static GK_OUTLINE Complex<T> load_map(const GeneralPassArguments& arguments, At at) {
    constexpr MapKind kKind = map_at(Level, true);
    const SideDescription& side = arguments.description->input;
    const LineMap& map = side.maps[Level];
    const auto next = [&](At place) GK_LAMBDA { return load<Level>(arguments, side.levels, place); };
    const auto roots = roots_of<T>(map.roots);
    if constexpr (kKind == MapKind::line) {
      if (side.line == LineKind::complex_to_real) {
        const auto hermitian = load_hermitian<T>(next, map.size);
        return arguments.shape.axes == 1 ? hermitian(at) : hermitian(AtOfSeveralAxes<Int64>{at});
      }
      return with_cosine_kind(side.line, [&](auto kind) GK_LAMBDA {
        return load_line<static_cast<LineKind>(decltype(kind)::at(0)), T>(
            next, map.size, roots, arguments.pass.edge_weight.as<T>())(at);
      });
    } else if constexpr (kKind == MapKind::pairs) {
      return load_pairs(next)(at);
    } else if constexpr (kKind == MapKind::preprocessed) {
      return load_preprocessed(next, map.size, roots)(at);
    } else if constexpr (kKind == MapKind::chirped) {
      return load_chirped(next, map.size, roots)(at);
    } else {
      return spread(next, map.size)(at);
    }
  }

  template <int Level>
  static GK_OUTLINE void store_map(const GeneralPassArguments& arguments, At at, Complex<T> value) {
    constexpr MapKind kKind = map_at(Level, false);
    const SideDescription& side = arguments.description->output;
    const LineMap& map = side.maps[Level];
    const auto next = [&](At place, Complex<T> mapped)
                          GK_LAMBDA { store<Level>(arguments, side.levels, place, mapped); };
    const auto roots = roots_of<T>(map.roots);
    if constexpr (kKind == MapKind::line) {
      with_cosine_kind(side.line, [&](auto kind) GK_LAMBDA {
        store_line<static_cast<LineKind>(decltype(kind)::at(0)), T>(
            next, map.size, roots, arguments.pass.edge_weight.as<T>())(at, value);
      });
    } else if constexpr (kKind == MapKind::pairs) {
      store_pairs(next)(at, value);
    } else if constexpr (kKind == MapKind::half_spectrum) {
      const auto half = store_half_spectrum(next, map.size);
      arguments.shape.axes == 1 ? half(at, value) : half(AtOfSeveralAxes<Int64>{at}, value);
    } else if constexpr (kKind == MapKind::folded) {
      store_folded(next, map.size, map.period)(at, value);
    } else if constexpr (kKind == MapKind::chirped) {
      store_chirped(next, map.size, roots)(at, value);
    } else if constexpr (kKind == MapKind::spread) {
      spread(next, map.size)(at, value);
    } else {
      store_first(next, map.size)(at, value);
    }
  }
};

}  // namespace gk::kernels::general
