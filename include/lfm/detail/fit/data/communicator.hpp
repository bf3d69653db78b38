#pragma once

#include <functional>
#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/linalg/operations.hpp>

namespace lfm::detail {

/// The processes among which the rows are divided. The estimator needs only sums over them.
template <class Real>
struct Communicator {
  Index rank = 0;
  Index size = 1;
  std::function<void(Real*, Index)> all_sum{};

  template <class Plain>
  void sum(Plain& values) const {
    if (size > 1) {
      all_sum(values.data(), values.size());
    }
  }

  /// The rows of every member, in the order of their ranks.
  Matrix<Real> stack(Matrix<Real> local) const {
    if (size == 1) {
      return local;
    }
    Vector<Real> heights = make_zeros<Real>(size);
    heights(rank) = static_cast<Real>(local.rows());
    sum(heights);
    const auto first_row = static_cast<Index>(sum_entries(view(heights).middle_rows(0, rank)));
    Matrix<Real> all = make_zeros<Real>(static_cast<Index>(sum_entries(heights)), local.cols());
    assign(writable(all).middle_rows(first_row, local.rows()), local);
    sum(all);
    return all;
  }

  Real total(Real local) const {
    if (size > 1) {
      all_sum(&local, 1);
    }
    return local;
  }

  bool any(bool local) const { return total(local ? 1 : 0) > 0; }

  /// The total over the lower ranks.
  Index before(Index local) const {
    Vector<Real> counts = make_zeros<Real>(size);
    counts(rank) = static_cast<Real>(local);
    sum(counts);
    return static_cast<Index>(sum_entries(view(counts).middle_rows(0, rank)));
  }

  /// Throws on every member unless all give the same `settings`.
  void require_same(std::string_view function_name,
                    const std::vector<std::pair<std::string_view, double>>& settings) const {
    Matrix<Real> local = make_zeros<Real>(1, count(settings));
    for (Index i = 0; const auto& setting : settings) {
      local(0, i++) = setting.second;
    }
    const Matrix<Real> all = stack(local);
    for (Index i = 0; const auto& setting : settings) {
      for (Index other = 1; other < size; ++other) {
        if (all(other, i) != all(0, i)) {
          invalid(function_name, "the ranks disagree about ", setting.first, ": rank 0 has ",
                  all(0, i), " and rank ", other, " has ", all(other, i));
        }
      }
      ++i;
    }
  }
};

}  // namespace lfm::detail
