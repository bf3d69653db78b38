#pragma once

#include <lfm/detail/model/factor_state.hpp>
#include <lfm/model/training_range.hpp>

namespace lfm::detail {

/// A training range with the limits beyond which an entry may be an outlier.
template <class Scalar>
struct RangeLimits {
  /// The limits lie at least this fraction of the range outside it.
  static constexpr Scalar margin = Scalar(0.25);
  /// Few rows give a narrow range, so the limits are also this many standard deviations from the
  /// mean. The standard deviation is the covariate's, or three times its noise's if that is less.
  static constexpr Scalar min_deviations = 5;

  RangeLimits(const FactorState<Scalar>& model, TrainingRange<Scalar> input)
      : range(std::move(input)), lower(range.minimum), upper(range.maximum) {
    constexpr std::string_view function_name = "FactorModel::with_training_range";
    if (lower.size() == 0 && upper.size() == 0) {
      return;
    }
    check_size(function_name, "minimum", lower.size(), "entries", model.mean.size(), "covariate");
    check_size(function_name, "maximum", upper.size(), "entries", model.mean.size(), "covariate");
    for (Index j = 0; j < lower.size(); ++j) {
      const Scalar width = upper(j) - lower(j);
      if (!(width >= 0)) {
        out_of_domain(function_name, "minimum(", j, ") is ", lower(j), " and maximum(", j, ") is ",
                      upper(j), ", but they must form an interval");
      }
      const Scalar noise = model.noise_variances(j);
      const Scalar variance =
          std::min(noise + sum_squares(view(model.loadings).row_vector(j)), 9 * noise);
      const bool is_ignored = model.whitening(j) == 0;
      const Scalar min_distance =
          is_ignored ? infinity<Scalar> : min_deviations * std::sqrt(variance);
      lower(j) = std::min(lower(j) - margin * width, model.mean(j) - min_distance);
      upper(j) = std::max(upper(j) + margin * width, model.mean(j) + min_distance);
      if (lower(j) > 0 || upper(j) < 0) {
        nonzero_columns.push_back(j);
      }
    }
  }

  bool empty() const { return lower.size() == 0; }

  TrainingRange<Scalar> range;
  Vector<Scalar> lower;
  Vector<Scalar> upper;
  std::vector<Index> nonzero_columns;  ///< Those in which a zero is beyond the limits.
};

template <class Scalar>
std::shared_ptr<const RangeLimits<Scalar>> make_range_limits(const FactorState<Scalar>& model,
                                                             TrainingRange<Scalar> range) {
  return std::make_shared<const RangeLimits<Scalar>>(model, std::move(range));
}

}  // namespace lfm::detail
