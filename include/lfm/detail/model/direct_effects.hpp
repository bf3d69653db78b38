#pragma once

#include <lfm/detail/model/estimation_variance.hpp>

// eta = natural_parameter(z) + gamma'(x - mean). For a complete row the direct term is a known
// shift. A missing covariate is x_h - mean_h = L_h z + v_h, so the missing ones add the linear term
// (L_h'gamma_h)'z and normal noise of variance sum(gamma_h^2 D_h).
namespace lfm::detail {

/// What eta has besides the natural parameter, given some information: shift + tilt'z + noise.
template <class Real>
struct DirectTerm {
  Real shift = 0;
  Real variance = 0;
  Vector<Real> tilt{};  ///< Empty stands for zero.
};

/// `gamma` as a model keeps it: empty if it is zero, with a duplicate's effect on its original.
template <class Scalar>
Vector<Scalar> check_direct_effects(const FactorState<Scalar>& model, Vector<Scalar> gamma) {
  constexpr std::string_view function_name = "Model::with_direct_effects";
  check_size(function_name, "gamma", gamma.size(), "entries", model.mean.size(), "covariate");
  check_finite(function_name, "gamma", view(gamma));
  fold_duplicates(model.ignored.duplicates, writable(gamma));
  for (const Index j : model.ignored.columns) {
    if (gamma(j) != 0 && model.noise_variances(j) != no_variance<Scalar>) {
      invalid(function_name, "gamma(", j, ") is ", gamma(j),
              " but the model ignores that covariate");
    }
  }
  const Index nonzero_count = sum_over(gamma.size(), [&](Index j) { return gamma(j) != 0; });
  return nonzero_count == 0 ? Vector<Scalar>() : std::move(gamma);
}

/// The weights of E[alpha'z + gamma'(x - mean) | x] in a complete x. An empty `gamma` is zero.
template <class Scalar>
std::shared_ptr<const AlignedMatrix<Scalar>> compute_index_weights(const FactorState<Scalar>& model,
                                                                   const Vector<Scalar>& alpha,
                                                                   const Vector<Scalar>& gamma) {
  AlignedMatrix<Scalar> weights(model.loadings.rows(), 1);
  transform_rows(model.signal.weights.view(), to_matrix<Wide<Scalar>>(alpha), weights.writable());
  if (gamma.size() > 0) {
    add_scaled(weights.writable(), 1, gamma);
  }
  return std::make_shared<const AlignedMatrix<Scalar>>(std::move(weights));
}

/// Adds each row's direct term to the d + 2 columns of `out`: shift, variance and tilt.
template <class Scalar>
void add_direct_terms(const FactorState<Scalar>& model, const Vector<Scalar>& gamma,
                      const Block<Scalar>& panel, View<Scalar> out) {
  panel.project(model.mean.data(), true, view(gamma), out.middle_cols(0, 1));
  const MissingPattern<Scalar> missing(panel);
  for (const Index i : missing.rows()) {
    for (const int j : missing[i]) {
      out(i, 1) += square(gamma(j)) * model.noise_variances(j);
      for (Index c = 0; c < model.loadings.cols(); ++c) {
        out(i, 2 + c) += gamma(j) * model.loadings(j, c);
      }
    }
  }
}

/// Var(alpha'z) when Var(z) = root root'.
template <class Real, class Alpha>
Real variance_along(const Matrix<Real>& root, const Alpha& alpha) {
  Real variance = 0;
  const View<const Real> factor = view(root);
  for (Index c = 0; c < factor.cols; ++c) {
    variance +=
        square(sum_over(factor.rows, [&](Index i) { return factor(i, c) * Real{alpha[i]}; }));
  }
  return variance;
}

/// The distribution of the index alpha'z + gamma'(x - mean) given each row, in `width` columns: its
/// mean, its variance, and the variance that `error` adds. `weights` gives the mean of a complete
/// row.
template <class Result, class Scalar>
Result index_law(const FactorState<Scalar>& model, const Rows<Scalar>& rows,
                 const Vector<Scalar>& alpha, const Vector<Scalar>& gamma,
                 const EstimationError<Scalar>& error, View<const Scalar> weights, Index width) {
  using Real = Wide<Scalar>;
  using Report = typename Conditioner<Scalar>::Report;
  const Index d = alpha.size();
  const auto complete_variance = static_cast<Scalar>(variance_along(model.signal.root, alpha));
  const Conditioner<Scalar> conditioner(model, rows, Score::factor_mean);
  const auto compute = [&](const Block<Scalar>& panel, View<Scalar> out, bool incomplete) {
    const View<Scalar> means = out.middle_cols(0, 1);
    if (width > 1) {
      std::fill_n(&out(0, 1), out.rows, complete_variance);
    }
    const bool is_complete = conditioner.try_complete(panel, incomplete, weights, means);
    if (is_complete && width < 3) {
      return;
    }
    Matrix<Scalar> term_storage = make_zeros<Scalar>(is_complete ? 0 : panel.rows(), d + 2);
    const View<Scalar> terms = writable(term_storage);
    const View<Scalar> coefficients = terms.middle_cols(2, d);
    if (!is_complete) {
      assign(coefficients, View<const Scalar>{alpha.data(), terms.rows, d, 0, 1});
      if (gamma.size() > 0) {
        add_direct_terms(model, gamma, panel, terms);
      }
    }
    const auto set_variance = [&](Index i, const IncompleteRow<Real>& row) {
      out(i, 1) = static_cast<Scalar>(variance_along(row.root, coefficients.row_vector(i)));
    };
    Matrix<Scalar> scores(panel.rows(), d);
    conditioner.score(panel, !is_complete, writable(scores),
                      width > 1 && !is_complete ? Report(set_variance) : Report());
    if (!is_complete) {
      assign(means, plus_scaled(dot_rows(scores, coefficients), 1, terms.col(0)));
      if (!all_finite(means.read_only())) {
        reject_unscorable(rows.where(), panel, means.read_only());
      }
      if (width > 1) {
        add_scaled(out.col(1), 1, terms.col(1));
      }
    }
    if (width > 2) {
      set_zero(out.middle_cols(2, 1));
      add_estimation_variances(model, error, panel, scores, out.middle_cols(2, 1));
    }
  };
  return conditioner.template collect<Result>(width, width > 2 ? PanelUse::twice : PanelUse::once,
                                              compute);
}

/// The distribution of z given each row, with its estimation variance and direct term as extras.
template <class Scalar>
Posteriors<Scalar> posteriors_with_terms(const FactorState<Scalar>& model, const Rows<Scalar>& rows,
                                         const Vector<Scalar>& gamma,
                                         const EstimationError<Scalar>& error) {
  const Index terms = gamma.size() > 0 ? model.loadings.cols() + 2 : 0;
  return posteriors_of(
      model, rows, 1 + terms,
      [&](const Block<Scalar>& panel, const Matrix<Scalar>& scores, View<Scalar> out) {
        add_estimation_variances(model, error, panel, scores, out.middle_cols(0, 1));
        if (terms > 0) {
          add_direct_terms(model, gamma, panel, out.middle_cols(1, terms));
        }
      });
}

}  // namespace lfm::detail
