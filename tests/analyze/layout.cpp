// Which rows and cells of a file are data.
#include <format>
#include <sstream>

#include "input/sentinels.hpp"
#include "input/table.hpp"
#include "support/catch.hpp"

namespace analyze::test {

Table parse_table(const std::string& text, const ReadOptions& options = {}) {
  std::istringstream in(text);
  return {in, options};
}

Eigen::MatrixXd parse_numbers(const std::string& text, const ReadOptions& options = {}) {
  const Table table = parse_table(text, options);
  return table.numbers(table.observations(), table.find_columns({"a,b"}));
}

TEST_CASE("spaces separate cells, and a header may lack a name for the row names") {
  for (const char* text :
       {"a b\n1.5 -2\n3 0.25\n", "    a     b\r\n  1.5    -2  \r\n    3  0.25\r\n",
        "a b\n1,5 -2\n3 0,25\n",
        "# by hand\nA title of five words\nid a b\n\"x 1\" 1.5 -2\n# a comment\n\"\" 3 0.25\n",
        "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3 0.25\n", "a\tb\n1\t1.5\t-2\n2\t3\t0.25\n",
        "a,b,c\nx,1.5,-2,NA\ny,3,0.25,1\n", "a,b,\nx,1.5,-2,\ny,3,0.25,\n",
        "Survey\n\na;b\nx;1,5;-2\ny;3;0,25\n",
        "id, a, b\nlot 100200, 1.5, -2\nlot 100300, 3, 0.25\n"}) {
    CAPTURE(text);
    CHECK(parse_numbers(text) == Eigen::MatrixXd{{1.5, -2}, {3, 0.25}});
  }
  CHECK(parse_numbers("a, b\n1, 2\n3, 4\n") == Eigen::MatrixXd{{1, 2}, {3, 4}});
  CHECK_ERROR(std::runtime_error, "is a fraction", parse_table("a,b\n1.5,2,3\n2.5,4,5\n"));
  CHECK_ERROR(std::runtime_error, "is repeated", parse_table("a,b\n1,2,3\n1,4,5\n"));
  CHECK_ERROR(std::runtime_error, "row 3 has 2 cells", parse_table("a b c\n1 2 3\n4  6\n7 8 9\n"));
}

TEST_CASE("footers and later tables are left out and reported") {
  const std::string table = "date,a,b,c\n200101,1,2,0\n200102,3,4,0\n200103,5,7,0\n200104,2,2,0\n";
  const Eigen::MatrixXd expected{{1, 2}, {3, 4}, {5, 7}, {2, 2}};
  for (const char* footer :
       {"Copyright 2010 Example\n", "Copyright 2010, Example, Inc.\n", "Version 2 of the data,,,\n",
        "\nRows,3\nSource,Example,,\n", "\nMade on 1 May,2010,,\n"}) {
    CAPTURE(footer);
    CHECK(parse_numbers(table + footer) == expected);
    CHECK_FALSE(parse_table(table + footer).skipped().empty());
  }
  for (const char* second : {"\nFirms\ndate,a,b,c\n200101,9,9,9\n",
                             "\n\ndate,d,e,f\n200101,9,9,9\n", "\nTable 2\nyear,total\n2001,9\n",
                             "\n\nyear,d,e,f,g\n2001,9,9,9,9\n", "\nAnnual\n2001,9,9,9\n"}) {
    CAPTURE(second);
    CHECK(parse_numbers(table + second) == expected);
    CHECK(parse_table(table + second).notes().contains("another table starts at row 8"));
  }
  CHECK_ERROR(std::runtime_error, "row 7 repeats the header", parse_table(table + "\n" + table));
  CHECK_ERROR(std::runtime_error, "row 4 has 2 cells", parse_table("id,a,b\nx,1,2\ny,3,4\nz,5\n"));
}

TEST_CASE("a table continues after a page break, a section title or a row without values") {
  const std::string page = "id,a,b\nx,1,2\ny,3,5\n";
  CHECK(parse_numbers(page + page).rows() == 4);
  CHECK(parse_numbers("Report\n" + page + "\nReport\n" + page).rows() == 4);
  CHECK(parse_numbers(page + "\nBatch 2, measured later\nz,5,6\n").rows() == 3);
  CHECK(parse_numbers(page + "w,,\n\nv,NA,NA\nz,5,6\n").rows() == 5);
}

TEST_CASE("further header rows of numbers are not observations") {
  const auto count_observations = [](const std::string& extra_rows) {
    std::string text = "id,y,a,b,c,d,e,f,g,h\n" + extra_rows;
    for (int i = 0; i < 20; ++i) {
      text += std::format("s{}", i);
      for (int j = 0; j < 9; ++j) {
        text += std::format(",{}", 1000 + (i * 37 + j * j * 53) % 101);
      }
      text += '\n';
    }
    return parse_table(text).rows().size();
  };
  CHECK(count_observations("code,0,9000,7000,8000,5000,6000,4000,9000,7000\n") == 20);
  CHECK(count_observations("nm,%,1010,1020,1030,1040,1050,1060,1070,1080\n") == 20);
  CHECK(count_observations("index,,1,2,3,4,5,6,7,8\nnm,,8,7,6,5,4,3,2,1\n") == 20);
  CHECK(count_observations("unlabelled,,1010,1090,1030,1040,1000,1060,1070,1020\n") == 21);
  CHECK(count_observations("outlier,1050,-9999,1090,1030,1040,1000,1060,1070,1020\n") == 21);
}

TEST_CASE("declared codes are missing values") {
  const auto count_missing = [](const std::string& text, const std::vector<std::string>& codes) {
    return parse_numbers(text, {.missing_codes = codes}).array().isNaN().count();
  };
  CHECK(count_missing("a,b\n-99.990,1\n-999,-99.9\n", {"-99.99", "-999"}) == 2);
  CHECK(count_missing("a,b\n98,1\n99,98.99\n", {"98,99"}) == 2);
  CHECK(count_missing("a;b\n-99,99;1,5\n99;-99\n", {"-99,99"}) == 1);
  CHECK(count_missing("a;b\n-99,99;1,5\n99;-99\n", {"-99.99"}) == 1);
  CHECK(count_missing("a,b\n1,2\nn.d.,<LOD\n", {"N.D.,<lod"}) == 2);
}

TEST_CASE("isolated nines are taken for a code, and ordinary ones are not") {
  // Column a has 30 values in equal steps, and then `count` times `value`.
  const auto find = [](double min, double step, const std::string& value, int count) {
    std::string text = "a,b\n";
    for (int i = 0; i < 30 + count; ++i) {
      text += i < 30 ? std::format("{},{}\n", min + i * step, i) : std::format("{},{}\n", value, i);
    }
    return find_sentinels(parse_table(text), {0, 1});
  };
  for (const std::string code : {"-99", "-999", "9999", "999.9", "-99.99"}) {
    CAPTURE(code);
    const std::vector<Sentinel> sentinels = find(-15, 1, code, 3);
    REQUIRE(sentinels.size() == 1);
    CHECK(sentinels[0].value == std::stod(code));
    CHECK(sentinels[0].is_conventional);
  }
  CHECK_FALSE(find(-15, 1, "-32768", 3).at(0).is_conventional);
  CHECK(find(68, 1, "99", 5).empty());
  CHECK(find(100, 1, "0", 9).empty());
  CHECK(find(-15, 1, "-999", 2).empty());
}

}  // namespace analyze::test
