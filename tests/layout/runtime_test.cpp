#include "meshplan/layout/runtime.hpp"

#include <doctest/doctest.h>

#include <string>

#include "meshplan/input/files.hpp"

namespace meshplan {

TEST_CASE("the file of common constants says what every one means") {
  const std::string file = read_text(MESHPLAN_SOURCE_DIR "/hardware/runtime.yaml");
  for (const RuntimeConstant& constant : runtime_constants()) {
    CAPTURE(constant.key);
    const std::size_t line = file.find("\n" + std::string(constant.key) + ": ");
    REQUIRE(line != std::string::npos);
    CHECK(file.find(" # ", line) < file.find('\n', line + 1));
  }
}

}  // namespace meshplan
