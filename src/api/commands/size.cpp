#include <fmt/format.h>

#include <algorithm>

#include "api/alternatives.hpp"
#include "api/capacity_flags.hpp"
#include "api/planning.hpp"
#include "meshplan/capacity/amounts.hpp"
#include "meshplan/capacity/plan_file.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/render.hpp"
#include "meshplan/report/size_view.hpp"

namespace meshplan::api {
namespace {

bool is_gpu_count(std::string_view key) { return key == "gpus" || key == "nodes"; }

// A plan's GPU count and layout are one answer to the question being asked, so only typed pins are kept.
Node sizing_settings(Node settings) {
  std::erase_if(settings.children, [](const Node& value) {
    const std::string key = folded_key(value.key);
    const bool from_file = value.where.line > 0;
    return is_gpu_count(key) || (from_file && std::ranges::count(layout_keys(), key, &SettingKey::key) > 0);
  });
  settings.children.push_back(Node::scalar("gpus", "1", {}));  // sizing replaces it
  return settings;
}

SizeGoal read_goal(const Invocation& call) {
  const Requirements required = read_requirements(call.settings);
  SizeGoal goal{required[Requirement::kMaxDays], required[Requirement::kMaxCost]};
  if (const Node* days = call.find("days")) {
    goal.days = days->as_seconds(kDay) / kDay;
    if (*goal.days == 0) days->fail("must be above zero");
  }
  if (const Node* budget = call.find("budget")) goal.budget = read_amount(*budget);
  if ((goal.days || goal.budget) && call.find("tokens") == nullptr && call.find("samples") == nullptr) {
    throw InputError("a goal of days or a budget needs the length of the run, as --tokens 15T");
  }
  if (goal.budget && call.find("price") == nullptr) {
    throw InputError("a budget needs the price of a GPU-hour, as --price 2.5; none is built in");
  }
  return goal;
}

SizeOptions read_size_options(const Invocation& call) {
  SizeOptions options{.goal = read_goal(call),
                      .pins = read_pins(call.settings),
                      .any_stack = call.is_on("any_stack"),
                      .threads = call.threads(),
                      .allow_tight = call.is_on("allow_tight")};
  if (const Node* most = call.find("max_gpus")) options.max_gpus = most->as_int(1, kMaxGpus);
  if (const Node* step = call.find("gpu_step")) options.step = step->as_int(1, options.max_gpus);
  return options;
}

std::vector<ClusterSizing> read_clusters(const Invocation& call) {
  const Node* precision = call.find("precision");
  const bool precision_varies = precision != nullptr && precision->as_list().size() > 1;
  std::vector<ClusterSizing> clusters;
  for (auto& [resolved, impossible] : load_alternatives(call, {"cluster", "precision"})) {
    resolved.job = with_required_headroom(resolved.job, read_requirements(call.settings));
    const Job& job = resolved.job;
    if (!impossible.empty()) {
      call.warn(impossible + ", so that is left out");
      continue;
    }
    const std::string label =
        precision_varies ? fmt::format("{} {}", job.cluster.name, name_of(job.precision)) : job.cluster.name;
    const RunAssumptions assumptions = run_assumptions(call, job);
    clusters.push_back({label, std::move(resolved), assumptions});
  }
  return clusters;
}

// The goal becomes the saved plan's requirement.
void save_choice(Invocation call, const SizeChoice& choice, const SizeGoal& goal) {
  Requirements limits = read_requirements(call.settings);
  limits[Requirement::kMaxDays] = goal.days;
  limits[Requirement::kMaxCost] = goal.budget;
  Node require{.kind = Node::Kind::kMap, .key = "require"};
  for (const Requirement key : all_of<Requirement>()) {
    if (limits[key])
      require.children.push_back(
          Node::scalar(std::string(name_of(key)), fmt::format("{}", *limits[key]), {}));
  }
  std::erase_if(call.settings.children, [](const Node& value) { return folded_key(value.key) == "require"; });
  if (!require.children.empty()) call.settings.children.push_back(std::move(require));
  save_if_asked(call, choice.job(), choice.point->estimate.layout);
}

Answer run_size(const Invocation& typed) {
  Invocation call = typed;
  call.settings = sizing_settings(typed.settings);
  SizeOptions options = read_size_options(call);
  std::vector<ClusterSizing> clusters = read_clusters(call);
  for (std::size_t done = 0; ClusterSizing & cluster : clusters) {
    options.progress = call.progress("Sizing", done++, clusters.size(), cluster.label);
    cluster.sizing = size_job(cluster.resolved, cluster.assumptions, options);
  }

  const Report report = size_report(clusters, options);
  const std::optional<SizeChoice> choice = best_choice(clusters, options.goal);
  if (choice) save_choice(call, *choice, options.goal);
  if (!choice) say_nothing_is_saved(call);
  const Model& model = clusters.front().resolved.job.model;
  const std::string title = "Sizing " + (model.title.empty() ? model.name : model.title);
  return {.report = report,
          .json = size_json(clusters, options),
          .outcome = choice ? Outcome::kDone : Outcome::kAnswerIsNo,
          .draw_page = [report, title] {
            return render_html(report, title, "How many GPUs, for how long, at what cost");
          }};
}

}  // namespace

Command size_command() {
  std::vector<Flag> job = job_flags();
  std::erase_if(job, [](const Flag& flag) { return is_gpu_count(flag.key); });
  const std::vector<Flag> own{
      {"days", "X",
       "Find the fewest GPUs that finish within so many days, even at the slow end of the error band"},
      {"budget", "X", "Find the fastest run that costs no more than this, as 40M; needs --price"},
      {"max_gpus", "N", "The most GPUs to consider (default: 32,768)"},
      {"gpu_step", "N",
       "Try multiples of so many GPUs (default: whole nodes, or racks where NVLink spans one)"},
      {"any_stack", "", "Also use layouts that the stack cannot launch"},
      allow_tight_flag(),
      {"threads", "N", "Threads to use (default: one for each core); no result depends on it"},
      {"html", "FILE", "Write the report, with the scaling curve plotted, as one self-contained page"}};
  return {
      .name = "size",
      .summary = "How many GPUs, for how long, at what cost?",
      .description =
          "Searches some thirty GPU counts, and more near each answer, for the fewest GPUs on which the "
          "model fits, the fewest that meet --days, and the fastest within --budget, and shows the cheapest "
          "count beside the answer. Each count gets its recommended plan, and failures and checkpoints are "
          "counted. --cluster, --price and --precision take lists. Exits 1 if no count meets the goal.",
      .flags = joined({own, capacity_flags(), job, layout_flags()}),
      .examples =
          {{"The fewest GPUs for a month's run", "plan size --model llama70b --tokens 15T --days 30"},
           {"The most speed for the money, on either cluster",
            "plan size --model llama70b --tokens 2T --budget 2M --cluster dgx-h100,dgx-b200 --price 2.5,5"}},
      .run = run_size};
}

}  // namespace meshplan::api
