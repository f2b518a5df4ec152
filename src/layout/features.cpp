#include "features.hpp"

#include <algorithm>
#include <vector>

#include "meshplan/layout/placement.hpp"

namespace meshplan {
namespace {

using FeatureJob = const Job&;
using FeatureLayout = const Layout&;

// One feature for each value of a setting from `first` on.
template <class Enum, class Holds>
void add_each(std::vector<Feature>& list, const std::string& key, Enum first, bool chosen, Holds holds) {
  for (const Enum value : all_of<Enum>()) {
    if (value < first) continue;
    const std::string name = key + " " + std::string(name_of(value));
    list.push_back(
        {name, name, chosen, [=](FeatureJob job, FeatureLayout l) { return holds(job, l, value); }});
  }
}

// Version 1 of the format took these for granted.
std::vector<Feature> ordinary_list() {
  using J = FeatureJob;
  using L = FeatureLayout;
  std::vector<Feature> list{
      {"tp", "TP", true, [](J, L l) { return l.tp > 1; }},
      {"tp across nodes", "TP beyond the NVLink domain", true,
       [](J job, L l) { return l.tp > 1 && ranks_per_domain(job.cluster, tp_group(l)) < l.tp; }},
      {"tp_overlap", "TP overlap", true, [](J, L l) { return l.tp_overlap; }},
      {"pp", "a pipeline", true, [](J, L l) { return l.pp > 1; }},
      {"vpp", "an interleaved pipeline", true, [](J, L l) { return l.pp > 1 && l.vpp > 1; }},
      {"ep", "EP", true, [](J, L l) { return l.ep > 1; }},
      {"etp", "experts split by TP", true, [](J, L l) { return l.etp > 1; }},
      {"ep_overlap", "EP overlap", true, [](J, L l) { return l.ep_overlap; }},
      {"deepep", "DeepEP", true, [](J, L l) { return l.dispatcher == Dispatcher::kDeepEp; }},
  };
  add_each(list, "cp_comm", CpComm::kRing, true, [](J, L l, CpComm v) { return l.cp > 1 && l.cp_comm == v; });
  add_each(list, "sharding", Sharding::kZero1, true,
           [](J, L l, Sharding v) { return l.sharding == v && l.dp * l.cp > 1; });
  return list;
}

std::vector<Feature> feature_list() {
  using J = FeatureJob;
  using L = FeatureLayout;
  std::vector<Feature> list = ordinary_list();
  const std::vector<Feature> rarer{
      {"schedule gpipe", "schedule gpipe", true,
       [](J, L l) { return l.pp > 1 && l.schedule == Schedule::kGpipe; }},
      {"fsdp in a pipeline", "ZeRO 2 or 3 inside a pipeline", true,
       [](J, L l) { return l.pp > 1 && l.sharding >= Sharding::kZero2; }},
      {"hybrid sharding", "hybrid sharding", true,
       [](J, L l) { return l.sharding != Sharding::kNone && l.shard_group < l.dp * l.cp; }},
      {"forward_only", "forward passes alone", false, [](J job, L) { return job.forward_only; }},
      {"unbalanced routing", "unbalanced routing", false,
       [](J job, L) {
         return job.model.has_experts() && (job.expert_imbalance > 1 || job.routing == Routing::kNatural);
       }},
      {"lora", "LoRA", false, [](J job, L) { return job.options.lora.has_value(); }},
      {"fused_experts", "fused experts", false, [](J job, L) { return job.fused_experts; }},
      {"palette", "layers of several kinds", false, [](J job, L) { return !job.model.palette.empty(); }},
      {"images", "images", false, [](J job, L) { return job.data.images_per_sample > 0; }},
      {"packing", "documents shorter than the sequence", false,
       [](J job, L) { return job.data.packing != Packing::kNone; }},
  };
  list.insert(list.end(), rarer.begin(), rarer.end());
  add_each(list, "schedule", Schedule::kZeroBubble, true,
           [](J, L l, Schedule v) { return l.pp > 1 && l.schedule == v; });
  add_each(list, "offload", Offload::kOptimizer, true, [](J, L l, Offload v) { return l.offload == v; });
  add_each(list, "optimizer", Optimizer::kAdam8Bit, false,
           [](J job, L, Optimizer v) { return job.options.optimizer == v; });
  return list;
}

}  // namespace

std::span<const Feature> features() {
  static const std::vector<Feature> kList = feature_list();
  return kList;
}

std::uint64_t features_of(const Job& job, const Layout& layout) {
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < features().size(); ++i)
    mask |= features()[i].holds(job, layout) ? std::uint64_t{1} << i : 0;
  return mask;
}

std::uint64_t ordinary_features() {
  static const std::uint64_t kMask = (std::uint64_t{1} << ordinary_list().size()) - 1;
  return kMask;
}

}  // namespace meshplan
