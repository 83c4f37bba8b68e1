// The tables behind a LineForm and a DftRecipe.
#pragma once

#include <vector>

#include "core/backend/cpu/lane_kernels.hpp"
#include "core/fft/roots.hpp"

namespace gk::cpu {

/// Keeps the tables that a recipe points into.
template <class T>
class LineTables {
 public:
  LineTables() = default;
  LineTables(const LineTables&) = delete;
  LineTables& operator=(const LineTables&) = delete;

  const Complex<T>* keep(const std::vector<fft::Root>& values) {
    return tables_.emplace_back(fft::rounded<T>(values)).data();
  }

  LineForm<T> make_form(LineKind kind, int64_t length, double edge_weight);

  /// Call it once at most. Only a multiple of 8 can end as asked.
  DftRecipe<T> make_dft(int64_t points, bool ends_with_8_or_16 = false);

  [[nodiscard]] int64_t bytes() const {
    std::size_t total = order_.capacity() * sizeof(std::uint32_t);
    for (const auto& table : tables_) total += table.size() * sizeof(Complex<T>);
    return static_cast<int64_t>(total);
  }

 private:
  std::vector<std::vector<Complex<T>>> tables_;
  std::vector<std::uint32_t> order_;
};

/// The length of the convolution that transforms `points` points; `points` itself if none is needed.
int64_t padded_length(int64_t points);

/// The number of points in the complex DFT behind a line.
int64_t dft_points(LineKind kind, int64_t length);

}  // namespace gk::cpu
