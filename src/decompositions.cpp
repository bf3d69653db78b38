#include <lfm/compiled/decompositions.hpp>

namespace lfm::detail {

LFM_DECOMPOSITIONS(template)

}  // namespace lfm::detail
