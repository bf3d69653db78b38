#pragma once

#include <lfm/detail/fit/data/columns.hpp>
#include <lfm/detail/fit/outcome/gram_matrices.hpp>
#include <lfm/detail/model/direct_effects.hpp>

namespace lfm::detail {

/// The `Covariates` of a dataset, whose local rows have the posteriors `z` under `factors`.
template <class Scalar>
class RowCovariates final : public Covariates<Wide<Scalar>> {
 public:
  using Real = Wide<Scalar>;

  RowCovariates(Dataset<Scalar>& data, const FactorModel<Scalar>& model,
                const Posteriors<Scalar>& z, const Columns<Real>& columns,
                std::vector<Index> unpenalised)
      : data_(data),
        state_(*Access::state(model)),
        z_(z),
        columns_(columns),
        mean_(to_vector<Real>(state_.mean)),
        is_sparse_(data.communicator().any(data.is_sparse())),
        sparse_shift_(mean_, is_sparse_ ? columns.sd : Vector<Real>()) {
    for (const Index j : columns.active) {
      if (state_.whitening(j) > 0) {
        this->active.push_back(j);
      }
    }
    this->factors = model.factor_count();
    this->outside = std::move(unpenalised);
    this->sd = columns.sd;
    this->noise_sd = compute_sqrt(to_vector<Real>(state_.noise_variances));
  }

  Matrix<Real> gather(const std::vector<Index>& rows,
                      const std::vector<Index>& columns) const override {
    Matrix<Real> x = make_zeros<Real>(count(rows), count(columns));
    data_.next_pass().for_each_block([&](const Block<Scalar>& block) {
      const BlockRows selected = select_in_block(rows, block);
      complete(block).copy(selected.indices, columns,
                           writable(x).middle_rows(selected.offset, count(selected.indices)));
    });
    data_.communicator().sum(x);
    return x;
  }

  Products<Real> multiply(const std::vector<Index>& rows, const Matrix<Real>& v,
                          const Matrix<Real>& shift, const Matrix<Real>& weights) const override {
    const Index m = std::max(v.cols(), weights.cols());
    Matrix<Real> forward = make_zeros<Real>(count(rows), m);
    const auto add_panel = [&](const Block<Scalar>& panel, View<Real> backward) {
      const MissingPattern<Scalar> missing =
          columns_.has_nan ? columns_.missing_in(panel) : MissingPattern<Scalar>();
      const auto for_each_missing = [&](const auto& visit) {
        for (Index i = 0; columns_.has_nan && i < panel.rows(); ++i) {
          for (const int j : missing[i]) {
            visit(i, j, complete(panel).impute(i, j));
          }
        }
      };
      Matrix<Real> t = make_zeros<Real>(panel.rows(), m);
      if (v.size() > 0) {
        panel.project(mean_.data(), columns_.has_nan, view(v), writable(t));
        for_each_missing([&](Index i, Index j, Real value) {
          add_scaled(writable(t).row_vector(i), value, view(v).row_vector(j));
        });
      }
      const BlockRows selected = select_in_block(rows, panel);
      Matrix<Real> u = make_zeros<Real>(panel.rows(), weights.cols());
      for (Index c = 0; c < m; ++c) {
        for (Index r = selected.offset; const Index i : selected.indices) {
          const Real value = writable(forward)(r, c) = view(t)(i, c);
          if (weights.size() > 0) {
            writable(u)(i, c) += view(weights)(r, c) * (value + view(shift)(r, c));
          }
          ++r;
        }
      }
      if (weights.size() > 0) {
        panel.back_project(mean_.data(), columns_.has_nan, view(u), backward);
        for_each_missing([&](Index i, Index j, Real value) {
          add_scaled(backward.row_vector(j), value, view(u).row_vector(i));
        });
      }
    };
    Matrix<Real> backward = data_.sum_over_rows(data_.cols(), weights.cols(), 2 * m + 4,
                                                columns_.panel_use(), add_panel);
    data_.communicator().sum(forward);
    return {std::move(forward), std::move(backward)};
  }

  std::vector<Matrix<Real>> compute_column_grams(
      const std::vector<GramRequest<Real>>& requests) const override {
    std::vector<ColumnGram<Real>> sums(requests.begin(), requests.end());
    const Count row_cost = square(Count{count(requests.front().columns) + 8});
    data_.next_pass().for_each_block([&](const Block<Scalar>& block) {
      parallel_each(count(sums), block.rows() * row_cost, [&](Index index) {
        sums[static_cast<std::size_t>(index)].add(
            complete(block), data_.first_row() + block.first_row(), sparse_shift_);
      });
    });
    std::vector<Matrix<Real>> grams;
    for (ColumnGram<Real>& sum : sums) {
      data_.communicator().sum(grams.emplace_back(sum.finish()));
    }
    return grams;
  }

  std::vector<Matrix<Real>> compute_row_grams(const std::vector<Index>& rows,
                                              const Matrix<Real>& column_weights) const override {
    if (is_sparse_) {
      const Matrix<Real> entries = list_entries(rows);
      if (is_sparse_enough(entries.rows(), count(rows), data_.cols())) {
        return compute_sparse_row_grams(view(entries), count(rows), column_weights);
      }
    }
    return CovariateMatrix<Real>::compute_row_grams(rows, column_weights);
  }

  Vector<Real> compute_index_variances(const std::vector<Index>& rows,
                                       const Vector<Real>& gamma) const override {
    if (!columns_.has_nan) {
      return make_zeros<Real>(count(rows));
    }
    const Matrix<Scalar> moments = index_law<Matrix<Scalar>, Scalar>(
        state_, data_.next_pass(), make_zeros<Scalar>(this->factors), to_vector<Scalar>(gamma), {},
        {}, 2);
    return select_entries(data_.communicator().stack(to_matrix<Real>(view(moments).col(1))), rows);
  }

  Vector<Real> expand_factor_coefficients(View<const Real> alpha) const override {
    return to_vector(product(state_.signal.weights.view().middle_cols(0, alpha.rows), alpha));
  }

  Vector<Real> compute_kurtoses() const override {
    const View<const Real> means = view(columns_.mean);
    const Vector<Real> scales = compute_reciprocals(columns_.sd);
    const auto add_panel = [&](const Block<Scalar>& panel, View<Real> sums) {
      const Vector<Real> weights = data_.weights(panel);
      const auto add = [&, scale = scales.data()](Index j, Real weight, Real value) {
        const Real term = weight * square(square((value - means[j]) * scale[j]));
        sums[j] += std::isnan(term) ? 0 : term;
      };
      if (!panel.is_sparse() && !panel.dense().by_rows()) {
        for (Index j = 0; j < panel.cols(); ++j) {
          for (Index i = 0; i < panel.rows(); ++i) {
            add(j, view(weights)[i], panel.dense()(i, j));
          }
        }
        return;
      }
      Vector<Real> stored = make_zeros<Real>(panel.cols());
      panel.for_each_entry([&](Index i, Index j, Scalar value) {
        add(j, view(weights)[i], value);
        writable(stored)[j] += view(weights)[i];
      });
      const Real total = sum_over(weights.size(), [&](Index i) { return weights(i); });
      for (Index j = 0; j < panel.cols(); ++j) {
        add(j, total - stored(j), 0);
      }
    };
    Vector<Real> kurtoses =
        to_vector(data_.sum_over_rows(data_.cols(), 1, 16, PanelUse::row_by_row, add_panel));
    for (Index position = 0; const Index j : columns_.active) {
      kurtoses(j) /= columns_.observations * columns_.observed(position++);
    }
    return kurtoses;
  }

 private:
  CompletedBlock<Scalar> complete(const Block<Scalar>& block) const {
    return {block, state_, z_.means};
  }

  BlockRows select_in_block(const std::vector<Index>& rows, const Block<Scalar>& block) const {
    return {rows, data_.first_row() + block.first_row(), block.rows()};
  }

  /// The shifted entries of all processes, as `compute_sparse_row_grams` takes them.
  Matrix<Real> list_entries(const std::vector<Index>& rows) const {
    std::vector<Real> triplets;
    data_.next_pass().for_each_block([&](const Block<Scalar>& block) {
      const BlockRows selected = select_in_block(rows, block);
      for (Index r = selected.offset; const Index i : selected.indices) {
        sparse_shift_.for_each_entry(complete(block), i, [&](Index j, Real value) {
          for (const Real field : {static_cast<Real>(r), static_cast<Real>(j), value}) {
            triplets.push_back(field);
          }
        });
        ++r;
      }
    });
    return data_.communicator().stack(
        to_matrix(View<const Real>{triplets.data(), count(triplets) / 3, 3, 3, 1}));
  }

  Dataset<Scalar>& data_;
  const FactorState<Scalar>& state_;
  const Posteriors<Scalar>& z_;
  const Columns<Real>& columns_;
  Vector<Real> mean_;
  bool is_sparse_;
  SparseShift<Real> sparse_shift_;  // Empty unless a process has sparse rows.
};

}  // namespace lfm::detail
