#include "io/documents/toml.hpp"

#include <doctest/doctest.h>

#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;

TEST_CASE("TOML values keep their lines, however their tables are spelt") {
  const Node job = parse_toml("a.n = 8_192\nb = {on = true}\n[c]\nlist = [\n  'x', 0.5,\n]\n", "job.toml");
  CHECK(job.find("a")->find("n")->text == "8192");
  CHECK(job.find("b")->find("on")->as_bool());
  const Node& list = *job.find("c")->find("list");
  CHECK(list.where.line == 4);
  CHECK(list.children.at(1).as_number() == 0.5);
}

TEST_CASE("broken TOML is refused with its line") {
  for (const char* line : {"b = ", "b = 'open", "a = 2", "é = 1", "b = é", "b = 1 é", "[ ", "[=]", "b = [}",
                           "b = 1979-05-27T"}) {
    CHECK(error_of([&] { return parse_toml(std::string("a = 1\n") + line, "job.toml"); }) ==
          Mentions{"job.toml:2: is not valid TOML"});
  }
  for (const int parts : {3'999, 100'000}) {
    std::string key = "a";
    for (int part = 0; part < parts; ++part) key += ".a";
    CHECK(error_of([&] { return parse_toml(key + " = 1", "f"); }) ==
          Mentions{parts < 4000 ? "nests deeper" : "dots"});
  }
}

}  // namespace
}  // namespace meshplan
