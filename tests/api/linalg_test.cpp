#include "gk/linalg.hpp"

#include <cmath>
#include <cstdlib>

#include "devices.hpp"

namespace {

using Values = std::vector<double>;

/// The stand-in driver has none of NVIDIA's libraries.
class WithLibraries : public OnEachDevice {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && std::getenv("GK_CUDA_DRIVER") != nullptr)
      GTEST_SKIP() << "NVIDIA's libraries need the real driver";
    OnEachDevice::SetUp();
  }
};

using Dense = WithLibraries;
INSTANTIATE_TEST_SUITE_P(, Dense, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return device.param; });

GK_TEST_ON_EACH_DEVICE(Iterative);

void expect_near(const Values& actual, const Values& expected, double tolerance = 1e-14) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], tolerance) << i;
}

/// -u'' on n points, from coordinates with the diagonal given in two halves.
gk::SparseMatrix second_difference(const gk::Context& context, std::int64_t n) {
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  Values values;
  for (std::int64_t i = n - 1; i >= 0; --i) {
    for (const std::int64_t j : {i, i + 1, i - 1, i}) {
      if (j < 0 || j == n) continue;
      rows.push_back(i);
      columns.push_back(j);
      values.push_back(i == j ? 1 : -1);
    }
  }
  const auto wrap = [&](const auto& v) {
    return gk::Buffer::wrap(context, v.data(), {std::int64_t(v.size())});
  };
  return gk::SparseMatrix::from_coo(n, n, wrap(rows), wrap(columns), wrap(values));
}

/// Its solution for a right side of ones.
Values parabola(int n) {
  Values x(n);
  for (int i = 0; i < n; ++i) x[i] = (i + 1) * (n - i) / 2.0;
  return x;
}

TEST_P(Dense, MultipliesViewsOfDeviceMemory) {
  const gk::Buffer a = upload(Values{1, 2, 3, 4, 5, 6}, {2, 3});
  const gk::Buffer product(context, GK_FLOAT64, {2, 2});
  gk::matmul(a, a.view(0, GK_FLOAT64, {3, 2}, {1, 3}), product);
  EXPECT_EQ(download<double>(product), (Values{14, 32, 32, 77}));
  gk::matmul(a.view(8, GK_FLOAT64, {2, 2}, {3, 1}), a.view(16, GK_FLOAT64, {2, 2}, {-2, 3}),
             product.view(0, GK_FLOAT64, {2, 2}, {1, 2}));
  EXPECT_EQ(download<double>(product), (Values{9, 21, 24, 54}));
}

TEST_P(Dense, ResultsMayOverwriteInputs) {
  const gk::Buffer a = upload(Values{0, 2, 4, 0}, {2, 2});
  const gk::Buffer b = upload(Values{2, 8}, {2});
  const gk::Factors factors(a);
  gk::inv(a, a);
  factors.solve(b, b);
  expect_near(download<double>(a), {0, 0.25, 0.5, 0});
  expect_near(download<double>(b), {2, 1});
}

TEST_P(Dense, OptionalResultsMayBeLeftOut) {
  const gk::Buffer a = upload(Values{3, 0, 0, 4, 0, 0}, {3, 2});
  const gk::Buffer s(context, GK_FLOAT64, {2});
  const gk::Buffer vh(context, GK_FLOAT64, {2, 2});
  gk::svd(a, nullptr, s, &vh);
  expect_near(download<double>(s), {4, 3});
  EXPECT_NEAR(std::abs(download<double>(vh)[1]), 1, 1e-14);
  gk::lstsq(a, upload(Values{3, 8, 5}, {3}), s);
  expect_near(download<double>(s), {1, 2});
}

TEST_P(Dense, EachFailureHasItsStatusAndWritesNothing) {
  const gk::Buffer result = upload(Values{7, 7, 7, 7}, {2, 2});
  const gk::Buffer flat = upload(Values{1, 1, 1, 1}, {2, 2});
  const gk::Buffer bad = upload(Values{1, 0, NAN, 1}, {2, 2});
  EXPECT_TRUE(fails(GK_ERROR_SINGULAR, "singular", [&] { gk::inv(flat, result); }));
  EXPECT_TRUE(fails(GK_ERROR_NOT_POSITIVE_DEFINITE, "definite", [&] { gk::cholesky(flat, result); }));
  EXPECT_TRUE(fails(GK_ERROR_NOT_FINITE, "b holds", [&] {
    gk::solve(upload(Values{1, 0, 0, 1}, {2, 2}), bad, result);
  }));
  EXPECT_TRUE(
      fails(GK_ERROR_INVALID_ARGUMENT, "values has shape (2, 2)", [&] { gk::eigh(flat, result, nullptr); }));
  EXPECT_TRUE(fails(GK_ERROR_UNSUPPORTED_TYPE, "int32", [&] {
    gk::qr(flat, &result, gk::Buffer(context, GK_INT32, {2, 2}));
  }));
  EXPECT_EQ(download<double>(result), Values(4, 7));
}

TEST_P(Dense, SparseFactorsOutliveTheirMatrix) {
  const gk::Factors factors(second_difference(context, 9));
  const gk::Buffer x = upload(Values(9, 1), {9});
  factors.solve(x, x);
  expect_near(download<double>(x), parabola(9), 1e-12);
  second_difference(context, 9).multiply(x, x);
  expect_near(download<double>(x), Values(9, 1), 1e-12);
  EXPECT_TRUE(fails(GK_ERROR_INVALID_ARGUMENT, "transpose", [&] { factors.solve(x, x, GK_TRANSPOSE); }));
}

TEST_P(Iterative, ReportsIterationsAndTheResidualAndGoesOnAfterAPause) {
  const gk::Buffer b = upload(Values(20, 1), {20});
  const gk::Buffer x(context, GK_FLOAT64, {20});
  for (const gk_krylov_method method : {GK_CG, GK_GMRES}) {
    const gk::Krylov solver(method, second_difference(context, 20), b, 1e-10);
    EXPECT_TRUE(fails(GK_ERROR_NOT_CONVERGED, "after 3 iterations",
                      [&] { gk::check(gk_krylov_run(solver.get(), 3, x.get())); }));
    const Values u = download<double>(x);
    double squares = 0;
    for (int i = 0; i < 20; ++i)
      squares += std::pow(1 - 2 * u[i] + (i > 0 ? u[i - 1] : 0) + (i < 19 ? u[i + 1] : 0), 2);
    EXPECT_NEAR(solver.residual(), std::sqrt(squares), 1e-12);
    EXPECT_TRUE(solver.run(x));
    // By symmetry, b has only half of the eigenvectors in it.
    EXPECT_EQ(solver.iterations(), 10);
    expect_near(download<double>(x), parabola(20), 1e-10);
  }
}

TEST_P(Iterative, IndicesOnTheDeviceAreCheckedAndLeaveNoHandle) {
  const gk::Buffer offsets = upload(std::vector<std::int32_t>{0, 1, 2}, {3});
  const gk::Buffer columns = upload(std::vector<std::int64_t>{0, 2}, {2});
  const gk::Buffer values = upload(Values{1, 1}, {2});
  gk_sparse* matrix = nullptr;
  EXPECT_EQ(gk_sparse_create_csr(2, 2, offsets.get(), columns.get(), values.get(), &matrix),
            GK_ERROR_INDEX_OUT_OF_RANGE);
  EXPECT_EQ(matrix, nullptr);
  const gk::SparseMatrix wide = gk::SparseMatrix::from_csr(2, 3, offsets, columns, values);
  EXPECT_EQ(wide.transpose().shape(), (gk::Shape{3, 2}));
  EXPECT_EQ(wide.entry_count(), 2);
}

}  // namespace
