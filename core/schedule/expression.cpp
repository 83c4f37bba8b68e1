#include "core/schedule/expression.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace gk::program {
namespace {

template <class Result, class Self>
std::vector<Result*> accesses_of(Self& expression) {
  std::vector<Result*> found;
  for (auto& term : expression.terms) {
    if (term.kind == Term::Kind::read || term.kind == Term::Kind::index || term.kind == Term::Kind::mask ||
        term.kind == Term::Kind::position)
      found.push_back(&term.access);
  }
  for (auto& output : expression.side_outputs) found.push_back(&output.destination);
  if (expression.destination) found.push_back(&*expression.destination);
  return found;
}

/// Makes `index`, on an axis of `extent` values, into a shift by a position that is added to `front`.
void take_position(Expression& front, Affine& index, int64_t extent, AxisRule rule,
                   std::span<const Expression> offsets) {
  Term position{.kind = Term::Kind::position, .access = {.address = index}, .extent = extent};
  if (rule.offset > 0) position.operands = {front.include(offsets[std::exchange(rule.offset, 0) - 1]).back()};
  if (rule.edge == Edge::zero) {
    // The index stays affine, and is guarded. The offset need only be cut off where all of it is outside.
    const Interval range = range_of(index, front.shape);
    position.access.address = {range.most + 1, Extents(front.shape.size())};
    position.extent = extent + range.most - range.least + 2;
    index.offset -= range.most + 1;
    rule.edge = Edge::nearest;
  } else {
    index = {0, Extents(front.shape.size())};
  }
  position.rule = rule;
  index.shifts = {{static_cast<int>(front.terms.size()), 1, position.extent}};
  front.terms.push_back(std::move(position));
}

}  // namespace

bool Access::is_shifted() const {
  return !address.shifts.empty() ||
         std::ranges::any_of(guards, [](const Guard& guard) { return !guard.index.shifts.empty(); });
}

void renumber(Access& access, std::span<const int> numbers) {
  for (Shift& shift : access.address.shifts) shift.term = numbers[shift.term];
  for (Guard& guard : access.guards) {
    for (Shift& shift : guard.index.shifts) shift.term = numbers[shift.term];
  }
}

void renumber(Term& term, std::span<const int> numbers) {
  for (int& operand : term.operands) operand = numbers[operand];
  renumber(term.access, numbers);
}

std::vector<Affine*> indices_of(Expression& expression) {
  std::vector<Affine*> found;
  for (Access* access : expression.accesses()) {
    found.push_back(&access->address);
    for (Guard& guard : access->guards) found.push_back(&guard.index);
  }
  return found;
}

std::vector<const Access*> Expression::accesses() const { return accesses_of<const Access>(*this); }

std::vector<Access*> Expression::accesses() { return accesses_of<Access>(*this); }

const Access* Expression::plain_read() const {
  return terms.size() == 1 && terms[0].kind == Term::Kind::read && terms[0].access.guards.empty()
             ? &terms[0].access
             : nullptr;
}

std::vector<Guard> Expression::reindex(const IndexMap& map, const Extents& new_shape) {
  std::vector<Guard> guards = guards_of(map, new_shape, shape);
  for (Affine* index : indices_of(*this)) *index = composed(*index, map, new_shape.size());
  for (Access* access : accesses()) {
    std::erase_if(access->guards, [&](const Guard& guard) {
      return guards_of({guard.index}, new_shape, {guard.limit}).empty();
    });
    if (access->array >= 0) access->guards.insert(access->guards.end(), guards.begin(), guards.end());
  }
  shape = new_shape;
  return guards;
}

std::vector<Guard> Expression::reindex(IndexMap map, const Extents& new_shape,
                                       std::span<const AxisRule> rules, std::span<const Expression> offsets) {
  Expression front{new_shape};
  for (std::size_t axis = 0; axis < rules.size(); ++axis) {
    if (rules[axis] != AxisRule{}) take_position(front, map[axis], shape[axis], rules[axis], offsets);
  }
  std::vector<int> numbers(terms.size());
  std::iota(numbers.begin(), numbers.end(), static_cast<int>(front.terms.size()));
  for (Term& term : terms) renumber(term, numbers);
  if (destination) renumber(*destination, numbers);
  std::vector<Guard> guards = reindex(map, new_shape);
  terms.insert(terms.begin(), front.terms.begin(), front.terms.end());
  return guards;
}

std::vector<int> Expression::include(const Expression& other) {
  std::vector<int> numbers;
  for (Term term : other.terms) {
    renumber(term, numbers);
    numbers.push_back(static_cast<int>(std::ranges::find(terms, term) - terms.begin()));
    if (numbers.back() == std::ssize(terms)) terms.push_back(std::move(term));
  }
  return numbers;
}

bool Expression::reshape(const Extents& new_shape) {
  const std::vector<Affine*> indices = indices_of(*this);
  const auto fits = [&](const Affine* index) { return reshaped(*index, shape, new_shape).has_value(); };
  if (!std::all_of(indices.begin(), indices.end(), fits)) return false;
  for (Affine* index : indices) *index = *reshaped(*index, shape, new_shape);
  shape = new_shape;
  return true;
}

void Expression::sort_axes(std::size_t first, const Extents& strides) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin() + static_cast<std::ptrdiff_t>(first), order.end(),
                   [&](std::size_t a, std::size_t b) { return std::abs(strides[a]) > std::abs(strides[b]); });
  IndexMap map(shape.size());
  Extents sorted;
  for (const std::size_t axis : order) {
    map[axis] = along(shape.size(), sorted.size());
    sorted.push_back(shape[axis]);
  }
  reindex(map, sorted);
}

Expression Expression::simplified() const {
  Expression result = *this;
  Extents merged = shape;
  std::erase(merged, 1);
  if (merged.empty()) merged.push_back(1);
  result.reshape(merged);
  for (std::size_t axis = merged.size() - 1; axis > 0; --axis) {
    merged = result.shape;
    merged[axis - 1] *= merged[axis];
    merged.erase(merged.begin() + static_cast<std::ptrdiff_t>(axis));
    result.reshape(merged);
  }
  return result;
}

std::string describe(const Expression& expression, const std::function<std::string(int)>& array, int number) {
  constexpr std::size_t kLongest = 200;
  std::vector<std::string> texts;
  for (const Term& term : expression.terms) {
    std::vector<std::string> operands;
    for (const int operand : term.operands)
      operands.push_back(texts[operand].size() > kLongest ? "..." : texts[operand]);
    switch (term.kind) {
      case Term::Kind::position:
      case Term::Kind::index: texts.emplace_back("index"); break;
      case Term::Kind::given: texts.emplace_back("result"); break;
      case Term::Kind::mask: texts.push_back(operands[0]); break;
      case Term::Kind::cast: texts.push_back(concat(info(term.dtype).name, "(", operands[0], ")")); break;
      case Term::Kind::operation:
        texts.push_back(concat(info_of(term.operation).name, "(", join(operands), ")"));
        break;
      default: texts.push_back(array(term.access.array));
    }
  }
  return number < 0 ? texts.back() : texts[number];
}

}  // namespace gk::program
