// The fits that race.py times. Each returns a number to check against the peer's.
#include <fcntl.h>
#include <unistd.h>

#include "arrays.hpp"

namespace {

std::optional<lfm::Index>& starts() {
  static std::optional<lfm::Index> number;
  return number;
}

auto& network() {
  static std::optional<lfm::Model<lfm::Gaussian<double>, lfm::Network<double>>> model;
  return model;
}

}  // namespace

extern "C" {

/// The number of starts in later fits, or the default if it is 0.
double set_starts(lfm::Index number) {
  starts() = number == 0 ? std::nullopt : std::optional(number);
  return 0;
}

/// A negative `factors` asks for the default choice.
double fit(Array x, lfm::Index factors, double noise_floor) {
  const auto d = factors < 0 ? std::nullopt : std::optional(factors);
  return x.visit([&](const auto& rows) {
    return lfm::fit_factors(rows, {.factors = d, .noise_floor = noise_floor, .starts = starts()})
        .summary.log_likelihood;
  });
}

/// Fits an open file of doubles through a buffer of 16 MB, and returns the number of passes. With
/// `from_disk` each pass starts by dropping the file from the page cache.
double fit_by_reading(lfm::Index descriptor, lfm::Index k, lfm::Index factors,
                      lfm::Index from_disk) {
  const auto file = static_cast<int>(descriptor);
  const lfm::Index row_bytes = k * lfm::Index{sizeof(double)};
  Eigen::MatrixXd buffer(k, 16000000 / row_bytes);
  const auto size = static_cast<std::size_t>(buffer.cols() * row_bytes);
  const lfm::Chunks<double> source(k, [&](const lfm::BlockVisitor<double>& visit) {
    if (from_disk != 0) {
      posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    }
    for (lfm::Index at = 0, got = 0; (got = pread(file, buffer.data(), size, at)) > 0; at += got) {
      posix_fadvise(file, at + got, got, POSIX_FADV_WILLNEED);  // The disk works during the visit.
      visit(buffer.leftCols(got / row_bytes).transpose());
    }
  });
  return static_cast<double>(lfm::fit_factors(source, {.factors = factors}).summary.passes);
}

double fit_covariance(Array matrix, lfm::Index n, lfm::Index factors, double noise_floor) {
  return lfm::fit_factors(lfm::Covariance<double>(matrix.matrix(), n),
                          {.factors = factors, .noise_floor = noise_floor, .starts = starts()})
      .summary.log_likelihood;
}

double fit_sparse(Array starts, Array columns, Array values, lfm::Index k, lfm::Index factors) {
  const Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> x(
      starts.rows - 1, k, values.rows, static_cast<int*>(starts.data),
      static_cast<int*>(columns.data), static_cast<double*>(values.data));
  return lfm::fit_factors(x, {.factors = factors}).summary.log_likelihood;
}

double fit_network(Array x, Array y, lfm::Index factors) {
  network() =
      lfm::fit<lfm::Gaussian, lfm::Network>(x.matrix(), y.matrix(), {.factors = factors}).model;
  return 0;
}

/// The mean squared error of the last network.
double test_network(Array x, Array y) {
  return (network().value().outcome_mean(x.matrix()) - y.matrix()).squaredNorm() /
         static_cast<double>(x.rows);
}
}
