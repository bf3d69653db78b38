#pragma once

#include <lfm/detail/fit/data/covariates.hpp>

// One pass over X that serves several tasks, each with its own rows.
namespace lfm::detail {

/// The rows that are in any of the ascending `lists`, ascending and each once.
inline std::vector<Index> unite_rows(const std::vector<const std::vector<Index>*>& lists) {
  std::vector<char> is_listed;
  const std::vector<Index>* previous = nullptr;
  for (const std::vector<Index>* list : lists) {
    if (list != std::exchange(previous, list)) {
      is_listed.resize(std::max(is_listed.size(), static_cast<std::size_t>(list->back() + 1)));
      for (const Index row : *list) {
        is_listed[static_cast<std::size_t>(row)] = 1;
      }
    }
  }
  std::vector<Index> rows;
  for (Index row = 0; row < count(is_listed); ++row) {
    if (is_listed[static_cast<std::size_t>(row)] != 0) {
      rows.push_back(row);
    }
  }
  return rows;
}

/// The index in `all` of each of `rows`. Both ascend.
inline std::vector<Index> locate_rows(const std::vector<Index>& all, std::vector<Index> rows) {
  for (Index index = 0; Index& row : rows) {
    while (all[static_cast<std::size_t>(index)] < row) {
      ++index;
    }
    row = index;
  }
  return rows;
}

/// One column of the arguments of `CovariateMatrix::multiply`.
template <class Real>
struct ProductRequest {
  const std::vector<Index>* rows;
  Vector<Real> v{};
  Vector<Real> shift{};
  Vector<Real> weights{};
};

template <class Real>
struct ProductResult {
  Vector<Real> forward;
  Vector<Real> backward;
};

/// The products of all `requests`, side by side in one pass. If one has `v` or `weights`, all do.
template <class Real>
std::vector<ProductResult<Real>> multiply_together(const CovariateMatrix<Real>& x,
                                                   std::vector<ProductRequest<Real>> requests) {
  if (requests.empty()) {
    return {};
  }
  std::vector<const std::vector<Index>*> lists;
  lists.reserve(requests.size());
  for (const ProductRequest<Real>& request : requests) {
    lists.push_back(request.rows);
  }
  const std::vector<Index> rows = unite_rows(lists);
  const Index k = requests.front().v.size();
  const bool has_backward = requests.front().weights.size() > 0;
  Matrix<Real> v = make_zeros<Real>(k, k > 0 ? count(requests) : 0);
  Matrix<Real> shift = make_zeros<Real>(count(rows), has_backward ? count(requests) : 0);
  Matrix<Real> weights = shift;
  for (Index c = 0; ProductRequest<Real>& request : requests) {
    if (k > 0) {
      assign(writable(v).col(c), request.v);
    }
    // A row that is listed several times gets its total weight, and its weighted mean shift.
    for (Index r = 0;
         const Index i : locate_rows(rows, has_backward ? *request.rows : std::vector<Index>())) {
      const Real weight = view(request.weights)[r];
      const Real total = writable(weights)(i, c) += weight;
      Real& mean = writable(shift)(i, c);
      mean += total > 0 ? weight / total * (view(request.shift)[r] - mean) : 0;
      ++r;
    }
    request = {request.rows};
    ++c;
  }
  const Products<Real> products = x.multiply(rows, v, shift, weights);
  v = shift = weights = Matrix<Real>();
  std::vector<ProductResult<Real>> results;
  results.reserve(requests.size());
  for (const ProductRequest<Real>& request : requests) {
    const Index c = count(results);
    results.push_back(
        {select_entries(view(products.forward).col(c), locate_rows(rows, *request.rows)),
         has_backward ? to_vector(view(products.backward).col(c)) : Vector<Real>()});
  }
  return results;
}

}  // namespace lfm::detail
