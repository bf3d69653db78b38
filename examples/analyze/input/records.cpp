#include "input/records.hpp"

#include <csv.h>

#include <algorithm>
#include <format>
#include <memory>
#include <ranges>

namespace analyze {
namespace {

/// Collects libcsv's fields into records. Its callbacks are C, so they only store.
struct Collector {
  std::string text;
  std::vector<std::size_t> cell_ends;
  std::vector<std::size_t> record_ends;
  int last_terminator = 0;
  bool merges_separators = false;

  [[gnu::flatten]] static void on_cell(void* cell, std::size_t size, void* self) {
    auto& collector = *static_cast<Collector*>(self);
    if (cell == nullptr && collector.merges_separators) {  // Empty, and not in quotes.
      return;
    }
    collector.text.append(size == 0 ? "" : static_cast<const char*>(cell), size);
    collector.cell_ends.push_back(collector.text.size());
    collector.last_terminator = 0;
  }

  static void on_record(int terminator, void* self) {
    auto& collector = *static_cast<Collector*>(self);
    if (collector.last_terminator != '\r' || terminator != '\n') {
      collector.record_ends.push_back(collector.cell_ends.size());
    }
    collector.last_terminator = terminator;
  }

  /// Hands over the finished records and forgets them; false if `visit` has had enough.
  bool flush(Record& record, const std::function<bool(const Record&)>& visit) {
    std::size_t cell = 0;
    std::size_t start = 0;
    for (const std::size_t end : record_ends) {
      ++record.row;
      record.cells.clear();
      for (; cell < end; start = cell_ends[cell++]) {
        record.cells.push_back(
            trimmed(std::string_view(text).substr(start, cell_ends[cell] - start)));
      }
      if (!visit(record)) {
        return false;
      }
    }
    record_ends.clear();
    text.erase(0, start);
    cell_ends.erase(cell_ends.begin(), cell_ends.begin() + static_cast<std::ptrdiff_t>(cell));
    std::ranges::for_each(cell_ends, [&](std::size_t& end) { end -= start; });
    return true;
  }

  static std::string_view trimmed(std::string_view cell) {
    const auto is_plain = [](char c) { return c > ' ' && c < '~'; };
    for (std::size_t before = 0; before != cell.size() && !cell.empty() &&
                                 !(is_plain(cell.front()) && is_plain(cell.back()));) {
      before = cell.size();
      for (const std::string_view space : {" ", "\t", "\u00a0"}) {
        cell.remove_prefix(cell.starts_with(space) ? space.size() : 0);
        cell.remove_suffix(cell.ends_with(space) ? space.size() : 0);
      }
    }
    return cell;
  }
};

/// Throws if a chunk of the file has a NUL, or if the first has another byte that text never has.
void check_is_text(std::string_view bytes, bool is_first_chunk) {
  if (is_first_chunk && (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))) {
    throw std::runtime_error(R"(the file is UTF-16 text, not UTF-8; save it as "CSV UTF-8")");
  }
  const auto is_binary = [](unsigned char c) { return c < '\a'; };
  if (is_first_chunk ? std::ranges::any_of(bytes, is_binary) : bytes.contains('\0')) {
    throw std::runtime_error(std::format(
        "the file is binary (it has the byte 0x{:02x}), and only UTF-8 text or gzip can be read; "
        "unpack it if it is an archive, or export its table as CSV",
        *std::ranges::find_if(bytes, is_binary)));
  }
}

}  // namespace

std::size_t Record::used_width() const {
  const auto last = std::ranges::find_if(cells | std::views::reverse,
                                         [](std::string_view cell) { return !cell.empty(); });
  return static_cast<std::size_t>(last.base() - cells.begin());
}

void for_each_record(std::istream& in, char separator,
                     const std::function<bool(const Record&)>& visit) {
  in.clear();
  in.seekg(0);
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI |
                        (separator == ' ' ? CSV_EMPTY_IS_NULL : 0));
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_blk_size(&parser, 1 << 16);  // By default a long cell is reallocated every 128 bytes.
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  Collector collector;
  collector.merges_separators = separator == ' ';
  Record record;
  const auto stray_quote = [&](std::string_view cause) {
    return StrayQuote(
        std::format("row {}, column {} {}", record.row + 1, collector.cell_ends.size() + 1, cause));
  };
  std::string buffer(std::size_t{1} << 16, '\0');
  for (bool first = true; in; first = false) {
    in.read(buffer.data(), static_cast<std::streamsize>(buffer.size()));
    std::string_view bytes(buffer.data(), static_cast<std::size_t>(in.gcount()));
    check_is_text(bytes, first);
    bytes.remove_prefix(first && bytes.starts_with("\ufeff") ? 3 : 0);
    const std::size_t parsed = csv_parse(&parser, bytes.data(), bytes.size(), Collector::on_cell,
                                         Collector::on_record, &collector);
    if (!collector.flush(record, visit)) {
      return;
    }
    if (csv_error(&parser) == CSV_EPARSE) {
      throw stray_quote("has a stray quote; put the cell in quotes and double those inside it");
    }
    if (in.bad() || parsed != bytes.size()) {
      throw std::runtime_error(std::format("the file could not be read after row {}", record.row));
    }
  }
  if (csv_fini(&parser, Collector::on_cell, Collector::on_record, &collector) != 0) {
    throw stray_quote("opens a quote that is never closed");
  }
  collector.flush(record, visit);
}

}  // namespace analyze
