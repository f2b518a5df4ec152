#include "planning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"
#include "output.hpp"

namespace meshplan {

SearchOptions search_options(const Invocation& call) {
  constexpr int kMostPlans = 10'000;
  constexpr int kMostThreads = 1024;
  SearchOptions options{.pins = read_pins(call.settings),
                        .exhaustive = call.is_on("exhaustive"),
                        .any_stack = call.is_on("any_stack"),
                        .pareto = call.is_on("pareto")};
  options.allow_tight = call.is_on("allow_tight");
  if (const Node* top = call.find("top")) options.top = top->as_int(1, kMostPlans);
  if (const Node* threads = call.find("threads")) options.threads = threads->as_int(1, kMostThreads);
  return options;
}

SearchResult run_search(const Job& job, SearchOptions options) {
  const auto start = std::chrono::steady_clock::now();
  SearchResult result;
  {
    ProgressBar bar("Searching");
    if (!options.progress) options.progress = [&bar](double done) { bar.update(done); };
    result = search(job, options);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  log_debug(fmt::format("searched {} in {}", job_title(job), format_time(Seconds(taken.count()))));
  return result;
}

Timeline tasks_to_draw(const Job& job, const Layout& layout) {
  constexpr double kQuickEvents = 20'000;
  constexpr double kMostEvents = 400'000;
  if (count_events(job, layout, Detail::kPasses) <= kQuickEvents)
    return timeline(job, layout, Detail::kPasses);

  // The pipeline fills and drains alike however long it runs in between.
  const int round = layout.pp * (layout.schedule == Schedule::kDualPipe ? 2 : 1);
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

}  // namespace meshplan
