#pragma once

#include <string_view>
#include <utility>

namespace lfm::detail {

/// The one friend of the public classes, through which the library reaches their private parts.
struct Access {
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

  /// A factor model's decomposition.
  template <class T>
  static const auto& state(const T& factors) {
    return factors.state_;
  }

  /// The limits that follow from its training range.
  template <class T>
  static const auto& range_limits(const T& factors) {
    return *factors.limits_;
  }

  /// The transposed coefficients of a map, or of a linear model's E[eta|x].
  template <class T>
  static decltype(auto) weights(const T& owner) {
    return owner.weights();
  }

  /// The variance in a model's eta that no covariate explains, for a typical row.
  template <class T>
  static auto typical_noise(const T& model) {
    return model.typical_noise();
  }

  /// y given z ~ N(mean, root root'), when eta has the given direct term too.
  template <class T, class... Arguments>
  static auto predictive(const T& model, const Arguments&... arguments) {
    return model.predict_from_factors(arguments...);
  }

  /// This process's rows of a source that spans several.
  template <class T>
  static auto local_rows(const T& source, std::string_view function_name)
      -> decltype(source.local_rows(function_name)) {
    return source.local_rows(function_name);
  }

  template <class T, class Work>
  static auto collectively(const T& source, const Work& work) {
    return source.collectively(work);
  }
};

template <class T>
concept Distributed = requires(const T& source) { Access::local_rows(source, ""); };

}  // namespace lfm::detail
