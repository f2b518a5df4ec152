#include "released.hpp"

#include <meshplan/cost/collectives.hpp>
const Released kCostCollectivesHeader{
    has<Seconds(const Cluster&, const Group&, Collective, Bytes)>(&collective_time),
    has<Seconds(const Cluster&, const Group&, int, int, Bytes)>(&send_time),
    has<Seconds(const Cluster&, const Group&, double, int, Bytes, int)>(&deepep_time),
    kSame<decltype(deepep_time(a<const Cluster&>(), a<const Group&>(), a<double>(), a<int>(), a<Bytes>())),
          Seconds>,
};

#include <meshplan/cost/block_cost.hpp>
const Released kCostBlockCostHeader{
    has_fields<BlockCost, TimeParts, TimeParts, Seconds, Seconds, Seconds, Seconds, Bytes, Bytes, Bytes,
               Bytes, Bytes, Bytes, Parameters, double, Bytes, Bytes, Bytes>(
        &BlockCost::forward, &BlockCost::backward, &BlockCost::weight_gradient, &BlockCost::host_forward,
        &BlockCost::host_backward, &BlockCost::hidden_ep, &BlockCost::kept,
        &BlockCost::kept_for_weight_gradient, &BlockCost::workspace, &BlockCost::kept_logits,
        &BlockCost::workspace_logits, &BlockCost::placeholders, &BlockCost::parameters,
        &BlockCost::tied_parameters, &BlockCost::gathered, &BlockCost::reducing, &BlockCost::offloaded),
    has_fields<BlockCosts, EnumMap<Block, BlockCost>, EnumMap<Block, BlockCost>>(&BlockCosts::plain,
                                                                                 &BlockCosts::recomputed),
    has<BlockCosts(const Job&, const Layout&)>(&block_costs),
    has<BlockCost(const Job&, const Layout&, Block)>(&plain_cost),
    has<EnumMap<Recompute, BlockCost>(const Job&, const Layout&, Block)>(&costs_by_recompute),
};

#include <meshplan/cost/data_parallel.hpp>
const Released kCostDataParallelHeader{
    has<Seconds(const Job&, const Layout&, const Parameters&)>(&gather_time),
    has<Seconds(const Job&, const Layout&, const Parameters&)>(&scatter_time),
    has_fields<RankLoad, Parameters, double, Seconds, Seconds>(
        &RankLoad::parameters, &RankLoad::first_block, &RankLoad::forward_window, &RankLoad::backward_window),
    kHolds<std::equality_comparable<RankLoad>>,
    has_fields<StepWork, Seconds, TimeParts>(&StepWork::flush, &StepWork::update),
    has<StepWork(const Job&, const Layout&, const RankLoad&)>(&step_work),
};

#include <meshplan/cost/kernels.hpp>
const Released kCostKernelsHeader{
    has<Seconds(const Gpu&, const Gemm&)>(&gemm_time),
    has<bool(const Gemm&)>(&is_aligned),
    has<Gemm(Gemm)>(&as_timed),
    has<Seconds(const Gpu&, const Attention&, AttentionPass)>(&attention_time),
    has<Seconds(const Gpu&, const Attention&)>(&attention_forward_time),
    has<Seconds(const Gpu&, const Attention&)>(&attention_backward_time),
    has<Seconds(const Gpu&, Bytes, StreamKernel)>(&stream_time),
    kSame<decltype(stream_time(a<const Gpu&>(), a<Bytes>())), Seconds>,
    has<double(const Gpu&)>(&sustained_scale),
};

#include <meshplan/cost/operation_cost.hpp>
const Released kCostOperationCostHeader{
    has_fields<PassCost, Seconds, Seconds, Seconds>(&PassCost::compute, &PassCost::traffic,
                                                    &PassCost::exposed),
    has_fields<OperationCost, Part, Part, PassCost, PassCost, Seconds>(
        &OperationCost::compute_part, &OperationCost::traffic_part, &OperationCost::forward,
        &OperationCost::backward, &OperationCost::weight_gradient),
    has<std::vector<OperationCost>(const Job&, const Layout&, const std::vector<Operation>&)>(
        &operation_costs),
    has<Seconds(const Job&, Bytes)>(&pass_time),
    has<Seconds(const Job&, const Group&, Collective, Bytes)>(&traffic_time),
    has<Seconds(const Job&, const Group&, int, int, Bytes)>(&transfer_time),
};

#include <meshplan/cost/overlap.hpp>
const Released kCostOverlapHeader{
    has<Seconds(Seconds, Seconds, double)>(&exposed_beside),
};
