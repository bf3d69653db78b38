#pragma once

#include <optional>
#include <string>
#include <vector>

namespace analyze {

/// The command line.
struct Request {
  std::string file;
  std::vector<std::string>
      outcomes;  ///< Each is a name or a list, as in `ignore` and `regressors`.
  std::optional<std::ptrdiff_t> factors;
  std::vector<std::string> ignore;
  std::vector<std::string> regressors;
  std::string offset;
  std::string weights;
  std::string group;
  std::string id;        ///< Empty to choose among the unused columns.
  std::string family;    ///< Empty to tell from the outcome.
  std::string positive;  ///< The word for 1; empty for the later one in the alphabet.
  std::string loss;      ///< Empty for the family's usual one.
  double tau = 0.5;
  std::string split;  ///< Empty to tell from the file.
  std::optional<std::ptrdiff_t> folds;
  bool complete_rows = false;
  bool transpose = false;
  std::vector<std::string> missing;  ///< Each is a code or a list of codes.
  bool skips_missing_check = false;
  bool verbose = false;
  char decimal = 0;
  std::string date_format;  ///< Empty to try the usual ones.
  std::string output;
  std::string coefficients;
  std::string report;
  std::string save;
  std::string model;
};

/// Fits and audits, or scores with a saved model. Throws with a message for the user.
void run(const Request& request);

}  // namespace analyze
