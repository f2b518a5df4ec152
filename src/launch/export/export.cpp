#include "meshplan/launch/export.hpp"

#include <cctype>
#include <numeric>
#include <utility>

#include "exporters.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/launch/shell.hpp"
#include "meshplan/layout/placement.hpp"
#include "meshplan/layout/validity.hpp"
#include "recorded.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kCommentWidth = 100;

bool is_plain(unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; }

// Every line starts with "# ", so a name from a user's file cannot leave the comment or pose as a record.
std::string shell_comment(std::string_view text) {
  std::string flat = printable(text);
  std::ranges::replace(flat, '\n', ' ');
  std::string lines;
  std::string line = "#";
  for (const std::string_view word : split(flat, ' ')) {
    if (line.size() > 1 && line.size() + word.size() >= kCommentWidth)
      lines += std::exchange(line, "#  ") + "\n";
    line += fmt::format(" {}", word);
  }
  return lines + line + "\n";
}

// The value that read_launch arrives at for a key of which neither flags nor comments speak.
std::string unspoken_value(const std::string& key, const Job& job, const Layout& layout,
                           Framework framework) {
  if (key == "stack") return std::string(stack_of(framework));
  if (key == "gpus") return setting_text(job.gpus);
  if (key == "dp") return setting_text(layout.dp);
  if (key == "shard_group") return setting_text(layout.dp * layout.cp);
  if (key == "stage_layers") return setting_text(conventional_split(job, layout.pp, layout.vpp));
  if (key == "schedule") return setting_text(layout.vpp > 1 ? Schedule::kInterleaved : Schedule::kOneFOneB);
  if (key == "recompute_layers")
    return setting_text(layout.recompute == Recompute::kNone ? 0 : std::ranges::max(layout.stage_layers));
  if (key == "attention" && framework == Framework::kMegatron) return setting_text(AttentionKernel::kFlash);
  if (key == "expert_imbalance")
    return framework == Framework::kMegatron && job.model.has_experts() ? "" : "1";
  return key == "forward_only" ? "false" : "";
}

// Switches that `normalised` clears anyway need no record.
bool is_moot(const std::string& key, const Job& job, const Layout& layout) {
  if (key == "sequence_parallel") return layout.tp == 1;
  if (key == "cp_comm") return layout.cp == 1;
  if (key == "dp_overlap")
    return layout.dp * layout.cp == 1 && (!job.model.has_experts() || layout.expert_dp() == 1);
  return key == "fp8_param_gather" && !is_quantised(job.precision);
}

std::string records(const Job& job, const Layout& layout, Framework framework, Draft& draft) {
  std::string lines;
  for (const Node& settings : {to_settings(job), to_settings(layout)}) {
    for (const Node& setting : settings.children) {
      const Node* told = draft.reading.said.find(setting.key);
      if (told == nullptr) told = draft.reading.implied.find(setting.key);
      const std::string read_back =
          told != nullptr ? told->text : unspoken_value(setting.key, job, layout, framework);
      if (read_back == setting.text || is_moot(setting.key, job, layout)) continue;
      lines += recorded_line(setting);
      if (setting.key == "dp_overlap")
        draft.caveats.emplace_back("It overlaps DP traffic, whatever dp_overlap says.");
    }
  }
  return lines;
}

std::string header(const Job& job, const Estimate& estimate, Framework framework, const Words& caveats) {
  const MemoryEstimate& memory = estimate.memory;
  std::string text =
      shell_comment(fmt::format("Trains {} on {} GPU{} of {}.", job.model.name, format_integer(job.gpus),
                                job.gpus == 1 ? "" : "s", job.cluster.name));
  text += shell_comment(fmt::format("Written by `plan export` for {}.", release_title(job.stack, framework)));
  text += shell_comment(fmt::format("Predicted: {} a step, {} MFU, {} of {} on the fullest GPU ({}).",
                                    format_time(estimate.step_time), format_percent(estimate.mfu),
                                    format_bytes(memory.needed()), format_bytes(memory.capacity),
                                    name_of(memory.verdict)));
  for (const std::string& caveat : caveats) text += shell_comment("Note: " + caveat);
  return text;
}

std::string slurm_lines(const Job& job, int nodes, int per_node) {
  std::string name = job.model.name.substr(0, 64);
  std::ranges::replace_if(name, [](char c) { return !is_plain(c); }, '_');
  std::string lines = fmt::format(
      "#SBATCH --job-name={}\n#SBATCH --nodes={}\n#SBATCH --ntasks-per-node=1\n#SBATCH --gpus-per-node={}\n"
      "#SBATCH --exclusive\n",
      name, nodes, per_node);
  // Slurm keeps each segment of nodes in one NVLink domain, as the estimate places them.
  const int segment = std::gcd(nodes, std::min(job.gpus, domain_size(job.cluster, 0, job.gpus)) / per_node);
  if (job.cluster.tiers.front().size > job.cluster.gpus_per_node && segment > 1)
    lines += fmt::format("#SBATCH --segment={}\n", segment);
  return lines + "#\n";
}

std::string flag_array(const FlagGroup& group) {
  std::string text = "\n";
  for (const std::string_view line : split(group.comment, '\n')) {
    if (!line.empty()) text += fmt::format("# {}\n", line);
  }
  text += group.name + "=(\n";
  for (const Words& flag : group.flags) {
    text += " ";
    for (const std::string& word : flag) text += " " + shell_word(word);
    text += "\n";
  }
  return text + ")\n";
}

// A new folder each time, so that no file is overwritten, and under the current one, which all nodes share.
std::string config_file(const Draft& draft) {
  return fmt::format(
      "\nCONFIG_DIR=$(mktemp -d \"$PWD/meshplan.XXXXXX\")\ncat > \"$CONFIG_DIR/{}\" "
      "<<'END_OF_CONFIG'\n{}END_OF_CONFIG\n",
      draft.config_name, draft.config_text);
}

std::string launcher(const Draft& draft, int nodes, int per_node, bool slurm) {
  std::string text = "\n";
  if (nodes > 1 && slurm)
    text += "MASTER_ADDR=$(scontrol show hostnames \"$SLURM_JOB_NODELIST\" | sed -n 1p)\n";
  if (nodes > 1 && !slurm)
    text += fmt::format("# Run this on each of the {} nodes, with MASTER_ADDR naming the first.\n", nodes);
  text += fmt::format("{}torchrun --nnodes {} --nproc_per_node {} ", slurm ? "srun " : "", nodes, per_node);
  text +=
      nodes == 1
          ? "--standalone"
          : "\\\n  --rdzv_backend c10d --rdzv_endpoint \"${MASTER_ADDR:-localhost}:${MASTER_PORT:-29500}\"";
  text += " \\\n  " + draft.entry + " \\\n ";
  for (const FlagGroup& group : draft.groups) text += fmt::format(" \"${{{}[@]}}\"", group.name);
  return text + " \"$@\"" + (draft.last_word.empty() ? "" : " " + draft.last_word) + "\n";
}

}  // namespace

void check_exportable(const Job& job, Framework framework) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(fmt::format("cannot export to {}: {}", name_of(framework), why));
  };
  const bool on_trainer = framework >= Framework::kTrl && job.stack.runtime.transformers_modules;
  if (job.stack.framework != name_of(framework) && !on_trainer) {
    refuse(fmt::format(
        "the plan is for the stack {}, whose rules and speed are others; --stack {} plans it anew",
        job.stack.name, stack_of(framework)));
  }
  if (job.forward_only) refuse("a forward_only job does not train");
  if (!on_trainer) {
    if (job.options.lora) {
      refuse(job.stack.runtime.transformers_modules
                 ? "the exported trainer has no adapters; --to trl has, and runs on DeepSpeed too"
                 : "the export has no adapters; --to trl and --to axolotl have, on --stack hf-trainer");
    }
    if (job.data.images_per_sample > 0) refuse("the export trains the language model alone, without images");
    if (framework != Framework::kMegatron) {
      if (!job.model.palette.empty() || job.model.residual_streams > 1)
        refuse(
            fmt::format("the export cannot build the layers of {}; --to trl loads any model of Transformers",
                        job.model.name));
      if (job.options.optimizer != Optimizer::kAdam)
        refuse(fmt::format("the export has no optimizer {}", name_of(job.options.optimizer)));
      if (job.options.liger || job.options.compile != job.stack.defaults.options.compile)
        refuse("the export has only the stack's usual kernels");
    }
    if (job.options.weights || job.options.master_weights)
      refuse("the export keeps weights and master weights as the stack does");
  }
  if (const auto why = kExporters[framework].why_not(job)) refuse(*why);
}

ExportedScript export_script(const Job& job, const Estimate& estimate, Framework framework, bool slurm) {
  check_exportable(job, framework);
  Draft draft = kExporters[framework].draft(job, estimate.layout);
  draft.environment.emplace_back("PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
  if (job.precision == Precision::kTf32) draft.environment.emplace_back("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE=1");
  if (job.precision == Precision::kFp32) draft.environment.emplace_back("NVIDIA_TF32_OVERRIDE=0");
  int per_node = std::min(job.gpus, job.cluster.gpus_per_node);
  const int kept_together =
      estimate.layout.tp <= per_node ? estimate.layout.tp : 1;  // a TP group stays on its node
  while (job.gpus % per_node != 0 || per_node % kept_together != 0) --per_node;
  const int nodes = job.gpus / per_node;
  if (nodes > 1 && per_node < job.cluster.gpus_per_node) {
    draft.caveats.push_back(
        fmt::format("{} GPUs do not fill whole nodes: this uses {} on each of {}, where the prediction fills "
                    "nodes in turn.",
                    job.gpus, per_node, nodes));
  }
  if (estimate.memory.verdict == Verdict::kOom) {
    draft.caveats.push_back(fmt::format("This layout is predicted to run out of memory: it needs {} of {}.",
                                        format_bytes(estimate.memory.needed()),
                                        format_bytes(estimate.memory.capacity)));
  }
  const std::string recorded = records(job, estimate.layout, framework, draft);

  std::string text = "#!/bin/bash\n" + (slurm ? slurm_lines(job, nodes, per_node) : "");
  text += header(job, estimate, framework, draft.caveats);
  text += "#\n# What the flags cannot say, for `plan diagnose`:\n" + recorded + "set -euo pipefail\n";
  if (!draft.environment.empty()) text += "\n";
  for (const std::string& variable : draft.environment) text += "export " + variable + "\n";
  if (!draft.config_name.empty()) text += config_file(draft);
  for (const std::string& line : draft.setup) text += line + "\n";
  for (const FlagGroup& group : draft.groups) text += flag_array(group);
  return {text + launcher(draft, nodes, per_node, slurm), draft.caveats};
}

}  // namespace meshplan
