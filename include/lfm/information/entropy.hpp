#pragma once

#include <lfm/detail/information/joint_table.hpp>
#include <vector>

// Exact quantities of a finite joint table, with a row for each x and a column for each class.
namespace lfm {

/// The entropy of a distribution, in nats.
template <class Derived>
[[nodiscard]] typename Derived::Scalar entropy(const Eigen::DenseBase<Derived>& probabilities) {
  const auto table = detail::check_table("entropy", "probabilities", probabilities);
  return static_cast<typename Derived::Scalar>(detail::weighted_entropy(detail::view(table)));
}

/// H(Y|X) of the table P(x, y).
template <class Derived>
[[nodiscard]] typename Derived::Scalar conditional_entropy(const Eigen::DenseBase<Derived>& joint) {
  return static_cast<typename Derived::Scalar>(detail::compute_conditional_entropy(
      detail::check_table("conditional_entropy", "joint", joint)));
}

/// I(X; Y) of the table P(x, y).
template <class Derived>
[[nodiscard]] typename Derived::Scalar mutual_information(const Eigen::DenseBase<Derived>& joint) {
  using Scalar = typename Derived::Scalar;
  const auto table = detail::check_table("mutual_information", "joint", joint);
  const auto information =
      detail::compute_class_entropy(table) - detail::compute_conditional_entropy(table);
  return std::max(static_cast<Scalar>(information), Scalar(0));
}

/// The most probable class of each x. The lowest wins a tie.
template <class Derived>
[[nodiscard]] std::vector<Index> map_rule(const Eigen::DenseBase<Derived>& joint) {
  const auto table = detail::check_table("map_rule", "joint", joint);
  std::vector<Index> classes;
  for (Index x = 0; x < table.rows(); ++x) {
    classes.push_back(detail::find_max_index(detail::view(table).row_vector(x)));
  }
  return classes;
}

/// The probability that the MAP rule is wrong.
template <class Derived>
[[nodiscard]] typename Derived::Scalar bayes_error(const Eigen::DenseBase<Derived>& joint) {
  return static_cast<typename Derived::Scalar>(
      detail::compute_bayes_error(detail::check_table("bayes_error", "joint", joint)));
}

}  // namespace lfm
