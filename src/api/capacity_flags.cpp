#include "api/capacity_flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/capacity/plan_file.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/training_view.hpp"

namespace meshplan::api {
namespace {

// Only where a plan is saved over the one that it was read from.
bool loses_comments(const Invocation& call, const std::string& text) {
  if (!call.text("plan") || !is_same_file(*call.text("save"), *call.text("plan"))) return false;
  const std::string old = read_text(*call.text("plan"));
  return std::ranges::any_of(split(old, '\n'), [&](std::string_view line) {
    const std::size_t comment = line.starts_with('#') ? 0 : line.find(" #");
    return comment != std::string_view::npos && text.find(line.substr(comment)) == std::string::npos;
  });
}

}  // namespace

std::vector<Flag> capacity_flags() {
  return joined(
      {flags_for(run_keys(), "Training run"),
       {{"samples",
         "X",
         "Samples in the data, in place of --tokens; each is a document, or else a whole sequence",
         {},
         "Training run"},
        {"epochs", "X", "Passes over those samples or tokens (default: 1)", {}, "Training run"}},
       {{"save", "FILE", "Write the job and its layout as a plan file, for --plan and `plan check`"}}});
}

RunAssumptions run_assumptions(const Invocation& call, const Job& job) {
  RunAssumptions assumptions = read_assumptions(call.settings, job.cluster, call.catalog);
  if (const Node* samples = call.find("samples")) {
    if (assumptions.tokens > 0) samples->fail("cannot be combined with tokens");
    assumptions.tokens = samples->as_count() * (job.data.doc_len > 0 ? job.data.doc_len : job.seq_len);
  }
  if (const Node* epochs = call.find("epochs")) {
    if (assumptions.tokens == 0) epochs->fail("needs --samples or --tokens");
    assumptions.tokens *= epochs->as_positive();
  }
  constexpr double kMostTokens = 1e20;
  if (assumptions.tokens > kMostTokens)
    throw InputError("the samples and epochs come to more than the limit of 1e20 tokens");
  return assumptions;
}

std::optional<RunAssumptions> asked_run(const Invocation& call, const Job& job) {
  const RunAssumptions assumptions = run_assumptions(call, job);
  if (assumptions.tokens > 0) return assumptions;
  for (const SettingKey& key : run_keys()) {
    const Node* value = call.find(key.key);
    if (value != nullptr && value->where.line == 0)
      value->fail("bears on a whole run, so it needs --tokens too");
  }
  return std::nullopt;
}

void add_capacity(const Invocation& call, const Job& job, const Estimate& estimate, Report& report,
                  Json& json) {
  const std::optional<RunAssumptions> assumptions = asked_run(call, job);
  if (!assumptions) return;
  const TrainingRun run = training_run(job, estimate.step_time, *assumptions);
  report.append(training_report(run, *assumptions));
  json.set("training", training_json(run, *assumptions));
}

void add_capacity_columns(const Invocation& call,
                          const std::vector<std::pair<const Job*, Seconds>>& step_times, Report& report) {
  if ((call.find("tokens") == nullptr && call.find("samples") == nullptr) || !report.data) return;
  std::vector<TrainingRun> runs;
  runs.reserve(step_times.size());
  for (const auto& [job, step_time] : step_times)
    runs.push_back(training_run(*job, step_time, *asked_run(call, *job)));
  add_training_columns(runs, *report.data);
}

void save_if_asked(const Invocation& call, const Job& job, const Layout& layout) {
  const std::optional<std::string> path = call.text("save");
  if (!path) return;
  Node settings = call.settings;
  if (call.find("samples") != nullptr || call.find("epochs") != nullptr) {
    std::erase_if(settings.children, [](const Node& value) { return value.key == "tokens"; });
    settings.children.push_back(
        Node::scalar("tokens", fmt::format("{}", run_assumptions(call, job).tokens), {}));
  }
  // Of a price for each cluster, only this cluster's belongs in the plan.
  for (Node& value : settings.children) {
    if (&value != settings.find("price")) continue;
    const double price = *read_assumptions(call.settings, job.cluster, call.catalog).price;
    value = Node::scalar("price", fmt::format("{}", price), {});
  }
  save_plan(call, plan_text(*path, settings, job, layout));
}

void save_plan(const Invocation& call, const std::string& text) {
  const std::optional<std::string> path = call.text("save");
  if (loses_comments(call, text))
    call.find("save")->fail(in_quotes(*path) + " holds comments that would be lost; save to another file");
  write_text(*path, text);
  call.inform("saved the plan as " + *path);
}

void say_nothing_is_saved(const Invocation& call) {
  if (const auto path = call.text("save"))
    call.warn("there is no plan to save, so " + *path + " is not written");
}

}  // namespace meshplan::api
