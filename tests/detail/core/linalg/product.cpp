#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEMPLATE_TEST_CASE("the kernels agree with Eigen on odd shapes in every layout", "", float,
                   double) {
  using Real = TestType;
  const double tolerance = 200 * detail::epsilon<Real>;  // Sums of a few thousand terms.
  on_each_width([&] {
    Random random(1);
    for (Index trial = 0; trial < 64; ++trial) {
      const Index n = 1 + random.below(trial % 8 == 0 ? 1500 : 40);
      const Index k = 1 + random.below(trial % 8 == 4 ? 5000 : 70);
      const Index d = trial + 1;
      CAPTURE(n, k, d);
      const Vector<Real> centre = (1000 + normals(k, 1, random).array()).cast<Real>();
      const Matrix<Real> x =
          with_missing(normals(n, k, random), trial % 2 == 0 ? 0 : 0.1).cast<Real>().rowwise() +
          centre.transpose();
      const Matrix<Real> weights = normals(k, d, random).cast<Real>();
      const MatrixXd centred = (x.rowwise() - centre.transpose()).template cast<double>();
      const MatrixXd expected = MatrixXd(centred.array().isNaN().select(0, centred)) *
                                weights.template cast<double>().eval();
      const Matrix<Real> transposed = x.transpose();
      Matrix<Real> spaced(2 * n, k);
      spaced(Eigen::seqN(0, n, 2), Eigen::seqN(0, k)) = x;
      for (const detail::View<const Real> layout :
           {detail::view(x), detail::view(transposed).transposed(),
            detail::View<const Real>{spaced.data(), n, k, 2, 2 * n}}) {
        Matrix<Real> got = Matrix<Real>::Zero(n, d);
        detail::multiply_add(detail::Centred<Real, Real>{layout, centre.data(), trial % 2 == 1},
                             detail::view(weights), detail::writable(got));
        CHECK(relative_error(got, expected) <= tolerance);
      }
    }
  });
}

TEST_CASE("the normal generator has the right distribution") {
  Random random(1);
  constexpr Index n = 400000;
  const VectorXd draws = normals(n, 1, random);
  for (const double t : {-3.8, -2.0, -0.3, 0.0, 1.0, 3.0}) {
    const double p = std::erfc(-t / std::numbers::sqrt2) / 2;
    CHECK(std::abs((draws.array() <= t).cast<double>().mean() - p) <
          4 * std::sqrt(p * (1 - p) / n));
  }
}

TEST_CASE("special functions match published values") {
  // Student's published 95% and 99.5% points.
  for (const auto& [degrees, t, p] : {std::array{3.0, 2.353363, 0.95},
                                      {10.0, 1.812461, 0.95},
                                      {10.0, 3.169273, 0.995},
                                      {120.0, 2.617421, 0.995}}) {
    double cdf = 0;
    for (const auto [weight, scale] : detail::student_mixture(degrees)) {
      cdf += weight * detail::normal_cdf(t / std::sqrt(scale));
    }
    CHECK(std::abs(cdf - p) < 5e-5);  // The rule has about ten nodes.
  }
  for (const double a : {1e6, 1e10}) {
    CHECK(std::abs(detail::gamma_tails(a, a).lower - 0.5 -
                   1 / (3 * std::sqrt(2 * std::numbers::pi * a))) < 1e-9);
  }
}

TEST_CASE("the sparse kernels agree with Eigen for any number of directions") {
  on_each_width([&] {
    Random random(2);
    for (Index d = 1; d < 22; ++d) {
      CAPTURE(d);
      MatrixXd x = normals(30, 17, random);
      x = (x.array() > 0.5).select(x, 0);
      x.col(3).array() += d % 2 == 0 ? 100 : 0;  // A column that is stored in full.
      const VectorXd centre = x.colwise().mean();
      const MatrixXd centred = x.rowwise() - centre.transpose();
      const detail::Rows<double> rows("test", x.sparseView());
      const Matrix<double> weights = normals(17, d, random);
      Matrix<double> forward = MatrixXd::Zero(30, d);
      Matrix<double> back = MatrixXd::Zero(17, d);
      rows.for_each_block([&](const detail::Block<double>& block) {
        block.project(centre.data(), false, detail::view(weights), detail::writable(forward));
        block.back_project(centre.data(), true, detail::view(forward), detail::writable(back));
      });
      CHECK(relative_error(forward, centred * weights) < 1e-13);
      CHECK(relative_error(back, centred.transpose() * forward) < 1e-13);
    }
  });
}

}  // namespace lfm::test
