#include <lfm/compiled/fits.hpp>

namespace lfm::detail {

LFM_FITS(template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_FITS(template, float)
#endif

}  // namespace lfm::detail
