#pragma once

#include <lfm/detail/core/linalg/decompositions.hpp>
#include <lfm/detail/core/numerics/random.hpp>
#include <lfm/detail/core/numerics/special.hpp>

// Rules for expectations over a standard normal vector.
namespace lfm::detail {

template <class Real>
struct Cubature {
  Matrix<Real> nodes;  ///< One a row.
  Vector<Real> weights;
};

/// The trapezoid rule on a lattice, cut off at a ball. The lattice is rotated at random,
/// so that no kink runs along its planes and its errors cancel instead of adding up.
template <class Real>
Cubature<Real> lattice_rule(Index dimension, Real step, Real radius, Random& random) {
  const auto side = static_cast<Index>(2 * radius / step) + 2;
  Vector<Real> shift(dimension);
  Index total = 1;
  for (Index axis = 0; axis < dimension; ++axis) {
    shift(axis) = -radius - step * static_cast<Real>(random.uniform());
    total *= side;
  }
  Cubature<Real> rule{Matrix<Real>(total, dimension), Vector<Real>(total)};
  Index retained = 0;
  for (Index point = 0; point < total; ++point) {
    for (Index axis = 0, rest = point; axis < dimension; ++axis, rest /= side) {
      rule.nodes(retained, axis) = shift(axis) + step * static_cast<Real>(rest % side);
    }
    const Real squared_length = sum_squares(view(rule.nodes).row_vector(retained));
    if (squared_length <= radius * radius) {
      rule.weights(retained++) = std::exp(-squared_length / 2);
    }
  }
  const Matrix<Real> rotation = nearest_rotation(normal_matrix<Real>(dimension, dimension, random));
  rule.nodes = product(view(rule.nodes).middle_rows(0, retained), view(rotation));
  rule.weights = to_vector(view(rule.weights).middle_rows(0, retained));
  scale_entries(rule.weights, 1 / sum_entries(rule.weights));
  return rule;
}

/// A symmetric rule, rescaled to have exactly the identity as its covariance.
template <class Real>
Cubature<Real> standardise_rule(Cubature<Real> rule) {
  const Spectrum<Real> spectrum =
      symmetric_eigen<Real>(cross(view(rule.nodes), view(rule.nodes), rule.weights.data()));
  rule.nodes =
      product(rule.nodes,
              compose<Real>(spectrum.vectors, compute_reciprocals(compute_sqrt(spectrum.values))));
  return rule;
}

/// A randomly shifted and folded Korobov lattice of at least `points` points. Its second half is
/// the mirror image of its first.
template <class Real>
Cubature<Real> quasi_random_rule(Index dimension, Index points, Random& random) {
  constexpr Index multiplier = 17797;
  const auto half = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(points)) / 2);
  Matrix<Real> nodes(2 * half, dimension);
  Count stride = 1;
  for (Index axis = 0; axis < dimension; ++axis, stride = stride * multiplier % (2 * half)) {
    const double shift = random.uniform();
    for (Index i = 0; i < half; ++i) {
      const double u = shift + static_cast<double>(i * stride) / static_cast<double>(2 * half);
      const double folded = std::clamp(std::abs(2 * (u - std::floor(u)) - 1), 1e-12, 1 - 1e-12);
      nodes(i, axis) = static_cast<Real>(normal_quantile(folded));
      nodes(half + i, axis) = -nodes(i, axis);
    }
  }

  return standardise_rule<Real>(
      {std::move(nodes), make_constant<Real>(2 * half, 1 / static_cast<Real>(2 * half))});
}

/// The same points from a wider normal, weighted back. An integrand that grows like e^z then fades
/// towards the lattice's edges, where a few points would dominate it. Bounded ones do better
/// without.
template <class Real>
Cubature<Real> widen_rule(Cubature<Real> rule) {
  const Real variance = 1 + 6 / static_cast<Real>(rule.nodes.cols());
  const Vector<Real> squares = dot_rows(rule.nodes, rule.nodes);
  const Real mean_square = sum_entries(squares) / static_cast<Real>(squares.size());
  rule.weights = generate_vector(squares.size(), [&](Index i) {
    return std::exp((1 - variance) / 2 * (squares(i) - mean_square));
  });
  scale_entries(rule.weights, 1 / sum_entries(rule.weights));
  return standardise_rule(std::move(rule));
}

struct LadderShape {
  bool is_wide = false;    ///< For an integrand that grows like e^z.
  bool is_coarse = false;  ///< Three digits will do, so the lattices start small.
};

/// Independent rules of growing size, up to `max_points` points: lattices to 3 dimensions, and
/// quasi-Monte Carlo above. There are at least three, so that their differences show the error.
template <class Real>
std::vector<Cubature<Real>> cubature_ladder(Index dimension, Index max_points, LadderShape shape) {
  Random random(0, dimension);
  std::vector<Cubature<Real>> rules;
  if (dimension == 0) {
    rules.assign(3, {Matrix<Real>(1, 0), make_constant<Real>(1, 1)});
  } else if (dimension <= 3) {
    const Real growth = std::array<Real, 3>{3, 3, 2}[static_cast<std::size_t>(dimension - 1)];
    for (Real step = Real(shape.is_coarse ? 1.6 : 0.85);;
         step /= std::pow(growth, 1 / static_cast<Real>(dimension))) {
      rules.push_back(lattice_rule<Real>(dimension, step, shape.is_coarse ? 5 : 8, random));
      if (rules.size() >= 3 &&
          growth * static_cast<Real>(rules.back().weights.size()) > static_cast<Real>(max_points)) {
        break;
      }
    }
  } else {
    for (Index points = std::max<Index>(32, 4 * dimension);
         rules.size() < 3 || points <= max_points; points *= 2) {
      Cubature<Real> rule = quasi_random_rule<Real>(dimension, points, random);
      rules.push_back(shape.is_wide ? widen_rule(std::move(rule)) : std::move(rule));
    }
  }
  return rules;
}

}  // namespace lfm::detail
