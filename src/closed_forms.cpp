#include <lfm/compiled/closed_forms.hpp>

namespace lfm::detail {

LFM_NUMERICS(template)
LFM_CLOSED_FORMS(template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_CLOSED_FORMS(template, float)
#endif

}  // namespace lfm::detail
