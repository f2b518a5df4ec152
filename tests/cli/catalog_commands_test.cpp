#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "run_plan.hpp"

namespace meshplan {
namespace {

using testing::Mentions;

TEST_CASE("show counts a model's parameters") {
  // Each of 8 layers: Q and O, K and V at half width, three MLP matrices, two norms.
  constexpr std::int64_t kLayer = 3 * 2048 * 2048 + 3 * 2048 * 8192 + 2 * 2048;
  const nlohmann::json model = SmallJobs().plan("show small.yaml --json").json();
  CHECK(model["schema"] == 1);
  CHECK(model["parameters"] == 8 * kLayer + std::int64_t{2} * 32768 * 2048 + 2048);
  CHECK(model["active_parameters"] == model["parameters"]);
}

TEST_CASE("show finds out what a name or a file describes") {
  const Workspace folder;
  folder.write("ours.yaml", "extends: dgx-h100\nnode_power: 9 kW\n");
  folder.write("mine.yaml", "extends: megatron\n");
  const auto kind = [&](const std::string& words) {
    return folder.plan("show --json " + words).json()["kind"];
  };
  CHECK(kind("Llama-3.1-70B") == "model");
  CHECK(kind("h100") == "cluster");
  CHECK(kind("h100 --kind gpu") == "gpu");
  CHECK(kind("h100-sxm") == "gpu");
  CHECK(kind("ib-ndr") == "link");
  CHECK(kind("mine.yaml") == "stack");
  CHECK(folder.plan("show ours.yaml --json").json()["node_power_w"] == 9000);
  CHECK(folder.plan("show megatrn").err == Mentions{"did you mean 'megatron'?"});
}

TEST_CASE("show names the line of a mistake") {
  const Workspace folder;
  folder.write("ours.yaml", "extends: dgx-h100\ngpus_per_nod: 4\n");
  const Outcome outcome = folder.plan("show ours.yaml");
  CHECK(outcome.code == 2);
  CHECK(outcome.err == Mentions{"ours.yaml:2"});
  CHECK(outcome.err == Mentions{"did you mean 'gpus_per_node'?"});
}

TEST_CASE("everything built in loads") {
  const Outcome outcome = run_plan("list --json");
  CHECK(outcome.err.empty());
  for (const char* kind : {"models", "clusters", "stacks", "gpus", "links"})
    CHECK(outcome.json()[kind].size() >= 3);
}

TEST_CASE("MESHPLAN_PATH adds names, and one broken file does not hide the rest") {
  const SmallJobs folder;
  folder.write("team/models/broken.yaml", "layers: many\n");
  const std::string with_path = "cp small.yaml team/models/ours.yaml; MESHPLAN_PATH=:team plan ";
  const Outcome list = folder.shell(with_path + "list models");
  CHECK(list.out == Mentions{"\nours "});
  CHECK(list.err == Mentions{"broken.yaml"});
  CHECK(folder.shell(with_path + "estimate --model ours --gpus 1 --global-batch 1 --json")
            .json()["job"]["model"] == "ours");
}

}  // namespace
}  // namespace meshplan
