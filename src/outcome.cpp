#include <lfm/compiled/outcome.hpp>

namespace lfm::detail {

LFM_OUTCOME(template)

}  // namespace lfm::detail
