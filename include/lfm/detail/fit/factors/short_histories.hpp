#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/fit/data/columns.hpp>
#include <lfm/detail/fit/factors/loading_prior.hpp>
#include <lfm/model/factor_model.hpp>

// A covariate with few values gets its parameters by Bayesian regression on the scores, with priors
// from the other covariates. What stays uncertain is added to its noise. As the values grow in
// number this becomes maximum likelihood, so nothing jumps where a history stops counting as short.
namespace lfm::detail {

/// The scarce columns, and the others with under 20 values for each coefficient and under half as
/// many as the upper quartile of the columns.
template <class Real>
std::vector<Index> find_short_columns(const Columns<Real>& columns, Index factors) {
  constexpr Index sufficient_values_per_coefficient = 20;
  constexpr Real sufficient_fraction_of_quartile = Real(0.5);
  std::vector<Index> result = columns.scarce;
  if (!columns.is_complete()) {
    const Real sufficient_count =
        std::min(sufficient_fraction_of_quartile * quantile_of(columns.counts, 0.75),
                 static_cast<Real>(sufficient_values_per_coefficient * (factors + 1)));
    for (Index j = 0; j < columns.size(); ++j) {
      if (columns.counts(j) < sufficient_count) {
        result.push_back(columns[j]);
      }
    }
  }
  std::ranges::sort(result);
  return result;
}

template <class Real>
struct ColumnParameters {
  Real mean;
  Vector<Real> loadings;
  Real noise;
};

template <class Real>
class ShortHistoryPrior {
 public:
  ShortHistoryPrior(const Matrix<Real>& loadings, const Vector<Real>& noise)
      : loadings_(loadings, compute_sqrt(noise), 0),
        root_(scale_columns(loadings_.covariance.vectors,
                            compute_sqrt(loadings_.covariance.values))) {
    constexpr Real sd_per_median_deviation = Real(1.5);  // 1.48 for a normal distribution.
    constexpr Real min_scale = Real(0.3);
    const Vector<Real> logs =
        generate_vector(noise.size(), [&](Index j) { return std::log(noise(j)); });
    log_noise_centre_ = quantile_of(logs, 0.5);
    const Vector<Real> deviations = generate_vector(
        logs.size(), [&](Index j) { return std::abs(logs(j) - log_noise_centre_); });
    log_noise_scale_ = std::max(sd_per_median_deviation * quantile_of(deviations, 0.5), min_scale);
  }

  /// From the mean `moments` of (1, z, x) over its rows, which count as `rows` independent ones.
  /// The log of the noise has a Student prior, whose tails allow a covariate in other units.
  ColumnParameters<Real> compute_posterior(View<const Real> moments, Real rows) const {
    constexpr Real degrees_of_freedom = 4;
    // The grid of log variances runs down from well above the covariate's own, to rounding.
    constexpr Index grid_size = 320;
    constexpr Real grid_margin = 8;
    constexpr Real grid_density = 14;      // Points for each unit of log variance.
    constexpr Real min_log_weight = -500;  // Keeps the weights from becoming subnormal.
    const Index d = root_.rows();
    const View<const Real> means = moments.block(1, 0, d + 1, 1);
    const View<const Real> z = means.middle_rows(0, d);
    const Matrix<Real> sums = generate_matrix(d + 1, d + 1, [&](Index a, Index b) {
      return rows * (moments(a + 1, b + 1) - means[a] * means[b]);
    });
    const View<const Real> zz = view(sums).block(0, 0, d, d);
    const View<const Real> zx = view(sums).block(0, d, d, 1);
    // Along these axes the prior covariance is I, and the posterior covariance is diagonal.
    const Spectrum<Real> information = symmetric_eigen(cross(root_, product(zz, view(root_))));
    const Matrix<Real> axes = product(root_, information.vectors);
    const Vector<Real> shrinkage = generate_vector(
        d, [&](Index c) { return 1 / (1 + std::max(information.values(c), Real(0))); });

    // Column g of each matrix belongs to grid point g.
    const Real max_log_variance =
        std::log(std::max(sums(d, d) / rows, std::numeric_limits<Real>::min())) + grid_margin;
    const auto get_log_variance = [&](Index g) {
      return max_log_variance - static_cast<Real>(g) / grid_density;
    };
    const Vector<Real> variances =
        generate_vector(grid_size, [&](Index g) { return std::exp(get_log_variance(g)); });
    const Vector<Real> sd = compute_sqrt(variances);
    const View<const Real> centres = view(loadings_.centres);
    const Matrix<Real> prior_means = generate_matrix(
        d, grid_size, [&](Index c, Index g) { return sd(g) * centres(0, c) + centres(1, c); });
    Matrix<Real> residuals = product(zz, view(prior_means));
    for (Index g = 0; g < grid_size; ++g) {
      const View<Real> column = writable(residuals).col(g);
      for (Index c = 0; c < d; ++c) {
        column[c] = zx[c] - column[c];
      }
    }
    const Matrix<Real> gradients = product(view(axes).transposed(), view(residuals));
    const Matrix<Real> steps = multiply_entries(gradients, shrinkage);
    Matrix<Real> loadings = plus_scaled(product(axes, steps), 1, prior_means);
    Vector<Real> weights = generate_vector(grid_size, [&](Index g) {
      const Real squares =
          sums(d, d) - sum_over(d, [&](Index c) {
            return prior_means(c, g) * (zx[c] + residuals(c, g)) + gradients(c, g) * steps(c, g);
          });
      const Real t = (get_log_variance(g) - log_noise_centre_) / log_noise_scale_;
      return -((rows - 1) * get_log_variance(g) + std::max(squares, Real(0)) / variances(g)) / 2 -
             (degrees_of_freedom + 1) / 2 * std::log1p(square(t) / degrees_of_freedom);
    });
    const Real max_log_weight = find_max(weights);
    for (Index g = 0; g < grid_size; ++g) {
      weights(g) = std::exp(std::max(weights(g) - max_log_weight, min_log_weight));
    }
    scale_entries(weights, 1 / sum_entries(weights));

    const Vector<Real> mean_loadings = to_vector(product(view(loadings), view(weights)));
    for (Index g = 0; g < grid_size; ++g) {
      add_scaled(writable(loadings).col(g), -1, mean_loadings);
    }
    // An error e in the loadings costs a new row e'(z - the mean z of these rows).
    const auto compute_cost = [&](const Matrix<Real>& errors, const Vector<Real>& error_weights) {
      return sum_over(errors.cols(), [&](Index c) {
        const View<const Real> error = view(errors).col(c);
        return error_weights(c) * (sum_squares(error) + square(dot(error, z)));
      });
    };
    return {means[d] - dot(mean_loadings, z), mean_loadings,
            dot(weights, variances) * (1 + 1 / rows + compute_cost(axes, shrinkage)) +
                compute_cost(loadings, weights)};
  }

 private:
  LoadingPrior<Real> loadings_;
  Matrix<Real> root_;  // Of the prior covariance of the whitened loadings.
  Real log_noise_centre_ = 0;
  Real log_noise_scale_ = 0;
};

/// For each of the `listed` columns, the weighted sums of the products of (1, z, x - mean), and
/// last the sum of the squared weights.
template <class Scalar, class Real = Wide<Scalar>>
Matrix<Real> compute_history_moments(Dataset<Scalar>& data, const FactorModel<Scalar>& model,
                                     const std::vector<Index>& listed) {
  const Index d = model.factor_count();
  const Index size = square(d + 2);
  const Posteriors<Scalar> z = posteriors_of(*Access::state(model), data.next_pass());
  return data.sum_over_rows(
      size + 1, count(listed), 1, PanelUse::row_by_row,
      [&](const Block<Scalar>& panel, View<Real> sums) {
        Vector<Real> u = make_constant<Real>(d + 2, 1);
        // The weighted E[u u'] of a row. Only the last row and column depend on the covariate.
        Matrix<Real> storage = make_zeros<Real>(d + 2, d + 2);
        const View<Real> products = writable(storage);
        for (Index i = 0, row = panel.first_row(); i < panel.rows(); ++i, ++row) {
          const Real weight = data.weight(row);
          if (weight == 0) {
            continue;
          }
          assign(writable(u).middle_rows(1, d), view(z.means).row_vector(row));
          for (Index b = 0; b <= d; ++b) {
            for (Index a = 0; a <= d; ++a) {
              products(a, b) = weight * u(a) * u(b);
            }
          }
          add_scaled(products.block(1, 1, d, d), weight, outer(z.root(row), z.root(row)));
          for (Index c = 0; c < count(listed); ++c) {
            const Index j = listed[static_cast<std::size_t>(c)];
            if (u(d + 1) = Real{panel(i, j)} - model.mean()(j); !std::isnan(u(d + 1))) {
              for (Index a = 0; a <= d + 1; ++a) {
                products(a, d + 1) = products(d + 1, a) = weight * u(a) * u(d + 1);
              }
              add_scaled(sums.block(0, c, size, 1), 1, flatten_entries(storage));
              sums(size, c) += square(weight);
            }
          }
        }
      });
}

/// `model` with new parameters for the `listed` columns, none of which it then ignores.
/// `independence` is the effective number of rows over their number.
template <class Scalar, class Real>
FactorModel<Scalar> with_short_histories(Dataset<Scalar>& data, const Columns<Real>& columns,
                                         const FactorModel<Scalar>& model,
                                         const std::vector<Index>& listed, Real independence) {
  const Index d = model.factor_count();
  Matrix<Real> moments = compute_history_moments(data, model, listed);
  Matrix<Scalar> loadings = model.loadings();
  Vector<Scalar> noise = model.noise_variances();
  Vector<Scalar> mean = model.mean();
  const ShortHistoryPrior<Real> prior(to_matrix<Real>(select_rows(loadings, columns.active)),
                                      to_vector<Real>(select_entries(noise, columns.active)));
  parallel_each(count(listed), 100000, [&](Index c) {
    const Index j = listed[static_cast<std::size_t>(c)];
    const Real total = moments(0, c);
    // Frequencies count in full, but uneven importance by Kish's number.
    const Real values = data.counts_rows() ? total : square(total) / moments(square(d + 2), c);
    const View<Real> means{&moments(0, c), d + 2, d + 2, 1, d + 2};
    scale_entries(means, 1 / total);
    const ColumnParameters<Real> posterior = prior.compute_posterior(
        means.read_only(), 1 + independence * std::max(values - 1, Real(0)));
    assign(writable(loadings).row_vector(j), posterior.loadings);
    noise(j) =
        static_cast<Scalar>(std::min<Real>(posterior.noise, std::numeric_limits<Scalar>::max()));
    mean(j) += static_cast<Scalar>(posterior.mean);
  });
  std::vector<Index> ignored;
  for (const Index j : model.ignored()) {
    if (!std::ranges::binary_search(listed, j)) {
      ignored.push_back(j);
    }
  }
  derive_duplicates<Scalar>(model.duplicates(), model.mean(), loadings, noise, mean);
  return {std::move(loadings), std::move(noise), std::move(mean), std::move(ignored),
          model.duplicates()};
}

}  // namespace lfm::detail
