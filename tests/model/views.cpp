#include "support/catch.hpp"
#include "support/models.hpp"

// Whatever form the data has, each entry point gives what it gives for a plain copy.
namespace lfm::test {
namespace {

constexpr Index view_rows = 12;
constexpr Index view_cols = 6;
using Plain = Matrix<double>;

template <class X>
void check_matrix(const X& x) {
  const Plain copy = x;
  REQUIRE((copy.rows() == view_rows && copy.cols() == view_cols));
  const Model model(random_factors(view_cols, 2, 1), Gaussian(1.0), Linear(vec({1, -2})));
  const auto same = [&](const auto& call) { CHECK(relative_error(call(x), call(copy)) < 1e-12); };
  same([&](const auto& rows) { return model.factors().factor_mean(rows); });
  same([&](const auto& rows) { return model.factors().log_density(rows); });
  same([&](const auto& rows) { return model.outcome_mean(rows); });
  same([&](const auto& rows) { return model.factors().impute(rows); });
  same([&](const auto& rows) { return wlse_map(model.factors())(rows); });
  same([&](const auto& rows) { return LinearMap(rows).matrix(); });
  same([&](const auto& rows) { return fit_factors(rows, {.factors = 0}).model.noise_variances(); });
  if constexpr (detail::Dense<X>) {
    const Chunks<double> source(view_cols, [&](const BlockVisitor<double>& visit) { visit(x); });
    CHECK(relative_error(model.outcome_mean(source), model.outcome_mean(copy)) < 1e-12);
    const Partition grid = product_partition(copy, 3);
    CHECK(grid.cells(x) == grid.cells(copy));
  }
}

template <class X>
void check_vector(const X& x) {
  VectorXd copy(x.size());
  for (Index j = 0; j < x.size(); ++j) {
    copy(j) = x(j);
  }
  REQUIRE(copy.size() == view_cols);
  const Model model(random_factors(view_cols, 2, 1), Gaussian(1.0), Linear(vec({1, -2})));
  const auto same = [&](const auto& call) { CHECK(relative_error(call(x), call(copy)) < 1e-12); };
  same([&](const auto& row) { return model.factors().factor_mean(row); });
  same([&](const auto& row) { return model.factors().log_density(row); });
  same([&](const auto& row) { return model.outcome_mean(row); });
  same([&](const auto& row) { return wlse_map(model.factors())(row); });
  if constexpr (X::ColsAtCompileTime == 1) {
    same([&](const auto& row) { return CovarianceOperator(model.factors()).variance(row).total; });
  }
}

template <class Stored>
void check_views_of(Stored m, Random& random) {
  using Eigen::seqN;
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const Index i = random.below(20);
  const Index j = random.below(20);
  const Index step = 1 + random.below(3);
  check_matrix(m.block(i, j, view_rows, view_cols));
  check_matrix(m.transpose().block(i, j, view_rows, view_cols).array());
  check_matrix(m(seqN(i, view_rows, step), seqN(j, view_cols, 2)));
  check_matrix(m.block(i, j, view_rows, view_cols).reverse());
  check_matrix(m.col(j).reshaped(view_rows, view_cols));
  check_matrix(Eigen::Map<Stored, 0, Strides>(m.data() + i, view_rows, view_cols, {50, step}));
  check_vector(m.row(i).segment(j, view_cols));
  check_vector(m(i, seqN(j, view_cols, step + 1)));
  check_vector(m(seqN(i, view_cols, step + 1), j));
  check_vector(m.diagonal().head(view_cols));
}

}  // namespace

TEST_CASE("a view gives the result of its evaluated copy") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Random random(seed);
    const Plain m = normals(view_rows * view_cols, view_rows * view_cols, random);
    check_views_of(m, random);
    check_views_of(RowMajor(m), random);
  }
}

TEST_CASE("compressed rows need not be sorted") {
  using Compressed = Eigen::SparseMatrix<double, Eigen::RowMajor, int>;
  const auto reversed = [](const Plain& dense) {
    Compressed x = dense.sparseView();
    for (Index i = 0; i < x.rows(); ++i) {
      const int* ends = x.outerIndexPtr() + i;
      std::reverse(x.innerIndexPtr() + ends[0], x.innerIndexPtr() + ends[1]);
      std::reverse(x.valuePtr() + ends[0], x.valuePtr() + ends[1]);
    }
    return x;
  };
  const Plain dense = random_rows(view_rows, view_cols, 2).cwiseMax(0);
  Compressed x = reversed(dense);
  check_matrix(x);
  check_matrix(Eigen::Map<const Compressed>(x.rows(), x.cols(), x.nonZeros(), x.outerIndexPtr(),
                                            x.innerIndexPtr(), x.valuePtr()));

  const Plain gappy = with_missing(random_rows(60, 8, 2).cwiseMax(0), 0.1);
  const VectorXd y = random_rows(60, 8, 2).col(0);
  const auto expected = fit<Gaussian>(gappy, y, {.factors = 1, .regressors = {2}});
  const auto got = fit<Gaussian>(reversed(gappy), y, {.factors = 1, .regressors = {2}});
  CHECK(relative_error(got.prediction_interval(reversed(gappy), 0.9),
                       expected.prediction_interval(gappy, 0.9)) < 1e-6);

  Compressed twice = Plain::Ones(3, 3).sparseView();
  twice.innerIndexPtr()[1] = 0;
  CHECK_ERROR(std::invalid_argument, "stores an entry twice", fit_factors(twice));
}

TEST_CASE("a portfolio's variance is summed in double") {
  const FactorModel<float> factors(Matrix<float>(2, 0), Eigen::Vector2f(3, 0.3F * 0.3F * 3), {}, {},
                                   {{1, 0, 0.3}});
  // A near hedge of a covariate by its duplicate, whose weights cancel to seven digits.
  const Eigen::Vector2f hedge(0.3F, -1);
  CHECK(relative_error(CovarianceOperator(factors).variance(hedge).specific,
                       3 * detail::square(double{0.3F} - 0.3)) < 1e-6);
}

}  // namespace lfm::test
