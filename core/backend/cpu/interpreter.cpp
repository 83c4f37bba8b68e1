#include "core/backend/cpu/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/backend/cpu/term_loops.hpp"
#include "kernels/pointwise/operations.cuh"

namespace gk::cpu {
namespace {

using program::Access;
using program::Term;

void copy(int64_t bytes, const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
          int64_t count) {
  if (from_stride == 1 && to_stride == 1) {
    if (from != to) std::memmove(to, from, count * bytes);
    return;
  }
  constexpr int64_t kFewestForVectors = 16;
  if (to_stride == 1 && count >= kFewestForVectors) {
    return from_stride == 0 ? block_loops().fill(from, bytes, to, count)
                            : block_loops().pack(from, from_stride, bytes, to, count);
  }
  with_size(bytes, [=](auto size) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
  });
}

/// Integers of one size wrap into each other.
bool cast_keeps_bits(DType from, DType to) {
  return from == to || (program::kind_of(from) == program::kInteger &&
                        program::kind_of(to) == program::kInteger && size_of(from) == size_of(to));
}

/// The first i at which `value + i * step`, for a step above zero, has reached `bound`.
int64_t reaches(int64_t value, int64_t step, int64_t bound) {
  return value >= bound ? 0 : ceil_div(bound - value, step);
}

}  // namespace

Interpreter::Interpreter(const program::Expression& expression, std::span<std::byte* const> arrays)
    : expression_(expression),
      arrays_(arrays),
      block_length_(block_length_for(expression)),
      values_(expression.terms.size()),
      width_(expression.shape.size()) {
  // The spare line keeps the blocks from competing for the same sets of the cache.
  constexpr int64_t kLine = 64;
  const int64_t length = std::min(block_length_, program::count_of(expression.shape));
  terms_.reserve(values_.size());
  int64_t bytes = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Term& term = expression.terms[i];
    const bool is_position = term.kind == Term::Kind::position;
    terms_.push_back({.offset = bytes, .is_uniform = is_uniform(term)});
    bytes += round_up(length * size_of(is_position ? DType::int64 : term.dtype), kLine) + kLine;
    if (is_position) {
      columns_.resize(i + 1, width_);
      width_ += 2;
      rows_are_alike_ = rows_are_alike_ && is_alike_in_rows(term);
    } else if (term.kind == Term::Kind::cast || term.kind == Term::Kind::operation) {
      const DType from = expression.terms[term.operands.back()].dtype;
      terms_[i].loop =
          term.kind == Term::Kind::cast ? cast_loop(from, term.dtype) : operation_loop(term.operation, from);
      terms_[i].keeps_bits =
          term.kind == Term::Kind::cast && cast_keeps_bits(from, term.dtype) && i + 1 < values_.size();
    }
  }
  memory_ = allocate_host(bytes);
}

// Each block costs some dozens of nanoseconds, which show beside one cheap operation.
int64_t Interpreter::block_length_for(const program::Expression& expression) {
  constexpr int64_t kMostBytesOfFewTerms = 24;
  int64_t bytes = 0;
  for (const Term& term : expression.terms) {
    if (term.kind == Term::Kind::position) return kBlock;
    bytes += size_of(term.dtype);
  }
  return kBlock * (bytes <= kMostBytesOfFewTerms ? 4 : 1);
}

int64_t Interpreter::next_count(int64_t first, int64_t count) const {
  const int64_t row = expression_.shape.back();
  if (expression_.shape.size() == 1 || row < kBlock / 2) return std::min(count, block_length_);
  return std::min({count, block_length_, row - first % row});
}

bool Interpreter::is_uniform(const Term& term) const {
  if (!term.access.guards.empty()) return false;
  if (term.kind == Term::Kind::cast || term.kind == Term::Kind::operation)
    return std::ranges::all_of(term.operands, [&](auto operand) { return terms_[operand].is_uniform; });
  const program::Affine& address = term.access.address;
  const bool stays =
      address.shifts.empty() && std::ranges::all_of(address.strides, [](int64_t s) { return s == 0; });
  return term.kind == Term::Kind::scalar || (term.kind == Term::Kind::read && stays);
}

bool Interpreter::ranges_widely(const Access& access) const {
  constexpr double kCachedBytes = 1 << 20;
  return std::ranges::any_of(access.address.shifts, [&](const program::Shift& shift) {
    const auto extent = static_cast<double>(expression_.terms[shift.term].extent);
    return values_[shift.term] != nullptr &&
           extent * std::abs(static_cast<double>(shift.weight)) * static_cast<double>(size_of(access.dtype)) >
               kCachedBytes;
  });
}

bool Interpreter::guards_hold(const Access& access, int64_t* spare) const {
  bool strays = false;
  for (const program::Guard& guard : access.guards) {
    const Indices tested = indices_of(guard.index, spare);
    loops_.check(tested.values, tested.offset, guard.limit, count_, &strays);
  }
  return !strays;
}

template <class Visit>
void Interpreter::each_element(const Access& access, Visit visit) const {
  const int64_t count = count_;
  // An expression with a position has no longer blocks.
  std::array<std::array<int64_t, kBlock>, 3> spare;
  const Indices addresses = indices_of(access.address, spare[0].data());
  // A processor looks too few instructions ahead to have many scattered elements on their way at once.
  constexpr int64_t kAhead = 32;
  const int64_t prefetched = ranges_widely(access) ? count - kAhead : 0;
  const auto array = reinterpret_cast<std::uintptr_t>(arrays_[access.array]);
  const std::uintptr_t bytes = size_of(access.dtype);
  // Waiting for memory is worth a look beforehand, since a loop without guards has more elements on their
  // way.
  if (access.guards.empty() || (prefetched > 0 && guards_hold(access, spare[1].data()))) {
    int64_t i = 0;
    for (; i < prefetched; ++i) {
      const std::uintptr_t ahead = addresses.values[i + kAhead];
      __builtin_prefetch(reinterpret_cast<const void*>(array + (ahead + addresses.offset) * bytes));
      visit(i, addresses.values[i] + addresses.offset, true);
    }
#pragma GCC unroll 4
    for (; i < count; ++i) visit(i, addresses.values[i] + addresses.offset, true);
    return;
  }
  // The first guard's index is put outside its limit wherever another guard fails.
  Indices tested = indices_of(access.guards[0].index, spare[1].data());
  for (const program::Guard& guard : std::span(access.guards).subspan(1)) {
    const Indices other = indices_of(guard.index, spare[2].data());
    for (int64_t i = 0; i < count; ++i)
      spare[1][i] =
          is_within(other.values[i] + other.offset, guard.limit) ? tested.values[i] + tested.offset : -1;
    tested = {spare[1].data(), 0};
  }
  const int64_t limit = access.guards[0].limit;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i)
    visit(i, addresses.values[i] + addresses.offset, is_within(tested.values[i] + tested.offset, limit));
}

template <int64_t Bytes, class Visit>
void Interpreter::each_place(const Access& access, Visit visit) const {
  alignas(Bytes) std::array<std::byte, Bytes> spare{};
  const auto outside = reinterpret_cast<std::uintptr_t>(spare.data());
  const auto distance = reinterpret_cast<std::uintptr_t>(arrays_[access.array]) - outside;
  // No branch, since the guards of a mask cannot be predicted.
  each_element(access, [=](int64_t i, std::uintptr_t address, bool holds) {
    visit(i, reinterpret_cast<std::byte*>(outside + ((distance + address * Bytes) & -std::uintptr_t{holds})));
  });
}

template <class Visit>
void Interpreter::each_run(const Access& access, Visit visit) const {
  if (is_loose(access)) {
    return each_element(access, [&](int64_t i, int64_t address, bool holds) {
      if (holds) visit(i, 1, address, 0);
    });
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    int64_t begin = 0;
    int64_t end = rows_[row].count;
    for (const program::Guard& guard : access.guards) {
      int64_t value = at_start(guard.index, row);
      int64_t step = step_of(guard.index, row);
      if (step < 0) std::tie(value, step) = std::pair(guard.limit - 1 - value, -step);
      if (step == 0) {
        if (value < 0 || value >= guard.limit) end = 0;
      } else {
        begin = std::max(begin, reaches(value, step, 0));
        end = std::min(end, reaches(value, step, guard.limit));
      }
    }
    const int64_t step = step_of(access.address, row);
    if (begin < end)
      visit(rows_[row].start + begin, end - begin, at_start(access.address, row) + begin * step, step);
  }
}

const std::byte* Interpreter::read(std::size_t number, std::byte* block) {
  const Term& term = expression_.terms[number];
  const Access& access = term.access;
  const int64_t bytes = size_of(term.dtype);
  const std::byte* const array = arrays_[access.array];
  const int64_t copies = std::exchange(terms_[number].copies, 0);
  const auto copy_runs = [&] {
    each_run(access, [&](int64_t start, int64_t run, int64_t address, int64_t step) {
      copy(bytes, array + address * bytes, step, block + start * bytes, 1, run);
    });
  };
  const std::byte* values = block;
  if (term.kind == Term::Kind::scalar) {
    copy(bytes, array, 0, block, 1, count_);
  } else if (is_loose(access)) {
    with_size(bytes, [&](auto size) {
      each_place<size>(access,
                       [=](int64_t i, const std::byte* from) { std::memcpy(block + i * size, from, size); });
    });
  } else if (may_fail(access)) {
    std::memset(block, 0, count_ * bytes);
    copy_runs();
  } else if (expression_.side_outputs.empty() && has_step(access.address, 1)) {
    values = array + at_start(access.address, 0) * bytes;
  } else if (block == memory_.get() + terms_[number].offset && has_step(access.address, 0)) {
    const std::byte* const value = array + at_start(access.address, 0) * bytes;
    if (copies < count_ || std::memcmp(block, value, bytes) != 0) copy(bytes, value, 0, block, 1, count_);
    terms_[number].copies = count_;
  } else {
    copy_runs();
  }
  if (term.dtype != DType::boolean) return values;
  loops_.copy_truths(values, block, count_);
  return block;
}

const std::byte* Interpreter::work_out(std::size_t number, std::byte* block) {
  const Term& term = expression_.terms[number];
  if (terms_[number].keeps_bits) return values_[term.operands[0]];
  if (term.kind == Term::Kind::read || term.kind == Term::Kind::scalar) return read(number, block);
  const int64_t bytes = size_of(term.dtype);
  if (!term.access.guards.empty()) std::memset(block, 0, count_ * bytes);
  std::array<const void*, 3> operands{};
  for (std::size_t i = 0; i < term.operands.size(); ++i) operands.at(i) = values_[term.operands[i]];
  if (term.kind == Term::Kind::index) {
    each_run(term.access, [&](int64_t start, int64_t run, int64_t first, int64_t step) {
      loops_.count_up(first, step, reinterpret_cast<int64_t*>(block) + start, run);
    });
  } else if (term.kind == Term::Kind::mask) {
    each_run(term.access, [&](int64_t start, int64_t run, int64_t /*address*/, int64_t /*step*/) {
      copy(bytes, values_[term.operands[0]] + start * bytes, 1, block + start * bytes, 1, run);
    });
  } else {
    terms_[number].loop(operands.data(), block, count_);
  }
  return block;
}

void Interpreter::add(const std::byte* values, const Access& destination) const {
  with_element(destination.dtype, [&]<DType Type, class T>(Element<Type, T>) {
    if constexpr (sizeof(T) >= 4) {
      const auto add_to = [=](int64_t i, std::byte* place) {
        const T sum = kernels::op::add(value_at<T>(place, 0), value_at<T>(values, i));
        std::memcpy(place, &sum, sizeof sum);
      };
      if (is_loose(destination)) return each_place<sizeof(T)>(destination, add_to);
      std::byte* const array = arrays_[destination.array];
      each_run(destination, [&](int64_t start, int64_t run, int64_t address, int64_t step) {
        for (int64_t i = 0; i < run; ++i)
          add_to(start + i, array + (address + i * step) * int64_t{sizeof(T)});
      });
    }
  });
}

void Interpreter::write(const std::byte* values, const Access& destination) const {
  if (expression_.scatter == program::Scatter::adds) return add(values, destination);
  const int64_t bytes = size_of(destination.dtype);
  if (is_loose(destination)) {
    return with_size(bytes, [&](auto size) {
      each_place<size>(destination,
                       [=](int64_t i, std::byte* to) { std::memcpy(to, values + i * size, size); });
    });
  }
  each_run(destination, [&](int64_t start, int64_t run, int64_t address, int64_t step) {
    copy(bytes, values + start * bytes, 1, arrays_[destination.array] + address * bytes, step, run);
  });
}

std::byte* Interpreter::place_in_destination() const {
  const Term& last = expression_.terms.back();
  const bool is_plain_read = last.kind == Term::Kind::read && last.access.guards.empty();
  if (!expression_.destination || expression_.scatter != program::Scatter::no ||
      (terms_.back().loop == nullptr && !is_plain_read) || terms_.back().is_uniform ||
      !expression_.side_outputs.empty())
    return nullptr;
  const Access& to = *expression_.destination;
  if (!to.guards.empty() || is_loose(to) || !has_step(to.address, 1)) return nullptr;
  const int64_t bytes = size_of(to.dtype);
  std::byte* const place = arrays_[to.array] + at_start(to.address, 0) * bytes;
  const bool is_read =
      std::ranges::any_of(last.operands, [&](auto operand) { return values_[operand] == place; });
  return is_read || (reinterpret_cast<std::uintptr_t>(place) & (bytes - 1)) != 0 ? nullptr : place;
}

const void* Interpreter::evaluate(int64_t first, int64_t count) {
  const bool are_followed = find_rows(first, count);
  bool is_written = false;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Term& term = expression_.terms[i];
    if (terms_[i].is_uniform && count <= longest_) continue;
    if (are_followed && term.kind == Term::Kind::position) continue;
    std::byte* const direct = i + 1 == values_.size() ? place_in_destination() : nullptr;
    std::byte* const block = direct != nullptr ? direct : memory_.get() + terms_[i].offset;
    if (term.kind != Term::Kind::position) {
      values_[i] = work_out(i, block);
      is_written = direct != nullptr && values_[i] == direct;
    } else {
      find_position(i, block);
    }
  }
  longest_ = std::max(longest_, count);
  for (const program::SideOutput& output : expression_.side_outputs)
    write(values_[output.term], output.destination);
  if (expression_.destination && !is_written) write(values_.back(), *expression_.destination);
  return values_.back();
}

}  // namespace gk::cpu
