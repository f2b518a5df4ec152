// Whether committed plans still fit, meet their requirements and keep to their baselines.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "meshplan/capacity/drift.hpp"
#include "meshplan/capacity/plan_file.hpp"

namespace meshplan {

struct CheckOptions {
  bool update = false;   // record each plan that fits as its own baseline
  bool suggest = false;  // look for a layout that is faster than the pinned one
  int threads = 0;       // 0: one for each core. No result depends on it

  std::optional<Node> calibration;  // a profile for every plan, in place of any that it names

  // Called from any thread with the share of the plans that is done.
  std::function<void(double)> progress;
};

// From best to worst.
enum class PlanStatus : std::uint8_t { kHolds, kFails, kMalformed, kUnwritten };
constexpr auto names_of(PlanStatus /*tag*/) { return Names<4>{"holds", "fails", "malformed", "unwritten"}; }

struct RequirementCheck {
  Requirement requirement = Requirement::kMaxStepTime;
  double limit = 0;
  double actual = 0;
  bool holds = true;
};

// Its figures are under the keys of `plan serve --json`.
struct ServingCheck {
  std::string layout;
  Entries<double> figures;
  Entries<double> baseline;  // empty without a lock
};

// Its texts are clauses, without a capital or a full stop.
struct PlanCheck {
  std::string path;
  std::string error;  // why the plan or its lock is malformed
  double tolerance = 0;

  std::optional<Job> job;
  std::optional<Estimate> estimate;  // if nothing fits, the layout that comes closest
  RunAssumptions assumptions;
  std::optional<TrainingRun> run;
  std::vector<RequirementCheck> requirements;

  std::optional<Baseline> baseline;  // as it was before any update
  std::vector<Movement> movements;
  std::vector<InputChange> changes;
  std::string layout_change;
  bool lock_written = false;

  std::vector<std::string> failures;
  std::optional<Estimate> suggestion;
  bool lock_was_due = false;  // so an error is that of writing it

  std::optional<ServingCheck> serving;  // in place of the job, the estimate and the baseline

  [[nodiscard]] PlanStatus status() const {
    if (!error.empty())
      return lock_was_due && !lock_written ? PlanStatus::kUnwritten : PlanStatus::kMalformed;
    return failures.empty() ? PlanStatus::kHolds : PlanStatus::kFails;
  }
};

struct CheckResult {
  std::vector<PlanCheck> plans;
  std::vector<std::string> skipped;  // YAML files that are not plans

  [[nodiscard]] int count(PlanStatus status) const;
};

// A bad plan is a result like any other. Throws InputError only if `paths` hold no plan at all.
CheckResult check_plans(const std::vector<std::string>& paths, const Catalog& catalog,
                        const CheckOptions& options = {});

}  // namespace meshplan
