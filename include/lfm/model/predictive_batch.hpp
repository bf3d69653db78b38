#pragma once

#include <lfm/detail/core/linalg/parallel.hpp>
#include <lfm/detail/core/rows/inputs.hpp>
#include <lfm/model/predictive.hpp>

namespace lfm {

/// The distributions of many rows. Each is built when it is asked for, so a batch holds only a few
/// numbers a row.
template <OutcomeFamily F>
class PredictiveBatch {
 public:
  /// The number type.
  using Scalar = typename F::Scalar;

  /// `make(i)` builds row i's distribution, in about `cost` multiplications.
  PredictiveBatch(Index size, Index cost, std::function<Predictive<F>(Index)> make)
      : size_(size), cost_(cost), make_(std::move(make)) {}

  /// The number of rows.
  [[nodiscard]] Index size() const { return size_; }

  /// The distribution of one row.
  [[nodiscard]] Predictive<F> operator[](Index row) const {
    if (row < 0 || row >= size_) {
      detail::invalid("PredictiveBatch", "row is ", row, " but the batch has ", size_, " rows");
    }
    return make_(row);
  }

  /// Calls `visit(row, distribution)` for every row, on all threads.
  template <class Visit>
  void for_each(const Visit& visit) const {
    detail::parallel_each(size_, cost_, [&](Index row) { visit(row, make_(row)); });
  }

  /// `f(distribution)` for every row.
  template <class G>
  [[nodiscard]] Vector<Scalar> map(const G& f) const {
    Vector<Scalar> results(size_);
    for_each([&](Index row, const Predictive<F>& y) { results(row) = f(y); });
    return results;
  }

  /// E y for every row.
  [[nodiscard]] Vector<Scalar> mean() const {
    return map([](const Predictive<F>& y) { return y.mean(); });
  }
  /// Var y for every row.
  [[nodiscard]] Vector<Scalar> variance() const {
    return map([](const Predictive<F>& y) { return y.variance(); });
  }
  /// P(y <= t) for every row.
  [[nodiscard]] Vector<Scalar> cdf(Scalar t) const {
    return map([t](const Predictive<F>& y) { return y.cdf(t); });
  }
  /// The p-quantile of every row.
  [[nodiscard]] Vector<Scalar> quantile(Scalar p) const {
    return map([p](const Predictive<F>& y) { return y.quantile(p); });
  }

 private:
  Index size_;
  Index cost_;
  std::function<Predictive<F>(Index)> make_;
};

/// What `predictive` and `plug_in` return for `X`: one distribution, or a batch.
template <OutcomeFamily F, class X>
using PredictiveOf =
    std::conditional_t<Observation<X, typename F::Scalar>, Predictive<F>, PredictiveBatch<F>>;

}  // namespace lfm
