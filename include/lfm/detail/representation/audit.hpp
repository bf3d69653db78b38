#pragma once

#include <lfm/detail/core/linalg/least_squares.hpp>
#include <lfm/detail/representation/index_variances.hpp>
#include <lfm/representation/decoder.hpp>

namespace lfm {

template <std::floating_point Scalar>
struct Sufficiency;

}  // namespace lfm

// Computes the `Sufficiency` of a map, under the model or on rows.
namespace lfm::detail {

/// The information that explains `gain` of a normal variance and leaves `remainder`.
template <class Scalar, class Real>
Scalar normal_information(Real gain, Real remainder) {
  return gain == 0 ? 0 : static_cast<Scalar>(std::log1p(gain / remainder) / 2);
}

template <class Scalar>
Wide<Scalar> outcome_noise(const GaussianLinearModel<Scalar>& model) {
  return Wide<Scalar>{model.family().noise_variance()} + Access::typical_noise(model);
}

/// map(mean). It is passed as a matrix, so that the single-row kernel is not instantiated.
template <class Scalar>
Vector<Scalar> compute_mean_representation(const LinearMap<Scalar>& map,
                                           const Vector<Scalar>& mean) {
  if (map.centre().data() == mean.data()) {
    return map.offset();
  }
  const Matrix<Scalar> row = map(to_matrix(view(mean).transposed()));
  return to_vector(view(row).row_vector(0));
}

template <class Scalar>
Sufficiency<Scalar> audit(const GaussianLinearModel<Scalar>& model, const LinearMap<Scalar>& map) {
  const RowSpace<Scalar> space("sufficiency", model.factors(), map);
  const auto index = index_variances(model, space);
  const auto explained = index_variances(model).retained;
  const auto revealed = compute_revealed(model, &space);

  return {.sufficient = is_negligible_sine<Scalar>(index.sine),
          .information_loss =
              normal_information<Scalar>(index.discarded, outcome_noise(model) + index.residual),
          .excess_risk = static_cast<Scalar>(index.discarded),
          .gap = explained > 0 ? static_cast<Scalar>(std::sqrt(index.discarded / explained)) : 0,
          .sine = static_cast<Scalar>(index.sine),
          .nuisance = space.nuisance(),
          .rank = space.rank(),
          .decoder = {to_vector<Scalar>(space.decoder(
                          plus_scaled(get_wide_alpha(model), 1, revealed.tilt), revealed.u)),
                      compute_mean_representation(map, model.factors().mean()),
                      model.natural_parameter().intercept()}};
}

/// The audit from the rows' representations `u` and their E[y|x].
template <class Scalar>
Sufficiency<Scalar> audit_rows(const GaussianLinearModel<Scalar>& model,
                               const LinearMap<Scalar>& map, const Matrix<Scalar>& u,
                               const Vector<Scalar>& means) {
  using Real = Wide<Scalar>;
  Sufficiency<Scalar> result = audit(model, map);
  const Index n = u.rows();
  if (n < result.rank + 2) {
    invalid("sufficiency", "X has ", n, " rows but a map of rank ", result.rank, " needs at least ",
            result.rank + 2);
  }
  if (result.sufficient) {
    return result;  // E[y|x] is then a function of the map on any rows.
  }
  const auto compute_mean = [n](View<const Scalar> column) {
    return sum_over(n, [&](Index i) { return Real{column[i]}; }) / static_cast<Real>(n);
  };
  const Vector<Real> centre =
      generate_vector(u.cols(), [&](Index c) { return compute_mean(view(u).col(c)); });
  const Real mean = compute_mean(view(means));
  const Vector<Real> y = generate_vector(n, [&](Index i) { return means(i) - mean; });
  const LeastSquares<Real> regression(
      generate_matrix(n, u.cols(), [&](Index i, Index c) { return u(i, c) - centre(c); }),
      make_constant<Real>(n, 1), {}, input_rounding<Scalar>);
  const Real discarded = sum_squares(regression.weighted_residuals(y)) /
                         static_cast<Real>(std::max<Index>(n - regression.rank(), 1));
  const Real gap =
      discarded > 0
          ? std::sqrt(std::min(discarded * static_cast<Real>(n - 1) / sum_squares(y), Real(1)))
          : 0;
  result.sufficient = is_negligible_sine<Scalar>(gap);
  result.information_loss =
      normal_information<Scalar>(discarded, outcome_noise(model) + index_variances(model).residual);
  result.excess_risk = static_cast<Scalar>(discarded);
  result.gap = static_cast<Scalar>(gap);
  const Vector<Real> coefficients = regression.coefficients(y);
  result.decoder = {
      to_vector<Scalar>(view(coefficients).middle_rows(coefficients.size() - u.cols(), u.cols())),
      to_vector<Scalar>(centre), static_cast<Scalar>(mean)};
  return result;
}

}  // namespace lfm::detail
