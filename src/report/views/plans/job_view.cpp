#include "meshplan/report/job_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/settings/tuning.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/report/text.hpp"
#include "ops/blocks.hpp"
#include "ops/ends/vision.hpp"
#include "ops/state.hpp"
#include "sections.hpp"

namespace meshplan {
namespace {

// "default stack and precision"
std::string defaults_among(const ResolvedJob& resolved,
                           const std::vector<std::pair<std::string_view, std::string>>& keys_and_words) {
  std::vector<std::string> words;
  for (const auto& [key, word] : keys_and_words) {
    if (resolved.is_defaulted(key)) words.push_back(word);
  }
  return words.empty() ? "" : "default " + list_in_words(words);
}

template <class Spec>
const std::string& title_or_name(const Spec& spec) {
  return spec.title.empty() ? spec.name : spec.title;
}

Fact cluster_fact(const ResolvedJob& resolved) {
  const Job& job = resolved.job;
  std::string text =
      fmt::format("{} × {} in {} of {}", format_integer(job.gpus), title_or_name(job.cluster.gpu),
                  counted(ceil_div(job.gpus, job.cluster.gpus_per_node), "node"), job.cluster.name);
  if (job.nic_gbps > 0) text += fmt::format(", network at {:g} Gb/s a GPU", job.nic_gbps);
  if (job.memory_margin > Bytes{}) text += fmt::format(", {} kept free", format_bytes(job.memory_margin));
  return {"Cluster", text, defaults_among(resolved, {{"cluster", "cluster"}})};
}

// Options that the user left to the stack are in the JSON and in `plan show`.
Fact stack_fact(const ResolvedJob& resolved) {
  const Job& job = resolved.job;
  const TrainingOptions& options = job.options;
  std::string text = fmt::format("{}, {}", job.stack.name, name_of(job.precision));
  if (options.weights || job.stack.runtime.transformers_modules)
    text += fmt::format(", {} weights", name_of(ops::weight_format(job)));
  if (job.forward_only) text += ", forward only";
  if (!job.forward_only && !options.lora)
    text += fmt::format(", {} gradients", name_of(options.grad_precision));
  if (options.master_weights && options.master_weights != MasterWeights::kNone)
    text += fmt::format(", {} master weights", name_of(*options.master_weights));
  if (options.liger) text += ", Liger";
  if (options.compile != job.stack.defaults.options.compile)
    text += options.compile ? ", compiled" : ", not compiled";
  const auto mention = [&](std::string_view key, const std::string& words) {
    if (!resolved.is_defaulted(key)) text += ", " + words;
  };
  if (options.optimizer != Optimizer::kAdam) text += fmt::format(", {}", name_of(options.optimizer));
  mention("optimizer_precision", fmt::format("{} moments", name_of(options.optimizer_precision)));
  mention("attention", fmt::format("{} attention", name_of(options.attention)));
  mention("loss", fmt::format("{} loss", name_of(options.loss)));
  mention("dropout", fmt::format("dropout {:g}", options.dropout));
  if (options.fp8_param_gather) text += ", quantised weights";
  return {"Stack", text, defaults_among(resolved, {{"stack", "stack"}, {"precision", "precision"}})};
}

Fact adapters_fact(const ResolvedJob& resolved, const Lora& lora) {
  std::string text = fmt::format("LoRA of rank {} on {}", lora.rank,
                                 lora.targets.all() ? "every matrix" : spelling_of(lora.targets));
  if (lora.dropout > 0) text += fmt::format(", dropout {:g}", lora.dropout);
  if (!also_trained(lora).empty()) text += ", with " + also_trained(lora);
  text += fmt::format(", {} parameters trained", format_count(trained_parameters(resolved.job)));
  return {"Tuning", text, defaults_among(resolved, {{"lora_rank", "rank"}, {"lora_targets", "targets"}})};
}

Fact batch_fact(const ResolvedJob& resolved) {
  const Job& job = resolved.job;
  return {"Batch",
          fmt::format("{} of {}, {} tokens a step", counted(job.global_batch, "sequence"),
                      counted(job.seq_len, "token"), format_count(job.tokens_per_step())),
          defaults_among(resolved, {{"global_batch", "batch"}, {"seq_len", "length"}})};
}

Fact documents_fact(const ResolvedJob& resolved) {
  const Job& job = resolved.job;
  const std::string length = counted(job.data.doc_len, "token");
  return {"Data",
          job.data.packing == Packing::kMasked
              ? fmt::format("packed documents of {} on average, each attending to itself", length)
              : fmt::format("documents of {} on average, padded: {} of the tokens are useful", length,
                            format_percent(job.useful_share())),
          defaults_among(resolved, {{"packing", "packing"}, {"doc_len", "document length"}})};
}

Fact images_fact(const ResolvedJob& resolved) {
  const TrainingData& data = resolved.job.data;
  const Model& model = resolved.job.model;
  return {"Images",
          fmt::format("{} a sequence, of {} pixels and {} each; the tower's {} parameters are {}",
                      data.images_per_sample, data.image_size,
                      counted(ops::image_tokens(model.vision, data.image_size), "token"),
                      format_count(static_cast<double>(vision_parameters(model))),
                      data.train_vision ? "trained" : "frozen"),
          defaults_among(resolved, {{"image_size", "size"}})};
}

Fact routing_fact(const Job& job) {
  if (job.routing == Routing::kNatural)
    return {"Routing", "natural, so every layer waits for its busiest expert rank"};
  if (job.expert_imbalance == 1) {
    return {"Routing", "balanced, as benchmarks force it", "real routers are not: try --routing natural"};
  }
  return {"Routing", fmt::format("the busiest expert rank gets {:g} times the mean", job.expert_imbalance)};
}

Fact calibration_fact(const ResolvedJob& resolved) {
  const Job& job = resolved.job;
  if (resolved.calibrated) return {"Rates", "calibrated by " + job.calibration, "", Tone::kGood};
  return {"Rates", "built in, not calibrated", job.cluster.gpu.kernel_basis};
}

}  // namespace

Fact model_fact(const Model& model) {
  std::string text = fmt::format("{}, {} parameters", title_or_name(model),
                                 format_count(static_cast<double>(parameters(model))));
  if (model.has_experts()) {
    text += fmt::format(", {} active", format_count(static_cast<double>(active_parameters(model))));
  }
  return {"Model", text, model.reference};
}

Report job_report(const ResolvedJob& resolved) {
  const Job& job = resolved.job;
  Report report;
  report.fact(model_fact(job.model));
  report.fact(cluster_fact(resolved));
  report.fact(stack_fact(resolved));
  if (job.options.lora) report.fact(adapters_fact(resolved, *job.options.lora));
  report.fact(batch_fact(resolved));
  if (job.data.packing != Packing::kNone) report.fact(documents_fact(resolved));
  if (job.data.images_per_sample > 0) report.fact(images_fact(resolved));
  if (job.model.has_experts()) report.fact(routing_fact(job));
  report.fact(calibration_fact(resolved));
  for (const std::string& note : resolved.notes) report.fact({"Note", note, "", Tone::kWarning});
  return report;
}

std::string job_title(const Job& job) {
  return fmt::format("{} on {} × {}", title_or_name(job.model), format_integer(job.gpus),
                     title_or_name(job.cluster.gpu));
}

std::string describe_recompute(const Layout& layout) {
  const auto has_more = [&](int layers) { return layers > layout.recompute_layers; };
  const bool partial = layout.recompute != Recompute::kNone &&
                       std::any_of(layout.stage_layers.begin(), layout.stage_layers.end(), has_more);
  const std::string name(name_of(layout.recompute));
  return partial ? fmt::format("{} ×{}", name, layout.recompute_layers) : name;
}

std::string describe_layout(const Layout& layout) {
  std::vector<std::string> words;
  const auto degree = [&](std::string_view name, int value) {
    if (value > 1) words.push_back(fmt::format("{} {}", name, value));
  };
  degree("tp", layout.tp);
  degree("pp", layout.pp);
  degree("vpp", layout.vpp);
  degree("cp", layout.cp);
  degree("ep", layout.ep);
  degree("etp", layout.etp);
  words.push_back(fmt::format("dp {}, micro-batch {}", layout.dp, layout.micro_batch));
  if (layout.pp > 1) words.emplace_back(name_of(layout.schedule));
  if (layout.sharding != Sharding::kNone) words.emplace_back(name_of(layout.sharding));
  if (layout.recompute != Recompute::kNone) words.push_back("recompute " + describe_recompute(layout));
  if (layout.offload != Offload::kNone) words.push_back(fmt::format("offload {}", name_of(layout.offload)));
  return fmt::format("{}", fmt::join(words, ", "));
}

std::vector<std::string> unusual_choices(const Job& job, const Layout& layout) {
  const Layout usual = with_stack_defaults(job, layout, {.sharding = {layout.sharding}}, true);
  std::vector<std::string> words;
  if (layout.schedule != (layout.vpp > 1 ? Schedule::kInterleaved : Schedule::kOneFOneB)) {
    words.emplace_back(name_of(layout.schedule));
  }
  if (layout.shard_group != usual.shard_group)
    words.push_back(fmt::format("shard-group {}", layout.shard_group));
  if (layout.offload != Offload::kNone) words.push_back(fmt::format("offload {}", name_of(layout.offload)));
  if (layout.dispatcher != usual.dispatcher) words.emplace_back(name_of(layout.dispatcher));
  if (layout.cp_comm != usual.cp_comm) words.push_back(fmt::format("cp {}", name_of(layout.cp_comm)));

  const auto mention = [&](const std::string& name, bool Layout::* on) {
    if (layout.*on != usual.*on) words.push_back(layout.*on ? name : "no " + name);
  };
  mention("sequence-parallel", &Layout::sequence_parallel);
  mention("tp-overlap", &Layout::tp_overlap);
  mention("dp-overlap", &Layout::dp_overlap);
  mention("ep-overlap", &Layout::ep_overlap);
  mention("cuda-graphs", &Layout::cuda_graphs);
  return words;
}

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::kFits ? Tone::kGood : verdict == Verdict::kTight ? Tone::kWarning : Tone::kBad;
}

}  // namespace meshplan
