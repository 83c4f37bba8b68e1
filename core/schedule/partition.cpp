#include "core/schedule/partition.hpp"

#include <algorithm>
#include <set>

namespace gk::program {
namespace {

using Kind = Node::Kind;

// Bounds a kernel's arguments and compile time, and the depth of recursion over an expression.
constexpr int kMostTerms = 160;
constexpr Value kSeveral = -2;

/// A DCT or DST of complex values takes their parts as two arrays, which an expression does not have.
bool takes_expressions(const Node& node) {
  return node.transform.request.kind < fft::Kind::dct || !is_complex(node.dtype);
}

/// Instructions for each element, roughly.
double work_of(const Node& node, DType operand) {
  if (node.kind != Kind::operation) return 0;
  const Operation operation = node.operation;
  const bool is_function =
      (operation >= Operation::divide && operation <= Operation::pow) || operation == Operation::atan2 ||
      operation == Operation::hypot || (operation >= Operation::sqrt && operation != Operation::complex) ||
      (is_complex(operand) && (operation == Operation::abs || operation == Operation::sign));
  return (is_function ? 20 : 1) * (is_complex(operand) ? 3 : 1);
}

/// Whether it pays to store a value that takes `work` for each element, and that a view reads `extra` more
/// times than it has elements. On a GPU light work hides behind memory, and a launch is worth much of it.
bool repays_storing(double work, double extra, bool fuses) {
  return fuses ? work >= 20 && work * extra >= 3e7 : work >= 1 && work * extra >= 2e4;
}

class Partition {
 public:
  Partition(const Graph& graph, std::span<const Value> outputs)
      : graph_(graph), places_(graph.size()), owners_(graph.size(), kNoValue) {
    for (const Value output : outputs) places_[output].is_live = places_[output].is_output = true;
    for (Value value = graph.size(); value-- > 0;) {
      if (!places_[value].is_live || count_of(graph[value].shape) == 0) continue;
      for (const Value operand : graph[value].operands) {
        places_[operand].is_live = true;
        places_[operand].users.push_back(value);
      }
    }
  }

  std::vector<Placement> run(bool fuses) {
    assign_owners(store_what_must_be(fuses));
    for (Value value = 0; value < graph_.size() && fuses; ++value) {
      const Node& node = graph_[value];
      if (!places_[value].is_live || !places_[value].is_stored || count_of(node.shape) == 0) continue;
      if (node.is_pointwise() || node.is_rearrangement()) {
        follow_a_transform(value, value);
      } else if (node.kind == Kind::reduce) {
        fold_in_a_transform(value);
      } else if (node.kind == Kind::transform) {
        // Work between two transforms goes with the first, which lets the two share a pass.
        const Value operand = node.operands[0];
        if (!places_[operand].is_stored && places_[operand].users.size() == 1)
          follow_a_transform(operand, value);
      }
    }
    return std::move(places_);
  }

 private:
  /// Whether a view gets its size by reading elements again, and not from zeros.
  static bool spreads(const Node& view) {
    const auto walks = [](const Affine& index) {
      return std::ranges::count_if(index.strides, [](int64_t stride) { return stride != 0; });
    };
    std::ptrdiff_t walkers = 0;
    for (const Affine& index : view.map) walkers += walks(index);
    return !view.rules.empty() || walkers < std::ssize(view.shape) || view.shape.size() > view.map.size();
  }

  /// Returns for each value whether working it out twice costs more than storing it.
  std::vector<bool> store_what_must_be(bool fuses) {
    std::vector<bool> costly(graph_.size());
    std::vector<int> terms(graph_.size());
    // Within pointwise work a value is worked out once, however often it is used. These are the values in
    // each.
    std::vector<std::vector<Value>> parts(graph_.size());
    std::vector<double> reads(graph_.size());
    std::vector<double> work(graph_.size());
    for (Value value = 0; value < graph_.size(); ++value) {
      const Node& node = graph_[value];
      Placement& place = places_[value];
      if (!place.is_live) continue;
      const auto count = static_cast<double>(count_of(node.shape));
      terms[value] = 1 + static_cast<int>(node.rules.size() - std::ranges::count(node.rules, AxisRule{}));
      if (node.is_pointwise()) work[value] = work_of(node, graph_[node.operands.back()].dtype);
      for (const Value operand : std::set(node.operands.begin(), node.operands.end())) {
        work[value] += work[operand];
        terms[value] += terms[operand];
        reads[value] += std::min(count, reads[operand]);
        costly[value] = costly[value] || costly[operand];
      }
      if (node.is_pointwise()) {
        std::set<Value> distinct{value};
        for (const Value operand : node.operands) {
          distinct.insert(operand);
          distinct.insert(parts[operand].begin(), parts[operand].end());
        }
        parts[value].assign(distinct.begin(), distinct.end());
        terms[value] = 0;
        for (const Value part : distinct) terms[value] += parts[part].empty() ? terms[part] : 1;
      }
      const auto user_is = [&](auto test) {
        return std::any_of(place.users.begin(), place.users.end(),
                           [&](Value user) { return test(graph_[user]); });
      };
      const bool is_light = node.role() != Role::leaf && node.role() != Role::statement;
      const bool is_spread = user_is([&](const Node& user) {
        const auto extra = static_cast<double>(count_of(user.shape)) - count;
        return user.kind == Kind::view && spreads(user) && extra >= count &&
               repays_storing(work[value], extra, fuses);
      });
      const bool must_be_read = user_is([&](const Node& user) {
        return user.kind == Kind::transform && !(fuses && takes_expressions(user));
      });
      // A selection network shares its few values widely, and cutting it would store them all.
      const bool only_selects = !user_is([](const Node& user) {
        return user.operation != Operation::minimum && user.operation != Operation::maximum;
      });
      const bool is_long = terms[value] > kMostTerms / (only_selects ? 2 : 3);
      place.is_stored =
          place.is_output || !is_light || is_spread || is_long || (must_be_read && !node.is_rearrangement());
      place.is_absorbed = node.kind == Kind::concatenate && !place.is_output && place.users.size() == 1 &&
                          terms[value] <= kMostTerms && graph_[place.users[0]].kind == Kind::concatenate;
      costly[value] = costly[value] || reads[value] > 1.5 * count;
      if (!place.is_stored || place.is_absorbed) continue;
      terms[value] = 1;
      parts[value].clear();
      reads[value] = count;
      work[value] = 0;
      costly[value] = node.kind == Kind::transform;
    }
    return costly;
  }

  /// A value's owner is the one statement that works it out.
  void assign_owners(const std::vector<bool>& costly) {
    for (Value value = graph_.size(); value-- > 0;) {
      Value& owner = owners_[value];
      for (const Value user : places_[value].users) {
        const Value statement = places_[user].is_stored ? user : owners_[user];
        owner = owner == kNoValue || owner == statement ? statement : kSeveral;
      }
      if (owner == kSeveral && costly[value] && graph_[value].kind == Kind::operation)
        places_[value].is_stored = true;
    }
  }

  /// The transform that `value` is, or is a crop, flip, roll, permutation or reshape of, with no other user
  /// on the way.
  [[nodiscard]] Value transform_behind(Value value, Value top) const {
    for (;; value = graph_[value].operands[0]) {
      const Node& node = graph_[value];
      if (node.kind == Kind::transform)
        return !places_[value].is_output && takes_expressions(node) ? value : kNoValue;
      if (!node.is_rearrangement() || (value != top && places_[value].is_stored) ||
          places_[node.operands[0]].users.size() > 1)
        return kNoValue;
      const Extents& source = graph_[node.operands[0]].shape;
      if (node.kind == Kind::view && !(node.rules.empty() ? inverted(node.map, node.shape, source).has_value()
                                                          : node.roll_of(source).has_value()))
        return kNoValue;
    }
  }

  /// What the expression of `top` reads through pointwise work alone, and what it reads by way of a view.
  void survey(Value value, Value top, bool moved, std::set<Value>& direct, std::set<Value>& indirect) const {
    const Node& node = graph_[value];
    const bool is_inside = value == top || !places_[value].is_stored;
    if (moved ? !indirect.insert(value).second : !direct.insert(value).second) return;
    if (!is_inside) return;
    for (const Value operand : node.operands)
      survey(operand, top, moved || !node.is_pointwise(), direct, indirect);
  }

  /// The value that `top` can follow, if only `statement` needs it, and the transform behind that.
  [[nodiscard]] std::pair<Value, Value> leader_of(Value top, Value statement) const {
    std::set<Value> direct;
    std::set<Value> indirect;
    survey(top, top, false, direct, indirect);
    std::pair latest(kNoValue, kNoValue);
    for (const Value value : direct) {
      if (indirect.contains(value) || (value != top && owners_[value] != statement)) continue;
      const Value transform = transform_behind(value, top);
      if (transform > latest.second) latest = {value, transform};
    }
    return latest;
  }

  void follow_a_transform(Value top, Value statement) {
    const auto [leader, transform] = leader_of(top, statement);
    if (transform == kNoValue) return;
    places_[top].follows = leader;
    places_[top].is_stored = true;
    places_[transform].is_absorbed = true;
  }

  void fold_in_a_transform(Value reduction) {
    // A shorter row would leave a block with little to do, since each tile must lie within one.
    constexpr int64_t kShortestRow = 256;
    const Value top = graph_[reduction].operands[0];
    const bool is_transform = graph_[top].kind == Kind::transform;
    if ((places_[top].is_stored && !is_transform) || places_[top].users.size() > 1 ||
        count_of(graph_[top].shape) < kShortestRow * count_of(graph_[reduction].shape))
      return;
    const auto [leader, transform] =
        is_transform ? std::pair(top, transform_behind(top, top)) : leader_of(top, reduction);
    if (transform == kNoValue || places_[transform].is_absorbed) return;
    places_[reduction].follows = leader;
    places_[transform].is_absorbed = true;
  }

  const Graph& graph_;
  std::vector<Placement> places_;
  std::vector<Value> owners_;
};

}  // namespace

std::vector<Placement> partition(const Graph& graph, std::span<const Value> outputs, bool fuses) {
  return Partition(graph, outputs).run(fuses);
}

}  // namespace gk::program
