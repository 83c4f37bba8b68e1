#include "core/schedule/stencil.hpp"

#include <algorithm>

namespace gk::program {
namespace {

// Threads that are further apart than this in a tile take too many turns at its banks.
constexpr int64_t kLongestStep = 8;

/// The terms that `top` needs, where `given`, if it is not negative, needs none.
Expression part_of(const Expression& whole, int top, int given) {
  std::vector<bool> needed(top + 1);
  needed[top] = true;
  for (int i = top; i >= 0; --i) {
    if (!needed[i] || i == given) continue;
    const Term& term = whole.terms[i];
    for (const int operand : term.operands) needed[operand] = true;
    for (const Shift& shift : term.access.address.shifts) needed[shift.term] = true;
    for (const Guard& guard : term.access.guards) {
      for (const Shift& shift : guard.index.shifts) needed[shift.term] = true;
    }
  }
  Expression part{whole.shape};
  std::vector<int> numbers(top + 1);
  for (int i = 0; i <= top; ++i) {
    if (!needed[i]) continue;
    numbers[i] = static_cast<int>(part.terms.size());
    Term& term =
        part.terms.emplace_back(i == given ? Term{Term::Kind::given, whole.terms[i].dtype} : whole.terms[i]);
    renumber(term, numbers);
  }
  return part;
}

/// The stencil, but for its `rest`, if `staged` depends on a window's axes only together with the results'.
std::optional<Stencil> sliding(Expression staged, std::size_t rank) {
  const Extents shape = staged.shape;
  const std::vector<Affine*> indices = indices_of(staged);
  const auto moves_as = [&](std::size_t axis, std::size_t other, int64_t times) {
    return std::ranges::all_of(
        indices, [&](const Affine* index) { return index->strides[axis] == times * index->strides[other]; });
  };
  Stencil stencil{
      {shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(rank)}, Extents(rank, 1), Extents(rank, 1)};
  std::vector<std::size_t> sources(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    sources[axis] = axis;
    if (moves_as(axis, axis, 0)) stencil.steps[axis] = 0;
  }
  for (std::size_t own = rank; own < shape.size(); ++own) {
    const auto slides_along = [&](std::size_t axis) {
      for (int64_t step = 1; step < shape[own] && step <= kLongestStep; ++step) {
        if (sources[axis] != axis || stencil.steps[axis] == 0 || !moves_as(axis, own, step)) continue;
        sources[axis] = own;
        stencil.steps[axis] = step;
        stencil.window[axis] = shape[own];
        stencil.slides.push_back(static_cast<int64_t>(axis));
        return true;
      }
      return false;
    };
    std::size_t axis = 0;
    while (axis < rank && !slides_along(axis)) ++axis;
    if (axis == rank) return std::nullopt;
  }
  for (Affine* index : indices) {
    for (std::size_t axis = 0; axis < rank; ++axis) index->strides[axis] = index->strides[sources[axis]];
    index->strides.resize(rank);
  }
  staged.shape.resize(rank);
  for (std::size_t axis = 0; axis < rank; ++axis)
    staged.shape[axis] = (shape[axis] - 1) * stencil.steps[axis] + stencil.window[axis];
  stencil.staged = std::move(staged);
  return stencil;
}

}  // namespace

std::optional<Stencil> find_stencil(const Reduce& reduce) {
  const Expression& whole = reduce.expression;
  std::size_t rank = whole.shape.size();
  int64_t length = 1;
  while (rank > 0 && length < reduce.length) length *= whole.shape[--rank];
  if (length != reduce.length || rank == 0 || rank == whole.shape.size()) return std::nullopt;
  const int last = static_cast<int>(whole.terms.size()) - 1;
  for (int top = last; top >= 0; --top) {
    if (whole.terms[top].kind == Term::Kind::position) continue;
    if (std::optional<Stencil> stencil = sliding(part_of(whole, top, -1), rank)) {
      stencil->rest = part_of(whole, last, top);
      return stencil;
    }
  }
  return std::nullopt;
}

}  // namespace gk::program
