#pragma once

// What src/decompositions.cpp compiles once for lfm::compiled.

#include <lfm/compiled/products.hpp>
#include <lfm/detail/core/linalg/least_squares.hpp>
#include <lfm/detail/core/numerics/cubature.hpp>

#define LFM_DECOMPOSITIONS(kind)                                                         \
  kind Spectrum<double> symmetric_eigen(const Matrix<double>&);                          \
  kind class Tridiagonalisation<double>;                                                 \
  kind Spectrum<double> orthogonalise(View<double>);                                     \
  kind Spectrum<double> orthogonalise(View<float>);                                      \
  kind Matrix<double> inverse_root(const Matrix<double>&, const Vector<double>&, Index); \
  kind Matrix<double> nearest_rotation(Matrix<double>);                                  \
  kind class LeastSquares<double>;                                                       \
  kind Cubature<double> quasi_random_rule(Index, Index, Random&);                        \
  kind std::vector<Cubature<double>> cubature_ladder(Index, Index, LadderShape);

namespace lfm::detail {

LFM_DECOMPOSITIONS(extern template)

}  // namespace lfm::detail
