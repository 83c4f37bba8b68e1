#include "core/backend/cuda/fft/kernel_source.hpp"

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

std::optional<DType> given_type(const program::Expression& expression) {
  const auto given = std::ranges::find(expression.terms, program::Term::Kind::given, &program::Term::kind);
  return given == expression.terms.end() ? std::nullopt : std::optional(given->dtype);
}

class PassWriter {
 public:
  /// Adds to `source` all that the pass needs but its text.
  PassWriter(const fft::Pass& pass, const program::Chain& chain, KernelSource& source)
      : pass_(pass),
        request_(pass.request),
        tiling_(pass.tiling),
        expressions_(chain.expressions),
        source_(source),
        tables_(source.tables.emplace_back()) {}

  /// Statements that run the pass, whose arguments are `pass`, on the `share` that an expression gives.
  std::string write(std::string_view share) {
    std::string body = concat("  const auto load = ", load_chain(), ";\n");
    body += concat("  const auto store = ", store_chain(), ";\n  const auto share = ", share, ";\n");
    // The last piece of a batch may have fewer tiles than the others.
    body += request_.blocking == fft::Blocking::at_once
                ? "  if (share.first_line < share.end_line) run_pass(share"
                : "  run_pass(share";
    for (int i = 0; i < tiling_.sweeps.size(); ++i) body += concat(",\n      ", step(i));
    return concat("  using Real = ", request_.is_double ? "double" : "float", ";\n",
                  "  using Index = ", pass_.needs_wide_indices() ? "Int64" : "int", ";\n",
                  "  using Lengths = ", ints(std::span(request_.lengths).first(request_.axes)), ";\n",
                  "  using PassTile = Tile<Real, Index, ", tiling_.threads, ", ", tiling_.blocks, ", ",
                  weights([](const Digit& digit) { return digit.extent; }), ", ",
                  weights([](const Digit& digit) { return digit.stride; }), ", ", tiling_.mirrors_are_local(),
                  ", ", !lambdas_.empty(), ">;\n", lambdas_, body, ");\n");
  }

 private:
  template <class Weight>
  [[nodiscard]] std::string weights(Weight weight) const {
    std::vector<int> values;
    for (const Digit& digit : tiling_.digits) values.push_back(weight(digit));
    return ints(values);
  }

  /// The digits' weights along each axis.
  [[nodiscard]] std::string positions(int Digit::*weight) const {
    std::vector<std::string> axes;
    for (int axis = 1; axis <= request_.axes; ++axis)
      axes.push_back(
          weights([&](const Digit& digit) { return digit.dimension == axis ? digit.*weight : 0; }));
    return join(axes);
  }

  /// Each use of a table has its own argument. A compiler that saw two steps read the same entries would hold
  /// them in registers from one to the other, and spill.
  std::string table(const TableSpec& spec) {
    if (tables_.size() == kernels::kMaxTables) fail(Status::internal, "a pass needs too many tables.");
    tables_.push_back(spec);
    return concat("table<Real>(pass.tables[", tables_.size() - 1, "])");
  }

  static std::string computed_roots(int64_t order) {
    return concat("computed_roots<Real>(", index(order), ")");
  }

  std::string roots(int64_t order, int64_t count) {
    const std::optional<TableSpec> spec = roots_table(order, count);
    return spec ? table(*spec) : computed_roots(order);
  }

  std::string chirp(int64_t length) { return table({TableSpec::Kind::chirp, length}); }

  std::string wrap(const std::string& inner, const Map& map, std::string_view verb) {
    const std::string head = concat("(", inner, ", ", index(map.size));
    switch (map.kind) {
      case Map::Kind::line: {
        const int type = kernels::cosine_type(map.line);
        const auto [order, count] = cosine_roots(map);
        // Roots that are not used must still be callable, since NVRTC 12.0 checks discarded branches.
        return concat(verb, "_line<LineKind::", fft::name_of(map.line), ", Real>", head, ", ",
                      type > 1 ? roots(order, count) : "table<Real>(nullptr)",
                      ", pass.edge_weight.template as<Real>())");
      }
      case Map::Kind::pairs: return concat(verb, "_pairs(", inner, ")");
      case Map::Kind::preprocessed:
        return concat("load_preprocessed", head, ", ", roots(2 * map.size, map.size), ")");
      case Map::Kind::half_spectrum: return concat("store_half_spectrum", head, ")");
      case Map::Kind::folded: return concat("store_folded", head, ", ", index(map.period), ")");
      case Map::Kind::chirped: return concat(verb, "_chirped", head, ", ", chirp(map.size), ")");
      case Map::Kind::spread: return concat("spread", head, ")");
      default: return concat("store_first", head, ")");
    }
  }

  [[nodiscard]] int64_t unit_axis(const fft::Side& side) const {
    const auto* const unit = std::find(side.strides.begin(), side.strides.begin() + request_.axes, 1);
    return unit == side.strides.begin() + request_.axes ? -1 : unit - side.strides.begin();
  }

  /// Defines the lambda, and returns the template arguments of what wraps it: any given type, and the width.
  std::string add_lambda(std::string_view name, const program::Expression& expression,
                         const fft::Side& side) {
    const std::optional<DType> given = given_type(expression);
    const int width = width_of(expression, side);
    lambdas_ += expression_source(name, expression, width, source_.words,
                                  &side == &pass_.output && pass_.folds() ? Use::folds : Use::plain);
    for (const int array : arrays_of(expression)) source_.arrays.push_back(array);
    return concat(given ? concat(info(*given).kernel_type, ", ") : "", width);
  }

  /// The template arguments of a source or a sink in memory.
  std::string in_memory(const fft::Side& side) {
    if (!side.operand.is_scratch()) source_.arrays.push_back(static_cast<int>(side.operand.slot));
    return concat(info(side.operand.dtype).kernel_type,
                  ", Caching::", side.streaming ? "streaming" : "normal");
  }

  std::string load_chain() {
    const fft::Side& side = pass_.input;
    const std::string source = side.fusion
                                   ? concat("expression_source<Real, ",
                                            add_lambda("before", expressions_[side.fusion.expression], side),
                                            ">(before, pass.input_first)")
                                   : concat("memory_source<Real, ", in_memory(side), ">(pass.input)");
    std::string text =
        concat("load_array<Real, ", unit_axis(side), ", ", side.padded, ">(pass, ", source, ")");
    for (const Map& map : pass_.load_maps()) text = wrap(text, map, "load");
    return text;
  }

  std::string store_chain() {
    const fft::Side& side = pass_.output;
    const std::string sink =
        side.fusion
            ? concat("expression_sink<", add_lambda("after", expressions_[side.fusion.expression], side),
                     ">(after, pass.output_first)")
            : concat("memory_sink<", in_memory(side), ">(pass.output)");
    std::string text = concat("store_array<Real, ", unit_axis(side), ">(pass, ", sink, ")");
    if (tiling_.sweeps.back().role == Role::drain) return text;
    for (const Map& map : pass_.store_maps()) text = wrap(text, map, "store");
    return text;
  }

  std::string between() {
    program::Expression expression = expressions_[pass_.middle.fusion.expression];
    if (expression.only_handed_on) expression.destination.reset();
    return concat("through_array<Real, ", unit_axis(pass_.middle), ">(pass, expression_between<Real, ",
                  add_lambda("between", expression, pass_.middle), ">(between))");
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
    const FilterTable filter = filter_table(pass_, sweep);
    return concat("apply_filter<", ints(filter.weights), ", ", filter.phase_entries, ">(", table(filter.spec),
                  ")");
  }

  /// A step of kernels/fft/real_steps.cuh.
  std::string real_step(int i) {
    const fft::Sweep& sweep = tiling_.sweeps[i];
    const int64_t half = request_.lengths[0];
    const std::string places = positions(tiling_.weight_at(i, true));
    if (sweep.role == Role::drain) {
      return concat("drain_step<PassTile, Lengths, ", sweep.batch, ", ",
                    kernels::is_sine(pass_.output.maps[0].line), ", ", places, ">(store)");
    }
    const auto call = [&](std::string_view name, const fft::Traffic& side, const std::string& access) {
      return concat(name, "_step<PassTile, Lengths, ", ints(std::span(side.order).first(request_.axes + 1)),
                    ", ", sweep.batch, ", ", places, ">(", access, ", ", roots(2 * half, half / 2 + 1), ")");
    };
    if (sweep.role == Role::preprocess) return call("preprocess", request_.input, "load");
    if (sweep.role == Role::post_and_preprocess)
      return call("post_and_preprocess", request_.middle, between());
    const std::string finish =
        pass_.is_bluestein() ? concat("load_dechirped(tile, ", chirp(half), ")") : "tile";
    return call("postprocess", request_.output,
                concat("[&](auto tile) GK_LAMBDA { return ", finish, "; }, store"));
  }

  /// What a sweep does between its read and its write.
  void add_arithmetic(int i, std::vector<std::string>& stages) {
    const fft::Sweep& sweep = tiling_.sweeps[i];
    const Digit& digit = tiling_.digits[sweep.digit];
    const auto twiddle_if = [&](Role role) {
      if ((sweep.role == role || sweep.role == Role::pivot) && digit.input_weight > 1)
        stages.push_back(twiddle(digit));
    };
    twiddle_if(Role::backward);
    if (sweep.role != Role::copy) stages.emplace_back("Butterfly{}");
    if (sweep.is_turn()) {
      stages.push_back(request_.turn == fft::Turn::none
                           ? filter(i)
                           : concat("hand_on<Lengths, ", positions(fft::Tiling::weight_at_turn(sweep)), ">(",
                                    between(), ")"));
      stages.emplace_back("Butterfly{}");
    }
    twiddle_if(Role::forward);
  }

  std::string step(int i) {
    const fft::Sweep& sweep = tiling_.sweeps[i];
    if (sweep.role > Role::copy) return real_step(i);
    const bool first = i == 0;
    const bool last = i + 1 == tiling_.sweeps.size();
    const std::string before = positions(tiling_.weight_at(i, true));
    const std::string after = positions(tiling_.weight_at(i, false));
    const auto twiddle_lines = [&](const std::string& places, int64_t order) {
      return concat("twiddle_lines<", places, ">(", computed_roots(order), ")");
    };
    std::vector<std::string> stages{first ? concat("read_with<Lengths, ", before, ">(load)") : "ReadTile{}"};
    if (first && pass_.twiddles_before > 0) stages.push_back(twiddle_lines(before, pass_.twiddles_before));
    add_arithmetic(i, stages);
    if (last && pass_.twiddles_after > 0) {
      // Bluestein's result is still conjugated here.
      if (pass_.is_bluestein()) stages.emplace_back("Conjugate{}");
      stages.push_back(twiddle_lines(after, pass_.twiddles_after));
      if (pass_.is_bluestein()) stages.emplace_back("Conjugate{}");
    }
    stages.push_back(last ? concat("write_with<Lengths, ", after, ">(store)") : "WriteTile{}");
    return concat("sweep<PassTile, ", sweep.digit, ", ", ints(tiling_.orders[i]), ", ", sweep.batch,
                  ", Reach::", sweep.cluster_wide ? "cluster" : "block", ">(", join(stages), ")");
  }

  const fft::Pass& pass_;
  const fft::TileRequest& request_;
  const fft::Tiling& tiling_;
  std::span<const program::Expression> expressions_;
  std::string lambdas_;
  KernelSource& source_;
  std::vector<TableSpec>& tables_;
};

std::string includes_for(std::span<const fft::Pass> passes) {
  const auto is_real = [](const fft::Pass& pass) {
    return pass.request.preprocess || pass.request.postprocess || pass.request.turn == fft::Turn::spectrum;
  };
  const auto is_fused = [](const fft::Pass& pass) {
    return pass.input.fusion || pass.output.fusion || pass.middle.fusion;
  };
  std::vector<std::string_view> files{std::ranges::any_of(passes, is_real) ? "fft/real_steps" : "fft/pass"};
  if (std::ranges::any_of(passes, is_fused)) files.emplace_back("pointwise/expression");
  if (passes.back().folds()) files.emplace_back("fft/folding");
  if (passes.size() > 1) files.emplace_back("fft/tickets");
  std::string text;
  for (const std::string_view file : files) text += concat("#include \"kernels/", file, ".cuh\"\n");
  return text + "using namespace gk::kernels;\n";
}

std::string arguments_type(const fft::Pass& pass) {
  return concat("PassArguments<", pass.line_axes.size(), ">");
}

std::string kernel_head(const fft::Tiling& tiling) {
  return concat("GK_KERNEL(", tiling.threads, ", ", tiling.resident, ", Arguments) {\n");
}

}  // namespace

int width_of(const program::Expression& expression, const fft::Side& side) {
  return is_complex(side.operand.dtype) && !is_complex(given_type(expression).value_or(expression.dtype()))
             ? 2
             : 1;
}

KernelSource pass_source(const fft::Pass& pass, const program::Chain& chain) {
  KernelSource source;
  std::string body = PassWriter(pass, chain, source)
                         .write(pass.folds() ? "share_of_a_row<PassTile>(pass)" : "PassTile::share_of(pass)");
  if (pass.folds()) {
    body = concat("  using Fold = ",
                  fold_type(*chain.reduction, chain.expressions[pass.output.fusion.expression].dtype()),
                  ";\n  auto state = Fold::neutral();\n", body,
                  "  finish_fold<Fold, PassTile>(share, state);\n");
  }
  source.text = concat(
      includes_for({&pass, 1}), source.words.declaration(arguments_type(pass)), kernel_head(pass.tiling),
      "  await_earlier_kernels(arguments.overlaps != 0);\n  const auto& pass = arguments;\n", body, "}\n");
  return source;
}

KernelSource shared_source(std::span<const fft::Pass> passes, const program::Chain& chain) {
  KernelSource source;
  const int threads = passes[0].tiling.threads;
  std::string members = concat("  TicketArguments<", passes.size(), "> tickets;\n");
  std::string body = concat("  const Ticket ticket = take_ticket<", threads, ">(arguments.tickets);\n");
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const fft::Pass& pass = passes[i];
    members += concat("  ", arguments_type(pass), " pass", i, ";\n");
    const std::string share =
        concat("share_of<PassTile, ", i, ", ", pass.input.operand.slot == fft::Slot::piece_scratch, ", ",
               pass.output.operand.slot == fft::Slot::piece_scratch, ">(ticket, arguments.tickets, pass)");
    body += concat("  if (ticket.pass == ", i, ") {\n  const auto& pass = arguments.pass", i, ";\n",
                   PassWriter(pass, chain, source).write(share), "  return hand_in<", threads, ", ", i,
                   ">(ticket, arguments.tickets);\n  }\n");
  }
  source.text = concat(includes_for(passes), "struct Passes {\n", members, "};\n",
                       source.words.declaration("Passes"), kernel_head(passes[0].tiling), body, "}\n");
  return source;
}

std::vector<std::string> texts_of(const fft::PassPlan& plan, const program::Chain& chain) {
  std::vector<std::string> texts;
  for (const fft::Pass& pass : plan.passes) {
    if (pass.request.blocking != fft::Blocking::at_once) texts.push_back(pass_source(pass, chain).text);
  }
  for (const fft::L2Blocking& blocking : plan.blockings) {
    if (!blocking.leads.empty())
      texts.push_back(
          shared_source(std::span(plan.passes).subspan(blocking.begin, blocking.end - blocking.begin), chain)
              .text);
  }
  return texts;
}

std::string clear_source() {
  return concat("#include \"kernels/fft/tickets.cuh\"\nusing namespace gk::kernels;\nGK_KERNEL(",
                kCopyThreads, ", 1, ClearArguments) {\n  clear_counts<", kCopyThreads, ">(arguments);\n}\n");
}

std::string copy_source(int64_t element_bytes, bool wide) {
  return concat("#include \"kernels/pointwise/copy.cuh\"\nusing namespace gk::kernels;\nGK_KERNEL(",
                kCopyThreads, ", 1, CopyArguments) {\n", "  copy_elements<Opaque<", element_bytes, ">, ",
                wide ? "Int64" : "unsigned", ", ", kCopyThreads, ">(arguments);\n}\n");
}

std::string chirp_source() {
  return concat("#include \"kernels/fft/chirp_tables.cuh\"\nusing namespace gk::kernels;\nGK_KERNEL(",
                kCopyThreads, ", 1, ChirpArguments) {\n  fill_chirp<", kCopyThreads, ">(arguments);\n}\n");
}

}  // namespace gk::cuda
