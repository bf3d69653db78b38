#pragma once

#include <lfm/detail/core/linalg/ordering.hpp>
#include <lfm/detail/fit/data/fold_assignment.hpp>
#include <lfm/detail/fit/data/row_groups.hpp>
#include <lfm/detail/fit/data/training_set.hpp>
#include <map>

// Decides what counts as one observation of an outcome, so that repeating a row and giving its
// frequency lead to the same training set. Copies are merged, and their total weight is limited to
// the number of distinct rows. The independent occurrences of a design's cell are kept apart.
namespace lfm::detail {

template <class Real>
struct TrainingRows {
  std::vector<Index> rows;  ///< In X, ascending. One with a frequency may be listed several times.
  std::vector<Real> weights;
  std::vector<Index> positions;  ///< Of each row of X, or its original, in `rows`; -1 if unused.
  HeldOut held_out;
};

/// One entry for each distinct pair of covariates and outcome among the `candidates`.
template <class Real>
TrainingRows<Real> merge_copies(const std::vector<Index>& candidates, const Vector<Real>& outcome,
                                const RepeatedRows<Real>& repeats) {
  TrainingRows<Real> result{{}, {}, std::vector<Index>(repeats.originals.size(), -1), {}};
  std::map<std::pair<Index, Real>, Index> positions;
  Real total = 0;
  for (const Index i : candidates) {
    const Index position =
        repeats.repeat_count == 0
            ? count(result.rows)
            : positions.try_emplace({repeats.original(i), outcome(i)}, count(result.rows))
                  .first->second;
    if (position == count(result.rows)) {
      result.rows.push_back(i);
      result.weights.push_back(0);
    }
    result.weights[static_cast<std::size_t>(position)] += repeats.weights(i);
    result.positions[static_cast<std::size_t>(i)] = position;
    total += repeats.weights(i);
  }
  if (repeats.repeat_count > 0 || repeats.has_frequencies) {
    for (Real& weight : result.weights) {
      weight *= std::min(static_cast<Real>(result.rows.size()) / total, Real(1));
    }
  }
  return result;
}

/// One entry for each occurrence of the `candidates`, so that one is held out at a time. Beyond
/// `max_entries`, an entry stands for several.
template <class Real>
TrainingRows<Real> expand_frequencies(const std::vector<Index>& candidates,
                                      const RepeatedRows<Real>& repeats) {
  constexpr Real max_entries = 1 << 14;
  TrainingRows<Real> result{{}, {}, std::vector<Index>(repeats.originals.size(), -1), {}};
  const Real fraction = std::min(max_entries / sum_entries(repeats.frequencies), Real(1));
  for (const Index i : candidates) {
    const Real entries = std::max(std::floor(fraction * repeats.frequencies(i)), Real(1));
    result.positions[static_cast<std::size_t>(i)] = count(result.rows);
    result.rows.insert(result.rows.end(), static_cast<std::size_t>(entries), i);
    result.weights.resize(result.rows.size(), repeats.weights(i) / entries);
  }
  return result;
}

/// Whether the `rows` share their outcomes so often that equal ones can be chance.
template <class Real>
bool has_few_values(const std::vector<Index>& rows, const Vector<Real>& outcome) {
  const Vector<Real> values = select_entries(outcome, rows);
  const std::vector<Index> order = compute_stable_order(view(values));
  Index distinct_count = 0;
  for (Index first = 0; first < count(order);
       first = find_end_of_ties(view(values), order, first)) {
    ++distinct_count;
  }
  return 2 * distinct_count <= count(rows);
}

/// Folds that are balanced in the `outcome`, and in the rows' `distances` from the mean of X.
/// Those also order the classes, so that neither the order of the rows nor the class labels matter.
/// Many rows balance a continuous outcome anyway; several then share their folds and Gram matrices.
template <class Real>
std::vector<Index> assign_training_folds(const std::vector<Index>& labels,
                                         const Vector<Real>& outcome, OutcomeScale scale,
                                         const Vector<Real>& distances) {
  constexpr Index max_stratified_rows = 2048;
  std::vector<double> strata(outcome.data(), outcome.data() + outcome.size());
  if (scale == OutcomeScale::continuous && outcome.size() > max_stratified_rows) {
    strata.clear();
  } else if (scale == OutcomeScale::classes) {
    Numbering number;
    for (const Index i : compute_stable_order(view(distances))) {
      strata[static_cast<std::size_t>(i)] =
          static_cast<double>(number(static_cast<Index>(outcome(i))));
    }
  }
  return assign_groups_to_folds(labels, std::move(strata), HeldOut::fold_count,
                                {distances.data(), distances.data() + distances.size()});
}

/// The training rows among the ascending `candidates`, with their groups and folds. `outcome` and
/// `distances` have an entry for each row of X.
template <class Real>
TrainingRows<Real> select_training_rows(const std::vector<Index>& candidates,
                                        const Vector<Real>& outcome, OutcomeScale scale,
                                        const RowGroups<Real>& groups,
                                        const Vector<Real>& distances) {
  const RepeatedRows<Real>& repeats = groups.repeats;
  TrainingRows<Real> result = merge_copies(candidates, outcome, repeats);
  // Even in a design, a measurement that recurs exactly is a copy.
  if (repeats.is_design &&
      (scale != OutcomeScale::continuous || has_few_values(result.rows, outcome))) {
    result = expand_frequencies(candidates, repeats);
  }
  std::vector<Index> labels;
  std::vector<Index> originals;
  for (const Index i : result.rows) {
    labels.push_back(groups.labels[static_cast<std::size_t>(i)]);
    originals.push_back(repeats.active_originals[static_cast<std::size_t>(i)]);
  }
  Index repeat_count = repeats.is_design ? 0 : count(originals) - count_distinct(originals);
  // Holding out one of a very few groups would say little, and leave little to fit.
  if (count_distinct(labels) < HeldOut::fold_count && !repeats.is_design) {
    labels = originals;
  }
  if (count_distinct(labels) < HeldOut::fold_count ||
      (repeats.is_design && !groups.has_user_labels)) {
    labels = make_indices(count(labels));
    repeat_count = 0;
  }
  result.held_out =
      HeldOut(labels,
              assign_training_folds<Real>(labels, select_entries(outcome, result.rows), scale,
                                          select_entries(distances, result.rows)),
              repeat_count, groups.independence);
  return result;
}

}  // namespace lfm::detail
