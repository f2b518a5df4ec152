// The pruned search against the exhaustive one, and against `estimate`, over seeded random jobs.
#include <doctest/doctest.h>

#include <cstdlib>
#include <vector>

#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"
#include "random_jobs.hpp"

namespace meshplan::testing {
namespace {

// MESHPLAN_RANDOM_JOBS asks for a longer run.
int jobs_to_try(int usual) {
  const char* wanted = std::getenv("MESHPLAN_RANDOM_JOBS");
  return wanted != nullptr ? std::stoi(wanted) : usual;
}

std::vector<Layout> layouts_of(const std::vector<Plan>& plans) {
  std::vector<Layout> layouts;
  layouts.reserve(plans.size());
  for (const Plan& plan : plans) layouts.push_back(plan.estimate.layout);
  return layouts;
}

std::vector<Layout> layouts_of(const std::vector<SearchPoint>& points) {
  std::vector<Layout> layouts;
  layouts.reserve(points.size());
  for (const SearchPoint& point : points) layouts.push_back(point.layout);
  return layouts;
}

TEST_CASE("pruning changes no plan") {
  RandomJobs jobs(1);
  SearchCounts all;
  int with_recompute = 0;
  int with_offload = 0;
  for (int i = 0; i < jobs_to_try(100); ++i) {
    auto [job, options, description] = jobs.next();
    const std::string logged = description;
    INFO(logged);
    options.pareto = i % 4 == 0;
    const SearchResult pruned = search(job, options);
    options.exhaustive = true;
    const SearchResult exhaustive = search(job, options);

    CHECK(layouts_of(pruned.plans) == layouts_of(exhaustive.plans));
    // After an exhaustive pass, the later ones cannot go on from its frontier.
    CHECK(layouts_of(pruned.pareto) == layouts_of(exhaustive.pareto));
    if (pruned.recommended && exhaustive.recommended)
      CHECK(pruned.recommended->estimate.layout == exhaustive.recommended->estimate.layout);
    const SearchCounts& counts = pruned.counts;
    CHECK(counts.candidates == exhaustive.counts.candidates);
    CHECK(counts.candidates == counts.invalid + counts.memory + counts.bound + counts.simulated);
    CHECK(exhaustive.counts.simulated == counts.candidates - exhaustive.counts.invalid);
    CHECK(counts.invalid <= exhaustive.counts.invalid);

    all = {.memory = all.memory + counts.memory, .bound = all.bound + counts.bound};
    for (const Layout& layout : layouts_of(pruned.plans)) {
      with_recompute += layout.recompute != Recompute::kNone ? 1 : 0;
      with_offload += layout.offload != Offload::kNone ? 1 : 0;
    }
  }
  // The jobs do exercise the bounds and the measures.
  CHECK(all.memory > 1000);
  CHECK(all.bound > 1000);
  CHECK(with_recompute > 10);
  CHECK(with_offload > 10);
}

TEST_CASE("the number of threads changes nothing, the counts included") {
  RandomJobs jobs(2);
  for (int i = 0; i < jobs_to_try(20); ++i) {
    RandomJob random = jobs.next();
    INFO(random.description);
    random.options.exhaustive = i % 5 == 0;
    const SearchResult alone = search(random.job, random.options);
    random.options.threads = 2 + i % 6;
    const SearchResult together = search(random.job, random.options);
    CHECK(layouts_of(together.plans) == layouts_of(alone.plans));
    CHECK(layouts_of(together.points) == layouts_of(alone.points));
    CHECK(together.counts == alone.counts);
  }
}

TEST_CASE("every plan is valid, fits, reads back from its settings, and estimates to what ranked it") {
  RandomJobs jobs(3);
  for (int i = 0; i < jobs_to_try(60); ++i) {
    const RandomJob random = jobs.next();
    INFO(random.description);
    const Job& job = random.job;
    const SearchResult result = search(job, random.options);
    Seconds before;
    for (const Plan& plan : result.plans) {
      const Estimate& found = plan.estimate;
      CHECK(why_invalid(job, found.layout, random.options.any_stack).value_or("") == "");
      CHECK(plan.not_launchable.empty() == is_valid(job, found.layout));
      CHECK(found.memory.verdict != Verdict::kOom);
      CHECK(found.memory.headroom() >= job.memory_margin);
      CHECK(read_layout(to_settings(found.layout), job, true) == found.layout);
      CHECK(found.step_time >= before);
      before = found.step_time;
    }
    for (std::size_t n = 0; n < result.points.size(); n += 4) {
      const Estimate again = estimate(job, result.points[n].layout);
      CHECK(again.step_time.value() == result.points[n].step_time.value());
      CHECK(again.memory.needed().value() == result.points[n].memory.value());
    }
  }
}

TEST_CASE("the fastest safe plan is the exhaustive search's") {
  RandomJobs jobs(4);
  for (int i = 0; i < jobs_to_try(15); ++i) {
    RandomJob random = jobs.next();
    INFO(random.description);
    const std::optional<Estimate> pruned = fastest_safe(random.job, random.options);
    random.options.exhaustive = true;
    const std::optional<Estimate> exhaustive = fastest_safe(random.job, random.options);
    REQUIRE(pruned.has_value() == exhaustive.has_value());
    if (!pruned) continue;
    CHECK(pruned->layout == exhaustive->layout);
    CHECK(pruned->memory.verdict == Verdict::kFits);
  }
}

}  // namespace
}  // namespace meshplan::testing
