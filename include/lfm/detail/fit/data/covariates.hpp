#pragma once

#include <lfm/detail/core/linalg/tall.hpp>

namespace lfm::detail {

template <class Real>
struct Products {
  Matrix<Real> forward;   ///< X V.
  Matrix<Real> backward;  ///< X'(weights o (X V + shift)), with an entrywise product.
};

/// Asks for X' diag(weights) X on some rows and columns.
template <class Real>
struct GramRequest {
  const std::vector<Index>* rows;
  Vector<Real> weights;
  std::vector<Index> columns;
};

/// X as the learners of direct effects see it: centred, with each missing value replaced by its
/// expectation given the rest of its row, as in the model's own predictions. A call is one pass.
/// Matrices have a row for each of the ascending `rows`, or for each of the k columns.
template <class Real>
class CovariateMatrix {
 public:
  CovariateMatrix() = default;
  CovariateMatrix(const CovariateMatrix&) = delete;
  CovariateMatrix(CovariateMatrix&&) = delete;
  CovariateMatrix& operator=(const CovariateMatrix&) = delete;
  CovariateMatrix& operator=(CovariateMatrix&&) = delete;
  virtual ~CovariateMatrix() = default;

  virtual Matrix<Real> gather(const std::vector<Index>& rows,
                              const std::vector<Index>& columns) const = 0;
  /// An empty `v` stands for zero, and empty `weights` ask for the first product alone.
  virtual Products<Real> multiply(const std::vector<Index>& rows, const Matrix<Real>& v,
                                  const Matrix<Real>& shift, const Matrix<Real>& weights) const = 0;
  virtual std::vector<Matrix<Real>> compute_column_grams(
      const std::vector<GramRequest<Real>>& requests) const = 0;

  /// X diag(s) X' for each column s of `column_weights`, up to a shift of each column of X. It
  /// takes at most 16 passes, which each copy some columns.
  virtual std::vector<Matrix<Real>> compute_row_grams(const std::vector<Index>& rows,
                                                      const Matrix<Real>& column_weights) const {
    constexpr Index max_passes = 16;
    constexpr Index min_copied_entries = 1 << 20;
    const Index n = count(rows);
    const Index k = column_weights.rows();
    const Index width = std::max(min_copied_entries / n, k / max_passes) + 1;
    std::vector<Matrix<Real>> grams(static_cast<std::size_t>(column_weights.cols()),
                                    make_zeros<Real>(n, n));
    for (Index first = 0; first < k; first += width) {
      std::vector<Index> columns = make_indices(std::min(width, k - first));
      for (Index& j : columns) {
        j += first;
      }
      const Matrix<Real> copy = gather(rows, columns);
      const View<const Real> transposed = view(copy).transposed();
      parallel_each(count(grams), Count{n} * n * width, [&](Index c) {
        add_scaled(grams[static_cast<std::size_t>(c)], 1,
                   cross(transposed, transposed, &column_weights(first, c)));
      });
    }
    return grams;
  }
};

/// Up to `max_count` of the `candidates`, those whose `sizes` are largest, in descending order.
template <class Real>
std::vector<Index> select_largest(const Vector<Real>& sizes, std::vector<Index> candidates,
                                  Index max_count) {
  const Index size = std::min(max_count, count(candidates));
  std::partial_sort(candidates.begin(), candidates.begin() + size, candidates.end(),
                    [values = sizes.data()](Index a, Index b) {
                      return values[a] > values[b] || (values[a] == values[b] && a < b);
                    });
  candidates.resize(static_cast<std::size_t>(size));
  return candidates;
}

/// That matrix, with what the factor model says of its columns.
template <class Real>
class Covariates : public CovariateMatrix<Real> {
 public:
  /// Var(gamma'x | x) for each row, with no pass if they are complete.
  virtual Vector<Real> compute_index_variances(const std::vector<Index>& rows,
                                               const Vector<Real>& gamma) const = 0;
  /// The k coefficients of alpha'E[z|x], with no pass. An empty `alpha` stands for zero.
  virtual Vector<Real> expand_factor_coefficients(View<const Real> alpha) const = 0;
  /// Of each active column's observed values.
  virtual Vector<Real> compute_kurtoses() const = 0;

  Index cols() const { return sd.size(); }

  Index factors = 0;
  std::vector<Index> active;   ///< The columns that may have a penalised effect.
  std::vector<Index> outside;  ///< The regressors, then the offset if there is one.
  Vector<Real> sd;             ///< Of all k.
  Vector<Real> noise_sd;
};

}  // namespace lfm::detail
