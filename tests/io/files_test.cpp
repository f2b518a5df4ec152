#include "meshplan/input/files.hpp"

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "meshplan/input/catalog.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

namespace fs = std::filesystem;
using testing::error_of;
using testing::Mentions;
using testing::ScratchDir;

TEST_CASE("with another source in use, the disk is neither read nor written") {
  const ScratchDir dir;
  const std::string on_disk = dir.write("a.yaml", "disk");
  MemoryFiles memory({{"team/gpus/ours.yaml", "extends: ../../base.yaml\r\nsms: 2\r\n"},
                      {"/base.yaml", "sms: 1\npower: 3 W"},
                      {"team/.hidden", ""},
                      {"team-b/x", ""}});
  {
    const UsingFiles using_memory(memory);
    CHECK(error_of([&] { return read_text(on_disk); }) == Mentions{"no such file"});
    const Node gpu = Catalog({"team"}).open(DescriptorKind::kGpu, Node::scalar("gpu", "ours", {})).document;
    CHECK(gpu.find("sms")->text == "2");
    CHECK(gpu.find("power")->text == "3 W");
    std::error_code error;
    CHECK(files().list("./team/", error) == std::vector<std::string>{"gpus"});
    CHECK(error_of([] { return read_text("base.yaml", 4); }) == Mentions{"larger than the limit"});
    write_text(on_disk, "memory");
  }
  CHECK(memory.contents().at(on_disk) == "memory");
  CHECK(read_text(on_disk) == "disk");
}

TEST_CASE("a file that cannot be read says why") {
  const ScratchDir dir;
  CHECK(error_of([&] { return read_text(dir.path("none")); }) == Mentions{"none: cannot read: no such file"});
  CHECK(error_of([&] { return read_text(dir.path()); }) == Mentions{"is a directory"});
  CHECK(error_of([&] { return read_text(dir.write("big", "12345"), 4); }) == Mentions{"limit of 4 B"});
  CHECK(read_text(dir.path("big"), 5) == "12345");
  CHECK(error_of([&] { return read_text(dir.write("long", std::string(2'000'001, '\n'))); }) ==
        Mentions{"2,000,000 lines"});
}

TEST_CASE("an endless file and a pipe with nobody behind it do not hang") {
  const ScratchDir dir;
  CHECK(error_of([] { return read_text("/dev/zero"); }) == Mentions{"larger than the limit"});
  REQUIRE(::mkfifo(dir.path("pipe").c_str(), 0600) == 0);
  CHECK(error_of([&] { return read_text(dir.path("pipe")); }) == Mentions{"nothing was written"});
  CHECK(error_of([&] { write_text(dir.path("pipe"), "x"); }) == Mentions{"nothing is at its other end"});
}

TEST_CASE("pipes work in both directions, and can be read again") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  write_text("/dev/fd/" + std::to_string(ends[1]), "a: 1\r\n");
  ::close(ends[1]);
  CHECK(read_text("/dev/fd/" + std::to_string(ends[0])) == "a: 1\n");
  CHECK(read_text("/dev/fd/" + std::to_string(ends[0])) == "a: 1\n");
  ::close(ends[0]);
}

TEST_CASE("writing keeps a link and the permissions") {
  const ScratchDir dir;
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(dir.write("real/plan.lock", "old"), mode);
  fs::create_symlink("real/plan.lock", dir.path("link"));
  write_text(dir.path("link"), "new");
  CHECK(fs::is_symlink(dir.path("link")));
  CHECK(read_text(dir.path("real/plan.lock")) == "new");
  CHECK(fs::status(dir.path("real/plan.lock")).permissions() == mode);

  fs::create_symlink("loop", dir.path("loop"));
  CHECK(error_of([&] { write_text(dir.path("loop"), "x"); }) == Mentions{"symbolic links"});
  CHECK(error_of([&] { write_text(dir.path("no/folder"), "x"); }) == Mentions{"cannot write: no such file"});
}

TEST_CASE("a write that fails halfway leaves the old file, and nothing else") {
  const ScratchDir dir;
  const std::string path = dir.write("out", "old");
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const std::string error = error_of([&] { write_text(path, std::string(200, 'x')); });
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK(error == Mentions{"cannot write: file too large"});
  CHECK(read_text(path) == "old");
  CHECK(std::distance(fs::directory_iterator(dir.path()), {}) == 1);
}

TEST_CASE("a path in a file starts from that file's folder") {
  CHECK(relative_to("plans/a.yaml", "../models/m.yaml") == "models/m.yaml");
  CHECK(relative_to("plans/a.yaml", "/m.yaml") == "/m.yaml");
  CHECK(relative_to("a.yaml", "m.yaml") == "m.yaml");
  CHECK(relative_to("/dev/fd/63", "m.yaml") == "m.yaml");
}

}  // namespace
}  // namespace meshplan
