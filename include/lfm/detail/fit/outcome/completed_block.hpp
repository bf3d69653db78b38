#pragma once

#include <lfm/detail/core/rows/block.hpp>
#include <lfm/detail/model/scoring.hpp>

namespace lfm::detail {

/// A block of X less the model's means, with each missing value replaced by its expectation.
template <class Scalar>
struct CompletedBlock {
  using Real = Wide<Scalar>;

  Real impute(Index row, Index j) const {
    const View<const Scalar> loadings = view(model.loadings);
    const View<const Scalar> scores = view(local_scores);
    return sum_over(loadings.cols, [&](Index c) {
      return Real{loadings(j, c)} * scores(block.first_row() + row, c);
    });
  }

  Real operator()(Index row, Index j) const {
    const Real value = block(row, j);
    return std::isnan(value) ? impute(row, j) : value - view(model.mean)[j];
  }

  /// out = the entries in `rows` and `columns`.
  void copy(std::span<const Index> rows, const std::vector<Index>& columns, View<Real> out) const {
    parallel_each(out.cols, 16 * out.rows, [&](Index c) {
      const Index j = columns[static_cast<std::size_t>(c)];
      for (Index r = 0; const Index i : rows) {
        out(r++, c) = (*this)(i, j);
      }
    });
  }

  const Block<Scalar>& block;
  const FactorState<Scalar>& model;
  const Matrix<Scalar>& local_scores;
};

/// Some of a pass's rows that lie in one block.
struct BlockRows {
  /// `rows` ascend, and the block starts at row `start` of them all.
  BlockRows(const std::vector<Index>& rows, Index start, Index height)
      : offset(static_cast<Index>(std::ranges::lower_bound(rows, start) - rows.begin())),
        indices(rows.begin() + offset, std::ranges::lower_bound(rows, start + height)) {
    for (Index& index : indices) {
      index -= start;
    }
  }

  Index offset;                ///< Of the first of them in `rows`.
  std::vector<Index> indices;  ///< Within the block.
};

}  // namespace lfm::detail
