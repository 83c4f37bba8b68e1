#include "core/backend/cpu/interpreter.hpp"

#include <algorithm>
#include <cstring>

#include "core/backend/cpu/term_loops.hpp"

namespace gk::cpu {
namespace {

using program::Access;
using program::Term;

template <std::size_t Bytes>
void copy_as(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t count) {
  constexpr auto kBytes = static_cast<int64_t>(Bytes);
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride * kBytes, from + i * from_stride * kBytes, Bytes);
}

void copy(int64_t bytes, const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
          int64_t count) {
  if (from_stride == 1 && to_stride == 1) {
    std::memmove(to, from, count * bytes);
    return;
  }
  switch (bytes) {
    case 1: return copy_as<1>(from, from_stride, to, to_stride, count);
    case 2: return copy_as<2>(from, from_stride, to, to_stride, count);
    case 4: return copy_as<4>(from, from_stride, to, to_stride, count);
    case 8: return copy_as<8>(from, from_stride, to, to_stride, count);
    default: return copy_as<16>(from, from_stride, to, to_stride, count);
  }
}

/// The first i at which `value + i * step`, for a step above zero, has reached `bound`.
int64_t reaches(int64_t value, int64_t step, int64_t bound) {
  return value >= bound ? 0 : ceil_div(bound - value, step);
}

}  // namespace

Interpreter::Interpreter(const program::Expression& expression, std::span<std::byte* const> arrays)
    : expression_(expression),
      arrays_(arrays),
      block_bytes_(std::min(kBlock, program::count_of(expression.shape)) * size_of(DType::complex128)),
      memory_(allocate_host(block_bytes_ * std::ssize(expression.terms))),
      values_(expression.terms.size()) {}

void Interpreter::find_rows(int64_t first, int64_t count) {
  const Extents& shape = expression_.shape;
  std::array<int64_t, kMaxRank> place{};
  for (std::size_t axis = shape.size(); axis-- > 0; first /= shape[axis]) place[axis] = first % shape[axis];
  rows_.clear();
  coordinates_.clear();
  const std::size_t last = shape.size() - 1;
  for (int64_t start = 0; start < count; start += rows_.back().count) {
    rows_.push_back({start, std::min(count - start, shape[last] - place[last])});
    coordinates_.insert(coordinates_.end(), place.begin(), place.begin() + std::ssize(shape));
    place[last] = 0;
    for (std::size_t axis = last; axis-- > 0 && ++place[axis] == shape[axis];) place[axis] = 0;
  }
}

int64_t Interpreter::at_start(const program::Affine& index, std::size_t row) const {
  const std::size_t rank = index.strides.size();
  int64_t sum = index.offset;
  for (std::size_t axis = 0; axis < rank; ++axis)
    sum += coordinates_[row * rank + axis] * index.strides[axis];
  return sum;
}

template <class Visit>
void Interpreter::each_run(const Access& access, Visit visit) const {
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    int64_t begin = 0;
    int64_t end = rows_[row].count;
    for (const program::Guard& guard : access.guards) {
      int64_t value = at_start(guard.index, row);
      int64_t step = guard.index.strides.back();
      if (step < 0) std::tie(value, step) = std::pair(guard.limit - 1 - value, -step);
      if (step == 0) {
        if (value < 0 || value >= guard.limit) end = 0;
      } else {
        begin = std::max(begin, reaches(value, step, 0));
        end = std::min(end, reaches(value, step, guard.limit));
      }
    }
    if (begin < end)
      visit(rows_[row].start + begin, end - begin,
            at_start(access.address, row) + begin * access.address.strides.back());
  }
}

const std::byte* Interpreter::read(const Term& term, std::byte* block, int64_t count) const {
  const Access& access = term.access;
  const int64_t bytes = size_of(term.dtype);
  const std::byte* array = arrays_[access.array];
  if (term.kind == Term::Kind::scalar) {
    copy(bytes, array, 0, block, 1, count);
  } else if (rows_.size() == 1 && access.address.strides.back() == 1 && access.guards.empty() &&
             term.dtype != DType::boolean) {
    return array + at_start(access.address, 0) * bytes;
  } else {
    each_run(access, [&](int64_t start, int64_t run, int64_t address) {
      copy(bytes, array + address * bytes, access.address.strides.back(), block + start * bytes, 1, run);
    });
  }
  if (term.dtype == DType::boolean)
    std::replace_if(
        block, block + count, [](std::byte byte) { return byte != std::byte{}; }, std::byte{1});
  return block;
}

const std::byte* Interpreter::work_out(const Term& term, std::byte* block, int64_t count) const {
  const int64_t bytes = size_of(term.dtype);
  if (!term.access.guards.empty()) std::memset(block, 0, count * bytes);
  if (term.kind == Term::Kind::read || term.kind == Term::Kind::scalar) return read(term, block, count);
  std::array<const void*, 3> operands{};
  for (std::size_t i = 0; i < term.operands.size(); ++i) operands.at(i) = values_[term.operands[i]];
  if (term.kind == Term::Kind::index) {
    each_run(term.access, [&](int64_t start, int64_t run, int64_t first) {
      for (int64_t i = 0; i < run; ++i)
        reinterpret_cast<int64_t*>(block)[start + i] = first + i * term.access.address.strides.back();
    });
  } else if (term.kind == Term::Kind::mask) {
    each_run(term.access, [&](int64_t start, int64_t run, int64_t /*address*/) {
      copy(bytes, values_[term.operands[0]] + start * bytes, 1, block + start * bytes, 1, run);
    });
  } else {
    const DType from = expression_.terms[term.operands.back()].dtype;
    (term.kind == Term::Kind::cast ? cast_loop(from, term.dtype) : operation_loop(term.operation, from))(
        operands.data(), block, count);
  }
  return block;
}

const void* Interpreter::evaluate(int64_t first, int64_t count) {
  find_rows(first, count);
  for (std::size_t i = 0; i < values_.size(); ++i)
    values_[i] =
        work_out(expression_.terms[i], memory_.get() + static_cast<int64_t>(i) * block_bytes_, count);
  if (const std::optional<Access>& destination = expression_.destination) {
    const int64_t bytes = size_of(destination->dtype);
    each_run(*destination, [&](int64_t start, int64_t run, int64_t address) {
      copy(bytes, values_.back() + start * bytes, 1, arrays_[destination->array] + address * bytes,
           destination->address.strides.back(), run);
    });
  }
  return values_.back();
}

}  // namespace gk::cpu
