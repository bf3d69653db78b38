#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <lfm/detail/core/types.hpp>

namespace lfm::detail {

/// SplitMix64's finaliser (Steele, Lea and Flood 2014): a bijection that scrambles every bit.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/// Seeded variates that are the same under every standard library. Each `stream` is independent
/// and costs nothing to start, so rows can be drawn on any thread.
class Random {
 public:
  explicit Random(std::uint64_t seed, Index stream = 0)
      : state_(scramble(scramble(seed + increment) + static_cast<std::uint64_t>(stream))) {}

  std::uint64_t bits() { return scramble(state_ += increment); }

  /// Uniform on the open interval (0, 1).
  double uniform() {
    return (static_cast<double>(static_cast<std::int64_t>(bits() >> 12)) + 0.5) * 0x1p-52;
  }

  Index below(Index bound) {
    return static_cast<Index>(bits() % static_cast<std::uint64_t>(bound));
  }

  /// Standard normal, by Marsaglia and Tsang's ziggurat.
  double normal() {
    const Edges& edge = edges();
    while (true) {
      const std::uint64_t draw = bits();
      const std::size_t layer = draw % layers;
      const double x =
          static_cast<double>(static_cast<std::int64_t>(draw) >> 11) * 0x1p-52 * edge[layer];
      if (std::abs(x) < edge[layer + 1]) {
        return x;
      }
      if (layer == 0) {
        return std::copysign(tail(), x);
      }
      const double low = bell(edge[layer]);
      if (low + uniform() * (bell(edge[layer + 1]) - low) < bell(x)) {
        return x;
      }
    }
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15U;
  static constexpr std::size_t layers = 256;
  static constexpr double tail_start = 3.6541528853610088;
  using Edges = std::array<double, layers + 1>;

  static double bell(double x) { return std::exp(-x * x / 2); }

  static const Edges& edges() {
    static const Edges table = [] {
      constexpr double area = 4.92867323399e-3;
      Edges edge{area / bell(tail_start), tail_start};
      for (std::size_t i = 1; i + 1 < layers; ++i) {
        edge[i + 1] = std::sqrt(-2 * std::log(area / edge[i] + bell(edge[i])));
      }
      return edge;
    }();
    return table;
  }

  double tail() {
    while (true) {
      const double x = -std::log(uniform()) / tail_start;
      if (-2 * std::log(uniform()) > x * x) {
        return tail_start + x;
      }
    }
  }

  std::uint64_t state_;
};

/// A matrix of standard normals.
template <class Real>
Matrix<Real> normal_matrix(Index rows, Index cols, Random& random) {
  Matrix<Real> matrix(rows, cols);
  for (Index i = 0; i < matrix.size(); ++i) {
    matrix.data()[i] = static_cast<Real>(random.normal());
  }
  return matrix;
}

}  // namespace lfm::detail
