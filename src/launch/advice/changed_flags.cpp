// Advice in a script's own words: the difference between the exports before and after a change.
#include "launch/export/exporters.hpp"
#include "meshplan/launch/export.hpp"
#include "meshplan/launch/shell.hpp"
#include "meshplan/layout/validity.hpp"

namespace meshplan {
namespace {

std::vector<Words> all_flags(const Draft& draft) {
  std::vector<Words> flags;
  for (const std::string& variable : draft.environment) flags.push_back({variable});
  for (const FlagGroup& group : draft.groups)
    flags.insert(flags.end(), group.flags.begin(), group.flags.end());
  for (const std::string& assignment : draft.assignments) flags.push_back({assignment + ";"});
  if (!draft.last_word.empty()) flags.push_back({draft.last_word});
  return flags;
}

// A flag of the target release of torchtitan, as those of 2025 spell it.
Words as_in_2025(Words flag) {
  if (flag.front() == "--compile.enable_async_tensor_parallel")
    return {"--parallelism.enable_async_tensor_parallel"};
  if (!flag.front().starts_with("activation-checkpoint:")) return flag;
  flag = {"--activation_checkpoint.mode", flag.front().substr(flag.front().find(':') + 1)};
  if (flag.back() == "selective")
    flag.insert(flag.end(), {"--activation_checkpoint.selective_ac_option", "op"});
  return flag;
}

// Megatron has several ways to say each of these, and a script need not use the export's.
Words same_subject(const std::string& flag) {
  for (const Words& group :
       {Words{"--num-virtual-stages-per-pipeline-rank", "--num-layers-per-virtual-pipeline-stage",
              "--pipeline-model-parallel-layout", "--decoder-first-pipeline-num-layers",
              "--decoder-last-pipeline-num-layers", "--account-for-embedding-in-pipeline-split",
              "--account-for-loss-in-pipeline-split"},
        Words{"--recompute-granularity", "--recompute-activations", "--recompute-method",
              "--recompute-num-layers", "--recompute-modules", "--moe-layer-recompute"}}) {
    if (std::ranges::count(group, flag) > 0) return group;
  }
  return {flag};
}

bool has_flag(const Launch& launch, const std::string& flag) {
  return std::ranges::count(launch.flags, argument_name(flag), argument_name) > 0;
}

std::string name_of_flag(const Words& flag) {
  return flag.front().substr(0, flag.front().find_first_of(":="));
}

// Where a subject changes, the export's whole way of saying it replaces the script's.
void respell_megatron(const Launch& launch, const std::vector<Words>& after, std::vector<Words>& before) {
  Words changed;
  const auto note_those_not_in = [&](const std::vector<Words>& flags, const std::vector<Words>& others) {
    for (const Words& flag : flags) {
      if (std::ranges::count(others, flag) > 0) continue;
      for (std::string& name : same_subject(flag.front())) changed.push_back(std::move(name));
    }
  };
  note_those_not_in(after, before);
  note_those_not_in(before, after);
  std::erase_if(before, [&](const Words& flag) {
    return flag.front().starts_with("--") && std::ranges::count(changed, flag.front()) > 0 &&
           !has_flag(launch, flag.front());
  });
  for (const std::string& name : changed) {
    if (has_flag(launch, name) && std::ranges::count(before, name, name_of_flag) == 0)
      before.push_back({name, ""});
  }
}

std::string changed_flags(const Launch& launch, const Change& change) {
  const Job& job = launch.resolved.job;
  const Layout& layout = launch.layout;
  const Framework framework = launch.framework;
  Job changed = job;
  changed.options = change.options;
  const Exporter& exporter = kExporters[framework];
  if (framework >= Framework::kTrl || launch.is_wrapped || job.options.lora ||
      job.stack.framework != name_of(framework) || exporter.why_not(job) || !is_valid(job, layout))
    return "";
  std::vector<Words> before = all_flags(exporter.draft(job, layout));
  const std::vector<Words> after = all_flags(exporter.draft(changed, change.estimate.layout));
  if (framework == Framework::kMegatron) respell_megatron(launch, after, before);
  // The export always sets it, but a script without TP or CP has no need to.
  if (!needs_one_connection(job, layout) && needs_one_connection(job, change.estimate.layout))
    std::erase(before, Words{fmt::format("{}=1", kMaxConnections)});
  Words added;
  Words dropped;
  for (const Words& flag : after) {
    // Left out of a script, expert TP would follow TP.
    const bool pins_experts =
        flag.front() == "--expert-tensor-parallel-size" && layout.tp != change.estimate.layout.tp;
    if (!pins_experts && std::ranges::find(before, flag) != before.end()) continue;
    const bool needs_compiler = flag.front().starts_with("--compile.") && !launch.compile_flag.empty();
    if (needs_compiler && std::ranges::count(added, launch.compile_flag) == 0)
      added.push_back(launch.compile_flag);
    if (needs_compiler && flag.front() == "--compile.components") continue;
    for (const std::string& word : launch.older_release ? as_in_2025(flag) : flag)
      added.push_back(word.find('=') == std::string::npos ? shell_word(word) : word);
  }
  for (const Words& flag : before) {
    if (std::ranges::find(after, name_of_flag(flag), name_of_flag) == after.end())
      dropped.push_back((launch.older_release ? as_in_2025(flag) : flag).front());
  }
  if (!dropped.empty()) added.emplace_back(added.empty() ? "drop" : "and drop");
  added.insert(added.end(), dropped.begin(), dropped.end());
  std::string text = fmt::format("{}", fmt::join(added, " "));
  if (text.ends_with(';')) text.pop_back();  // after the last of a config function's assignments
  return text;
}

}  // namespace

std::vector<Change> in_the_launchs_flags(const Launch& launch, std::vector<Change> changes) {
  std::erase_if(changes, [&](const Change& change) {
    return launch.older_release && (change.estimate.layout.cuda_graphs != launch.layout.cuda_graphs ||
                                    change.options.loss == Loss::kChunked);
  });
  for (Change& change : changes) change.flags = changed_flags(launch, change);
  return changes;
}

}  // namespace meshplan
