#pragma once

#include <lfm/detail/information/loss_sums.hpp>
#include <lfm/information/entropy.hpp>

namespace lfm {

/// What a representation U costs a classifier of Y that could have seen X (Silva and Tobar 2022).
/// R is the MAP class given X. weak >= cellwise_bound >= bound >= 2 operation^2; these bounds are
/// this library's own, by the data processing inequality on the event that R is wrong.
template <std::floating_point Scalar>
struct InformationLosses {
  Scalar information;            ///< H(Y|U) - H(Y|X).
  Scalar operation;              ///< The Bayes error given U less that given X.
  Scalar weak;                   ///< I(R; Y | U): what the best decision would still add to U.
  Scalar cellwise_bound;         ///< The mean over U of the divergence between the two error rates.
  Scalar bound;                  ///< The divergence between the two Bayes errors.
  Scalar entropy;                ///< H(Y).
  Scalar conditional_entropy_x;  ///< H(Y|X).
  Scalar conditional_entropy_u;  ///< H(Y|U).
  Scalar bayes_error_x;          ///< Given X.
  Scalar bayes_error_u;          ///< Given U.
};

/// The losses, exactly, when x is replaced by its cell. `joint` is P(x, y), with a row for each x
/// and any number of classes; `cells` gives each x a number that is not negative.
template <class Derived>
[[nodiscard]] InformationLosses<typename Derived::Scalar> information_losses(
    const Eigen::DenseBase<Derived>& joint, const std::vector<Index>& cells) {
  const auto table = detail::check_table("information_losses", "joint", joint);
  return detail::sum_over_cells("information_losses", table, cells, map_rule(joint))
      .template result<typename Derived::Scalar>(detail::compute_class_entropy(table),
                                                 detail::compute_conditional_entropy(table),
                                                 detail::compute_bayes_error(table));
}

}  // namespace lfm
