#include "meshplan/cost/operation_cost.hpp"

#include <algorithm>
#include <cmath>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/cost/collectives.hpp"
#include "meshplan/cost/kernels.hpp"
#include "meshplan/cost/overlap.hpp"

namespace meshplan {
namespace {

Collective transposed(Collective op) {
  if (op == Collective::kAllGather) return Collective::kReduceScatter;
  return op == Collective::kReduceScatter ? Collective::kAllGather : op;
}

double slowdown_over(const Job& job, const Group& group) {
  const Runtime& runtime = job.stack.runtime;
  const bool on_network = runtime.network_slowdown != 1 && ranks_per_domain(job.cluster, group) < group.size;
  return runtime.collective_slowdown * (on_network ? runtime.network_slowdown : 1);
}

class Pricer {
 public:
  // The largest of n normal draws lies about sqrt(2 ln n) deviations above their mean.
  Pricer(const Job& job, const Layout& layout)
      : job_(job),
        layout_(layout),
        runtime_(job.stack.runtime),
        gpu_(job.cluster.gpu),
        slowest_gpu_(1 + runtime_.gpu_spread * std::sqrt(2 * std::log(job.gpus))),
        attention_slowdown_(slowest_gpu_ * runtime_.attention_slowdown / gpu_.training_rate) {}

  OperationCost operator()(const Product& product) const {
    const Part part = product.forward.batched ? Part::kAttention : Part::kGemm;
    const Seconds input = time_of(product.input_gradient());
    const Seconds weight = time_of(product.weight_gradient());
    OperationCost cost{.compute_part = part,
                       .forward = {time_of(product.forward)},
                       .backward = {input + weight},
                       .weight_gradient = product.forward.batched ? Seconds{} : weight};
    if (product.split == Split::kColumns) add_column_traffic(cost, product, input, weight);
    if (product.split == Split::kRows) add_row_traffic(cost, product, input);
    return cost;
  }

  // Each ring step passes on the keys and values for the next; the backward pass sends their gradients too.
  OperationCost operator()(const FusedAttention& attention) const {
    OperationCost cost{.compute_part = Part::kAttention,
                       .traffic_part = Part::kCp,
                       .forward = {attention_forward_time(gpu_, attention.local) * attention_slowdown_},
                       .backward = {attention_backward_time(gpu_, attention.local) * attention_slowdown_}};
    if (attention.remote_steps == 0) return cost;
    const auto add_steps = [&](PassCost& pass, Seconds step, Bytes message) {
      const Seconds hop = traffic_time(job_, cp_group(layout_), Collective::kSendRecv, message);
      pass.compute += step * attention.remote_steps;
      pass.traffic = hop * attention.remote_steps;
      pass.exposed = exposed_beside(step, hop, runtime_.cp_contention) * attention.remote_steps;
      return hop;
    };
    add_steps(cost.forward, attention_forward_time(gpu_, attention.remote) * attention_slowdown_,
              attention.ring_message);
    const Seconds hop =
        add_steps(cost.backward, attention_backward_time(gpu_, attention.remote) * attention_slowdown_,
                  2 * attention.ring_message);
    block_on(cost.backward, hop / 2);  // the last gradients go home with nothing left to hide them
    return cost;
  }

  OperationCost operator()(const MemoryPass& pass) const {
    const auto time = [&](Bytes moved) { return pass_time(job_, moved / pass.kernels) * pass.kernels; };
    return {.forward = {time(pass.forward)}, .backward = {time(pass.backward)}};
  }

  OperationCost operator()(const Exchange& exchange) const {
    OperationCost cost{.traffic_part = exchange.part};
    if (exchange.in_forward)
      block_on(cost.forward, traffic_time(job_, exchange.group, exchange.op, exchange.size));
    if (exchange.in_backward) {
      block_on(cost.backward, traffic_time(job_, exchange.group, transposed(exchange.op), exchange.size));
    }
    return cost;
  }

  OperationCost operator()(const ExpertExchange& exchange) const {
    OperationCost cost{.traffic_part = Part::kEp};
    if (layout_.ep == 1) return cost;
    const Group group = ep_group(layout_);
    const int top_k = job_.model.top_k;
    block_on(cost.forward, layout_.dispatcher == Dispatcher::kDeepEp
                               ? deepep_time(job_.cluster, group, exchange.tokens, top_k, exchange.token_size,
                                             node_limit(group)) *
                                     slowdown_over(job_, group)
                               : traffic_time(job_, group, Collective::kAllToAll,
                                              exchange.token_size * exchange.tokens * top_k));
    cost.backward = cost.forward;
    return cost;
  }

 private:
  // The groups of experts lie in rank order, so each covers an equal share of the NVLink domains.
  [[nodiscard]] int node_limit(const Group& group) const {
    const Model& model = job_.model;
    if (model.expert_groups == 0) return 0;
    const int domains = ceil_div(group.size, ranks_per_domain(job_.cluster, group));
    return model.groups_per_token * ceil_div(domains, model.expert_groups);
  }

  [[nodiscard]] Seconds time_of(const Gemm& gemm) const {
    const double rate = gemm.dtype == Precision::kNvfp4 ? gpu_.fp4_training_rate : gpu_.training_rate;
    return gemm_time(gpu_, gemm) * (slowest_gpu_ * runtime_.gemm_slowdown / rate);
  }

  [[nodiscard]] Seconds over_tp(Collective op, Bytes size) const {
    return traffic_time(job_, tp_group(layout_), op, size);
  }

  [[nodiscard]] bool slices(const Product& product) const { return layout_.tp_overlap && product.sliceable; }

  void block_on(PassCost& pass, Seconds traffic) const {
    pass.traffic += traffic;
    pass.exposed += traffic + runtime_.collective_wait;
  }

  // The traffic feeds the GEMM or drains it, so only slicing the GEMM by tokens can hide it. One slice has no
  // transfer beside it, and the slices together take longer than the whole.
  void chain(PassCost& pass, const Product& product, Gemm gemm, Seconds whole, Seconds traffic) const {
    if (!slices(product)) {
      block_on(pass, traffic);
      return;
    }
    const int tp = layout_.tp;
    gemm.m = ceil_div(gemm.m, tp);
    const Seconds slice = std::max(time_of(gemm), whole / tp);
    pass.traffic += traffic;
    const Seconds cuts = gpu_.kernels.overhead[Overhead::kSlice] * (tp - 1);
    pass.exposed += (slice * tp - whole) + cuts +
                    exposed_beside(slice * (tp - 1), traffic, runtime_.tp_contention) +
                    runtime_.collective_wait;
  }

  // The traffic does not touch the GEMM's operands, so the two can simply run together.
  void run_beside(PassCost& pass, const Product& product, Seconds gemm, Seconds traffic) const {
    if (!slices(product) && !runtime_.async_tp_gradients) {
      block_on(pass, traffic);
      return;
    }
    pass.traffic += traffic;
    pass.exposed += exposed_beside(gemm, traffic, runtime_.tp_contention) + runtime_.collective_wait;
  }

  void add_column_traffic(OperationCost& cost, const Product& product, Seconds input, Seconds weight) const {
    if (!layout_.sequence_parallel) {
      run_beside(cost.backward, product, weight, over_tp(Collective::kAllReduce, product.summed));
      return;
    }
    const Seconds gather = over_tp(Collective::kAllGather, product.gathered);
    chain(cost.forward, product, product.forward, cost.forward.compute, gather);
    if (!runtime_.keeps_gathered_inputs) run_beside(cost.backward, product, input, gather);
    run_beside(cost.backward, product, weight, over_tp(Collective::kReduceScatter, product.summed));
  }

  void add_row_traffic(OperationCost& cost, const Product& product, Seconds input) const {
    if (!layout_.sequence_parallel) {
      block_on(cost.forward, over_tp(Collective::kAllReduce, product.summed));
      return;
    }
    chain(cost.forward, product, product.forward, cost.forward.compute,
          over_tp(Collective::kReduceScatter, product.summed));
    chain(cost.backward, product, product.input_gradient(), input,
          over_tp(Collective::kAllGather, product.gathered));
  }

  const Job& job_;
  const Layout& layout_;
  const Runtime& runtime_;
  const Gpu& gpu_;
  double slowest_gpu_;
  double attention_slowdown_;
};

}  // namespace

Seconds pass_time(const Job& job, Bytes moved) {
  return moved > Bytes{} ? stream_time(job.cluster.gpu, moved) : Seconds{};
}

Seconds traffic_time(const Job& job, const Group& group, Collective op, Bytes size) {
  if (group.size == 1 || size == Bytes{}) return {};
  return collective_time(job.cluster, group, op, size) * slowdown_over(job, group);
}

Seconds transfer_time(const Job& job, const Group& group, int from, int to, Bytes size) {
  return send_time(job.cluster, group, from, to, size) * job.stack.runtime.collective_slowdown;
}

std::vector<OperationCost> operation_costs(const Job& job, const Layout& layout,
                                           const std::vector<Operation>& operations) {
  const Pricer pricer(job, layout);
  std::vector<OperationCost> costs;
  costs.reserve(operations.size());
  for (const Operation& operation : operations) {
    OperationCost& cost = costs.emplace_back(std::visit(pricer, operation.work));
    if (job.forward_only) {
      cost.backward = {};
      cost.weight_gradient = {};
    }
  }
  return costs;
}

}  // namespace meshplan
