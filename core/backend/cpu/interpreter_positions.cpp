// The part of the interpreter that finds where a block's elements are: its rows, and the positions along
// them.
#include <algorithm>
#include <utility>

#include "core/backend/cpu/interpreter.hpp"
#include "kernels/pointwise/operations.cuh"

namespace gk::cpu {
namespace {

using program::Access;
using program::Term;

/// Whether runs of equal offsets are too short to be worth a row each.
bool jumps_often(const int64_t* offsets, int64_t count) {
  constexpr int64_t kShortestRun = 32;
  int64_t jumps = 0;
  for (int64_t i = 1; i < count && jumps * kShortestRun <= count; ++i)
    jumps += offsets[i] != offsets[i - 1] ? 1 : 0;
  return jumps * kShortestRun > count;
}

/// The first values of a position, for as long as they are evenly spaced. `offsets` has one for each index.
program::Run first_run(const Term& position, program::Run indices, const int64_t* offsets,
                       bool offsets_vary = true) {
  const program::AxisRule& rule = position.rule;
  if (rule.repeats > 1) {
    const int64_t into = kernels::wrapped<false>(indices.first, rule.repeats);
    const int64_t room = indices.step > 0 ? rule.repeats - 1 - into : -into;
    indices = {(indices.first - into) / rule.repeats, 0,
               indices.step == 0 ? indices.count : std::min(indices.count, room / indices.step + 1)};
  }
  if (offsets != nullptr) {
    constexpr int64_t kFar = int64_t{1} << 61;
    const int64_t offset = *offsets;
    if (offsets_vary)
      indices.count =
          std::find_if(offsets, offsets + indices.count, [=](int64_t other) { return other != offset; }) -
          offsets;
    indices.first += rule.edge == program::Edge::nearest
                         ? std::clamp(offset, -kFar, kFar)
                         : offset % kernels::period_of(rule.edge, position.extent);
  }
  return program::first_run(rule.edge, indices, position.extent);
}

}  // namespace

bool Interpreter::has_varying_offsets(const Term& position) const {
  return !position.operands.empty() && !terms_[position.operands[0]].is_uniform &&
         terms_[position.operands[0]].copies == 0;
}

bool Interpreter::is_alike_in_rows(const Term& position) const {
  const auto& strides = position.access.address.strides;
  return !has_varying_offsets(position) &&
         std::all_of(strides.begin(), strides.end() - 1, [](int64_t s) { return s == 0; });
}

bool Interpreter::find_rows(int64_t first, int64_t count) {
  const bool is_as_long = std::exchange(count_, count) == count;
  const Extents& shape = expression_.shape;
  const std::size_t last = shape.size() - 1;
  if (width_ == 1 && !rows_.empty()) {
    rows_[0].count = count;
    coordinates_[0] = first;
    return false;
  }
  std::array<int64_t, kMaxRank> place;
  for (std::size_t axis = last; axis > 0; first /= shape[axis--]) place[axis] = first % shape[axis];
  place[0] = first;
  if (rows_are_alike_ && is_as_long && !rows_.empty() && place[last] == coordinates_[last] &&
      place[last] + count <= shape[last]) {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (std::size_t axis = 0; axis < last; ++axis) coordinates_[row * width_ + axis] = place[axis];
    }
    return true;
  }
  rows_.clear();
  coordinates_.clear();
  for (int64_t start = 0; start < count; start += rows_.back().count) {
    rows_.push_back({start, std::min(count - start, shape[last] - place[last])});
    for (std::size_t column = 0; column < width_; ++column)
      coordinates_.push_back(column <= last ? place[column] : 0);
    place[last] = 0;
    for (std::size_t axis = last; axis-- > 0 && ++place[axis] == shape[axis];) place[axis] = 0;
  }
  return false;
}

bool Interpreter::has_step(const program::Affine& index, int64_t step) const {
  const int64_t first = rows_.size() > 1 ? at_start(index, 0) : 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    if (step_of(index, row) != step || (row > 0 && at_start(index, row) != first + rows_[row].start * step))
      return false;
  }
  return true;
}

bool Interpreter::may_fail(const Access& access) const {
  for (const program::Guard& guard : access.guards) {
    if (is_loose(guard.index)) return true;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const int64_t first = at_start(guard.index, row);
      if (!is_within(first, guard.limit) ||
          !is_within(first + (rows_[row].count - 1) * step_of(guard.index, row), guard.limit))
        return true;
    }
  }
  return false;
}

void Interpreter::follow(std::size_t number) {
  const Term& term = expression_.terms[number];
  const auto* offsets =
      term.operands.empty() ? nullptr : reinterpret_cast<const int64_t*>(values_[term.operands[0]]);
  const std::size_t rank = expression_.shape.size();
  std::vector<Row>& rows = next_rows_;
  Extents& coordinates = next_coordinates_;
  rows.clear();
  coordinates.clear();
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const int64_t first = at_start(term.access.address, row);
    const int64_t step = step_of(term.access.address, row);
    for (int64_t done = 0; done < rows_[row].count; done += rows.back().count) {
      const int64_t start = rows_[row].start + done;
      const program::Run run =
          first_run(term, {first + done * step, step, rows_[row].count - done},
                    offsets == nullptr ? nullptr : offsets + start, has_varying_offsets(term));
      rows.push_back({start, run.count});
      coordinates.insert(coordinates.end(), &coordinates_[row * width_],
                         &coordinates_[row * width_] + width_);
      int64_t* const numbers = &coordinates[coordinates.size() - width_];
      numbers[rank - 1] += done;
      for (std::size_t column = rank; column < width_; column += 2)
        numbers[column] += done * numbers[column + 1];
      numbers[columns_[number]] = run.first;
      numbers[columns_[number] + 1] = run.step;
    }
  }
  rows_.swap(rows);
  coordinates_.swap(coordinates);
}

bool Interpreter::is_loose(const program::Affine& index) const {
  return std::ranges::any_of(index.shifts,
                             [&](const program::Shift& shift) { return values_[shift.term] != nullptr; });
}

bool Interpreter::is_loose(const Access& access) const {
  return is_loose(access.address) || std::ranges::any_of(access.guards, [&](const program::Guard& guard) {
           return is_loose(guard.index);
         });
}

void Interpreter::spell_out(const program::Affine& index, int64_t* values) const {
  for (std::size_t row = 0; row < rows_.size(); ++row)
    loops_.count_up(at_start(index, row), step_of(index, row), values + rows_[row].start, rows_[row].count);
  for (const program::Shift shift : index.shifts) {
    if (const auto* const places = reinterpret_cast<const int64_t*>(values_[shift.term]))
      loops_.add_multiples(places, shift.weight, values, count_);
  }
}

Interpreter::Indices Interpreter::indices_of(const program::Affine& index, int64_t* spare) const {
  if (index.shifts.size() == 1 && index.shifts[0].weight == 1 && is_loose(index) && has_step(index, 0))
    return {reinterpret_cast<const int64_t*>(values_[index.shifts[0].term]), at_start(index, 0)};
  spell_out(index, spare);
  return {spare, 0};
}

void Interpreter::follow_loosely(std::size_t number, int64_t* places) const {
  const Term& term = expression_.terms[number];
  const auto* offsets =
      term.operands.empty() ? nullptr : reinterpret_cast<const int64_t*>(values_[term.operands[0]]);
  const program::Affine& index = term.access.address;
  if (offsets != nullptr && term.rule.repeats == 1 && !is_loose(index)) {
    const int64_t turn = term.rule.edge == program::Edge::wrap ? term.extent : 0;
    bool strays = false;
    for (std::size_t row = 0; row < rows_.size() && !strays; ++row) {
      const auto [start, count] = rows_[row];
      loops_.place(at_start(index, row), step_of(index, row), offsets + start, turn, term.extent,
                   places + start, count, &strays);
    }
    if (!strays) return;
  }
  spell_out(index, places);
  const int64_t count = count_;
  const int64_t plain = term.rule.repeats > 1 ? 0 : term.extent;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t sum = kernels::op::add(places[i], offsets == nullptr ? 0 : offsets[i]);
    places[i] = is_within(sum, plain)
                    ? sum
                    : first_run(term, {places[i], 0, 1}, offsets == nullptr ? nullptr : offsets + i).first;
  }
}

void Interpreter::find_position(std::size_t number, std::byte* block) {
  const Term& term = expression_.terms[number];
  if (is_loose(term.access.address) ||
      (has_varying_offsets(term) &&
       jumps_often(reinterpret_cast<const int64_t*>(values_[term.operands[0]]), count_))) {
    follow_loosely(number, reinterpret_cast<int64_t*>(block));
    values_[number] = block;
  } else {
    follow(number);
    values_[number] = nullptr;
  }
}

}  // namespace gk::cpu
