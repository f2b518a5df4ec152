// Reads a layout's traits and holds them against the rules of the job's stack.
#include <algorithm>
#include <utility>

#include "facts.hpp"
#include "layout/search_rules.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "refusal.hpp"

namespace meshplan {
namespace {

struct ChunkSizes {
  int least = 0;
  int most = 0;
};

int fewest_kv_heads(const Model& model) {
  return model.fewest_kv_heads > 0 ? model.fewest_kv_heads : model.kv_heads;
}

// With no split yet, those of the most even one.
ChunkSizes chunk_sizes(const Job& job, const Layout& l) {
  if (l.stage_layers.empty()) return {job.model.layers / l.chunks(), ceil_div(job.model.layers, l.chunks())};
  const auto [least, most] = std::ranges::minmax(l.stage_layers);
  return {least, most};
}

// Transformer Engine's kernels need each side of a quantised GEMM to be a multiple of this.
int quantised_alignment(Precision precision) {
  return precision == Precision::kMxfp8 || precision == Precision::kNvfp4 ? 32 : 16;
}

// The first side of one GPU's linear layers that is not aligned, or 0.
std::int64_t unaligned_side(const Job& job, const Layout& l) {
  if (!is_quantised(job.precision)) return 0;
  const Model& model = job.model;
  const std::int64_t tokens = std::int64_t{job.seq_len} / l.cp * l.micro_batch;
  const bool all_experts = model.has_experts() && model.dense_layers == 0 && model.moe_every == 1;
  const std::int64_t mask = quantised_alignment(job.precision) - 1;
  for (const std::int64_t side : std::initializer_list<std::int64_t>{
           tokens, model.hidden, std::int64_t{model.heads} / l.tp * model.v_head_dim,
           all_experts ? 0 : model.ffn / l.tp, model.expert_ffn / l.etp, model.shared_expert_ffn / l.tp}) {
    if ((side & mask) != 0) return side;
  }
  return 0;
}

Traits traits_of_job(const Job& job) {
  const Model& model = job.model;
  return trait(job.precision) | trait(Trait::kExperts, model.has_experts()) |
         trait(Trait::kExpertBiases, model.has_experts() && model.mlp_bias) |
         trait(Trait::kTiedEmbeddings, model.tied_embeddings) | trait(Trait::kMla, model.has_mla()) |
         trait(Trait::kSlidingWindow, model.sliding_window > 0) | trait(Trait::kMtp, model.mtp_layers > 0) |
         trait(Trait::kHalfMoments, job.options.optimizer_precision != Precision::kFp32) |
         trait(Trait::kSeveralMtpLayers, model.mtp_layers > 1) |
         trait(Trait::kUnfusedAttention, job.options.attention == AttentionKernel::kUnfused) |
         trait(Trait::kLongerPositions, model.position == Position::kLearned && model.max_positions > 0 &&
                                            job.seq_len > model.max_positions);
}

Traits traits_of_choices(const Job& job, const Layout& l) {
  return trait(Trait::kTp, l.tp > 1) | trait(Trait::kPp, l.pp > 1) | trait(Trait::kVpp, l.vpp > 1) |
         trait(Trait::kCp, l.cp > 1) | trait(Trait::kEp, l.ep > 1) | trait(Trait::kEtp, l.etp > 1) |
         trait(Trait::kSequenceParallel, l.sequence_parallel && l.tp > 1) |
         trait(Trait::kTpOverlap, l.tp_overlap && l.tp > 1) | trait(Trait::kDpOverlap, l.dp_overlap) |
         trait(Trait::kEpOverlap, l.ep_overlap) | trait(Trait::kCudaGraphs, l.cuda_graphs) |
         trait(l.schedule, l.pp > 1) | trait(l.sharding) | trait(l.recompute) | trait(l.offload) |
         trait(l.dispatcher, job.model.has_experts()) | trait(l.cp_comm, l.cp > 1);
}

Traits traits_of_shape(const Job& job, const Layout& l, ChunkSizes sizes) {
  const Model& model = job.model;
  const bool hybrid = l.sharding != Sharding::kNone && l.shard_group < l.dp * l.cp;
  const int kv_heads = fewest_kv_heads(model);
  const bool a2a = l.cp > 1 && l.cp_comm == CpComm::kAllToAll;
  return trait(Trait::kHybridSharding, hybrid) |
         trait(Trait::kShardGroupInsideCp, hybrid && l.shard_group % l.cp != 0) |
         trait(Trait::kPartialRecompute, l.recompute_layers > 0 && l.recompute_layers < sizes.most) |
         trait(Trait::kShortPipeline, micro_batches(job, l) < l.pp) |
         trait(Trait::kReplicatedKvHeads, l.tp > kv_heads) |
         trait(Trait::kReplicatedCpKvHeads, a2a && l.tp * l.cp > kv_heads) |
         trait(Trait::kUnevenFfn, model.ffn % l.tp != 0) |
         trait(Trait::kUnalignedFp8, unaligned_side(job, l) != 0);
}

// What the stack does in place of a trait that it lacks, with this layout's numbers.
std::string explain_lack(const Job& job, const Layout& l, Traits lacked) {
  const Model& model = job.model;
  switch (lacked) {
    case trait(Trait::kHybridSharding):
      return fmt::format("shards over all of dp x cp = {}, not over shard_group {}", l.dp * l.cp,
                         l.shard_group);
    case trait(Trait::kShardGroupInsideCp):
      return fmt::format("needs shard_group {} to be a multiple of cp {}", l.shard_group, l.cp);
    case trait(Trait::kPartialRecompute):
      return fmt::format("recomputes every layer or none, not recompute_layers {}", l.recompute_layers);
    case trait(Trait::kShortPipeline):
      return fmt::format("needs at least pp {} micro-batches a step, not {}", l.pp, micro_batches(job, l));
    case trait(Trait::kReplicatedKvHeads):
      return fmt::format("needs tp {} to divide the {} KV heads", l.tp, fewest_kv_heads(model));
    case trait(Trait::kReplicatedCpKvHeads):
      return fmt::format("needs tp {} x cp {} to divide the {} KV heads with cp_comm a2a", l.tp, l.cp,
                         fewest_kv_heads(model));
    case trait(Trait::kUnevenFfn):
      return fmt::format("needs tp {} to divide the FFN width of {}", l.tp, model.ffn);
    case trait(Trait::kUnalignedFp8):
      return fmt::format("needs each side of a GPU's {} GEMMs to be a multiple of {}, and one is {}",
                         name_of(job.precision), quantised_alignment(job.precision), unaligned_side(job, l));
    case trait(Trait::kLongerPositions):
      return fmt::format("cannot run seq_len {} on the {} learned positions of {}", job.seq_len,
                         model.max_positions, model.name);
    default:
      return fmt::format("has no {}{}", describe(lacked, ""), lacked <= trait(Trait::kEtp) ? " above 1" : "");
  }
}

// The traits with this layout's numbers: "pp 4 and ep_overlap".
std::string spell(const Job& job, const Layout& l, Traits traits, const std::string& separator) {
  const std::pair<Trait, std::string> numbered[] = {
      {Trait::kTp, fmt::format("tp {}", l.tp)},
      {Trait::kPp, fmt::format("pp {}", l.pp)},
      {Trait::kVpp, fmt::format("vpp {}", l.vpp)},
      {Trait::kCp, fmt::format("cp {}", l.cp)},
      {Trait::kEp, fmt::format("ep {}", l.ep)},
      {Trait::kEtp, fmt::format("etp {}", l.etp)},
      {Trait::kPartialRecompute, fmt::format("recompute_layers {}", l.recompute_layers)},
      {Trait::kShortPipeline, fmt::format("only {} micro-batches for pp {}", micro_batches(job, l), l.pp)},
      {Trait::kSlidingWindow, fmt::format("a sliding window of {}", job.model.sliding_window)},
      {Trait::kMtp, "multi-token prediction"},
      {Trait::kTiedEmbeddings, "tied embeddings"},
      {Trait::kExpertBiases, "experts that have biases"},
      {Trait::kUnfusedAttention, "attention unfused"},
      {Trait::kHalfMoments, fmt::format("optimizer_precision {}", name_of(job.options.optimizer_precision))}};
  std::string text;
  for (const auto& [one, words] : numbered) {
    if ((traits & trait(one)) != 0) text += (text.empty() ? "" : separator) + words;
    traits &= ~trait(one);
  }
  return text + (text.empty() || traits == 0 ? "" : separator) + describe(traits, separator);
}

bool split_is_expressible(const Job& job, const Layout& l, ChunkSizes sizes, std::string* why) {
  const StageSplit rule = job.stack.rules.stage_split;
  const bool fine =
      rule == StageSplit::kAny ||
      (sizes.least > 0 && (rule == StageSplit::kNonEmpty ||
                           sizes.most - sizes.least <= (rule == StageSplit::kBalanced ? 1 : 0)));
  return fine ||
         refuse(why, "{} needs {} stages, but {} layers in pp {} x vpp {} chunks have {} to {} each",
                job.stack.name, name_of(rule), job.model.layers, l.pp, l.vpp, sizes.least, sizes.most);
}

Traits traits_of(const Job& job, const Layout& layout, ChunkSizes sizes) {
  return traits_of_job(job) | traits_of_choices(job, layout) | traits_of_shape(job, layout, sizes);
}

// Holds one combination against one layout.
class RuleCheck {
 public:
  RuleCheck(const Job& job, const Layout& layout, Traits traits, const Combination& rule)
      : job_(job), layout_(layout), traits_(traits), rule_(rule) {}

  [[nodiscard]] bool applies() const {
    return (traits_ & rule_.when) == rule_.when &&
           count_held(rule_.when_facts) == std::ssize(rule_.when_facts);
  }
  [[nodiscard]] bool lacks_a_need() const {
    return (rule_.needs != 0 || !rule_.needs_facts.empty()) && (traits_ & rule_.needs) == 0 &&
           count_held(rule_.needs_facts) == 0;
  }
  [[nodiscard]] bool has_an_excluded() const {
    return (traits_ & rule_.excludes) != 0 || count_held(rule_.excludes_facts) > 0;
  }

  [[nodiscard]] std::string refusal() const {
    const std::string& stack = job_.stack.name;
    const std::string because = rule_.because.empty() ? "" : ": " + rule_.because;
    if (lacks_a_need()) {
      const std::string when = as_held(rule_.when, rule_.when_facts, " with ");
      std::string needs = describe(rule_.needs, " or ");
      if (rule_.needs != 0 && rule_.needs < trait(Trait::kSequenceParallel)) needs += " above 1";
      for (const Condition& need : rule_.needs_facts) {
        needs += fmt::format("{}{}, not {}", needs.empty() ? "" : " or ", spelling_of(need),
                             facts()[need.fact].value(job_, layout_));
      }
      return fmt::format("on {}, {} needs {}{}", stack, when.empty() ? "a job" : when, needs, because);
    }
    const std::string when = as_held(rule_.when, rule_.when_facts, " and ");
    const std::string excluded = as_held(rule_.excludes, rule_.excludes_facts, " or ");
    if (when.empty()) return fmt::format("{} cannot run with {}{}", stack, excluded, because);
    return fmt::format("{} cannot combine {} with {}{}", stack, when, excluded, because);
  }

 private:
  [[nodiscard]] std::ptrdiff_t count_held(const std::vector<Condition>& conditions) const {
    return std::ranges::count_if(conditions, [&](const Condition& one) { return holds(one, job_, layout_); });
  }

  // Those of the traits and conditions that hold, with this job's values.
  [[nodiscard]] std::string as_held(Traits traits, const std::vector<Condition>& conditions,
                                    const std::string& separator) const {
    std::string text = spell(job_, layout_, traits & traits_, separator);
    for (const Condition& one : conditions) {
      if (holds(one, job_, layout_))
        text += (text.empty() ? "" : separator) + spelling_of(one, job_, layout_);
    }
    return text;
  }

  const Job& job_;
  const Layout& layout_;
  Traits traits_;
  const Combination& rule_;
};

}  // namespace

bool stack_accepts(const Job& job, const Layout& layout, std::string* why) {
  const Stack& stack = job.stack;
  const ChunkSizes sizes = chunk_sizes(job, layout);
  const Traits traits = traits_of(job, layout, sizes);
  if (const Traits lacked = traits & stack.rules.lacks; lacked != 0) {
    const Traits first = lacked & (~lacked + 1);
    return why != nullptr && refuse(why, "{} {}", stack.name, explain_lack(job, layout, first));
  }
  for (const Combination& rule : stack.rules.combinations) {
    if ((traits & rule.when) != rule.when) continue;
    const RuleCheck check(job, layout, traits, rule);
    if (check.applies() && (check.lacks_a_need() || check.has_an_excluded()))
      return why != nullptr && refuse(why, "{}", check.refusal());
  }
  return split_is_expressible(job, layout, sizes, why);
}

StackRules rules_for(const Job& job) {
  constexpr Traits kOfTheJob = ~(~Traits{0} << kCountOf<Trait>)&~(trait(Trait::kLongerPositions) - 1);
  Traits absent = kOfTheJob;
  for (const Precision precision : all_of<Precision>()) absent |= trait(precision);
  absent &= ~traits_of_job(job);
  const auto is_settled = [&](bool as) {
    return [&job, as](const Condition& one) {
      return !facts()[one.fact].reads_layout && holds(one, job, {}) == as;
    };
  };
  StackRules rules = job.stack.rules;
  for (Combination& rule : rules.combinations) {
    std::erase_if(rule.when_facts, is_settled(true));
    std::erase_if(rule.excludes_facts, is_settled(false));
    rule.excludes &= ~absent;
    if (std::ranges::none_of(rule.needs_facts, is_settled(true))) continue;
    rule.needs = 0;
    rule.needs_facts.clear();
  }
  std::erase_if(rules.combinations, [&](const Combination& rule) {
    const bool acts = (rule.needs | rule.excludes | rule.ignores) != 0 || !rule.needs_facts.empty() ||
                      !rule.excludes_facts.empty();
    return !acts || (rule.when & absent) != 0 || std::ranges::any_of(rule.when_facts, is_settled(false));
  });
  return rules;
}

// Layouts come here before they are known to be valid, so the traits of their shape are not read.
Traits ignored_switches(const Job& job, const Layout& layout) {
  Traits ignored = 0;
  for (const Combination& rule : job.stack.rules.combinations) {
    if (rule.ignores != 0 &&
        RuleCheck(job, layout, traits_of_job(job) | traits_of_choices(job, layout), rule).applies())
      ignored |= rule.ignores;
  }
  return ignored;
}

}  // namespace meshplan
