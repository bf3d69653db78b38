#pragma once

#include <lfm/detail/fit/factors/missing_moments.hpp>
#include <lfm/detail/fit/factors/sample_covariance.hpp>

namespace lfm::detail {

/// The E step of EM (Rubin and Thayer 1982) in one pass: the complete-data products with zeros in
/// the missing values, and a correction of O(d^2) for each missing value.
///
/// With l_j the `Whitened` loadings, a row's scores have precision M = I - sum of l_j l_j' over its
/// missing values, and mean u = M^-1 b, where b is the product with zeros. The missing value x_j
/// then has mean sd_j l_j'u, and its products with the row's scores have mean sd_j l_j'(u u' +
/// M^-1).
template <class Scalar>
class ExpectationStep {
 public:
  using Real = Wide<Scalar>;

  ExpectationStep(Dataset<Scalar>& data, const Columns<Real>& columns,
                  const Estimate<Real>& estimate, const Matrix<Real>& extra)
      : data_(data),
        columns_(columns),
        estimate_(estimate),
        whitened_(estimate),
        k_(data.cols()),
        d_(estimate.loadings.cols()),
        m_(d_ + extra.cols()),
        directions_(side_by_side(whitened_.weights(), view(extra))),
        weights_(on_all_columns(directions_, columns)),
        table_(table_height(), k_),
        centre_(columns.mean) {
    const View<const Real> directions = view(directions_);
    const View<Real> table = table_.writable();
    parallel_each(columns.size(), 8 * m_, [&](Index j) {
      const Real sd = whitened_.noise_sd(j);
      for (Index c = 0; c < m_; ++c) {
        table(c, columns[j]) = sd * directions(j, c);
      }
      centre_(columns[j]) += columns.sd(columns[j]) * estimate.mean(j);
    });
  }

  ExpectedCovariance<Real> run() {
    // One flat total: the dense products, the missing values' terms, and the deviance.
    Matrix<Real> total = data_.sum_over_rows(
        dense_size() + table_height() * k_ + 1, 1, 4 * m_ + 8, columns_.panel_use(),
        [&](const Block<Scalar>& panel, View<Real> sums) { add(panel, sums.data); });
    const Real n = columns_.observations;
    const Index size = columns_.size();
    const View<Real> missing_totals = missing_sums(total.data());
    ExpectedCovariance<Real> expected{
        whitened_.log_determinant + total(total.rows() - 1, 0) / n,
        {},
        make_zeros<Real>(size),
        {},
        on_active_columns(to_matrix(dense_sums(total.data())), columns_)};
    Vector<Real> drift = make_zeros<Real>(size);
    Vector<Real> terms = make_zeros<Real>(size);
    const View<Real> products = writable(expected.products);
    const View<const Real> directions = view(directions_);
    const View<const Real> loadings = view(whitened_.loadings);
    parallel_each(size, 32 * m_, [&](Index j) {
      const View<Real> missing = missing_totals.col(columns_[j]);
      const Real observed = columns_.observed(j);
      const Real noise = estimate_.noise(j);
      const Real scale = whitened_.noise_sd(j) / n;
      const Real squares = observed * (1 + square(estimate_.mean(j)));
      Real explained = 0;
      for (Index c = 0; c < d_; ++c) {
        products(j, c) += scale * missing[c];
        explained += loadings(j, c) * missing[c];
      }
      for (Index c = d_; c < m_; ++c) {
        products(j, c) += scale * missing[c] + (1 - observed) * noise * directions(j, c);
      }
      drift(j) = scale * missing[m_] - observed * estimate_.mean(j);
      expected.variances(j) = squares - square(drift(j)) + noise * (1 - observed + explained / n);
      terms(j) = observed * std::log(noise) + squares / noise;
    });
    expected.deviance += sum_entries(terms);
    const Matrix<Real> projections = cross(view(drift), directions);
    for (Index c = 0; c < m_; ++c) {
      add_scaled(products.col(c), -projections(0, c), drift);
    }
    expected.mean = plus_scaled(std::move(drift), 1, estimate_.mean);
    expected.directions = std::move(directions_);
    return expected;
  }

 private:
  Index dense_size() const { return AlignedMatrix<Real>::stride_for(k_) * m_; }
  Index table_height() const { return round_up(m_ + 1, table_grain); }
  View<Real> dense_sums(Real* flat) const {
    return {flat, k_, m_, 1, AlignedMatrix<Real>::stride_for(k_)};
  }
  View<Real> missing_sums(Real* flat) const {
    return {flat + dense_size(), table_height(), k_, 1, table_height()};
  }

  void add(const Block<Scalar>& panel, Real* flat) const {
    AlignedMatrix<Real> scores(panel.rows(), m_);
    panel.project(centre_.data(), true, weights_.view(), scores.writable());
    const MissingPattern<Scalar> missing = columns_.missing_in(panel, columns_.is_active);
    const View<const Real> loadings = table_.view().middle_rows(0, round_up(d_, table_grain));
    const Vector<Real> weights = data_.weights(panel);
    Real& deviance = flat[dense_size() + table_height() * k_];
    const View<const Real> products = scores.view();
    for (Index i = 0; i < panel.rows(); ++i) {
      if (missing[i].empty()) {
        deviance -= weights(i) * sum_over(d_, [&](Index c) { return square(products(i, c)); });
      }
    }
    const std::vector<Index> incomplete = missing.rows();
    MissingSums<Real> sums(table_.rows(), loadings.rows, count(incomplete), k_);
    MissingMoments<Real> moments(d_, m_);
    sums.for_each_batch(incomplete, [&](std::span<const Index> batch) {
      sums.gather(missing, batch, loadings, table_.view());
      for (Index first = 0; first < count(batch); first += sums.group) {
        deviance += moments.fill(sums, first, part_of(batch, first, sums.group), weights,
                                 scores.writable());
      }
      sums.scatter(missing, batch, loadings, missing_sums(flat));
    });
    scale_rows_in_place(scores.writable(), view(weights));
    panel.back_project(centre_.data(), true, scores.view(), dense_sums(flat));
  }

  Dataset<Scalar>& data_;
  const Columns<Real>& columns_;
  const Estimate<Real>& estimate_;
  Whitened<Real> whitened_;
  Index k_;
  Index d_;
  Index m_;
  Matrix<Real> directions_;
  AlignedMatrix<Real> weights_;
  AlignedMatrix<Real> table_;  // Column j: the directions times the noise's sd, so l_j comes first.
  Vector<Real> centre_;
};

}  // namespace lfm::detail
