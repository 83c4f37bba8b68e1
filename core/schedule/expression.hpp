// Pointwise work over one shape, on strided arrays. Views are in the strides, and cost nothing.
#pragma once

#include <functional>
#include <span>

#include "core/graph/axis_rule.hpp"
#include "core/graph/operation.hpp"

namespace gk::program {

/// Elements of one of a program's arrays. Where a guard fails, a read gives zero and a write does nothing.
struct Access {
  int array = -1;  // None for an index, a position or a mask.
  DType dtype = DType::int64;
  Affine address;  // In elements.
  std::vector<Guard> guards;
  int64_t alignment = 0;  // Of the array's start, in bytes.

  [[nodiscard]] bool is_shifted() const;
  bool operator==(const Access&) const = default;
};

struct Term {
  enum class Kind {
    read,
    scalar,    // A read of one element on the host, which a kernel gets by value.
    index,     // The address itself.
    position,  // Where `rule` takes the address, with any operand as its offset. Only shifts use it.
    given,     // The result of the transform that the expression follows.
    mask,      // Its operand, or zero where a guard fails.
    cast,
    operation,
  };

  Kind kind = Kind::read;
  DType dtype = DType::int64;
  std::vector<int> operands;  // Earlier terms.
  Operation operation = Operation::none;
  Access access;
  AxisRule rule;       // Of a position,
  int64_t extent = 0;  // on an axis of this many values.

  bool operator==(const Term&) const = default;
};

/// A term other than the result that is written too.
struct SideOutput {
  int term = 0;
  Access destination;
};

/// A scatter's destination has values already, and several elements may go to one place of it.
enum class Scatter { no, assigns, adds };

/// The last term is the result.
struct Expression {
  Extents shape;
  std::vector<Term> terms;
  std::optional<Access> destination;
  /// Whether the next transform alone reads the destination, so that a pass that they share need not write
  /// it.
  bool only_handed_on = false;
  std::vector<SideOutput> side_outputs;  // Only a map has any. Nothing is written until all has been read.
  Scatter scatter = Scatter::no;         // Only a map is one.

  [[nodiscard]] DType dtype() const { return terms.back().dtype; }
  [[nodiscard]] std::vector<const Access*> accesses() const;
  [[nodiscard]] std::vector<Access*> accesses();

  /// The access, if the expression does no more than read an array.
  [[nodiscard]] const Access* plain_read() const;

  /// Changes to coordinates of `new_shape`, of which `map` gives the old ones. Where those are outside the
  /// old shape nothing is read or written; those guards are returned.
  std::vector<Guard> reindex(const IndexMap& map, const Extents& new_shape);

  /// The same through a view's rules, if it has any. `offsets` are its operands after the first.
  std::vector<Guard> reindex(IndexMap map, const Extents& new_shape, std::span<const AxisRule> rules,
                             std::span<const Expression> offsets);

  /// Adds those terms of `other`, which has this shape, that are not here yet. Returns where each now is.
  std::vector<int> include(const Expression& other);

  /// False, and no change, if an access is not affine in the new shape.
  bool reshape(const Extents& new_shape);

  /// Orders the axes from `first` on by falling size of `strides`.
  void sort_axes(std::size_t first, const Extents& strides);

  /// The same elements in the same order, over the fewest axes. There is at least one.
  [[nodiscard]] Expression simplified() const;
};

/// Gives the terms that an access or a term uses their new numbers.
void renumber(Access& access, std::span<const int> numbers);
void renumber(Term& term, std::span<const int> numbers);

/// The address and the guards of each access.
std::vector<Affine*> indices_of(Expression& expression);

/// As in "max(a0 * a1)". `array` names an array. It is of the result, unless a term's `number` is given.
std::string describe(const Expression& expression, const std::function<std::string(int)>& array,
                     int number = -1);

}  // namespace gk::program
