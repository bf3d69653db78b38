#pragma once

#include <lfm/detail/core/numerics/cubature.hpp>
#include <lfm/detail/core/numerics/softmax.hpp>
#include <lfm/detail/model/direct_effects.hpp>
#include <lfm/model/bernoulli.hpp>
#include <mutex>

// P(y = c | x) = E softmax(eta)_c, where eta = intercepts + alpha'z + gamma'(x - mean) is normal
// given x. It is known exactly, unless the row has missing values or alpha is not zero.
namespace lfm::detail {

/// Equally likely draws, one a row, of a centred normal vector with the given covariance.
/// `nodes(m)` gives those of m standard normals.
template <class Real, class Nodes>
Matrix<Real> normal_draws(const Matrix<Real>& covariance, const Nodes& nodes) {
  const Spectrum<Real> spectrum = symmetric_eigen(covariance);
  const Index rank = sum_over(spectrum.values.size(), [&](Index c) {
    return spectrum.values(c) > Real(1e-14) * (1 + spectrum.values(0));
  });
  if (rank == 0) {
    return make_zeros<Real>(1, covariance.cols());
  }
  return outer<Real>(
      nodes(rank),
      scale_columns(to_matrix(view(spectrum.vectors).middle_cols(0, rank)),
                    compute_sqrt(to_vector(view(spectrum.values).middle_rows(0, rank)))));
}

/// `matrix` with the column `offsets` added to each of its rows.
template <class Real>
Matrix<Real> add_to_rows(Matrix<Real> matrix, View<const Real> offsets) {
  const View<Real> entries = writable(matrix);
  for (Index c = 0; c < entries.cols; ++c) {
    const Real offset = offsets[c];
    for (Index i = 0; i < entries.rows; ++i) {
      entries(i, c) += offset;
    }
  }
  return matrix;
}

/// Rows of probabilities, when a `fraction` of the labels are drawn uniformly from all classes.
template <class Real>
Matrix<Real> with_label_noise(Matrix<Real> probabilities, Real fraction) {
  const Real uniform = 1 / static_cast<Real>(probabilities.cols());
  Real* const p = probabilities.data();
  for (Index i = 0; fraction > 0 && i < probabilities.size(); ++i) {
    p[i] += fraction * (uniform - p[i]);
  }
  return probabilities;
}

/// The parameters of the classes.
template <class Scalar>
struct ClassParameters {
  using Real = Wide<Scalar>;

  Vector<Scalar> intercepts;
  Matrix<Scalar> alpha;
  Matrix<Scalar> gamma;
  EstimationError<Scalar> error{};
  Scalar label_noise = 0;
  Matrix<Scalar> weights{};  ///< Of E[eta|x].

  /// E softmax(eta): one integral for two classes, and quasi-Monte Carlo for more.
  Vector<Real> average(const Vector<Real>& mean, const Matrix<Real>& covariance) const {
    if (mean.size() == 2) {
      const Real variance = covariance(0, 0) + covariance(1, 1) - 2 * covariance(0, 1);
      const auto [zero, one] =
          logistic_normal<Real>({mean(1) - mean(0), std::sqrt(std::max(variance, Real(0)))});
      return generate_vector(2, [&](Index c) { return c == 0 ? zero : one; });
    }
    Matrix<Real> draws = normal_draws(covariance, [&](Index rank) {
      std::call_once(rule->built, [&] {
        Random random(0, mean.size());
        rule->nodes =
            quasi_random_rule<Real>(mean.size(), std::max<Index>(2048, 4 * mean.size()), random)
                .nodes;
      });
      return to_matrix(view(rule->nodes).middle_cols(0, rank));
    });
    const Matrix<Real> p = softmax(add_to_rows(std::move(draws), view(mean)));
    return generate_vector(p.cols(), [&](Index c) {
      return sum_entries(view(p).col(c)) / static_cast<Real>(p.rows());
    });
  }

  struct Rule {
    std::once_flag built;
    Matrix<Real> nodes;
  };
  std::shared_ptr<Rule> rule = std::make_shared<Rule>();
};

template <class Scalar>
Matrix<Scalar> class_probabilities(const FactorState<Scalar>& model,
                                   const ClassParameters<Scalar>& classes,
                                   const Rows<Scalar>& rows) {
  using Real = Wide<Scalar>;
  const Index size = classes.intercepts.size();
  const bool is_deterministic =
      sum_over(classes.alpha.size(), [&](Index i) { return classes.alpha(i) != 0; }) == 0 &&
      classes.error.is_zero();
  const Conditioner<Scalar> conditioner(model, rows, Score::factor_mean);
  const auto compute = [&](const Block<Scalar>& panel, View<Scalar> out, bool incomplete) {
    const bool is_complete =
        conditioner.try_complete(panel, incomplete, view(classes.weights), out);
    if (is_complete && is_deterministic) {
      assign(out, softmax(add_to_rows(to_matrix(out), view(classes.intercepts))));
      return;
    }
    std::vector<Matrix<Real>> roots(static_cast<std::size_t>(panel.rows()), model.signal.root);
    Matrix<Scalar> scores(panel.rows(), model.loadings.cols());
    conditioner.score(panel, !is_complete, writable(scores),
                      [&](Index i, const IncompleteRow<Real>& row) {
                        roots[static_cast<std::size_t>(i)] = row.root;
                      });
    Vector<Scalar> errors = make_zeros<Scalar>(panel.rows());
    add_estimation_variances(model, classes.error, panel, scores, writable(errors));
    set_zero(out);
    panel.project(model.mean.data(), true, view(classes.gamma), out);
    if (!all_finite(out.read_only())) {
      reject_unscorable(rows.where(), panel, out.read_only());
    }
    const MissingPattern<Scalar> missing(panel);
    parallel_each(panel.rows(), 10000 * size, [&](Index i) {
      // As in direct_effects.hpp, a missing covariate tilts alpha and adds its noise.
      const std::span<const int> columns = missing[i];
      const auto select_missing = [&](View<const Scalar> values) {
        return generate_matrix(count(columns), values.cols, [&](Index r, Index c) -> Real {
          return values(columns[static_cast<std::size_t>(r)], c);
        });
      };
      const Matrix<Real> effects = select_missing(view(classes.gamma));
      const Matrix<Real> noise = select_missing(view(model.noise_variances));
      const Matrix<Real> tilted = plus_scaled(to_matrix<Real>(classes.alpha), 1,
                                              cross(select_missing(view(model.loadings)), effects));
      const Matrix<Real> deviations = cross(roots[static_cast<std::size_t>(i)], tilted);
      Matrix<Real> covariance = plus_scaled(cross(deviations, deviations), 1,
                                            cross(view(effects), view(effects), noise.data()));
      const Matrix<Real> factor_terms = cross(tilted, to_matrix<Real>(view(scores).row_vector(i)));
      Vector<Real> mean(size);
      for (Index c = 0; c < size; ++c) {
        covariance(c, c) += std::min<Real>(errors(i), Real(1e20)) / 2;
        mean(c) = Real{classes.intercepts(c) + out(i, c)} + factor_terms(c, 0);
      }
      assign(out.row_vector(i), classes.average(mean, covariance));
    });
  };
  return with_label_noise(conditioner.template collect<Matrix<Scalar>>(
                              size, is_deterministic ? PanelUse::once : PanelUse::twice, compute),
                          classes.label_noise);
}

}  // namespace lfm::detail
