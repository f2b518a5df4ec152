#include "meshplan/launch/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "adjustments.hpp"
#include "meshplan/layout/settings.hpp"
#include "meshplan/layout/validity.hpp"

namespace meshplan {
namespace {

constexpr double kLeastGain = 0.002;  // below this a change is not worth a restart
constexpr int kMostRepeats = 3;

bool same_arithmetic(const TrainingOptions& a, const TrainingOptions& b) {
  return a.grad_precision == b.grad_precision && a.optimizer_precision == b.optimizer_precision &&
         a.optimizer == b.optimizer && a.weights == b.weights;
}

// A setup with what it comes to.
struct Trial {
  Setup setup;
  Estimate estimate;
  std::vector<Adjustment> steps;  // that lead to it from the start

  [[nodiscard]] Verdict verdict() const { return estimate.memory.verdict; }
  [[nodiscard]] Bytes needed() const { return estimate.memory.needed(); }
  [[nodiscard]] bool is_within_capacity() const {
    return verdict() != Verdict::kOom && estimate.memory.headroom() >= Bytes{};
  }
};

// Keeps one copy of the job, whose options the trials change.
class Trials {
 public:
  Trials(const Job& job, const Estimate& now) : job_(job), start_{{now.layout, job.options}, now} {}

  [[nodiscard]] const Trial& start() const { return start_; }

  Trial attempt(const Setup& setup) {
    job_.options = setup.options;
    return {setup, estimate(job_, setup.layout)};
  }

  std::optional<Trial> adjust(const Trial& from, Adjustment adjustment) {
    job_.options = from.setup.options;
    const std::optional<Setup> next = adjusted(job_, from.setup, adjustment);
    if (!next) return std::nullopt;
    Trial trial = attempt(*next);
    trial.steps = from.steps;
    trial.steps.push_back(adjustment);
    return trial;
  }

  // The same steps again, but for those of one adjustment.
  Trial without(const Trial& whole, Adjustment left_out) {
    std::vector<Adjustment> steps = whole.steps;
    std::erase(steps, left_out);
    Setup setup = start_.setup;
    for (const Adjustment adjustment : steps) {
      job_.options = setup.options;
      setup = adjusted(job_, setup, adjustment).value_or(setup);
    }
    Trial trial = attempt(setup);
    trial.steps = std::move(steps);
    return trial;
  }

  // Recomputes as few layers as still fit, where the stack lets one choose.
  Trial with_least_recompute(Trial best) {
    if (best.verdict() != Verdict::kFits || best.setup.layout.recompute != Recompute::kFull) return best;
    for (int too_few = 0; best.setup.layout.recompute_layers - too_few > 1;) {
      Setup fewer = best.setup;
      fewer.layout.recompute_layers = (too_few + fewer.layout.recompute_layers) / 2;
      if (!is_valid(job_, fewer.layout)) break;
      Trial trial = attempt(fewer);
      if (trial.verdict() == Verdict::kFits) {
        best = std::move(trial);
      } else {
        too_few = fewer.layout.recompute_layers;
      }
    }
    return best;
  }

  Change as_change(const Trial& trial) {
    Change change{.options = trial.setup.options, .estimate = trial.estimate};
    const std::vector<Node> before = settings_of(start_.setup);
    for (const Node& after : settings_of(trial.setup)) {
      const auto was = std::ranges::find(before, after.key, &Node::key);
      const std::string from = was == before.end() ? "" : was->text;
      if (from != after.text) change.settings.push_back({after.key, from, after.text});
    }
    change.summary = summary_of(change.settings, trial.setup.layout);
    change.gain = start_.estimate.step_time / trial.estimate.step_time - 1;
    change.moves_numerics = !same_arithmetic(trial.setup.options, start_.setup.options);
    return change;
  }

 private:
  std::vector<Node> settings_of(const Setup& setup) {
    job_.options = setup.options;
    std::vector<Node> all = to_settings(setup.layout).children;
    for (const Node& setting : to_settings(job_).children) all.push_back(setting);
    return all;
  }

  // Whether a setting differs only because another one does.
  [[nodiscard]] bool merely_follows(const std::string& key, const Layout& now) const {
    const Layout& was = start_.setup.layout;
    const bool regrouped = was.dp * was.cp != now.dp * now.cp || was.sharding != now.sharding;
    if (key == "dp") return true;
    if (key == "schedule") return was.vpp != now.vpp;
    if (key == "stage_layers") return was.pp != now.pp || was.vpp != now.vpp;
    if (key == "shard_group")
      return regrouped && (now.shard_group == now.dp * now.cp || now.shard_group == 1);
    if (key == "recompute_layers") {
      return now.recompute_layers == 0 || (now.recompute_layers >= std::ranges::max(now.stage_layers) &&
                                           (was.recompute != now.recompute || was.chunks() != now.chunks()));
    }
    if (key == "sequence_parallel" || key == "tp_overlap") return (was.tp == 1) != (now.tp == 1);
    if (key == "cp_comm") return (was.cp == 1) != (now.cp == 1);
    return key == "dp_overlap" && (was.dp * was.cp == 1) != (now.dp * now.cp == 1);
  }

  [[nodiscard]] std::string summary_of(const std::vector<ChangedSetting>& settings, const Layout& now) const {
    std::vector<std::string> parts;
    for (const auto& [key, from, to] : settings) {
      if (merely_follows(key, now)) continue;
      if (to == "true" || to == "false") {
        parts.push_back(key + (to == "true" ? " on" : " off"));
      } else if (from.empty() || from == "0" || from == "none") {
        parts.push_back(fmt::format("{} {}", key, to));
      } else {
        parts.push_back(fmt::format("{} {} to {}", key, from, to));
      }
    }
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  Job job_;
  Trial start_;
};

// The adjustment's first step that fits; failing that, the one that frees the most.
Trial adjust_until_it_fits(Trials& trials, const Trial& from, Adjustment adjustment) {
  Trial best = from;
  Trial at = from;
  for (int step = 0; step < kMostRepeats && best.verdict() != Verdict::kFits; ++step) {
    std::optional<Trial> next = trials.adjust(at, adjustment);
    if (!next || next->needed() > at.needed()) break;
    at = std::move(*next);
    if (at.needed() < best.needed()) best = at;
  }
  return best;
}

struct Saving {
  Adjustment adjustment;
  double worth;  // the share of memory freed for each share of time lost
};

// Makes the adjustments that give the most for the least, one after another, until the job fits.
Trial combine(Trials& trials, std::vector<Saving> savings) {
  std::ranges::stable_sort(savings, std::ranges::greater{}, &Saving::worth);
  Trial at = trials.start();
  for (const Saving& saving : savings) {
    if (at.verdict() == Verdict::kFits) break;
    at = adjust_until_it_fits(trials, at, saving.adjustment);
  }
  // A later adjustment may have made an earlier one needless.
  for (auto saving = savings.rbegin(); saving != savings.rend() && at.verdict() == Verdict::kFits; ++saving) {
    if (saving->adjustment == at.steps.back() || std::ranges::count(at.steps, saving->adjustment) == 0)
      continue;
    Trial fewer = trials.without(at, saving->adjustment);
    if (fewer.verdict() == Verdict::kFits && fewer.estimate.step_time <= at.estimate.step_time)
      at = std::move(fewer);
  }
  return at;
}

std::vector<Change> ranked(std::vector<Change> changes) {
  std::ranges::stable_sort(changes, std::ranges::greater{}, &Change::gain);
  const auto repeats = std::ranges::unique(changes, {}, &Change::summary);
  changes.erase(repeats.begin(), repeats.end());
  return changes;
}

}  // namespace

std::vector<Change> improvements(const Job& job, const Estimate& now) {
  Trials trials(job, now);
  const auto fits_no_worse = [&](const Trial& trial) {
    return trial.verdict() == Verdict::kFits ||
           (trial.verdict() == Verdict::kTight &&
            (trial.is_within_capacity() || trial.needed() <= trials.start().needed()));
  };
  std::vector<Change> changes;
  for (const Adjustment adjustment : speed_adjustments()) {
    Trial best = trials.start();
    for (int step = 0; step < kMostRepeats; ++step) {
      std::optional<Trial> next = trials.adjust(best, adjustment);
      if (!next || !fits_no_worse(*next) || next->estimate.step_time >= best.estimate.step_time) break;
      best = std::move(*next);
    }
    if (now.step_time / best.estimate.step_time - 1 >= kLeastGain) changes.push_back(trials.as_change(best));
  }
  return ranked(std::move(changes));
}

std::vector<Change> cures(const Job& job, const Estimate& now) {
  if (now.memory.verdict == Verdict::kFits) return {};
  Trials trials(job, now);
  const auto is_cure = [&](const Trial& trial) {
    return trial.is_within_capacity() && trial.verdict() < now.memory.verdict;
  };
  std::vector<Change> changes;
  std::vector<Saving> savings;
  for (const Adjustment adjustment : memory_adjustments()) {
    const Trial trial = trials.with_least_recompute(adjust_until_it_fits(trials, trials.start(), adjustment));
    if (is_cure(trial)) changes.push_back(trials.as_change(trial));
    const double freed = 1 - trial.needed() / now.memory.needed();
    const double lost = std::max(0.0, trial.estimate.step_time / now.step_time - 1);
    if (freed > 0 && same_arithmetic(trial.setup.options, job.options))
      savings.push_back({adjustment, freed / (lost + 0.02)});
  }
  if (std::ranges::none_of(changes,
                           [](const Change& c) { return c.estimate.memory.verdict == Verdict::kFits; })) {
    const Trial trial = trials.with_least_recompute(combine(trials, savings));
    if (is_cure(trial)) changes.push_back(trials.as_change(trial));
  }
  return ranked(std::move(changes));
}

Change change_to(const Job& job, const Estimate& now, const Estimate& other) {
  return Trials(job, now).as_change({{other.layout, job.options}, other});
}

}  // namespace meshplan
