#pragma once

#include <lfm/detail/model/conditioning.hpp>

// Residuals and imputed values, from the reconstruction mean + L E[z|x] of each row.
namespace lfm::detail {

/// Makes the imputed values of a row consistent with the `groups` of duplicates.
template <class Scalar>
void impute_duplicates(const FactorState<Scalar>& model,
                       const std::vector<std::span<const Duplicate>>& groups,
                       View<const Scalar> row, View<Scalar> filled) {
  // The part of the duplicate that its originals do not explain.
  const auto compute_residual = [&](std::span<const Duplicate> terms) {
    Scalar residual = filled(0, terms.front().column) - model.mean(terms.front().column);
    for (const auto [copy, original, ratio] : terms) {
      residual -= static_cast<Scalar>(ratio) * (filled(0, original) - model.mean(original));
    }
    return residual;
  };
  for (const auto terms : groups) {
    Index missing_count = 0;
    const Duplicate* missing = nullptr;
    for (const Duplicate& term : terms) {
      if (std::isnan(row(0, term.original))) {
        ++missing_count;
        missing = &term;
      }
    }
    if (missing_count == 1 && !std::isnan(row(0, terms.front().column))) {
      filled(0, missing->original) += compute_residual(terms) / static_cast<Scalar>(missing->ratio);
    }
  }
  for (const auto terms : groups) {
    if (std::isnan(row(0, terms.front().column))) {
      filled(0, terms.front().column) -= compute_residual(terms);
    }
  }
}

/// Calls `combine(x, common, out)` on each panel, where `common` is L E[z|x] for its rows.
template <class Scalar, class Combine>
Matrix<Scalar> combine_with_fit(const FactorState<Scalar>& model, const Rows<Scalar>& rows,
                                const Combine& combine) {
  const Conditioner<Scalar> conditioner(model, rows, Score::factor_mean);
  const Matrix<Scalar> by_factor = to_matrix(view(model.loadings).transposed());
  const auto compute = [&](const Block<Scalar>& panel, View<Scalar> out, bool incomplete) {
    Matrix<Scalar> scores(panel.rows(), by_factor.rows());
    conditioner.score(panel, incomplete, writable(scores));
    Matrix<Scalar> filled;
    if (panel.is_sparse()) {
      filled = make_zeros<Scalar>(out.rows, out.cols);
      panel.for_each_entry([&](Index i, Index j, Scalar value) { filled(i, j) = value; });
    }
    combine(panel.is_sparse() ? view(filled) : panel.dense(), product(scores, by_factor), out);
  };
  return conditioner.template collect<Matrix<Scalar>>(rows.cols(), PanelUse::row_by_row, compute);
}

template <class Scalar>
Matrix<Scalar> compute_residuals(const FactorState<Scalar>& model, const Rows<Scalar>& rows) {
  return combine_with_fit(
      model, rows, [&](View<const Scalar> x, const Matrix<Scalar>& common, View<Scalar> out) {
        for (Index j = 0; j < out.cols; ++j) {
          const Scalar mean = model.mean(j);
          const Scalar* const fitted = &common(0, j);
          for (Index i = 0; i < out.rows; ++i) {
            out(i, j) = (x(i, j) - mean) - fitted[i];
          }
        }
      });
}

template <class Scalar>
Matrix<Scalar> impute_rows(const FactorState<Scalar>& model, const Rows<Scalar>& rows) {
  const auto groups = by_column(model.ignored.duplicates);
  return combine_with_fit(
      model, rows, [&](View<const Scalar> x, const Matrix<Scalar>& common, View<Scalar> out) {
        for (Index j = 0; j < out.cols; ++j) {
          const Scalar mean = model.mean(j);
          const Scalar* const fitted = &common(0, j);
          for (Index i = 0; i < out.rows; ++i) {
            out(i, j) = std::isnan(x(i, j)) ? fitted[i] + mean : x(i, j);
          }
        }
        for (Index i = 0; i < out.rows; ++i) {
          impute_duplicates(model, groups, x.middle_rows(i, 1), out.middle_rows(i, 1));
        }
      });
}

}  // namespace lfm::detail
