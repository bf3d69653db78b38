#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/fit/factors/factor_estimator.hpp>
#include <lfm/detail/fit/factors/student_em.hpp>

// The covariance for risk, in four steps: a robust centre and scale for each column, an approximate
// maximum-likelihood fit to the clipped columns, EM with Student noise, and shrinkage.
namespace lfm::detail {

template <class Scalar>
class RobustEstimator {
 public:
  using Real = Wide<Scalar>;

  RobustEstimator(Dataset<Scalar>& data, const FitOptions<Scalar>& options)
      : data_(data),
        options_(options),
        gaussian_(data, options),
        columns_(merge_repeats(gaussian_)) {
    if (data.is_sparse()) {
      invalid(data.where(), "X must be dense, but is a sparse matrix; use fit_factors");
    }
  }

  typename FactorEstimator<Scalar>::Result fit() {
    // Shrinkage makes spare factors harmless, so d is not searched.
    constexpr Index max_default_factors = 15;
    constexpr Index min_rank_per_factor = 4;
    // Convergence is a change under `scale_tolerance` in this fraction of the log scales.
    constexpr double converged_fraction = 0.9;
    constexpr Real scale_tolerance = Real(0.01);
    constexpr Index min_iterations = 3;
    const auto rank = static_cast<Index>(std::lround(
        columns_.observed_fraction() *
        std::floor(std::min(static_cast<Real>(columns_.size()), columns_.observations))));
    const Index d = gaussian_.given_factors().value_or(
        std::clamp<Index>(rank / min_rank_per_factor, 1, max_default_factors));
    gaussian_.exclude_degenerate_columns(d);
    Search<Real> search;
    Run<Real>& run = search.best;
    StudentEm<Scalar> em = make_start(d, fit_margins());
    const Settings<Real> settings = gaussian_.settings(d);
    run.status = Status::iteration_limit;
    Index iterations = 0;
    while (run.status == Status::iteration_limit && iterations < options_.max_iterations) {
      const Vector<Real> changes = em.step();
      if (!settings.should_continue(d, 0, ++iterations, not_a_number<Real>)) {
        run.status = Status::cancelled;
      } else if (iterations >= min_iterations &&
                 quantile_of(changes, converged_fraction) < scale_tolerance) {
        run.status = Status::converged;
      }
    }
    run.estimate = shrink_estimate(em);
    run.deviance = exact_deviance(gaussian_.sample(), run.estimate);
    auto result = gaussian_.result(std::move(search), d);
    result.first = result.first.with_training_rows(infinity<double>);  // The noise has their error.
    result.second.iterations = iterations;
    result.second.on_floor.clear();
    return result;
  }

 private:
  static const Columns<Real>& merge_repeats(FactorEstimator<Scalar>& estimator) {
    estimator.ensure_groups();
    return estimator.sample().columns;
  }

  /// Each column's Student centre and scale. Where most values are equal the scale keeps falling,
  /// or a tenth of the residuals are clipped, and the mean and variance are taken instead.
  Estimate<Real> fit_margins() {
    constexpr int max_passes = 40;
    constexpr Real scale_tolerance = Real(0.03);  // On the change in a log scale.
    constexpr Real max_clipped_fraction = Real(0.1);
    constexpr Real fallback_floor =
        Real(0.5);  // Of the variance of a column without a robust scale.
    const Index k = columns_.size();
    StudentEm<Scalar> em(data_, columns_, first_start(gaussian_.sample(), 0).estimate,
                         make_zeros<Real>(data_.local_rows(), 0), make_constant(k, Real(1e-200)));
    Vector<Real> changes = make_constant(k, infinity<Real>);
    for (int pass = 0; pass < max_passes && count_entries_above(changes, scale_tolerance) > 0;
         ++pass) {
      changes = em.step();
    }
    Estimate<Real> margins = std::move(em.estimate);
    const Real max_variance_ratio = max_clipped_fraction * square(StudentEm<Scalar>::max_residual);
    floors_ = make_constant(k, fallback_floor);
    for (Index j = 0; j < k; ++j) {
      if (changes(j) > scale_tolerance ||
          em.clipped_variances(j) > max_variance_ratio * margins.noise(j)) {
        margins.mean(j) = 0;
        margins.noise(j) = 1;
      } else {
        floors_(j) = Real{options_.noise_floor} * margins.noise(j);
      }
    }
    return margins;
  }

  /// The active columns of `block`, standardised, less their robust centres, and clipped.
  Matrix<Scalar> clip_block(const Block<Scalar>& block, const Estimate<Real>& margins) const {
    constexpr Real max_deviation = 4;  // In robust scales.
    const Matrix<Real> x = standardised(block, columns_);
    auto result = large_matrix<Matrix<Scalar>>(x.rows(), x.cols());
    for (Index j = 0; j < x.cols(); ++j) {
      const Real centre = margins.mean(j);
      const Real limit = max_deviation * std::sqrt(margins.noise(j));
      const View<const Real> from = view(x).col(j);
      const View<Scalar> to = writable(result).col(j);
      for (Index i = 0; i < from.rows; ++i) {
        // In this order of arguments, std::max and std::min return a NaN.
        to[i] = static_cast<Scalar>(std::min(std::max(from[i] - centre, -limit), limit));
      }
    }
    return result;
  }

  StudentEm<Scalar> make_start(Index d, const Estimate<Real>& margins) {
    constexpr double min_noise_floor = 1e-3;
    constexpr Index cold_iterations = 3;
    constexpr Real normal_variance_ratio =
        Real(1.4);  // Of normal data, to its squared Student scale.
    const Index k = columns_.size();
    const Rows<Scalar> clipped(data_.where(), k, [&](const BlockVisitor<Scalar>& visit) {
      data_.next_pass().for_each_block([&](const Block<Scalar>& block) {
        for_each_piece({0, block.rows()}, std::max<Index>((1 << 21) / k, 48),
                       [&](Range rows) { visit(clip_block(block.middle_rows(rows), margins)); });
      });
    });
    const Index factors = std::min(d, gaussian_.sample().max_factors());
    FitOptions<Scalar> options{.factors = factors,
                               .noise_floor = std::max(options_.noise_floor, min_noise_floor),
                               .max_iterations = options_.warm_start ? 1 : cold_iterations,
                               .starts = 1};
    if (data_.is_weighted()) {
      options.frequencies = generate_vector(
          data_.local_rows(), [&](Index i) { return static_cast<Scalar>(data_.weight(i)); });
    }
    if (options_.warm_start) {
      const Estimate<Real> previous = standardise(*options_.warm_start, columns_);
      options.warm_start.emplace(
          to_matrix<Scalar>(
              view(previous.loadings).middle_cols(0, std::min(factors, previous.loadings.cols()))),
          to_vector<Scalar>(previous.noise));
    }
    Dataset<Scalar> data(clipped, options, data_.communicator());
    const FactorModel<Scalar> model = FactorEstimator<Scalar>(data, options).fit().first;
    return {data_,
            columns_,
            {plus_scaled(to_vector<Real>(model.mean()), 1, margins.mean),
             to_matrix<Real>(model.loadings()),
             generate_vector(k,
                             [&](Index j) {
                               return std::max(model.noise_variances()(j) / normal_variance_ratio,
                                               floors_(j));
                             })},
            to_matrix<Real>(scores_of(*Access::state(model), clipped, Score::factor_mean)),
            floors_};
  }

  /// The posterior means of the loadings, with their variance added to the noise.
  Estimate<Real> shrink_estimate(const StudentEm<Scalar>& em) const {
    Estimate<Real> estimate = em.estimate;
    Vector<Real>& noise = estimate.noise;
    const Index k = columns_.size();
    const Index d = estimate.loadings.cols();
    Vector<Real> rows = columns_.observed;
    scale_entries(rows, columns_.observations);
    // Outliers inflate a column's standard deviation, so the prior is relative to its robust one.
    const Vector<Real> variances =
        plus_scaled(noise, 1, dot_rows(estimate.loadings, estimate.loadings));
    const Real noise_prior =
        compute_noise_prior(columns_, d, multiply_entries(noise, compute_reciprocals(variances)));
    // A column's variance over its scale depends on its tails, and is shrunk halfway to the mean.
    const Vector<Real> ratios =
        clamp_entries(multiply_entries(em.clipped_variances, compute_reciprocals(noise)), 1);
    const Real mean_ratio = average_entries(ratios);
    for (Index j = 0; j < k; ++j) {
      noise(j) *= std::sqrt(ratios(j) * mean_ratio) * rows(j) /
                  std::max(rows(j) - static_cast<Real>(d + 1), Real(1));
      noise(j) += noise_prior * variances(j) / columns_.observed(j);
    }
    const Vector<Real> sd = columns_.select(columns_.sd);
    const Vector<Real> noise_sd = compute_sqrt(noise);
    const LoadingPrior<Real> prior(multiply_entries(estimate.loadings, sd),
                                   multiply_entries(sd, noise_sd),
                                   average_entries(compute_reciprocals(rows)));
    for (Index j = 0; j < k; ++j) {
      const View<Real> loadings = writable(estimate.loadings).row_vector(j);
      Vector<Real> posterior = prior.compute_mean(sd(j) * noise_sd(j));
      const Vector<Real> deviation =
          generate_vector(d, [&](Index c) { return loadings[c] / noise_sd(j) - posterior(c); });
      Real parameter_count = 1;  // The mean, and the retained fraction of each axis.
      for (Index c = 0; c < d; ++c) {
        const View<const Real> axis = view(prior.covariance.vectors).col(c);
        const Real retained =
            prior.covariance.values(c) / (prior.covariance.values(c) + 1 / rows(j));
        add_scaled(posterior, retained * dot(axis, deviation), axis);
        parameter_count += retained;
      }
      scale_entries(posterior, noise_sd(j));
      assign(loadings, posterior);
      noise(j) *= 1 + parameter_count / rows(j);
    }
    return estimate;
  }

  Dataset<Scalar>& data_;
  const FitOptions<Scalar>& options_;
  FactorEstimator<Scalar> gaussian_;
  const Columns<Real>& columns_;
  Vector<Real> floors_;
};

}  // namespace lfm::detail
