#include "meshplan/input/table.hpp"

#include <doctest/doctest.h>

#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;

TableFile tables_of(const std::string& text) {
  return parse_tables(text, "t.csv", {"gpu", "m", "time_us", "bytes"});
}

std::string table_error(const std::string& text) {
  return error_of([&] { return tables_of(text); });
}

TEST_CASE("a table reads the same however it was saved") {
  for (const std::string text : {
           "gpu,m,time_us\nb200,4096,3.528\nb200,64,5.5\n",
           "Timings of May\n\ngpu,m,time_us\n\nb200,4096,3.528\n,,\nb200,64,5.5",
           "sep=;\ngpu;m;time_us\nb200;4.096;3,528\nb200;64;5,5\n",
           "gpu,m,time_us\nb200,4096,3.528\nb200,64,5.5\nTotal,4160,9.028\n",
           "gpu\tm\ttime_us\nb200\t4096\t3,528\nb200\t64\t5,5\n",
           " Time us , M,GPU\n 3.528 , 4096.0 , b200\n5.5,64,b200\n",
           "\"gpu\",\"m\",\"time_us\"\n\"b200\",\"4,096\",\"3.528\"\n\"b200\", \"64\",\"5.5\"\n",
           ",gpu,m,time_us,,\n0,b200,4096,3.528,,\n1,b200,64,5.5,,\n",
           "gpu,m,time_us\nb200,4096,3.528\n# joined\ngpu,m,time_us\nb200,64,5.5\n",
           "| gpu | m | time_us |\n|---|--:|---|\n| b200 | 4096 | 3.528 |\n| b200 | 64 | 5.5 |\n",
       }) {
    CAPTURE(text);
    const TableFile file = tables_of(text);
    REQUIRE(file.tables.size() == 1);
    REQUIRE(file.tables[0].rows.size() == 2);
    const Node& row = file.tables[0].rows[0];
    CHECK(row.find("gpu")->text == "b200");
    CHECK(row.find("m")->as_int(1, 1 << 20) == 4096);
    CHECK(row.find("time_us")->as_number() == 3.528);
  }
}

TEST_CASE("a number that the table leaves ambiguous is refused") {
  const TableFile file = tables_of("gpu\ttime_us\nb200\t3,528\n");
  CHECK(error_of([&] { return file.tables[0].rows[0].find("time_us")->as_number(); }) ==
        Mentions{"t.csv:2: time_us: '3,528' could mean"});
  CHECK(tables_of("gpu;time_us\nb200;3,528\n").tables[0].rows[0].find("time_us")->as_number() == 3.528);
}

TEST_CASE("quoted cells hold separators, quotes and line ends") {
  const TableFile file = tables_of("gpu,m,notes\nb200,,\"a, \"\"b\"\"\nc\"\nh100,8,\n");
  const std::vector<Node>& rows = file.tables.at(0).rows;
  CHECK(rows.at(0).find("notes")->text == "a, \"b\"\nc");
  CHECK(rows.at(0).find("m") == nullptr);
  CHECK(rows.at(1).where.line == 4);
}

TEST_CASE("a file holds metadata and several tables") {
  const TableFile file = tables_of(
      "# Card: H100, SXM;;\n\"# host: a\",,\n# a plain remark: no key\n"
      "gpu,m\nx,1\n\ngpu,bytes\nx,2\nx,3\n");
  CHECK(file.metadata.children.size() == 2);
  CHECK(file.metadata.find("card")->text == "H100, SXM");
  CHECK(file.metadata.find("host")->text == "a");
  REQUIRE(file.tables.size() == 2);
  CHECK(file.tables[1].has("bytes"));
  CHECK(file.tables[1].rows.size() == 2);
}

TEST_CASE("a broken table is refused at its line") {
  CHECK(table_error("a,b\n1,2\n") == Mentions{"t.csv: has no table"});
  CHECK(table_error("gpu,m,M\n") == "t.csv:1: the column 'm' is given twice");
  CHECK(table_error("gpu,time_us\nb200,5,5\n") == Mentions{"t.csv:2: has 3 cells, but the header has 2"});
  CHECK(table_error("gpu,m\nb200,\"5\nb200,6\n") == Mentions{"t.csv:2: a quote"});
}

}  // namespace
}  // namespace meshplan
