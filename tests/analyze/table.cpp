#include "input/table.hpp"

#include <format>
#include <random>
#include <sstream>

#include "evaluation/trends.hpp"
#include "input/covariates.hpp"
#include "input/outcome.hpp"
#include "input/time_order.hpp"
#include "support/catch.hpp"
#include "text.hpp"

namespace {

analyze::Table table_of(const std::string& text, char decimal = 0) {
  std::istringstream in(text);
  return {in, {.decimal = decimal}};
}

Eigen::MatrixXd numbers_of(const std::string& text, char decimal = 0) {
  const analyze::Table table = table_of(text, decimal);
  return table.numbers(table.observations(), {table.find("a"), table.find("durée")});
}

using Order = std::vector<std::size_t>;

/// A table whose second column holds the `cells`.
analyze::Table column_of(const std::vector<std::string>& cells, const std::string& name = "when") {
  std::string text = "a," + name + "\n";
  for (const std::string& cell : cells) {
    text += std::format("0.5,\"{}\"\n", cell);
  }
  return table_of(text);
}

Order order_of(const std::vector<std::string>& dates, const std::string& name = "when",
               const std::string& format = "") {
  const analyze::Table table = column_of(dates, name);
  REQUIRE(analyze::holds_dates(table, 1, format));
  const auto order = analyze::time_order(table, 1, format);
  if (!order) {
    throw std::runtime_error(order.error());
  }
  return order->observations;
}

}  // namespace

TEST_CASE("a file as people save it gives the clean file's numbers") {
  const Eigen::MatrixXd clean{{1.5, -2}, {3, 0.25}};
  for (const char* text :
       {"a,durée\n1.5,-2\n3,0.25\n", "a;durée\n1,5;-2\n3;0,25",
        "\ufeffA\tDURÉE\r\n1.5\t-2\r\n3\t0.25\r\n",
        "\"a\",\"durée\"\n\"1,5\",\"-2\"\n\"3\",\"0,25\"\n",
        " a , durée \n\n +1.5 , \u22122 \n,\n3,2.5E-1\n,,\n",
        "Survey of 2020\n\na,durée,\n1.5,-2,\n3,0.25,\n",
        "Survey;;\nname;a;durée\n\"x; \"\"y\"\"\";1,5;-2\n\"5\"\" nail\";3;0,25\n",
        "```\na,durée\n1.5,(2)\n3,0.25\n```\n", "a;durée\n1,5;2,0-\n3;0,25\n",
        "a,durée\nkg,-\n1.5,-2\n3,0.25\n", ",durée,a\r0,-2,1.5\r1,0.25,3\r",
        "sasdate,a,durée\nTransform:,5,2\n1/1/1959,1.5,-2\n2/1/1959,3,0.25\n,,\n",
        "day,a,durée\ntransform,5,2\n2001-01,1.5,-2\n2001-02,3,0.25\n2001-03,,\n"}) {
    CAPTURE(text);
    const Eigen::MatrixXd got = numbers_of(text);
    REQUIRE(got.rows() >= 2);
    CHECK(got.topRows(2) == clean);
    CHECK(got.bottomRows(got.rows() - 2).array().isNaN().all());
  }
  CHECK(numbers_of("a;durée\n1.234,5;2\n", ',') == Eigen::MatrixXd{{1234.5, 2}});
}

TEST_CASE("the usual spellings of a missing value") {
  for (const std::string cell : {"", "NA", "n/a", "NaN", "#N/A", "NULL", ".", "-", "?", "None"}) {
    CAPTURE(cell);
    CHECK(std::isnan(numbers_of("a,durée\n1,2\n3," + cell + "\n")(1, 1)));
  }
}

TEST_CASE("what cannot be read is named by row, column and cause") {
  using Error = std::runtime_error;
  CHECK_ERROR(Error, "row 4, column \"durée\": \"abc\" is not a number",
              numbers_of("a,durée\r\n1,2\r\n\r\n3,abc\r\n"));
  CHECK_ERROR(Error, "row 2, column \"a\": \"inf\" is infinite", numbers_of("a,durée\ninf,2\n"));
  CHECK_ERROR(Error, "row 3 has 1 cells", numbers_of("a,durée\n1,2\n3\n4,5\n"));
  CHECK_ERROR(Error, "decimals or thousands", numbers_of("a,durée\n\"1,234\",2\n"));
  CHECK_ERROR(Error, "which is the decimal mark", numbers_of("a;durée\n1,5;2.5\n"));
  CHECK_ERROR(Error, "never closed", numbers_of("a,durée\n1,2\n\"3,4\n5,6\n"));
  CHECK_ERROR(Error, "several columns", numbers_of("a,a,durée\n1,2,3\n"));
  CHECK_ERROR(Error, "no column is named \"a\"", numbers_of("b,durée\n1,2\n"));
  CHECK_ERROR(Error, "UTF-8",
              numbers_of("a,dur\xe9"
                         "e\n1,2\n"));
  CHECK_ERROR(Error, "no header", numbers_of(""));
}

TEST_CASE("a stray quote is named, wherever it is") {
  for (const char* name :
       {R"("Big" farm)", R"("Big \"old\" farm")", R"("Big farm)", R"(5" nail)", R"("farm\"")"}) {
    for (const int row : {2, 20, 50, 9000}) {
      std::string text = "name;a;durée\n";
      for (int i = 2; i < row + 60; ++i) {
        const std::string usual = i == row + 40 ? R"("Hill; farm")" : "farm";
        text += std::format("{};1,5;2\n", i == row ? name : usual);
      }
      CAPTURE(name, row);
      CHECK_ERROR(std::runtime_error, std::format("row {}, column 1 ", row), table_of(text));
    }
  }
  CHECK_ERROR(std::runtime_error, R"(row 3, column "name" opens a quote)",
              table_of("name,a,durée\nfarm,1,2\n\",3,4\nmill,5,6\n\",7,8\n"));
  CHECK(numbers_of("name,a,durée\n\"Hill,\nfarm\",1,2\n") == Eigen::MatrixXd{{1, 2}});
}

TEST_CASE("grouped thousands with one reading are read") {
  const Eigen::MatrixXd clean{{4675.983, -1234567}, {1200, 12}};
  for (const char* text :
       {"a,durée\n\"4,675.983\",\"-1,234,567\"\n\"1,200\",12\n",
        "a;durée\n4.675,983;-1.234.567\n1.200;12\n", "a\tdurée\n4,675.983\t-12,34,567\n1,200\t12\n",
        "a;durée\n4\u00a0675,983;-1 234 567\n1\u202f200;12\n",
        "a;durée\n4'675.983;-1'234'567\n1'200;12\n"}) {
    CAPTURE(text);
    CHECK(numbers_of(text) == clean);
  }
  std::string settled_late = "a\tdurée\n";
  for (int i = 0; i < 50; ++i) {
    settled_late += "1.200\t3,500\n";
  }
  CHECK(numbers_of(settled_late + "1\t0,5\n").row(0) == Eigen::RowVector2d(1200, 3.5));
  CHECK(table_of(settled_late + "1\t0,5\n").taken_as_thousands() ==
        std::vector<std::string>{R"(row 2, column "a": "1.200")"});
  CHECK_ERROR(std::runtime_error, "not a number", numbers_of("a,durée\n\"1,23.5\",2\n"));
  CHECK_ERROR(std::runtime_error, "--decimal is", numbers_of("a;durée\n1.5;2\n", ','));
}

TEST_CASE("a row of totals is left out and reported") {
  const std::string rows = "name,a,durée\nx,1,2.5\ny,2,1\nz,4,1\n";
  CHECK(table_of(rows + "All,7,4.5\n").skipped() ==
        std::vector<std::string>{"row 5 (the totals of the rows above)"});
  CHECK(numbers_of(rows + "All,7,4.5\n").rows() == 3);
  CHECK(numbers_of(rows + "w,7,3\n").rows() == 4);
}

TEST_CASE("dates are put in time order, however they are written") {
  // The latest, the earliest, and one between them.
  for (const std::vector<std::string>& dates : std::vector<std::vector<std::string>>{
           {"2015-01-02", "2014-02-20", "2014-12-15"},
           {"1/2/15", "2/20/14", "12/15/14"},
           {"12/15/2014", "2/20/2014", "10/1/2014"},
           {"02.01.2015", "20.02.2014", "15.12.2014"},
           {"2-Jan-15", "20-Feb-14", "15-Dec-14"},
           {"Jan-15", "Feb-14", "Dec-14"},
           {"January 2, 2015", "Feb 20, 2014", "15 December 2014"},
           {"02JAN2015", "20FEB2014", "15DEC2014"},
           {"201501", "201402", "201412"},
           {"20150102", "20140220", "20141215"},
           {"2015Q1", "2014Q1", "2014Q4"},
           {"Q1 2015", "Q1 2014", "Q4 2014"},
           {"2015M1", "2014M2", "2014M12"},
           {"2015-W01", "2014-W08", "2014-W51"},
           {"1/1/19", "1/1/59", "1/1/85"},
           {"3/1/2014", "1/1/2014", "2/1/2014"},
           {"1/20/2014 1:00 PM", "1/20/2014 12:30 AM", "1/20/2014 9:00:10 AM"},
           {"2014-01-20 10:00:00.5", "2014-01-20", "2014-01-20 10:00:00.25"},
           {"2014-01-20 10:00:00.000000003", "2014-01-20 10:00:00.000000001",
            "2014-01-20 10:00:00.000000002"},
           {"2014-01-20 10:02:00.12345600", "2014-01-20 10:00:00.12345600",
            "2014-01-20 10:01:00.12345612"},
           {"2014-01-20T10:00:00.7744680-01:00", "2014-01-20T10:00:00.7744680+01:00",
            "2014-01-20T10:00:00.774468012345Z"},
           {"2014-01-20 10:00:00,75", "2014-01-20 10:00:00,125", "2014-01-20 10:00:00.5 +0000 UTC"},
           {"2014-01-20T09:00:00-05:00", "2014-01-20T12:00:00+02:00", "2014-01-20T11:00:00Z"}}) {
    CAPTURE(dates);
    CHECK(order_of(dates) == Order{1, 2, 0});
  }
  CHECK(order_of({"42006", "41690", "41988"}, "Date") == Order{1, 2, 0});
  CHECK(order_of({"01.2015", "02.2010", "12.2014"}, "Date") == Order{1, 2, 0});
  CHECK(order_of({"2015", "2013", "2014"}, "Year") == Order{1, 2, 0});
  CHECK(order_of({"2012015", "20022014", "15122014"}, "date", "%d%m%Y") == Order{1, 2, 0});
  CHECK(order_of({"2014-02", "2014-02", "", "2014-01"}) == Order{3, 2, 1, 0});
  CHECK(order_of({"2014-02", "2014-02", "2014-02"}) == Order{0, 1, 2});
  CHECK(order_of({"2014-02", "", ""}) == Order{0, 1, 2});
  CHECK_FALSE(analyze::holds_dates(column_of({"201412", "201413"}), 1, ""));
  CHECK_FALSE(analyze::holds_dates(column_of({"2014", "1999"}, "weight"), 1, ""));
}

TEST_CASE("dates whose order is in doubt are named") {
  const std::vector<std::string> dates{"01/02/2014", "02/01/2014"};
  CHECK_ERROR(std::runtime_error, R"(row 2, column "when": "01/02/2014" is ambiguous)",
              order_of(dates));
  CHECK(order_of(dates, "when", "%m/%d/%Y") == Order{0, 1});
  CHECK(order_of(dates, "when", "%d/%m/%Y") == Order{1, 0});
  CHECK_ERROR(std::runtime_error, "row 4", order_of({"2014-01-30", "2014-02-01", "2014-02-30"}));
  CHECK_ERROR(std::runtime_error, "row 3", order_of({"13/01/2014", "01/14/2014"}));
  CHECK_ERROR(std::runtime_error, "--date-format", order_of({"15122014", "2012015"}, "date"));
}

TEST_CASE("an outcome of two words is 0 and 1") {
  const auto outcome = [](const std::vector<std::string>& cells, const std::string& positive = "") {
    return analyze::read_outcome(column_of(cells, "y"), "y", "", positive);
  };
  const analyze::Outcome answers = analyze::read_outcome(
      column_of({"Yes", "no", "YES", "NA", "none"}, "y"), "y", "bernoulli", "");
  CHECK(answers.values.head(3) == Eigen::Vector3d(1, 0, 1));
  CHECK(answers.values.tail(2).array().isNaN().all());
  CHECK(answers.classes == std::vector<std::string>{"no", "Yes"});
  CHECK(outcome({"case", "control"}, "Case").values == Eigen::Vector2d(1, 0));
  CHECK(outcome({"none", "some"}).values == Eigen::Vector2d(0, 1));
  CHECK(outcome({"true", "fake"}).values == Eigen::Vector2d(1, 0));
  CHECK(outcome({"true", "false"}).values == Eigen::Vector2d(1, 0));
  CHECK_ERROR(std::runtime_error, R"(row 4, column "y": "yse")",
              outcome({"yes", "no", "yse", "no", "yes"}));
  CHECK_ERROR(std::runtime_error, R"(row 3, column "y": "no")", outcome({"1", "no", "yes"}));
  CHECK_ERROR(std::invalid_argument, "--positive", outcome({"yes", "no"}, "maybe"));
}

TEST_CASE("the family follows the values") {
  const auto outcome = [](const std::vector<std::string>& cells, const std::string& family = "") {
    return analyze::read_outcome(column_of(cells, "y"), "y", family, "");
  };
  CHECK(outcome({"0", "1", "NA", "1"}).family == "bernoulli");
  CHECK(outcome({"0", "7", "2"}).family == "poisson");
  CHECK(outcome({"2", "1", "2"}).values == Eigen::Vector3d(1, 0, 1));
  CHECK(outcome({"250000", "310000", "199000"}).family == "gaussian");
  CHECK(outcome({"0", "-7", "2"}).family == "gaussian");
  CHECK(outcome({"0", "7.5", "2"}).family == "gaussian");
  const analyze::Outcome grades = outcome({"mild", "None", "severe", "none", "MILD", "severe"});
  CHECK(grades.family == "categorical");
  CHECK(grades.values == Eigen::Vector<double, 6>(0, 1, 2, 1, 0, 2));
  CHECK(outcome({"30", "10", "20"}, "categorical").classes ==
        std::vector<std::string>{"10", "20", "30"});
}

TEST_CASE("a few levels of text become indicators") {
  std::vector<std::string> cells(9, "north");
  cells.append_range(std::array{"East", "none", "east", "NA"});
  const analyze::Table table = column_of(cells, "site");
  const std::vector sources{analyze::as_indicators(table, table.find("site")).value()};
  CHECK(analyze::covariate_names(sources) == std::vector<std::string>{"site=East", "site=none"});
  CHECK(analyze::read_covariates(table, sources, {0, 10, 11}) ==
        Eigen::MatrixXd{{0, 0}, {0, 1}, {1, 0}});
  CHECK(analyze::read_covariates(table, sources, {12}).array().isNaN().all());

  const analyze::Table later = column_of({"west", "NORTH"}, "site");
  CHECK(analyze::read_covariates(later, sources, {0}).hasNaN());
  CHECK(analyze::read_covariates(later, sources, {1}).isZero());
  CHECK(analyze::describe_new_levels(later, sources).contains(R"(row 2, column "site": "west")"));
  CHECK_FALSE(analyze::as_indicators(later, later.find("site")));
}

TEST_CASE("control characters are spelt out, and other text is left alone") {
  CHECK(analyze::printable("a\x1b[2J\r\u009b\u202e\xff") == R"(a\u{1b}[2J\r\u{9b}\u{202e}\x{ff})");
  CHECK(analyze::printable(R"(durée "µm" C:\n 廉)") == R"(durée "µm" C:\n 廉)");
}

TEST_CASE("levels trend; their changes, sorted rows and drifting spectra do not") {
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  const Eigen::MatrixXd returns =
      Eigen::MatrixXd::NullaryExpr(200, 20, [&] { return normal(engine); });
  Eigen::MatrixXd prices = returns;
  for (Eigen::Index i = 1; i < prices.rows(); ++i) {
    prices.row(i) += prices.row(i - 1);
  }
  const auto warns = [](const Eigen::MatrixXd& x, bool is_dated) {
    return !analyze::describe_trends(x, std::vector<std::string>(20, "x"), is_dated).empty();
  };
  Eigen::MatrixXd few_prices = returns;
  few_prices.leftCols(4) = prices.leftCols(4);
  few_prices(7, 1) = std::numeric_limits<double>::quiet_NaN();
  for (const bool is_dated : {false, true}) {
    CHECK(warns(prices, is_dated));
    CHECK(warns(few_prices, is_dated));
    CHECK_FALSE(warns(returns, is_dated));
    CHECK_FALSE(warns(returns.topRows(12), is_dated));
  }
  const Eigen::VectorXd key = Eigen::VectorXd::LinSpaced(200, -20, 20);
  CHECK_FALSE(warns(returns.colwise() + key, false));
  const Eigen::MatrixXd spectra =
      prices.leftCols(2) * Eigen::MatrixXd::NullaryExpr(2, 20, [](Eigen::Index c, Eigen::Index j) {
        return std::sin(static_cast<double>(c) + (0.1 * static_cast<double>(j)));
      });
  CHECK_FALSE(warns(spectra, false));
}
