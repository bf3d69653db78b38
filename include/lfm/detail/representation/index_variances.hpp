#pragma once

#include <lfm/detail/representation/row_space.hpp>
#include <lfm/model/model.hpp>

// What x, or a map of it, says about eta. In the terms of row_space.hpp, put w = D^1/2 gamma,
// u = Q'w and e = w - Q u. The direct term is then u'Q'r, which the map reveals, plus (W'e)'z, plus
// noise of variance |e|^2. For all of x, Q = I and e = 0.
namespace lfm::detail {

template <class Real>
struct Revealed {
  Spectrum<Real> signal;  ///< The singular values and right vectors V of G.
  Vector<Real> u;         ///< Only for a map, and empty without direct effects.
  Real u_squared = 0;
  Vector<Real> overlap;      ///< V'G'u: the covariance of the revealed term with V'z.
  Vector<Real> tilt;         ///< W'e.
  Real hidden_variance = 0;  ///< |e|^2.
};

/// What the map of `space` reveals, or all of x if there is none.
template <class Scalar, class Real = Wide<Scalar>>
Revealed<Real> compute_revealed(const FactorState<Scalar>& state, const Vector<Scalar>& gamma,
                                const RowSpace<Scalar>* space) {
  const Vector<Real> zero = make_zeros<Real>(state.loadings.cols());
  Revealed<Real> revealed{
      space ? space->signal() : Spectrum<Real>{state.signal.strengths, state.signal.axes},
      {},
      0,
      zero,
      zero};
  if (gamma.size() == 0) {
    return revealed;
  }
  Vector<Real> w = to_vector<Real>(
      multiply_entries(multiply_entries(state.noise_variances, state.whitening), gamma));
  const auto on_factors = [&] {
    return cross(view(state.loadings), view(w), state.whitening.data());
  };
  if (!space) {
    revealed.u_squared = sum_squares(w);
    revealed.overlap = to_vector(cross(revealed.signal.vectors, on_factors()));
    return revealed;
  }
  revealed.u = space->compute_coordinates(view(w));
  revealed.u_squared = sum_squares(revealed.u);
  revealed.overlap = to_vector(cross(view(space->projected_loadings()), view(revealed.u)));
  space->project_out(writable(w));
  revealed.tilt = to_vector(on_factors());
  revealed.hidden_variance = sum_squares(w);
  return revealed;
}

template <Family F, class Natural, class Scalar = typename F::Scalar>
Revealed<Wide<Scalar>> compute_revealed(const Model<F, Natural>& model,
                                        const RowSpace<Scalar>* space = nullptr) {
  return compute_revealed(*Access::state(model.factors()),
                          model.has_direct_effects() ? model.direct_effects() : Vector<Scalar>(),
                          space);
}

/// How the variance of the index alpha'z + gamma'(x - mean) divides.
template <class Real>
struct IndexVariances {
  Real retained = 0;   ///< Var E[index | Ax].
  Real discarded = 0;  ///< Var E[index | x] - retained, computed without that subtraction.
  Real residual = 0;   ///< Var(index | x).
  Real sine = 0;
};

/// The variances of the index's mean given `revealed`, as `retained`, and about it, as `residual`.
template <class Real>
IndexVariances<Real> split_index(const Revealed<Real>& revealed, const Vector<Real>& alpha) {
  IndexVariances<Real> split{.retained = revealed.u_squared + sum_squares(revealed.overlap),
                             .residual = revealed.hidden_variance};
  const Vector<Real> tilted = plus_scaled(alpha, 1, revealed.tilt);
  for (Index j = 0; j < alpha.size(); ++j) {
    const Real along = dot(view(revealed.signal.vectors).col(j), tilted);
    const Real residual_term = square(along) / (1 + square(revealed.signal.values(j)));
    split.retained +=
        residual_term * square(revealed.signal.values(j)) + 2 * along * revealed.overlap(j);
    split.residual += residual_term;
  }
  split.retained = std::max(split.retained, Real(0));
  return split;
}

template <Family F>
Vector<Wide<typename F::Scalar>> get_wide_alpha(const Model<F>& model) {
  return to_vector<Wide<typename F::Scalar>>(model.natural_parameter().alpha());
}

/// The index's variances when all of x is known.
template <Family F>
IndexVariances<Wide<typename F::Scalar>> index_variances(const Model<F>& model) {
  return split_index(compute_revealed(model), get_wide_alpha(model));
}

template <class Real>
struct Missed {
  Matrix<Real> covariance;  ///< Of the indices, given the map.
  Real sine;  ///< The fraction of the norm of their whitened coefficients that it misses.
};

/// What a map misses of the indices with these `coefficients` on x.
template <class Scalar, class Real = Wide<Scalar>>
Missed<Real> compute_missed(const RowSpace<Scalar>& space, const FactorModel<Scalar>& factors,
                            View<const Scalar> coefficients) {
  const FactorState<Scalar>& state = *Access::state(factors);
  auto missed = large_matrix<Matrix<Real>>(coefficients.rows, coefficients.cols);
  copy_scaled(coefficients, space.noise_sd().data(), writable(missed));
  const Real length = std::sqrt(sum_squares(missed));
  for (Index c = 0; c < missed.cols(); ++c) {
    space.project_out(writable(missed).col(c));
  }
  const Matrix<Real> leak = cross(view(state.loadings), view(missed), state.whitening.data());
  const Matrix<Real> along = cross(space.signal().vectors, leak);
  const Matrix<Real> direct = cross(missed, missed);
  return {plus_scaled(cross(view(along), view(along), space.unexplained().data()), 1, direct),
          length > 0 ? std::sqrt(sum_entries(view(direct).diagonal())) / length : 0};
}

template <Family F, class Scalar>
IndexVariances<Wide<Scalar>> index_variances(const Model<F>& model, const RowSpace<Scalar>& space) {
  IndexVariances<Wide<Scalar>> split = index_variances(model);
  split.retained = split_index(compute_revealed(model, &space), get_wide_alpha(model)).retained;
  const auto missed = compute_missed(space, model.factors(), Access::weights(model)->view());
  split.discarded = missed.covariance(0, 0);
  split.sine = missed.sine;
  return split;
}

template <class Scalar>
bool is_negligible_sine(Wide<Scalar> sine) {
  return sine <= std::sqrt(input_rounding<Scalar>);
}

}  // namespace lfm::detail
