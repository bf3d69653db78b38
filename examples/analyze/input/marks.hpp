#pragma once

#include <array>
#include <string>

#include "input/cells.hpp"

namespace analyze {

/// The decimal marks that the numbers of one column show.
class Marks {
 public:
  /// How many cells are of one sort, and the first of them.
  struct Sighting {
    std::size_t count = 0;
    std::size_t row = 0;
    std::string text;
  };

  void note(const Cell& cell, std::size_t row, std::string_view text) {
    if (cell.mark == 0) {
      return;
    }
    Sighting& sighting = (cell.is_open ? open_ : certain_)[slot(cell.mark)];
    if (sighting.count++ == 0) {
      sighting.row = row;
      sighting.text = text;
    }
  }

  /// The numbers that can be read only with this decimal mark.
  const Sighting& certain(char mark) const { return certain_[slot(mark)]; }
  /// The numbers in which this mark could also group thousands.
  const Sighting& open(char mark) const { return open_[slot(mark)]; }

 private:
  static std::size_t slot(char mark) { return mark == '.' ? 0 : 1; }

  std::array<Sighting, 2> certain_;
  std::array<Sighting, 2> open_;
};

}  // namespace analyze
