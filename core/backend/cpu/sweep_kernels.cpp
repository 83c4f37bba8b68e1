// The build defines GK_VECTOR_BYTES, GK_SWEEP_SET and GK_INSTRUCTION_SET_NAME. Whatever is not
// inlined here is private to this file, so no other instruction set's code can replace it.
#include "core/backend/cpu/sweep_kernels.hpp"

#include "core/backend/cpu/interleaved.hpp"
#include "core/backend/cpu/lane_kernels.hpp"

namespace gk::cpu {
namespace {

using FloatVector = float __attribute__((vector_size(GK_VECTOR_BYTES)));
using DoubleVector = double __attribute__((vector_size(GK_VECTOR_BYTES)));

/// A stride as an instruction can add it to an address: once, twice or four times, or else three times.
struct Stride {
  template <class T>
  static GK_INLINE Stride of(int64_t reals) {
    return {reals * int64_t{sizeof(T)}, 3 * reals * int64_t{sizeof(T)}};
  }

  int64_t bytes;
  int64_t thrice;
};

/// Visits `Count` places. The compiler is kept from seeing through the addresses, since it would work out
/// each beforehand, and a butterfly is limited by its number of instructions.
template <int Count, class T, class Visit>
GK_INLINE void each_place(T* first, Stride& stride, Visit visit) {
  auto place = reinterpret_cast<std::uintptr_t>(first);
  GK_UNROLL
  for (int i = 0; i < Count; ++i) {
    if (i % 4 == 0 && i > 0) place += 4 * stride.bytes;
    asm("" : "+r"(place), "+r"(stride.bytes), "+r"(stride.thrice));
    visit(i, reinterpret_cast<T*>(place + (i % 4 == 3 ? stride.thrice : i % 4 * stride.bytes)));
  }
}

GK_INLINE int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

template <class T, class V>
struct Sweeps {
  using Lanes = Interleaved<T, V>;
  using Points = Complex<Lanes>;
  static constexpr int kLanes = Lanes::kLanes;
  static constexpr int kParts = Lanes::kParts;

  static GK_INLINE V product(V z, V first, V second) { return z * first + Lanes::swapped(z) * second; }
  static GK_INLINE V times_vector(V z, const T* factors) {
    return product(z, Lanes::load(factors), Lanes::load(factors + kParts));
  }
  static GK_INLINE V times_one(V z, const T* factor) {
    return product(z, Lanes::repeated(factor), Lanes::repeated(factor + 2));
  }

  template <int Radix>
  static GK_INLINE void transform(Points (&v)[Radix], const T* first, int64_t second, Stride& stride) {
    v[0].parts = Lanes::load(first);
    each_place<Radix - 1>(first + second, stride,
                          [&](int r, const T* place) GK_LAMBDA { v[r + 1].parts = Lanes::load(place); });
    kernels::butterfly<T>(v);
  }

  /// Each column becomes a row of whole vectors, the last of which may repeat some of the one before.
  template <int Radix>
  static void first_step(const Sweep<T>& sweep, const T* input, T* output) {
    constexpr int kVectors = (Radix + kLanes - 1) / kLanes;
    const int64_t last = sweep.input.last;
    const int64_t second = sweep.second;
    Stride stride = Stride::of<T>(sweep.input.point);
    const T* twiddles = sweep.table;
    for (int64_t at = 0, lines = sweep.count;;) {
      Points v[Radix];
      transform(v, input + at, second, stride);
      GK_UNROLL
      for (int r = 1; r < Radix; ++r) v[r].parts = times_vector(v[r].parts, twiddles + 2 * kParts * (r - 1));
      T* const rows = output + at * kVectors * kLanes;
      GK_UNROLL
      for (int i = 0; i < kVectors; ++i) {
        V square[kLanes];
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane)
          square[lane] = v[lesser(i * kLanes, Radix - kLanes) + lane].parts;
        Lanes::transpose(square);
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane)
          Lanes::store(rows + (lane * kVectors + i) * kParts, square[lane]);
      }
      twiddles += 2 * kParts * (Radix - 1);
      if (at != last) {
        at = lesser(at + kParts, last);
        continue;
      }
      if (--lines == 0) return;
      at = 0;
      twiddles = sweep.table;
      input += sweep.input.next;
      output += sweep.output.next;
    }
  }

  /// A line in each lane. Lanes with no line of their own repeat the last. An inverse reverses the
  /// frequencies.
  template <int Radix>
  static void whole_lines(const Sweep<T>& sweep, const T* input, T* output) {
    constexpr int kVectors = (Radix + kLanes - 1) / kLanes;
    const int64_t last = sweep.count - 1;
    for (int64_t line = 0; line <= last; line += kLanes) {
      Points v[Radix];
      GK_UNROLL
      for (int i = 0; i < kVectors; ++i) {
        const int64_t first = lesser(i * kLanes, Radix - kLanes);
        V square[kLanes];
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane)
          square[lane] = Lanes::load(input + lesser(line + lane, last) * sweep.input.next + 2 * first);
        Lanes::transpose(square);
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) v[first + lane].parts = square[lane];
      }
      kernels::butterfly<T>(v);
      if (sweep.input.point < 0) {
        GK_UNROLL
        for (int k = 1; 2 * k < Radix; ++k) {
          const Points low = v[k];
          v[k] = v[Radix - k];
          v[Radix - k] = low;
        }
      }
      T* lines[kLanes];
      GK_UNROLL
      for (int lane = 0; lane < kLanes; ++lane)
        lines[lane] = output + lesser(line + lane, last) * sweep.output.next;
      const V scale = Lanes::repeated(sweep.scale);
      GK_UNROLL
      for (int i = 0; i < kVectors; ++i) {
        const int64_t first = lesser(i * kLanes, Radix - kLanes);
        V square[kLanes];
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) square[lane] = v[first + lane].parts * scale;
        Lanes::transpose(square);
        GK_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) Lanes::store(lines[lane] + 2 * first, square[lane]);
      }
    }
  }

  /// Calls visit(from, to) for each vector of each run, and then next_run().
  template <class Visit, class Next>
  static GK_INLINE void each_vector(const Sweep<T>& sweep, const T* input, T* output, Visit visit,
                                    Next next_run) {
    int64_t left = sweep.count;
    do {
      const T* from = input;
      T* to = output;
      T* const last = output + sweep.output.last;
      while (true) {
        visit(from, to);
        from += kParts;
        to += kParts;
        if (__builtin_expect(to <= last, true)) continue;
        if (to == last + kParts) break;
        from = input + sweep.input.last;
        to = last;
      }
      input += sweep.input.next;
      output += sweep.output.next;
      next_run();
    } while (--left > 0);
  }

  template <int Radix, bool IsLast>
  static void step(const Sweep<T>& sweep, const T* input, T* output) {
    const int64_t second = sweep.second;
    Stride input_stride = Stride::of<T>(sweep.input.point);
    Stride output_stride = Stride::of<T>(sweep.output.point);
    const T* twiddles = sweep.table;
    const auto visit = [&](const T* from, T* to) GK_LAMBDA {
      Points v[Radix];
      transform(v, from, second, input_stride);
      const auto put = [&](auto finish) GK_LAMBDA {
        each_place<Radix>(to, output_stride,
                          [&](int r, T* place) GK_LAMBDA { Lanes::store(place, finish(r, v[r].parts)); });
      };
      if constexpr (!IsLast) {
        put([&](int r, V z)
                GK_LAMBDA { return r == 0 ? z : times_vector(z, twiddles + 2 * kParts * (r - 1)); });
      } else if (__builtin_expect(sweep.is_scaled, false)) {
        put([scale = Lanes::repeated(sweep.scale)](int, V z) GK_LAMBDA { return z * scale; });
      } else {
        put([](int, V z) GK_LAMBDA { return z; });
      }
    };
    each_vector(sweep, input, output, visit,
                [&]() GK_LAMBDA { twiddles += IsLast ? 0 : 2 * kParts * (Radix - 1); });
  }

  /// odd_prime_butterfly() for a radix known only at run time.
  static void prime_step(const Sweep<T>& sweep, const T* input, T* output) {
    const int radix = sweep.radix;
    const int pairs = radix / 2;
    const T* twiddles = sweep.table;
    const V scale = Lanes::repeated(sweep.scale);
    const auto visit = [&](const T* from, T* to) GK_LAMBDA {
      V folded[kLargestDirectPrime / 2][2];
      const V first = Lanes::load(from);
      V total = first;
      for (int j = 0; j < pairs; ++j) {
        const V low = Lanes::load(from + sweep.second + j * sweep.input.point);
        const V high = Lanes::load(from + sweep.second + (radix - 2 - j) * sweep.input.point);
        folded[j][0] = low + high;
        folded[j][1] = times_i(Points{low - high}).parts;
        total += low + high;
      }
      Lanes::store(to, total * scale);
      const auto put = [&](int64_t k, V z) GK_LAMBDA {
        Lanes::store(to + k * sweep.output.point,
                     twiddles ? times_vector(z, twiddles + 2 * kParts * (k - 1)) : z * scale);
      };
      const T* roots = sweep.roots;
      for (int k = 1; k <= pairs; k += kPrimeFrequencies) {
        V sums[2 * kPrimeFrequencies];
        GK_UNROLL
        for (int i = 0; i < 2 * kPrimeFrequencies; ++i) sums[i] = i % 2 == 0 ? first : V{};
        for (int j = 0; j < pairs; ++j) {
          GK_UNROLL
          for (int i = 0; i < 2 * kPrimeFrequencies; ++i) sums[i] += folded[j][i % 2] * *roots++;
        }
        GK_UNROLL
        for (int i = 0; i < kPrimeFrequencies; ++i) {
          if (k + i > pairs) break;
          put(k + i, sums[2 * i] + sums[2 * i + 1]);
          put(radix - k - i, sums[2 * i] - sums[2 * i + 1]);
        }
      }
    };
    each_vector(sweep, input, output, visit,
                [&]() GK_LAMBDA { twiddles += twiddles ? 2 * kParts * (radix - 1) : 0; });
  }

  static void transpose(const Sweep<T>& sweep, const T* input, T* output) {
    const int64_t from = sweep.input.next;
    const int64_t to = sweep.output.next;
    Stride input_stride = Stride::of<T>(from);
    Stride output_stride = Stride::of<T>(to);
    const int64_t last_row = sweep.count - kLanes;
    const int64_t last_column = sweep.run / 2 - kLanes;
    for (int64_t row = 0;; row = lesser(row + kLanes, last_row)) {
      for (int64_t column = 0;; column = lesser(column + kLanes, last_column)) {
        V square[kLanes];
        each_place<kLanes>(input + row * from + 2 * column, input_stride,
                           [&](int i, const T* place) GK_LAMBDA { square[i] = Lanes::load(place); });
        Lanes::transpose(square);
        each_place<kLanes>(output + column * to + 2 * row, output_stride,
                           [&](int i, T* place) GK_LAMBDA { Lanes::store(place, square[i]); });
        if (column == last_column) break;
      }
      if (row == last_row) return;
    }
  }

  /// Calls visit(i) for vectors that cover `run` real numbers.
  template <class Visit>
  static GK_INLINE void cover(int64_t run, Visit visit) {
    for (int64_t i = 0; i < run - kParts; i += kParts) visit(i);
    visit(run - kParts);
  }

  static GK_INLINE void pad(const Sweep<T>& sweep, T* output) {
    if (sweep.count > sweep.run)
      __builtin_memset(output + sweep.run, 0, (sweep.count - sweep.run) * sizeof(T));
  }

  static void multiply(const Sweep<T>& sweep, const T* input, T* output) {
    const T* const first = sweep.table;
    const T* const second = first + sweep.second;
    pad(sweep, output);
    cover(sweep.run, [&](int64_t i) GK_LAMBDA {
      Lanes::store(output + i,
                   product(Lanes::load(input + i), Lanes::load(first + i), Lanes::load(second + i)));
    });
  }

  static void widen(const Sweep<T>& sweep, const T* input, T* output) {
    cover(sweep.run, [&](int64_t i) GK_LAMBDA {
      const V reals = Lanes::load(input + i);
      Lanes::store(output + 2 * i, Lanes::template widened<0>(reals));
      Lanes::store(output + 2 * i + kParts, Lanes::template widened<1>(reals));
    });
  }

  static void narrow(const Sweep<T>& sweep, const T* input, T* output) {
    cover(sweep.run, [&](int64_t i) GK_LAMBDA {
      Lanes::store(output + i,
                   Lanes::narrowed(Lanes::load(input + 2 * i), Lanes::load(input + 2 * i + kParts)));
    });
  }

  static void copy_half(const Sweep<T>& sweep, const T* input, T* output) {
    const V scale = Lanes::repeated(sweep.scale);
    pad(sweep, output);
    cover(sweep.run, [&](int64_t i) GK_LAMBDA { Lanes::store(output + i, Lanes::load(input + i) * scale); });
    output[0] = input[0] * (sweep.count > sweep.run ? sweep.scale[0] / 2 : sweep.scale[0]);
    output[1] = 0;
  }

  /// Adding zero makes a weight of zero give no negative zero.
  static void move(const Sweep<T>& sweep, const T* input, T* output) {
    if (sweep.run > 0) __builtin_memset(output, 0, sweep.run * sizeof(T));
    const Move<T>* const end = sweep.moves + sweep.count;
#pragma GCC unroll 4
    for (const Move<T>* one = sweep.moves; one != end; ++one)
      output[one->to] = input[one->from] * one->weight + 0;
  }

  /// Replaces frequencies k and count - k. `turn` multiplies by the root for k.
  template <class Turn>
  static GK_INLINE void combine(V& low, V& high, V scale, Turn turn) {
    const V conjugation = Lanes::repeated(1, -1);
    const V sum = low + high * conjugation;
    const V turned = turn(low - high * conjugation);
    low = sum * scale + turned;
    high = (sum * scale - turned) * conjugation;
  }

  template <bool Splits>
  static void pair_lines(const Sweep<T>& sweep, const T* input, T* output) {
    const int64_t end = sweep.run;
    const V scale = Lanes::repeated(sweep.scale);
    const T edge_scale = Splits ? 2 * sweep.scale[0] : sweep.scale[0];
    for (int64_t line = 0; line < sweep.count;
         ++line, input += sweep.input.next, output += sweep.output.next) {
      const T zero = input[0];
      const T other = input[Splits ? 1 : end];
      output[0] = (zero + other) * edge_scale;
      output[Splits ? end : 1] = (zero - other) * edge_scale;
      if (Splits) output[1] = output[end + 1] = 0;
      const T* roots = sweep.table;
      for (int64_t at = 2; 2 * at <= end; at += kParts, roots += 2 * kParts) {
        const int64_t mirror = end - at - kParts + 2;
        V low = Lanes::load(input + at);
        V high = Lanes::reversed(Lanes::load(input + mirror));
        combine(low, high, scale, [&](V z) GK_LAMBDA { return times_vector(z, roots); });
        Lanes::store(output + at, low);
        Lanes::store(output + mirror, Lanes::reversed(high));
      }
    }
  }

  template <bool Splits>
  static void pair_columns(const Sweep<T>& sweep, const T* input, T* output) {
    const int64_t count = sweep.count;
    const int64_t run = sweep.run;
    const V scale = Lanes::repeated(sweep.scale);
    const T edge_scale = Splits ? 2 * sweep.scale[0] : sweep.scale[0];
    for (int64_t next = 0; next < run; next += kParts) {
      const T* const from = input + lesser(next, run - kParts);
      T* const to = output + lesser(next, run - kParts);
      const V zero = Lanes::load(from);
      const V other = Splits ? Lanes::swapped(zero) : Lanes::load(from + count * run);
      const V sum = (zero + other) * edge_scale;
      const V difference = (zero - other) * edge_scale;
      Lanes::store(to, Lanes::real_parts(sum, Splits ? V{} : difference));
      if (Splits) Lanes::store(to + count * run, Lanes::real_parts(difference, V{}));
      const T* root = sweep.table;
      for (int64_t at = run, mirror = (count - 1) * run; at <= mirror; at += run, mirror -= run, root += 4) {
        V low = Lanes::load(from + at);
        V high = Lanes::load(from + mirror);
        combine(low, high, scale, [&](V z) GK_LAMBDA { return times_one(z, root); });
        Lanes::store(to + at, low);
        Lanes::store(to + mirror, high);
      }
    }
  }

  /// Rows of the output go in blocks, whose sums are independent.
  template <int Rows>
  static void mix(const Sweep<T>& sweep, const T* left, int64_t left_pitch, const T* right,
                  int64_t right_pitch, T* output) {
    Stride left_stride = Stride::of<T>(left_pitch);
    Stride output_stride = Stride::of<T>(sweep.output.next);
    for (int64_t next_row = 0; next_row < sweep.count; next_row += Rows) {
      const int64_t row = lesser(next_row, sweep.count - Rows);
      for (int64_t next = 0; next < sweep.run; next += kParts) {
        const int64_t at = lesser(next, sweep.run - kParts);
        V sums[Rows];
        GK_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i] = V{};
        for (int64_t j = 0; j < sweep.radix; j = j == 0 ? sweep.second : j + 1) {
          const V values = Lanes::load(right + j * right_pitch + at);
          each_place<Rows>(left + row * left_pitch + j, left_stride,
                           [&](int i, const T* factor) GK_LAMBDA { sums[i] += values * *factor; });
        }
        each_place<Rows>(output + row * sweep.output.next + at, output_stride,
                         [&](int i, T* place) GK_LAMBDA { Lanes::store(place, sums[i]); });
      }
    }
  }

  static void mix_columns(const Sweep<T>& sweep, const T* input, T* output) {
    (sweep.count >= 8 ? mix<8> : mix<2>)(sweep, sweep.table, sweep.radix, input, sweep.input.next, output);
  }

  static void mix_rows(const Sweep<T>& sweep, const T* input, T* output) {
    (sweep.count >= 8 ? mix<8> : mix<2>)(sweep, input, sweep.input.next, sweep.table, sweep.run, output);
  }

  /// Each kernel takes time to compile, so there are none that plans would seldom miss.
  template <int Radix = 1>
  static constexpr void add_radices(SweepKernels<T>& all) {
    if constexpr (Radix >= kLanes && Radix > 1) all.first[Radix] = &first_step<Radix>;
    if constexpr (Radix >= kLanes && kLanes > 1) all.whole[Radix] = &whole_lines<Radix>;
    if constexpr (Radix > 1 && Radix <= 13) all.middle[Radix] = &step<Radix, false>;
    all.last[Radix] = &step<Radix, true>;
    if constexpr (Radix < kLargestSweepRadix) add_radices<Radix + 1>(all);
  }

  static constexpr SweepKernels<T> all() {
    SweepKernels<T> all{kLanes,
                        {},
                        {},
                        {},
                        {},
                        &prime_step,
                        &transpose,
                        &multiply,
                        &move,
                        &widen,
                        &narrow,
                        &copy_half,
                        &pair_lines<true>,
                        &pair_lines<false>,
                        &pair_columns<true>,
                        &pair_columns<false>,
                        &mix_columns,
                        &mix_rows};
    add_radices(all);
    return all;
  }
};

}  // namespace

const SweepSet GK_SWEEP_SET{GK_INSTRUCTION_SET_NAME, Sweeps<float, FloatVector>::all(),
                            Sweeps<double, DoubleVector>::all()};

}  // namespace gk::cpu
