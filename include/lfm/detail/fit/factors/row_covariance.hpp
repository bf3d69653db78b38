#pragma once

#include <lfm/detail/core/numerics/numbering.hpp>
#include <lfm/detail/fit/data/duplicates.hpp>
#include <lfm/detail/fit/factors/expectation_step.hpp>

namespace lfm::detail {

/// The sample covariance of rows. Building it takes the first pass, which sorts out the columns.
/// After that, a product S W = X'(X W) / n takes one pass that reads each panel once.
template <class Scalar>
class RowCovariance {
 public:
  using Real = Wide<Scalar>;

  RowCovariance(Dataset<Scalar>& data, const FitOptions<Scalar>& options) : data_(data) {
    // The signatures are also the first directions of subspace iteration.
    constexpr Index max_signature_length = 255;
    const Index width = std::min(options.factors.value_or(0) + guard_directions, data.cols() / 4);
    sample_ = {
        data.where(),
        classify_columns<Scalar>(
            data.where(),
            MomentsPass<Scalar>(data, std::clamp(width, min_signature_length, max_signature_length))
                .finish(),
            options.noise_floor, outside_factors(options)),
        [this](const Matrix<Real>& directions) { return multiply(directions); },
        [this](const Estimate<Real>& estimate, const Matrix<Real>& extra) {
          return ExpectationStep<Scalar>(data_, columns(), estimate, extra).run();
        },
        [this] { return prepare_for_threads(); }};
    columns().exclude_duplicates(find_duplicates(columns().directions, Real(duplicate_distance)));
  }
  RowCovariance(const RowCovariance&) = delete;
  RowCovariance(RowCovariance&&) = delete;
  RowCovariance& operator=(const RowCovariance&) = delete;
  RowCovariance& operator=(RowCovariance&&) = delete;
  ~RowCovariance() = default;

  const SampleCovariance<Real>& sample() const { return sample_; }
  void exclude_scarce(Index factors) { columns().exclude_scarce(factors); }

  void exclude_duplicates(const std::vector<Duplicate>& terms) {
    const std::vector<Index> before = columns().active;
    columns().exclude_duplicates(terms);
    if (full_matrix_.rows() == count(before)) {
      const std::vector<Index> retained = positions_in(before, columns().active);
      full_matrix_ = select_columns(select_rows(full_matrix_, retained), retained);
    } else {
      full_matrix_ = Matrix<Real>();
    }
  }

  /// Copies with different missing values have different signatures, but a fit reveals them: both
  /// have about the `min_noise` that it allows, and the same loadings. Returns whether there were
  /// any.
  bool exclude_copies_in(const Estimate<Real>& estimate, Real min_noise) {
    // These only select the candidates, which are then checked on the data.
    constexpr Real max_noise_ratio = 4;
    constexpr Real min_tolerance = Real(1e-3);
    constexpr Real distance_per_tolerance = 10;
    constexpr Real max_distance = Real(0.1);
    constexpr std::size_t max_columns = 512;
    if (columns().is_complete() || estimate.loadings.cols() == 0) {
      return false;
    }
    const Real tolerance = std::max(max_noise_ratio * min_noise, min_tolerance);
    std::vector<Index> noiseless;
    for (Index j = 0; j < columns().size(); ++j) {
      if (estimate.noise(j) * columns().observed(j) <= tolerance) {
        noiseless.push_back(j);
      }
    }
    // The column with the most values comes first, and so is the original.
    Vector<Real> keys = select_entries(columns().observed, noiseless);
    scale_entries(keys, -1);
    std::vector<Index> exact = compute_stable_order(view(keys));
    exact.resize(std::min(exact.size(), max_columns));
    for (Index& j : exact) {
      j = noiseless[static_cast<std::size_t>(j)];
    }
    std::vector<Duplicate> candidates =
        find_duplicates(normalise_rows(select_rows(estimate.loadings, exact)),
                        std::min(distance_per_tolerance * tolerance, max_distance));
    for (Duplicate& pair : candidates) {
      pair = {exact[static_cast<std::size_t>(pair.column)],
              exact[static_cast<std::size_t>(pair.original)]};
    }
    return exclude_if_copies(candidates);
  }

  /// The same for the duplicates of an earlier model.
  void exclude_copies_in(const FactorModel<Scalar>& earlier) {
    std::vector<Duplicate> candidates;
    for (const Duplicate copy : earlier.duplicates()) {
      const std::optional<Index> column = columns().position(copy.column);
      if (const std::optional<Index> original = columns().position(copy.original);
          column && original) {
        candidates.push_back({*column, *original});
      }
    }
    exclude_if_copies(candidates);
  }

 private:
  Columns<Real>& columns() { return sample_.columns; }
  bool is_formed() const { return full_matrix_.rows() == sample_.size(); }

  Matrix<Real> multiply(const Matrix<Real>& directions) {
    // Once passes have cost as much as the full matrix would, a small one is formed and cached.
    // After `prepare_for_threads` it is never worth forming, so threads only read.
    if (is_worth_forming()) {
      multiplied_columns_ += std::max<Index>(directions.cols(), 16);
      if (multiplied_columns_ >= sample_.size()) {
        prepare_for_threads();
      }
    }
    return is_formed() ? product(full_matrix_, directions) : multiply_in_pass(directions);
  }

  bool is_worth_forming() const {
    constexpr Index max_columns = 512;
    return !is_formed() && sample_.size() <= std::min(max_columns, 2 * sample_.columns.rows);
  }

  bool prepare_for_threads() {
    if (is_worth_forming()) {
      full_matrix_ = multiply_in_pass(make_identity<Real>(sample_.size()));
    }
    return is_formed() || data_.is_in_memory();
  }

  Matrix<Real> multiply_in_pass(const Matrix<Real>& directions) {
    const AlignedMatrix<Real> weights = on_all_columns(directions, columns());
    const Real* mean = columns().mean.data();
    const Index m = directions.cols();
    const auto add = [&](const Block<Scalar>& panel, View<Real> sums) {
      AlignedMatrix<Real> scores(panel.rows(), m);
      panel.project(mean, columns().has_nan, weights.view(), scores.writable());
      if (data_.is_weighted()) {
        scale_rows_in_place(scores.writable(), view(data_.weights(panel)));
      }
      panel.back_project(mean, columns().has_nan, scores.view(), sums);
    };
    return on_active_columns(data_.sum_over_rows(data_.cols(), m, 2 * m + 4, PanelUse::twice, add),
                             columns());
  }

  /// Checks each pair on the rows that it shares.
  bool exclude_if_copies(const std::vector<Duplicate>& candidates) {
    constexpr Real min_shared_rows = 5;
    constexpr Real min_relative_variance = Real(1e-9);  // Of the mean square; less is rounding.
    if (candidates.empty()) {
      return false;
    }
    const Matrix<Real> sums = compute_joint_moments(candidates);
    std::vector<Duplicate> copies;
    std::vector<char> is_copy(columns().active.size());
    for (Index i = 0; const Duplicate pair : candidates) {
      const View<const Real> s = view(sums).col(i++);
      const Real covariance = s[5] - s[1] * s[2] / s[0];
      const Real original_variance = s[4] - square(s[2]) / s[0];
      const Real copy_variance = s[3] - square(s[1]) / s[0];
      const bool both_vary = copy_variance > min_relative_variance * s[3] &&
                             original_variance > min_relative_variance * s[4];
      const bool is_new = is_copy[static_cast<std::size_t>(pair.column)] == 0 &&
                          is_copy[static_cast<std::size_t>(pair.original)] == 0;
      if (is_new && s[6] >= min_shared_rows && both_vary &&
          square(covariance) >
              copy_variance * original_variance * (1 - square(Real(duplicate_distance)))) {
        const Real ratio = covariance / original_variance;
        copies.push_back({pair.column, pair.original, static_cast<double>(ratio)});
        is_copy[static_cast<std::size_t>(pair.column)] = 1;
        // The two means were taken over different rows.
        const Index column = columns()[pair.column];
        columns().mean(column) += columns().sd(column) * (s[1] - ratio * s[2]) / s[0];
      }
    }
    columns().exclude_duplicates(copies);
    return !copies.empty();
  }

  /// For each pair, over the rows that have both: weight, a, b, a^2, b^2, a b and the row count.
  Matrix<Real> compute_joint_moments(const std::vector<Duplicate>& pairs) {
    const Columns<Real>& all_columns = columns();
    return data_.sum_over_rows(
        7, count(pairs), 1, PanelUse::row_by_row, [&](const Block<Scalar>& panel, View<Real> sums) {
          for (Index i = 0; i < panel.rows(); ++i) {
            const Real w = data_.weight(panel.first_row() + i);
            const auto value = [&](Index j) {
              return (panel(i, j) - all_columns.mean(j)) / all_columns.sd(j);
            };
            for (Index p = 0; w > 0 && p < sums.cols; ++p) {
              const Real a = value(all_columns[pairs[static_cast<std::size_t>(p)].column]);
              const Real b = value(all_columns[pairs[static_cast<std::size_t>(p)].original]);
              for (Index t = 0;
                   const Real term : {w, w * a, w * b, w * a * a, w * b * b, w * a * b, Real(1)}) {
                sums(t++, p) += std::isnan(a + b) ? 0 : term;
              }
            }
          }
        });
  }

  Dataset<Scalar>& data_;
  SampleCovariance<Real> sample_;
  Index multiplied_columns_ = 0;
  Matrix<Real> full_matrix_;
};

}  // namespace lfm::detail
