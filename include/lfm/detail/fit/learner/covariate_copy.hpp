#pragma once

#include <lfm/detail/fit/learner/shared_pass.hpp>

namespace lfm::detail {

/// A dense copy of some rows of a small X, on which a pass costs no reading or imputation.
template <class Real>
class CovariateCopy final : public CovariateMatrix<Real> {
 public:
  CovariateCopy(const Covariates<Real>& x, std::vector<Index> rows)
      : rows_(std::move(rows)), values_(x.gather(rows_, make_indices(x.cols()))) {}

  Matrix<Real> gather(const std::vector<Index>& rows,
                      const std::vector<Index>& columns) const override {
    const std::vector<Index> indices = locate_rows(rows_, rows);
    return generate_matrix(count(rows), count(columns),
                           [values = view(values_), row = indices.data(), column = columns.data()](
                               Index i, Index j) { return values(row[i], column[j]); });
  }

  Products<Real> multiply(const std::vector<Index>& rows, const Matrix<Real>& v,
                          const Matrix<Real>& shift, const Matrix<Real>& weights) const override {
    const std::vector<Index> indices = locate_rows(rows_, rows);
    Products<Real> products{v.size() > 0 ? select_rows(product(values_, v), indices)
                                         : make_zeros<Real>(count(rows), weights.cols()),
                            make_zeros<Real>(values_.cols(), weights.cols())};
    Matrix<Real> u = make_zeros<Real>(count(rows_), weights.cols());
    for (Index c = 0; c < weights.cols(); ++c) {
      for (Index r = 0; const Index i : indices) {
        writable(u)(i, c) +=
            view(weights)(r, c) * (view(products.forward)(r, c) + view(shift)(r, c));
        ++r;
      }
    }
    multiply_add(Centred<Real, Real>{view(values_).transposed()}, view(u),
                 writable(products.backward));
    return products;
  }

  std::vector<Matrix<Real>> compute_column_grams(
      const std::vector<GramRequest<Real>>& requests) const override {
    std::vector<Matrix<Real>> grams(requests.size());
    const Count cost = count(rows_) * square(Count{count(requests.front().columns)}) / 4;
    parallel_each(count(requests), cost, [&](Index index) {
      const GramRequest<Real>& request = requests[static_cast<std::size_t>(index)];
      std::vector<Index> rows;
      std::vector<Real> weights;
      for (Index r = 0; const Index row : *request.rows) {
        if (const Real weight = request.weights(r++); weight > 0) {
          rows.push_back(row);
          weights.push_back(weight);
        }
      }
      const Matrix<Real> values = gather(rows, request.columns);
      grams[static_cast<std::size_t>(index)] = cross(view(values), view(values), weights.data());
    });
    return grams;
  }

 private:
  std::vector<Index> rows_;
  Matrix<Real> values_;
};

}  // namespace lfm::detail
