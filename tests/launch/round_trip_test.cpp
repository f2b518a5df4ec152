// Export followed by diagnose gives the same job, layout and estimate.
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "meshplan/input/text.hpp"
#include "meshplan/launch/launch.hpp"
#include "random_plans.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

std::string spelled_settings(const Job& job, const Layout& layout) {
  std::string text;
  for (const Node& settings : {to_settings(job), to_settings(layout)}) {
    for (const Node& setting : settings.children) text += setting.key + "=" + setting.text + " ";
  }
  return text;
}

// Returns the keys that some script had to record in a comment.
std::set<std::string> check_round_trips(Framework framework, const std::vector<std::string>& models,
                                        int count) {
  testing::RandomPlans plans(framework, models);
  std::set<std::string> recorded;
  for (int i = 0; i < count; ++i) {
    const auto [job, layout] = plans.next();
    const Estimate planned = estimate(job, layout);
    const std::string script = export_script(job, planned, framework, i % 2 == 1).text;
    CAPTURE(script);
    const Launch launch = read_launch({"elsewhere/run.sh", script}, Catalog());
    CHECK(spelled_settings(launch.resolved.job, launch.layout) == spelled_settings(job, layout));
    CHECK(estimate(launch.resolved.job, launch.layout).step_time.value() == planned.step_time.value());
    CHECK(launch.refusal.value_or("") == "");
    const Remarks& remarks = launch.remarks;
    for (const auto* list : {&remarks.traps, &remarks.unresolved, &remarks.unmodelled}) {
      for (const Remark& remark : *list) {
        const bool partial_nodes = job.gpus == 12 && remark.subject.ends_with(" GPUs a node");
        const bool in_its_header = script.find("# Note: " + remark.subject) != std::string::npos;
        if (!partial_nodes && !in_its_header) FAIL_CHECK(remark.subject << ": " << remark.text);
      }
    }
    for (const std::string& flag : remarks.other_flags) FAIL_CHECK("not recognised: " << flag);
    for (const std::string_view line : split(script, '\n')) {
      if (line.starts_with("# meshplan: ")) recorded.emplace(trimmed(split(line, ':')[1]));
    }
  }
  return recorded;
}

void check_only(std::set<std::string> recorded, std::initializer_list<const char*> no_flag_for) {
  for (const char* key : {"model", "cluster", "nic_gbps", "expert_imbalance", "memory_margin"})
    recorded.erase(key);
  for (const char* key : no_flag_for) recorded.erase(key);
  for (const std::string& key : recorded) FAIL_CHECK("a flag should have said " << key);
}

TEST_CASE("random Megatron plans survive export and diagnose, on their flags") {
  // TF32 is an environment variable; FP16 has no BF16 gradients; the others had no effect in that layout.
  check_only(check_round_trips(Framework::kMegatron, testing::models_to_export(Framework::kMegatron), 138),
             {"precision", "grad_precision", "fp8_param_gather", "dp_overlap"});
}

TEST_CASE("hybrid models survive export to Megatron and diagnose") {
  check_round_trips(Framework::kMegatron, {"nemotron3-nano-30b-a3b", "nemotron-h-56b", "qwen3-next-80b-a3b"},
                    12);
}

TEST_CASE("random torchtitan plans survive export and diagnose") {
  check_only(check_round_trips(Framework::kTorchtitan, testing::models_to_export(Framework::kTorchtitan), 96),
             {"precision", "attention", "loss", "fp8_param_gather", "dp_overlap", "dispatcher",
              "stage_layers", "vpp", "sharding", "shard_group"});
}

TEST_CASE("random DeepSpeed plans survive export and diagnose") {
  check_only(check_round_trips(Framework::kDeepSpeed, testing::models_to_export(Framework::kDeepSpeed), 46),
             {"seq_len", "precision", "attention", "loss", "dropout", "recompute", "stage_layers"});
}

TEST_CASE("plans for published Hugging Face configs survive export and diagnose" *
          doctest::skip(testing::samples().empty())) {
  std::vector<std::string> configs;
  for (const auto& entry : std::filesystem::directory_iterator(testing::samples() + "/hf-configs")) {
    const std::string name = entry.path().filename().string();
    if (name.ends_with(".json") && !name.starts_with("refuse-")) configs.push_back(entry.path().string());
  }
  std::ranges::sort(configs);
  REQUIRE(configs.size() > 10);
  check_round_trips(Framework::kMegatron, configs, 2 * static_cast<int>(configs.size()));
}

}  // namespace
}  // namespace meshplan
