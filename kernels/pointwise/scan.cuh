// Running sums and products of an expression. A long row takes two launches: one for the totals of its parts,
// and one in which each part starts from the totals before it. No block waits for another, and the order of
// the joins is fixed by the shape.
#pragma once

#include "kernels/pointwise/block_scan.cuh"
#include "kernels/pointwise/expression.cuh"
#include "kernels/pointwise/folds.cuh"

namespace gk::kernels {

/// A general kernel leaves its loops rolled, and is then a fraction of the size. IsLong says that each block
/// has one row, and that it is a run.
template <class Fold, class T, class Index, unsigned Threads, bool IsLong, bool Unrolls>
class RowScanner {
 public:
  GK_INLINE explicit RowScanner(const ScanArguments& arguments)
      : arguments_(arguments),
        thread_(thread_index(Threads)),
        lane_bits_(IsLong ? count_bits(Threads - 1) : static_cast<unsigned>(arguments.lane_bits)),
        are_runs_(IsLong || arguments.inner == 1),
        part_(block_index() % static_cast<unsigned>(arguments.parts)),
        first_row_(static_cast<Index>(block_index() / static_cast<unsigned>(arguments.parts)) *
                   static_cast<Index>(Threads >> lane_bits_)),
        row_(row_of(thread_)) {
    const auto inner = static_cast<Index>(arguments.inner);
    row_start_ =
        exists(row_) ? row_ / inner * inner * static_cast<Index>(arguments.length) + row_ % inner : 0;
  }

  template <class Expression, class Store>
  GK_INLINE void run(Expression expression, Store store) const {
    const Int64 row_totals = Int64{row_} * arguments_.parts;
    auto* const totals = static_cast<T*>(arguments_.totals);
    const bool only_totals = arguments_.only_totals != 0;
    T carry = Fold::neutral();
    if (!only_totals && part_ > 0) {
      for (unsigned part = lane_of(thread_); exists(row_) && part < part_; part += 1U << lane_bits_)
        carry = Fold::join(carry, totals[row_totals + part]);
      carry = across_lanes(carry).all;
    }
    const Int64 first = part_ * arguments_.part_length;
    const auto end = static_cast<Index>(op::minimum(first + arguments_.part_length, arguments_.length));
    GK_NO_UNROLL
    for (auto start = static_cast<Index>(first); start < end; start += Index{kScannedEach} << lane_bits_) {
      T values[kScannedEach];
      each_place(start, end, [&](int i, unsigned /*slot*/, Index element, bool is_inside) GK_LAMBDA {
        const T value = convert<T>(expression(element, Presence{is_inside}, Nothing{}).values[0]);
        values[i] = is_inside ? value : Fold::neutral();
      });
      if (only_totals) {
        // Rows that have parts are long, so all that a thread has loaded is of its own row.
        carry = Fold::join(carry, accumulate(values));
      } else {
        carry = scan_tile(values, carry, start, end, store);
      }
    }
    if (!only_totals) return;
    carry = across_lanes(carry).all;
    if (exists(row_) && lane_of(thread_) == 0) totals[row_totals + part_] = carry;
  }

 private:
  static constexpr unsigned kPitch = kScannedEach + 1;

  [[nodiscard]] GK_INLINE bool exists(Index row) const {
    return IsLong || row < static_cast<Index>(arguments_.rows);
  }
  [[nodiscard]] GK_INLINE unsigned lane_step() const { return are_runs_ ? 1 : Threads >> lane_bits_; }

  [[nodiscard]] GK_INLINE unsigned lane_of(unsigned thread) const {
    return are_runs_ ? thread & ((1U << lane_bits_) - 1) : (thread << lane_bits_) / Threads;
  }

  [[nodiscard]] GK_INLINE Index row_of(unsigned thread) const {
    return first_row_ + static_cast<Index>(are_runs_ ? thread >> lane_bits_ : thread & (lane_step() - 1));
  }

  /// The elements of a tile that this thread loads and stores, which lie next to those of the next thread.
  template <class Visit>
  GK_INLINE void each_place(Index start, Index end, Visit visit) const {
    GK_UNROLL_BY(Unrolls ? kScannedEach : 1)
    for (int i = 0; i < kScannedEach; ++i) {
      const unsigned number = are_runs_ ? thread_ + i * Threads : thread_ * kScannedEach + i;
      const unsigned owner = number / kScannedEach;
      const Index j =
          start + static_cast<Index>(IsLong ? number : lane_of(owner) * kScannedEach + number % kScannedEach);
      const bool is_inside = j < end && exists(row_of(owner));
      Index element = 0;
      if (is_inside) {
        element = are_runs_ ? row_of(owner) * static_cast<Index>(arguments_.length) + j
                            : row_start_ + j * static_cast<Index>(arguments_.inner);
      }
      visit(i, owner * kPitch + number % kScannedEach, element, is_inside);
    }
  }

  static GK_INLINE T accumulate(T (&values)[kScannedEach]) {
    GK_UNROLL
    for (int i = 1; i < kScannedEach; ++i) values[i] = Fold::join(values[i - 1], values[i]);
    return values[kScannedEach - 1];
  }

  /// Joins a value from each thread of a row.
  [[nodiscard]] GK_INLINE Joined<T> across_lanes(T value) const {
    T* const both = static_cast<T*>(shared_memory()) + Threads * kPitch;
    const unsigned lanes = 1U << lane_bits_;
    if (lanes == Threads) return scan_block<Fold, Threads>(value, both);
    const unsigned lane = lane_of(thread_);
    unsigned mine = thread_;
    both[mine] = value;
    block_barrier();
    for (unsigned reach = 1; reach < lanes; reach *= 2) {
      if (lane >= reach) value = Fold::join(both[mine - reach * lane_step()], value);
      mine ^= Threads;
      both[mine] = value;
      block_barrier();
    }
    return {lane > 0 ? both[mine - lane_step()] : Fold::neutral(),
            both[mine + (lanes - 1 - lane) * lane_step()]};
  }

  /// Returns the carry for the next tile.
  template <class Store>
  GK_INLINE T scan_tile(T (&values)[kScannedEach], T carry, Index start, Index end, Store store) const {
    T* const tile = static_cast<T*>(shared_memory());
    T* const own = tile + thread_ * kPitch;
    each_place(start, end, [&](int i, unsigned slot, Index, bool) GK_LAMBDA { tile[slot] = values[i]; });
    block_barrier();
    GK_UNROLL
    for (int i = 0; i < kScannedEach; ++i) values[i] = own[i];
    const Joined<T> joined = across_lanes(accumulate(values));
    const T before = Fold::join(carry, joined.earlier);
    GK_UNROLL
    for (int i = 0; i < kScannedEach; ++i) own[i] = Fold::join(before, values[i]);
    block_barrier();
    each_place(start, end, [&](int /*i*/, unsigned slot, Index element, bool is_inside) GK_LAMBDA {
      if (is_inside) store(arguments_.output, element, tile[slot]);
    });
    return Fold::join(carry, joined.all);
  }

  const ScanArguments& arguments_;
  unsigned thread_;
  unsigned lane_bits_;
  bool are_runs_;
  unsigned part_;
  Index first_row_;
  Index row_;
  Index row_start_;
};

template <class Fold, class T, class Index, unsigned Threads, bool IsLong = false, class Expression,
          class Store = StoreAsItIs>
GK_INLINE void scan_rows(const ScanArguments& arguments, Expression expression, Store store = {}) {
  await_earlier_kernels(arguments.overlaps != 0);
  RowScanner<Fold, T, Index, Threads, IsLong, kSame<Store, StoreAsItIs>>(arguments).run(expression, store);
}

}  // namespace gk::kernels
