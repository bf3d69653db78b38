#include <lfm/compiled/factors.hpp>

namespace lfm::detail {

LFM_FACTOR_SEARCH(template)

}  // namespace lfm::detail
