#include "meshplan/layout/runtime.hpp"

#include <doctest/doctest.h>

#include <string>

#include "meshplan/input/files.hpp"

namespace meshplan {

TEST_CASE("the manual says what every constant means") {
  const std::string page = read_text(MESHPLAN_SOURCE_DIR "/docs/cost-model.md");
  for (const RuntimeConstant& constant : runtime_constants()) {
    CAPTURE(constant.key);
    CHECK(page.find("`" + std::string(constant.key) + "`") != std::string::npos);
  }
}

}  // namespace meshplan
