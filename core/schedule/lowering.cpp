#include "core/schedule/lowering.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "core/schedule/map_merging.hpp"
#include "core/schedule/partition.hpp"

namespace gk::program {
namespace {

using Kind = Node::Kind;

constexpr int64_t kTemporaryAlignment = 64;

bool is_dense(const Access& access, const Extents& shape) {
  return access.guards.empty() &&
         reshaped(access.address, shape, {count_of(shape)}) == Affine{0, {count_of(shape) > 1 ? 1 : 0}};
}

fft::Operand operand_of(const Access& access, DType dtype) {
  return {static_cast<fft::Slot>(access.array), access.address.offset * size_of(access.dtype), dtype};
}

fft::Fusion add_fusion(Chain& chain, Expression expression) {
  const Expression simple = expression.simplified();
  const auto rank = static_cast<int>(simple.shape.size());
  fft::Fusion fusion{static_cast<int>(chain.expressions.size()), 3 * (rank - 1)};
  for (const Access* access : simple.accesses())
    fusion.work += (1 + rank) * (1 + static_cast<int>(access->guards.size())) +
                   static_cast<int>(access->address.shifts.size());
  for (const Term& term : simple.terms) {
    fusion.work += term.kind == Term::Kind::operation || term.kind == Term::Kind::position ? 4 : 0;
    fusion.reads += term.kind == Term::Kind::read ? 1 : 0;
    if (term.kind == Term::Kind::read && term.access.address.strides[0] == 0) {
      const Interval range = range_of(term.access.address, simple.shape);
      fusion.shared_bytes += (range.most - range.least) * size_of(term.dtype);
    }
    for (const Expression& earlier : chain.expressions)
      fusion.reads_the_chain |= earlier.destination && earlier.destination->array == term.access.array;
  }
  chain.expressions.push_back(std::move(expression));
  return fusion;
}

/// Lets a transform pass over the lines that a guard on its destination drops.
void mark_unwanted(const Access& destination, const Node& node, fft::Transform& transform) {
  const Extents strides = c_order(node.shape).strides;
  for (const Guard& guard : destination.guards) {
    for (std::size_t d = 0; d < strides.size(); ++d) {
      if (guard.index != along(strides.size(), d, guard.index.offset)) continue;
      for (fft::Axis& axis : transform.axes) {
        if (axis.output_stride != strides[d] || axis.output_extent() != node.shape[d]) continue;
        axis.unwanted_before = std::max(axis.unwanted_before, -guard.index.offset);
        axis.unwanted_after = std::max(axis.unwanted_after, node.shape[d] + guard.index.offset - guard.limit);
      }
    }
  }
}

/// Whether a transform is along the last axes, and `row` counts through the others, of which there are
/// `rows`.
bool counts_the_batch(const Affine& row, int64_t rows, const Node& transform) {
  const std::vector<int>& axes = transform.transform.request.axes;
  const Extents batch(transform.shape.begin(), transform.shape.end() - std::ssize(axes));
  const Extents strides = c_order(batch).strides;
  for (std::size_t axis = 0; axis < row.strides.size(); ++axis) {
    if (transform.shape[axis] > 1 && row.strides[axis] != (axis < batch.size() ? strides[axis] : 0))
      return false;
  }
  return row.offset == 0 && row.shifts.empty() && count_of(batch) == rows &&
         std::ranges::all_of(axes, [&](int axis) { return axis >= std::ssize(batch); });
}

class Lowering {
 public:
  Lowering(const Graph& graph, std::span<const Value> outputs, const Bindings& bindings, bool fuses)
      : graph_(graph),
        outputs_(outputs),
        bindings_(bindings),
        fuses_(fuses),
        places_(partition(graph, outputs, fuses)),
        homes_(graph.size()) {}

  Lowered run() {
    std::vector<bool> written(outputs_.size());
    for (Value value = 0; value < graph_.size(); ++value) {
      const Node& node = graph_[value];
      const Placement& place = places_[value];
      if (!place.is_live || !place.is_stored || place.is_absorbed || count_of(node.shape) == 0) continue;
      if (node.kind == Kind::input) {
        homes_[value] = given_array(node.number, bindings_.inputs[node.number]);
      } else if (node.kind == Kind::constant) {
        homes_[value] = given_array(bindings_.inputs.size() + outputs_.size() + node.number,
                                    bindings_.constants[node.number]);
      } else {
        const auto output =
            static_cast<std::size_t>(std::find(outputs_.begin(), outputs_.end(), value) - outputs_.begin());
        const bool must_be_dense =
            node.kind == Kind::reduce || node.kind == Kind::scan || node.kind == Kind::sort;
        const bool direct = place.is_output && (!must_be_dense || is_dense(output_array(output), node.shape));
        if (direct && can_wait(value)) continue;
        if (direct) written[output] = true;
        store(value, direct ? output_array(output) : temporary(node.dtype, node.shape));
      }
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (!written[i] && count_of(graph_[outputs_[i]].shape) > 0)
        add_map(expression_of(outputs_[i]), output_array(i));
    }
    lowered_.statements = merge_maps(std::move(lowered_.statements), static_cast<int>(bindings_.size()));
    return std::move(lowered_);
  }

 private:
  /// An output that nothing reads, and that keeps no temporary alive, goes last. There it can share a launch
  /// with the others, and may overwrite an input.
  [[nodiscard]] bool can_wait(Value output) const {
    if (!places_[output].users.empty() || graph_[output].role() == Role::statement) return false;
    std::set<Value> reached{output};
    for (auto value = reached.end(); value != reached.begin();) {
      const Node& node = graph_[*--value];
      if (*value == output || !places_[*value].is_stored) {
        reached.insert(node.operands.begin(), node.operands.end());
      } else if (node.role() != Role::leaf) {
        return false;
      }
    }
    return true;
  }

  Access given_array(std::size_t number, const Binding& binding) {
    if (binding.by_value) scalars_.push_back(static_cast<int>(number));
    return {
        static_cast<int>(number), binding.layout.dtype, {0, binding.layout.strides}, {}, binding.alignment};
  }

  Access output_array(std::size_t i) {
    return given_array(bindings_.inputs.size() + i, bindings_.outputs[i]);
  }

  Access temporary(DType dtype, const Extents& shape) {
    lowered_.temporary_bytes.push_back(count_of(shape) * size_of(dtype));
    return {static_cast<int>(bindings_.size() + lowered_.temporary_bytes.size() - 1),
            dtype,
            c_order(shape),
            {},
            kTemporaryAlignment};
  }

  /// The value as an expression of what is in memory. `given` becomes a term of that kind.
  Expression expression_of(Value value, Value given = kNoValue) {
    Expression expression{graph_[value].shape};
    std::map<Value, int> known;
    add_terms(value, given, expression, known);
    return expression;
  }

  int add_terms(Value value, Value given, Expression& expression, std::map<Value, int>& known) {
    if (const auto found = known.find(value); found != known.end()) return found->second;
    const Node& node = graph_[value];
    std::vector<Term>& terms = expression.terms;
    if (value == given) {
      terms.push_back({Term::Kind::given, node.dtype});
    } else if (const std::optional<Access>& home = homes_[value]) {
      const bool is_scalar = std::count(scalars_.begin(), scalars_.end(), home->array) > 0;
      terms.push_back(
          {is_scalar ? Term::Kind::scalar : Term::Kind::read, node.dtype, {}, Operation::none, *home});
    } else if (node.kind == Kind::index) {
      terms.push_back({Term::Kind::index, node.dtype, {}, Operation::none, {-1, node.dtype, {0, {1}}}});
    } else if (node.is_pointwise()) {
      Term term{
          node.kind == Kind::cast ? Term::Kind::cast : Term::Kind::operation, node.dtype, {}, node.operation};
      for (const Value operand : node.operands)
        term.operands.push_back(add_terms(operand, given, expression, known));
      terms.push_back(std::move(term));
    } else {
      return known[value] = expression.include(rearranged(node)).back();
    }
    return known[value] = static_cast<int>(terms.size()) - 1;
  }

  std::vector<Expression> expressions_of(std::span<const Value> values) {
    std::vector<Expression> expressions;
    for (const Value value : values) expressions.push_back(expression_of(value));
    return expressions;
  }

  Expression rearranged(const Node& node) {
    Expression expression = expression_of(node.operands[0]);
    if (node.kind == Kind::view) {
      const std::vector<Expression> offsets = expressions_of(std::span(node.operands).subspan(1));
      std::vector<Guard> guards = expression.reindex(node.map, node.shape, node.rules, offsets);
      if (!guards.empty() && expression.terms.back().kind != Term::Kind::read) {
        const Access outside{-1, node.dtype, {0, Extents(node.shape.size())}, std::move(guards)};
        expression.terms.push_back({Term::Kind::mask,
                                    node.dtype,
                                    {static_cast<int>(expression.terms.size()) - 1},
                                    Operation::none,
                                    outside});
      }
    } else if (!expression.reshape(node.shape)) {
      expression = in_memory(std::move(expression));
      expression.reshape(node.shape);
    }
    return expression;
  }

  /// A read of the expression's values, from a dense temporary.
  Expression in_memory(Expression expression) {
    const Access copy = temporary(expression.dtype(), expression.shape);
    Expression read{expression.shape, {{Term::Kind::read, copy.dtype, {}, Operation::none, copy}}};
    add_map(std::move(expression), copy);
    return read;
  }

  void store(Value value, const Access& destination) {
    const Node& node = graph_[value];
    if (node.kind == Kind::concatenate) {
      add_concatenation(node, destination);
    } else if (node.kind == Kind::reduce) {
      if (places_[value].follows == kNoValue || !add_folding(value, destination))
        add_reduction(node, destination);
    } else if (node.kind == Kind::transform) {
      add_transform(value, destination, std::nullopt);
    } else if (node.kind == Kind::scan) {
      const Extents strides = c_order(node.shape).strides;
      add_statement(Scan{node.reduction, expression_of(node.operands[0]).simplified(), destination.array,
                         node.shape[node.number], strides[node.number]});
    } else if (node.kind == Kind::sort) {
      add_statement(Sort{expression_of(node.operands[0]).simplified(), destination.array, node.shape.back(),
                         node.number == 1});
    } else if (node.kind == Kind::scatter) {
      add_scatter(value, destination);
    } else if (places_[value].follows == kNoValue || !add_following(value, destination)) {
      add_map(expression_of(value), destination);
    }
    homes_[value] = destination;
  }

  void add_statement(Statement statement) { lowered_.statements.push_back(std::move(statement)); }

  void add_map(Expression expression, const Access& destination) {
    expression.destination = destination;
    add_statement(Map{std::move(expression)});
  }

  void add_scatter(Value value, const Access& destination) {
    const Node& node = graph_[value];
    const std::vector<Expression> parts =
        expressions_of(std::span(node.operands).first(node.operands.size() - 1));
    if (!bindings_.in_place || !places_[value].is_output)
      add_map(expression_of(node.operands.back()), destination);
    Expression expression{.shape = node.shape, .destination = destination};
    expression.reindex(node.map, parts[0].shape, node.rules, std::span(parts).subspan(1));
    const int result = expression.include(parts[0]).back();
    if (result + 1 != std::ssize(expression.terms))
      expression.terms.push_back({Term::Kind::cast, node.dtype, {result}});
    expression.scatter = node.operation == Operation::add ? Scatter::adds : Scatter::assigns;
    add_statement(Map{std::move(expression)});
  }

  void add_concatenation(const Node& node, Access destination) {
    for (const Value part : node.operands) {
      if (places_[part].is_absorbed) {
        add_concatenation(graph_[part], destination);
      } else {
        add_map(expression_of(part), destination);
      }
      destination.address.offset +=
          graph_[part].shape[node.number] * destination.address.strides[node.number];
    }
  }

  void add_reduction(const Node& node, const Access& destination) {
    Reduce reduce{node.reduction, expression_of(node.operands[0]), destination.array, count_of(node.shape)};
    const Extents shape = reduce.expression.shape;
    reduce.length = count_of(shape) / reduce.rows;
    // The array that is broadcast least decides which way the threads run.
    Extents strides = c_order(shape).strides;
    auto fewest = std::ssize(shape) + 1;
    for (const Access* access : std::as_const(reduce.expression).accesses()) {
      const auto zeros = std::count(access->address.strides.begin(), access->address.strides.end(), 0);
      if (access->array >= 0 && zeros < fewest)
        std::tie(fewest, strides) = std::pair(zeros, access->address.strides);
    }
    int64_t smallest = kMaxBytes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1 || strides[axis] == 0 || std::abs(strides[axis]) > smallest) continue;
      smallest = std::abs(strides[axis]);
      reduce.rows_are_runs = axis >= node.number;
    }
    if (!gives_positions(node.reduction)) reduce.expression.sort_axes(node.number, strides);
    reduce.expression = reduce.expression.simplified();
    add_statement(std::move(reduce));
  }

  /// Takes an expression over `behind` back through the views to the transform there, and sets `behind` to
  /// that. False if they cannot be undone.
  bool undo_views(Expression& expression, Value& behind) const {
    bool undone = true;
    for (; graph_[behind].kind != Kind::transform; behind = graph_[behind].operands[0]) {
      const Node& node = graph_[behind];
      const Extents& source = graph_[node.operands[0]].shape;
      if (!undone || node.kind == Kind::reshape) {
        undone = undone && expression.reshape(source);
      } else if (node.rules.empty()) {
        expression.reindex(*inverted(node.map, node.shape, source), source);
      } else {
        IndexMap back = node.map;
        for (Affine& index : back) index.offset = -index.offset;
        expression.reindex(std::move(back), source, node.rules, {});
      }
    }
    return undone;
  }

  /// Stores `value` from within the transform that it follows. If the views between them cannot be undone,
  /// this stores only the transform, and returns false.
  bool add_following(Value value, const Access& destination) {
    Value behind = places_[value].follows;
    Expression expression = expression_of(value, behind);
    expression.destination = destination;
    const bool undone = undo_views(expression, behind);
    const Node& node = graph_[behind];
    if (!undone) {
      store(behind, temporary(node.dtype, node.shape));
      return false;
    }
    expression.only_handed_on = is_private(value);
    const bool is_roomy = destination.dtype == node.dtype && is_dense(*expression.destination, node.shape);
    Access work = is_roomy ? destination : temporary(node.dtype, node.shape);
    work.address = c_order(node.shape);
    add_transform(behind, work, std::move(expression));
    return true;
  }

  /// The same for a reduction, which must be of everything, or of each of a batch of transforms.
  bool add_folding(Value value, Access destination) {
    const Node& reduction = graph_[value];
    Value behind = places_[value].follows;
    Expression expression = expression_of(reduction.operands[0], behind);
    const int64_t rows = count_of(reduction.shape);
    destination.address = c_order(expression.shape);
    std::fill_n(destination.address.strides.begin(), reduction.number, 0);
    expression.destination = destination;
    // The row of each element goes through the views too, to see whether they leave it alone.
    Affine row = c_order(reduction.shape);
    row.strides.resize(expression.shape.size());
    expression.side_outputs = {{0, {destination.array, destination.dtype, row}}};
    const bool undone = undo_views(expression, behind);
    row = std::exchange(expression.side_outputs, {})[0].destination.address;
    const Node& node = graph_[behind];
    const Access work = temporary(node.dtype, node.shape);
    if (!undone || (rows > 1 && !counts_the_batch(row, rows, node))) {
      store(behind, work);
      return false;
    }
    add_transform(behind, work, std::move(expression));
    auto& chain = std::get<Chain>(lowered_.statements.back());
    chain.reduction = reduction.reduction;
    chain.links.back().store.rows = rows;
    chain.links.back().store.row_bytes = count_of(node.shape) / rows * size_of(node.dtype);
    return true;
  }

  [[nodiscard]] bool is_private(Value value) const {
    const Node& node = graph_[value];
    return !places_[value].is_output && places_[value].users.size() == 1 &&
           (node.role() != Role::leaf ||
            (node.kind == Kind::input && bindings_.inputs[node.number].may_destroy));
  }

  void add_transform(Value value, const Access& output, std::optional<Expression> store) {
    const Node& node = graph_[value];
    const Value operand = node.operands[0];
    fft::CheckedRequest checked = node.transform;
    Expression load = expression_of(operand);
    const bool loads_fused = fuses_ && (checked.request.kind < fft::Kind::dct || !is_complex(node.dtype));
    if (load.plain_read() == nullptr && !loads_fused) load = in_memory(std::move(load));
    const Access* plain = load.plain_read();
    if (plain == nullptr && !is_complex(load.dtype()) && load.dtype() != working_type(load.dtype()))
      load.terms.push_back(
          {Term::Kind::cast, working_type(load.dtype()), {static_cast<int>(load.terms.size()) - 1}});
    const Access input =
        plain != nullptr ? *plain : Access{0, load.dtype(), c_order(load.shape), {}, kTemporaryAlignment};

    checked.request.overwrite_input = homes_[operand] && is_private(operand) && plain != nullptr;
    fft::Transform transform = fft::lower(checked, {input.dtype, load.shape, input.address.strides},
                                          {node.dtype, node.shape, output.address.strides});
    transform.input = operand_of(input, transform.input.dtype);
    transform.output = operand_of(output, transform.output.dtype);
    transform.pairs_aligned =
        std::min(input.alignment, output.alignment) >= size_of(transform.complex_type());
    transform.in_place = bindings_.in_place && places_[value].is_output;
    transform.may_destroy_input = transform.may_destroy_input || transform.in_place;

    Chain& chain = chain_for(homes_[operand] && plain != nullptr ? operand : kNoValue);
    chain.measure = chain.measure || checked.request.measure;
    if (plain == nullptr) transform.load = add_fusion(chain, std::move(load));
    if (store) {
      mark_unwanted(*store->destination, node, transform);
      transform.store = add_fusion(chain, *std::move(store));
    }
    chain.links.push_back(std::move(transform));
    chained_ = value;
  }

  /// The last statement, if it is a chain that ends in `operand`; otherwise a new chain.
  Chain& chain_for(Value operand) {
    std::vector<Statement>& statements = lowered_.statements;
    Chain* chain = fuses_ && operand != kNoValue && !statements.empty()
                       ? std::get_if<Chain>(&statements.back())
                       : nullptr;
    if (chain != nullptr && !chain->reduction && is_dense(*homes_[operand], graph_[operand].shape) &&
        graph_[operand].shape == graph_[chained_].shape) {
      fft::Fusion& store = chain->links.back().store;
      if (!store && operand == chained_ && chain->links.back().output.dtype == graph_[operand].dtype) {
        const Node& node = graph_[operand];
        store = add_fusion(
            *chain, {node.shape, {{Term::Kind::given, node.dtype}}, homes_[operand], is_private(operand)});
      }
      const Access* last = store ? &*chain->expressions[store.expression].destination : nullptr;
      if (last != nullptr && last->array == homes_[operand]->array && is_dense(*last, graph_[operand].shape))
        return *chain;
    }
    return std::get<Chain>(statements.emplace_back(Chain{}));
  }

  const Graph& graph_;
  std::span<const Value> outputs_;
  const Bindings& bindings_;
  bool fuses_;
  std::vector<Placement> places_;
  std::vector<std::optional<Access>> homes_;
  std::vector<int> scalars_;
  Value chained_ = kNoValue;  // The transform that was added last.
  Lowered lowered_;
};

}  // namespace

Lowered lower(const Graph& graph, std::span<const Value> outputs, const Bindings& bindings, bool fuses) {
  return Lowering(graph, outputs, bindings, fuses).run();
}

}  // namespace gk::program
