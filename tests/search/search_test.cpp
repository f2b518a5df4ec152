#include "meshplan/search/search.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"
#include "random_jobs.hpp"
#include "support/support.hpp"

namespace meshplan::testing {
namespace {

SearchResult search_for(const std::string& settings) { return search(job_of(settings), pinned(settings)); }

Estimate winner_of(const std::string& settings, bool any_stack = false) {
  SearchOptions options = pinned(settings);
  options.any_stack = any_stack;
  return fastest(job_of(settings), options).value();
}

Bytes needed_with(const Job& job, Layout layout, int recompute_layers) {
  layout.recompute_layers = recompute_layers;
  return estimate(job, normalised(job, layout)).memory.needed();
}

TEST_CASE("ten different choices, fastest first, and the close ones tied") {
  const Job job = job_of("model: llama70b, gpus: 64");
  const SearchResult result = search(job);
  REQUIRE(result.plans.size() == 10);
  const Estimate& winner = result.plans.front().estimate;
  std::set<std::tuple<int, int, int, int, Sharding>> choices;
  for (const Plan& plan : result.plans) {
    const Layout& l = plan.estimate.layout;
    choices.emplace(l.tp, l.pp, l.cp, l.ep, l.sharding);
    if (&plan.estimate != &winner)
      CHECK(plan.tied == (plan.estimate.step_time / winner.step_time - 1 <= winner.band.relative / 2));
  }
  CHECK(choices.size() == 10);
  CHECK(result.counts.simulated * 20 < result.counts.candidates);
  CHECK(fastest(job).value().layout == winner.layout);
  CHECK(result.points.front().layout == winner.layout);
  CHECK_FALSE(result.unpinned);
}

TEST_CASE("on one GPU the kinds of sharding are one choice, and a tie goes to the simplest layout") {
  const SearchResult result = search_for("model: llama3.2-1b, gpus: 1, micro_batch: 1");
  REQUIRE(result.plans.size() == 1);
  CHECK(result.plans[0].estimate.layout == Layout{.stage_layers = {16}});
  CHECK_FALSE(result.plans[0].tied);
}

TEST_CASE("pins hold, may be values that a free search leaves out, and are priced against it") {
  const Job job = job_of("model: llama70b, gpus: 64");
  const SearchResult result = search(job, pinned("tp: 32, pp: [1, 2], micro_batch: 16"));
  REQUIRE_FALSE(result.plans.empty());
  for (const Plan& plan : result.plans) {
    const Layout& l = plan.estimate.layout;
    CHECK((l.tp == 32 && l.pp <= 2 && l.micro_batch == 16));
  }
  CHECK(result.unpinned.value().estimate.layout == fastest(job).value().layout);

  CHECK(winner_of("model: llama8b, gpus: 8, stage_layers: 9/8/8/7, vpp: 1").layout.stage_layers ==
        std::vector{9, 8, 8, 7});
  CHECK(winner_of("model: llama8b, gpus: 8, stage_layers: 9/8/8/7, pp: 2").layout.vpp == 2);
  CHECK(winner_of("model: llama8b, gpus: 16, shard_group: 4, sharding: zero3").layout.shard_group == 4);
  CHECK(winner_of("model: llama8b, gpus: 8, dp: 2").layout.dp == 2);
}

TEST_CASE("only what the stack can launch is offered, unless its rules are lifted") {
  const Job job = job_of("model: llama8b, gpus: 8");
  SearchOptions options = pinned("schedule: dualpipe");
  CHECK(search(job, options).why_none_valid == Mentions{"megatron has no schedule dualpipe"});
  options.any_stack = true;
  CHECK(search(job, options).plans.at(0).not_launchable == Mentions{"dualpipe"});

  // Few micro-batches make the bubble large, and zero-bubble cuts it.
  const std::string short_step = "model: llama8b, gpus: 4, pp: 4, vpp: 1, global_batch: 8, seq_len: 2048";
  CHECK(winner_of(short_step).layout.schedule == Schedule::kOneFOneB);
  CHECK(winner_of(short_step, true).step_time < winner_of(short_step).step_time * 0.95);
}

TEST_CASE("the split allows for the loss and for multi-token prediction, where the stack can express that") {
  // Gemma's output layer has as many weights as seven of its layers.
  const std::string gemma = "model: gemma2-2b, gpus: 2, pp: 2, vpp: 1, seq_len: 2048";
  const std::vector<int> split = winner_of(gemma).layout.stage_layers;
  CHECK(split[0] >= split[1] + 4);
  CHECK(winner_of(gemma).step_time < winner_of(gemma + ", stage_layers: 13/13").step_time * 0.9);
  CHECK(winner_of(gemma + ", stack: deepspeed").layout.stage_layers == std::vector{13, 13});
  CHECK(winner_of("model: deepseek-v3, gpus: 512, tp: 4, cp: 1, ep: 16, pp: 8, vpp: 1")
            .layout.stage_layers.back() <= 6);
}

TEST_CASE("a balanced split that overloads the first stage gives way to the conventional one") {
  const std::string settings =
      "model: gemma2-2b, gpus: 2, pp: 2, vpp: 1, seq_len: 8192, loss: chunked, micro_batch: 1, recompute: "
      "none, offload: none";
  Job job = job_of(settings);
  const Estimate balanced = winner_of(settings);
  job.cluster.gpu.memory = balanced.memory.needed() - kMiB;
  CHECK(fastest(job, pinned(settings)).value().layout.stage_layers == std::vector{13, 13});
}

TEST_CASE(
    "the fewest layers are recomputed that fit, or a few more where they buy safety for 1% of the work") {
  const std::string settings =
      "model: llama405b, gpus: 512, nic_gbps: 6400, tp: 8, pp: 1, cp: 1, micro_batch: 1, sharding: zero3, "
      "offload: none";
  Job job = job_of(settings);
  Layout layout = read_layout(settings_of(settings + ", recompute: full"), job);
  const auto recomputed_with = [&](Bytes memory, double error) {
    job.cluster.gpu.memory = memory;
    job.stack.runtime.memory_error = error;
    return fastest(job, pinned(settings + ", shard_group: 64")).value().layout.recompute_layers;
  };
  const Bytes at_60 = needed_with(job, layout, 60);
  const double one_layer = (at_60 - needed_with(job, layout, 61)) / at_60;
  CHECK(recomputed_with(needed_with(job, layout, 0) + kMiB, 0) == 0);
  CHECK(recomputed_with(at_60 + kMiB, 0) == 60);
  CHECK(recomputed_with(at_60 - kMiB, 0) == 61);
  // One of 126 layers adds about a third of 1/126 of the work: two are worth it, ten are not.
  CHECK(recomputed_with(at_60 + kMiB, 1.5 * one_layer) == 62);
  CHECK(recomputed_with(at_60 + kMiB, 10 * one_layer) == 60);
}

TEST_CASE("a tight winner stays first, and the best safe plan is named beside it") {
  Job job = job_of("model: llama8b, gpus: 8");
  job.cluster.gpu.memory = 1000 * kGiB;
  const Estimate roomy = fastest(job).value();
  CHECK_FALSE(search(job).safe);

  job.cluster.gpu.memory = roomy.memory.needed() + kMiB;
  const SearchResult result = search(job);
  CHECK(result.plans.at(0).estimate.layout == roomy.layout);
  CHECK(result.plans.at(0).estimate.memory.verdict == Verdict::kTight);
  CHECK(result.safe.value().estimate.memory.verdict == Verdict::kFits);
  CHECK(result.safe.value().estimate.step_time == fastest_safe(job).value().step_time);

  job.memory_margin = 2 * kMiB;
  CHECK(fastest(job).value().layout != roomy.layout);
}

TEST_CASE("offloading depends on the host's link and on its memory") {
  const std::string settings = "model: llama8b, gpus: 1, cluster: gh200, seq_len: 2048, global_batch: 8";
  Job job = job_of(settings);
  const Estimate over_c2c = fastest(job).value();
  CHECK(over_c2c.layout.offload == Offload::kOptimizer);
  job.cluster.host_bandwidth = job_of("model: llama8b, gpus: 1, cluster: h100-pcie").cluster.host_bandwidth;
  CHECK(fastest(job).value().step_time > over_c2c.step_time * 1.2);
  job.cluster.host_memory = over_c2c.memory.host_needed * 0.9;
  CHECK_FALSE(fastest(job));
}

TEST_CASE("the Pareto front starts at the winner and trades time for memory") {
  const Job job = job_of("model: llama8b, gpus: 8");
  const SearchResult result = search(job, {.pareto = true});
  REQUIRE(result.pareto.size() > 3);
  CHECK(result.pareto[0].estimate.step_time == result.plans[0].estimate.step_time);
  for (std::size_t i = 1; i < result.pareto.size(); ++i) {
    const Estimate& point = result.pareto[i].estimate;
    CHECK(point.step_time > result.pareto[i - 1].estimate.step_time);
    CHECK(point.memory.needed() < result.pareto[i - 1].estimate.memory.needed());
    CHECK(std::ranges::none_of(result.points, [&](const SearchPoint& other) {
      return other.step_time < point.step_time && other.memory <= point.memory.needed();
    }));
  }
}

TEST_CASE("when nothing fits: the closest layout, and the fewest GPUs that would do") {
  Job job = job_of("model: llama70b, gpus: 2");
  const SearchResult result = search(job);
  CHECK(result.plans.empty());
  CHECK(result.counts.memory > 0);
  const Bytes needed = result.closest.value().estimate.memory.needed();
  CHECK(needed > job.cluster.gpu.memory);

  Job roomier = job;
  roomier.cluster.gpu.memory = needed;
  CHECK(fastest(roomier));
  roomier.cluster.gpu.memory = needed - kMiB;
  CHECK_FALSE(fastest(roomier));

  REQUIRE(result.fewest_gpus > 2);
  for (job.gpus = 3; job.gpus <= result.fewest_gpus; job.gpus += job.gpus < 8 ? 1 : 8) {
    CHECK(fastest(job).has_value() == (job.gpus == result.fewest_gpus));
  }
}

TEST_CASE("the fewest GPUs that fit allow for frozen weights, which have no gradients") {
  const std::string job =
      "model: llama70b, cluster: rtx-4090, tuning: qlora, offload: none, seq_len: 1024, global_batch: 24, "
      "gpus: ";
  const int fewest = search_for(job + "1").fewest_gpus;
  REQUIRE(fewest > 1);
  for (int gpus = 2; gpus <= fewest; ++gpus)
    CHECK(search_for(job + std::to_string(gpus)).plans.empty() == (gpus < fewest));
}

TEST_CASE("a prime number of GPUs gets an answer or a reason") {
  CHECK(winner_of("model: llama8b, gpus: 61").layout.dp == 61);
  CHECK(winner_of("model: llama8b, gpus: 17, global_batch: 512").layout.pp == 17);
  CHECK(search_for("model: llama8b, gpus: 61, global_batch: 512").why_none_valid ==
        Mentions{"does not divide the global_batch of 512"});
}

TEST_CASE("pins that cannot hold get the rule that they break") {
  const auto reason = [](const std::string& pins) {
    return search_for("model: llama8b, gpus: 24, global_batch: 48, " + pins).why_none_valid;
  };
  CHECK(reason("tp: 3") == Mentions{"tp 3 does not divide the 32 attention heads"});
  CHECK(reason("pp: 5") == Mentions{"does not divide the 24 GPUs"});
  CHECK(reason("ep: 2") == Mentions{"needs a model with experts"});
  CHECK(reason("pp: 12, vpp: 4") == Mentions{"48 chunks are too many"});
  CHECK(reason("stage_layers: 10/10") == Mentions{"adds up to 20"});
  CHECK(reason("pp: 2, offload: activations") == Mentions{"cannot combine"});
  CHECK(reason("tp: 1048576, cp: 1048576, pp: 1024") == Mentions{"does not divide the 24 GPUs"});
}

TEST_CASE("degrees beyond the usual are tried when nothing else is valid") {
  const Layout layout = winner_of("model: llama3.2-1b, gpus: 4096, global_batch: 1, seq_len: 2048").layout;
  CHECK(layout.tp * layout.cp * layout.pp == 4096);
}

TEST_CASE("searches at the limits end with finite answers") {
  const auto sane = [](const Estimate& estimate) { return estimate.mfu > 0 && estimate.mfu < 1; };
  CHECK(sane(winner_of("model: llama405b, gpus: 1048576")));
  CHECK(sane(winner_of("model: llama8b, gpus: 8, global_batch: 16777216")));
  Job deep = job_of("model: llama3.2-1b, gpus: 1024, seq_len: 1024");
  deep.model.layers = 1000;
  CHECK(sane(fastest(deep).value()));
}

TEST_CASE("progress rises to the end") {
  std::vector<double> shares;
  search(job_of("model: llama3.2-1b, gpus: 2"),
         {.exhaustive = true, .progress = [&](double share) { shares.push_back(share); }});
  REQUIRE_FALSE(shares.empty());
  CHECK(std::ranges::is_sorted(shares));
  CHECK(shares.back() == 1);
}

}  // namespace
}  // namespace meshplan::testing
