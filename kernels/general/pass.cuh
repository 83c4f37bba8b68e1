// The general kernel of a pass: any transform that a specialised one does, from its description.
#pragma once

#include "kernels/general/pass_radix.cuh"
#include "kernels/general/pass_sides.cuh"

namespace gk::kernels::general {

template <class T>
class GeneralPass {
 public:
  GK_INLINE explicit GeneralPass(const GeneralPassArguments& arguments)
      : arguments_(arguments),
        pass_(arguments.pass),
        shape_(arguments.shape),
        description_(*arguments.description),
        steps_(reinterpret_cast<PassStep*>(&HeldTile<T>::line(shape_.lines))),
        tile_{arguments.tiles != nullptr
                  ? static_cast<Value*>(arguments.tiles) + Int64{block_index()} * shape_.slots
                  : reinterpret_cast<Value*>(steps_ + shape_.step_count),
              description_.items(), 0, thread_index(kMostPassThreads<T>), shape_.threads} {}

  GK_INLINE void run() {
    using Piece = Pack<Int64, 2>;
    GK_NO_UNROLL
    for (unsigned i = tile_.thread; i < shape_.step_count * (sizeof(PassStep) / sizeof(Piece));
         i += tile_.threads)
      reinterpret_cast<Piece*>(steps_)[i] = reinterpret_cast<const Piece*>(description_.steps)[i];
    if (folds()) PassFolding::clear(arguments_);
    GK_NO_UNROLL
    for (Int64 tile = block_index();; block_barrier()) {
      hold(tile);
      block_barrier();
      GK_NO_UNROLL
      for (int i = 0; i < shape_.step_count; ++i) {
        take(steps_[i]);
        if (folds() && i + 1 == shape_.step_count &&
            !PassFolding::end_round(arguments_, steps_[i], tile, tile_.line(0).output_offset))
          --i;
      }
      if ((tile += block_count()) >= arguments_.tile_count) return;
    }
  }

 private:
  using Value = Complex<T>;
  using Pair = MirrorPair<Value>;
  using Strides = Int64[kMaxTileAxes];

  [[nodiscard]] GK_INLINE bool folds() const { return pass_.fold.row_tiles > 0; }

  /// Finds a tile's lines. As in share_of_a_row(), one that is folded lies within a row of results.
  GK_INLINE void hold(Int64 tile) {
    const Int64 lines = shape_.lines;
    Int64 first = tile * lines;
    Int64 end = pass_.line_count;
    if (folds()) {
      const Int64 row = tile / pass_.fold.row_tiles;
      first = row * pass_.fold.row_lines + (tile - row * pass_.fold.row_tiles) * lines;
      end = (row + 1) * pass_.fold.row_lines;
    }
    tile_.line_count = static_cast<unsigned>(op::minimum(lines, end - first));
    for (unsigned line = tile_.thread; line < tile_.line_count; line += tile_.threads)
      tile_.line(line) = located(first + line);
  }

  [[nodiscard]] GK_INLINE HeldLine<T> located(Int64 number) const {
    Line<Int64> line;
    if (shape_.line_axis_count <= kLineAxesAtHand) {
      line.move_to(number, pass_.line_axes, shape_.line_axis_count);
    } else {
      line.move_to(number, description_.line_axes, shape_.line_axis_count);
    }
    const auto start = [](const void* array, Int64 element) GK_LAMBDA {
      return reinterpret_cast<Value*>(reinterpret_cast<Int64>(array) + element * Int64{sizeof(Value)});
    };
    return {
        line,
        {tile_.values, start(pass_.input, line.input_offset + line.input_position * pass_.input_strides[0]),
         start(pass_.output, line.output_offset + line.output_position * pass_.output_strides[0]),
         reinterpret_cast<Value*>(steps_ + shape_.step_count)}};
  }

  GK_INLINE void take(const PassStep& step) const {
    switch (step.kind) {
      case StepKind::radix: return radix_step(tile_, step, pass_);
      case StepKind::copy: return copy(step);
      case StepKind::load: return load(step);
      case StepKind::store: return store(step);
      case StepKind::twiddle_lines: return twiddle_lines_step(tile_, step, pass_);
      case StepKind::filter: return filter(step);
      case StepKind::hand_on: return hand_on(step);
      case StepKind::preprocess: return preprocess(step);
      case StepKind::post_and_preprocess: return post_and_preprocess(step);
      case StepKind::postprocess: return postprocess(step);
    }
  }

  /// `extents` are those of an input.
  template <class Index>
  [[nodiscard]] GK_INLINE AtOf<Index> place(const Item& point, Index offset, Int64 origin,
                                            const Strides& strides, const Int64* extents = nullptr) const {
    AtOf<Index> at{offset, offset, static_cast<Index>(origin), {static_cast<Index>(point.index)}, true,
                   true,   true};
    if (shape_.axes == 1) return at;
    const unsigned plane = shape_.rows_in_plane.divide(point.row);
    const unsigned positions[kMaxTileAxes] = {0, point.row - plane * shape_.lengths[1], plane};
    GK_UNROLL
    for (int axis = 1; axis < kMaxTileAxes; ++axis) {
      const auto here = static_cast<Index>(positions[axis]);
      const Index mirror = here == 0 ? 0 : static_cast<Index>(shape_.lengths[axis]) - here;
      at.offset += here * static_cast<Index>(strides[axis]);
      at.mirror_offset += mirror * static_cast<Index>(strides[axis]);
      if (extents == nullptr) continue;
      at.is_inside &= here < static_cast<Index>(extents[axis]);
      at.is_mirror_inside &= mirror < static_cast<Index>(extents[axis]);
    }
    return at;
  }

  [[nodiscard]] GK_INLINE At input_place(const Item& point) const {
    const Line<Int64>& line = tile_.line(point.line);
    return place(point, line.input_offset, line.input_position, pass_.input_strides, pass_.input_extents);
  }

  [[nodiscard]] GK_INLINE At output_place(const Item& point) const {
    const Line<Int64>& line = tile_.line(point.line);
    return place(point, line.output_offset, line.output_position, pass_.output_strides);
  }

  [[nodiscard]] GK_INLINE At middle_place(const Item& point) const {
    return place(point, tile_.line(point.line).middle_offset, 0, pass_.middle_strides);
  }

  [[nodiscard]] GK_INLINE Value loaded(At at) const {
    return Sides<T>::load(arguments_, description_.input.levels, at);
  }

  GK_INLINE void put(At at, Value value) const {
    Sides<T>::store(arguments_, description_.output.levels, at, value);
  }

  // The ends of the quick chains, whose offsets are from the start of a line.

  static GK_INLINE AtOf<int> along_line(unsigned position, int origin = 0) {
    return {0, 0, origin, {static_cast<int>(position)}, true, true, true};
  }

  [[nodiscard]] GK_INLINE auto line_load(const Item& item) const {
    const Value* const start = static_cast<const Value*>(pass_.input) + tile_.line(item.line).input_offset;
    return load_array<T, -1, true>(pass_, [=](int element, Presence presence) GK_LAMBDA {
      return load_if(presence.exists, start + element);
    });
  }

  [[nodiscard]] GK_INLINE auto line_store(const Item& item) const {
    Value* const start = static_cast<Value*>(pass_.output) + tile_.line(item.line).output_offset;
    return store_array<T, -1>(pass_, memory_sink<Value, Caching::normal>(start));
  }

  template <class Visit>
  GK_INLINE void each_point(const PassStep& step, Visit visit) const {
    tile_.each_item(step, [&](Item point) GK_LAMBDA {
      GK_NO_UNROLL
      for (int r = 0; r < step.radix; ++r) {
        visit(point, tile_.values[point.from]);
        point.from += step.apart.from;
        point.index += step.apart.index;
        point.row += step.apart.row;
      }
    });
  }

  GK_INLINE void copy(const PassStep& step) const {
    const Space source = step.source;
    const Space destination = step.destination;
    const T sign = step.conjugates_input ? -1 : 1;
    const Value scales = step.scales_output ? as_output<T>(pass_, {1, sign}) : Value{1, sign};
    tile_.template items_in_batches<6>(
        step,
        [&](const Item& item, bool /*exists*/)
            GK_LAMBDA { return tile_.line(item.line).start(source)[item.from]; },
        [&](const Item& item, Value value) GK_LAMBDA {
          tile_.line(item.line).start(destination)[item.to] = {value.re * scales.re, value.im * scales.im};
        });
  }

  /// `chain` wraps a line's load in its maps.
  template <class Chain>
  GK_INLINE void load_quickly(const PassStep& step, Chain chain) const {
    const Item apart = step.apart;
    const int radix = step.radix;
    tile_.each_item(step, [&](Item item) GK_LAMBDA {
      const auto source = chain(line_load(item));
      const auto origin = static_cast<int>(tile_.line(item.line).input_position);
      points_in_batches<8>(
          radix,
          [&](int r, bool exists)
              GK_LAMBDA { return source(along_line(item.index + r * apart.index, origin).only_if(exists)); },
          [&](int r, Value value) GK_LAMBDA { tile_.values[item.from + r * apart.from] = value; });
    });
  }

  GK_INLINE void load(const PassStep& step) const {
    const int weight = step.weight;
    const int count = step.count;
    const auto chirp = table<T>(step.more_roots);
    switch (step.quick) {
      case QuickChain::spread:
        return load_quickly(step, [&](auto next) GK_LAMBDA { return spread(next, weight); });
      case QuickChain::chirped_in_tile:
        return load_quickly(
            step, [&](auto next) GK_LAMBDA { return load_chirped(spread(next, weight), count, chirp); });
      case QuickChain::chirped_in_memory:
        return load_quickly(
            step, [&](auto next) GK_LAMBDA { return spread(load_chirped(next, count, chirp), weight); });
      default:
        each_point(step,
                   [&](const Item& point, Value& held) GK_LAMBDA { held = loaded(input_place(point)); });
    }
  }

  template <class Chain>
  GK_INLINE void store_quickly(const PassStep& step, Chain chain) const {
    const Item apart = step.apart;
    const int radix = step.radix;
    tile_.each_item(step, [&](Item item) GK_LAMBDA {
      const auto sink = chain(line_store(item));
      const auto origin = static_cast<int>(tile_.line(item.line).output_position);
      points_in_batches<4>(
          radix, [&](int r, bool /*exists*/) GK_LAMBDA { return tile_.values[item.from + r * apart.from]; },
          [&](int r, Value value)
              GK_LAMBDA { sink(along_line(item.index + r * apart.index, origin), value); });
    });
  }

  GK_INLINE void store(const PassStep& step) const {
    const int weight = step.weight;
    const int count = step.count;
    const auto chirp = table<T>(step.more_roots);
    switch (step.quick) {
      case QuickChain::spread:
        return store_quickly(step,
                             [&](auto next) GK_LAMBDA { return store_first(spread(next, weight), count); });
      case QuickChain::chirped_in_tile:
        return store_quickly(
            step, [&](auto next) GK_LAMBDA { return store_chirped(spread(next, weight), count, chirp); });
      case QuickChain::chirped_in_memory:
        return store_quickly(
            step, [&](auto next) GK_LAMBDA { return spread(store_chirped(next, count, chirp), weight); });
      default:
        each_point(step, [&](const Item& point, Value& held) GK_LAMBDA { put(output_place(point), held); });
    }
  }

  GK_INLINE void filter(const PassStep& step) const {
    const Item apart = step.apart;
    const int radix = step.radix;
    tile_.each_item(step, [&](Item item) GK_LAMBDA {
      const Value* const spectrum = static_cast<const Value*>(step.roots.table) +
                                    (tile_.line(item.line).phase * step.phase_entries + item.index);
      Value* const values = tile_.values + item.from;
      points_in_batches<8>(
          radix,
          [&](int r, bool /*exists*/) GK_LAMBDA {
            return conj(values[r * apart.from] * table<T>(spectrum)(r * static_cast<int>(apart.index)));
          },
          [&](int r, Value value) GK_LAMBDA { values[r * apart.from] = value; });
    });
  }

  GK_INLINE void hand_on(const PassStep& step) const {
    each_point(step, [&](const Item& point, Value& held)
                         GK_LAMBDA { held = Sides<T>::between(arguments_, middle_place(point), held); });
  }

  // The rest are the steps of real_steps.cuh.

  /// `fetch(item, exists, opposite)` loads a frequency and its mirror image.
  template <int Batch, class Roots, class Fetch>
  GK_INLINE void preprocess_with(const PassStep& step, Roots roots, Fetch fetch) const {
    const auto half = static_cast<int>(shape_.lengths[0]);
    tile_.template items_in_batches<Batch>(
        step,
        [&](const Item& item, bool exists) GK_LAMBDA {
          const auto k = static_cast<int>(item.index);
          const Pair given = fetch(item, exists, half - k);
          return preprocessed(given.here, given.mirror, roots(k));
        },
        [&](const Item& item, Pair pair) GK_LAMBDA {
          tile_.values[item.from] = pair.here;
          if (item.index != 0 && static_cast<int>(2 * item.index) != half)
            tile_.values[item.to] = pair.mirror;
        });
  }

  GK_INLINE void preprocess(const PassStep& step) const {
    const int count = step.count;
    const auto roots = table<T>(step.roots.table);
    if (step.quick != QuickChain::hermitian) {
      preprocess_with<1>(step, roots_of<T>(step.roots),
                         [&](const Item& item, bool exists, int opposite) GK_LAMBDA {
                           const At at = input_place(item).only_if(exists);
                           return Pair{loaded(at), loaded(at.mirrored(opposite))};
                         });
    } else if (shape_.axes == 1) {
      preprocess_with<4>(step, roots, [&](const Item& item, bool exists, int opposite) GK_LAMBDA {
        const auto source = load_hermitian<T>(line_load(item), count);
        const AtOf<int> at = along_line(item.index).only_if(exists);
        return Pair{source(at), source(at.moved(opposite))};
      });
    } else {
      preprocess_with<2>(step, roots, [&](const Item& item, bool exists, int opposite) GK_LAMBDA {
        const auto source = load_hermitian<T>(line_load(item), count);
        const AtOf<int> at = place(item, 0, 0, pass_.input_strides, pass_.input_extents).only_if(exists);
        return Pair{source(AtOfSeveralAxes<int>{at}), source(AtOfSeveralAxes<int>{at.mirrored(opposite)})};
      });
    }
  }

  /// `spectrum(slot, k)` is of the pairs. `end(item)` gives a store, and `at(item)` the place for it.
  template <int Batch, class Roots, class Spectrum, class End, class Where>
  GK_INLINE void postprocess_with(const PassStep& step, Roots roots, Spectrum spectrum, End end,
                                  Where at) const {
    const auto half = static_cast<int>(shape_.lengths[0]);
    tile_.template items_in_batches<Batch>(
        step,
        [&](const Item& item, bool /*exists*/) GK_LAMBDA {
          const auto k = static_cast<int>(item.index);
          return postprocessed<T>(spectrum(item.from, k), spectrum(item.to, k == 0 ? 0 : half - k), roots(k));
        },
        [&](const Item& item, Pair pair) GK_LAMBDA {
          const auto sink = end(item);
          const auto here = at(item);
          sink(here, pair.here);
          sink(here.mirrored(half - here.position()).only_if(2 * here.position() != half), pair.mirror);
        });
  }

  GK_INLINE void postprocess(const PassStep& step) const {
    const auto held = [&](int slot, int /*k*/) GK_LAMBDA { return tile_.values[slot]; };
    const auto quickly = [&](const Item& item) GK_LAMBDA { return line_store(item); };
    const auto roots = table<T>(step.roots.table);
    if (step.quick != QuickChain::hermitian) {
      postprocess_with<1>(
          step, roots_of<T>(step.roots),
          [&](int slot, int k) GK_LAMBDA {
            return step.more_roots == nullptr ? held(slot, k)
                                              : conj(held(slot, k)) * table<T>(step.more_roots)(k);
          },
          [&](const Item& /*item*/)
              GK_LAMBDA { return [&](At at, Value value) GK_LAMBDA { put(at, value); }; },
          [&](const Item& item) GK_LAMBDA { return output_place(item); });
    } else if (shape_.axes == 1) {
      postprocess_with<4>(step, roots, held, quickly,
                          [](const Item& item) GK_LAMBDA { return along_line(item.index); });
    } else {
      postprocess_with<4>(step, roots, held, quickly, [&](const Item& item) GK_LAMBDA {
        return place(item, 0, 0, pass_.output_strides);
      });
    }
  }

  GK_INLINE void post_and_preprocess(const PassStep& step) const {
    const unsigned half = shape_.lengths[0];
    const auto between = [&](At at, Value value)
                             GK_LAMBDA { return Sides<T>::between(arguments_, at, value); };
    tile_.each_item(step, [&](Item item) GK_LAMBDA {
      const unsigned k = item.index;
      const At at = middle_place(item);
      const Value root = roots_of<T>(step.roots)(k);
      const Pair before = postprocessed<T>(tile_.values[item.from], tile_.values[item.to], root);
      Value here = between(at, before.here);
      Value mirror = between(at.mirrored(half - k), before.mirror);
      if (k == 0) {
        here = scaled(here + conj(between(at.mirrored(0), conj(before.here))), T(0.5));
        mirror = scaled(mirror + conj(between(at.moved(half), conj(before.mirror))), T(0.5));
      }
      const Pair after = preprocessed(here, mirror, root);
      tile_.values[item.from] = after.here;
      tile_.values[item.to] = after.mirror;
    });
  }

  const GeneralPassArguments& arguments_;
  const PassValues& pass_;
  const TileShape& shape_;
  const PassDescription& description_;
  PassStep* steps_;
  HeldTile<T> tile_;
};

}  // namespace gk::kernels::general
