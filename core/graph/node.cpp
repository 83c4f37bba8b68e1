#include "core/graph/node.hpp"

#include <algorithm>
#include <utility>

namespace gk::program {
namespace {

DType stated_type(const Node& node, Operands /*operands*/) { return node.dtype; }

DType first_type(const Node& /*node*/, Operands operands) { return operands[0]->dtype; }

DType operation_type(const Node& node, Operands operands) {
  return result_type(node.operation, operands.back()->dtype);
}

DType reduction_type(const Node& node, Operands operands) {
  return gives_positions(node.reduction) ? DType::int64 : operands[0]->dtype;
}

DType sorted_type(const Node& node, Operands operands) {
  return node.number == 1 ? DType::int64 : operands[0]->dtype;
}

DType transform_type(const Node& node, Operands /*operands*/) { return node.transform.output.dtype; }

Extents stated_shape(const Node& node, Operands /*operands*/) { return node.shape; }

Extents first_shape(const Node& /*node*/, Operands operands) { return operands[0]->shape; }

Extents last_shape(const Node& /*node*/, Operands operands) { return operands.back()->shape; }

Extents reshaped_shape(const Node& node, Operands operands) {
  const Node& source = *operands[0];
  if (make_layout(source.dtype, node.shape).count() != count_of(source.shape)) {
    reject("cannot reshape an array of shape ", to_string(source.shape), " into shape ",
           to_string(node.shape), ".");
  }
  return node.shape;
}

Extents joined_shape(const Node& node, Operands operands) {
  Extents shape = operands[0]->shape;
  for (const Node* part : operands.subspan(1))
    shape[node.number] = checked_product(shape[node.number] + part->shape[node.number], 1);
  return shape;
}

Extents reduced_shape(const Node& node, Operands operands) {
  const Extents& source = operands[0]->shape;
  return {source.begin(), source.begin() + static_cast<std::ptrdiff_t>(node.number)};
}

Extents transformed_shape(const Node& node, Operands /*operands*/) { return node.transform.output.shape; }

// In the order of Node::Kind.
constexpr std::array<KindInfo, 13> kKinds{{
    {"input", Role::leaf, 0, 0, stated_type, stated_shape},
    {"constant", Role::leaf, 0, 0, stated_type, stated_shape},
    {"index", Role::generator, 0, 0, stated_type, stated_shape},
    {"operation", Role::pointwise, 1, 3, operation_type, first_shape},
    {"cast", Role::pointwise, 1, 1, stated_type, first_shape},
    {"view", Role::rearrangement, 1, 1 + kMaxRank, first_type, stated_shape},
    {"reshape", Role::rearrangement, 1, 1, first_type, reshaped_shape},
    {"concatenate", Role::statement, 2, kMaxNodes, first_type, joined_shape},
    {"reduce", Role::statement, 1, 1, reduction_type, reduced_shape},
    {"transform", Role::statement, 1, 1, transform_type, transformed_shape},
    {"scan", Role::statement, 1, 1, first_type, first_shape},
    {"sort", Role::statement, 1, 1, sorted_type, first_shape},
    {"scatter", Role::statement, 2, 2 + kMaxRank, first_type, last_shape},
}};

}  // namespace

const KindInfo& info_of(Node::Kind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }

std::vector<int> Convolution::axes() const {
  std::vector<int> axes;
  for (std::size_t axis = 0; axis < firsts.size(); ++axis) {
    if (firsts[axis]) axes.push_back(static_cast<int>(axis));
  }
  return axes;
}

Role Node::role() const { return info_of(kind).role; }

std::optional<Extents> Node::roll_of(const Extents& source) const {
  if (kind != Kind::view || rules.empty() || shape != source) return std::nullopt;
  Extents distances;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t start = map[axis].offset;
    if (map[axis] != along(shape.size(), axis, start) ||
        rules[axis] != AxisRule{start == 0 ? Edge::zero : Edge::wrap})
      return std::nullopt;
    distances.push_back(-start);
  }
  return distances;
}

Extents Node::signature() const {
  Extents numbers;
  const auto add = [&](auto... values) { (numbers.push_back(static_cast<int64_t>(values)), ...); };
  const auto add_list = [&](const auto& values) {
    add(values.size());
    numbers.insert(numbers.end(), values.begin(), values.end());
  };
  add(kind, dtype, number, operation, reduction, map.size(), rules.size());
  add_list(shape);
  add_list(operands);
  for (const Affine& index : map) {
    add(index.offset);
    add_list(index.strides);
  }
  for (const AxisRule& rule : rules) add(rule.edge, rule.repeats, rule.offset);
  if (kind != Kind::transform) return numbers;
  const fft::Request& request = transform.request;
  add(request.kind, request.norm, request.type, request.orthogonalize, request.measure);
  add_list(request.axes);
  add_list(request.lengths);
  return numbers;
}

}  // namespace gk::program
