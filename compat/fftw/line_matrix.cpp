#include "compat/fftw/line_matrix.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

#include "compat/fftw/real_to_real.hpp"

namespace gk::compat::fftw {
namespace {

constexpr int kLinesAtOnce = 8;

// GCC cannot align the Windows stack for the vectors that it spills.
#if defined(__x86_64__) && !defined(_WIN32)
#define GK_WIDE [[gnu::target("avx2,fma")]]
bool has_wide_vectors() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
#else
#define GK_WIDE
bool has_wide_vectors() { return false; }
#endif

/// Of value j of a line in its result k.
long double weight_of(int kind, std::int64_t n, std::int64_t j, std::int64_t k) {
  const long double angle = 2 * std::numbers::pi_v<long double> * (j * k % n) / n;
  if (kind == kDht) return std::cos(angle) + std::sin(angle);
  // After the real parts come the imaginary ones, of frequency n minus their place.
  const std::int64_t place = kind == kR2hc ? k : j;
  const long double weight = 2 * place <= n ? std::cos(angle) : std::sin(angle);
  return kind == kHc2r && 2 * place % n != 0 ? 2 * weight : weight;
}

template <class T>
std::vector<T> weights_for(int kind, std::int64_t n) {
  const std::int64_t lanes = (has_wide_vectors() ? 32 : 16) / sizeof(T);
  std::vector<T> weights;
  for (std::int64_t first = 0; first < n; first += lanes) {
    for (std::int64_t j = 0; j < n; ++j) {
      for (std::int64_t k = first; k < first + lanes; ++k)
        weights.push_back(k < n ? static_cast<T>(weight_of(kind, n, j, k)) : 0);
    }
  }
  return weights;
}

/// A line's last vector may run into the next line, so those are stored first.
template <int Bytes, class T>
[[gnu::always_inline]] inline void multiply(const T* weights, std::int64_t n, std::int64_t lines,
                                            const T* source, T* target) {
  using Vector [[gnu::vector_size(Bytes)]] = T;
  constexpr std::int64_t kLanes = Bytes / sizeof(T);
  for (std::int64_t first = (n - 1) / kLanes * kLanes; first >= 0; first -= kLanes) {
    for (std::int64_t line = 0; line < lines; line += kLinesAtOnce) {
      Vector sums[kLinesAtOnce] = {};
      for (std::int64_t j = 0; j < n; ++j) {
        Vector some;
        std::memcpy(&some, weights + first * n + j * kLanes, Bytes);
#pragma GCC unroll 8
        for (int i = 0; i < kLinesAtOnce; ++i) sums[i] += some * source[j * lines + line + i];
      }
#pragma GCC unroll 8
      for (int i = 0; i < kLinesAtOnce; ++i) {
        const Vector sum = sums[i];
        std::memcpy(target + (line + i) * n + first, &sum, Bytes);
      }
    }
  }
}

template <class T>
GK_WIDE void multiply_widely(const T* weights, std::int64_t n, std::int64_t lines, const T* source,
                             T* target) {
  multiply<32>(weights, n, lines, source, target);
}

}  // namespace

bool LineMatrix::suits(int kind, std::int64_t length, std::int64_t lines) {
  return kind < kRedft00 && length <= (has_wide_vectors() ? 32 : 16) && lines >= kLinesAtOnce / 2;
}

LineMatrix::LineMatrix(int kind, std::int64_t length, std::int64_t lines, bool is_single)
    : length_(length), lines_(lines) {
  if (is_single) {
    weights_ = weights_for<float>(kind, length);
  } else {
    weights_ = weights_for<double>(kind, length);
  }
}

template <class T>
void LineMatrix::apply(const T* source, T* target) const {
  const T* const weights = std::get<std::vector<T>>(weights_).data();
  if (has_wide_vectors()) return multiply_widely(weights, length_, lines_, source, target);
  multiply<16>(weights, length_, lines_, source, target);
}

template void LineMatrix::apply(const float*, float*) const;
template void LineMatrix::apply(const double*, double*) const;

}  // namespace gk::compat::fftw
