#pragma once

#include <lfm/detail/information/logit_losses.hpp>
#include <lfm/information/losses.hpp>
#include <unordered_map>

// The losses of a factor model with a Bernoulli outcome, as derived for this library. Given x or
// any linear map of it the logit is normal, so a map matters only through the variance of the
// index that it keeps, and every loss is a double integral whatever k and d are.
namespace lfm {

/// The losses of any linear map, to about 1e-10, in O(k p (p + d)). All three vanish exactly when
/// the map is sufficient.
template <std::floating_point Scalar>
[[nodiscard]] InformationLosses<Scalar> information_losses(const Model<Bernoulli<Scalar>>& model,
                                                           const LinearMap<Scalar>& map) {
  using Real = detail::Wide<Scalar>;
  const detail::RowSpace<Scalar> space("information_losses", model.factors(), map);
  const detail::IndexVariances<Real> index = detail::index_variances(model, space);
  const detail::ConditionalLogit<Real> x = detail::logit_given_x(model);
  if (detail::is_negligible_sine<Scalar>(index.sine)) {
    return detail::compare_with_x<Scalar, Real>({x.entropy(), x.error()}, x);
  }
  const detail::ConditionalLogit<Real> u{{x.conditional_mean.mean, std::sqrt(index.retained)},
                                         x.residual + index.discarded};
  std::unordered_map<Real, detail::LossSums<Real>> cells;
  const auto average = [&](Real detail::LossSums<Real>::* term) {
    return u.average(
        [&](Real logit) {
          const auto [cell, is_new] = cells.try_emplace(logit);
          if (is_new) {
            cell->second.add(detail::compute_rule_class_masses(x, logit, index.discarded), {0, 1});
          }
          return cell->second.*term;
        },
        std::sqrt(index.discarded));
  };
  return detail::compare_with_x<Scalar, Real>(
      {u.entropy(), u.error(), average(&detail::LossSums<Real>::weak),
       average(&detail::LossSums<Real>::cellwise_bound)},
      x);
}

/// Cuts on the index: E[eta|x] without the intercept.
template <std::floating_point Scalar>
struct IndexCuts {
  std::vector<Scalar> cuts;  ///< Ascending. A value on a cut belongs to the cell below.
};

/// The losses of a partition of the index. The one cut at minus the intercept loses information
/// but no accuracy.
template <std::floating_point Scalar>
[[nodiscard]] InformationLosses<Scalar> information_losses(const Model<Bernoulli<Scalar>>& model,
                                                           const IndexCuts<Scalar>& partition) {
  using Real = detail::Wide<Scalar>;
  detail::check_ascending("information_losses", "cuts", partition.cuts);
  const detail::ConditionalLogit<Real> x = detail::logit_given_x(model);
  detail::LossSums<Real> sums;
  Real low = -detail::infinity<Real>;
  for (std::size_t cell = 0; cell <= partition.cuts.size(); ++cell) {
    const Real high = cell < partition.cuts.size() ? x.conditional_mean.mean + partition.cuts[cell]
                                                   : detail::infinity<Real>;
    sums.add(detail::compute_rule_class_masses(x, x.conditional_mean.mean,
                                               detail::square(x.conditional_mean.sd), low, high),
             {0, 1});
    low = high;
  }
  return detail::compare_with_x<Scalar>(sums, x);
}

}  // namespace lfm
