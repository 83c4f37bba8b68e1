#include "core/backend/cpu/line_tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/backend/cpu/cpu_fft.hpp"
#include "core/fft/factors.hpp"
#include "core/fft/split.hpp"

namespace gk::cpu {
namespace {

constexpr int kLargestUnrolledPrime = 13;

/// Radix 8 fits the vector registers best. A lone 2 joins another factor, since it would cost a whole step.
std::vector<int> radices_of(int64_t n) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    if (n % radix != 0) return false;
    radices.push_back(radix);
    n /= radix;
    return true;
  };
  while (n % 16 != 0 || n % 32 == 0 ? take(8) : false) {
  }
  // What is left of the power of two is 1, 2, 4 or 16. The last step has no twiddles, so 16 goes there.
  const bool ends_with_16 = n % 16 == 0;
  if (ends_with_16) n /= 16;
  if (!take(4) && !take(10)) take(6);
  while (take(9)) {
  }
  for (const int64_t prime : fft::prime_factors(n)) radices.push_back(static_cast<int>(prime));
  if (ends_with_16) radices.push_back(16);
  return radices;
}

/// Vector operations for a DFT of n points, roughly.
double dft_cost(int64_t n) {
  double per_point = 0;
  for (const int radix : radices_of(n)) {
    const bool direct = radix == 11 || radix == 13 || radix > 16;
    per_point += 6 + (direct ? 1.2 * radix : 2.5 * std::log2(radix) * (radix % 2 == 0 ? 1 : 1.3));
  }
  return per_point * static_cast<double>(n);
}

}  // namespace

int64_t padded_length(int64_t points) {
  const int64_t prime = fft::largest_prime_factor(points);
  if (prime <= kLargestUnrolledPrime) return points;
  const std::vector<int64_t> choices = fft::padded_lengths(points, 3 * points);
  const int64_t best = *std::min_element(choices.begin(), choices.end(),
                                         [](int64_t a, int64_t b) { return dft_cost(a) < dft_cost(b); });
  return prime <= kLargestDirectPrime && dft_cost(points) < 2.4 * dft_cost(best) ? points : best;
}

int64_t dft_points(LineKind kind, int64_t length) {
  const int64_t whole = kernels::dft_length(kind, length);
  return (dft_input_is_real(kind) || dft_output_is_real(kind)) && whole % 2 == 0 ? whole / 2 : whole;
}

template <class T>
LineForm<T> LineTables<T>::make_form(LineKind kind, int64_t length, double edge_weight) {
  LineForm<T> form{kind, length, dft_points(kind, length)};
  form.packed = form.points != kernels::dft_length(kind, length);
  form.edge_weight = static_cast<T>(edge_weight);
  if (form.packed) form.pair_roots = keep(fft::roots(form.points, 2 * form.points));
  if (kernels::cosine_type(kind) > 1) {
    const int64_t order = kernels::cosine_root_order(kind, length);
    form.cosine_roots = keep(fft::roots(order / (kernels::cosine_type(kind) == 4 ? 2 : 4), order));
  }
  return form;
}

template <class T>
DftRecipe<T> LineTables<T>::make_dft(int64_t points, bool ends_with_8_or_16) {
  DftRecipe<T> dft;
  dft.padded = padded_length(points);
  order_ = {0};
  int64_t span = dft.padded;
  std::vector<int> radices = radices_of(dft.padded);
  if (ends_with_8_or_16 && radices.back() != 16)
    std::rotate(radices.begin(), radices.begin() + 1, radices.end());
  for (const int radix : radices) {
    span /= radix;
    std::vector<fft::Root> twiddles;
    twiddles.reserve(span * (radix - 1));
    for (int64_t m = 0; m < span; ++m) {
      for (int r = 1; r < radix; ++r) twiddles.push_back(fft::root(m * r, span * radix));
    }
    dft.steps[dft.step_count++] = {radix, span, keep(twiddles), keep(fft::roots(radix, radix))};
    const std::size_t done = order_.size();
    for (std::size_t k = done; k < done * radix; ++k)
      order_.push_back(order_[k - done] + static_cast<std::uint32_t>(span));
  }
  if (dft.padded != points) {
    const std::vector<fft::Root> chirp = fft::chirp(points);
    const std::vector<fft::Root> spectrum = spectrum_of(fft::chirp_filter(chirp, dft.padded));
    std::vector<fft::Root> reordered(spectrum.size());
    for (std::size_t k = 0; k < spectrum.size(); ++k) reordered[order_[k]] = spectrum[k];
    dft.chirp = keep(chirp);
    dft.filter = keep(reordered);
    order_.resize(points);
    std::iota(order_.begin(), order_.end(), 0);
  }
  dft.order = order_.data();
  return dft;
}

template class LineTables<float>;
template class LineTables<double>;

}  // namespace gk::cpu
