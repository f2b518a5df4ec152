#include "released.hpp"

#include <doctest/doctest.h>

std::vector<std::string>& reordered_structs() {
  static std::vector<std::string> names;
  return names;
}

Released::Released(std::initializer_list<bool> /*uses*/) {}

TEST_CASE("the fields of released structs keep their order") {
  for (const std::string& name : reordered_structs())
    FAIL_CHECK(name << " has a field before its released last");

  struct Grown {
    int first;
    int inserted;
    int second;
  };
  CHECK(has_fields<Grown, int, int>(&Grown::first, &Grown::inserted));
  CHECK_FALSE(has_fields<Grown, int, int>(&Grown::first, &Grown::second));
}
