// The tables of constants that kernels read.
#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <vector>

#include "core/fft/passes/pass.hpp"

namespace gk::cuda {

struct TableSpec {
  enum class Kind {
    roots,     // `count` roots of order `size`.
    twiddles,  // For radix `count` over a span of `size`; see kernels::twiddle().
    prime,     // For a butterfly of `size` points; see general::prime_sums().
    chirp,     // Of length `size`.
    filter,    // For that chirp, padded to `count`; see kernels::apply_filter().
  };

  Kind kind = Kind::roots;
  int64_t size = 0;
  int64_t count = 0;
  /// For a filter: the extent and the frequency weight of each digit of an entry's index, fastest first.
  std::vector<std::pair<int64_t, int64_t>> digits;

  bool operator<(const TableSpec& other) const {
    return std::tie(kind, size, count, digits) < std::tie(other.kind, other.size, other.count, other.digits);
  }
};

/// None if it would be too long to stay in the cache, and a kernel computes the roots.
std::optional<TableSpec> roots_table(int64_t order, int64_t count);

/// The order and the count of the roots that a cosine or sine transform of type 2 to 4 reads.
std::pair<int64_t, int64_t> cosine_roots(const fft::Map& line);

struct FilterTable {
  TableSpec spec;
  std::vector<int> weights;   // Of each of the tile's digits, in an entry's index.
  int64_t phase_entries = 0;  // 0 if the lines have one phase.
};

/// For the sweep that convolves.
FilterTable filter_table(const fft::Pass& pass, int sweep);

/// The table's complex numbers, as bytes.
std::vector<std::byte> make_table(const TableSpec& spec, bool is_double);

}  // namespace gk::cuda
