#pragma once

#include <lfm/detail/core/numerics/special.hpp>
#include <lfm/model/factor_model.hpp>

// A row's squared Mahalanobis distance is the sum of two independent parts: Hotelling's T^2 of its
// scores, and the residual statistic (Jackson and Mudholkar 1979). A fitted model has regressed
// each covariate on the scores of n rows, so each entry has the distribution of a regression's
// residual, with n - d - 1 degrees of freedom and the leverage (1 + T^2) / n.
namespace lfm::detail {

template <class Scalar>
class RowTests {
 public:
  using Real = Wide<Scalar>;

  struct Result {
    double t_squared = 0;
    double residual = 0;
    double p_value = 1;
    bool has_outlier = false;
    std::vector<std::pair<Index, double>> outliers{};
  };

  RowTests(const FactorState<Scalar>& model, double training_rows, bool is_training)
      : model_(model),
        whitened_(
            multiply_entries(to_matrix<Real>(model.loadings), to_vector<Real>(model.whitening))),
        complete_(make_distribution(model.signal.root)),
        emphasis_(to_vector<Scalar>(complete_.precisions)),
        d_(static_cast<double>(whitened_.cols())),
        n_(std::clamp(training_rows, d_ + 6, 1e12)),
        freedom_(n_ - d_ - 1),
        is_training_(is_training) {}

  /// Calls `visit(i, verdict)` for each row of a panel. `roots` are those of Var(z|x), and absent
  /// for complete rows.
  void test(const Block<Scalar>& panel, const Matrix<Scalar>& scores,
            const std::vector<std::optional<Matrix<Real>>>& roots,
            FunctionRef<void(Index, const Result&)> visit) const {
    Matrix<Scalar> sizes = make_zeros<Scalar>(panel.rows(), 2);
    if (!panel.is_sparse() &&
        std::ranges::contains(roots, false, &std::optional<Matrix<Real>>::has_value)) {
      square_residuals_serial<true>(Centred<Scalar, Scalar>{panel.dense(), model_.mean.data()},
                                    view(scores), view(model_.loadings), model_.whitening.data(),
                                    writable(sizes), emphasis_.data());
    }
    Vector<Real> z(scores.cols());
    for (Index i = 0; const auto& root : roots) {
      for (Index c = 0; c < z.size(); ++c) {
        z(c) = scores(i, c);
      }
      // Only a row that is incomplete, or may have an outlier, needs its residuals one by one.
      std::optional<Result> result;
      if (!root && !panel.is_sparse() && std::isfinite(sizes(i, 0)) && std::isfinite(sizes(i, 1))) {
        result = test_statistics(
            z, complete_, {sizes(i, 0), sizes(i, 1), static_cast<double>(model_.signal.observed)});
      }
      if (!result || result->has_outlier) {
        const Block<Scalar> row = panel.middle_rows({i, 1});
        result = root ? test_entries(row, z, make_distribution(root.value()))
                      : test_entries(row, z, complete_);
      }
      visit(i++, *result);
    }
  }

 private:
  /// An entry is an outlier if its standardised residual is over 3, and significant at 1e-4 among
  /// those of its row. `compute_p_value` is called only in the first case.
  template <class ComputePValue>
  static bool is_outlier(Real squared_residual, const ComputePValue& compute_p_value) {
    return squared_residual > 9 && compute_p_value() < 1e-4;
  }

  struct Distribution {
    Matrix<Real> factor_covariance;  ///< Var(z|x).
    Matrix<Real> standardise;        ///< An inverse root of the scores' own variance, I - Var(z|x).
    Vector<Real> precisions;         ///< Of the whitened residuals.
  };

  /// Of a row's whitened residuals.
  struct Sizes {
    Real squares;
    Real max_square;  ///< The largest square over its variance.
    double observed;
  };

  Result test_entries(const Block<Scalar>& row, const Vector<Real>& z,
                      const Distribution& distribution) const {
    const View<const Scalar> mean = view(model_.mean);
    Vector<Real> residuals = generate_vector(mean.rows, [&](Index j) { return -Real{mean[j]}; });
    Real* const residual = residuals.data();
    row.for_each_entry([&](Index, Index j, Scalar value) { residual[j] += value; });
    add_scaled(residuals, -1, product(view(model_.loadings), view(z)));
    const Scalar* const whitening = model_.whitening.data();
    const Real* const precisions = distribution.precisions.data();
    Real squares = 0;
    Real max_square = 0;
    Index observed_count = 0;
    for (Index j = 0; j < mean.rows; ++j) {
      const Real value = whitening[j] > 0 ? residual[j] * whitening[j] : not_a_number<Real>;
      residual[j] = value;
      if (!std::isnan(value)) {
        squares += square(value);
        max_square = std::max(max_square, square(value) * precisions[j]);
        ++observed_count;
      }
    }
    const auto observed = static_cast<double>(observed_count);
    Result result = test_statistics(z, distribution, {squares, max_square, observed});
    if (result.has_outlier) {
      list_outliers(std::move(residuals), observed, distribution, result);
    }
    return result;
  }

  Result test_statistics(const Vector<Real>& z, const Distribution& distribution,
                         Sizes sizes) const {
    const auto [squares, max_square, observed] = sizes;
    Result result;
    if (observed == 0) {
      return result;
    }
    const View<const Real> scores = view(z);
    const View<const Real> standardise = view(distribution.standardise);
    Real t_squared = 0;
    for (Index c = 0; c < standardise.cols; ++c) {
      t_squared +=
          square(sum_over(scores.rows, [&](Index i) { return standardise(i, c) * scores[i]; }));
    }
    const Real squared_norm = sum_over(scores.rows, [&](Index i) { return square(scores[i]); });
    result.t_squared = static_cast<double>(t_squared);
    result.residual = std::max(static_cast<double>(squares + squared_norm) - result.t_squared, 0.0);
    const auto rank = static_cast<double>(distribution.standardise.cols());
    double min_p_value = tail_of_maximum(max_square, result.t_squared, observed);
    result.has_outlier = is_outlier(max_square, [&] { return min_p_value; });
    double tests = 1;
    if (rank > 0) {
      min_p_value = std::min(min_p_value, tail_of_scores(result.t_squared, rank));
      ++tests;
    }
    if (observed > rank) {
      min_p_value = std::min(min_p_value, tail_of_residual(result, observed - rank));
      ++tests;
    }
    result.p_value = any_of(min_p_value, tests);
    return result;
  }

  Distribution make_distribution(const Matrix<Real>& root) const {
    const Index d = root.rows();
    Matrix<Real> factor_covariance = outer(root, root);
    Matrix<Real> standardise =
        inverse_root<Real>(plus_scaled(make_identity<Real>(d), -1, factor_covariance),
                           make_constant<Real>(d, std::sqrt(Real{epsilon<Scalar>})));
    const Matrix<Real> rotated = product(whitened_, root);
    Vector<Real> variances = dot_rows(rotated, rotated);
    for (Real& value : std::span(variances.data(), static_cast<std::size_t>(variances.size()))) {
      value = std::max<Real>(1 - value, epsilon<Scalar>);
    }
    return {std::move(factor_covariance), std::move(standardise),
            compute_reciprocals(std::move(variances))};
  }

  /// The chance that any of so many independent `tests` gives `p` or less (Sidak 1967).
  static double any_of(double p, double tests) { return -std::expm1(tests * std::log1p(-p)); }

  double tail_of_scores(double t_squared, double rank) const {
    const double ratio =
        is_training_ ? t_squared / std::max(n_ - 1 - t_squared, 0.0) : t_squared / (n_ + 1);
    const double freedom = n_ - rank - (is_training_ ? 1 : 0);
    return f_upper(ratio * freedom / rank, rank, freedom);
  }

  double leverage(double t_squared) const { return (1 + t_squared) / n_; }

  /// By the gamma distribution with the same two moments (Satterthwaite 1946).
  double tail_of_residual(const Result& row, double terms) const {
    const double h = leverage(row.t_squared);
    const double mean =
        is_training_ ? n_ * std::max(1 - h, 1 / n_) / freedom_ : n_ * (1 + h) / (freedom_ - 2);
    const double dispersion = 2 * (freedom_ - 1) / (is_training_ ? freedom_ + 2 : freedom_ - 4);
    return gamma_tails(terms / dispersion, row.residual / mean / dispersion).upper;
  }

  /// The square of an entry's Student statistic, from that of its standardised residual. An outlier
  /// inflates T^2 too, so the leverage is bounded.
  double studentised(double squared, double t_squared) const {
    const double h = std::min(leverage(std::min(t_squared, 4 * d_)), is_training_ ? 0.5 : 4);
    return is_training_ ? (freedom_ - 1) * squared / std::max(n_ * (1 - h) - squared, 1e-12 * n_)
                        : squared * freedom_ / (n_ * (1 + h));
  }

  /// The chance that any of the `observed` entries has a squared standardised residual this large.
  double tail_of_maximum(Real squared, double t_squared, double observed) const {
    return any_of(f_upper(studentised(static_cast<double>(squared), t_squared), 1,
                          freedom_ - (is_training_ ? 1 : 0)),
                  observed);
  }

  /// An outlier leaks into the whole row through the scores, so each of the first sixteen is
  /// removed before the next is tested.
  void list_outliers(Vector<Real> residuals, double observed, const Distribution& distribution,
                     Result& result) const {
    const auto is_significant = [&](Real squared) {
      return is_outlier(squared,
                        [&] { return tail_of_maximum(squared, result.t_squared, observed); });
    };
    Vector<Real> variances = compute_reciprocals(distribution.precisions);
    Matrix<Real> factor_covariance = distribution.factor_covariance;
    const auto squares = [&]() -> Vector<Real> {
      return generate_vector(residuals.size(), [&](Index j) {
        return std::isnan(residuals(j)) ? 0 : square(residuals(j)) / variances(j);
      });
    };
    const auto list = [&](Index j, Real squared) {
      result.outliers.emplace_back(
          j, std::copysign(std::sqrt(studentised(static_cast<double>(squared), result.t_squared)),
                           static_cast<double>(residuals(j))));
    };
    Vector<Real> statistics = squares();
    while (result.outliers.size() < 16) {
      const Index j = find_max_index(statistics);
      if (!is_significant(statistics(j))) {
        return;
      }
      list(j, statistics(j));
      const Real sd = std::sqrt(variances(j));
      Matrix<Real> gain = product(factor_covariance, to_matrix(view(whitened_).row_vector(j)));
      scale_entries(gain, 1 / sd);
      const Matrix<Real> leak = product(whitened_, gain);
      add_scaled(residuals, residuals(j) / sd, leak);
      residuals(j) = not_a_number<Real>;
      for (Index i = 0; i < variances.size(); ++i) {
        variances(i) = std::max<Real>(variances(i) - square(leak(i, 0)), epsilon<Scalar>);
      }
      add_scaled(factor_covariance, 1, outer(gain, gain));
      statistics = squares();
    }
    for (Index j = 0; j < statistics.size(); ++j) {
      if (is_significant(statistics(j))) {
        list(j, statistics(j));
      }
    }
  }

  const FactorState<Scalar>& model_;
  Matrix<Real> whitened_;
  Distribution complete_;
  Vector<Scalar> emphasis_;
  double d_;
  double n_;
  double freedom_;
  bool is_training_;
};

}  // namespace lfm::detail
