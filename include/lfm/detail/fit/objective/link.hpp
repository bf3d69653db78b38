#pragma once

#include <lfm/detail/fit/data/training_set.hpp>
#include <lfm/model/family.hpp>

namespace lfm::detail {

/// One row's part in Fisher scoring, when eta is normal with mean m and variance V.
template <class Real>
struct LinkTerms {
  Real loss;         ///< Half the deviance.
  Real score;        ///< -d loss / dm.
  Real information;  ///< The expectation of d2 loss / dm2.
  Real tilt;         ///< 2 (d mean / dV) / (d mean / dm).
};

/// The normal prior of a regression.
template <class Real>
struct Prior {
  Real precision;  ///< Of each coefficient of a unit-variance factor.
  Real intercept_mean = 0;
};

/// The likelihood of one row with one uncertain eta.
template <class Real>
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link(Link&&) = delete;
  Link& operator=(const Link&) = delete;
  Link& operator=(Link&&) = delete;
  virtual ~Link() = default;

  virtual Real compute_mean(Real eta) const = 0;
  /// The eta of a `mean` over `row_count` rows, kept finite.
  virtual Real invert_mean(Real mean, Real row_count) const = 0;
  virtual LinkTerms<Real> compute_terms(Real y, Normal<Real> eta) const = 0;
  virtual Prior<Real> make_prior(const TrainingSet<Real>& data) const = 0;

  /// d mean / d eta, which for a canonical link is the information.
  virtual Real differentiate_mean(Real eta) const { return compute_terms(0, {eta, 0}).information; }

  /// The loss as the summary gives it: squared error, log loss or deviance.
  virtual Real compute_loss(Real y, Normal<Real> eta) const { return compute_terms(y, eta).loss; }
  /// E[y] for a normal eta. `y` is any value in the support.
  virtual Real expect_outcome(Real y, Normal<Real> eta) const {
    return compute_mean(eta.mean + compute_terms(y, eta).tilt * square(eta.sd) / 2);
  }
  /// The constant by which a `variance` in eta shifts it, if that holds for every eta; else 0.
  virtual Real compute_variance_shift(Real /*variance*/) const { return 0; }
  /// The family's dispersion, given Pearson's statistic.
  virtual Real limit_dispersion(Real /*pearson*/) const { return 1; }
  /// Whether the loss is the squared error of eta.
  virtual bool is_quadratic() const { return false; }
  /// Where Fisher scoring starts.
  virtual Real estimate_intercept(const TrainingSet<Real>& data) const {
    return invert_mean(data.average(data.outcome), data.total_weight());
  }
};

/// The distribution of eta on rows that a fit has not seen.
template <class Real>
struct HeldOutEta {
  Matrix<Real> means;      ///< One column, or one for each class.
  Vector<Real> variances;  ///< From what x leaves unknown about z.

  Normal<Real> operator[](Index row) const { return {means(row, 0), std::sqrt(variances(row))}; }
};

/// `Link::compute_loss` for each row.
template <class Real>
Vector<Real> compute_row_losses(const Link<Real>& link, const Vector<Real>& outcome,
                                const HeldOutEta<Real>& eta) {
  Vector<Real> losses = make_zeros<Real>(outcome.size());
  parallel_each(losses.size(), 1000,
                [&](Index i) { losses(i) = link.compute_loss(outcome(i), eta[i]); });
  return losses;
}

}  // namespace lfm::detail
