#include "meshplan/api/api.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "meshplan/api/commands.hpp"
#include "meshplan/api/probe.hpp"
#include "support/golden.hpp"
#include "support/support.hpp"

namespace meshplan::api {
namespace {

using testing::error_of;
using testing::Mentions;

Settings small_job(const Settings& more = {}, const char* model = "llama3.2-1b") {
  Settings settings{{"model", model}, {"gpus", 4}, {"seq_len", "2k"}, {"global_batch", 16}};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

TEST_CASE("the page on the library shows the example that the package's test builds") {
  CHECK(testing::source_text("docs/library.md") ==
        Mentions{testing::source_text("tests/package/example.cpp")});
}

TEST_CASE("numbers, switches and lists mean what their text does") {
  const Settings typed{{"pp", "2"}, {"stage_layers", "9/7"}, {"dp-overlap", "no"}, {"tokens", "15T"}};
  const Settings given{{"pp", 2}, {"stage_layers", {9, 7}}, {"dp_overlap", false}, {"tokens", 15e12}};
  const Answer answer = estimate(small_job(given));
  CHECK(answer.json.dump() == estimate(small_job(typed)).json.dump());
  CHECK(answer.json["layout"]["stage_layers"].text() == "9/7");
  CHECK(answer.json["schema"].number() == 1);
  CHECK(answer.printed() == Mentions{"Time to train"});
  CHECK_THROWS_AS(answer.json["nothing"], std::out_of_range);
  CHECK(search(small_job({{"precision", {"bf16", "fp8"}}, {"pp", 1}})).json["comparison"].size() == 2);
}

TEST_CASE("a setting that is unknown, repeated, empty or another command's is refused") {
  CHECK(error_of([] { return search({{"modle", "llama8b"}}); }) == Mentions{"did you mean '--model'"});
  CHECK(error_of([] { return estimate(small_job({{"top", 3}})); }) == Mentions{"belongs to `plan search`"});
  CHECK(error_of([] { return estimate(small_job({{"gpus", 8}})); }) == Mentions{"more than once"});
  CHECK(error_of([] { return estimate(small_job({{"tp", ""}})); }) == Mentions{"needs a value"});
  CHECK(error_of([] { return show({}); }) == Mentions{"needs NAME"});
}

TEST_CASE("every command that reads or writes files can do so in memory alone") {
  MemoryFiles memory({{"/team/models/ours.yaml", "extends: llama3.2-1b\nlayers: 8\n"},
                      {"/runs.csv", "model,gpus,seq_len,global_batch,step_time_s\nours,4,2048,16,0.2\n"}});
  const Context context{.files = &memory, .descriptor_folders = {"/team"}, .threads = 2};
  const Answer found = search(small_job({{"save", "plans/a.yaml"}, {"html", "a.html"}}, "ours"), context);
  const std::string layout = found.json["recommended"]["layout"].dump();

  CHECK(show({{"name", "/team/models/ours.yaml"}}, context).json["layers"].number() == 8);
  CHECK(list({{"kind", "models"}}, context).printed() == Mentions{"ours"});
  CHECK(estimate({{"plan", "plans/a.yaml"}, {"save", "plans/b.yaml"}}, context).json["layout"].dump() ==
        layout);
  CHECK(check({{"files", "plans"}, {"update", true}}, context).json["summary"]["holds"].number() == 2);
  CHECK(export_plan({{"plan", "plans/a.yaml"}, {"out", "a.sh"}}, context).json["layout"].dump() == layout);
  CHECK(diagnose({{"script", "a.sh"}, {"no_search", true}}, context).outcome == Outcome::kDone);
  CHECK(size({{"plan", "plans/a.yaml"}, {"max_gpus", 8}}, context).json["answer"]["job"]["gpus"].number() ==
        8);
  CHECK(validate({{"files", "runs.csv"}}, context).json["rows"].size() == 1);
  CHECK(calibrate(small_job({{"shapes_only", true}, {"out", "new/shapes.csv"}}), context).outcome ==
        Outcome::kDone);
  CHECK(error_of([&] { return validate({{"files", "runs.csv"}, {"plot", "./runs.csv"}}, context); }) ==
        Mentions{"would be lost"});

  for (const std::string path :
       {"a.html", "a.sh", "plans/a.yaml.lock", "plans/b.yaml.lock", "new/shapes.csv"}) {
    CHECK(memory.is_file(path));
    CHECK_FALSE(std::filesystem::exists(path));
  }
}

TEST_CASE("an answer draws the page that --html writes, after its call has ended") {
  MemoryFiles memory;
  for (const char* name : {"search", "estimate"}) {
    command_named(name)(small_job({{"pp", 2}, {"html", "a.html"}}), {.files = &memory});
    const Answer answer = command_named(name)(small_job({{"pp", 2}}));
    CHECK(answer.page() == memory.contents().at("/a.html"));
    CHECK(answer.page() == Mentions{"<svg"});
  }
  CHECK(show({{"name", "llama8b"}}).page() == Mentions{"<dt>Parameters"});
}

TEST_CASE("messages and progress go to the caller, who can stop the work") {
  std::string said;
  const Context listening{
      .log = [&](Level level, std::string_view text) { said += level == Level::kError ? text : ""; }};
  const Answer none = export_plan({{"model", "llama405b"}, {"gpus", 1}, {"global_batch", 1}}, listening);
  CHECK(none.outcome == Outcome::kAnswerIsNo);
  CHECK(said == Mentions{"nothing fits"});

  const Settings sizing{{"model", "llama3.2-1b"}, {"seq_len", "2k"}, {"pp", 1}, {"cp", 1}};
  std::atomic<int> steps = 0;
  const Context impatient{
      .threads = 1,
      .progress =
          [&, caller = std::this_thread::get_id()](auto /*task*/, double share, auto /*detail*/) {
            CHECK(std::this_thread::get_id() == caller);
            CHECK((share >= 0 && share <= 1));
            ++steps;
          },
      .cancelled = [&] { return steps == 2; }};
  CHECK_THROWS_AS(size(sizing, impatient), Cancelled);
  CHECK(steps == 2);
  CHECK_THROWS_AS(search(small_job(), impatient), Cancelled);
  CHECK_THROWS_AS(size(sizing, {.threads = 3, .cancelled = [] { return true; }}), Cancelled);
}

TEST_CASE("calibrate asks the caller's probe for the chosen GPUs, and says when there is none") {
  struct Recording : Probe {
    std::vector<ProbeDevice> devices(const std::optional<std::string>& /*program*/) override {
      return {{0, "h100-sxm", "H100"}, {1, "h100-sxm", "H100"}};
    }
    std::vector<std::string> measure(const ProbeRequest& request) override {
      asked = request;
      throw MachineError("the GPU fell off the bus");
    }
    ProbeRequest asked;
  } probe;
  MemoryFiles memory;
  const Settings settings = small_job({{"out", "p.yaml"}, {"device", 1}, {"quick", true}});
  CHECK_THROWS_AS(calibrate(settings, {.files = &memory}), MachineError);
  CHECK_THROWS_WITH(calibrate(settings, {.files = &memory, .probe = &probe}), "the GPU fell off the bus");
  REQUIRE(probe.asked.devices.size() == 1);
  CHECK(probe.asked.devices[0].index == 1);
  CHECK(probe.asked.shapes == Mentions{"dtype,form,m,n,k"});
}

}  // namespace
}  // namespace meshplan::api
