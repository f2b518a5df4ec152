#include <doctest/doctest.h>

#include "layout/features.hpp"
#include "made_up.hpp"
#include "meshplan/report/estimate_view.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/render.hpp"
#include "meshplan/report/text.hpp"
#include "support/golden.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::Mentions;

void check_terminal(const std::string& name, const Report& report) {
  const std::string text = render_terminal(report, false);
  testing::check_golden("tests/report/golden/" + name + ".txt", text);
  for (const std::string& line : lines_of(text)) CHECK(display_width(line) <= kTerminalWidth);
}

TEST_CASE("the report of an estimate") {
  const Report report =
      estimate_report(made_up::job(), made_up::estimate(), made_up::tasks(4, 7, kSecond / 3.3));
  check_terminal("estimate", report);
  testing::check_golden("tests/report/golden/estimate.md", render_markdown(report));
  testing::check_golden("tests/report/golden/estimate.csv", render_csv(report));
  testing::check_golden("tests/report/golden/estimate.json",
                        estimate_json(made_up::job().job, made_up::estimate()).dump() + '\n');
}

TEST_CASE("a long, deep pipeline is shown by its ends, and keeps its fullest stage") {
  ResolvedJob job = made_up::job();
  job.job.calibration = "ours.yaml";
  job.calibrated = true;
  job.notes = {"The batch was moved so as to divide."};
  Estimate estimate = made_up::estimate(68.1, 90);
  estimate.memory.stages.resize(24, estimate.memory.stages.front());
  estimate.memory.fullest_stage = 11;
  estimate.band = {0.15, "", {"24 stages", "this GPU"}};
  estimate.warnings = {"The vocabulary is not aligned."};
  check_terminal("deep_estimate", estimate_report(job, estimate, made_up::tasks(24, 203, kSecond / 10)));
}

TEST_CASE("the report of a search marks tied, tight and unlaunchable plans") {
  SearchAnswer answer = made_up::answer();
  answer.result.pareto = {answer.result.plans[0], answer.result.plans[1]};
  check_terminal("search", search_report(answer));
}

TEST_CASE("many choices become letters, so that a plan keeps to one line") {
  SearchAnswer answer = made_up::answer();
  Layout& layout = answer.result.plans[1].estimate.layout;
  layout.offload = Offload::kOptimizer;
  layout.cuda_graphs = true;
  layout.dp_overlap = false;
  answer.result.recommended->estimate.layout = layout;
  answer.command.emplace_back("--stage-layers 0");
  for (int chunk = 0; chunk < 80; ++chunk) answer.command.back() += "/1";
  check_terminal("wide_search", search_report(answer));
}

TEST_CASE("a recommended plan that is not listed gets a row, and each faster kind of risk is told once") {
  SearchAnswer answer = made_up::answer();
  std::vector<Plan>& plans = answer.result.plans;
  plans = {{made_up::estimate(9, 79)},
           {made_up::estimate(9.2, 78.9)},
           {made_up::estimate(9.4, 78.8)},
           {made_up::estimate(9.6, 60)}};
  for (int i = 0; Plan & plan : plans) plan.estimate.layout.micro_batch = ++i;
  plans[0].estimate.layout.offload = plans[3].estimate.layout.offload = Offload::kOptimizer;
  answer.result.safe = plans[3];
  const auto offload = std::ranges::find(features(), "offload optimizer", &Feature::name);
  answer.resolved.job.stack.validated = {{.features = ~(1ULL << (offload - features().begin()))}};
  const std::string text = render_terminal(search_report(answer), false);
  for (const char* told :
       {"plan 1 would save 10.9%", "plan 2 would save 8.9%", "plan 4 would save 5.0%", "\n> "})
    CHECK(text == Mentions{told});
  CHECK(text.find("plan 3 would") == std::string::npos);
}

TEST_CASE("a search in which nothing fits") {
  SearchAnswer answer = made_up::answer();
  answer.result = {.counts = {.candidates = 900, .invalid = 100, .memory = 800},
                   .closest = Plan{made_up::estimate(20, 95)},
                   .fewest_gpus = 24};
  check_terminal("nothing_fits", search_report(answer));
}

TEST_CASE("a comparison goes by tokens a second, since batches may differ") {
  std::vector<SearchAnswer> answers(3, made_up::answer());
  answers[1].resolved.job.gpus = 32;
  answers[1].resolved.job.global_batch = 32;
  answers[1].result.plans = {{made_up::estimate(12.625)}};
  answers[1].result.recommended->estimate =
      made_up::estimate(12.625);  // 2 x 10.1 / 12.625 = 1.6 times as fast
  answers[0].run = {.tokens = 1e12, .wall_time = 160 * kDay, .cost = 120'000};
  answers[1].run = {.tokens = 1e12, .wall_time = 100 * kDay, .cost = 150'000};
  answers[2].resolved.job.precision = Precision::kNvfp4;
  answers[2].result = {.why_none_valid = "card cannot run nvfp4"};
  CHECK(render_terminal(comparison_report(answers), false) == Mentions{"1.60×"});
  check_terminal("comparison", comparison_report(answers));
}

TEST_CASE("a model with experts is told that its routing was taken as balanced") {
  ResolvedJob resolved = made_up::job();
  resolved.job.model.experts = 8;
  CHECK(render_terminal(job_report(resolved), false) == Mentions{"balanced"});
  resolved.job.expert_imbalance = 1.25;
  CHECK(render_terminal(job_report(resolved), false) == Mentions{"1.25 times the mean"});
}

TEST_CASE("a page holds every chart, and names stay text in all of them") {
  SearchAnswer answer = made_up::answer();
  const std::string name = "<b a='\"'>&";
  answer.resolved.job.model.title = answer.resolved.job.cluster.name = name;
  answer.result.recommended->estimate.links.front().link = name;
  answer.command.push_back(name);
  const std::string page = render_html(search_page(answer, made_up::tasks(4, 7, kSecond)), name, name);
  for (const char* chart : {"Step time against memory", "time goes", "Memory of each stage",
                            "Pipeline timeline", "Ranks on nodes"}) {
    CHECK(page == Mentions{chart});
  }
  CHECK(page == Mentions{"&lt;b a=&#39;&quot;&#39;&gt;&amp;"});
  for (const std::string absent : {"<b a", "<script", "://", "src=", "href=", "nan", "inf"}) {
    CHECK_MESSAGE(page.find(absent) == std::string::npos, absent);
  }
}

}  // namespace
}  // namespace meshplan
