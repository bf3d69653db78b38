#pragma once

#include <Eigen/Cholesky>
#include <lfm/lfm.hpp>

// Seeded inputs, and dense k x k algebra as an independent check on the library's formulas.
namespace lfm::test {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using detail::Random;
inline constexpr double missing = detail::not_a_number<double>;

inline VectorXd vec(std::initializer_list<double> values) {
  return Eigen::Map<const VectorXd>(values.begin(), detail::count(values));
}

inline MatrixXd normals(Index rows, Index cols, Random& random) {
  return detail::normal_matrix<double>(rows, cols, random);
}

/// Loadings N(0, scale^2) and noise variances U(0.5, 1.5).
template <class Scalar = double>
FactorModel<Scalar> random_factors(Index k, Index d, std::uint64_t seed, double scale = 1) {
  Random random(seed);
  const MatrixXd loadings = scale * normals(k, d, random);
  const VectorXd noise = VectorXd::NullaryExpr(k, [&] { return 0.5 + random.uniform(); });
  return {loadings.cast<Scalar>(), noise.cast<Scalar>(), normals(k, 1, random).cast<Scalar>()};
}

template <class Source>
auto draw(const Source& model, Index n, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  return simulate(model, n, engine);
}

inline MatrixXd random_rows(Index n, Index k, Index d, std::uint64_t seed = 1) {
  return draw(random_factors(k, d, seed), n, seed).covariates;
}

inline MatrixXd with_missing(MatrixXd x, double share, std::uint64_t seed = 1) {
  Random random(seed, 1);
  for (double& value : x.reshaped()) {
    value = random.uniform() < share ? missing : value;
  }
  return x;
}

inline MatrixXd with_column(const MatrixXd& x, const VectorXd& column) {
  MatrixXd wider(x.rows(), x.cols() + 1);
  wider << x, column;
  return wider;
}

inline MatrixXd dense_covariance(const FactorModel<double>& factors) {
  return factors.loadings() * factors.loadings().transpose() +
         MatrixXd(factors.noise_variances().asDiagonal());
}

struct DensePosterior {
  VectorXd mean;
  MatrixXd covariance;
  double log_density;
};

/// Textbook Gaussian conditioning on the observed entries of `x`.
inline DensePosterior dense_posterior(const FactorModel<double>& factors, const VectorXd& x) {
  std::vector<Index> seen;
  for (Index j = 0; j < x.size(); ++j) {
    if (!std::isnan(x(j))) {
      seen.push_back(j);
    }
  }
  const MatrixXd loadings = factors.loadings()(seen, Eigen::seqN(0, factors.factor_count()));
  const Eigen::LLT<MatrixXd> cholesky(MatrixXd(dense_covariance(factors)(seen, seen)));
  const VectorXd centred = (x - factors.mean())(seen);
  const MatrixXd weights = cholesky.solve(loadings);
  const double log_determinant = 2 * cholesky.matrixLLT().diagonal().array().log().sum();
  return {weights.transpose() * centred,
          MatrixXd::Identity(loadings.cols(), loadings.cols()) - weights.transpose() * loadings,
          -(static_cast<double>(seen.size()) * std::log(2 * std::numbers::pi) + log_determinant +
            centred.dot(cholesky.solve(centred))) /
              2};
}

inline double dense_log_likelihood(const FactorModel<double>& factors, const MatrixXd& x) {
  double sum = 0;
  for (Index i = 0; i < x.rows(); ++i) {
    sum += dense_posterior(factors, x.row(i).transpose()).log_density;
  }
  return sum / static_cast<double>(x.rows());
}

inline double coverage(const MatrixXd& bounds, const VectorXd& y) {
  return (y.array() >= bounds.col(0).array() && y.array() <= bounds.col(1).array())
      .cast<double>()
      .mean();
}

/// Three unit factors and unit noise, with y = z1 + z2 + z3 + noise of variance 1/4. With `memory`
/// each of them is an AR(1) series of the same variance, and at 1 a random walk.
inline Sample<double> three_factor_rows(Index n, const MatrixXd& loadings, Random& random,
                                        double memory = 0) {
  MatrixXd shocks = normals(n, loadings.rows() + 4, random);
  for (Index i = 1; i < n && memory > 0; ++i) {
    shocks.row(i) = memory * shocks.row(i - 1) +
                    (memory < 1 ? std::sqrt(1 - memory * memory) : 0.2) * shocks.row(i);
  }
  const Matrix<double> z = shocks.leftCols(3);
  return {detail::outer<double>(z, loadings) + shocks.rightCols(loadings.rows()), z,
          z.rowwise().sum() + 0.5 * shocks.col(3)};
}

template <class M>
double squared_error(const M& model, const Sample<double>& test) {
  return (model.outcome_mean(test.covariates) - test.outcome).squaredNorm() /
         static_cast<double>(test.outcome.size());
}

inline Chunks<double> in_chunks(const MatrixXd& x, Index height) {
  return {x.cols(), [&x, height](const BlockVisitor<double>& visit) {
            for (Index first = 0; first < x.rows(); first += height) {
              visit(x.middleRows(first, std::min(height, x.rows() - first)));
            }
          }};
}

}  // namespace lfm::test
