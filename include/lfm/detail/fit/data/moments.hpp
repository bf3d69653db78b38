#pragma once

#include <algorithm>
#include <cmath>
#include <lfm/detail/core/linalg/decompositions.hpp>
#include <lfm/detail/core/linalg/entrywise.hpp>
#include <lfm/detail/core/rows/missing_pattern.hpp>
#include <lfm/detail/fit/data/dataset.hpp>
#include <vector>

// The first pass over the rows.
namespace lfm::detail {

/// Keeps a count that is an integer up to rounding on one side of an integer threshold.
inline constexpr double count_tolerance = 1e-6;

/// Each column's moments over its observed values.
template <class Real>
struct Moments {
  Real observations = 0;  ///< The total weight.
  Index rows = 0;         ///< With positive weight.
  bool has_nan = false;   ///< Anywhere, even where it does not count.
  Vector<Real> observed;  ///< The fraction of the weight at which each column has a value.
  Vector<Real> counts;    ///< The effective number of its values.
  Vector<Real> mean;
  Vector<Real> variance;
  /// The centred columns times random vectors, over the square root of the weight. Equal columns
  /// have equal rows here, and its columns are the first half of a subspace step, for free.
  Matrix<Real> signatures;
};

template <class Scalar>
class MomentsPass {
 public:
  using Real = Wide<Scalar>;

  MomentsPass(Dataset<Scalar>& data, Index signatures)
      : data_(data),
        k_(data.cols()),
        probes_(signatures + 1),
        pilot_(make_zeros<Real>(k_)),
        unseen_(make_indices(k_)),
        totals_(k_ + 2, probes_ + 1),
        excluded_rows_(data.find_excluded_rows()),
        first_stream_(data.first_row() - data.communicator().before(count(excluded_rows_))) {
    data.next_pass().for_each_block([&](const Block<Scalar>& block) { add(block); });
    data.count_rows();
  }

  Moments<Real> finish() {
    const View<const Real> totals = totals_.view();
    const View<const Real> missing = view(missing_totals_);
    const bool has_missing = missing_totals_.size() > 0;
    const Real weight = totals(k_, 0);
    Vector<Real> present =
        generate_vector(k_, [&](Index j) { return weight - (has_missing ? missing(0, j) : 0); });
    for (const Index j : unseen_) {
      present(j) = 0;
    }
    const Vector<Real> drift = divide_by_weights(totals.col(0), present);

    // Each column's missing weight, present weight and sum, then three totals.
    auto first_order = large_matrix<Vector<Real>>(3 * k_ + 3, 1);
    const View<Real> sums = writable(first_order);
    for (Index j = 0; j < k_; ++j) {
      sums[j] = weight - present(j);
      sums[k_ + j] = present(j);
      sums[2 * k_ + j] = present(j) * (pilot_(j) + drift(j));
    }
    sums[3 * k_] = weight;
    sums[3 * k_ + 1] = totals(k_ + 1, 0);
    sums[3 * k_ + 2] = has_missing ? 1 : 0;
    data_.communicator().sum(first_order);
    const Vector<Real> all_present = to_vector(sums.middle_rows(k_, k_));
    Moments<Real> moments;
    moments.observations = sums[3 * k_];
    moments.rows = static_cast<Index>(sums[3 * k_ + 1]);
    moments.has_nan = sums[3 * k_ + 2] > 0;
    moments.observed = generate_vector(
        k_, [&](Index j) { return sums[j] == 0 ? 1 : sums[k_ + j] / moments.observations; });
    moments.counts = compute_effective_counts(moments);
    moments.mean = divide_by_weights(view(sums).middle_rows(2 * k_, k_), all_present);

    // Move the sums from this process's pilot to the mean of all.
    const Vector<Real> shift = generate_vector(
        k_, [&](Index j) { return present(j) > 0 ? pilot_(j) - moments.mean(j) : 0; });
    Matrix<Real> signatures = to_matrix(totals.block(0, 1, k_, probes_ - 1));
    for (Index c = 1; c < probes_; ++c) {
      const View<Real> column = writable(signatures).col(c - 1);
      add_scaled(column, totals(k_, c), shift);
      for (Index j = 0; has_missing && j < k_; ++j) {
        column[j] -= missing(c, j) * shift(j);
      }
    }
    Vector<Real> squares = generate_vector(k_, [&](Index j) {
      return totals(j, probes_) + present(j) * (square(shift(j) + drift(j)) - square(drift(j)));
    });
    data_.communicator().sum(signatures);
    data_.communicator().sum(squares);
    moments.variance = divide_by_weights(view(squares), all_present);
    scale_entries(signatures, 1 / std::sqrt(moments.observations));
    moments.signatures = std::move(signatures);
    return moments;
  }

 private:
  static Vector<Real> divide_by_weights(View<const Real> sums, const Vector<Real>& weights) {
    return generate_vector(weights.size(),
                           [&](Index j) { return weights(j) > 0 ? sums[j] / weights(j) : 0; });
  }

  /// (sum w)^2 / sum w^2 over each column's values, so that a few heavy rows count as a few.
  Vector<Real> compute_effective_counts(const Moments<Real>& moments) {
    if (!moments.has_nan || !data_.communicator().any(data_.is_weighted())) {
      return generate_vector(
          k_, [&](Index j) { return moments.observed(j) * static_cast<Real>(moments.rows); });
    }
    const Matrix<Real> squares = data_.sum_over_rows(
        k_ + 1, 1, 8, PanelUse::row_by_row, [&](const Block<Scalar>& panel, View<Real> sums) {
          const MissingPattern<Scalar> missing(panel);
          const Vector<Real> weights = square_entries(data_.weights(panel));
          sums[k_] += sum_entries(weights);
          for (const Index i : missing.rows()) {
            for (const int j : missing[i]) {
              sums[j] += weights(i);
            }
          }
        });
    return generate_vector(k_, [&](Index j) {
      const Real present = squares(k_, 0) - squares(j, 0);
      return (present > 0 ? square(moments.observations * moments.observed(j)) / present : 0) +
             Real{count_tolerance};
    });
  }

  /// Sums are taken about a value of each column, which is near enough its mean not to cancel.
  void find_pilots(const Block<Scalar>& block) {
    std::size_t unseen_count = 0;
    for (const Index j : unseen_) {
      Index i = 0;
      while (i < block.rows() &&
             (data_.weight(block.first_row() + i) == 0 || std::isnan(block(i, j)))) {
        ++i;
      }
      if (i == block.rows()) {
        unseen_[unseen_count++] = j;
      } else {
        pilot_(j) = block.is_sparse() && !block.sparse().is_full(j) ? 0 : block(i, j);
      }
    }
    unseen_.resize(unseen_count);
  }

  /// Each row's weight, then its random probes.
  Matrix<Real> draw_probes(const Block<Scalar>& panel, const Vector<Real>& sqrt_weights) const {
    auto result = large_matrix<Matrix<Real>>(panel.rows(), probes_);
    const View<Real> probes = writable(result);
    for (Index i = 0; i < panel.rows(); ++i) {
      // Rows without weight take no stream, so that the fit is the same as without them.
      const Index row = panel.first_row() + i;
      const auto skipped = std::ranges::lower_bound(excluded_rows_, row) - excluded_rows_.begin();
      Random random(0, first_stream_ + row - static_cast<Index>(skipped));
      probes(i, 0) = sqrt_weights(i) == 0 ? 0 : data_.weight(panel.first_row() + i);
      for (Index c = 1; c < probes_; ++c) {
        probes(i, c) =
            sqrt_weights(i) * std::sqrt(Real(12)) * static_cast<Real>(random.uniform() - 0.5);
      }
    }
    return result;
  }

  void add(const Block<Scalar>& block) {
    find_pilots(block);
    // A NaN shows in the sums, so complete data never pays for a search.
    bool with_missing = missing_totals_.size() > 0 || starts_incomplete(block);
    AlignedMatrix<Real> sums = sum(block, with_missing);
    if (!with_missing && !all_finite(sums.view())) {
      sums = sum(block, with_missing = true);
    }
    if (!all_finite(sums.view())) {
      block.reject_infinities(data_.where());
    }
    add_scaled(totals_.writable(), 1, sums.view().block(0, 0, k_ + 2, probes_ + 1));
    if (with_missing) {
      if (missing_totals_.size() == 0) {
        missing_totals_ = make_zeros<Real>(probes_, k_);
      }
      add_scaled(missing_totals_, 1, view_missing_sums(sums.writable()));
    }
  }

  /// The columns after the dense sums hold the probes summed over each column's missing values,
  /// transposed.
  View<Real> view_missing_sums(View<Real> sums) const {
    return {&sums(0, probes_ + 1), probes_, k_, 1, probes_};
  }

  AlignedMatrix<Real> sum(const Block<Scalar>& block, bool with_missing) {
    // Without padding between its columns, the part for the missing values can be used as one run.
    const Index height = with_missing ? AlignedMatrix<Real>::stride_for(k_ + 2) : k_ + 2;
    AlignedMatrix<Real> sums(height, probes_ + 1 + (with_missing ? probes_ : 0));
    std::vector<char> is_empty(with_missing ? static_cast<std::size_t>(block.rows()) : 0);
    data_.sum_over_panels(
        block, probes_ + 4, with_missing ? PanelUse::row_by_row : PanelUse::twice, sums.writable(),
        [&](const Block<Scalar>& panel, View<Real> out) {
          Vector<Real> sqrt_weights = compute_sqrt(data_.weights(panel));
          MissingPattern<Scalar> missing;
          if (with_missing) {
            missing = MissingPattern<Scalar>(panel);
            for (Index i = 0; i < panel.rows(); ++i) {
              if (count(missing[i]) == k_) {
                sqrt_weights(i) = 0;
                is_empty[static_cast<std::size_t>(panel.first_row() - block.first_row() + i)] = 1;
              }
            }
          }
          const Matrix<Real> probes = draw_probes(panel, sqrt_weights);
          panel.back_project_and_square(pilot_.data(), with_missing, view(probes),
                                        sqrt_weights.data(), out.block(0, 0, k_, probes_ + 1));
          for (Index c = 0; c < probes_; ++c) {
            out(k_, c) += sum_entries(view(probes).col(c));
          }
          out(k_ + 1, 0) += static_cast<Real>(count_entries_above(sqrt_weights, 0));
          if (with_missing) {
            add_missing_probes(missing, probes, view_missing_sums(out));
          }
        });
    for (std::size_t i = 0; i < is_empty.size(); ++i) {
      if (is_empty[i] != 0) {
        data_.exclude_row(block.first_row() + static_cast<Index>(i));
      }
    }
    return sums;
  }

  /// Adds row i of `probes` to column j of `sums` for each missing entry (i, j).
  static void add_missing_probes(const MissingPattern<Scalar>& missing, const Matrix<Real>& probes,
                                 View<Real> sums) {
    for (Index i = 0; i < probes.rows(); ++i) {
      const View<const Real> row = view(probes).row_vector(i);
      for (const int j : missing[i]) {
        for (Index c = 0; c < row.rows; ++c) {
          sums(c, j) += row[c];
        }
      }
    }
  }

  Dataset<Scalar>& data_;
  Index k_;
  Index probes_;
  Vector<Real> pilot_;
  std::vector<Index> unseen_;
  // Row j: the column's products with the probes, then its squares. Row k: the probes' own sums.
  // Row k + 1: the number of rows that count.
  AlignedMatrix<Real> totals_;
  Matrix<Real> missing_totals_;
  std::vector<Index> excluded_rows_;
  Index first_stream_;
};

}  // namespace lfm::detail
