#pragma once

#include <lfm/detail/fit/data/column_ranges.hpp>
#include <lfm/detail/fit/data/repeated_rows.hpp>
#include <lfm/detail/fit/data/training_set.hpp>
#include <lfm/detail/model/direct_effects.hpp>

// Step 2 of Montiel Olea and Velez (2022, section 4.2): one pass reduces the rows to their scores.
namespace lfm::detail {

enum class Scores {
  held_out,  ///< The rows helped to fit the factors, and their own influence is removed again.
  input,     ///< The factors are the caller's, and the rows may have helped in part.
  wlse       ///< The WLSE, taken for z itself, as the paper prints it.
};

/// E[z|x] of the training rows, as if each had been left out of the factor fit. A row helps to
/// estimate the loadings, so part of its own noise returns in its score; when k is far above n that
/// inflates the scores, and a regression on them underpredicts. To first order that part is
/// P G m e'D^-1 x / (1 - h), with G = (M'M + n P)^-1 and h = m'G m + 1/n. `removed` is the weight
/// that leaves with each row.
template <class Scalar, class Real>
Matrix<Real> compute_held_out_scores(const Posteriors<Scalar>& z, const Vector<Real>& weights,
                                     const Vector<Real>& removed,
                                     const Communicator<Real>& communicator) {
  constexpr Real max_leverage = Real(0.9);  // The first order fails as it nears 1.
  Matrix<Real> scores = to_matrix<Real>(z.means);
  Matrix<Real> moments = cross(view(scores), view(scores), weights.data());
  const Matrix<Real> complete = outer(z.complete_root, z.complete_root);
  add_scaled(moments, sum_entries(weights), complete);
  for (Index i = 0; i < scores.rows(); ++i) {
    if (!z.is_complete(i)) {
      add_scaled(moments, weights(i), plus_scaled(outer(z.root(i), z.root(i)), -1, complete));
    }
  }
  communicator.sum(moments);
  const Real total = communicator.total(sum_entries(weights));
  const Spectrum<Real> spectrum = symmetric_eigen(moments);
  const Matrix<Real> solved =
      product(scores, compose(spectrum.vectors, compute_reciprocals(spectrum.values)));
  const Vector<Real> quadratic_forms = dot_rows(scores, solved);
  Matrix<Real> influences = product(solved, complete);
  for (Index i = 0; i < scores.rows(); ++i) {
    if (!z.is_complete(i)) {
      assign(writable(influences).row_vector(i),
             multiply_vector(outer(z.root(i), z.root(i)), to_vector(view(solved).row_vector(i))));
    }
  }
  const Vector<Real> sizes = generate_vector(scores.rows(), [&](Index i) {
    const Real leverage = removed(i) * (quadratic_forms(i) + 1 / total);
    return removed(i) * z.extras(i, 0) / (1 - std::min(leverage, max_leverage));
  });
  return plus_scaled(std::move(scores), -1, multiply_entries(std::move(influences), sizes));
}

/// The posteriors of the local rows. Their extras are the squared distance, then the `outside`
/// columns less their means. The same pass adds the rows to `ranges`.
template <class Scalar>
Posteriors<Scalar> score_rows(Dataset<Scalar>& data, const FactorModel<Scalar>& factors,
                              const std::vector<Index>& outside, ColumnRanges<Scalar>& ranges) {
  const FactorState<Scalar>& state = *Access::state(factors);
  return posteriors_of(
      state, data.next_pass(), 1 + count(outside),
      [&](const Block<Scalar>& panel, const Matrix<Scalar>& scores, View<Scalar> out) {
        ranges.add(panel);
        add_squared_distances(state, panel, scores, out.middle_cols(0, 1));
        copy_centred(panel, state.mean, outside, out.middle_cols(1, count(outside)));
      });
}

/// `TrainingSet::variance_factors` for the rows of all processes.
template <class Scalar, class Real>
Matrix<Real> stack_variance_factors(const Posteriors<Scalar>& z,
                                    const Communicator<Real>& communicator) {
  const Index n = z.means.rows();
  const Index size = z.complete_root.size();
  if (!communicator.any(sum_over(n, [&](Index i) { return !z.is_complete(i); }) > 0)) {
    return to_matrix(View<const Real>{z.complete_root.data(), size, 1});
  }
  const Matrix<Real> all = communicator.stack(
      generate_matrix(n, size, [&](Index i, Index entry) { return z.root(i).data()[entry]; }));
  return to_matrix(view(all).transposed());
}

/// All rows of all processes, as yet without outcomes. `influence` is the number of rows that share
/// each one's noise, times the fraction of the factors' training rows that these are.
template <class Scalar, class Real = Wide<Scalar>>
TrainingSet<Real> collect_all_rows(Dataset<Scalar>& data, const FactorModel<Scalar>& factors,
                                   const Posteriors<Scalar>& z, const RepeatedRows<Real>& repeats,
                                   Scores kind, Real influence) {
  const Communicator<Real>& communicator = data.communicator();
  const Index n = z.means.rows();
  const Index d = z.means.cols();
  const Vector<Real> weights = generate_vector(n, [&](Index i) { return data.weight(i); });
  Matrix<Real> scores;
  if (kind == Scores::wlse) {
    scores = to_matrix<Real>(scores_of(*Access::state(factors), data.next_pass(), Score::wlse));
  } else if (influence > 0) {
    // One occurrence of a design's cell is held out at a time.
    const Vector<Real> removed = generate_vector(n, [&](Index i) {
      return influence * (repeats.is_design ? std::min(weights(i), Real(1)) : weights(i));
    });
    scores = compute_held_out_scores(z, weights, removed, communicator);
  } else {
    scores = to_matrix<Real>(z.means);
  }
  const Matrix<Real> extras = communicator.stack(to_matrix<Real>(z.extras));
  const Index regressors = count(data.options().regressors);
  TrainingSet<Real> all{
      make_indices(extras.rows()),
      d,
      side_by_side(communicator.stack(std::move(scores)), view(extras).middle_cols(1, regressors)),
      {},
      {},
      data.options().offset ? to_vector(view(extras).col(1 + regressors))
                            : make_zeros<Real>(extras.rows()),
      {},
      to_vector(communicator.stack(to_matrix(weights))),
      {}};
  all.set_variance_factors(kind == Scores::wlse ? make_zeros<Real>(d * d, 1)
                                                : stack_variance_factors(z, communicator));
  if (repeats.repeat_count > 0) {
    all.design = select_rows(all.design, repeats.originals);
  }
  return all;
}

}  // namespace lfm::detail
