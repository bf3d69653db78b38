#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>

namespace analyze {

/// The observations that one fit trains on, and those that test it.
struct Split {
  std::vector<std::size_t> training;
  std::vector<std::size_t> test;
  std::vector<std::ptrdiff_t> training_groups;  ///< Empty without --group.
};

/// The rows to divide. Each member has an entry for each of `observations`, or is empty.
struct SplitInput {
  std::vector<std::size_t> observations;
  Eigen::MatrixXd x;
  std::vector<std::ptrdiff_t> groups{};
  Eigen::VectorXd strata{};  ///< Balanced over the folds, unless `by_time` is set.
  bool by_time = false;      ///< Hold out consecutive rows.
};

struct Splits {
  Split primary;  ///< For the model that is saved. With folds, every row trains.
  std::vector<Split> folds;
  std::string description;
};

/// Holds out a quarter of the rows, or each row once in `fold_count` folds. Groups and repeated
/// rows are never divided. Throws if there are too few independent rows.
Splits split_rows(const SplitInput& input, std::optional<std::ptrdiff_t> fold_count);

}  // namespace analyze
