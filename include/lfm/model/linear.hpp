#pragma once

#include <lfm/detail/core/checks.hpp>
#include <lfm/detail/core/linalg/operations.hpp>

namespace lfm {

/// A natural parameter: any callable that takes the d factors and returns eta. Batches call it
/// from several threads at once.
template <class N, class Scalar>
concept NaturalParameter =
    std::copy_constructible<N> && requires(const N& natural, const Vector<Scalar>& z) {
      { natural(z) } -> std::convertible_to<Scalar>;
    };

/// The natural parameter eta = intercept + alpha'z.
template <std::floating_point Scalar>
class Linear {
 public:
  /// Takes one coefficient for each factor.
  explicit Linear(Vector<Scalar> alpha, Scalar intercept = 0)
      : alpha_(std::move(alpha)), intercept_(intercept) {
    detail::check_finite("Linear", "alpha", detail::view(alpha_));
    detail::check_finite("Linear", "intercept", intercept_);
  }

  /// The coefficients of the factors.
  [[nodiscard]] const Vector<Scalar>& alpha() const { return alpha_; }
  /// eta at z = 0.
  [[nodiscard]] Scalar intercept() const { return intercept_; }
  /// d.
  [[nodiscard]] Index factor_count() const { return alpha_.size(); }
  /// The least L with |eta(a) - eta(b)| <= L |a - b|.
  [[nodiscard]] Scalar lipschitz_bound() const { return std::sqrt(detail::sum_squares(alpha_)); }

  /// eta at `z`.
  [[nodiscard]] Scalar operator()(const Vector<Scalar>& z) const {
    detail::check_size("Linear", "z", z.size(), "entries", alpha_.size(), "factor");
    return intercept_ + detail::dot(alpha_, z);
  }

 private:
  Vector<Scalar> alpha_;
  Scalar intercept_;
};

/// Takes the number type from alpha.
template <detail::EigenObject Alpha, class... Intercept>
Linear(const Alpha&, Intercept...) -> Linear<typename Alpha::Scalar>;

}  // namespace lfm
