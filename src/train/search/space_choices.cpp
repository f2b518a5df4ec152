// The values that each dimension takes when it is not pinned. docs/search.md lists them for users.
#include <algorithm>
#include <utility>

#include "layout/search_rules.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "space.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan {
namespace {

// The usual reach.
constexpr int kMostTensorRanks = 16;  // or a whole NVLink domain, if that is more
constexpr int kFewestTokensPerContextRank = 512;
constexpr int kMostStages = 128;

constexpr int kMostTokensPerMicroBatch = 64 * 1024;
constexpr int kMostChunksPerRank = 32;
constexpr int kChunksAlwaysTried = 4;
constexpr int kShardGroupStep = 8;

template <class T>
std::vector<T> sorted_once(std::vector<T> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

template <class Keep>
std::vector<int> pinned_or_kept(const std::vector<int>& pinned, std::vector<int> free, const Keep& keep) {
  if (!pinned.empty()) return sorted_once(pinned);
  std::erase_if(free, [&](int value) { return value > 1 && !keep(value); });
  return free;
}

Job under(StackRules rules, Job job) {
  job.stack.rules = std::move(rules);
  return job;
}

int most_chunks(const Model& model) { return model.layers + model.mtp_layers + 2; }

}  // namespace

template <class Enum>
std::vector<Enum> Space::pinned_or_offered(const std::vector<Enum>& pinned) const {
  if (!pinned.empty()) return sorted_once(pinned);
  std::vector<Enum> values;
  for (const Enum value : all_of<Enum>()) {
    if (offers(value)) values.push_back(value);
  }
  return values;
}
template std::vector<CpComm> Space::pinned_or_offered(const std::vector<CpComm>&) const;
template std::vector<Dispatcher> Space::pinned_or_offered(const std::vector<Dispatcher>&) const;

Space::Space(const Job& job, LayoutPins pins, bool any_stack, Reach reach)
    : job_(&job),
      pins_(std::move(pins)),
      any_stack_(any_stack),
      reach_(reach),
      strict_(under(any_stack ? rules_for(job) : after_experts(rules_for(job)), job)),
      sharded_(under(sharded_rules(strict_.stack.rules), job)),
      staged_(under(early_rules(strict_.stack.rules), job)),
      lenient_(under(early_rules(rules_for(job)), job)),
      gpu_divisors_(divisors(job.gpus)),
      shardings_(pinned_or_offered(pins_.sharding)),
      savings_(list_savings()) {
  expert_degrees_ = pinned_or_kept(pins_.ep, gpu_divisors_, [&](int ep) {
    return job.model.has_experts() && job.model.experts % ep == 0 && offers(Trait::kEp);
  });
  for (const int pp : pipeline_degrees()) {
    // Without a pipeline every schedule runs alike, but for the memory that GPipe wastes.
    const bool plain = pp == 1 && pins_.schedule.empty();
    std::vector<Pipelining> choices;
    for (const Schedule schedule :
         plain ? std::vector{Schedule::kOneFOneB} : pinned_or_offered(pins_.schedule)) {
      if (pp % schedule_kind(schedule).streams != 0) continue;
      for (const int vpp : chunks_per_rank(pp)) {
        if ((vpp > 1) == schedule_kind(schedule).interleaves) choices.push_back({schedule, vpp});
      }
    }
    if (!choices.empty()) pipelinings_[pp] = std::move(choices);
  }
}

bool Space::leaves_degrees_out() const {
  const Space all(*job_, pins_, any_stack_, Reach::kAll);
  return tensor_degrees() != all.tensor_degrees() || context_degrees() != all.context_degrees() ||
         pipeline_degrees() != all.pipeline_degrees();
}

std::vector<int> Space::tensor_degrees() const {
  const int most = std::max(kMostTensorRanks, job_->cluster.tiers.front().size);
  return pinned_or_kept(pins_.tp, gpu_divisors_, [&](int tp) {
    return offers(Trait::kTp) && job_->model.heads % tp == 0 && (tp <= most || reach_ == Reach::kAll);
  });
}

std::vector<int> Space::context_degrees() const {
  return pinned_or_kept(pins_.cp, gpu_divisors_, [&](int cp) {
    return offers(Trait::kCp) && job_->seq_len % (2 * cp) == 0 &&
           (job_->seq_len / cp >= kFewestTokensPerContextRank || reach_ == Reach::kAll);
  });
}

std::vector<int> Space::micro_batch_sizes() const {
  return pinned_or_kept(pins_.micro_batch, divisors(job_->global_batch),
                        [&](int size) { return size <= kMostTokensPerMicroBatch / job_->seq_len; });
}

std::vector<int> Space::pipeline_degrees() const {
  if (const auto counts = static_cast<int>(pins_.stage_layers.size()); counts > 0 && pins_.pp.empty()) {
    std::vector<int> degrees{counts};
    for (const int vpp : pins_.vpp) {
      if (counts % vpp == 0) degrees.push_back(counts / vpp);
    }
    return sorted_once(degrees);
  }
  return pinned_or_kept(pins_.pp, gpu_divisors_, [&](int pp) {
    return offers(Trait::kPp) && pp <= most_chunks(job_->model) &&
           (pp <= kMostStages || reach_ == Reach::kAll);
  });
}

// Beyond the first few, a count is tried only if it makes the largest chunk smaller than the count before it
// does, with or without the embedding and the loss counted as layers.
std::vector<int> Space::chunks_per_rank(int pp) const {
  const Model& model = job_->model;
  const auto given = static_cast<int>(pins_.stage_layers.size());
  const auto shrinks = [&](int layers, int vpp) {
    return ceil_div(layers, pp * vpp) < ceil_div(layers, pp * (vpp - 1));
  };

  std::vector<int> counts = sorted_once(pins_.vpp);
  if (counts.empty() && given > pp) counts = {given / pp};
  if (counts.empty()) {
    for (int vpp = 1; vpp <= (offers(Trait::kVpp) && pp <= most_chunks(model) ? kMostChunksPerRank : 1);
         ++vpp) {
      if (vpp <= kChunksAlwaysTried || shrinks(model.layers, vpp) || shrinks(most_chunks(model), vpp))
        counts.push_back(vpp);
    }
  }
  std::erase_if(counts, [&](std::int64_t vpp) {
    return pp * vpp > most_chunks(model) || (pp == 1 && vpp > 1) ||
           (given > 0 && given != pp && given != pp * vpp);
  });
  return counts;
}

// The whole group; the largest inside a domain of each tier; and inside each power of eight of GPUs.
std::vector<int> Space::shard_groups(const Layout& stages) const {
  if (!pins_.shard_group.empty()) return sorted_once(pins_.shard_group);
  const int whole = stages.dp * stages.cp;
  std::vector<int> groups{whole};
  if (!offers(Trait::kHybridSharding)) return groups;

  const auto add_largest_up_to = [&](int most) {
    const auto end = std::make_reverse_iterator(std::ranges::upper_bound(gpu_divisors_, most));
    const auto largest = std::find_if(end, gpu_divisors_.rend(), [&](int size) { return whole % size == 0; });
    if (largest != gpu_divisors_.rend() && *largest > 1) groups.push_back(*largest);
  };
  for (const Tier& tier : job_->cluster.tiers) add_largest_up_to(tier.size / stages.tp);
  for (int gpus = kShardGroupStep; gpus / stages.tp < whole; gpus *= kShardGroupStep)
    add_largest_up_to(gpus / stages.tp);
  return sorted_once(std::move(groups));
}

std::vector<MemorySaving> Space::list_savings() const {
  const std::vector<int>& layers = pins_.recompute_layers;
  const bool some_layers = layers.empty() || std::ranges::max(layers) > 0;
  const bool no_layers = layers.empty() || std::ranges::min(layers) == 0;
  const auto can_help = [&](Recompute kind) {
    if (kind == Recompute::kNone) return no_layers;
    if (!pins_.recompute.empty()) return some_layers;
    return some_layers && !job_->forward_only && (kind != Recompute::kMoe || job_->model.has_experts());
  };
  std::vector<MemorySaving> savings;
  for (const Offload offload : pinned_or_offered(pins_.offload)) {
    for (const Recompute kind : pinned_or_offered(pins_.recompute)) {
      // Activations that go to the host leave recomputation nothing to save.
      const bool redundant = offload == Offload::kActivations && kind != Recompute::kNone;
      const bool asked_for = !pins_.offload.empty() && (!pins_.recompute.empty() || !layers.empty());
      if (can_help(kind) && (!redundant || asked_for)) savings.push_back({offload, kind});
    }
  }
  return savings;
}

}  // namespace meshplan
