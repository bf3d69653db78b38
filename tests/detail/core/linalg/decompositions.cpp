#include <lfm/detail/core/linalg/decompositions.hpp>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEST_CASE(
    "symmetric eigenpairs are orthonormal and reproduce their matrix, at any scale and rank") {
  // The sizes straddle the vector widths and the blocks of 32 reflections.
  for (const Index n : {1, 2, 3, 9, 33, 34, 70}) {
    for (const Index rank : {Index{0}, (n + 1) / 2, n}) {
      CAPTURE(n, rank);
      Random random(1, n + 100 * rank);
      const Matrix<double> factor = normals(n, rank, random);
      const Matrix<double> matrix = detail::outer(factor, factor);
      for (const double scale : {1.0, 1e-200, 1e200}) {
        const auto [values, vectors] = detail::symmetric_eigen<double>(scale * matrix);
        const Matrix<double> rebuilt = detail::compose<double>(vectors, values / scale);
        // Householder reduction is backward stable, with an error of a small multiple of n epsilon.
        CHECK((rebuilt - matrix).norm() <= 1e-13 * matrix.norm());
        CHECK(relative_error(detail::cross(vectors, vectors), Matrix<double>::Identity(n, n)) <
              1e-13);
        CHECK(std::ranges::is_sorted(values, std::greater()));
      }
    }
  }
}

}  // namespace lfm::test
