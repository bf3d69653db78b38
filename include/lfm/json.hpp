#pragma once

/// \file
/// Saves and loads models, maps and partitions, bit for bit. Opt-in: needs nlohmann JSON.

#include <lfm/json/formats.hpp>
#include <lfm/lfm.hpp>

namespace lfm {

/// The version of the documents that this release writes. It reads these and all earlier ones.
inline constexpr Index format_version = 3;

/// What can be saved: a `FactorModel`, a `Model` of the library's own families and natural
/// parameters, a `LinearMap` or a `Partition`.
template <class T>
concept Savable = requires { detail::Format<T>::kind; };

/// The document for `value`. Further top-level keys may be added; loading passes over them.
template <Savable T>
[[nodiscard]] nlohmann::json to_document(const T& value) {
  nlohmann::json document = detail::Format<T>::write(value);
  document["format"] = "lfm";
  document["version"] = format_version;
  document["kind"] = detail::Format<T>::kind;
  document["scalar"] = detail::scalar_name<typename T::Scalar>;
  return document;
}

/// The value in a document. Throws `std::invalid_argument` or `std::domain_error` if it is newer
/// than this release, inconsistent, or of another kind or number type than `T`.
template <Savable T>
[[nodiscard]] T from_document(const nlohmann::json& document) {
  const detail::Field in(document, "");
  in["format"].require("lfm");
  if (const auto version = in["version"].number<Index>(); version < 1 || version > format_version) {
    in["version"].reject("is ", version, " but this release of lfm reads 1 to ", format_version,
                         version > format_version ? "; the file is newer, so upgrade lfm" : "");
  }
  in["kind"].require(detail::Format<T>::kind);
  in["scalar"].require(detail::scalar_name<typename T::Scalar>);
  return detail::Format<T>::read(in);
}

/// Parses a document. Throws `std::invalid_argument` if it is truncated or nested too deeply.
[[nodiscard]] inline nlohmann::json read_document(std::istream& in) {
  if (!in) {
    detail::invalid("load", "the stream cannot be read; does the file exist?");
  }
  return detail::parse(in);
}

/// Writes `value`. Throws `std::runtime_error` if the stream fails.
template <Savable T>
void save(const T& value, std::ostream& out) {
  // Unformatted output, which the stream's width and fill do not affect.
  const std::string text = to_document(value).dump() + '\n';
  if (!out.write(text.data(), std::ssize(text)).flush()) {
    throw std::runtime_error("lfm::save: the stream could not be written");
  }
}

/// Reads what `save` wrote.
template <Savable T>
[[nodiscard]] T load(std::istream& in) {
  return from_document<T>(read_document(in));
}

}  // namespace lfm
