#include <lfm/compiled/estimators.hpp>

namespace lfm::detail {

LFM_ESTIMATORS(template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_ESTIMATORS(template, float)
#endif

}  // namespace lfm::detail
