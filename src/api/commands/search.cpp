#include <fmt/format.h>

#include <algorithm>

#include "api/alternatives.hpp"
#include "api/capacity_flags.hpp"
#include "api/planning.hpp"
#include "api/remedies.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/render.hpp"
#include "meshplan/report/search_view.hpp"
#include "meshplan/report/training_view.hpp"

namespace meshplan::api {
namespace {

struct Searched {
  SearchAnswer answer;
  Json json;
};

// Any schedule will do without a pipeline, so such a pin would quietly leave only those layouts.
void note_lacking_schedules(ResolvedJob& resolved, const SearchOptions& options) {
  const Stack& stack = resolved.job.stack;
  for (const Schedule schedule : options.pins.schedule) {
    if (options.any_stack || stack.rules.offers(schedule)) continue;
    resolved.notes.push_back(
        fmt::format("{} has no {} schedule, so no plan pipelines with it; --any-stack lifts that.",
                    stack.name, name_of(schedule)));
  }
}

Searched search_one(const Invocation& call, const Alternative& alternative, const SearchOptions& options) {
  SearchAnswer answer{alternative.resolved};
  note_lacking_schedules(answer.resolved, options);
  const Job& job = answer.resolved.job;
  SearchResult& result = answer.result;
  const std::optional<RunAssumptions> assumptions = asked_run(call, job);
  if (alternative.impossible.empty()) {
    result = run_search(call, job, options);
  } else {
    result.why_none_valid = alternative.impossible;
  }
  const Plan* shown = !result.plans.empty() ? &result.plans.front()
                      : result.closest      ? &*result.closest
                                            : nullptr;
  if (shown != nullptr) answer.command = explaining_command(answer.resolved, shown->estimate.layout);
  if (result.safe) answer.safe_command = explaining_command(answer.resolved, result.safe->estimate.layout);
  if (result.recommended)
    answer.recommended_command = explaining_command(answer.resolved, result.recommended->estimate.layout);
  if (assumptions) answer.run_assumptions = *assumptions;
  Json json = search_json(answer);
  for (std::size_t i = 0; assumptions && i < result.plans.size(); ++i) {
    const TrainingRun run = training_run(job, result.plans[i].estimate.step_time, *assumptions);
    json.at("plans").at(i).set("training", training_json(run, *assumptions));
  }
  if (assumptions && result.recommended) {
    answer.run = training_run(job, result.recommended->estimate.step_time, *assumptions);
    json.at("recommended").set("training", training_json(*answer.run, *assumptions));
  }
  return {std::move(answer), std::move(json)};
}

std::string page_of(const SearchAnswer& answer) {
  const Job& job = answer.resolved.job;
  const std::optional<Recommendation>& best = answer.result.recommended;
  const Timeline tasks = best ? tasks_to_draw(job, best->estimate.layout) : Timeline{};
  return render_html(search_page(answer, tasks), job_title(job),
                     best ? "Recommended: " + describe_layout(best->estimate.layout) : "No layout fits");
}

std::string page_of(const std::vector<SearchAnswer>& answers) {
  const Model& model = answers.front().resolved.job.model;
  const bool alike = answers.back().resolved.job.model.name == model.name;
  return render_html(comparison_page(answers),
                     !alike                ? "Models compared"
                     : model.title.empty() ? model.name
                                           : model.title,
                     fmt::format("The recommended plan for each of {} alternatives", answers.size()));
}

Answer rank_layouts(const Invocation& call, const Alternative& alternative) {
  auto [answer, json] = search_one(call, alternative, search_options(call));
  const Job& job = answer.resolved.job;
  const std::vector<Plan>& plans = answer.result.plans;
  const std::optional<Recommendation>& best = answer.result.recommended;
  if (best) save_if_asked(call, job, best->estimate.layout);
  if (!best) say_nothing_is_saved(call);

  Report report = search_report(answer);
  add_remedies(call, job, answer.result, report, json);
  std::vector<std::pair<const Job*, Seconds>> step_times;
  for (const Plan& plan : answer.result.pareto.empty() ? plans : answer.result.pareto) {
    step_times.emplace_back(&job, plan.estimate.step_time);
  }
  add_capacity_columns(call, step_times, report);
  return {.report = report,
          .json = json,
          .outcome = plans.empty() ? Outcome::kAnswerIsNo : Outcome::kDone,
          .draw_page = [drawn = answer] { return page_of(drawn); }};
}

// A job of which nothing fits keeps its place in the table, with its settings and no figures.
void add_rows_without_plans(const std::vector<SearchAnswer>& answers, ReportTable& table) {
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const SearchResult& result = answers[i].result;
    if (!result.plans.empty()) continue;
    const Node settings = to_settings(answers[i].resolved.job);
    std::vector<Cell> row;
    for (const Column& column : table.columns) {
      const Node* value = settings.find(column.title);
      row.emplace_back(column.title == "verdict" ? (result.closest ? "oom" : "invalid")
                       : value != nullptr        ? value->text
                                                 : "");
    }
    table.rows.insert(table.rows.begin() + static_cast<std::ptrdiff_t>(i), std::move(row));
  }
}

// The object of a plain search, for the first job, with those of all the jobs under "comparison".
Answer compare(const Invocation& call, const std::vector<Alternative>& alternatives) {
  if (const Node* save = call.find("save")) save->fail("a plan holds one job, but the lists name several");
  std::vector<SearchAnswer> answers;
  Json each = Json::array();
  SearchOptions options = search_options(call);
  for (const Alternative& alternative : alternatives) {
    options.progress = call.progress("Searching", answers.size(), alternatives.size());
    auto [answer, json] = search_one(call, alternative, options);
    answers.push_back(std::move(answer));
    each.push(std::move(json));
  }
  Report report = comparison_report(answers);
  std::vector<std::pair<const Job*, Seconds>> step_times;
  for (const SearchAnswer& answer : answers) {
    if (const auto& best = answer.result.recommended)
      step_times.emplace_back(&answer.resolved.job, best->estimate.step_time);
  }
  add_capacity_columns(call, step_times, report);
  add_rows_without_plans(answers, *report.data);
  Json json = each.at(0);
  return {.report = report,
          .json = json.set("comparison", std::move(each)),
          .outcome = step_times.empty() ? Outcome::kAnswerIsNo : Outcome::kDone,
          .draw_page = [drawn = std::move(answers)] { return page_of(drawn); }};
}

Answer run_search_command(const Invocation& call) {
  const std::vector<Alternative> alternatives =
      load_alternatives(call, {"model", "stack", "cluster", "gpus", "nodes", "precision", "seq_len",
                               "global_batch", "batch_tokens", "tuning"});
  return alternatives.size() == 1 ? rank_layouts(call, alternatives.front()) : compare(call, alternatives);
}

}  // namespace

Command search_command() {
  return {
      .name = "search",
      .summary = "Recommend a layout, and rank the fastest that fit",
      .description =
          "Recommends the fastest layout that fits and makes no unproven choice, and ranks the best one for "
          "each choice of tp, pp, cp, ep and sharding. A "
          "layout flag pins that dimension, or limits it to a list such as --tp 4,8. A list in --model, "
          "--stack, --cluster, --gpus, --precision, "
          "--seq-len, --global-batch or --tuning compares the recommended plan of each. Exits 1 if nothing "
          "fits.",
      .flags = joined({{{"top", "N", "How many plans to list (default: 10)"},
                        {"pareto", "", "Also list the plans that trade time against memory"},
                        allow_tight_flag(),
                        {"any_stack", "", "Also offer layouts that the stack cannot launch, and mark them"},
                        {"exhaustive", "", "Simulate every valid candidate; slower, with the same plans"},
                        {"threads", "N", "Threads to search with (default: one for each core)"},
                        html_flag()},
                       capacity_flags(),
                       job_flags(),
                       layout_flags()}),
      .examples = {{"Which layouts are fastest?", "plan --model llama70b --gpus 64"},
                   {"What does keeping TP at 8 cost?", "plan --model llama70b --gpus 64 --tp 8"},
                   {"What do FP8 and H200 buy?",
                    "plan --model llama70b --gpus 64 --precision bf16,fp8 --cluster h100,h200"},
                   {"A page to share", "plan --model mixtral-8x7b --nodes 8 --html report.html"}},
      .run = run_search_command};
}

}  // namespace meshplan::api
