#pragma once

namespace lfm::detail {

/// The model of a fit, or the argument if it is a model.
template <class T>
const auto& get_model(const T& model_or_fit) {
  if constexpr (requires { model_or_fit.model; }) {
    return model_or_fit.model;
  } else {
    return model_or_fit;
  }
}

}  // namespace lfm::detail
