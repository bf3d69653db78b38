#pragma once

#include <lfm/detail/model/conditioning.hpp>
#include <numbers>

// The passes behind the methods of the models.
namespace lfm::detail {

template <class Scalar>
void require_wlse(std::string_view function_name, const Signal<Scalar>& signal) {
  if (!signal.has_full_rank()) {
    out_of_domain(function_name,
                  "the loadings have dependent columns, so the WLSE does not exist; ",
                  "use factor_mean");
  }
}

template <class Scalar>
Matrix<Scalar> scores_of(const FactorState<Scalar>& model, const Rows<Scalar>& rows, Score score) {
  if (score == Score::wlse) {
    require_wlse(rows.where(), model.signal);
  }
  const Conditioner<Scalar> conditioner(model, rows, score);
  return conditioner.template collect<Matrix<Scalar>>(
      model.loadings.cols(), PanelUse::once,
      [&](const Block<Scalar>& panel, View<Scalar> out, bool incomplete) {
        conditioner.score(panel, incomplete, out);
      });
}

/// out = (x - mean)' weights for one observation, without allocating; false if that is not finite.
template <class X, class Scalar>
LFM_INLINE bool try_score_row(const X& x, const Vector<Scalar>& mean, View<const Scalar> weights,
                              Scalar* out) {
  if (x.size() != mean.size() || weights.cols == 0) {
    return false;
  }
  const auto& values = in_memory(x);
  multiply_row(as_row(values), mean.data(), weights, out);
  Scalar zero = 0;
  for (Index c = 0; c < weights.cols; ++c) {
    zero += 0 * out[c];
  }
  return zero == 0;
}

/// out += the squared Mahalanobis distance of each row, as |D^-1/2 (x - mean - L m)|^2 + |m|^2. The
/// shorter formula, a difference of two sums, cancels under a strong signal.
template <class Scalar>
void add_squared_distances(const FactorState<Scalar>& model, const Block<Scalar>& panel,
                           const Matrix<Scalar>& scores, View<Scalar> out) {
  panel.add_row_squares(model.mean.data(), view(scores), view(model.loadings),
                        model.whitening.data(), out);
  add_scaled(out, 1, dot_rows(scores, scores));
}

enum class Distance { squared_mahalanobis, log_density };

template <class Scalar>
Vector<Scalar> distances_of(const FactorState<Scalar>& model, const Rows<Scalar>& rows,
                            Distance kind) {
  using Real = Wide<Scalar>;
  using Report = typename Conditioner<Scalar>::Report;
  const auto constant = [](const auto& posterior) {
    return static_cast<Scalar>(posterior.log_determinant +
                               static_cast<Real>(posterior.observed) *
                                   std::log(2 * std::numbers::pi_v<Real>));
  };
  const Conditioner<Scalar> conditioner(model, rows, Score::factor_mean);
  const bool is_density = kind == Distance::log_density;
  const auto compute = [&](const Block<Scalar>& panel, View<Scalar> out, bool incomplete) {
    fill(out, is_density ? constant(model.signal) : 0);
    const auto set_constant = [&](Index i, const IncompleteRow<Real>& row) {
      out[i] = constant(row);
    };
    Matrix<Scalar> scores(panel.rows(), model.loadings.cols());
    conditioner.score(panel, incomplete, writable(scores),
                      is_density ? Report(set_constant) : Report());
    add_squared_distances(model, panel, scores, out);
    scale_entries(out, is_density ? Scalar(-0.5) : Scalar(1));
  };
  return conditioner.template collect<Vector<Scalar>>(1, PanelUse::twice, compute);
}

/// The distribution of z given each row.
template <class Scalar>
struct Posteriors {
  Matrix<Scalar> means;
  Matrix<Scalar> extras;                    ///< What the caller asked for besides.
  std::vector<Matrix<Wide<Scalar>>> roots;  ///< Of Var(z|x); empty for a complete row.
  Matrix<Wide<Scalar>> complete_root;

  bool is_complete(Index row) const { return roots[static_cast<std::size_t>(row)].size() == 0; }
  const Matrix<Wide<Scalar>>& root(Index row) const {
    return is_complete(row) ? complete_root : roots[static_cast<std::size_t>(row)];
  }
};

/// Adds further results for a panel with the given scores, while it is in cache.
template <class Scalar>
using Extras = FunctionRef<void(const Block<Scalar>&, const Matrix<Scalar>&, View<Scalar>)>;

template <class Scalar>
Posteriors<Scalar> posteriors_of(const FactorState<Scalar>& model, const Rows<Scalar>& rows,
                                 Index width = 0,
                                 std::type_identity_t<Extras<Scalar>> extras = nullptr) {
  const Index d = model.loadings.cols();
  const Conditioner<Scalar> conditioner(model, rows, Score::factor_mean);
  Posteriors<Scalar> result{{}, {}, {}, model.signal.root};
  const auto compute = [&](const Block<Scalar>& panel, View<Scalar> out, bool incomplete) {
    Matrix<Scalar> scores(panel.rows(), d);
    conditioner.score(panel, incomplete, writable(scores),
                      [&](Index i, const IncompleteRow<Wide<Scalar>>& row) {
                        result.roots[static_cast<std::size_t>(panel.first_row() + i)] = row.root;
                      });
    assign(out.middle_cols(0, d), scores);
    if (extras) {
      set_zero(out.middle_cols(d, width));
      extras(panel, scores, out.middle_cols(d, width));
    }
  };
  result.means = conditioner.template collect<Matrix<Scalar>>(
      d + width, PanelUse::twice, compute, [&](const Block<Scalar>& block) {
        result.roots.resize(static_cast<std::size_t>(block.first_row() + block.rows()));
      });
  result.extras = to_matrix(view(result.means).middle_cols(d, width));
  if (width > 0) {
    result.means = to_matrix(view(result.means).middle_cols(0, d));
  }
  return result;
}

}  // namespace lfm::detail
