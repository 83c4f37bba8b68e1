// The steps of a general pass that work on one digit of its tile: butterflies and twiddles.
#pragma once

#include "kernels/fft/stages.cuh"
#include "kernels/general/held_tile.cuh"

namespace gk::kernels::general {

template <class T>
GK_INLINE Complex<T> as_input(const PassValues& pass, Complex<T> value) {
  return {value.re, value.im * pass.input_imaginary_sign.as<T>()};
}

template <class T>
GK_INLINE Complex<T> as_output(const PassValues& pass, Complex<T> value) {
  return {value.re * pass.output_real_scale.as<T>(), value.im * pass.output_imaginary_scale.as<T>()};
}

/// One pointer serves the tile and memory, so that each radix has its code only once.
template <class T, int Radix>
GK_INLINE void unrolled_radix(const HeldTile<T>& tile, const PassStep& step, const PassValues& pass) {
  const bool before = step.twiddles_before;
  const bool after = step.twiddles_after;
  const bool conjugates = step.conjugates_input;
  const bool scales = step.scales_output;
  const Space source = step.source;
  const Space destination = step.destination;
  const Item apart = step.apart;
  const auto* const roots = static_cast<const Complex<T>*>(step.roots.table);
  tile.each_item(step, [&](Item item) GK_LAMBDA {
    constexpr int kSplit = twiddle_split(Radix);
    // Where there are registers for them, the twiddles are on their way while the points are.
    constexpr bool kFetchesEarly = Radix <= 20;
    Complex<T> values[Radix];
    Complex<T> twiddles[kSplit - 1 + (Radix - 1) / kSplit] = {};
    const auto fetch_twiddles = [&]() GK_LAMBDA {
      const int span = rarely(static_cast<int>(apart.index));
      int row = 0;
      GK_UNROLL
      for (Complex<T>& twiddle : twiddles)
        twiddle = load_global<Caching::constant>(stepped(roots + item.index, row++, span));
    };
    if (kFetchesEarly && (before || after)) fetch_twiddles();
    // Without rarely(), the compiler would keep each point's address, or its step, in registers.
    const Complex<T>* const from = tile.line(item.line).start(source) + item.from;
    const int from_apart = rarely(apart.from);
    GK_UNROLL
    for (int r = 0; r < Radix; ++r) values[r] = *stepped(from, r, from_apart);
    if (conjugates) {
      GK_UNROLL
      for (int r = 0; r < Radix; ++r) values[r] = as_input(pass, values[r]);
    }
    // As a loop, the twiddles' code is there once.
    GK_NO_UNROLL
    for (int turn = rarely(0); turn < 2; ++turn) {
      if (turn == 0 ? before : after) {
        if (!kFetchesEarly) fetch_twiddles();
        multiply_by_powers<true>(
            values, [&](int r) GK_LAMBDA { return twiddles[r - 1]; },
            [&](int q) GK_LAMBDA { return twiddles[kSplit - 2 + q]; });
      }
      if (turn == 0) butterfly<T>(values);
    }
    if (scales) {
      GK_UNROLL
      for (int r = 0; r < Radix; ++r) values[r] = as_output(pass, values[r]);
    }
    Complex<T>* const to = tile.line(item.line).start(destination) + item.to;
    const int to_apart = rarely(apart.to);
    GK_UNROLL
    for (int r = 0; r < Radix; ++r) *stepped(to, r, to_apart) = values[r];
  });
}

/// The sums of odd_prime_butterfly(), for the real or the imaginary parts alone, which then fit the
/// registers. It leaves each `even` at k and each `odd` at radix - k.
template <class T>
GK_INLINE void prime_sums(T* parts, int apart, int radix, const Complex<T>* roots) {
  constexpr int kMostPairs =
      (kLargestPrimeRadix<T> / 2 + kPrimeRootGroup - 1) / kPrimeRootGroup * kPrimeRootGroup;
  const int pairs = radix / 2;
  const int row = (pairs + kPrimeRootGroup - 1) / kPrimeRootGroup * kPrimeRootGroup;
  const T start = parts[0];
  T total = start;
  T sums[kMostPairs];
  T differences[kMostPairs];
  GK_UNROLL
  for (int j = 0; j < kMostPairs; ++j) {
    // Adding a negative zero changes nothing, not even the sign of a zero.
    sums[j] = differences[j] = -T(0);
    if (j < pairs) {
      const T rising = parts[(j + 1) * apart];
      const T falling = parts[(radix - 1 - j) * apart];
      sums[j] = rising + falling;
      differences[j] = rising - falling;
    }
    total = total + sums[j];
  }
  parts[0] = total;
  GK_NO_UNROLL
  for (int k = 1; k <= pairs; ++k, roots += row) {
    T even = start;
    T odd = -T(0);
    GK_UNROLL
    for (int j = 0; j < kMostPairs; ++j) {
      if (j % kPrimeRootGroup == 0 && j >= pairs) break;
      const Complex<T> root = load_global<Caching::constant>(roots + j);
      even = multiply_add(sums[j], root.re, even);
      odd = multiply_add(differences[j], root.im, odd);
    }
    parts[k * apart] = even;
    parts[(radix - k) * apart] = odd;
  }
}

/// The arithmetic of odd_prime_butterfly() and multiply_by_powers(), in loops.
template <class T>
GK_OUTLINE void prime_radix(HeldTile<T> tile, const PassStep& step) {
  const int radix = step.radix;
  const int split = twiddle_split(radix);
  const Item apart = step.apart;
  tile.each_item(step, [&](Item item) GK_LAMBDA {
    Complex<T>* const values = tile.values + item.from;
    const auto twiddle_all = [&]() GK_LAMBDA {
      const auto twiddle = [&, roots = table<T>(step.roots.table)](int row)
                               GK_LAMBDA { return roots(item.index + row * apart.index); };
      GK_NO_UNROLL
      for (int r = 1, fine = 1, coarse = 0; r < radix; ++r, ++fine) {
        if (fine == split) fine = 0, ++coarse;
        Complex<T> factor = twiddle(coarse == 0 ? fine - 1 : split - 2 + coarse);
        if (coarse > 0 && fine > 0) factor = factor * twiddle(fine - 1);
        values[r * apart.from] = values[r * apart.from] * factor;
      }
    };
    if (step.twiddles_before) twiddle_all();
    GK_NO_UNROLL
    for (int part = 0; part < 2; ++part) {
      prime_sums(part == 0 ? &values->re : &values->im, rarely(2 * apart.from), radix,
                 static_cast<const Complex<T>*>(step.more_roots));
    }
    GK_NO_UNROLL
    for (int k = 1; 2 * k < radix; ++k) {
      const Complex<T> even = values[k * apart.from];
      const Complex<T> odd = values[(radix - k) * apart.from];
      values[k * apart.from] = even + times_i(odd);
      values[(radix - k) * apart.from] = even - times_i(odd);
    }
    if (step.twiddles_after) twiddle_all();
  });
}

template <class T, int... Radices>
GK_INLINE void radix_among(const HeldTile<T>& tile, const PassStep& step, const PassValues& pass) {
  const int radix = step.radix;
  if (!((radix == Radices && (unrolled_radix<T, Radices>(tile, step, pass), true)) || ...))
    prime_radix(tile, step);
}

template <class T>
GK_INLINE void radix_step(const HeldTile<T>& tile, const PassStep& step, const PassValues& pass) {
  radix_among<T, 16, 8, 32, 4, 2, 3, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 18, 20, 21, 22, 24, 25, 26, 27, 28,
              30>(tile, step, pass);
}

/// The factors of kernels::twiddle_lines().
template <class T>
GK_INLINE void twiddle_lines_step(const HeldTile<T>& tile, const PassStep& step, const PassValues& pass) {
  constexpr int kLargestSplit = twiddle_split(kLargestPrimeRadix<T>);
  const int radix = step.radix;
  const int split = twiddle_split(radix);
  const Item apart = step.apart;
  const Space destination = step.destination;
  const T sign = step.conjugates ? -1 : 1;
  const Complex<T> scales = step.scales_output ? as_output<T>(pass, {1, sign}) : Complex<T>{1, sign};
  tile.each_item(step, [&](Item item) GK_LAMBDA {
    const Int64 phase = tile.line(item.line).phase;
    const Complex<T>* const from = tile.values + item.from;
    Complex<T>* const to = tile.line(item.line).start(destination) + item.to;
    Complex<T> fines[kLargestSplit] = {};
    GK_UNROLL
    for (int r = 0; r < kLargestSplit && r < split; ++r)
      fines[r] = computed_root<T>(phase * (item.index + r * apart.index), step.roots);
    GK_NO_UNROLL
    for (int first = 0; first < radix; first += split) {
      const Complex<T> coarse =
          first == 0 ? Complex<T>{} : computed_root<T>(phase * (first * apart.index), step.roots);
      const int count = radix - first < split ? radix - first : split;
      GK_UNROLL
      for (int r = 0; r < kLargestSplit && r < count; ++r) {
        const Complex<T> given = from[(first + r) * apart.from];
        const Complex<T> value =
            Complex<T>{given.re, given.im * sign} * (first == 0 ? fines[r] : coarse * fines[r]);
        to[(first + r) * apart.to] = {value.re * scales.re, value.im * scales.im};
      }
    }
  });
}

}  // namespace gk::kernels::general
