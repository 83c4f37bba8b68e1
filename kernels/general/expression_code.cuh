// What the host writes for the general kernels' interpreter of expressions.
//
// An expression's code is a list of words: its rank, the extent of each axis from the last to the second, and
// then instructions. Values are kept in numbered slots, of which the first hold the element's coordinates.
// Some instructions are followed by further words:
//   an index   its number of terms, its offset, and then a slot and a weight for each term
//   guards     their number, and then a limit and an index for each
#pragma once

#include "kernels/common/arguments.cuh"
#include "kernels/common/dtype.cuh"
#include "kernels/pointwise/operation_table.cuh"

namespace gk::kernels::general {

// A complex128 takes two. Past a kilobyte of stack, the driver would set memory aside for every thread.
constexpr int kSlots = 64;

enum class Action : unsigned char {
  operation,
  read,      // The word that holds the address, an index and guards.
  scalar,    // The word that holds it.
  index,     // An index.
  position,  // The repeats, the extent and an index. `operation` is an Edge, and any operand the offset.
  given,
  mask,  // Guards.
  cast,
  where,
  write,  // As a read.
  add,    // The same.
  place,  // An index and guards, of a value that is folded.
  finish,
};

constexpr unsigned char kNoSlot = 255;

struct Instruction {
  Action action;
  unsigned char type;  // A DType, of the result.
  unsigned char result;
  unsigned char operation;
  unsigned char operand_type;  // Of the last operand.
  unsigned char operands[3];
};

/// The front of a kernel's argument. The addresses and scalars of a call come first among the words, and the
/// code follows them if there is room.
struct CodeArguments {
  static constexpr int kWords = 400;

  const Int64* long_code;
  Int64 code_start;
  Int64 words[kWords];

  [[nodiscard]] GK_INLINE const Int64* code() const {
    return long_code != nullptr ? long_code : words + code_start;
  }
};

enum class Task { map, reduce, scan, sort, merge, take };

struct TaskChoice {
  Task task;
  program::Reduction reduction;
  DType type;    // Of the expression.
  DType stored;  // Of the output.
  Int64 batch;   // Of a reduction.
};

/// Copies the expression's elements to the output, each row in the order of its `positions`.
struct TakeArguments {
  const Int64* positions;
  void* output;
  Int64 count;
  Int64 length;
};

struct StatementArguments {
  CodeArguments expression;
  TaskChoice choice;
  union {
    MapArguments map;
    ReduceArguments reduce;
    ScanArguments scan;
    SortArguments sort;
    TakeArguments take;
  };
};

}  // namespace gk::kernels::general
