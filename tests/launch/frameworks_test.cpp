// Exported scripts on the real frameworks. `./dev try-frameworks` installs those, and names their Python in
// MESHPLAN_FRAMEWORK_PYTHON.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "meshplan/launch/shell.hpp"
#include "meshplan/search/search.hpp"
#include "random_plans.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

const char* framework_python() { return std::getenv("MESHPLAN_FRAMEWORK_PYTHON"); }

// What the framework must make of the script; tests/frameworks compares those that it can tell.
std::string expected_facts(const Job& job, const Layout& layout) {
  const Model& model = job.model;
  std::vector<int> moe_layers;
  std::vector<int> windows;
  for (int layer = 0; layer < model.layers; ++layer) {
    moe_layers.push_back(model.is_moe_layer(layer) ? 1 : 0);
    windows.push_back(model.is_windowed_layer(layer) ? model.sliding_window : 0);
  }
  return fmt::format(
      R"({{"sm": {}, "dp": {}, "ep": {}, "etp": {}, "micro_batches": {}, "stage_layers": [{}], "parameters": {}, "kv_heads": {},)"
      R"( "tied": {}, "dropout": {}, "mlp_bias": {}, "moe_layers": [{}], "windows": [{}], "stage": {}, "recompute": "{}"}})",
      job.cluster.gpu.supports(Precision::kMxfp8) ? 10
      : job.cluster.gpu.supports(Precision::kFp8) ? 9
                                                  : 8,
      layout.dp, layout.ep, layout.etp, micro_batches(job, layout), fmt::join(layout.stage_layers, ","),
      parameters(model), model.kv_heads, model.tied_embeddings, job.options.dropout, model.mlp_bias,
      fmt::join(moe_layers, ","), fmt::join(windows, ","), static_cast<int>(layout.sharding),
      name_of(layout.recompute));
}

std::vector<testing::Scenario> random_plans(Framework framework, int count) {
  testing::RandomPlans random(framework, testing::models_to_export(framework));
  std::vector<testing::Scenario> plans;
  std::generate_n(std::back_inserter(plans), count, [&] { return random.next(); });
  return plans;
}

void try_on(Framework framework, const std::vector<testing::Scenario>& plans) {
  const testing::ScratchDir folder;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const auto& [job, layout] = plans[i];
    folder.write(fmt::format("{}.sh", i),
                 export_script(job, estimate(job, layout), framework, i % 2 == 1).text);
    folder.write(fmt::format("{}.json", i), expected_facts(job, layout));
  }
  const std::string command =
      fmt::format("{} {} {} {}", shell_word(framework_python()),
                  shell_word(MESHPLAN_SOURCE_DIR "/tests/frameworks/try_frameworks.py"), name_of(framework),
                  shell_word(folder.path()));
  CHECK(std::system(command.c_str()) == 0);
}

void try_on(Framework framework, int count) { try_on(framework, random_plans(framework, count)); }

TEST_CASE("the real Megatron accepts every listed plan for Llama 70B on 64 GPUs" *
          doctest::skip(framework_python() == nullptr)) {
  const Job job = read_job(parse_yaml("{model: llama70b, gpus: 64}", "flags"), Catalog()).job;
  std::vector<testing::Scenario> listed;
  for (const Plan& plan : search(job).plans) listed.push_back({job, plan.estimate.layout});
  try_on(Framework::kMegatron, listed);
}
TEST_CASE("the real Megatron accepts exported plans" * doctest::skip(framework_python() == nullptr)) {
  try_on(Framework::kMegatron, 92);
}
TEST_CASE("the real torchtitan accepts exported plans" * doctest::skip(framework_python() == nullptr)) {
  try_on(Framework::kTorchtitan, 96);
}
TEST_CASE("the real DeepSpeed accepts exported plans" * doctest::skip(framework_python() == nullptr)) {
  try_on(Framework::kDeepSpeed, 138);
}

}  // namespace
}  // namespace meshplan
