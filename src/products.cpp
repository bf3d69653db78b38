#include <lfm/compiled/products.hpp>

namespace lfm::detail {

LFM_PRODUCTS(template, double, double, false)
LFM_PRODUCTS(template, double, double, true)
#ifndef LFM_WITHOUT_FLOAT
LFM_PRODUCTS(template, float, double, false)
LFM_PRODUCTS(template, float, double, true)
LFM_PRODUCTS(template, float, float, false)
LFM_PRODUCTS(template, float, float, true)
#endif
LFM_TALL(template, double)
#ifndef LFM_WITHOUT_FLOAT
LFM_TALL(template, float)
#endif

bool lfm_compiled_needs_the_same_march_sanitizers_and(TheseSettings /*settings*/) noexcept {
  return true;
}

}  // namespace lfm::detail
