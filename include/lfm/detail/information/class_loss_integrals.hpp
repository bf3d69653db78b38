#pragma once

#include <lfm/detail/information/loss_sums.hpp>
#include <lfm/model/class_model.hpp>

// Reduces the losses of a model with classes to the binary case, or to sums over draws.
namespace lfm::detail {

/// The model of the second class against the first.
template <class Scalar>
Model<Bernoulli<Scalar>> as_bernoulli(const Model<Categorical<Scalar>>& model) {
  const auto subtract_columns = [](const Matrix<Scalar>& values) {
    return plus_scaled(to_vector(view(values).col(1)), -1, view(values).col(0));
  };
  return Model(model.factors(), Bernoulli<Scalar>(),
               Linear<Scalar>(subtract_columns(model.alpha()),
                              model.intercepts()(1) - model.intercepts()(0)))
      .with_direct_effects(subtract_columns(model.direct_effects()))
      .with_estimation_error(model.estimation_error());
}

/// The coefficients of each class's eta minus their mean over the classes, which no probability
/// depends on.
template <class Scalar>
Matrix<Scalar> compute_contrasts(const Matrix<Scalar>& coefficients) {
  Vector<Scalar> means = make_zeros<Scalar>(coefficients.rows());
  for (Index c = 0; c < coefficients.cols(); ++c) {
    add_scaled(means, 1, view(coefficients).col(c));
  }
  return generate_matrix(coefficients.rows(), coefficients.cols(), [&](Index j, Index c) {
    return coefficients(j, c) - means(j) / static_cast<Scalar>(coefficients.cols());
  });
}

/// The sums over the draws of the `retained` part, each a cell, and over x within them.
template <class Scalar, class Real>
InformationLosses<Scalar> losses_over_draws(const Matrix<Real>& retained,
                                            const Matrix<Real>& discarded,
                                            const Matrix<Real>& residual, Real label_noise) {
  const Index classes = retained.cols();
  const Real mass = 1 / static_cast<Real>(retained.rows() * discarded.rows() * residual.rows());
  Matrix<Real> sums(6 + classes, retained.rows());
  parallel_each(retained.rows(), 50 * discarded.size() * residual.rows(), [&](Index u) {
    Matrix<Real> joint = make_zeros<Real>(discarded.rows(), classes);
    for (Index r = 0; r < residual.rows(); ++r) {
      const Vector<Real> offsets =
          plus_scaled(to_vector(view(retained).row_vector(u)), 1, view(residual).row_vector(r));
      add_scaled(joint, mass,
                 with_label_noise(softmax(add_to_rows(discarded, view(offsets))), label_noise));
    }
    std::vector<Index> rule;
    rule.reserve(static_cast<std::size_t>(joint.rows()));
    for (Index x = 0; x < joint.rows(); ++x) {
      rule.push_back(find_max_index(view(joint).row_vector(x)));
    }
    const LossSums<Real> cell = sum_over_cells("", joint, std::vector<Index>(rule.size()), rule);
    const std::array<Real, 6> terms{cell.entropy_u,
                                    cell.error_u,
                                    cell.weak,
                                    cell.cellwise_bound,
                                    compute_conditional_entropy(joint),
                                    compute_bayes_error(joint)};
    std::ranges::copy(terms, &sums(0, u));
    assign(writable(sums).block(6, u, classes, 1), sum_by_class(joint));
  });
  const Vector<Real> all =
      generate_vector(sums.rows(), [&](Index r) { return sum_entries(view(sums).row_vector(r)); });
  return LossSums<Real>{all(0), all(1), all(2), all(3)}.template result<Scalar>(
      weighted_entropy(view(all).middle_rows(6, classes)), all(4), all(5));
}

}  // namespace lfm::detail
