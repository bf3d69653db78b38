#include "text.hpp"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <cwchar>
#include <format>
#include <locale>
#include <ranges>
#include <stdexcept>

namespace analyze {

namespace {

/// Composes accents, which macOS often stores as separate characters. Invalid bytes are unchanged.
std::string normalise_unicode(std::string_view text) {
  std::string normalised;
  icu::StringByteSink<std::string> sink(&normalised);
  UErrorCode status = U_ZERO_ERROR;
  if (const icu::Normalizer2* normaliser = icu::Normalizer2::getNFCInstance(status)) {
    normaliser->normalizeUTF8(0, text, sink, nullptr, status);
  }
  if (U_FAILURE(status) != 0) {
    throw std::runtime_error(std::format("cannot normalise text: {}", u_errorName(status)));
  }
  return normalised;
}

}  // namespace

std::wstring fold_case(std::string_view original) {
  const std::string text = normalise_unicode(original);
  static const std::locale unicode("C.UTF-8");
  std::wstring wide(text.size(), L'\0');
  std::mbstate_t state{};
  const char* read = nullptr;
  wchar_t* written = nullptr;
  const auto result = std::use_facet<std::codecvt<wchar_t, char, std::mbstate_t>>(unicode).in(
      state, text.data(), text.data() + text.size(), read, wide.data(), wide.data() + wide.size(),
      written);
  if (result != std::codecvt_base::ok || std::mbsinit(&state) == 0) {
    throw std::runtime_error(
        std::format(R"("{}" is not UTF-8 text; save the file as "CSV UTF-8")", printable(text)));
  }
  wide.resize(static_cast<std::size_t>(written - wide.data()));
  std::use_facet<std::ctype<wchar_t>>(unicode).tolower(wide.data(), wide.data() + wide.size());
  return wide;
}

bool contains_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> parts;
  for (const auto range : std::views::split(list, ',')) {
    std::string& part = parts.emplace_back(std::from_range, range);
    part.erase(0, part.find_first_not_of(' ')).erase(part.find_last_not_of(' ') + 1);
  }
  return parts;
}

std::string printable(std::string_view text) {
  // The library writes a string literal; its quotes and doubled backslashes are not wanted.
  const std::string literal = std::format("{:?}", text);
  std::string shown;
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] == '\\' && (literal[i + 1] == '"' || literal[i + 1] == '\\')) {
      ++i;
    }
    shown += literal[i];
  }
  return shown;
}

std::string format_list(std::string_view title, std::span<const std::string> items) {
  constexpr std::size_t most = 8;
  std::string line;
  for (std::string_view lead = title; const std::string& item : items | std::views::take(most)) {
    line += std::format("{}{}", lead, printable(item));
    lead = ", ";
  }
  if (items.size() > most) {
    line += std::format(" and {} more", items.size() - most);
  }
  return items.empty() ? line : line + '\n';
}

std::string describe_cell(std::size_t row, std::string_view column, std::string_view text) {
  return std::format(R"(row {}, column "{}": "{:.40}")", row, column, text);
}

}  // namespace analyze
