// The recommended plan of a random job, exported and read back with the framework's own defaults, is the job
// that was estimated.
#include <doctest/doctest.h>

#include "meshplan/input/text.hpp"
#include "meshplan/launch/launch.hpp"
#include "meshplan/search/search.hpp"
#include "random_plans.hpp"

namespace meshplan {
namespace {

// Only the comments that say what is trained and where are kept, and those for what `in_the_code` leaves to
// the user's program. Flags and the framework's defaults must say the rest.
std::string without_records(const std::string& script, std::vector<std::string_view> in_the_code) {
  in_the_code.insert(in_the_code.end(),
                     {"model", "cluster", "nic_gbps", "expert_imbalance", "memory_margin"});
  std::string kept;
  for (const std::string_view line : split(script, '\n')) {
    if (line.starts_with("# meshplan: ") &&
        std::ranges::count(in_the_code, trimmed(split(line, ':')[1])) == 0)
      continue;
    kept.append(line).append("\n");
  }
  return kept;
}

void check_recommended_plans(const std::string& stack, const std::vector<std::string_view>& in_the_code) {
  constexpr int kPlans = 12;
  const Stack chosen = load_stack(Catalog(), Node::scalar("stack", stack, {}));
  const Framework framework = named<Framework>(chosen.framework).value_or(Framework::kMegatron);
  testing::RandomPlans jobs(framework, {"llama3.1-8b", "qwen3-8b", "llama3.2-1b", "deepseek-v2-lite",
                                        "qwen3-1.7b", "gpt-oss-20b", "qwen3-30b-a3b"});
  int checked = 0;
  for (int attempt = 0; attempt < 10 * kPlans && checked < kPlans; ++attempt) {
    Job job = jobs.next_job();
    job.stack = chosen;
    try {
      check_exportable(job, framework);
    } catch (const InputError&) {
      continue;
    }
    const std::optional<Recommendation> plan = recommend(job);
    if (!plan) continue;
    const Estimate& planned = plan->estimate;
    const std::string script = export_script(job, planned, framework, false).text;
    CAPTURE(script);
    const Launch launch = read_launch({"run.sh", without_records(script, in_the_code)}, Catalog());
    const Estimate launched = estimate(launch.resolved.job, launch.layout);
    CHECK(launch.refusal.value_or("") == "");
    CHECK(launched.step_time.value() == planned.step_time.value());
    CHECK(launched.memory.needed().value() == planned.memory.needed().value());
    CHECK(launched.memory.verdict != Verdict::kOom);
    ++checked;
  }
  CHECK(checked == kPlans);
}

TEST_CASE("recommended plans are the jobs that Megatron's scripts launch") {
  check_recommended_plans("megatron", {});
  check_recommended_plans("megatron-0.19", {});
}

}  // namespace
}  // namespace meshplan
