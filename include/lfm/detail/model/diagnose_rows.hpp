#pragma once

#include <lfm/detail/model/range_screen.hpp>
#include <lfm/detail/model/row_tests.hpp>
#include <lfm/model/diagnosis.hpp>
#include <mutex>

// The passes over the rows that `diagnose` makes.
namespace lfm::detail {

/// At the maximum likelihood, each covariate's residuals sum to 0 over the training rows. Over as
/// many new rows the square of that sum is about twice their number.
template <class Scalar>
bool are_training_rows(const FactorModel<Scalar>& factors, const Rows<Scalar>& rows) {
  using Real = Wide<Scalar>;
  const double training_rows = factors.training_rows();
  if (std::isinf(training_rows) ||
      (rows.whole() &&
       std::abs(std::log(static_cast<double>(rows.whole()->rows()) / training_rows)) > 1)) {
    return false;
  }
  const FactorState<Scalar>& model = *Access::state(factors);
  Vector<Real> sums = make_zeros<Real>(rows.cols());
  std::mutex sums_mutex;
  const auto add = [&](const Block<Scalar>& panel, const Matrix<Scalar>& z, View<Scalar> squares) {
    panel.add_row_squares(model.mean.data(), view(z), view(model.loadings), model.whitening.data(),
                          squares);
    const Vector<Scalar> negated_totals =
        generate_vector(z.cols(), [&](Index c) { return -sum_entries(view(z).col(c)); });
    Matrix<Scalar> panel_sums = product(view(model.loadings), view(negated_totals));
    const Vector<Scalar> ones = make_constant<Scalar>(panel.rows(), 1);
    panel.back_project(model.mean.data(), true, view(ones), writable(panel_sums));
    const MissingPattern<Scalar> missing(panel);
    for (const Index i : missing.rows()) {
      for (const int j : missing[i]) {
        panel_sums(j, 0) += dot(view(model.loadings).row_vector(j), view(z).row_vector(i));
      }
    }
    const std::scoped_lock lock(sums_mutex);
    add_scaled(sums, 1, to_vector<Real>(multiply_entries(std::move(panel_sums), model.whitening)));
  };
  const Real squares = sum_entries(to_matrix<Real>(posteriors_of(model, rows, 1, add).extras));
  return sum_squares(sums) < squares / 20;
}

template <class Scalar>
Diagnosis<Scalar> diagnose_rows(const FactorModel<Scalar>& factors, const Rows<Scalar>& rows,
                                DiagnoseOptions options) {
  const FactorState<Scalar>& state = *Access::state(factors);
  const RowTests<Scalar> tests(
      state, factors.training_rows(),
      options.are_training_rows ? *options.are_training_rows : are_training_rows(factors, rows));
  std::vector<WildCell> outliers;
  std::mutex outliers_mutex;
  const Conditioner<Scalar> conditioner(state, rows, Score::factor_mean);
  const RangeScreen<Scalar> screen(factors, rows);
  const auto compute = [&](const Block<Scalar>& panel, View<Scalar> out, bool incomplete) {
    const std::vector<OutOfRangeEntry> out_of_range = screen.find_entries(panel);
    auto next = out_of_range.begin();
    std::vector<std::optional<Matrix<Wide<Scalar>>>> roots(static_cast<std::size_t>(panel.rows()));
    Matrix<Scalar> scores(panel.rows(), factors.factor_count());
    conditioner.score(panel, incomplete, writable(scores), [&](Index i, const auto& row) {
      roots[static_cast<std::size_t>(i)] = row.root;
    });
    tests.test(panel, scores, roots, [&](Index i, const auto& result) {
      out(i, 0) = static_cast<Scalar>(result.t_squared);
      out(i, 1) = static_cast<Scalar>(result.residual);
      out(i, 2) = static_cast<Scalar>(result.p_value);
      for (const auto& [column, deviations] : result.outliers) {
        const std::scoped_lock lock(outliers_mutex);
        outliers.push_back({panel.first_row() + i, column, deviations});
      }
      for (; next != out_of_range.end() && next->index.row == i; ++next) {
        if (!std::ranges::contains(result.outliers, next->index.column,
                                   &std::pair<Index, double>::first)) {
          const std::scoped_lock lock(outliers_mutex);
          outliers.push_back({panel.first_row() + i, next->index.column, next->deviations});
        }
      }
    });
  };
  const auto table = conditioner.template collect<Matrix<Scalar>>(3, PanelUse::row_by_row, compute);
  std::ranges::stable_sort(outliers, {}, &WildCell::row);
  return {to_vector(view(table).col(0)), to_vector(view(table).col(1)),
          to_vector(view(table).col(2)), std::move(outliers)};
}

}  // namespace lfm::detail
