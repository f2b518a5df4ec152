#include <doctest/doctest.h>

#include "serving.hpp"

namespace meshplan::serve {
namespace {

TEST_CASE("plans meet their targets, come best first, and give the same figures when pinned") {
  const Served served(
      "model: qwen3-30b-a3b, gpus: 4, max_tpot: 15ms, max_ttft: 1s, disaggregate: [true, false]");
  const SearchResult result = served.searched();
  REQUIRE(result.plans.size() > 2);
  CHECK(std::ranges::is_sorted(result.plans, std::greater{}, &Deployment::per_gpu));
  for (const Deployment& plan : result.plans) {
    CHECK(plan.gpus() == 4);
    CHECK(plan.tpot.mean <= 15 * kMillisecond);
    CHECK(Evaluator(served.job, plan.replica).at(plan.load, plan.replicas).per_gpu() == plan.per_gpu());
  }
  CHECK(served.searched(3).recommended.value().per_gpu() == result.recommended.value().per_gpu());
}

TEST_CASE("along the frontier, what a GPU gains a user loses") {
  const std::vector<Deployment> frontier = Served("model: llama8b, gpus: 2").searched().frontier;
  REQUIRE(frontier.size() > 4);
  for (std::size_t i = 1; i < frontier.size(); ++i) {
    CHECK(frontier[i].per_gpu() > frontier[i - 1].per_gpu());
    CHECK(frontier[i].tpot.mean >= frontier[i - 1].tpot.mean);
  }
}

TEST_CASE("the fewest GPUs serve the load, and one fewer does not") {
  Served served("model: llama8b, rate: 90, max_tpot: 20ms, max_ttft: 500ms");
  const int fewest = served.searched().recommended.value().gpus();
  REQUIRE(fewest > 1);
  served.job.gpus = fewest - 1;
  const SearchResult too_few = served.searched();
  CHECK_FALSE(too_few.recommended);
  CHECK(too_few.remedies.at(0).deployment.gpus() == fewest);
}

TEST_CASE("a model that does not fit is told what would") {
  const SearchResult result = Served("model: llama70b, gpus: 1").searched();
  CHECK_FALSE(result.closest);
  CHECK(result.remedies.at(0).flags.starts_with("--gpus"));
  CHECK(result.remedies.back().caveat == "changes the numerics");
}

}  // namespace
}  // namespace meshplan::serve
