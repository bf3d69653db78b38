#pragma once

#include <lfm/detail/model/diagnose_rows.hpp>
#include <lfm/model/diagnosis.hpp>

namespace lfm {

/// Tests each row against the model, and names its outlying entries, with those that a fitted model
/// treats as missing because they are far outside its training range. The p-values allow for
/// missing values, and for the error of a model that was fitted. Ignored covariates are not
/// examined.
template <std::floating_point Scalar, Data<Scalar> X>
[[nodiscard]] Diagnosis<Scalar> diagnose(const FactorModel<Scalar>& factors, const X& x,
                                         DiagnoseOptions options = {}) {
  return detail::diagnose_rows(factors, detail::rows_of("diagnose", x, factors.covariate_count()),
                               options);
}

}  // namespace lfm
