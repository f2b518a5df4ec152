#include "facts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "meshplan/layout/placement.hpp"
#include "ops/state.hpp"
#include "transformers_type.hpp"

namespace meshplan {
namespace {

const std::vector<std::string_view> kYesOrNo{"true", "false"};

std::string said(bool value) { return value ? "true" : "false"; }
std::string said(int value) { return std::to_string(value); }

template <class Enum>
std::string said(Enum value) {
  return std::string(name_of(value));
}

template <class Enum>
std::vector<std::string_view> choices_of() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

// A token dispatcher talks among EP and ETP ranks together.
int expert_ranks_per_domain(const Job& job, const Layout& l) {
  return ranks_per_domain(job.cluster, {l.ep * l.etp, 1, job.gpus});
}

}  // namespace

std::span<const RuleFact> facts() {
  using J = const Job&;
  using L = const Layout&;
  static const std::vector<RuleFact> kFacts{
      {"attention_sinks", [](J job, L) { return said(job.model.attention_sinks); }, kYesOrNo},
      {"learned_positions", [](J job, L) { return said(job.model.position == Position::kLearned); },
       kYesOrNo},
      {"dropout", [](J job, L) { return said(job.options.dropout > 0); }, kYesOrNo},
      {"fp8_param_gather", [](J job, L) { return said(job.options.fp8_param_gather); }, kYesOrNo},
      {"release", [](J job, L) { return job.stack.release; }},
      {"compressed_attention", [](J job, L) { return said(job.model.has_mixer("compressed_attention")); },
       kYesOrNo},
      {"recurrent_layers",
       [](J job, L) { return said(job.model.has_mixer("mamba2") || job.model.has_mixer("gated_delta_net")); },
       kYesOrNo},
      {"transformers_type", [](J job, L) { return std::string(transformers_type(job.model)); }},
      {"attention", [](J job, L) { return said(job.options.attention); }, choices_of<AttentionKernel>()},
      {"optimizer", [](J job, L) { return said(job.options.optimizer); }, choices_of<Optimizer>()},
      {"packing", [](J job, L) { return said(job.data.packing); }, choices_of<Packing>()},
      {"loss", [](J job, L) { return said(job.options.loss); }, choices_of<Loss>()},
      {"grad_precision", [](J job, L) { return said(job.options.grad_precision); }, choices_of<Precision>()},
      {"optimizer_precision", [](J job, L) { return said(job.options.optimizer_precision); },
       choices_of<Precision>()},
      {"ep_below_tp", [](J job, L l) { return said(job.model.has_experts() && l.ep < l.tp); }, kYesOrNo,
       true},
      {"whole_attention_blocks",
       [](J job, L l) { return said(std::int64_t{job.seq_len} * l.micro_batch / l.cp % 256 == 0); }, kYesOrNo,
       true},
      {"lora", [](J job, L) { return said(job.options.lora.has_value()); }, kYesOrNo},
      {"liger", [](J job, L) { return said(job.options.liger); }, kYesOrNo},
      {"weights", [](J job, L) { return said(ops::weight_format(job)); }, choices_of<WeightFormat>()},
      {"architecture", [](J job, L) { return job.cluster.gpu.architecture; }},
      {"node_link", [](J job, L) { return said(job.cluster.tiers.front().kind); }, choices_of<LinkKind>()},
      {"nvlink_across_nodes",
       [](J job, L) { return said(job.cluster.tiers.front().size > job.cluster.gpus_per_node); }, kYesOrNo},
      {"network", [](J job, L) { return job.cluster.tiers.back().link_name; }},
      {"expert_ranks", [](J, L l) { return said(l.ep * l.etp); }, {}, true},
      {"expert_ranks_per_domain", [](J job, L l) { return said(expert_ranks_per_domain(job, l)); }, {}, true},
      {"experts_cross_network",
       [](J job, L l) { return said(expert_ranks_per_domain(job, l) < l.ep * l.etp); }, kYesOrNo, true},
  };
  return kFacts;
}

bool holds(const Condition& condition, const Job& job, const Layout& layout) {
  return std::ranges::count(condition.values, facts()[condition.fact].value(job, layout)) > 0;
}

std::string spelling_of(const Condition& condition) {
  const std::string_view name = facts()[condition.fact].name;
  if (condition.values == std::vector<std::string>{"true"}) return std::string(name);
  return fmt::format("{} {}", name, fmt::join(condition.values, "/"));
}

std::string spelling_of(const Condition& condition, const Job& job, const Layout& layout) {
  return spelling_of({condition.fact, {facts()[condition.fact].value(job, layout)}});
}

}  // namespace meshplan
