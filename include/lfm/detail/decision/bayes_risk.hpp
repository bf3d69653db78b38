#pragma once

#include <lfm/decision/best_action.hpp>
#include <lfm/detail/representation/index_variances.hpp>

namespace lfm {

template <std::floating_point Scalar>
struct Risk;

}  // namespace lfm

namespace lfm::detail {

/// The risk of the best rule that observes only `revealed`.
template <Family F, class Natural, class L, class A, class Real>
Risk<typename F::Scalar> compute_bayes_risk(const Model<F, Natural>& model,
                                            const Revealed<Real>& revealed, const L& loss,
                                            const A& actions) {
  using Scalar = typename F::Scalar;
  const Spectrum<Real>& signal = revealed.signal;
  const Index d = signal.values.size();
  const Real error = Access::typical_noise(model) - model.natural_noise_variance();
  if constexpr (Model<F, Natural>::is_linear) {
    const IndexVariances<Real> index = split_index(revealed, get_wide_alpha(model));
    const Vector<Scalar> origin = make_zeros<Scalar>(d);
    const Matrix<Real> zero_factor(d, 0);
    const Real sd = std::sqrt(index.retained);
    // A discrete outcome kinks the integrand at each change of action, so the goal is modest.
    const Real tolerance =
        std::max(F::support.discrete ? Real(1e-7) : 0, integration_tolerance<Scalar>);
    const Integral<Real> risk = normal_expectation<Real>(
        [&](Real eta) -> Real {
          const DirectTerm<Real> term{eta, index.residual};
          return best_action(Access::predictive(model, origin, zero_factor, term, error), loss,
                             actions)
              .expected_loss;
        },
        {0, sd}, tolerance, {}, 8 + (F::support.lowest == 0 ? std::min(2 * sd, Real(6)) : 0));
    return {static_cast<Scalar>(risk.value), static_cast<Scalar>(risk.error)};
  } else {
    const Vector<Real> residual = compute_unexplained(signal.values);
    const Matrix<Real> root = scale_columns(signal.vectors, compute_sqrt(residual));
    // E[z | what is revealed] and the revealed direct term, as functions of standard normals.
    const Index axes = d + (revealed.u_squared > 0 ? 1 : 0);
    Matrix<Real> loadings = make_zeros<Real>(d + 1, axes);
    assign(writable(loadings).block(0, 0, d, d), scale_columns(root, signal.values));
    if (axes > d) {
      Real explained = 0;
      for (Index c = 0; c < d; ++c) {
        const Real along = signal.values(c) > 0 ? revealed.overlap(c) / signal.values(c) : 0;
        loadings(d, c) = along / std::sqrt(residual(c));
        explained += square(along);
      }
      loadings(d, d) = std::sqrt(std::max(revealed.u_squared - explained, Real(0)));
    }
    constexpr Index replicates = 8;
    Vector<Real> estimates(replicates);
    parallel_each(replicates, Index{1} << 30, [&](Index replicate) {
      Random random(0, replicate);
      const Cubature<Real> rule =
          quasi_random_rule<Real>(axes, std::max<Index>(128, 8 * axes), random);
      const Matrix<Real> points = outer(loadings, rule.nodes);
      estimates(replicate) = 0;
      for (Index i = 0; i < rule.weights.size(); ++i) {
        const View<const Real> point = view(points).col(i);
        const auto y = Access::predictive(
            model, to_vector<Scalar>(point.middle_rows(0, d)), root,
            DirectTerm<Real>{point[d], revealed.hidden_variance, revealed.tilt}, error);
        estimates(replicate) += rule.weights(i) * best_action(y, loss, actions).expected_loss;
      }
    });
    const Real mean = sum_entries(estimates) / replicates;
    const Real variance =
        sum_over(replicates, [&](Index i) { return square(estimates(i) - mean); }) /
        (replicates - 1);
    return {static_cast<Scalar>(mean), static_cast<Scalar>(2 * std::sqrt(variance / replicates))};
  }
}

}  // namespace lfm::detail
