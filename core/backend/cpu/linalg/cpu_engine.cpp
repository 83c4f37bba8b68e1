#include "core/backend/cpu/linalg/cpu_engine.hpp"

#include <cstring>

#include "core/backend/cpu/linalg/eigen.hpp"
#include "core/backend/cpu/linalg/svd.hpp"
#include "core/backend/linalg/matrices.hpp"
#include "core/backend/linalg/scaling.hpp"
#include "core/platform/threads.hpp"

namespace gk::cpu {
namespace {

using namespace linalg;

template <class T>
class EigenSparseFactors final : public SparseFactors {
 public:
  EigenSparseFactors(Equilibrated a, int threads)
      : lu_(a.matrix.rows, elements<int>(a.matrix.offsets), elements<int>(a.matrix.indices),
            elements<T>(a.matrix.values)),
        row_scales_(std::move(a.row_scales)),
        column_scales_(std::move(a.column_scales)),
        threads_(threads) {}

  [[nodiscard]] bool is_singular() const { return lu_.is_singular(); }

  void solve(const Buffer& b) override {
    const int64_t n = rows_of(b);
    platform::parallel_for(columns_of(b), threads_, [&](int64_t j, int /*worker*/) {
      T* const column = elements<T>(b) + j * n;
      for (int64_t i = 0; i < n; ++i) column[i] *= row_scales_[i];
      lu_.solve(column);
      for (int64_t i = 0; i < n; ++i) column[i] *= column_scales_[i];
    });
  }

 private:
  SparseLu<T> lu_;
  std::vector<double> row_scales_;
  std::vector<double> column_scales_;
  int threads_;
};

/// Eigen's reflections square a column's values as they are. Scaling a column scales only that column of R,
/// so each goes as high as leaves room for the sum of its squares, which lets the least of its values count
/// too.
template <class T>
void scaled_qr(T* a, int64_t rows, int64_t columns, T* q, int64_t q_columns) {
  constexpr int kColumnExponent = 448;
  const auto top_of = [&](int64_t column, int64_t count) {
    return parts_of(std::span(a + column * rows, count));
  };
  std::vector<int> exponents(columns);
  for (int64_t j = 0; j < columns; ++j) {
    const double largest = largest_part(top_of(j, rows));
    exponents[j] = largest > 0 ? kColumnExponent - std::ilogb(largest) : 0;
    scale_by_power(top_of(j, rows), exponents[j]);
  }
  Eigenwork<T>::qr(a, rows, columns, q, q_columns);
  for (int64_t j = 0; j < columns; ++j) scale_by_power(top_of(j, std::min(j + 1, rows)), -exponents[j]);
}

class CpuEngine final : public Engine {
 public:
  CpuEngine(Backend& backend, int threads) : Engine(backend), threads_(threads) {}

  void open(Library /*library*/) override {}

  /// NumPy does the same, and it halves the time that Eigen takes to compile.
  [[nodiscard]] DType factoring_type(DType dtype) const override { return double_type(dtype); }

  void multiply(DType dtype, const Product& product) override { cpu::multiply(dtype, product, threads_); }

  Buffer factor_lu(const Buffer& a, const Buffer& failures, bool /*one_by_one*/) override {
    Buffer pivots = allocate(DType::int32, {Packed(a).count * rows_of(a)});
    for_each_matrix(a, [&]<class T>(T* matrix, int64_t i) {
      const int64_t n = rows_of(a);
      elements<int>(failures)[i] = !Eigenwork<T>::factor_lu(matrix, n, elements<int>(pivots) + i * n);
    });
    return pivots;
  }

  void solve_lu(const Buffer& lu, const Buffer& pivots, bool transposed, const Buffer& b) override {
    // Enough columns that reading the factors once for each slab costs little.
    constexpr int64_t kSlab = 128;
    const Packed sides(b);
    for_each_matrix(lu, [&]<class T>(T* matrix, int64_t i) {
      const int64_t n = sides.rows;
      const auto solve_slab = [&](int64_t begin, int64_t end) {
        Eigenwork<T>::solve_lu(matrix, n, elements<int>(pivots) + i * n, transposed,
                               sides.at<T>(i) + begin * n, end - begin);
      };
      if (sides.count > 1) return solve_slab(0, sides.columns);
      platform::parallel_ranges(sides.columns, kSlab, threads_, solve_slab);
    });
  }

  void cholesky(const Buffer& a, const Buffer& failures) override {
    for_each_matrix(a, [&]<class T>(T* matrix, int64_t i) {
      elements<int>(failures)[i] = !Eigenwork<T>::cholesky(matrix, rows_of(a));
    });
  }

  void qr(const Buffer& a, const Buffer* q) override {
    for_each_matrix(a, [&]<class T>(T* matrix, int64_t i) {
      scaled_qr(matrix, rows_of(a), columns_of(a), matrix_of<T>(q, i), q != nullptr ? columns_of(*q) : 0);
    });
  }

  void svd(const Buffer& a, const Buffer& s, const Buffer* u, const Buffer* vh,
           const Buffer& failures) override {
    for_each_matrix(a, [&]<class T>(T* matrix, int64_t i) {
      elements<int>(failures)[i] = !singular_value_decomposition(
          matrix, rows_of(a), columns_of(a), elements<double>(s) + i * columns_of(a), matrix_of<T>(u, i),
          u != nullptr ? columns_of(*u) : 0, matrix_of<T>(vh, i));
    });
  }

  void eigh(const Buffer& a, const Buffer& values, bool with_vectors, const Buffer& failures) override {
    for_each_matrix(a, [&]<class T>(T* matrix, int64_t i) {
      elements<int>(failures)[i] =
          !Eigenwork<T>::eigh(matrix, rows_of(a), elements<double>(values) + i * rows_of(a), with_vectors);
    });
  }

  void multiply(const Csr& a, const Buffer& x, const Buffer& y) override { cpu::multiply(a, x, y, threads_); }

  std::unique_ptr<SparseFactors> factor(const Csr& a) override {
    const auto unless_singular = [](auto factors) -> std::unique_ptr<SparseFactors> {
      return factors->is_singular() ? nullptr : std::move(factors);
    };
    if (is_complex(a.values.layout.dtype))
      return unless_singular(
          std::make_unique<EigenSparseFactors<std::complex<double>>>(equilibrate(a), threads_));
    return unless_singular(std::make_unique<EigenSparseFactors<double>>(equilibrate(a), threads_));
  }

  std::function<void()> record(Round round) override {
    return [round = std::move(round), this] { run_round(round, threads_); };
  }

 private:
  void clear(std::byte* data, int64_t bytes) override { std::memset(data, 0, bytes); }

  void run_transfer(DType from, DType to, const TransferArguments& arguments) override {
    cpu::transfer(from, to, arguments, threads_);
  }

  template <class T>
  static T* matrix_of(const Buffer* packed, int64_t index) {
    return packed != nullptr ? Packed(*packed).at<T>(index) : nullptr;
  }

  template <class Work>
  void for_each_matrix(const Buffer& a, Work work) const {
    constexpr int64_t kBytesInTask = 32 << 10;
    const Packed matrices(a);
    const int64_t grain = ceil_div(kBytesInTask, matrices.bytes_each);
    platform::parallel_ranges(matrices.count, grain, threads_, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        if (is_complex(matrices.dtype)) {
          work(matrices.at<std::complex<double>>(i), i);
        } else {
          work(matrices.at<double>(i), i);
        }
      }
    });
  }

  int threads_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Backend& backend, int threads) {
  return std::make_unique<CpuEngine>(backend, threads);
}

}  // namespace gk::cpu
