#pragma once

#include <lfm/detail/core/linalg/entrywise.hpp>
#include <lfm/detail/fit/data/columns.hpp>
#include <lfm/model/factor_model.hpp>

// The parameters as the estimators hold them, and their way from and to a FactorModel.
namespace lfm::detail {

/// A factor model of the active columns, standardised.
template <class Real>
struct Estimate {
  Vector<Real> mean;
  Matrix<Real> loadings;
  Vector<Real> noise;
};

/// The factor that lengthens the EM step of a column with this `observed` fraction. It is limited,
/// because the rows of a short column may be unlike the rest.
template <class Real>
Real compute_step_scale(Real observed) {
  constexpr Real min_observed = Real(0.5);
  return 1 / std::max(observed, min_observed);
}

/// An estimate's loadings in the basis of the factors where Var(z|x) = I.
template <class Real>
struct Whitened {
  explicit Whitened(const Estimate<Real>& estimate)
      : noise_sd(compute_sqrt(estimate.noise)),
        loadings(multiply_entries(estimate.loadings, compute_reciprocals(noise_sd))) {
    const Vector<Real> strengths = orthogonalise(writable(loadings)).values;
    for (Index c = 0; c < loadings.cols(); ++c) {
      scale_entries(writable(loadings).col(c), 1 / std::sqrt(1 + square(strengths(c))));
      log_determinant += std::log1p(square(strengths(c)));
    }
  }

  /// The weights that give the scores in that basis.
  Matrix<Real> weights() const { return multiply_entries(loadings, compute_reciprocals(noise_sd)); }

  Vector<Real> noise_sd;
  Matrix<Real> loadings;     ///< Over the noise's standard deviations.
  Real log_determinant = 0;  ///< Of I + Psi.
};

/// 1 less the squared length of each row of `loadings`, but at least `floor`.
template <class Real>
Vector<Real> compute_residual_variances(const Matrix<Real>& loadings, Real floor) {
  return clamp_entries(
      plus_scaled(make_constant<Real>(loadings.rows(), 1), -1, dot_rows(loadings, loadings)),
      floor);
}

/// A covariate with a higher leverage determines much of a factor.
template <class Real>
inline constexpr Real high_leverage = static_cast<Real>(0.4);

/// The pairs of columns that have a factor to themselves: their partial correlation, given all
/// other covariates, is above 0.9. One of the two then has a high leverage.
template <class Real>
std::vector<std::pair<Index, Index>> find_isolated_pairs(const Estimate<Real>& estimate,
                                                         const Columns<Real>& columns) {
  constexpr Real min_partial_correlation = Real(0.9);
  const Matrix<Real> loadings = Whitened<Real>(estimate).loadings;
  const Index k = loadings.rows();
  const Vector<Real> residual = compute_residual_variances(loadings, epsilon<Real>);
  std::vector<Index> partners(static_cast<std::size_t>(k), -1);
  std::vector<std::pair<Index, Index>> pairs;
  for (Index j = 0; j < k; ++j) {
    if (residual(j) < 1 - high_leverage<Real>) {
      const Matrix<Real> products = product(loadings, to_matrix(view(loadings).row_vector(j)));
      const Vector<Real> squared_correlations = generate_vector(k, [&](Index i) {
        return i == j ? 0 : square(products(i, 0)) / (residual(j) * residual(i));
      });
      const Index partner = find_max_index(squared_correlations);
      if (squared_correlations(partner) > square(min_partial_correlation) &&
          partners[static_cast<std::size_t>(partner)] != j) {
        partners[static_cast<std::size_t>(j)] = partner;
        pairs.emplace_back(columns[std::min(j, partner)], columns[std::max(j, partner)]);
      }
    }
  }
  return pairs;
}

/// Gives each column the sign that makes its sum positive.
template <class Real>
Matrix<Real> make_sums_positive(Matrix<Real> loadings) {
  for (Index c = 0; c < loadings.cols(); ++c) {
    if (sum_entries(view(loadings).col(c)) < 0) {
      scale_entries(writable(loadings).col(c), -1);
    }
  }
  return loadings;
}

/// The loadings with L'D^-1 L diagonal and falling, and positive sums on the standardised scale.
template <class Real>
Matrix<Real> canonical_loadings(const Estimate<Real>& estimate) {
  const Vector<Real> precision = compute_reciprocals(estimate.noise);
  const View<const Real> loadings = view(estimate.loadings);
  return make_sums_positive(product(
      estimate.loadings, symmetric_eigen(cross(loadings, loadings, precision.data())).vectors));
}

/// A model in the data's units, as an estimate.
template <class Scalar, class Real>
Estimate<Real> standardise(const FactorModel<Scalar>& model, const Columns<Real>& columns) {
  const Index k = columns.size();
  const Vector<Real> sd = columns.select(columns.sd);
  const View<const Scalar> loadings = view(model.loadings());
  Estimate<Real> estimate{
      make_zeros<Real>(k),
      generate_matrix(k, loadings.cols,
                      [&](Index j, Index c) { return loadings(columns[j], c) / sd(j); }),
      make_constant<Real>(k, 1)};
  for (Index j = 0; j < k; ++j) {
    if (const Scalar noise = model.noise_variances()(columns[j]); noise != no_variance<Scalar>) {
      estimate.mean(j) = (model.mean()(columns[j]) - columns.mean(columns[j])) / sd(j);
      estimate.noise(j) = noise / square(sd(j));
    }
  }
  return estimate;
}

/// An estimate as a model of all k columns. A duplicate takes its original's parameters in its own
/// units; a constant or empty column has no loadings and the noise variance `no_variance`.
template <class Scalar, class Real>
FactorModel<Scalar> in_data_units(const Estimate<Real>& estimate, const Columns<Real>& columns) {
  const Index k = columns.mean.size();
  const View<const Real> standardised_loadings = view(estimate.loadings);
  Matrix<Scalar> loadings = make_zeros<Scalar>(k, standardised_loadings.cols);
  Vector<Scalar> noise = make_constant(k, no_variance<Scalar>);
  Vector<Scalar> mean = to_vector<Scalar>(columns.mean);
  for (Index j = 0; j < columns.size(); ++j) {
    const Real sd = columns.sd(columns[j]);
    const View<Scalar> row = writable(loadings).row_vector(columns[j]);
    for (Index c = 0; c < row.rows; ++c) {
      row[c] = static_cast<Scalar>(sd * standardised_loadings(j, c));
    }
    noise(columns[j]) = static_cast<Scalar>(square(sd) * estimate.noise(j));
    mean(columns[j]) = static_cast<Scalar>(columns.mean(columns[j]) + sd * estimate.mean(j));
  }
  std::vector<Index> ignored = columns.constant;
  for (const Index j : columns.empty) {
    ignored.push_back(j);
  }
  for (const Index j : columns.regressors) {
    noise(j) = static_cast<Scalar>(square(columns.sd(j)));
  }
  for (const Index j : columns.scarce) {
    noise(j) = static_cast<Scalar>(square(columns.sd(j)));
    ignored.push_back(j);
  }
  derive_duplicates(columns.duplicates, columns.mean, loadings, noise, mean);
  return {std::move(loadings), std::move(noise), std::move(mean), std::move(ignored),
          columns.duplicates};
}

}  // namespace lfm::detail
