#include "adjustments.hpp"

#include <algorithm>
#include <utility>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/validity.hpp"

namespace meshplan {
namespace {

bool step_to(int& value, int next) {
  const bool moved = next > 0 && next != value;
  if (moved) value = next;
  return moved;
}

int divisor_above(int number, int value) {
  const std::vector<int> all = divisors(number);
  const auto next = std::ranges::upper_bound(all, value);
  return next == all.end() ? 0 : *next;
}

int divisor_below(int number, int value) {
  const std::vector<int> all = divisors(number);
  const auto next = std::ranges::lower_bound(all, value);
  return next == all.begin() ? 0 : *(next - 1);
}

// A degree grows at the cost of DP.
template <int Layout::* Degree>
bool raise_degree(const Job& job, Setup& s) {
  const Layout& l = s.layout;
  const int others = l.tp * l.pp * l.cp / (l.*Degree);
  return step_to(s.layout.*Degree, divisor_above(job.gpus / others, l.*Degree));
}

template <int Layout::* Degree>
bool lower_degree(const Job& job, Setup& s) {
  return step_to(s.layout.*Degree, divisor_below(job.gpus, s.layout.*Degree));
}

bool raise_ep(const Job& job, Setup& s) {
  return job.model.has_experts() && step_to(s.layout.ep, divisor_above(job.model.experts, s.layout.ep));
}

bool unsplit_experts(const Job& /*job*/, Setup& s) { return step_to(s.layout.etp, 1); }

bool raise_micro_batch(const Job& job, Setup& s) {
  return step_to(s.layout.micro_batch, divisor_above(job.global_batch, s.layout.micro_batch));
}

bool lower_micro_batch(const Job& job, Setup& s) {
  return step_to(s.layout.micro_batch, divisor_below(job.global_batch, s.layout.micro_batch));
}

bool raise_vpp(const Job& job, Setup& s) {
  const int per_rank = ceil_div(job.model.layers, s.layout.pp);
  return s.layout.pp > 1 && step_to(s.layout.vpp, divisor_above(per_rank, s.layout.vpp));
}

// Interleaving holds more activations than 1F1B, and GPipe holds them all.
bool plain_pipeline(const Job& /*job*/, Setup& s) {
  if (s.layout.schedule == Schedule::kOneFOneB) return false;
  s.layout.schedule = Schedule::kOneFOneB;
  s.layout.vpp = 1;
  return true;
}

template <class Enum>
bool next_value(Enum& value, int step) {
  const int next = static_cast<int>(value) + step;
  if (next < 0 || next >= static_cast<int>(kCountOf<Enum>)) return false;
  value = static_cast<Enum>(next);
  return true;
}

template <int Step>
bool move_sharding(const Job& /*job*/, Setup& s) {
  if (s.layout.sharding == Sharding::kNone) s.layout.shard_group = s.layout.dp * s.layout.cp;
  return next_value(s.layout.sharding, Step);
}

bool shard_over_all(const Job& /*job*/, Setup& s) {
  return s.layout.sharding != Sharding::kNone && step_to(s.layout.shard_group, s.layout.dp * s.layout.cp);
}

bool recompute_more(const Job& /*job*/, Setup& s) {
  const int all = std::ranges::max(s.layout.stage_layers);
  const bool partial = s.layout.recompute != Recompute::kNone && s.layout.recompute_layers < all;
  s.layout.recompute_layers = all;
  return partial || next_value(s.layout.recompute, 1);
}

bool recompute_less(const Job& /*job*/, Setup& s) {
  s.layout.recompute_layers = std::ranges::max(s.layout.stage_layers);
  return next_value(s.layout.recompute, -1);
}

bool recompute_nothing(const Job& /*job*/, Setup& s) {
  return std::exchange(s.layout.recompute, Recompute::kNone) != Recompute::kNone;
}

template <Offload Kind>
bool offload(const Job& /*job*/, Setup& s) {
  const bool allowed = Kind == Offload::kNone || s.layout.offload == Offload::kNone;
  return allowed && std::exchange(s.layout.offload, Kind) != Kind;
}

template <bool Layout::* Switch>
bool switch_on(const Job& /*job*/, Setup& s) {
  return !std::exchange(s.layout.*Switch, true);
}

// TP overlap needs sequence parallelism, so they are one change to whoever has neither.
bool overlap_tp(const Job& job, Setup& s) {
  s.layout.sequence_parallel = true;
  return switch_on<&Layout::tp_overlap>(job, s);
}

bool use_deepep(const Job& job, Setup& s) {
  return job.model.has_experts() &&
         std::exchange(s.layout.dispatcher, Dispatcher::kDeepEp) != Dispatcher::kDeepEp;
}

// Kernels go no further than the stack's defaults, which it is known to have.
bool fuse_attention(const Job& job, Setup& s) {
  const AttentionKernel best = job.stack.defaults.options.attention;
  return s.options.attention > best && std::exchange(s.options.attention, best) != best;
}

bool fuse_loss(const Job& job, Setup& s) {
  const Loss best = job.stack.defaults.options.loss;
  return s.options.loss < best && std::exchange(s.options.loss, best) != best;
}

bool chunk_loss(const Job& job, Setup& s) {
  return job.stack.framework == "torchtitan" && job.model.mtp_layers == 0 &&
         std::exchange(s.options.loss, Loss::kChunked) != Loss::kChunked;
}

bool use_liger(const Job& job, Setup& s) {
  if (!job.stack.runtime.transformers_modules || std::exchange(s.options.liger, true)) return false;
  s.options.loss = Loss::kChunked;
  return true;
}

bool quantise_moments(const Job& job, Setup& s) {
  return job.stack.framework == "trl" && s.options.optimizer == Optimizer::kAdam &&
         std::exchange(s.options.optimizer, Optimizer::kAdam8Bit) == Optimizer::kAdam;
}

bool quantise_base(const Job& job, Setup& s) {
  return job.stack.runtime.transformers_modules && s.options.lora &&
         std::exchange(s.options.weights, WeightFormat::kNf4) < WeightFormat::kNf4;
}

bool gather_in_fp8(const Job& job, Setup& s) {
  return is_quantised(job.precision) && job.stack.defaults.options.fp8_param_gather &&
         s.layout.sharding != Sharding::kNone && !std::exchange(s.options.fp8_param_gather, true);
}

// These two are offered only on a framework, whose rules say whether it has them.
bool halve_gradients(const Job& job, Setup& s) {
  return !job.stack.framework.empty() && job.stack.framework != "trl" && !job.options.lora &&
         unquantised(job.precision) == Precision::kBf16 &&
         std::exchange(s.options.grad_precision, Precision::kBf16) == Precision::kFp32;
}

bool halve_moments(const Job& job, Setup& s) {
  return !job.stack.framework.empty() && job.stack.framework != "trl" && !job.options.lora &&
         std::exchange(s.options.optimizer_precision, Precision::kBf16) == Precision::kFp32;
}

// Brings along what follows from a change: DP, the shard group, the schedule, the split and TP's switches.
void follow(const Job& job, const Layout& was, Layout& l) {
  l.dp = job.gpus / (l.tp * l.pp * l.cp);
  if (was.shard_group == was.dp * was.cp || l.dp * l.cp % l.shard_group != 0) l.shard_group = l.dp * l.cp;
  if (l.pp == 1) l.vpp = 1;
  if (l.vpp > 1) l.schedule = Schedule::kInterleaved;
  if (l.vpp == 1 && l.schedule == Schedule::kInterleaved) l.schedule = Schedule::kOneFOneB;
  if (l.pp != was.pp || l.vpp != was.vpp) {
    const bool all = was.recompute_layers >= std::ranges::max(was.stage_layers);
    l.stage_layers = conventional_split(job, l.pp, l.vpp);
    const int most = std::ranges::max(l.stage_layers);
    l.recompute_layers = all ? most : std::min(most, l.recompute_layers);
  }
  if (was.tp == 1 && l.tp > 1) {
    l.sequence_parallel = job.stack.defaults.sequence_parallel;
    l.tp_overlap = job.stack.defaults.tp_overlap;
  }
  if (was.cp == 1 && l.cp > 1) l.cp_comm = job.stack.defaults.cp_comm;
  if (was.dp * was.cp == 1 && l.dp * l.cp > 1) l.dp_overlap = job.stack.defaults.dp_overlap;
}

std::optional<std::string> why_refused(const Job& job, const Setup& setup) {
  if (setup.options == job.options) return why_invalid(job, setup.layout);
  Job changed = job;
  changed.options = setup.options;
  return why_invalid(changed, setup.layout);
}

}  // namespace

const std::vector<Adjustment>& memory_adjustments() {
  static const std::vector<Adjustment> kAdjustments{lower_micro_batch,
                                                    switch_on<&Layout::sequence_parallel>,
                                                    fuse_attention,
                                                    fuse_loss,
                                                    chunk_loss,
                                                    use_liger,
                                                    gather_in_fp8,
                                                    shard_over_all,
                                                    move_sharding<1>,
                                                    plain_pipeline,
                                                    recompute_more,
                                                    raise_ep,
                                                    raise_degree<&Layout::tp>,
                                                    raise_degree<&Layout::pp>,
                                                    raise_degree<&Layout::cp>,
                                                    offload<Offload::kOptimizer>,
                                                    offload<Offload::kActivations>,
                                                    halve_gradients,
                                                    halve_moments,
                                                    quantise_moments,
                                                    quantise_base};
  return kAdjustments;
}

const std::vector<Adjustment>& speed_adjustments() {
  static const std::vector<Adjustment> kAdjustments{switch_on<&Layout::dp_overlap>,
                                                    switch_on<&Layout::sequence_parallel>,
                                                    overlap_tp,
                                                    switch_on<&Layout::ep_overlap>,
                                                    switch_on<&Layout::cuda_graphs>,
                                                    use_deepep,
                                                    fuse_attention,
                                                    fuse_loss,
                                                    use_liger,
                                                    gather_in_fp8,
                                                    raise_micro_batch,
                                                    lower_micro_batch,
                                                    raise_vpp,
                                                    recompute_less,
                                                    recompute_nothing,
                                                    offload<Offload::kNone>,
                                                    move_sharding<1>,
                                                    move_sharding<-1>,
                                                    unsplit_experts,
                                                    raise_ep,
                                                    lower_degree<&Layout::ep>,
                                                    lower_degree<&Layout::tp>,
                                                    lower_degree<&Layout::pp>,
                                                    lower_degree<&Layout::cp>,
                                                    halve_gradients};
  return kAdjustments;
}

std::optional<Setup> adjusted(const Job& job, const Setup& setup, Adjustment adjustment) {
  for (Setup stepped = setup; adjustment(job, stepped);) {
    Setup next = stepped;
    if (job.gpus % (next.layout.tp * next.layout.pp * next.layout.cp) != 0) continue;
    follow(job, setup.layout, next.layout);
    next.layout = normalised(job, next.layout);
    if (next == setup) continue;
    // A launch for another release may break one of the stack's rules already; a change must break no other.
    const auto why = why_refused(job, next);
    if (!why || why == why_refused(job, setup)) return next;
  }
  return std::nullopt;
}

}  // namespace meshplan
