#include "pricer.hpp"

#include <algorithm>
#include <cmath>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/cost/collectives.hpp"
#include "meshplan/cost/kernels.hpp"
#include "meshplan/cost/overlap.hpp"

namespace meshplan::cost {
namespace {

// A fused loss reads the logits twice and overwrites them with their gradient, which the backward pass
// scales.
constexpr double kFusedLossPasses = 5;
constexpr int kLossKernels = 3;

// `gather_traffic` is for all three of FSDP's copies of a parameter: out of two gathers, and into a
// reduction.
constexpr double kStagingCopies = 3;

double slowdown_over(const Job& job, const Group& group) {
  const Runtime& runtime = job.stack.runtime;
  const bool on_network = runtime.network_slowdown != 1 && ranks_per_domain(job.cluster, group) < group.size;
  return runtime.collective_slowdown * (on_network ? runtime.network_slowdown : 1);
}

}  // namespace

double traffic_factor(const Runtime& runtime, ops::MemoryPass::Class kind) {
  using enum ops::MemoryPass::Class;
  switch (kind) {
    case kElementwise:
      return runtime.pass_traffic;
    case kScores:
      return runtime.score_traffic;
    case kCast:
      return runtime.cast_traffic;
    case kPermutation:
      return runtime.routing_traffic;
    case kRingMerge:
      return runtime.ring_traffic;
    case kScan:
    case kCopy:
      break;
  }
  return 1;
}

ops::MemoryPass loss_pass(const Job& job, const ops::CrossEntropy& loss) {
  const Bytes each = loss.kind == Loss::kPlain ? job.stack.runtime.loss_traffic
                                               : kFusedLossPasses * element_size(unquantised(job.precision));
  const Bytes one_way = each * loss.logits / 2;
  return {one_way, one_way, ops::MemoryPass::Class::kCopy, kLossKernels};
}

double launches_of(const Runtime& runtime, const ops::Launches& launches) {
  return launches.modules + runtime.cast_launches * launches.casts +
         runtime.expert_launches * launches.experts + runtime.routing_launches * launches.routers;
}

Seconds pass_time(const Job& job, Bytes moved) {
  return moved > Bytes{} ? stream_time(job.cluster.gpu, moved) : Seconds{};
}

Seconds traffic_time(const Job& job, const Group& group, Collective op, Bytes size) {
  if (group.size == 1 || size == Bytes{}) return {};
  const bool is_ring = op == Collective::kAllGather || op == Collective::kReduceScatter;
  const double domains = static_cast<double>(group.size) / ranks_per_domain(job.cluster, group);
  return collective_time(job.cluster, group, op, size) * slowdown_over(job, group) *
         (is_ring && domains > 2 ? 1 + job.stack.runtime.ring_growth * std::log2(domains / 2) : 1);
}

Seconds transfer_time(const Job& job, const Group& group, int from, int to, Bytes size) {
  return send_time(job.cluster, group, from, to, size) * job.stack.runtime.collective_slowdown;
}

// The largest of n normal draws lies about sqrt(2 ln n) deviations above their mean.
Pricer::Pricer(const Job& job, const Layout& layout)
    : job_(job),
      layout_(layout),
      runtime_(job.stack.runtime),
      gpu_(job.cluster.gpu),
      slowest_gpu_(1 + runtime_.gpu_spread * std::sqrt(2 * std::log(job.gpus))) {}

WorkCost Pricer::of(const ops::Work& work) const {
  return std::visit([this](const auto& each) { return this->price(each); }, work);
}

Seconds Pricer::launch_time(const ops::Operation& operation) const {
  const bool captured = layout_.cuda_graphs && (!operation.routed || job_.fused_experts);
  const Seconds each = runtime_.launch_time + (layout_.tp > 1 ? runtime_.tp_launch_time : Seconds{});
  return each * launches_of(runtime_, operation.launches) * (captured ? runtime_.graph_launch_share : 1);
}

// A scan's kernels also multiply small matrices, at a rate that follows the SMs and not the memory.
WorkCost Pricer::price(const ops::MemoryPass& pass) const {
  if (pass.kind == ops::MemoryPass::Class::kScan) {
    return {.compute = pass_time(job_, pass.moved / pass.kernels) * pass.kernels +
                       runtime_.scan_time * (pass.moved / kMiB / gpu_.sms)};
  }
  return {.compute = pass_time(job_, pass.moved * traffic_factor(runtime_, pass.kind) / pass.kernels) *
                     pass.kernels};
}

WorkCost Pricer::price(const ops::Matmul& matmul) const {
  WorkCost cost{.compute_part = matmul.gemm.batched ? Part::kAttention : Part::kGemm,
                .compute = time_of(matmul.gemm)};
  const bool scattered = layout_.sequence_parallel;
  if (matmul.split == ops::Split::kColumns && scattered) {
    chain(cost, matmul, matmul.gemm, cost.compute, over_tp(Collective::kAllGather, matmul.gathered));
  } else if (matmul.split == ops::Split::kRows && scattered) {
    chain(cost, matmul, matmul.gemm, cost.compute, over_tp(Collective::kReduceScatter, matmul.summed));
  } else if (matmul.split == ops::Split::kRows) {
    block_on(cost, over_tp(Collective::kAllReduce, matmul.summed));
  }
  return cost;
}

WorkCost Pricer::price(const ops::MatmulGradients& gradients) const {
  const ops::Matmul& matmul = gradients.of;
  const Seconds input = time_of(matmul.input_gradient());
  const Seconds weight = gradients.of_weight ? time_of(matmul.weight_gradient()) : Seconds{};
  WorkCost cost{.compute_part = matmul.gemm.batched ? Part::kAttention : Part::kGemm,
                .compute = input + weight,
                .weight_gradient = matmul.gemm.batched ? Seconds{} : weight};
  const bool scattered = layout_.sequence_parallel;
  if (matmul.split == ops::Split::kColumns) {
    // Only the weight's gradient needs the whole input again.
    if (scattered && gradients.of_weight && !runtime_.keeps_gathered_inputs)
      run_beside(cost, matmul, input, over_tp(Collective::kAllGather, matmul.gathered));
    run_beside(cost, matmul, weight,
               over_tp(scattered ? Collective::kReduceScatter : Collective::kAllReduce, matmul.summed));
  } else if (matmul.split == ops::Split::kRows && scattered) {
    chain(cost, matmul, matmul.input_gradient(), input, over_tp(Collective::kAllGather, matmul.gathered));
  }
  return cost;
}

// Each ring step passes on the keys and values for the next; the backward pass sends their gradients too.
WorkCost Pricer::price(const ops::FusedAttention& attention) const {
  const double slowdown = slowest_gpu_ * runtime_.attention_slowdown / gpu_.training_rate;
  const auto time = [&](const Attention& shape) {
    return (attention.backward ? attention_backward_time(gpu_, shape) : attention_forward_time(gpu_, shape)) *
           slowdown;
  };
  WorkCost cost{
      .compute_part = Part::kAttention, .traffic_part = Part::kCp, .compute = time(attention.local)};
  if (attention.remote_steps == 0) return cost;
  const Seconds step = time(attention.remote);
  const Seconds hop = traffic_time(job_, cp_group(layout_), Collective::kSendRecv,
                                   attention.ring_message * (attention.backward ? 2 : 1));
  cost.compute += step * attention.remote_steps;
  cost.traffic = hop * attention.remote_steps;
  cost.exposed = exposed_beside(step, hop, runtime_.cp_contention) * attention.remote_steps;
  if (attention.backward)
    block_on(cost, hop / 2);  // the last gradients go home with nothing left to hide them
  return cost;
}

WorkCost Pricer::price(const ops::CrossEntropy& loss) const { return price(loss_pass(job_, loss)); }

// Data parallel traffic has a stream of its own, so its caller says what hides it, and nothing waits for it.
WorkCost Pricer::price(const ops::Exchange& exchange) const {
  WorkCost cost{.traffic_part = exchange.part};
  if (!exchange.in_forward) return cost;
  const Seconds time =
      traffic_time(job_, exchange.group, exchange.op, exchange.size / exchange.buckets) * exchange.buckets;
  if (exchange.part == Part::kDp) {
    cost.traffic = cost.exposed = time;
  } else {
    block_on(cost, time);
  }
  return cost;
}

WorkCost Pricer::price(const ops::ExpertExchange& exchange) const {
  WorkCost cost{.compute_part = Part::kHost,
                .traffic_part = Part::kEp,
                .compute = exchange.waits_for_counts ? runtime_.dispatch_sync : Seconds{}};
  if (layout_.ep == 1) return cost;
  const Group group = ep_group(layout_);
  const int top_k = job_.model.top_k;
  block_on(
      cost,
      layout_.dispatcher == Dispatcher::kDeepEp
          ? deepep_time(job_.cluster, group, exchange.tokens, top_k, exchange.token_size, node_limit(group)) *
                slowdown_over(job_, group)
          : traffic_time(job_, group, Collective::kAllToAll, exchange.token_size * exchange.tokens * top_k));
  return cost;
}

WorkCost Pricer::price(const ops::StatePass& pass) const {
  return {.compute = pass_time(job_, pass.copied + pass.cast * runtime_.cast_traffic +
                                         pass.updated * runtime_.optimizer_traffic +
                                         runtime_.gather_traffic * pass.staged / kStagingCopies +
                                         runtime_.extra_per_parameter * pass.cleared +
                                         runtime_.requantise_traffic * pass.requantised)};
}

WorkCost Pricer::price(const ops::MatmulSeries& series) const {
  return {.compute_part = Part::kOptimizer, .compute = time_of(series.gemm) * series.times};
}

WorkCost Pricer::price(const ops::HostCopy& copy) const {
  const Seconds time = copy.size / job_.cluster.host_bandwidth;
  return {.traffic_part = Part::kOffload, .traffic = time, .exposed = time};
}

// The ranks of a node share its memory bandwidth.
WorkCost Pricer::price(const ops::HostUpdate& update) const {
  const Cluster& cluster = job_.cluster;
  return {.compute_part = Part::kOptimizer,
          .compute = update.moved * runtime_.optimizer_traffic * std::min(job_.gpus, cluster.gpus_per_node) /
                     (cluster.host_memory_bandwidth * runtime_.host_optimizer_efficiency)};
}

Seconds Pricer::time_of(const Gemm& gemm) const {
  const double rate = gemm.dtype == Precision::kNvfp4 ? gpu_.fp4_training_rate : gpu_.training_rate;
  const Seconds time = gemm_time(gpu_, gemm) * (slowest_gpu_ * runtime_.gemm_slowdown / rate);
  return std::max(time, flops_of(gemm) / gpu_.peak[gemm.dtype]);  // whatever the factors say
}

Seconds Pricer::over_tp(Collective op, Bytes size) const {
  return cost::traffic_time(job_, tp_group(layout_), op, size);
}

// The groups of experts lie in rank order, so each covers an equal share of the NVLink domains.
int Pricer::node_limit(const Group& group) const {
  const Model& model = job_.model;
  if (model.expert_groups == 0) return 0;
  const int domains = ceil_div(group.size, ranks_per_domain(job_.cluster, group));
  return model.groups_per_token * ceil_div(domains, model.expert_groups);
}

void Pricer::block_on(WorkCost& cost, Seconds traffic) const {
  cost.traffic += traffic;
  cost.exposed += traffic + runtime_.collective_wait;
}

// The traffic feeds the GEMM or drains it, so only slicing the GEMM by tokens can hide it. One slice has no
// transfer beside it, and the slices together take longer than the whole.
void Pricer::chain(WorkCost& cost, const ops::Matmul& matmul, Gemm gemm, Seconds whole,
                   Seconds traffic) const {
  if (!slices(matmul)) return block_on(cost, traffic);
  const int tp = layout_.tp;
  gemm.m = ceil_div(gemm.m, tp);
  const Seconds slice = std::max(time_of(gemm), whole / tp);
  const Seconds cuts = gpu_.kernels.overhead[Overhead::kSlice] * (tp - 1);
  cost.traffic += traffic;
  cost.exposed += (slice * tp - whole) + cuts +
                  exposed_beside(slice * (tp - 1), traffic, runtime_.tp_contention) +
                  runtime_.collective_wait;
}

// The traffic does not touch the GEMM's operands, so the two can simply run together.
void Pricer::run_beside(WorkCost& cost, const ops::Matmul& matmul, Seconds gemm, Seconds traffic) const {
  if (!slices(matmul) && !runtime_.async_tp_gradients) return block_on(cost, traffic);
  cost.traffic += traffic;
  cost.exposed += exposed_beside(gemm, traffic, runtime_.tp_contention) + runtime_.collective_wait;
}

}  // namespace meshplan::cost
