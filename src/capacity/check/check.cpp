#include "meshplan/capacity/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "check_plan.hpp"
#include "fingerprints.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/core/workers.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "plan_keys.hpp"
#include "serving_plan.hpp"

namespace meshplan {
namespace {

std::string lock_path(const std::string& plan_path) { return plan_path + std::string(kLockSuffix); }

void check_needs(const PlanFile& file, const RunAssumptions& assumptions) {
  for (const Requirement requirement : {Requirement::kMaxDays, Requirement::kMaxCost}) {
    if (!file.require[requirement]) continue;
    const Node& limit = *file.settings.find("require")->find(name_of(requirement));
    if (assumptions.tokens == 0) limit.fail("needs the plan to give tokens, as 'tokens: 15T'");
    if (requirement == Requirement::kMaxCost && !assumptions.price) {
      limit.fail("needs the plan to give the price of a GPU-hour, as 'price: 2.5'");
    }
  }
}

LoadedPlan load_plan(const std::string& path, const std::optional<Node>& calibration,
                     DescriptorCache& descriptors, Fingerprinter& fingerprints) {
  LoadedPlan plan{.file = read_plan(path)};
  Node& settings = plan.file.settings;
  if (calibration) {
    std::erase_if(settings.children,
                  [](const Node& setting) { return folded_key(setting.key) == "calibration"; });
    settings.children.push_back(*calibration);
  }
  if (serve::is_serving_plan(settings)) return plan;
  plan.job = load_job(settings, descriptors).job;
  plan.assumptions = read_assumptions(settings, plan.job.cluster, descriptors.catalog());
  check_needs(plan.file, plan.assumptions);
  plan.inputs = fingerprints.inputs_of(settings, plan.job, plan.assumptions);
  return plan;
}

std::optional<Baseline> load_baseline(const std::string& plan_path, bool update) {
  const std::string path = lock_path(plan_path);
  std::optional<Baseline> baseline;
  if (files().exists(path)) reading_lock(path, update, [&](const Node& lock) { baseline = read_lock(lock); });
  return baseline;
}

// The error names the plan, even if it lies in a file that the plan names.
template <class Step>
void noting_errors(PlanCheck& check, Step step) {
  try {
    step();
  } catch (const InputError& error) {
    const std::string cause = error.what();
    check.error = cause.starts_with(check.path) ? cause : check.path + ": " + cause;
  }
}

}  // namespace

void reading_lock(const std::string& path, bool update, const std::function<void(const Node&)>& read) {
  Node document;
  try {
    document = read_document(path);
    read(document);
  } catch (const InputError& error) {
    check_version(document.find("version"));
    if (!update)
      throw InputError(fmt::format("{}; `plan check --update` writes the lock anew", error.what()));
  }
}

int CheckResult::count(PlanStatus status) const {
  return static_cast<int>(std::ranges::count(plans, status, &PlanCheck::status));
}

CheckResult check_plans(const std::vector<std::string>& paths, const Catalog& catalog,
                        const CheckOptions& options) {
  const FoundPlans found = find_plans(paths);
  if (found.plans.empty()) {
    throw InputError(
        printable(fmt::format("found no plan in {}; a plan is a YAML file with a model and gpus, "
                              "such as --save writes",
                              fmt::join(paths, ", "))));
  }
  const std::size_t count = found.plans.size();
  CheckResult result{.plans = std::vector<PlanCheck>(count), .skipped = found.skipped};

  DescriptorCache descriptors(catalog);
  Fingerprinter fingerprints(catalog);
  std::vector<LoadedPlan> loaded(count);
  for (std::size_t i = 0; i < count; ++i) {
    PlanCheck& check = result.plans[i];
    check.path = found.plans[i];
    noting_errors(check,
                  [&] { loaded[i] = load_plan(check.path, options.calibration, descriptors, fingerprints); });
  }

  CheckOptions for_each_plan = options;
  if (count > 1) for_each_plan.threads = 1;
  std::atomic<int> done = 0;
  FileSource& source = files();
  Workers(options.threads).for_each(count, [&](std::size_t i) {
    const UsingFiles same_files(source);
    PlanCheck& check = result.plans[i];
    if (!check.error.empty()) return;
    noting_errors(check, [&] {
      if (serve::is_serving_plan(loaded[i].file.settings))
        return serve::check_plan(loaded[i].file, catalog, for_each_plan, check);
      check.tolerance = loaded[i].file.tolerance;
      check.baseline = load_baseline(check.path, options.update);
      const std::optional<Baseline> present = check_plan(loaded[i], for_each_plan, check);
      if (!options.update || !present || present == check.baseline) return;
      check.lock_was_due = true;
      write_text(lock_path(check.path), lock_text(*present));
      check.lock_written = true;
    });
    if (options.progress) options.progress(++done / static_cast<double>(count));
  });
  return result;
}

}  // namespace meshplan
