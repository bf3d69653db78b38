// The peer for one row: Eigen's own product, built for this processor, with no centring and no
// check.
#include <Eigen/Core>
#include <chrono>

namespace {

template <class Scalar>
double best_seconds(Eigen::Index k, Eigen::Index d, Eigen::Index repeats) {
  using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
  const Matrix weights = Matrix::Random(k, d);
  const Matrix transposed = weights.transpose();
  const Vector row = Vector::Random(k);
  Vector out(d);
  const auto seconds = [&](const auto& left) {
    const auto start = std::chrono::steady_clock::now();
    for (Eigen::Index i = 0; i < repeats; ++i) {
      out.noalias() = left * row;
      asm volatile("" : : "r"(out.data()) : "memory");
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  return std::min(seconds(weights.transpose()), seconds(transposed));
}

}  // namespace

/// The seconds that the products take, in the better of the two storage orders.
extern "C" [[gnu::visibility("default")]] double one_row_seconds(Eigen::Index k, Eigen::Index d,
                                                                 Eigen::Index item_size,
                                                                 Eigen::Index repeats) {
  return item_size == sizeof(float) ? best_seconds<float>(k, d, repeats)
                                    : best_seconds<double>(k, d, repeats);
}
