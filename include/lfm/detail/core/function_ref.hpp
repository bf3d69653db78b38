#pragma once

#include <cstddef>

namespace lfm::detail {

template <class Signature>
class FunctionRef;

/// A non-owning reference to a callable, or null, for parameters. The callable must outlive it.
/// Each callable type instantiates one function, where `std::function` instantiates over a dozen.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  FunctionRef() = default;
  FunctionRef(std::nullptr_t) {}

  template <class Callable>
  FunctionRef(const Callable& callable) : callable_(&callable), invoke_(invoke<Callable>) {}

  explicit operator bool() const { return invoke_ != nullptr; }
  Result operator()(Arguments... arguments) const { return invoke_(callable_, arguments...); }

 private:
  template <class Callable>
  static Result invoke(const void* callable, Arguments... arguments) {
    return static_cast<Result>((*static_cast<const Callable*>(callable))(arguments...));
  }

  const void* callable_ = nullptr;
  Result (*invoke_)(const void*, Arguments...) = nullptr;
};

}  // namespace lfm::detail
