#include "core/schedule/map_merging.hpp"

#include <algorithm>
#include <set>

namespace gk::program {
namespace {

// These bound a kernel's registers and its arguments, of which a GPU takes 512 words.
constexpr std::size_t kMostMergedTerms = 96;
constexpr std::size_t kMostOutputs = 8;
constexpr std::size_t kMostWords = 400;

std::size_t words_for(const Expression& expression) {
  std::size_t indices = 3;
  for (const Access* access : expression.accesses()) {
    indices += 1 + access->address.shifts.size();
    for (const Guard& guard : access->guards) indices += 1 + guard.index.shifts.size();
  }
  return indices * (expression.shape.size() + 2) + expression.terms.size();
}

/// None if `second` reads an element that `first` writes for another, or they are too much together.
std::optional<Expression> merged(Expression first, const Expression& second) {
  if (first.shape != second.shape || first.side_outputs.size() + 2 > kMostOutputs) return std::nullopt;
  if (first.scatter != Scatter::no || second.scatter != Scatter::no) return std::nullopt;
  first.side_outputs.push_back({static_cast<int>(first.terms.size()) - 1, *first.destination});
  std::vector<int> numbers;
  for (Term term : second.terms) {
    renumber(term, numbers);
    const auto source = std::ranges::find_if(first.side_outputs, [&](const SideOutput& output) {
      return output.destination.array == term.access.array;
    });
    if (source != first.side_outputs.end()) {
      if (source->destination != term.access) return std::nullopt;
      numbers.push_back(source->term);
      continue;
    }
    numbers.push_back(static_cast<int>(std::ranges::find(first.terms, term) - first.terms.begin()));
    if (numbers.back() == std::ssize(first.terms)) first.terms.push_back(std::move(term));
  }
  if (numbers.back() + 1 != std::ssize(first.terms))
    first.terms.push_back({Term::Kind::cast, second.dtype(), {numbers.back()}});
  first.destination = second.destination;
  if (first.terms.size() > kMostMergedTerms || words_for(first) > kMostWords) return std::nullopt;
  return first;
}

std::set<int> arrays_read(const std::vector<Statement>& statements) {
  std::set<int> arrays;
  const auto add = [&](const Expression& expression) {
    for (const Term& term : expression.terms) arrays.insert(term.access.array);
  };
  for (const Statement& statement : statements) {
    if (const auto* chain = std::get_if<Chain>(&statement)) {
      std::ranges::for_each(chain->expressions, add);
      for (const fft::Transform& link : chain->links) arrays.insert(static_cast<int>(link.input.slot));
    } else {
      add(expression_in(statement));
    }
  }
  return arrays;
}

}  // namespace

std::vector<Statement> merge_maps(std::vector<Statement> statements, int first_temporary) {
  std::vector<Statement> kept;
  for (Statement& statement : statements) {
    const Map* next = std::get_if<Map>(&statement);
    Map* last = next == nullptr || kept.empty() ? nullptr : std::get_if<Map>(&kept.back());
    std::optional<Expression> both =
        last == nullptr ? std::nullopt : merged(last->expression, next->expression);
    if (both) {
      last->expression = *std::move(both);
    } else {
      kept.push_back(std::move(statement));
    }
  }
  const std::set<int> read = arrays_read(kept);
  for (Statement& statement : kept) {
    if (Map* map = std::get_if<Map>(&statement)) {
      std::erase_if(map->expression.side_outputs, [&](const SideOutput& output) {
        return output.destination.array >= first_temporary && !read.contains(output.destination.array);
      });
      // A scatter keeps its order, in which the last of several values for one place wins.
      if (map->expression.scatter == Scatter::no)
        map->expression.sort_axes(0, Extents(map->expression.destination->address.strides));
      map->expression = map->expression.simplified();
    }
  }
  return kept;
}

}  // namespace gk::program
