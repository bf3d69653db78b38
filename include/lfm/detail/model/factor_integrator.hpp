#pragma once

#include <lfm/detail/core/numerics/cubature.hpp>
#include <lfm/detail/model/atoms.hpp>
#include <lfm/model/nonlinear.hpp>
#include <lfm/model/predictive.hpp>
#include <mutex>

namespace lfm::detail {

/// Integrates a nonlinear natural parameter over normal factors, with ever finer rules until the
/// distribution of y stops changing.
template <class Scalar>
class FactorIntegrator {
 public:
  using Real = Wide<Scalar>;
  using Evaluate = FunctionRef<Vector<Scalar>(const Matrix<Scalar>&)>;

  FactorIntegrator(Index dimension, IntegrationOptions options, Support support)
      : dimension_(dimension),
        options_(options),
        is_skewed_(std::isfinite(support.lowest) && std::isinf(support.highest)),
        axis_nodes_(make_zeros<Real>(2 * dimension + 1, dimension)) {
    Random random(1, dimension);
    const Matrix<Real> axes = nearest_rotation(normal_matrix<Real>(dimension, dimension, random));
    constexpr Real radius = std::numbers::sqrt3_v<Real>;
    add_scaled(writable(axis_nodes_).middle_rows(0, dimension), radius, axes);
    add_scaled(writable(axis_nodes_).middle_rows(dimension + 1, dimension), -radius, axes);
  }

  /// The same as `integrate` from 2 d + 1 points, if eta is so nearly linear where z may be that it
  /// is normal within the tolerance, as it often is on wide data. It must be smooth. The axes are
  /// rotated at random, so that no curvature hides between them.
  template <Family F>
  std::optional<Predictive<F>> linearise(const F& family, const Evaluate& evaluate,
                                         const Vector<Scalar>& mean, const Matrix<Real>& root,
                                         Real noise, std::optional<Real> eta_mean) const {
    const Index d = dimension_;
    const Vector<Real> eta = evaluate_nodes(evaluate, axis_nodes_, mean, root);
    // At 3^1/2 standard deviations, each axis is the three-point rule of Gauss and Hermite.
    const Vector<Real> second_differences =
        generate_vector(d, [&](Index c) { return (eta(c) + eta(d + 1 + c)) / 6 - eta(d) / 3; });
    const Real variance =
        sum_over(d, [&](Index c) { return square(eta(c) - eta(d + 1 + c)); }) / 12;
    const Real sd = std::sqrt(square(compute_resolution(family, eta(d))) + noise + variance);
    const Real curvature = std::sqrt(static_cast<Real>(d) * sum_squares(second_differences)) / sd;
    const Real error =
        3 * curvature * (curvature + variance / square(sd)) + square(variance / square(sd)) / 10;
    if (!(error <= options_.tolerance)) {
      return std::nullopt;
    }
    return Predictive<F>(
        family, make_constant<Real>(1, 1),
        make_constant<Real>(1, eta_mean.value_or(eta(d) + sum_entries(second_differences))),
        noise + variance + 2 * sum_squares(second_differences), error);
  }

  /// y when z ~ N(mean, root root') and eta has further noise of variance `noise`. Each rule is
  /// moved to have the exact `eta_mean`, if that is known.
  template <Family F>
  Predictive<F> integrate(const F& family, const Evaluate& evaluate, const Vector<Scalar>& mean,
                          const Matrix<Real>& root, Real noise,
                          std::optional<Real> eta_mean) const {
    const Real tolerance = std::max<Real>(options_.tolerance, integration_tolerance<Scalar>);
    std::optional<std::array<Real, 4>> previous_probes;
    Real centre = 0;
    Real sd = 0;
    Real last_change = infinity<Real>;
    for (const Cubature<Real>& rule : rules()) {
      Atoms<Real> eta{rule.weights, evaluate_nodes(evaluate, rule.nodes, mean, root)};
      eta = compress_atoms(eta, choose_bin_count(family, eta, noise));
      const Real shift = eta_mean ? *eta_mean - dot(eta.weights, eta.values) : 0;
      for (Index i = 0; i < eta.values.size(); ++i) {
        eta.values(i) += shift;
      }
      const Predictive<F> y(family, eta.weights, eta.values, noise, 0);
      if (!previous_probes) {
        centre = y.mean();
        sd = std::sqrt(std::max(Real{y.variance()}, std::numeric_limits<Real>::min()));
      }
      const std::array<Real, 4> probes{y.mean() / sd, std::sqrt(Real{y.variance()}) / sd,
                                       y.cdf(static_cast<Scalar>(centre - sd / 2)),
                                       y.cdf(static_cast<Scalar>(centre + sd))};
      Real change = previous_probes ? 0 : infinity<Real>;
      for (std::size_t i = 0; previous_probes && i < probes.size(); ++i) {
        change = std::max(std::abs(probes[i] - (*previous_probes)[i]), change);
      }
      // Two rules can agree by chance, so the change before counts too.
      const Real error = change < tolerance / 1000 ? change : std::max(change, last_change / 4);
      if (error <= tolerance || &rule == &rules().back()) {
        return {family, eta.weights, eta.values, noise, error};
      }
      previous_probes = probes;
      last_change = change;
    }
    std::unreachable();
  }

 private:
  /// eta at mean + root t, for each row t of `nodes`.
  static Vector<Real> evaluate_nodes(const Evaluate& evaluate, const Matrix<Real>& nodes,
                                     const Vector<Scalar>& mean, const Matrix<Real>& root) {
    const Matrix<Real> deviations = outer(nodes, root);
    const View<const Real> t = view(deviations);
    const View<const Scalar> centre = view(mean);
    return to_vector<Real>(evaluate(generate_matrix(t.rows, t.cols, [&](Index i, Index c) {
      return static_cast<Scalar>(t(i, c)) + centre[c];
    })));
  }

  /// Enough bins for each to be narrow relative to the scale on which the family responds to eta.
  template <Family F>
  static Index choose_bin_count(const F& family, const Atoms<Real>& eta, Real noise) {
    const Real high = find_max(eta.values);
    const Real scale = std::min(compute_resolution(family, dot(eta.weights, eta.values)),
                                F::support.discrete ? Real(1) : infinity<Real>);
    const Real bins = 10 * (high - find_min(eta.values)) / std::sqrt(square(scale) + noise);
    return bins < 4096 ? std::max<Index>(static_cast<Index>(bins), 24) : 4096;
  }

  const std::vector<Cubature<Real>>& rules() const {
    std::call_once(built_, [&] {
      const Index default_points = dimension_ <= 3 ? 100000 : 8192;
      rules_ = cubature_ladder<Real>(
          dimension_, options_.max_points > 0 ? options_.max_points : default_points,
          {.is_wide = is_skewed_, .is_coarse = !is_skewed_ && options_.tolerance > 1e-4});
    });
    return rules_;
  }

  Index dimension_;
  IntegrationOptions options_;
  bool is_skewed_;  // The mean is then likely to grow like e^eta.
  Matrix<Real> axis_nodes_;
  mutable std::once_flag built_;
  mutable std::vector<Cubature<Real>> rules_;
};

}  // namespace lfm::detail
