#pragma once

#include <algorithm>
#include <lfm/detail/core/types.hpp>
#include <unordered_map>

namespace lfm::detail {

/// Gives each distinct key the next number, so that cells and labels may be numbered in any way.
class Numbering {
 public:
  Index operator()(Index key) { return numbers_.try_emplace(key, size()).first->second; }
  Index size() const { return count(numbers_); }

 private:
  std::unordered_map<Index, Index> numbers_;
};

/// Where each entry of `part` stands in the ascending `whole`.
inline std::vector<Index> positions_in(const std::vector<Index>& whole, std::vector<Index> part) {
  for (Index& entry : part) {
    entry = static_cast<Index>(std::ranges::lower_bound(whole, entry) - whole.begin());
  }
  return part;
}

}  // namespace lfm::detail
