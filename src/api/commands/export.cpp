#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "api/planning.hpp"
#include "api/serving.hpp"
#include "launch/serving/export.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/launch/export.hpp"
#include "meshplan/layout/validity.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/search_view.hpp"

namespace meshplan::api {
namespace {

bool pins_each(const Node& settings, std::initializer_list<std::string_view> keys) {
  return std::ranges::all_of(keys, [&](std::string_view key) {
    return settings.find(key) != nullptr && settings.find(key)->as_list().size() == 1;
  });
}

// Whether nothing is left to search: as when the `layout` of an estimate is passed back.
bool pins_everything(const Node& settings) {
  return std::ranges::all_of(layout_keys(),
                             [&](const SettingKey& key) {
                               return key.key == "dp" || key.key == "offload_layers" ||
                                      key.key == "stage_layers" || pins_each(settings, {key.key});
                             }) &&
         settings.find("stage_layers") != nullptr;
}

void explain_no_fit(const Invocation& call, const Job& job, const SearchResult& result) {
  std::string message = "nothing fits";
  if (result.closest) {
    const MemoryEstimate& memory = result.closest->estimate.memory;
    message += fmt::format(": the closest layout ({}) needs {} of {}",
                           describe_layout(result.closest->estimate.layout), format_bytes(memory.needed()),
                           format_bytes(memory.capacity));
  }
  if (result.fewest_gpus > job.gpus)
    message += fmt::format("; {} GPUs would do", format_integer(result.fewest_gpus));
  call.log(Level::kError, message);
}

std::optional<Estimate> plan_to_export(const Invocation& call, const Job& job) {
  constexpr int kMostPlans = 10'000;
  const Node* nth = call.find("nth");
  SearchOptions options = search_options(call);
  options.top = nth != nullptr ? nth->as_int(1, kMostPlans) : 1;
  if (call.is_on("no_search") && nth != nullptr) nth->fail("needs the search that --no-search leaves out");
  if (call.is_on("no_search") || (options.top == 1 && pins_everything(call.settings)))
    return estimate(job, read_layout(call.settings, job));
  if (options.top == 1) {
    if (nth != nullptr) {
      if (std::optional<Estimate> winner = fastest(job, options)) return winner;
    } else if (const std::optional<Recommendation> best = recommend(job, options)) {
      if (best->ground != Recommendation::Ground::kProven) call.warn(why_recommended(*best));
      return best->estimate;
    }
    // Whoever names a layout this closely wants that layout, or the rule against it, even if it does not fit.
    if (pins_each(call.settings, {"tp", "pp", "micro_batch", "recompute"}))
      return estimate(job, read_layout(call.settings, job));
  }
  const SearchResult result = run_search(call, job, options);
  if (!result.why_none_valid.empty()) {
    throw InputError(fmt::format("cannot export to {}: {}", job.stack.framework, result.why_none_valid));
  }
  if (result.plans.empty()) {
    explain_no_fit(call, job, result);
    return std::nullopt;
  }
  if (std::ssize(result.plans) < options.top)
    nth->fail(fmt::format("the search has only {} plans", result.plans.size()));
  return result.plans.back().estimate;
}

// A team's own stack may have looser rules than the framework that it runs on.
void check_framework_rules(const Invocation& call, Framework framework, Job job, const Layout& layout) {
  if (framework >= Framework::kTrl) return;
  job.stack = stack_of_release(call.catalog, framework,
                               Node::scalar("release", job.stack.release, {job.stack.reference}));
  if (const auto why = why_invalid(job, layout))
    throw InputError(fmt::format("cannot export to {}: {}", job.stack.name, *why));
}

// torchtitan 0.4 has no FP8 but MXFP8, so such a plan is for the last release that had.
bool needs_torchtitan_with_fp8(const Invocation& call, const Node& settings) {
  const Node* stack = settings.find("stack");
  const Node* precision = settings.find("precision");
  return stack != nullptr && precision != nullptr &&
         named<Precision>(lower_case(precision->text)) == Precision::kFp8 &&
         load_stack(call.catalog, *stack).reference == name_of(Framework::kTorchtitan);
}

Answer run_export(const Invocation& call) {
  if (call.format == Format::kCsv || call.format == Format::kMarkdown)
    call.find("format")->fail(
        "export writes a script, which has no table; --json holds it with its estimate");
  if (std::optional<Answer> served = export_deployment(call)) return *std::move(served);
  Node settings = call.settings;
  const Node* to = call.find("to");
  if (to != nullptr && settings.find("stack") == nullptr) {
    settings.children.push_back(Node::scalar("stack", std::string(stack_of(to->as<Framework>())), {}));
  }
  if (const Node* release = call.find("release")) choose_release(call.catalog, *release, settings);
  if (call.find("release") == nullptr && needs_torchtitan_with_fp8(call, settings))
    choose_release(call.catalog, Node::scalar("release", "0.3", {}), settings);
  const auto load = [&] {
    return load_job(call.is_on("no_search") ? as_one_layout(settings) : settings, call.catalog);
  };
  ResolvedJob resolved = load();
  const Job& job = resolved.job;
  const std::optional<Framework> framework =
      to != nullptr ? to->as<Framework>() : named<Framework>(job.stack.framework);
  if (!framework)
    throw InputError(fmt::format(
        "the stack {} has no exporter; megatron, torchtitan, deepspeed and hf-trainer have", job.stack.name));
  // What these two always do is planned for, unless the user says otherwise.
  if (framework >= Framework::kTrl) {
    const bool is_trl = framework == Framework::kTrl;
    const Node usual = Node::scalar(is_trl ? "loss" : "weights",
                                    is_trl ? "chunked" : std::string(name_of(job.precision)), {});
    const bool applies = is_trl || (!job.options.weights && job.precision != Precision::kTf32);
    if (applies && settings.find(usual.key) == nullptr) settings.children.push_back(usual);
    resolved = load();
  }
  check_exportable(job, *framework);

  const std::optional<Estimate> plan = plan_to_export(call, job);
  if (!plan) return {{}, Json::object({{"job", job_json(job)}, {"text", Json()}}), Outcome::kAnswerIsNo, ""};
  check_framework_rules(call, *framework, job, plan->layout);
  const ExportedScript script = export_script(job, *plan, *framework, call.is_on("slurm"));
  for (const std::string& note : resolved.notes) call.inform(note);
  for (const std::string& caveat : script.caveats) call.warn(caveat);
  const std::optional<std::string> out = call.text("out");
  if (out) write_executable(call, *out, script.text);
  Answer answer = file_answer(script.text, estimate_json(job, *plan)
                                               .set("framework", name_of(*framework))
                                               .set("release", release_title(job.stack, *framework))
                                               .set("caveats", script.caveats));
  if (out) answer.text = "";
  return answer;
}

}  // namespace

void write_executable(const Invocation& call, const std::string& path, const std::string& text) {
  namespace fs = std::filesystem;
  write_text(path, text);
  std::error_code ignored;  // it still runs through bash
  if (call.uses_disk() && files().is_file(path))
    fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add, ignored);
}

Command export_command() {
  constexpr auto kFrameworks = names_of(Framework{});
  std::vector<std::string> targets(kFrameworks.begin(), kFrameworks.end());
  targets.insert(targets.end(), serve::kServers.begin(), serve::kServers.end());
  return {
      .name = "export",
      .summary = "Write the script that launches a plan",
      .description =
          "Prints a shell script that launches the recommended plan, the search's Nth or a pinned layout, "
          "with "
          "the "
          "framework's config file inside it where one is needed. The search runs on that framework's stack, "
          "and "
          "what the framework cannot run is refused with the reason. `plan diagnose` reads the script back. "
          "For vllm, sglang and trtllm it takes the flags of `plan serve`.",
      .flags = with_serving_flags(
          joined({{{"to", "FRAMEWORK", "The framework to launch (default: the stack's)", targets},
                   {"release", "VERSION",
                    "Plan and write for this release of the framework (default: the current one)"},
                   {"nth", "N", "Take the Nth of the search's plans, fastest first, not the recommended one"},
                   allow_tight_flag(),
                   {"no_search", "", "Take the one layout that `plan estimate` would"},
                   {"slurm", "", "Write a batch script for sbatch"},
                   {"out", "FILE", "Write the script to this file"}},
                  job_flags(),
                  layout_flags()})),
      .examples = {{"What do I launch?", "plan export --to megatron --model llama70b --gpus 64"},
                   {"The runner-up, as a batch script",
                    "plan export --to torchtitan --model llama8b --gpus 16 --nth 2 --slurm"},
                   {"A fine-tune", "plan export --to trl --model llama8b --gpus 1 --tuning qlora"},
                   {"A layout of my own",
                    "plan export --to deepspeed --model llama8b --gpus 8 --sharding zero3 --micro-batch 1"}},
      .run = run_export};
}

}  // namespace meshplan::api
