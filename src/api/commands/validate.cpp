#include <algorithm>

#include "api/serving.hpp"
#include "meshplan/cost/collectives.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/report/validation_view.hpp"

namespace meshplan::api {
namespace {

constexpr int kWorstRowsShown = 10;
constexpr std::size_t kRowsShownUnasked = 20;

Answer run_validate(const Invocation& call) {
  const Node* worst = call.find("worst");
  const int worst_rows = worst != nullptr ? worst->as_int(0, kMaxValues) : kWorstRowsShown;
  const Validation validation = validate(call.operands, call.settings, call.catalog);
  const Accuracy accuracy = accuracy_of(validation, static_cast<std::size_t>(worst_rows));
  const bool none_predicted = accuracy.unpredicted == std::ssize(validation.rows);
  // A script still gets each row's reason, and a person the first.
  if (none_predicted && call.format != Format::kJson) throw InputError(validation.rows.front().error);

  const std::optional<std::string> plot = call.text("plot");
  if (plot && !none_predicted) write_text(*plot, validation_svg(validation));
  const bool every_row = call.find("rows") != nullptr
                             ? call.is_on("rows")
                             : worst == nullptr && validation.rows.size() <= kRowsShownUnasked;
  if (none_predicted) call.log(Level::kError, validation.rows.front().error);
  return {validation_report(validation, accuracy, call.text("calibration").value_or(""), every_row),
          validation_json(validation, accuracy), none_predicted ? Outcome::kBadInput : Outcome::kDone};
}

std::vector<Flag> validate_flags() {
  constexpr auto kOperations = names_of(Collective{});
  std::vector<Flag> flags{{"rows", "", "Show every row, not only those furthest off"},
                          {"worst", "N", "How many of the rows furthest off to show (default 10)"},
                          {"plot", "FILE", "Write an SVG plot of predicted against measured times"},
                          {"op",
                           "NAME",
                           "The operation of an nccl-tests log that leaves it open",
                           {kOperations.begin(), kOperations.end()}}};
  constexpr std::string_view kFilled[] = {
      "model",          "cluster",   "nic_gbps",     "stack", "calibration", "gpus",         "engine",
      "engine_version", "precision", "kv_precision", "tp",    "ep",          "attention_dp", "length_spread"};
  for (Flag& flag : with_serving_flags(job_flags())) {
    if (std::ranges::count(kFilled, flag.key) == 0) continue;
    flag.group = "For rows that do not say";
    flags.push_back(std::move(flag));
  }
  return flags;
}

}  // namespace

Command validate_command() {
  return {
      .name = "validate",
      .summary = "How far are predictions from these measurements?",
      .description =
          "Predicts every row of tables of training or serving runs, GEMMs, attention, memory-bound kernels "
          "or "
          "collectives, "
          "or of the output of nccl-tests or `vllm bench serve`, and reports the errors by set, how well "
          "each sweep of layouts is "
          "ranked, "
          "and how the memory verdicts fare. A row that cannot be predicted is listed with its reason; the "
          "exit "
          "code is 2 only if none can.",
      .operands = {.key = "files", .name = "FILE...", .min = 1, .max = Operands::kAny},
      .flags = validate_flags(),
      .examples = {{"Check the planner against your own runs",
                    "plan validate my-runs.csv --plot accuracy.svg"},
                   {"Is this cluster's network as fast as it should be?",
                    "plan validate all_reduce.log --cluster aws-p5 --rows"},
                   {"See what a calibration gains", "plan validate my-runs.csv --calibration profile.yaml"}},
      .run = run_validate};
}

}  // namespace meshplan::api
