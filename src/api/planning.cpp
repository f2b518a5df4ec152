#include "api/planning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan::api {

SearchOptions search_options(const Invocation& call) {
  constexpr int kMostPlans = 10'000;
  SearchOptions options{.pins = read_pins(call.settings),
                        .threads = call.threads(),
                        .exhaustive = call.is_on("exhaustive"),
                        .any_stack = call.is_on("any_stack"),
                        .pareto = call.is_on("pareto"),
                        .progress = call.progress("Searching"),
                        .allow_tight = call.is_on("allow_tight")};
  if (const Node* top = call.find("top")) options.top = top->as_int(1, kMostPlans);
  return options;
}

SearchResult run_search(const Invocation& call, const Job& job, const SearchOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  SearchResult result = search(job, options);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  call.log(Level::kDebug,
           fmt::format("searched {} in {}", job_title(job), format_time(Seconds(taken.count()))));
  return result;
}

Timeline tasks_to_draw(const Job& job, const Layout& layout) {
  constexpr double kQuickEvents = 20'000;
  constexpr double kMostEvents = 400'000;
  if (count_events(job, layout, Detail::kPasses) <= kQuickEvents)
    return timeline(job, layout, Detail::kPasses);

  // The pipeline fills and drains alike however long it runs in between.
  const int round = layout.pp * schedule_kind(layout.schedule).streams;
  const int enough = round_up(ceil_div(96, layout.vpp), round);
  Job shorter = job;
  shorter.global_batch = std::min(enough, micro_batches(job, layout)) * layout.dp * layout.micro_batch;
  if (count_events(shorter, layout, Detail::kPasses) > kMostEvents) return {};
  return timeline(shorter, layout, Detail::kPasses);
}

Flag allow_tight_flag() {
  return {"allow_tight", "", "Let a plan be recommended though its memory is tight"};
}

Flag html_flag() { return {"html", "FILE", "Also write the report as one self-contained page, with charts"}; }

}  // namespace meshplan::api
