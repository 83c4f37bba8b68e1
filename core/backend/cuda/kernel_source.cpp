#include "core/backend/cuda/kernel_source.hpp"

#include <algorithm>

namespace gk::cuda {
namespace {

using fft::Digit;
using fft::Map;
using fft::Role;

template <class Range>
std::string ints(const Range& values) {
  return concat("Ints<", join(values), ">");
}

std::string index(int64_t value) { return concat("Index{", value, "}"); }

class PassWriter {
 public:
  explicit PassWriter(const fft::Pass& pass) : pass_(pass), request_(pass.request), tiling_(pass.tiling) {}

  KernelSource write() {
    std::string body = concat("  const auto load = ", chain(pass_.input, "load"), ";\n");
    body += concat("  const auto store = ", chain(pass_.output, "store"), ";\n");
    body += "  run_pass<PassTile>(arguments";
    for (int i = 0; i < tiling_.sweeps.size(); ++i) body += concat(",\n      ", step(i));
    const std::string text = concat(
        "#include \"pass.cuh\"\nusing namespace gk::kernels;\n",
        "using Real = ", request_.is_double ? "double" : "float", ";\n",
        "using Index = ", pass_.needs_wide_indices() ? "Int64" : "int", ";\n",
        "using Lengths = ", ints(std::span(request_.lengths).first(request_.axes)), ";\n",
        "using PassTile = Tile<Real, Index, ", tiling_.threads, ", ", tiling_.blocks, ", ",
        weights([](const Digit& digit) { return digit.extent; }), ", ",
        weights([](const Digit& digit) { return digit.stride; }), ">;\n", "GK_KERNEL(", tiling_.threads, ", ",
        tiling_.resident, ", PassArguments<", pass_.line_axes.size(), ">) {\n", body, ");\n}\n");
    return {text, std::move(tables_)};
  }

 private:
  template <class Weight>
  [[nodiscard]] std::string weights(Weight weight) const {
    std::vector<int> values;
    for (const Digit& digit : tiling_.digits) values.push_back(weight(digit));
    return ints(values);
  }

  /// The digits' weights along each axis, before the transform or after it.
  [[nodiscard]] std::string positions(bool transformed) const {
    std::vector<std::string> axes;
    for (int axis = 1; axis <= request_.axes; ++axis) {
      axes.push_back(weights([&](const Digit& digit) {
        if (digit.dimension != axis) return 0;
        return transformed && tiling_.padded == 0 ? digit.output_weight : digit.input_weight;
      }));
    }
    return join(axes);
  }

  std::string table(const TableSpec& spec) {
    const auto same = [&](const TableSpec& other) { return !(spec < other) && !(other < spec); };
    const auto slot =
        static_cast<std::size_t>(std::find_if(tables_.begin(), tables_.end(), same) - tables_.begin());
    if (slot == tables_.size()) tables_.push_back(spec);
    if (slot >= kernels::kMaxTables) fail(Status::internal, "a pass needs too many tables.");
    return concat("table<Real>(arguments.tables[", slot, "])");
  }

  static std::string computed_roots(int64_t order) {
    return concat("computed_roots<Real>(", index(order), ")");
  }

  std::string roots(int64_t order, int64_t count) {
    constexpr int64_t kLongestTable = 1 << 16;
    return count > kLongestTable ? computed_roots(order) : table({TableSpec::Kind::roots, order, count});
  }

  std::string chirp(int64_t length) { return table({TableSpec::Kind::chirp, length}); }

  [[nodiscard]] bool is_bluestein() const { return tiling_.padded > 0 && !request_.convolution; }

  std::string wrap(const std::string& inner, const Map& map, std::string_view verb) {
    const std::string head = concat("(", inner, ", ", index(map.size));
    switch (map.kind) {
      case Map::Kind::line: {
        const int type = kernels::cosine_type(map.line);
        const int64_t order = kernels::cosine_root_order(map.line, map.size);
        return concat(verb, "_line<LineKind::", fft::name_of(map.line), ", Real>", head, ", ",
                      type > 1 ? roots(order, order / (type == 4 ? 2 : 4)) : "nullptr",
                      ", static_cast<Real>(arguments.edge_weight))");
      }
      case Map::Kind::pairs: return concat(verb, "_pairs(", inner, ")");
      case Map::Kind::tangled: return concat("load_tangled", head, ", ", roots(2 * map.size, map.size), ")");
      case Map::Kind::half_spectrum: return concat("store_half_spectrum", head, ")");
      case Map::Kind::folded: return concat("store_folded", head, ", ", index(map.period), ")");
      case Map::Kind::chirped: return concat(verb, "_chirped", head, ", ", chirp(map.size), ")");
      case Map::Kind::spread: return concat("spread", head, ")");
      default: return concat("store_first", head, ")");
    }
  }

  std::string chain(const fft::Side& side, std::string_view verb) {
    const auto* const unit = std::find(side.strides.begin(), side.strides.begin() + request_.axes, 1);
    const int64_t unit_axis = unit == side.strides.begin() + request_.axes ? -1 : unit - side.strides.begin();
    const bool loads = verb == "load";
    std::string text = loads ? concat("load_memory<Real, ", info(side.operand.dtype).kernel_type, ", ",
                                      unit_axis, ", ", side.padded, ">(arguments)")
                             : concat("store_memory<Real, ", is_complex(side.operand.dtype), ", ", unit_axis,
                                      ">(arguments)");
    for (const Map& map : side.maps) text = wrap(text, map, verb);
    if (is_bluestein() && (loads || !request_.untangle))
      text = wrap(text, {Map::Kind::chirped, request_.lengths[0]}, verb);
    return text;
  }

  std::string twiddle(const Digit& radix) {
    const std::string later = weights([&](const Digit& digit) {
      return digit.dimension == radix.dimension && digit.input_weight < radix.input_weight
                 ? digit.input_weight
                 : 0;
    });
    return concat("twiddle<", later, ", ", radix.input_weight, ">(",
                  table({TableSpec::Kind::twiddles, radix.input_weight, radix.extent}), ")");
  }

  std::string filter(int sweep) {
    const fft::Convolution whole =
        request_.convolution ? pass_.filter : fft::Convolution{request_.lengths[0], tiling_.padded};
    const int64_t phases = whole.padded / tiling_.padded;
    TableSpec spec{TableSpec::Kind::filter, whole.length, whole.padded};
    fft::DigitList order = tiling_.orders[sweep];
    order.push_back(tiling_.sweeps[sweep].digit);
    std::vector<int> entry(tiling_.digits.size());
    int weight = 1;
    for (const int d : order) {
      if (d == 0) continue;
      entry[d] = weight;
      weight *= tiling_.digits[d].extent;
      spec.digits.emplace_back(tiling_.digits[d].extent, tiling_.digits[d].output_weight * phases);
    }
    spec.digits.emplace_back(phases, 1);
    return concat("apply_filter<", ints(entry), ", ", phases == 1 ? 0 : tiling_.padded, ">(", table(spec),
                  ")");
  }

  std::string untangle_step(const fft::Sweep& sweep) {
    const int64_t half = request_.lengths[0];
    const std::string finish = is_bluestein() ? concat("load_dechirped(tile, ", chirp(half), ")") : "tile";
    return concat("untangle_step<PassTile, Lengths, ",
                  ints(std::span(request_.output.order).first(request_.axes + 1)), ", ", sweep.batch, ", ",
                  positions(true), ">([&](auto tile) GK_LAMBDA { return ", finish, "; }, store, ",
                  roots(2 * half, half / 2 + 1), ")");
  }

  std::string step(int i) {
    const fft::Sweep& sweep = tiling_.sweeps[i];
    if (sweep.role == Role::untangle) return untangle_step(sweep);
    const Digit& digit = tiling_.digits[sweep.digit];
    const bool first = i == 0;
    const bool last = i + 1 == tiling_.sweeps.size();
    const auto twiddle_lines = [&](bool transformed, int64_t order) {
      return concat("twiddle_lines<", positions(transformed), ">(", computed_roots(order), ")");
    };
    std::vector<std::string> stages{first ? concat("read_with<Lengths, ", positions(false), ">(load)")
                                          : "ReadTile{}"};
    if (first && pass_.twiddles_before > 0) stages.push_back(twiddle_lines(false, pass_.twiddles_before));
    if (sweep.role == Role::backward) stages.push_back(twiddle(digit));
    if (sweep.role != Role::copy) stages.emplace_back("Butterfly{}");
    if (sweep.role == Role::forward && digit.input_weight > 1) stages.push_back(twiddle(digit));
    if (sweep.role == Role::convolve) stages.insert(stages.end(), {filter(i), "Butterfly{}"});
    if (last && pass_.twiddles_after > 0) {
      // Bluestein's result is still conjugated here.
      if (is_bluestein()) stages.emplace_back("Conjugate{}");
      stages.push_back(twiddle_lines(true, pass_.twiddles_after));
      if (is_bluestein()) stages.emplace_back("Conjugate{}");
    }
    stages.push_back(last ? concat("write_with<Lengths, ", positions(true), ">(store)") : "WriteTile{}");
    return concat("sweep<PassTile, ", sweep.digit, ", ", ints(tiling_.orders[i]), ", ", sweep.batch,
                  ", Reach::", sweep.cluster_wide ? "cluster" : "block", ">(", join(stages), ")");
  }

  const fft::Pass& pass_;
  const fft::TileRequest& request_;
  const fft::Tiling& tiling_;
  std::vector<TableSpec> tables_;
};

}  // namespace

KernelSource pass_source(const fft::Pass& pass) { return PassWriter(pass).write(); }

std::string copy_source(int64_t element_bytes, bool wide) {
  return concat("#include \"copy.cuh\"\nusing namespace gk::kernels;\nGK_KERNEL(", kCopyThreads,
                ", 1, CopyArguments) {\n", "  copy_elements<Opaque<", element_bytes, ">, ",
                wide ? "Int64" : "unsigned", ", ", kCopyThreads, ">(arguments);\n}\n");
}

}  // namespace gk::cuda
