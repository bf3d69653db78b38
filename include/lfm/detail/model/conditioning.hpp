#pragma once

#include <lfm/detail/core/rows/downdate.hpp>
#include <lfm/detail/core/rows/rows.hpp>
#include <lfm/detail/model/factor_state.hpp>
#include <mutex>

// Scores rows. Complete rows take one product; a NaN reaches its row's scores, so missing values
// are found afterwards at no cost to the others, and their rows are conditioned on the rest.
namespace lfm::detail {

enum class Score { factor_mean, wlse };

/// What a row with missing covariates has in place of the model's own values.
template <class Real>
struct IncompleteRow {
  Matrix<Real> root;  ///< Var(z|x) = root root'.
  Index observed = 0;
  Real log_determinant = 0;
};

/// Throws for results that are not finite although no value was missing.
template <class Scalar>
[[noreturn]] void reject_unscorable(std::string_view function_name, const Block<Scalar>& panel,
                                    View<const Scalar> results) {
  panel.reject_infinities(function_name);
  Index row = 0;
  while (row + 1 < panel.rows() && all_finite(results.middle_rows(row, 1))) {
    ++row;
  }
  out_of_domain(function_name, "row ", panel.first_row() + row,
                " of X is so large that its result overflows");
}

/// Conditions rows on their observed covariates. One serves all threads of a call.
template <class Scalar>
class Conditioner {
 public:
  using Real = Wide<Scalar>;
  /// Receives each incomplete row, with its index in the panel; may be null.
  using Report = FunctionRef<void(Index, const IncompleteRow<Real>&)>;

  Conditioner(const FactorState<Scalar>& model, const Rows<Scalar>& rows, Score score)
      : model_(model),
        rows_(rows),
        score_(score),
        many_rows_(!rows.whole() || rows.whole()->rows() >= 32) {}

  /// `width` results for each row, which `compute(panel, results, likely_incomplete)` writes on all
  /// threads. `prepare(block)` runs first on the calling thread, if given.
  template <class Result>
  Result collect(Index width, PanelUse use,
                 FunctionRef<void(const Block<Scalar>&, View<Scalar>, bool)> compute,
                 typename Rows<Scalar>::Visit prepare = nullptr) const {
    return rows_.template collect<Result>(width, [&](const Block<Scalar>& block, View<Scalar> out) {
      if (prepare) {
        prepare(block);
      }
      const bool incomplete = starts_incomplete(block);
      const auto compute_panel = [&](const Block<Scalar>& panel) {
        compute(panel, out.middle_rows(panel.first_row() - block.first_row(), panel.rows()),
                incomplete);
      };
      const auto& filter = rows_.panel_filter();
      const PanelUse reads = filter && use == PanelUse::once ? PanelUse::twice : use;
      Panels<Scalar>(block, model_.loadings.cols() + 2, incomplete ? PanelUse::row_by_row : reads)
          .parallel_for_each([&](const Block<Scalar>& panel, Range /*rows*/) {
            filter ? filter(panel, compute_panel) : compute_panel(panel);
          });
    });
  }

  /// out = (X - mean) weights; false if a value was missing, or `likely_incomplete`.
  bool try_complete(const Block<Scalar>& panel, bool likely_incomplete, View<const Scalar> weights,
                    View<Scalar> out) const {
    if (likely_incomplete || weights.cols == 0) {
      return false;
    }
    set_zero(out);
    panel.project(model_.mean.data(), false, weights, out);
    return all_finite(out.read_only());
  }

  /// Writes the panel's scores.
  void score(const Block<Scalar>& panel, bool likely_incomplete, View<Scalar> out,
             Report report = nullptr) const {
    if (try_complete(panel, likely_incomplete, model_.signal.weights.view(), out)) {
      unshrink(model_.signal, out);
      return;
    }
    Panels<Scalar>(panel, out.cols + 2, PanelUse::row_by_row)
        .parallel_for_each([&](const Block<Scalar>& part, Range rows) {
          score_incomplete(part, out.middle_rows(rows.first, rows.size), report, rows.first);
        });
  }

 private:
  void unshrink(const Signal<Scalar>& signal, View<Scalar> scores) const {
    if (score_ == Score::wlse) {
      transform_rows(scores.read_only(), signal.unshrinking(), scores);
    }
  }

  Downdate<Real> make_downdate() const {
    const Signal<Scalar>& signal = model_.signal;
    // The WLSE has no prior in its precision.
    const auto precision = [&](Index c) -> Real {
      return score_ == Score::wlse ? square(signal.strengths(c)) * signal.unexplained(c) : 1;
    };
    Downdate<Real> downdate(generate_vector(signal.root.cols(), precision), signal.root.cols());
    downdate.to_basis = scale_columns(signal.root, compute_reciprocals(signal.unexplained));
    downdate.from_basis = signal.root;
    return downdate;
  }

  void score_incomplete(const Block<Scalar>& panel, View<Scalar> out, Report report,
                        Index offset) const {
    set_zero(out);
    panel.project(model_.mean.data(), true, model_.signal.weights.view(), out);
    if (out.cols == 0) {
      panel.reject_infinities(rows_.where());
    } else if (!all_finite(out.read_only())) {
      reject_unscorable(rows_.where(), panel, out.read_only());
    }
    const MissingPattern<Scalar> missing(panel, model_.ignored.is_used);
    const std::vector<Index> incomplete = missing.rows(score_ == Score::wlse);
    const Index padded = round_up(out.cols, table_grain);
    MissingSums<Real> missing_sums(padded, padded, count(incomplete), panel.cols());
    Downdate<Real> downdate = make_downdate();
    const Real min_fraction = std::is_same_v<Scalar, float> ? Real(0.02) : Real(0.005);
    IncompleteRow<Real> posterior;
    missing_sums.for_each_batch(incomplete, [&](std::span<const Index> batch) {
      gather_missing(missing, batch, missing_sums);
      for (Index first = 0; first < count(batch); first += missing_sums.group) {
        const std::span<const Index> group = part_of(batch, first, missing_sums.group);
        downdate.solve(missing_sums, first, group, out.read_only());
        downdate.write_products(group, out);
        for (Index lane = 0; const Index i : group) {
          if (count(missing[i]) == model_.signal.observed || !downdate.keeps(lane, min_fraction)) {
            recompute(panel.middle_rows({i, 1}), missing[i], out.middle_rows(i, 1), posterior);
          } else if (report) {
            compute_posterior(missing[i], downdate.precision(lane), posterior);
          }
          if (report) {
            report(offset + i, posterior);
          }
          ++lane;
        }
      }
    });
  }

  /// A column for each covariate: its whitened loadings, in the basis where Var(z|x) = I.
  void build_table() const {
    const Index d = model_.loadings.cols();
    table_ = AlignedMatrix<Real>(round_up(d, table_grain), model_.loadings.rows());
    transform_rows(view(model_.loadings), model_.signal.root,
                   table_.writable().middle_rows(0, d).transposed(), model_.whitening.data());
  }

  /// Sums the precision of each row's missing covariates.
  void gather_missing(const MissingPattern<Scalar>& missing, std::span<const Index> rows,
                      MissingSums<Real>& missing_sums) const {
    if (many_rows_) {
      std::call_once(table_once_, [&] { build_table(); });
      missing_sums.gather(missing, rows, table_.view(), table_.view());
      return;
    }
    const Index d = model_.loadings.cols();
    for (Index slot = 0; const Index i : rows) {
      const std::span<const int> columns = missing[i];
      const Matrix<Scalar> whitened = generate_matrix(count(columns), d, [&](Index r, Index c) {
        const int j = columns[static_cast<std::size_t>(r)];
        return model_.whitening(j) * model_.loadings(j, c);
      });
      const Matrix<Real> rotated = product(view(whitened), view(model_.signal.root));
      assign(missing_sums[slot++].block(0, 0, d, d), cross(rotated, rotated));
    }
  }

  void compute_posterior(std::span<const int> missing, const Ldl<Real>& precision,
                         IncompleteRow<Real>& row) const {
    row.root = model_.signal.root;
    const View<Real> factor = writable(row.root);
    for (Index i = 0; i < factor.rows; ++i) {
      precision.forward(factor.row_vector(i));
    }
    for (Index c = 0; c < factor.cols; ++c) {
      const Real scale = std::sqrt(precision.a(c, c));
      for (Index i = 0; i < factor.rows; ++i) {
        factor(i, c) *= scale;
      }
    }
    row.observed = model_.signal.observed - count(missing);
    row.log_determinant = model_.signal.log_determinant + precision.log_determinant();
    for (const int j : missing) {
      row.log_determinant += 2 * std::log(Real{model_.whitening(j)});
    }
  }

  /// Decomposes the observed covariates of one row from scratch.
  void recompute(const Block<Scalar>& x, std::span<const int> missing, View<Scalar> scores,
                 IncompleteRow<Real>& row) const {
    Vector<Scalar> whitening = model_.whitening;
    for (const int j : missing) {
      whitening(j) = 0;
    }
    const Signal<Scalar> signal(model_.loadings, whitening);
    row = {signal.root, signal.observed, signal.log_determinant};
    if (score_ == Score::wlse && !signal.has_full_rank()) {
      fill(scores, not_a_number<Scalar>);
      return;
    }
    set_zero(scores);
    x.project(model_.mean.data(), true, signal.weights.view(), scores);
    unshrink(signal, scores);
  }

  const FactorState<Scalar>& model_;
  const Rows<Scalar>& rows_;
  Score score_;
  bool many_rows_;
  mutable std::once_flag table_once_;
  mutable AlignedMatrix<Real> table_;
};

}  // namespace lfm::detail
