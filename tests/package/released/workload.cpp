#include "released.hpp"

#include <meshplan/workload/part.hpp>
const Released kWorkloadPartHeader{
    has_values({Part::kGemm, Part::kAttention, Part::kMemoryBound, Part::kHost, Part::kTp, Part::kCp,
                Part::kEp, Part::kPp, Part::kDp, Part::kOffload, Part::kBubble, Part::kOptimizer}),
    kHolds<(kCountOf<Part> >= 12)>,
    kHolds<std::derived_from<TimeParts, EnumMap<Part, Seconds>>>,
    has_method<TimeParts, Seconds() const>(&TimeParts::total),
    has_method<TimeParts, void(const TimeParts&, double)>(&TimeParts::add),
    kSame<decltype(a<TimeParts&>().add(a<const TimeParts&>())), void>,
};

#include <meshplan/workload/blocks.hpp>
const Released kWorkloadBlocksHeader{
    has_values({Block::kEmbedding, Block::kDense, Block::kDenseWindowed, Block::kMoe, Block::kMoeWindowed,
                Block::kMtp, Block::kHead}),
    kHolds<(kCountOf<Block> >= 7)>,
    has<Block(const Model&, int)>(&block_of_layer),
};

#include <meshplan/workload/parameters.hpp>
const Released kWorkloadParametersHeader{
    has_fields<Parameters, double, double, double>(&Parameters::dense, &Parameters::expert,
                                                   &Parameters::quantised),
    kHolds<std::equality_comparable<Parameters>>,
    has_method<Parameters, double() const>(&Parameters::total),
    has_method<Parameters, void(const Parameters&, double)>(&Parameters::add),
    kSame<decltype(a<Parameters&>().add(a<const Parameters&>())), void>,
};

#include <meshplan/workload/operations.hpp>
const Released kWorkloadOperationsHeader{
    has_values({Split::kNone, Split::kColumns, Split::kRows}),
    has_fields<Product, Gemm, bool, Split, Bytes, Bytes, bool>(&Product::forward, &Product::accumulates,
                                                               &Product::split, &Product::gathered,
                                                               &Product::summed, &Product::sliceable),
    has_method<Product, Gemm() const>(&Product::input_gradient),
    has_method<Product, Gemm() const>(&Product::weight_gradient),
    has_fields<FusedAttention, Attention, Attention, int, Bytes>(
        &FusedAttention::local, &FusedAttention::remote, &FusedAttention::remote_steps,
        &FusedAttention::ring_message),
    has_fields<MemoryPass, Bytes, Bytes, int>(&MemoryPass::forward, &MemoryPass::backward,
                                              &MemoryPass::kernels),
    has_fields<Exchange, Collective, Group, Bytes, Part, bool, bool>(
        &Exchange::op, &Exchange::group, &Exchange::size, &Exchange::part, &Exchange::in_forward,
        &Exchange::in_backward),
    has_fields<ExpertExchange, double, Bytes, bool>(&ExpertExchange::tokens, &ExpertExchange::token_size,
                                                    &ExpertExchange::waits_for_counts),
    has_values(
        {Role::kOther, Role::kNorm, Role::kAttentionCore, Role::kLatentExpansion, Role::kExpertActivation}),
    has_fields<Operation, std::string_view,
               std::variant<Product, FusedAttention, MemoryPass, Exchange, ExpertExchange>, Bytes, Bytes,
               Parameters, double, Role, bool, bool, bool, bool>(
        &Operation::name, &Operation::work, &Operation::kept, &Operation::scratch, &Operation::parameters,
        &Operation::launches, &Operation::role, &Operation::in_expert_block, &Operation::routed,
        &Operation::logits, &Operation::tied),
    has_fields<BlockOperations, Bytes, std::vector<Operation>>(&BlockOperations::input,
                                                               &BlockOperations::operations),
    has<BlockOperations(const Job&, const Layout&, Block)>(&operations_of),
    has<EnumMap<Block, int>(const Model&)>(&count_blocks),
    has<Bytes(const Job&, const Layout&)>(&stage_message),
    has<std::int64_t(const Job&, int)>(&padded_vocab),
    has<Flops(const Job&)>(&model_flops),
};

#include <meshplan/workload/recompute.hpp>
const Released kWorkloadRecomputeHeader{
    has_fields<Recomputation, bool, bool>(&Recomputation::rerun, &Recomputation::freed),
    has<std::vector<Recomputation>(const Job&, Recompute, Block, const std::vector<Operation>&)>(
        &plan_recompute),
};

#include <meshplan/workload/state.hpp>
const Released kWorkloadStateHeader{
    has_fields<StateSizes, Bytes, Bytes, Bytes, Bytes, Bytes>(
        &StateSizes::weight, &StateSizes::compute_weight, &StateSizes::gradient, &StateSizes::reduced,
        &StateSizes::optimizer),
    has<StateSizes(const Job&)>(&state_sizes),
    has<int(const Job&)>(&quantised_layouts),
    has<Bytes(const Job&, double, double)>(&gathered_size),
    has_fields<ShardTraffic, bool, bool, bool>(&ShardTraffic::gathers_forward,
                                               &ShardTraffic::gathers_backward, &ShardTraffic::reduces),
    has<ShardTraffic(const Job&, const Layout&)>(&shard_traffic),
    has<int(const Layout&)>(&dense_shards),
    has<int(const Layout&)>(&expert_shards),
    has<double(const Layout&, const Parameters&)>(&optimized_share),
    has_fields<State, Bytes, Bytes, Bytes, Bytes>(&State::weights, &State::gradients, &State::optimizer,
                                                  &State::host),
    has<State(const Job&, const Layout&, const Parameters&)>(&resident_state),
    has<Bytes(const Job&)>(&optimizer_step_traffic),
};
