#pragma once

#include <lfm/detail/representation/audit.hpp>
#include <lfm/representation/decoder.hpp>

namespace lfm {

/// What a map keeps about the outcome (Lemma 1). Nothing here depends on the units of x, or on an
/// invertible remix of the map's rows.
template <std::floating_point Scalar>
struct Sufficiency {
  bool sufficient;          ///< sine <= 1.5e-8, or 3.5e-4 in float.
  Scalar information_loss;  ///< I(y; x | Ax), in nats.
  Scalar excess_risk;       ///< Var(y|Ax) - Var(y|x).
  Scalar gap;               ///< sqrt(excess_risk / Var(E[y|x])), from 0 to 1.
  Scalar sine;              ///< Of the whitened angle between E[y|x]'s coefficients and A's rows.
  Scalar nuisance;          ///< I(Ax; v), as `nuisance_information` gives it, at no further cost.
  Index rank;               ///< Of A.
  Decoder<Scalar> decoder;  ///< From map(X) to E[y | map(x)].
};

/// Audits any map: dependent rows, and more rows than factors, are ordinary. Costs O(k p (p + d)).
template <std::floating_point Scalar>
[[nodiscard]] Sufficiency<Scalar> sufficiency(const GaussianLinearModel<Scalar>& model,
                                              const LinearMap<Scalar>& map) {
  return detail::audit(model, map);
}

/// The same audit, measured on complete rows: what is left of E[y|x] after regressing it on
/// map(X), corrected for the degrees of freedom. It does not assume that the covariates' noise is
/// independent, and needs no outcomes. `sine`, `nuisance` and `rank` are the model's.
template <std::floating_point Scalar, Observations<Scalar> X>
[[nodiscard]] Sufficiency<Scalar> sufficiency(const GaussianLinearModel<Scalar>& model,
                                              const LinearMap<Scalar>& map, const X& x) {
  return detail::audit_rows(model, map, map(x), model.outcome_mean(x));
}

/// Whether x says nothing more about y once map(x) is known, for any family.
template <Family F>
[[nodiscard]] bool is_sufficient(const Model<F>& model, const LinearMap<typename F::Scalar>& map) {
  const detail::RowSpace<typename F::Scalar> space("is_sufficient", model.factors(), map);
  return detail::is_negligible_sine<typename F::Scalar>(detail::index_variances(model, space).sine);
}

/// I(x; y), in nats.
template <std::floating_point Scalar>
[[nodiscard]] Scalar outcome_information(const GaussianLinearModel<Scalar>& model) {
  const auto index = detail::index_variances(model);
  return detail::normal_information<Scalar>(index.retained,
                                            detail::outcome_noise(model) + index.residual);
}

}  // namespace lfm
