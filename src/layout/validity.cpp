// The rules that hold on any stack. Those of the job's own stack are in stack_validity.cpp.
#include "meshplan/layout/validity.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "ops/sublayer.hpp"
#include "refusal.hpp"
#include "search_rules.hpp"
#include "train/schedules/kinds.hpp"

namespace meshplan {
namespace {

bool grid_holds(const Job& job, const Layout& l, std::string* why) {
  if (std::min({l.tp, l.pp, l.vpp, l.cp, l.ep, l.etp, l.micro_batch}) < 1) {
    return refuse(why, "tp, pp, vpp, cp, ep, etp and micro_batch must each be at least 1");
  }
  const double replica = static_cast<double>(l.tp) * l.pp * l.cp;  // in floating point: it cannot overflow
  if (replica * l.dp != job.gpus || l.dp < 1) {
    if (replica > job.gpus || job.gpus % static_cast<int>(replica) != 0) {
      return refuse(why, "tp {} x pp {} x cp {} = {:.0f} does not divide the {} GPUs", l.tp, l.pp, l.cp,
                    replica, job.gpus);
    }
    return refuse(why, "tp {} x pp {} x cp {} x dp {} = {:.0f}, not the {} GPUs of the job", l.tp, l.pp, l.cp,
                  l.dp, replica * l.dp, job.gpus);
  }
  const std::int64_t round = std::int64_t{l.dp} * l.micro_batch;
  if (round > job.global_batch || job.global_batch % static_cast<int>(round) != 0) {
    return refuse(why, "dp {} x micro_batch {} = {} does not divide the global_batch of {} sequences", l.dp,
                  l.micro_batch, round, job.global_batch);
  }
  if (l.sharding != Sharding::kNone && (l.shard_group < 1 || l.dp * l.cp % l.shard_group != 0)) {
    return refuse(why, "shard_group {} does not divide dp {} x cp {} = {}", l.shard_group, l.dp, l.cp,
                  l.dp * l.cp);
  }
  if (!job.cluster.gpu.supports(job.precision)) {
    return refuse(why, "the {} GPU has no {}", job.cluster.gpu.name, name_of(job.precision));
  }
  return true;
}

bool sequence_splits(const Job& job, const Layout& l, std::string* why) {
  if (l.cp > 1 && job.seq_len % (2 * l.cp) != 0) {
    return refuse(why, "cp {} cuts a sequence into {} pieces, which does not divide seq_len {}", l.cp,
                  2 * l.cp, job.seq_len);
  }
  if (l.sequence_parallel && job.seq_len / l.cp % l.tp != 0) {
    return refuse(why, "sequence_parallel needs tp {} to divide seq_len {} / cp {}", l.tp, job.seq_len, l.cp);
  }
  return true;
}

bool needs_no_experts(const Job& job, const Layout& l, std::string* why) {
  const auto dense = [&](std::string_view setting) {
    return refuse(why, "{} needs a model with experts, and {} has none", setting, job.model.name);
  };
  if (l.ep > 1) return dense("ep above 1");
  if (l.etp > 1) return dense("etp above 1");
  if (l.ep_overlap) return dense("ep_overlap");
  if (l.dispatcher == Dispatcher::kDeepEp) return dense("dispatcher deepep");
  if (l.recompute == Recompute::kMoe) return dense("recompute moe");
  return true;
}

bool experts_split(const Job& job, const Layout& l, std::string* why) {
  if (!job.model.has_experts()) return needs_no_experts(job, l, why);
  if (l.dispatcher == Dispatcher::kDeepEp && !job.cluster.gpu.supports(Precision::kBf16)) {
    return refuse(why, "dispatcher deepep needs a GPU with BF16, and the {} has none", job.cluster.gpu.name);
  }
  const std::int64_t group = std::int64_t{l.ep} * l.etp;
  const int stage = job.gpus / l.pp;
  if (stage % group != 0) {
    return refuse(why, "ep {} x etp {} = {} does not divide the {} GPUs of a pipeline stage", l.ep, l.etp,
                  group, stage);
  }
  if (l.sharding != Sharding::kNone && std::int64_t{l.shard_group} * l.tp % group != 0) {
    return refuse(why, "ep {} x etp {} = {} does not divide the {} GPUs of shard_group {} x tp {}", l.ep,
                  l.etp, group, l.shard_group * l.tp, l.shard_group, l.tp);
  }
  return true;
}

bool layers_split(const Job& job, const Layout& l, std::string* why) {
  const Model& model = job.model;
  const std::int64_t chunks = std::int64_t{l.pp} * l.vpp;
  // The embedding, each prediction layer and the loss can have a chunk to themselves.
  if (chunks > model.layers + model.mtp_layers + 2) {
    return refuse(why, "pp {} x vpp {} = {} chunks are too many for {} layers", l.pp, l.vpp, chunks,
                  model.layers);
  }
  if (l.recompute_layers < 0 || (l.recompute == Recompute::kNone && l.recompute_layers > 0)) {
    return refuse(why, "recompute_layers {} makes no sense with recompute {}", l.recompute_layers,
                  name_of(l.recompute));
  }
  if (l.offload_layers < 0 || l.offload_layers > model.layers)
    return refuse(why, "offload_layers {} is not among the {} layers", l.offload_layers, model.layers);
  const std::vector<int>& split = l.stage_layers;
  if (split.empty()) return true;
  if (std::ssize(split) != chunks) {
    return refuse(why, "stage_layers has {} counts, but pp {} x vpp {} = {}", split.size(), l.pp, l.vpp,
                  chunks);
  }
  if (*std::ranges::min_element(split) < 0) return refuse(why, "stage_layers has a negative count");
  const std::int64_t total = std::accumulate(split.begin(), split.end(), std::int64_t{0});
  if (total != model.layers) {
    return refuse(why, "stage_layers adds up to {}, but {} has {} layers", total, model.name, model.layers);
  }
  for (int chunk = 0, first = 0; !model.reads_earlier.empty() && chunk < chunks; first += split[chunk++]) {
    if (!model.can_start_stage(first)) {
      return refuse(
          why, "a stage cannot start at layer {} of {}: its layers reuse keys or selections from before it",
          first, model.name);
    }
  }
  return true;
}

bool layout_runs(const Job& job, const Layout& layout, bool any_stack, std::string* why) {
  return grid_holds(job, layout, why) && ops::layers_divide(job.model, layout, why) &&
         sequence_splits(job, layout, why) && experts_split(job, layout, why) &&
         schedule_plays({layout.schedule, layout.pp, layout.vpp, micro_batches(job, layout)}, why) &&
         layers_split(job, layout, why) && (any_stack || stack_accepts(job, layout, why));
}

}  // namespace

std::optional<std::string> why_invalid(const Job& job, const Layout& layout, bool any_stack) {
  std::string why;
  if (layout_runs(job, layout, any_stack, &why)) return std::nullopt;
  return why;
}

bool is_valid(const Job& job, const Layout& layout, bool any_stack) {
  return layout_runs(job, layout, any_stack, nullptr);
}

bool later_choices_hold(const Job& job, const Layout& layout, bool any_stack) {
  return (any_stack || stack_accepts(job, layout, nullptr)) && grid_holds(job, layout, nullptr) &&
         experts_split(job, layout, nullptr) &&
         schedule_plays({layout.schedule, layout.pp, layout.vpp, micro_batches(job, layout)}, nullptr) &&
         layers_split(job, layout, nullptr);
}

std::vector<int> conventional_split(const Job& job, int pp, int vpp) {
  const int chunks = pp * vpp;
  if (const int items = job.model.layers + 2; job.stack.runtime.ends_count_as_layers && items >= 2 * chunks) {
    std::vector<int> split(chunks, items / chunks);
    for (int spare = 0; spare < items % chunks; ++spare) ++split[spare];
    --split.front();
    --split.back();
    return aligned_split(job.model, split);
  }
  std::vector<int> split(chunks, job.model.layers / chunks);
  // The spare layers go just before the last chunk, which has the loss; late stages hold fewer activations.
  // With two short of a multiple this is the split that counts the embedding and the loss as layers.
  for (int spare = job.model.layers % chunks; spare > 0; --spare) ++split[chunks - 1 - spare];
  return aligned_split(job.model, split);
}

std::vector<int> aligned_split(const Model& model, std::vector<int> split) {
  if (model.reads_earlier.empty()) return split;
  int wanted = 0;
  int start = 0;
  for (int& layers : split) {
    wanted += layers;
    int step = 0;
    while (!model.can_start_stage(wanted - step) && !model.can_start_stage(wanted + step)) ++step;
    const int end = model.can_start_stage(wanted - step) ? wanted - step : wanted + step;
    layers = end - start;
    start = end;
  }
  return split;
}

}  // namespace meshplan
