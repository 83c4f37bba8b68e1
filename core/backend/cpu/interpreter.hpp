// Works out an expression on the CPU, one term at a time over blocks that stay in the cache.
#pragma once

#include "core/backend/cpu/term_loops.hpp"
#include "core/buffer/buffer.hpp"
#include "core/schedule/expression.hpp"

namespace gk::cpu {

class Interpreter {
 public:
  static constexpr int64_t kBlock = 1024;

  /// Both must outlive it. It is for one thread.
  Interpreter(const program::Expression& expression, std::span<std::byte* const> arrays);

  /// The most elements that a block may have: kBlock, or a multiple where the terms are so few that it saves
  /// time.
  static int64_t block_length_for(const program::Expression& expression);

  /// How many of the `count` elements from `first` on to take as a block. It keeps within a long row, whose
  /// elements can then be used where they lie.
  [[nodiscard]] int64_t next_count(int64_t first, int64_t count) const;

  /// Works out a block of elements, and writes them to the destination if there is one.
  /// The values that it returns last until the next call.
  const void* evaluate(int64_t first, int64_t count);

 private:
  /// Elements of the block that differ only along the last axis, and over which each position is affine.
  struct Row {
    int64_t start = 0;
    int64_t count = 0;
  };

  struct Prepared {
    int64_t offset = 0;       // Of its block in `memory_`.
    bool is_uniform = false;  // Then its block serves again.
    TermLoop loop = nullptr;
    bool keeps_bits = false;  // It is a cast whose values are its operand's.
    int64_t copies = 0;       // If its block is now one value that was read, how many copies of it there are.
  };

  static bool is_within(int64_t index, int64_t limit) {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(limit);
  }

  [[nodiscard]] bool is_uniform(const program::Term& term) const;
  [[nodiscard]] bool has_varying_offsets(const program::Term& position) const;

  /// Whether a position is the same for each index of all axes but the last.
  [[nodiscard]] bool is_alike_in_rows(const program::Term& position) const;

  /// True if it could move the last block's rows, whose positions are then followed already.
  bool find_rows(int64_t first, int64_t count);
  [[nodiscard]] int64_t at_start(const program::Affine& index, std::size_t row) const;
  [[nodiscard]] int64_t step_of(const program::Affine& index, std::size_t row) const;

  /// Works out the position that is term `number`, by rows or else loosely in `block`.
  void find_position(std::size_t number, std::byte* block);

  /// Splits the rows wherever the position jumps or turns.
  void follow(std::size_t number);

  /// A position is loose in a block where it jumps too often for rows. Its values are then those of its term.
  [[nodiscard]] bool is_loose(const program::Affine& index) const;
  [[nodiscard]] bool is_loose(const program::Access& access) const;
  void follow_loosely(std::size_t number, int64_t* places) const;

  /// The index of each element of the block.
  void spell_out(const program::Affine& index, int64_t* values) const;

  /// Numbers for the elements of the block, which are `values` plus `offset`.
  struct Indices {
    const int64_t* values;
    int64_t offset;
  };

  /// As spell_out, but a position that is the whole of the index is used where it lies.
  Indices indices_of(const program::Affine& index, int64_t* spare) const;

  /// Whether its loose positions range over more than the caches near a core hold.
  [[nodiscard]] bool ranges_widely(const program::Access& access) const;

  /// Whether they do for each element of the block.
  bool guards_hold(const program::Access& access, int64_t* spare) const;

  /// Calls `visit(i, address, holds)` for each element of the block, where `holds` says whether the guards
  /// do.
  template <class Visit>
  void each_element(const program::Access& access, Visit visit) const;

  /// Calls `visit(i, element)` likewise. Where a guard fails, the element is a spare one that starts as zero.
  template <int64_t Bytes, class Visit>
  void each_place(const program::Access& access, Visit visit) const;

  /// False if the guards hold throughout the block.
  [[nodiscard]] bool may_fail(const program::Access& access) const;

  /// Whether the block's indices are evenly spaced by `step`, from one row to the next too.
  [[nodiscard]] bool has_step(const program::Affine& index, int64_t step) const;

  /// Calls `visit(start, count, address, step)` for the part of each row where the guards hold.
  template <class Visit>
  void each_run(const program::Access& access, Visit visit) const;

  const std::byte* read(std::size_t number, std::byte* block);
  const std::byte* work_out(std::size_t number, std::byte* block);
  /// Where the last term can be worked out without a copy, or null.
  [[nodiscard]] std::byte* place_in_destination() const;
  void add(const std::byte* values, const program::Access& destination) const;
  void write(const std::byte* values, const program::Access& destination) const;

  const program::Expression& expression_;
  std::span<std::byte* const> arrays_;
  const BlockLoops& loops_ = block_loops();
  int64_t block_length_ = kBlock;
  std::vector<Prepared> terms_;
  Allocation memory_;
  std::vector<const std::byte*> values_;
  int64_t count_ = 0;           // Of the block.
  int64_t longest_ = 0;         // Of the blocks so far.
  bool rows_are_alike_ = true;  // As to all their positions.
  std::vector<Row> rows_;
  // For each row, `width_` numbers: the coordinates of its start, and each position's first value and step.
  Extents coordinates_;
  std::size_t width_;
  // What follow() makes of those two. They are kept for their memory.
  std::vector<Row> next_rows_;
  Extents next_coordinates_;
  std::vector<std::size_t> columns_;  // For each term that is a position, where among those its value is.
};

inline int64_t Interpreter::at_start(const program::Affine& index, std::size_t row) const {
  const int64_t* const numbers = &coordinates_[row * width_];
  int64_t sum = index.offset;
  for (std::size_t axis = 0; axis < index.strides.size(); ++axis) sum += numbers[axis] * index.strides[axis];
  for (const program::Shift& shift : index.shifts) sum += numbers[columns_[shift.term]] * shift.weight;
  return sum;
}

inline int64_t Interpreter::step_of(const program::Affine& index, std::size_t row) const {
  int64_t sum = index.strides.back();
  for (const program::Shift& shift : index.shifts)
    sum += coordinates_[row * width_ + columns_[shift.term] + 1] * shift.weight;
  return sum;
}

}  // namespace gk::cpu
