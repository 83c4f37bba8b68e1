#include "core/runtime/out_of_core/slab.hpp"

#include <algorithm>

#include "core/graph/convolution.hpp"

namespace gk::out_of_core {
namespace {

using program::Affine;
using program::count_of;
using program::IndexMap;
using program::Operation;
using Kind = Node::Kind;

Box whole(const Extents& shape) { return {Extents(shape.size()), shape}; }

Box intersection(Box a, const Box& b) {
  for (std::size_t d = 0; d < a.shape.size(); ++d) {
    const int64_t end = std::min(a.start[d] + a.shape[d], b.start[d] + b.shape[d]);
    a.start[d] = std::max(a.start[d], b.start[d]);
    a.shape[d] = std::max<int64_t>(0, end - a.start[d]);
  }
  return a;
}

Box hull(Box a, const Box& b) {
  for (std::size_t d = 0; d < a.shape.size(); ++d) {
    const int64_t end = std::max(a.start[d] + a.shape[d], b.start[d] + b.shape[d]);
    a.start[d] = std::min(a.start[d], b.start[d]);
    a.shape[d] = end - a.start[d];
  }
  return a;
}

/// `index` as a function of the coordinates within the box.
Affine from_corner(Affine index, const Box& box) {
  for (std::size_t d = 0; d < box.start.size(); ++d) index.offset += index.strides[d] * box.start[d];
  return index;
}

program::AxisRule rule_of(const Node& view, std::size_t axis) {
  return view.rules.empty() ? program::AxisRule{} : view.rules[axis];
}

/// The places on one axis of its operand that a box of a view reads.
program::Interval reach_of(const Node& view, const Box& box, std::size_t axis, int64_t extent) {
  const program::Interval range = range_of(from_corner(view.map[axis], box), box.shape);
  const program::AxisRule rule = rule_of(view, axis);
  if (rule.offset > 0) return {0, extent - 1};
  if (rule.edge == program::Edge::zero) return range;
  return program::places_of(rule.edge, {range.least / rule.repeats, range.most / rule.repeats}, extent);
}

/// The part of a piece within a box. A run that goes backwards is copied forwards, and flipped on the device.
struct Part {
  Part(const Piece& piece, const Box& within)
      : box(intersection({piece.start, piece.place.layout.shape}, within)),
        place(piece.place),
        flips(program::identity_map(box.shape.size())) {
    for (std::size_t d = 0; d < box.shape.size(); ++d) {
      place = place.sliced(d, box.start[d] - piece.start[d], box.shape[d]);
      int64_t& stride = place.layout.strides[d];
      if (stride >= 0) continue;
      place.offset += (box.shape[d] - 1) * stride * size_of(place.layout.dtype);
      stride = -stride;
      flips[d] = program::along(box.shape.size(), d, box.shape[d] - 1, -1);
    }
  }

  Box box;
  Place place;
  IndexMap flips;
};

class Cutter {
 public:
  explicit Cutter(const Task& task) : task_(task), graph_(cut_.work.graph) {}

  Cut run(const Box& box) {
    needs_[task_.root] = box;
    for (auto need = needs_.end(); need != needs_.begin();) {
      if (!is_read((--need)->first)) pass_back(task_.graph[need->first], need->second);
    }
    for (const auto& [value, needed] : needs_) {
      if (task_.graph[value].kind != Kind::index)
        made_[value] = is_read(value) ? read(value, needed) : make(task_.graph[value], needed);
    }
    for (const Piece& piece : task_.destination) {
      const Part part(piece, box);
      if (count_of(part.box.shape) == 0) continue;
      cut_.work.outputs.push_back(turned(take(task_.root, part.box), part, piece));
      cut_.slab.outputs.push_back(part.place);
    }
    return std::move(cut_);
  }

 private:
  [[nodiscard]] bool is_read(Value value) const { return value != task_.root && task_.homes.contains(value); }

  /// The box of an operand that a box of the node depends on. It may reach outside the operand.
  [[nodiscard]] Box operand_box(const Node& node, const Box& box, std::size_t operand) const {
    const Extents& source = task_.graph[node.operands[operand]].shape;
    Box needed = whole(source);
    const auto pass_on = [&](std::size_t d) {
      needed.start[d] = box.start[d];
      needed.shape[d] = box.shape[d];
    };
    if (node.convolution) {
      const Extents& taps = task_.graph[node.operands[1]].shape;
      for (std::size_t d = 0; d < source.size(); ++d) {
        const std::optional<int64_t>& first = node.convolution->firsts[d];
        if (first ? operand == 0 : source[d] > 1) pass_on(d);
        if (!first || operand != 0) continue;
        needed.start[d] += *first - (taps[d] - 1);
        needed.shape[d] += taps[d] - 1;
      }
    } else if (node.kind == Kind::view && operand == 0) {
      for (std::size_t d = 0; d < source.size(); ++d) {
        const program::Interval range = reach_of(node, box, d, source[d]);
        needed.start[d] = range.least;
        needed.shape[d] = range.most - range.least + 1;
      }
    } else if (node.kind == Kind::transform) {
      const fft::Request& request = node.transform.request;
      needed = box;
      for (std::size_t i = 0; i < request.axes.size(); ++i) {
        needed.start[request.axes[i]] = 0;
        needed.shape[request.axes[i]] = fft::extent_read(request, i);
      }
    } else if (node.kind == Kind::reduce || node.kind == Kind::reshape) {
      for (std::size_t d = 0; d < leading_axes_kept(node); ++d) pass_on(d);
    } else if (node.kind == Kind::scan || node.kind == Kind::sort) {
      for (std::size_t d = 0; d < source.size(); ++d) {
        if (!is_taken_whole(node, d)) pass_on(d);
      }
    } else if (node.kind != Kind::scatter) {
      needed = box;
      for (std::size_t i = 0; i < operand && node.kind == Kind::concatenate; ++i)
        needed.start[node.number] -= task_.graph[node.operands[i]].shape[node.number];
    }
    return needed;
  }

  /// Whether a scan, a sort or a scatter cannot be cut along an axis.
  static bool is_taken_whole(const Node& node, std::size_t axis) {
    if (node.kind == Kind::scan) return axis == node.number;
    return node.kind == Kind::scatter || (node.kind == Kind::sort && axis + 1 == node.shape.size());
  }

  [[nodiscard]] std::size_t leading_axes_kept(const Node& node) const {
    const Extents& source = task_.graph[node.operands[0]].shape;
    return std::mismatch(source.begin(), source.end(), node.shape.begin(), node.shape.end()).first -
           source.begin();
  }

  void pass_back(const Node& node, const Box& box) {
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Box needed = intersection(operand_box(node, box, i), whole(task_.graph[node.operands[i]].shape));
      if (count_of(needed.shape) == 0) continue;
      Box& all = needs_.try_emplace(node.operands[i], needed).first->second;
      all = hull(all, needed);
    }
  }

  /// The box `to` of a value whose box `from` is `value`.
  Value moved(Value value, const Box& from, const Box& to) {
    IndexMap map = program::identity_map(to.shape.size());
    for (std::size_t d = 0; d < map.size(); ++d) map[d].offset = to.start[d] - from.start[d];
    return graph_.view(value, to.shape, std::move(map));
  }

  /// With its start as an argument, and made for each use, it lets all slabs share their work.
  Value count_from(int64_t start, int64_t count) {
    return graph_.apply(Operation::add, {graph_.index(count), input(literal(DType::int64, start))});
  }

  Value take(Value value, const Box& box) {
    const Node& node = task_.graph[value];
    const auto need = needs_.find(value);
    if (need == needs_.end()) return graph_.filled(0, node.dtype, box.shape);
    if (node.kind != Kind::index) return moved(made_.at(value), need->second, box);
    const Box inside = intersection(box, whole(node.shape));
    return moved(count_from(inside.start[0], inside.shape[0]), inside, box);
  }

  Value input(Place place) {
    const Layout& layout = cut_.slab.inputs.emplace_back(std::move(place)).layout;
    return graph_.leaf(Kind::input, cut_.slab.inputs.size() - 1, layout.dtype, layout.shape);
  }

  /// Between a part as it is kept and as the value has it, either way.
  Value turned(Value value, const Part& part, const Piece& piece) {
    value = graph_.view(value, part.box.shape, part.flips);
    return piece.conjugated ? graph_.apply(Operation::conj, {value}) : value;
  }

  Value read(Value value, const Box& box) {
    cut_.reads[value] = box;
    std::optional<Value> sum;
    for (const Piece& piece : task_.homes.at(value)) {
      const Part part(piece, box);
      if (count_of(part.box.shape) == 0) continue;
      const Value padded = moved(turned(input(part.place), part, piece), part.box, box);
      sum = sum ? graph_.apply(Operation::add, {*sum, padded}) : padded;
    }
    return sum ? *sum : graph_.filled(0, task_.graph[value].dtype, box.shape);
  }

  /// An axis along which the box meets no edge becomes affine, so that most slabs of a roll share their work.
  Value make_view(const Node& node, const Box& box, const std::vector<Value>& operands) {
    const Extents& extents = task_.graph[node.operands[0]].shape;
    const Box taken = operand_box(node, box, 0);
    Box source = taken;
    IndexMap map;
    std::vector<program::AxisRule> rules;
    for (std::size_t d = 0; d < node.map.size(); ++d) {
      Affine& index = map.emplace_back(from_corner(node.map[d], box));
      program::AxisRule& rule = rules.emplace_back(rule_of(node, d));
      if (rule.edge != program::Edge::zero && rule.repeats == 1 && rule.offset == 0) {
        const program::Interval range = range_of(index, box.shape);
        const int64_t count = range.most - range.least + 1;
        if (const program::Run run = program::first_run(rule.edge, {range.least, 1, count}, extents[d]);
            run.count == count) {
          index.offset = run.first + (index.offset - range.least) * run.step;
          for (int64_t& stride : index.strides) stride *= run.step;
          rule = {};
        }
      }
      if (rule == program::AxisRule{}) {
        index.offset -= source.start[d];
      } else {
        source.start[d] = 0;
        source.shape[d] = extents[d];
      }
    }
    return graph_.view(moved(operands[0], taken, source), box.shape, std::move(map), std::move(rules),
                       std::span(operands).subspan(1));
  }

  Value make(const Node& node, const Box& box) {
    std::vector<Value> operands;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      Box needed = operand_box(node, box, i);
      if (node.kind == Kind::concatenate)
        needed = intersection(needed, whole(task_.graph[node.operands[i]].shape));
      if (node.kind != Kind::concatenate || count_of(needed.shape) > 0)
        operands.push_back(take(node.operands[i], needed));
    }
    if (node.convolution)
      return convolve(graph_, operands[0], operands[1], node.convolution->axes(), program::Mode::valid);
    if (node.kind == Kind::concatenate) return graph_.concatenate(operands, static_cast<int>(node.number));
    if (node.kind == Kind::view) return make_view(node, box, operands);
    // Transforms and reshapes give whole axes, of which the box may want a part.
    Box given = box;
    const auto give_whole = [&](std::size_t d) {
      given.start[d] = 0;
      given.shape[d] = node.shape[d];
    };
    if (node.kind == Kind::transform) {
      for (const int axis : node.transform.request.axes) {
        give_whole(axis);
        cut_.results_kept += box.shape[axis];
      }
      return moved(graph_.transform(operands[0], node.transform.request), given, box);
    }
    if (node.kind == Kind::reshape) {
      for (std::size_t d = leading_axes_kept(node); d < box.shape.size(); ++d) give_whole(d);
      return moved(graph_.reshape(operands[0], given.shape), given, box);
    }
    for (std::size_t d = 0; d < box.shape.size(); ++d) {
      if (is_taken_whole(node, d)) give_whole(d);
    }
    Node smaller = node;
    smaller.shape = given.shape;
    smaller.operands = std::move(operands);
    return moved(graph_.add(std::move(smaller)), given, box);
  }

  const Task& task_;
  Cut cut_;
  Graph& graph_;
  std::map<Value, Box> needs_;
  std::map<Value, Value> made_;
};

}  // namespace

Cut cut(const Task& task, const Box& box) { return Cutter(task).run(box); }

}  // namespace gk::out_of_core
