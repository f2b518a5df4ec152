#include "meshplan/capacity/sizing.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "meshplan/layout/defaults.hpp"
#include "meshplan/search/search.hpp"
#include "scenario.hpp"

namespace meshplan {
namespace {

// A day's work on one GPU for each million tokens, at the efficiency that the test gives each count.
template <class Efficiency>
Sizing size_synthetic(const std::string& keys, const SizeOptions& options, Efficiency efficiency) {
  const Scenario scenario("model: llama8b, gpus: 1, tokens: 100B, price: 1, failure_rate: 0, " + keys);
  return size_job(scenario.resolved, scenario.assumptions, options,
                  [&](const Job& job) -> std::optional<Estimate> {
                    const double share = efficiency(job.gpus);
                    if (share == 0) return std::nullopt;
                    return Estimate{.step_time = kDay * (job.tokens_per_step() / 1e6 / job.gpus / share)};
                  });
}

double perfect(int /*gpus*/) { return 1; }

}  // namespace

TEST_CASE("with perfect scaling the answers are those of arithmetic, in whole nodes") {
  const Sizing sizing =
      size_synthetic("seq_len: 1000", {.goal = {.days = 99}}, [](int gpus) { return gpus >= 40 ? 1 : 0; });
  CHECK(sizing.fewest_that_fit == 40);
  CHECK(sizing.fewest_for_days == 1016);  // 100,000 GPU-days / 99 = 1,010.1
  CHECK(sizing.stops_paying == 0);
  CHECK(sizing.tried < 70);
  CHECK(std::ranges::all_of(sizing.curve, [](const SizePoint& point) { return point.gpus % 8 == 0; }));
  const auto on_grid = std::ranges::count_if(sizing.curve, &SizePoint::on_grid);
  CHECK((on_grid >= 18 && on_grid <= 35));
}

TEST_CASE("a deadline holds at the slow end of the band, on a count that is not tight") {
  const Scenario scenario("model: llama8b, gpus: 1, tokens: 100B, price: 1, failure_rate: 0, seq_len: 1000");
  const auto sized = [&](const SizeOptions& options, int tight_below) {
    return size_job(scenario.resolved, scenario.assumptions, options, [&](const Job& job) {
      const double share = job.gpus == 1536 ? 1.02 : 1;
      return Estimate{.step_time = kDay * (job.tokens_per_step() / 1e6 / job.gpus / share),
                      .memory = {.verdict = job.gpus < tight_below ? Verdict::kTight : Verdict::kFits},
                      .band = {0.1}};
    });
  };
  const SizeGoal goal{.days = 99};
  const Sizing sizing = sized({.goal = goal}, 0);
  CHECK(sizing.fewest_for_days == 1112);  // 110,000 GPU-days / 99 = 1,111.1
  CHECK(sizing.cheapest_for(goal)->gpus == 1536);
  CHECK(sized({.goal = goal}, 1120).fewest_for_days == 1120);
  CHECK(sized({.goal = goal, .allow_tight = true}, 1120).fewest_for_days == 1112);
  CHECK(sized({.goal = goal}, 1 << 20).fewest_for_days == 1112);
  CHECK(sized({}, 40).answer_to({})->gpus == 40);
  CHECK(sized({}, 40).fewest_that_fit == 8);
}

TEST_CASE("more GPUs are not taken to be faster") {
  // Only multiples of 64 run well, and nothing above 2,048 does: bisection would find no count, or a large
  // one.
  const auto ragged = [](int gpus) { return gpus % 64 == 0 && gpus <= 2048 ? 1 : 0.02; };
  const Sizing sizing = size_synthetic("seq_len: 1000", {.goal = {.days = 80}}, ragged);
  CHECK(sizing.fewest_for_days == 1280);
  CHECK(sizing.fastest == 2048);
  CHECK(sizing.stops_paying == 2048);
}

TEST_CASE("a budget buys the fastest count that it covers") {
  const auto fading = [](int gpus) { return 1 / (1 + gpus / 4096.0); };
  const double ideal = 100'000 * 24;
  const Sizing sizing = size_synthetic("seq_len: 1000", {.goal = {.budget = 1.22 * ideal}}, fading);
  CHECK(sizing.fastest_in_budget == 896);  // 0.22 x 4,096 = 901
  CHECK(sizing.cheapest == 8);
  CHECK(sizing.at(4096)->efficiency == doctest::Approx(0.5).epsilon(0.01));

  // Here a doubling gains 1.5 times at 2,048 GPUs, and a small step gains at that rate up to 2,906.
  CHECK((sizing.stops_paying >= 2048 && sizing.stops_paying <= 3072));

  const SizeGoal both{.days = 50, .budget = 1.22 * ideal};
  CHECK(size_synthetic("seq_len: 1000", {.goal = both}, fading).answer_to(both) == nullptr);
}

TEST_CASE("counts come in racks where NVLink spans one, unless a step is given") {
  for (const SizePoint& point : size_synthetic("cluster: gb200-nvl72", {}, perfect).curve)
    CHECK(point.gpus % 72 == 0);
  CHECK(size_synthetic("cluster: gb200-nvl72", {.max_gpus = 16}, perfect).fewest_that_fit == 4);
  const Sizing stepped = size_synthetic("cluster: gb200-nvl72", {.max_gpus = 200, .step = 64}, perfect);
  CHECK(stepped.curve.size() == 3);
  CHECK(stepped.fastest == 192);
}

TEST_CASE("a given batch stays, and a default one follows the count") {
  for (const SizePoint& point : size_synthetic("global_batch: 96", {}, perfect).curve)
    CHECK(point.global_batch == 96);
  const Sizing following = size_synthetic("seq_len: 8192", {}, perfect);
  CHECK(following.at(64)->global_batch == 512);
  CHECK(following.at(4096)->global_batch == 2048);
}

TEST_CASE("nothing fits, or nothing is in time") {
  CHECK(size_synthetic("seq_len: 1000", {}, [](int /*gpus*/) { return 0; }).answer_to({}) == nullptr);
  const Sizing late = size_synthetic("seq_len: 1000", {.goal = {.days = 1}}, perfect);
  CHECK(late.fewest_for_days == 0);
  CHECK(late.fastest > 30000);
}

TEST_CASE("on a real job the answer is that of searching every count, on any number of threads") {
  const Scenario scenario("model: llama8b, gpus: 1, global_batch: 96, tokens: 100B");
  const SizeGoal goal{.days = 2.2};
  const LayoutPins pins{.vpp = {1}, .cp = {1}, .micro_batch = {1}};
  int fewest = 0;
  for (int gpus = 128; gpus > 0; gpus -= 8) {
    const Job job = with_gpus(scenario.resolved, gpus).job;
    const std::optional<Recommendation> best = recommend(job, {.pins = pins});
    if (!best) continue;
    const Seconds slow = best->estimate.step_time * (1 + best->estimate.band.relative);
    if (goal.is_met_by(training_run(job, slow, scenario.assumptions))) fewest = gpus;
  }
  REQUIRE(fewest > 8);
  for (const int threads : {1, 3}) {
    const SizeOptions options{.goal = goal, .max_gpus = 128, .pins = pins, .threads = threads};
    CHECK(size_job(scenario.resolved, scenario.assumptions, options).fewest_for_days == fewest);
  }
}

TEST_CASE("with a fixed batch the counts that divide it are tried, however odd") {
  const auto only_with_the_batch = [](int gpus) { return 4000 % gpus == 0 ? 1 : 0.02; };
  const Sizing sizing =
      size_synthetic("seq_len: 1000, global_batch: 1000", {.goal = {.budget = 3e6}}, only_with_the_batch);
  CHECK(sizing.fastest_in_budget == 4000);
}

}  // namespace meshplan
