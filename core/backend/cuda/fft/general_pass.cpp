#include "core/backend/cuda/fft/general_pass.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/backend/cuda/fft/fold_order.hpp"
#include "core/backend/cuda/fft/general_tile.hpp"
#include "core/backend/cuda/fft/kernel_source.hpp"
#include "core/fft/factors.hpp"
#include "core/fft/passes/radices.hpp"

namespace gk::cuda {
namespace {

namespace general = kernels::general;
using fft::Role;
using general::Item;
using general::PassStep;
using general::QuickChain;
using general::Space;
using general::StepKind;
using Digits = GeneralTile::Digits;
using Kind = fft::Map::Kind;
using Weight = GeneralTile::Weight;

static_assert(fft::largest_direct_prime(false) == general::kLargestPrimeRadix<float> &&
              fft::largest_direct_prime(true) == general::kLargestPrimeRadix<double>);

constexpr int kLargestInt = std::numeric_limits<int>::max();

bool has_own_code(int radix) {
  return radix > 1 && fft::largest_prime_factor(radix) <= general::kLargestUnrolledPrime;
}

/// Follows PassWriter, in kernel_source.cpp, stage by stage.
class PassDescriber {
 public:
  PassDescriber(const fft::Pass& pass, const GeneralTile& tile, const program::Chain& chain,
                const std::function<const void*(const TableSpec&)>& table)
      : pass_(pass),
        request_(pass.request),
        tile_(tile),
        tiling_(tile.tiling()),
        chain_(chain),
        table_(table) {}

  GeneralPass run() {
    shape_.axes = request_.axes;
    std::ranges::copy(request_.lengths, shape_.lengths);
    shape_.rows_in_plane = kernels::Divisor(shape_.lengths[1]);
    shape_.lines = tiling_.lines();
    shape_.slots = tile_.slots();
    shape_.threads = tiling_.threads;
    description_.input = describe(pass_.input, pass_.load_maps());
    description_.middle = describe(pass_.middle, {});
    description_.output = describe(pass_.output, pass_.store_maps());
    for (sweep_ = 0; sweep_ < tiling_.sweeps.size(); ++sweep_) {
      if (add_by_parts()) continue;
      const int first = shape_.step_count;
      takes_mirrors(tiling_.sweeps[sweep_].role) ? add_real_step() : add_stages();
      description_.steps[first].waits = sweep_ > 0;
    }
    result_.tile_bytes = tile_.is_shared() ? 0 : tile_.slots() * request_.point_bytes();
    result_.block = {tiling_.threads, static_cast<int>(tiling_.lines() * general::kLineBytes +
                                                       shape_.step_count * sizeof(PassStep) +
                                                       tile_.shared_slots() * request_.point_bytes())};
    if (pass_.folds()) describe_fold();
    return std::move(result_);
  }

 private:
  /// The last step has the items of all its rounds so far.
  void describe_fold() {
    const DType type = chain_.expressions[pass_.output.fusion.expression].dtype();
    const DType state = program::kind_of(type) < program::kReal ? DType::int64 : type;
    const fft::Tiling& specialised = pass_.tiling;
    const auto first_state = static_cast<int>(ceil_div(result_.block.shared_bytes, kStateBytes));
    description_.fold = {.reduction = *chain_.reduction,
                         .type = type,
                         .sized_as = gives_positions(*chain_.reduction) ? DType::complex128 : state,
                         .first_state = static_cast<unsigned>(first_state),
                         .threads = static_cast<unsigned>(specialised.threads),
                         .blocks = static_cast<unsigned>(specialised.blocks)};
    PassStep& last = description_.steps[shape_.step_count - 1];
    last.item_count /= ceil_div(int64_t{specialised.blocks} * specialised.threads, tiling_.threads);
    last.waits = true;
    result_.block.shared_bytes =
        (first_state + tiling_.threads + specialised.blocks * fft::kWarp) * kStateBytes;
  }

  static general::Roots computed_roots(int64_t order) {
    return {nullptr, order, kernels::root_scales<float>(order), kernels::root_scales<double>(order)};
  }

  [[nodiscard]] general::Roots roots(int64_t order, int64_t count) const {
    const std::optional<TableSpec> spec = roots_table(order, count);
    return spec ? general::Roots{table_(*spec)} : computed_roots(order);
  }

  [[nodiscard]] const void* chirp(int64_t length) const { return table_({TableSpec::Kind::chirp, length}); }

  [[nodiscard]] general::Roots roots_for(const fft::Map& map) const {
    if (map.kind == Kind::preprocessed) return roots(2 * map.size, map.size);
    if (map.kind == Kind::chirped) return {chirp(map.size)};
    if (map.kind != Kind::line || kernels::cosine_type(map.line) < 2) return {};
    const auto [order, count] = cosine_roots(map);
    return roots(order, count);
  }

  [[nodiscard]] DType complex_type() const {
    return request_.is_double ? DType::complex128 : DType::complex64;
  }

  general::SideDescription describe(const fft::Side& side, const std::vector<fft::Map>& maps) {
    general::SideDescription result{side.operand.dtype};
    if (side.fusion) {
      program::Expression expression = chain_.expressions[side.fusion.expression];
      if (&side == &pass_.middle && expression.only_handed_on) expression.destination.reset();
      const bool folds = &side == &pass_.output && pass_.folds();
      // With no use for positions, the expression's axes may merge.
      if (folds && !gives_positions(*chain_.reduction))
        expression.destination->address = {.strides = Extents(expression.shape.size())};
      result.width = width_of(expression, side);
      result.code = result_.code.add(expression, complex_type(), folds);
    }
    int level = 0;
    for (const fft::Map& map : maps) {
      while (level < general::kLevels && general::map_at(level, &side == &pass_.input) != map.kind) ++level;
      if (level == general::kLevels)
        fail(Status::internal, "a pass has maps in an order that no general kernel takes.");
      if (map.kind == Kind::line) result.line = map.line;
      result.levels |= 1U << level;
      result.maps[level++] = {map.size, map.period, roots_for(map)};
    }
    return result;
  }

  /// From one position of the tile's line to the next, in those of the whole line.
  static int64_t weight_of(const fft::Side& side) {
    const auto spread = std::ranges::find(side.maps, Kind::spread, &fft::Map::kind);
    return spread == side.maps.end() ? 1 : spread->size;
  }

  [[nodiscard]] std::vector<fft::Map> maps_of(const fft::Side& side) const {
    return &side == &pass_.input ? pass_.load_maps() : pass_.store_maps();
  }

  /// Whether a side is complex values in memory, of which those of a line are numbered within 32 bits.
  [[nodiscard]] bool is_narrow(const fft::Side& side) const {
    if (side.fusion || side.operand.dtype != complex_type()) return false;
    double last =
        static_cast<double>(std::max<int64_t>(request_.lengths[0], tiling_.padded) * weight_of(side));
    for (const fft::LineAxis& axis : pass_.line_axes)
      last +=
          static_cast<double>(axis.extent * (&side == &pass_.input ? axis.input_weight : axis.output_weight));
    double span = last * static_cast<double>(std::max<int64_t>(std::abs(side.strides[0]), 1));
    for (int axis = 1; axis < request_.axes; ++axis)
      span += static_cast<double>(request_.lengths[axis]) * std::abs(static_cast<double>(side.strides[axis]));
    return span < kLargestInt / 2.0;
  }

  void choose_quick_chain(const fft::Side& side, PassStep& step) const {
    if (request_.axes > 1 || !is_narrow(side)) return;
    const std::vector<fft::Map> maps = maps_of(side);
    const auto are = [&](std::initializer_list<Kind> kinds) {
      return std::ranges::equal(maps, kinds, {}, &fft::Map::kind);
    };
    const auto choose = [&](QuickChain chain, int64_t count) {
      step.quick = chain;
      step.weight = static_cast<int>(weight_of(side));
      step.count = static_cast<int>(count);
      if (chain != QuickChain::spread) step.more_roots = chirp(count);
    };
    if (maps.empty() || are({Kind::spread})) choose(QuickChain::spread, kLargestInt);
    if (step.kind == StepKind::store && (are({Kind::first}) || are({Kind::spread, Kind::first})))
      choose(QuickChain::spread, maps.back().size);
    if (are({Kind::chirped}) || are({Kind::spread, Kind::chirped}))
      choose(QuickChain::chirped_in_tile, maps.back().size);
    if (are({Kind::chirped, Kind::spread})) choose(QuickChain::chirped_in_memory, maps[0].size);
  }

  /// Whether a step can take the side as it takes the tile.
  [[nodiscard]] bool is_direct(const fft::Side& side) const {
    return !side.padded && is_narrow(side) &&
           std::ranges::all_of(maps_of(side), [](const fft::Map& map) { return map.kind == Kind::spread; });
  }

  [[nodiscard]] int offset_in(Space space, const Digits& digits) const {
    if (space == Space::tile) return tile_.slot(digits);
    if (space == Space::part) return tile_.slot_in_part(digits);
    const bool loads = space == Space::input;
    const auto& strides = (loads ? pass_.input : pass_.output).strides;
    const GeneralTile::Positions at = tile_.positions(digits, tiling_.weight_at(sweep_, loads));
    const int64_t weight = weight_of(loads ? pass_.input : pass_.output);
    return static_cast<int>(at[0] * weight * strides[0] + at[1] * strides[1] + at[2] * strides[2]);
  }

  [[nodiscard]] Item item_at(const GeneralTile::Positions& at, int line) const {
    return {0, 0, static_cast<unsigned>(at[0]), static_cast<unsigned>(line),
            static_cast<unsigned>(at[1] + at[2] * request_.lengths[1])};
  }

  PassStep& add_step(PassStep step) {
    if (shape_.step_count == general::kMostPassSteps) fail(Status::internal, "a pass has too many steps.");
    step.first_item = first_item_;
    step.item_count = result_.items.size() - first_item_;
    first_item_ = result_.items.size();
    return description_.steps[shape_.step_count++] = step;
  }

  /// `placed` gives an item all but its offsets, and is linear in the digits.
  template <class Placed>
  PassStep& add_stage(StepKind kind, Space source, Space destination, Placed placed) {
    const auto item_of = [&](const Digits& digits) {
      Item item = placed(digits);
      item.from = offset_in(source, digits);
      item.to = offset_in(destination, digits);
      return item;
    };
    for (const Digits& digits : firsts_) result_.items.push_back(item_of(digits));
    Digits next{};
    next[tiling_.sweeps[sweep_].digit] = 1;
    return add_step({.kind = kind,
                     .radix = digit().extent,
                     .apart = item_of(next),
                     .source = source,
                     .destination = destination,
                     .conjugates_input = source == Space::input && pass_.input.conjugate,
                     .scales_output = destination == Space::output &&
                                      (pass_.output.conjugate || pass_.output.scale != 1)});
  }

  PassStep& add_with_positions(StepKind kind, Weight weight, Space source = Space::tile,
                               Space destination = Space::tile) {
    return add_stage(kind, source, destination, [&](const Digits& digits) {
      return item_at(tile_.positions(digits, weight), digits[0]);
    });
  }

  [[nodiscard]] const fft::Digit& digit() const { return tiling_.digits[tiling_.sweeps[sweep_].digit]; }

  [[nodiscard]] bool is_unrolled() const { return has_own_code(digit().extent); }

  [[nodiscard]] bool radix_may_write() const { return is_direct(pass_.output) && pass_.twiddles_after == 0; }

  void add_radix(Space source, Space destination, bool twiddles_before, bool twiddles_after) {
    const fft::Digit& radix = digit();
    if (radix.extent == 1) return;
    PassStep& step = add_stage(StepKind::radix, source, destination, [&](const Digits& digits) {
      const int64_t position = tile_.positions(digits, &fft::Digit::input_weight)[radix.dimension - 1];
      return item_at({position % radix.input_weight}, digits[0]);
    });
    // The table's rows are this long.
    step.apart.index = radix.input_weight;
    step.twiddles_before = twiddles_before && radix.input_weight > 1;
    step.twiddles_after = twiddles_after && radix.input_weight > 1;
    if (step.twiddles_before || step.twiddles_after)
      step.roots = {table_({TableSpec::Kind::twiddles, radix.input_weight, radix.extent})};
    if (!is_unrolled()) step.more_roots = table_({TableSpec::Kind::prime, radix.extent});
  }

  void add_line_twiddles(bool reading, int64_t order, Space destination) {
    if (order == 0) return;
    PassStep& step = add_with_positions(StepKind::twiddle_lines, tiling_.weight_at(sweep_, reading),
                                        Space::tile, destination);
    step.roots = computed_roots(order);
    step.conjugates = !reading && pass_.is_bluestein();
  }

  void add_filter() {
    const FilterTable filter = filter_table(pass_, sweep_);
    PassStep& step = add_stage(StepKind::filter, Space::tile, Space::tile, [&](const Digits& digits) {
      return item_at({std::inner_product(filter.weights.begin(), filter.weights.end(), digits.begin(), 0)},
                     digits[0]);
    });
    step.roots = {table_(filter.spec)};
    step.phase_entries = filter.phase_entries;
  }

  /// The line and the positions of each frequency that stands for its mirror image too.
  [[nodiscard]] std::vector<Digits> frequencies(const fft::Traffic& traffic) const {
    const auto& lengths = request_.lengths;
    const std::array<int64_t, fft::kMaxTileAxes + 1> extents{tiling_.lines(), lengths[0] / 2 + 1, lengths[1],
                                                             lengths[2]};
    std::vector<Digits> all(extents[0] * extents[1] * extents[2] * extents[3]);
    Digits counts{};
    for (Digits& frequency : all) {
      frequency = counts;
      for (const int dimension : std::span(traffic.order).first(request_.axes + 1)) {
        if (++counts[dimension] < extents[dimension]) break;
        counts[dimension] = 0;
      }
    }
    return all;
  }

  void add_mirrored_items(std::span<const Digits> frequencies, bool takes_each_pair_once) {
    const Weight weight = tiling_.weight_at(sweep_, true);
    const std::array slots{tile_.slots_along(0, weight), tile_.slots_along(1, weight),
                           tile_.slots_along(2, weight)};
    for (const Digits& frequency : frequencies) {
      const int line = frequency[0];
      const GeneralTile::Positions here{frequency[1], frequency[2], frequency[3]};
      GeneralTile::Positions mirror{};
      Item item = item_at(here, line);
      // The points of a gap are read too.
      item.from = item.to = line < tiling_.lines() ? line * tiling_.digits[0].stride : 0;
      for (int axis = 0; axis < fft::kMaxTileAxes; ++axis) {
        mirror[axis] = here[axis] == 0 ? 0 : request_.lengths[axis] - here[axis];
        item.from += slots[axis][here[axis]];
        item.to += slots[axis][mirror[axis]];
      }
      const bool follows =
          here[0] == mirror[0] && std::pair(here[2], here[1]) > std::pair(mirror[2], mirror[1]);
      if (!takes_each_pair_once || !follows) result_.items.push_back(item);
    }
  }

  void add_real_step() {
    const Role role = tiling_.sweeps[sweep_].role;
    const auto [kind, traffic] = role == Role::preprocess ? std::pair(StepKind::preprocess, request_.input)
                                 : role == Role::postprocess
                                     ? std::pair(StepKind::postprocess, request_.output)
                                     : std::pair(StepKind::post_and_preprocess, request_.middle);
    const int64_t half = request_.lengths[0];
    const bool folds = pass_.folds() && kind == StepKind::postprocess;
    add_mirrored_items(folds ? items_in_fold_order(pass_, tiling_.threads) : frequencies(traffic),
                       kind == StepKind::post_and_preprocess);
    PassStep& step = add_step({.kind = kind, .roots = roots(2 * half, half / 2 + 1)});
    if (pass_.is_bluestein()) {
      step.more_roots = chirp(half);
    } else if (kind != StepKind::post_and_preprocess && step.roots.table != nullptr) {
      const fft::Side& side = kind == StepKind::preprocess ? pass_.input : pass_.output;
      const bool is_spectrum =
          kind == StepKind::postprocess
              ? side.maps.empty()
              : side.maps.size() == 1 && side.maps[0].line == kernels::LineKind::complex_to_real;
      if (is_spectrum && is_narrow(side)) step.quick = QuickChain::hermitian;
      step.count = static_cast<int>(2 * half);
    }
  }

  void add_arithmetic(Space source, Space destination) {
    const fft::Sweep& sweep = tiling_.sweeps[sweep_];
    if (!sweep.is_turn())
      return add_radix(source, destination, sweep.role == Role::backward, sweep.role == Role::forward);
    add_radix(source, Space::tile, sweep.role == Role::pivot, false);
    if (request_.turn == fft::Turn::none) {
      add_filter();
    } else {
      add_with_positions(StepKind::hand_on, fft::Tiling::weight_at_turn(sweep));
    }
    add_radix(Space::tile, destination, false, sweep.role == Role::pivot);
  }

  /// Takes the plain sweeps from this one on that keep within a part, if there are several, and stops at the
  /// last.
  bool add_by_parts() {
    // The most that any other sweep needs.
    constexpr int kStepsForASweep = 3;
    const int begin = sweep_;
    const int count = tiling_.sweeps.size();
    const auto is_plain = [&](int i) {
      const fft::Sweep& sweep = tiling_.sweeps[i];
      return i > 0 && sweep.digit != 1 && sweep.role <= Role::backward &&
             has_own_code(tiling_.digits[sweep.digit].extent) && (i + 1 < count || radix_may_write());
    };
    int end = begin;
    while (end < count && is_plain(end)) ++end;
    const int steps = tile_.parts() * (end - begin);
    if (steps == 0 || end - begin < 2 ||
        shape_.step_count + steps + (count - end + 1) * kStepsForASweep > general::kMostPassSteps)
      return false;
    for (int part = 0; part < tile_.parts(); ++part) {
      for (sweep_ = begin; sweep_ < end; ++sweep_) {
        firsts_ = tile_.items(sweep_, part);
        add_arithmetic(sweep_ == begin ? Space::tile : Space::part,
                       sweep_ + 1 == count ? Space::output : (sweep_ + 1 == end ? Space::tile : Space::part));
        description_.steps[shape_.step_count - 1].waits = true;
      }
    }
    --sweep_;
    return true;
  }

  void add_stages() {
    firsts_ = tile_.items(sweep_);
    const bool first = sweep_ == 0;
    const bool last = sweep_ + 1 == tiling_.sweeps.size();
    const bool reads = first && is_direct(pass_.input);
    const bool writes = last && is_direct(pass_.output);
    const bool radix_reads = reads && is_unrolled() && pass_.twiddles_before == 0;
    const bool radix_writes = last && is_unrolled() && radix_may_write();
    const Weight before = tiling_.weight_at(sweep_, true);
    const Weight after = tiling_.weight_at(sweep_, false);
    if (first && !radix_reads) {
      if (reads && digit().extent == 1) {
        add_with_positions(StepKind::copy, before, Space::input);
      } else {
        choose_quick_chain(pass_.input, add_with_positions(StepKind::load, before));
      }
      add_line_twiddles(true, pass_.twiddles_before, Space::tile);
    }
    add_arithmetic(radix_reads ? Space::input : Space::tile, radix_writes ? Space::output : Space::tile);
    if (!last || radix_writes) return;
    add_line_twiddles(false, pass_.twiddles_after, writes ? Space::output : Space::tile);
    if (writes && pass_.twiddles_after > 0) return;
    if (pass_.folds()) firsts_ = items_in_fold_order(pass_, tiling_.threads);
    if (writes && digit().extent == 1) {
      add_with_positions(StepKind::copy, after, Space::tile, Space::output);
    } else {
      choose_quick_chain(pass_.output, add_with_positions(StepKind::store, after));
    }
  }

  const fft::Pass& pass_;
  const fft::TileRequest& request_;
  const GeneralTile& tile_;
  const fft::Tiling& tiling_;
  const program::Chain& chain_;
  const std::function<const void*(const TableSpec&)>& table_;
  GeneralPass result_;
  general::PassDescription& description_ = result_.description;
  general::TileShape& shape_ = result_.shape;
  int sweep_ = 0;
  std::vector<Digits> firsts_;  // Of that sweep's items.
  std::size_t first_item_ = 0;  // Of the next step.
};

}  // namespace

std::vector<std::byte> GeneralPass::bytes() const {
  std::vector<std::byte> all;
  for (const std::span<const std::byte> part : {bytes_of(description), std::as_bytes(std::span(items))})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

GeneralPass general_pass(const fft::Pass& pass, const fft::LineAxis& pieces, const program::Chain& chain,
                         const fft::DeviceLimits& limits,
                         const std::function<const void*(const TableSpec&)>& table) {
  const GeneralTile tile(pass, pass.line_count() * pieces.extent, limits);
  GeneralPass result = PassDescriber(pass, tile, chain, table).run();
  *std::ranges::copy(pass.line_axes, result.description.line_axes).out = pieces;
  result.shape.line_axis_count = static_cast<int>(pass.line_axes.size()) + (pieces.extent > 1 ? 1 : 0);
  return result;
}

}  // namespace gk::cuda
