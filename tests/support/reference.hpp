#pragma once

#include <fstream>
#include <nlohmann/json.hpp>

#include "models.hpp"

namespace lfm::test {

using Json = nlohmann::json;

inline Json reference(const std::string& name) {
  return Json::parse(std::ifstream("reference/" + name));
}

inline double number(const Json& value) {
  if (value.is_string()) {
    return detail::infinity<double>;
  }
  return value.is_null() ? missing : value.get<double>();
}

inline VectorXd vector_of(const Json& list) {
  return VectorXd::NullaryExpr(detail::count(list),
                               [&](Index i) { return number(list[static_cast<std::size_t>(i)]); });
}

/// From a list of rows; a null row is all missing.
inline MatrixXd matrix_of(const Json& rows) {
  Index cols = 0;
  for (const Json& row : rows) {
    cols = std::max(cols, detail::count(row));
  }
  MatrixXd matrix(detail::count(rows), cols);
  for (Index i = 0; const Json& row : rows) {
    matrix.row(i++) = row.is_null() ? VectorXd::Constant(cols, missing) : vector_of(row);
  }
  return matrix;
}

template <class Scalar = double>
FactorModel<Scalar> factors_of(const Json& test) {
  return {matrix_of(test["loadings"]).cast<Scalar>(),
          vector_of(test["noise_variances"]).cast<Scalar>(),
          vector_of(test.value("mean", Json::array())).cast<Scalar>()};
}

}  // namespace lfm::test
