#pragma once

#include <charconv>
#include <lfm/detail/core/checks.hpp>
#include <nlohmann/json.hpp>
#include <optional>

// Numbers, vectors and matrices in JSON, with errors that give the path to the fault.
namespace lfm::detail {

using Json = nlohmann::json;

template <class Scalar>
inline constexpr std::string_view scalar_name =
    std::is_same_v<Scalar, float> ? "float"
                                  : (std::is_same_v<Scalar, double> ? "double" : "long double");

/// JSON numbers hold a double, so a long double is written as the shortest text that restores it.
template <std::floating_point Scalar>
Json encode(Scalar value) {
  if constexpr (std::is_same_v<Scalar, long double>) {
    std::array<char, 64> text{};
    return std::string(text.data(),
                       std::to_chars(text.data(), text.data() + text.size(), value).ptr);
  } else {
    return static_cast<double>(value);
  }
}

template <class Values>
Json encode_list(const Values& values) {
  Json list = Json::array();
  for (const auto value : values) {
    list.push_back(encode(value));
  }
  return list;
}

/// One flat list, column by column.
template <class Scalar>
Json encode(const Matrix<Scalar>& matrix) {
  return {
      {"rows", matrix.rows()}, {"cols", matrix.cols()}, {"values", encode_list(matrix.reshaped())}};
}

/// A place in a document that is being read.
class Field {
 public:
  Field(const Json& value, std::string path) : value_(value), path_(std::move(path)) {}

  template <class... Parts>
  [[noreturn]] void reject(const Parts&... parts) const {
    invalid("load", path_.empty() ? "the document" : path_, " ", join(parts...));
  }

  bool has(const char* key) const { return value_.is_object() && value_.contains(key); }

  Field operator[](const char* key) const {
    if (!has(key)) {
      reject("has no \"", key, "\"");
    }
    return {value_.at(key), path_.empty() ? key : join(path_, ".", key)};
  }

  std::vector<Field> items() const {
    std::vector<Field> fields;
    for (const Json& item : list()) {
      fields.emplace_back(item, join(path_, "[", fields.size(), "]"));
    }
    return fields;
  }

  std::string text() const {
    if (!value_.is_string()) {
      reject("must be text");
    }
    return value_.get<std::string>();
  }

  void require(std::string_view expected) const {
    if (text() != expected) {
      reject("is \"", text().substr(0, 80), "\" but \"", expected, "\" was asked for");
    }
  }

  /// An `Index` that is not negative, or a floating-point number.
  template <class T>
  T number() const {
    return convert<T>(value_, -1);
  }

  template <class T>
  std::vector<T> numbers() const {
    std::vector<T> values;
    for (const Json& item : list()) {
      values.push_back(convert<T>(item, count(values)));
    }
    return values;
  }

  template <class Scalar>
  Vector<Scalar> vector() const {
    const std::vector<Scalar> values = numbers<Scalar>();
    return Eigen::Map<const Vector<Scalar>>(values.data(), count(values));
  }

  /// A vector whose length is known. An entry may be null if there is a `null_value` for it.
  template <class Scalar>
  Vector<Scalar> vector(Count size, std::optional<Scalar> null_value = std::nullopt) const {
    if (count(list()) != size) {
      reject("has ", list().size(), " entries but needs ", size);
    }
    Vector<Scalar> values(count(list()));
    for (Index i = 0; const Json& item : list()) {
      values(i) = item.is_null() && null_value ? *null_value : convert<Scalar>(item, i);
      ++i;
    }
    return values;
  }

  template <class Scalar>
  Matrix<Scalar> matrix() const {
    const auto rows = (*this)["rows"].number<Index>();
    const auto cols = (*this)["cols"].number<Index>();
    if (std::max(rows, cols) > std::numeric_limits<int>::max()) {
      reject("is ", rows, " x ", cols, ", beyond the limit of 2^31 - 1 a side");
    }
    return (*this)["values"].vector<Scalar>(Count{rows} * cols).reshaped(rows, cols);
  }

 private:
  const Json& list() const {
    if (!value_.is_array()) {
      reject("must be a list");
    }
    return value_;
  }

  template <class T>
  T convert(const Json& item, Index position) const {
    if constexpr (std::is_same_v<T, Index>) {
      if (item.is_number_integer() && item.get<Count>() >= 0 &&
          std::in_range<Index>(item.get<Count>())) {
        return item.get<Index>();
      }
    } else if (item.is_number() && std::abs(item.get<Wide<T>>()) <= std::numeric_limits<T>::max()) {
      return item.get<T>();
    } else if constexpr (std::is_same_v<T, long double>) {
      std::istringstream in(item.is_string() ? item.get<std::string>() : "");
      in.imbue(std::locale::classic());
      if (T value = 0; in >> value && in.eof()) {
        return value;
      }
    }
    reject(position < 0 ? "" : join("at entry ", position, " "), "must be a ",
           std::is_same_v<T, Index> ? "whole number that is not negative" : "finite number");
  }

  const Json& value_;
  std::string path_;
};

/// Refuses deep nesting, since copying or printing a tree recurses.
inline void check_depth(const Json& value, int depth = 0) {
  constexpr int deepest = 16;
  if (depth > deepest) {
    invalid("load", "the document is nested more than ", deepest, " deep, which no saved model is");
  }
  if (value.is_structured()) {
    for (const Json& item : value) {
      check_depth(item, depth + 1);
    }
  }
}

/// Reads one document and the line break after it, and leaves the rest of the stream.
inline Json parse(std::istream& in) {
  std::istream bytes(in.rdbuf());  // The parser cannot cope with a stream that throws.
  Json document;
  try {
    bytes >> document;
  } catch (const Json::exception& error) {
    invalid("load", "the document is truncated or is not JSON: ",
            std::string_view(error.what()).substr(0, 240));
  }
  for (const char ending : {'\r', '\n'}) {
    if (bytes.peek() == ending) {
      bytes.get();
    }
  }
  check_depth(document);
  return document;
}

}  // namespace lfm::detail
