#pragma once

#include <algorithm>
#include <array>
#include <lfm/detail/core/linalg/decompositions.hpp>

// Anderson acceleration of an iteration x <- g(x) (Walker and Ni 2011): the next point is
// sum c_i g(x_i), for the c that sums to 1 and minimises |sum c_i (g(x_i) - x_i)|.
namespace lfm::detail {

template <class Real>
class Anderson {
 public:
  void clear() { history_size_ = 0; }

  /// Records that the column `from` was mapped to `to`, and replaces `to` by its combination with
  /// up to `max_depth` earlier iterates, if that is finite.
  void extrapolate(View<const Real> from, View<Real> to) {
    // A difference that adds less than this fraction of its squared length is dropped.
    constexpr Real rank_tolerance = Real(1e-8);
    if (history_[0].result.size() != to.rows) {
      clear();
    }
    Iterate current{plus_scaled(to_vector(to), -1, from), to_vector(to)};
    auto differences = large_matrix<Matrix<Real>>(to.rows, history_size_);
    for (Index i = 0; i < history_size_; ++i) {
      assign(writable(differences).col(i), current.step);
      add_scaled(writable(differences).col(i), -1, get_iterate(i).step);
    }
    const Matrix<Real> gram = cross(differences, differences);
    const Matrix<Real> basis = inverse_root<Real>(
        gram, generate_vector(history_size_, [&](Index i) { return rank_tolerance * gram(i, i); }));
    const Matrix<Real> coefficients =
        product(basis, cross(basis, cross(view(differences), view(current.step))));
    for (Index i = 0; i < history_size_; ++i) {
      add_scaled(to, -coefficients(i, 0), plus_scaled(current.result, -1, get_iterate(i).result));
    }
    if (!all_finite(to.read_only())) {
      assign(to, current.result);
    }
    for (Index i = max_depth - 1; i > 0; --i) {
      get_iterate(i) = std::move(get_iterate(i - 1));
    }
    history_[0] = std::move(current);
    history_size_ = std::min(history_size_ + 1, max_depth);
  }

 private:
  static constexpr Index max_depth = 6;

  struct Iterate {
    Vector<Real> step;    ///< g(x) - x.
    Vector<Real> result;  ///< g(x).
  };

  Iterate& get_iterate(Index age) { return history_[static_cast<std::size_t>(age)]; }

  std::array<Iterate, max_depth> history_;  // The newest is first.
  Index history_size_ = 0;
};

}  // namespace lfm::detail
