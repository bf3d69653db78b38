#pragma once

#include <initializer_list>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

// Builds error messages and throws them.
namespace lfm::detail {

/// A type-erased reference to a streamable value, so that the formatting code compiles once.
class MessagePart {
 public:
  MessagePart(const char* text) : value_(text), write_(write_text) {}

  template <class T>
  MessagePart(const T& value) : value_(&value), write_(write_value<T>) {}

  void write(std::ostream& stream) const { write_(stream, value_); }

 private:
  static void write_text(std::ostream& stream, const void* text) {
    stream << static_cast<const char*>(text);
  }

  template <class T>
  static void write_value(std::ostream& stream, const void* value) {
    stream << *static_cast<const T*>(value);
  }

  const void* value_;
  void (*write_)(std::ostream&, const void*);
};

[[gnu::noinline]] inline std::string join_parts(std::initializer_list<MessagePart> parts) {
  std::ostringstream text;
  for (const MessagePart& part : parts) {
    part.write(text);
  }
  return text.str();
}

template <class Error>
[[noreturn, gnu::noinline]] void throw_error(std::string_view function_name,
                                             std::initializer_list<MessagePart> parts) {
  throw Error(join_parts({"lfm::", function_name, ": ", join_parts(parts)}));
}

// NOLINTBEGIN(performance-unnecessary-value-param): by value, literals of all lengths share a type.

/// The concatenation of `parts`, as a stream formats them.
template <class... Parts>
std::string join(Parts... parts) {
  return join_parts({parts...});
}

/// Throws for a wrong shape or option. `function_name` is the public function that was called.
template <class... Parts>
[[noreturn]] void invalid(std::string_view function_name, Parts... parts) {
  throw_error<std::invalid_argument>(function_name, {parts...});
}

/// Throws for a value outside the mathematical domain.
template <class... Parts>
[[noreturn]] void out_of_domain(std::string_view function_name, Parts... parts) {
  throw_error<std::domain_error>(function_name, {parts...});
}

// NOLINTEND(performance-unnecessary-value-param)

}  // namespace lfm::detail
