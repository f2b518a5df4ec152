#include "meshplan/capacity/check.hpp"

#include <doctest/doctest.h>

#include <filesystem>

#include "meshplan/input/files.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;

constexpr std::string_view kPinnedPlan =
    "model: model.yaml\ncluster: cluster.yaml\ngpus: 32\nglobal_batch: 32\n"
    "layout: {tp: 2, pp: 1, cp: 1, micro_batch: 1, sharding: zero1, recompute: none, offload: none,\n"
    "  sequence_parallel: true, tp_overlap: true, dp_overlap: false, cuda_graphs: false}\n";

// A pinned plan with its own model and cluster, and a baseline.
struct Repository : testing::ScratchDir {
  Repository() {
    write("model.yaml", "extends: llama8b\n");
    write("cluster.yaml", "extends: dgx-h100\n");
    add_to_plan("");
    REQUIRE(check({.update = true}).lock_written);
  }

  void add_to_plan(const std::string& lines) const { write("p.yaml", std::string(kPinnedPlan) + lines); }
  void set_network(const std::string& link) const {
    write("cluster.yaml", "extends: dgx-h100\ntiers: {network: {link: " + link + "}}\n");
  }
  void edit_lock(const std::string& from, const std::string& to) const {
    std::string text = lock();
    write("p.yaml.lock", text.replace(text.find(from), from.size(), to));
  }

  [[nodiscard]] std::string lock() const { return read_text(path("p.yaml.lock")); }
  PlanCheck check(const CheckOptions& options = {}) const {
    return check_plans({path()}, {}, options).plans.at(0);
  }
};

std::string inputs_changed(const PlanCheck& check) {
  std::string names;
  for (const InputChange& change : check.changes) names += change.input + ";";
  return names;
}

}  // namespace

TEST_CASE_FIXTURE(Repository, "an unchanged plan holds, even with no tolerance, and its lock is left alone") {
  add_to_plan("tolerance: 0\n");
  write("model.yaml", "# Comments and labels are not changes.\nextends: llama8b\ntitle: Ours\n");
  const PlanCheck result = check();
  CHECK(result.status() == PlanStatus::kHolds);
  CHECK(result.changes.empty());
  CHECK(result.movements.empty());
  write("model.yaml", "extends: llama8b\n");
  CHECK_FALSE(check({.update = true}).lock_written);
  CHECK(lock_text(read_lock(parse_yaml(lock(), "lock"))) == lock());
  CHECK(lock().find(path()) == std::string::npos);
}

TEST_CASE_FIXTURE(Repository, "a slower network fails, and is traced to the cluster and to DP traffic") {
  set_network("ib-edr");
  const PlanCheck result = check();
  CHECK(result.status() == PlanStatus::kFails);
  CHECK(inputs_changed(result) == "cluster;");
  REQUIRE(result.movements.size() == 1);
  CHECK(result.movements[0].parts.at(0).part == "dp");
  CHECK(result.failures.at(0) == Mentions{"step time rose"});

  add_to_plan("tolerance: 90%\n");
  CHECK(check().status() == PlanStatus::kHolds);
  add_to_plan("");
  CHECK(check({.update = true}).status() == PlanStatus::kHolds);
  CHECK(check().movements.empty());
}

TEST_CASE_FIXTURE(Repository, "a change in a link that the cluster names is a change of the cluster") {
  write("link.yml", "extends: ib-ndr\n");
  set_network("link.yml");
  check({.update = true});
  write("link.yml", "extends: ib-edr\n");
  CHECK(inputs_changed(check()) == "cluster;");
}

TEST_CASE_FIXTURE(Repository, "an improvement is reported and does not fail") {
  write("model.yaml", "extends: llama8b\nlayers: 24\n");
  const PlanCheck result = check();
  CHECK(result.status() == PlanStatus::kHolds);
  CHECK(result.changes.at(0).text == Mentions{"24 layers"});
  CHECK_FALSE(result.movements.at(0).is_worse());
}

TEST_CASE_FIXTURE(Repository, "more memory fails by itself, and names the part") {
  add_to_plan("optimizer_precision: bf16\ngrad_precision: bf16\n");
  check({.update = true});
  add_to_plan("tolerance: 10%\n");
  const PlanCheck result = check();
  CHECK(inputs_changed(result) == "job;");
  CHECK(result.failures.back() == Mentions{"memory rose"});
  CHECK(result.movements.back().parts.at(0).part == "gradients");
}

TEST_CASE_FIXTURE(Repository, "a smaller batch cannot pass as a faster step") {
  std::string plan(kPinnedPlan);
  write("p.yaml", plan.replace(plan.find("batch: 32"), 9, "batch: 16"));
  CHECK(check().failures.at(0) == Mentions{"tokens/s/GPU fell"});
}

TEST_CASE_FIXTURE(Repository, "the stack, the calibration and the version are told apart") {
  write("stack.yaml", "extends: megatron\nruntime: {step_overhead: 200 ms}\n");
  write("profile.yaml", "version: 1\ngpu: h100-sxm\nhost_bandwidth: 20 GB/s\n");
  add_to_plan("stack: stack.yaml\ncalibration: profile.yaml\n");
  edit_lock("meshplan: ", "meshplan: old-");
  CHECK(inputs_changed(check()) == "stack;calibration;meshplan;");
}

TEST_CASE_FIXTURE(Repository,
                  "a plan that no longer fits fails, keeps its lock, and can be given a way out") {
  const std::string before = lock();
  write("model.yaml", "extends: llama8b\nlayers: 96\n");
  const PlanCheck result = check({.update = true, .suggest = true});
  CHECK(result.failures.at(0) == Mentions{"does not fit"});
  CHECK(lock() == before);
  REQUIRE(result.suggestion);
  CHECK(result.suggestion->memory.verdict != Verdict::kOom);
}

TEST_CASE_FIXTURE(Repository, "invalid pins fail if they once were valid, and are malformed if not") {
  write("model.yaml", "extends: llama8b\nheads: 9\nkv_heads: 9\nhead_dim: 128\n");
  CHECK(check().failures.at(0) == Mentions{"can no longer be laid out"});
  std::filesystem::remove(path("p.yaml.lock"));
  CHECK(check().status() == PlanStatus::kMalformed);
}

TEST_CASE_FIXTURE(Repository, "each requirement holds on one side of the figure and fails on the other") {
  add_to_plan("tokens: 1T\nprice: 2\n");
  const PlanCheck plain = check();
  const Estimate& estimate = *plain.estimate;
  const EnumMap<Requirement, double> figures{{estimate.step_time.value(), estimate.tokens_per_s_per_gpu,
                                              estimate.mfu, estimate.memory.headroom() / kGiB,
                                              plain.run->days(), *plain.run->cost}};
  for (const Requirement requirement : all_of<Requirement>()) {
    const std::string key(name_of(requirement));
    for (const double factor : {0.99, 1.01}) {
      add_to_plan("tokens: 1T\nprice: 2\nrequire: {" + key + ": " +
                  std::to_string(figures[requirement] * factor) + "}\n");
      const bool holds = (factor > 1) == key.starts_with("max");
      CHECK(check({.update = true}).status() == (holds ? PlanStatus::kHolds : PlanStatus::kFails));
    }
  }
  add_to_plan("require: {max_days: 3}\n");
  CHECK(check().error == Mentions{"needs the plan to give tokens"});
  add_to_plan("tokens: 1T\nrequire: {max_cost: 3}\n");
  CHECK(check().error == Mentions{"price"});
}

TEST_CASE_FIXTURE(Repository, "an update mends a damaged lock and spares a newer one") {
  const std::string whole = lock();
  write("p.yaml.lock", "<<<<<<< HEAD\n" + whole);
  CHECK(check().error == Mentions{"p.yaml.lock"});
  CHECK(check({.update = true}).status() == PlanStatus::kHolds);
  CHECK(lock() == whole);

  edit_lock("version: 1", "version: 2");
  CHECK(check({.update = true}).status() == PlanStatus::kMalformed);
  CHECK(lock() == Mentions{"version: 2"});
}

TEST_CASE_FIXTURE(Repository, "what is not pinned is searched, and only pins get suggestions") {
  const PlanCheck pinned = check({.suggest = true});
  REQUIRE(pinned.suggestion);  // it leaves dp_overlap off
  write("p.yaml", "model: model.yaml\ngpus: 32\nglobal_batch: 32\n");
  const PlanCheck searched = check({.suggest = true});
  CHECK(searched.estimate->step_time <= pinned.suggestion->step_time);
  CHECK(inputs_changed(searched) == "pins;");
  CHECK_FALSE(searched.suggestion);
}

TEST_CASE_FIXTURE(Repository,
                  "a search is judged by its recommended plan, unless its lock is of the fastest") {
  write("unsure.yaml", "extends: megatron\nruntime: {memory_error: 0.3}\n");  // so the fastest is tight
  const std::string plan = "model: model.yaml\nstack: unsure.yaml\ngpus: 8\nglobal_batch: 32\npp: 1\ncp: 1\n";
  write("p.yaml", plan + "allow_tight: true\n");
  const Estimate fastest = *check().estimate;
  write("p.yaml", plan);
  const Estimate recommended = *check({.update = true}).estimate;
  CHECK(recommended.memory.verdict == Verdict::kFits);
  CHECK(recommended.step_time > fastest.step_time);
  CHECK(check().status() == PlanStatus::kHolds);

  edit_lock("recommended: true\n", "");
  const PlanCheck old = check();
  CHECK(old.estimate->memory.verdict == Verdict::kTight);
  CHECK(old.changes.at(0).text == Mentions{"--update moves it"});
  CHECK(check({.update = true}).estimate->layout == recommended.layout);
}

TEST_CASE_FIXTURE(Repository, "one bad plan hides no other, and no plan at all is an error") {
  write("a.yaml", "model: lama8b\ngpus: 8\n");
  const CheckResult result = check_plans({path(), path("missing.yaml")}, {});
  CHECK(result.count(PlanStatus::kMalformed) == 2);
  CHECK(result.count(PlanStatus::kHolds) == 1);
  CHECK(error_of([&] { return check_plans({path("model.yaml")}, {}); }) == Mentions{"found no plan"});
}

}  // namespace meshplan
