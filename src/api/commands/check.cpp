#include "meshplan/capacity/check.hpp"
#include "api/invocation.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/report/check_view.hpp"

namespace meshplan::api {
namespace {

CheckResult check_named_plans(const Invocation& call) {
  std::vector<std::string> paths = call.operands;
  if (const auto plan = call.text("plan")) paths.push_back(*plan);
  if (paths.empty())
    throw InputError("`plan check` needs plan files or folders of them; see `plan check --help`");
  const Node* profile = call.find("calibration");
  return check_plans(paths, call.catalog,
                     {.update = call.is_on("update"),
                      .suggest = call.is_on("suggest"),
                      .threads = call.threads(),
                      .calibration = profile != nullptr ? std::optional(*profile) : std::nullopt,
                      .progress = call.progress("Checking")});
}

Answer run_check(const Invocation& call) {
  const CheckResult result = check_named_plans(call);
  for (const PlanCheck& check : result.plans) {
    if (!check.error.empty()) call.log(Level::kError, check.error);
  }
  if (const auto path = call.text("junit")) write_text(*path, check_junit(result));

  const Outcome outcome = result.count(PlanStatus::kMalformed) + result.count(PlanStatus::kUnwritten) > 0
                              ? Outcome::kBadInput
                          : result.count(PlanStatus::kFails) > 0 ? Outcome::kAnswerIsNo
                                                                 : Outcome::kDone;
  return {check_report(result, call.format != Format::kTable), check_json(result), outcome};
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .summary = "Do my committed capacity plans still hold?",
      .description =
          "Evaluates every plan file named, and those in the folders named. A plan fails if it no longer "
          "fits, "
          "breaks a requirement, or is worse than the baseline in its lock file by more than its tolerance. "
          "Exits 0 if all hold, 1 if any fails, and 2 if any is malformed or none is found.",
      .operands = {"files", "FILE|DIR...", 0, Operands::kAny},
      .flags = {{"update", "", "Record each plan's present figures in a lock file beside it"},
                {"suggest", "", "Also look for a layout that is faster than a pinned one"},
                {"plan", "FILE", "One more plan to check, as other commands name one"},
                {"calibration", "FILE", "A profile for every plan, in place of any that it names"},
                {"junit", "FILE", "Write the results as JUnit XML"},
                {"threads", "N", "Threads to use (default: one for each core); no result depends on it"}},
      .examples = {{"Check a folder of plans", "plan check plans/"},
                   {"Accept today's figures as the baselines", "plan check plans/ --update"},
                   {"In CI", "plan check plans/ --junit plans.xml --format markdown"}},
      .run = run_check};
}

}  // namespace meshplan::api
