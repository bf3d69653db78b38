#pragma once

#include "models.hpp"

namespace lfm::test {

/// Normal classes, whose posterior is known.
struct NormalClasses {
  VectorXd priors;
  MatrixXd means;  ///< One a row.
  std::vector<MatrixXd> covariances;

  struct Draws {
    MatrixXd points;
    std::vector<Index> labels;
  };

  Draws draw(Index n, std::uint64_t seed) const {
    Random random(seed);
    Draws draws{MatrixXd(n, means.cols()), {}};
    std::vector<MatrixXd> roots;
    roots.reserve(covariances.size());
    for (const MatrixXd& covariance : covariances) {
      roots.emplace_back(covariance.llt().matrixL());
    }
    for (Index i = 0; i < n; ++i) {
      Index y = 0;
      for (double u = random.uniform(); y + 1 < priors.size() && u > priors(y); ++y) {
        u -= priors(y);
      }
      draws.points.row(i) =
          means.row(y) +
          (roots[static_cast<std::size_t>(y)] * normals(means.cols(), 1, random)).transpose();
      draws.labels.push_back(y);
    }
    return draws;
  }

  MatrixXd posteriors(const MatrixXd& points) const {
    MatrixXd logs(points.rows(), priors.size());
    for (Index y = 0; y < priors.size(); ++y) {
      const Eigen::LLT<MatrixXd> cholesky(covariances[static_cast<std::size_t>(y)]);
      const MatrixXd centred = (points.rowwise() - means.row(y)).transpose();
      logs.col(y) = std::log(priors(y) / cholesky.matrixLLT().diagonal().prod()) -
                    cholesky.matrixL().solve(centred).colwise().squaredNorm().array() / 2;
    }
    const MatrixXd odds = (logs.colwise() - logs.rowwise().maxCoeff()).unaryExpr([](double t) {
      return std::exp(t);
    });
    return odds.array().colwise() / odds.rowwise().sum().array();
  }
};

}  // namespace lfm::test
