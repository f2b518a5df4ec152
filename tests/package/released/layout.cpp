#include "released.hpp"

#include <meshplan/layout/layout.hpp>
const Released kLayoutLayoutHeader{
    has_values({Schedule::kGpipe, Schedule::kOneFOneB, Schedule::kInterleaved, Schedule::kZeroBubble,
                Schedule::kDualPipe}),
    kHolds<(kCountOf<Schedule> >= 5)>,
    has_values({Sharding::kNone, Sharding::kZero1, Sharding::kZero2, Sharding::kZero3}),
    kHolds<(kCountOf<Sharding> >= 4)>,
    has_values({Recompute::kNone, Recompute::kSelective, Recompute::kMoe, Recompute::kFull}),
    kHolds<(kCountOf<Recompute> >= 4)>,
    has_values({Offload::kNone, Offload::kOptimizer, Offload::kActivations}),
    kHolds<(kCountOf<Offload> >= 3)>,
    has_values({Dispatcher::kAllToAll, Dispatcher::kDeepEp}),
    kHolds<(kCountOf<Dispatcher> >= 2)>,
    has_values({CpComm::kRing, CpComm::kAllGather, CpComm::kAllToAll}),
    kHolds<(kCountOf<CpComm> >= 3)>,
    has_fields<Layout, int, int, int, int, int, int, int, int, Schedule, Sharding, int, Recompute, int,
               Offload, bool, bool, bool, bool, bool, Dispatcher, CpComm, std::vector<int>>(
        &Layout::tp, &Layout::pp, &Layout::vpp, &Layout::cp, &Layout::ep, &Layout::etp, &Layout::dp,
        &Layout::micro_batch, &Layout::schedule, &Layout::sharding, &Layout::shard_group, &Layout::recompute,
        &Layout::recompute_layers, &Layout::offload, &Layout::sequence_parallel, &Layout::tp_overlap,
        &Layout::dp_overlap, &Layout::ep_overlap, &Layout::cuda_graphs, &Layout::dispatcher, &Layout::cp_comm,
        &Layout::stage_layers),
    has_method<Layout, int() const>(&Layout::gpus),
    has_method<Layout, int() const>(&Layout::chunks),
    has_method<Layout, int() const>(&Layout::expert_dp),
    kHolds<std::totally_ordered<Layout>>,
};

#include <meshplan/layout/runtime.hpp>
const Released kLayoutRuntimeHeader{
    has_values({Selective::kAttention, Selective::kModules, Selective::kMatmuls}),
    kHolds<(kCountOf<Selective> >= 3)>,
    has_fields<Runtime, int, Selective, bool, bool, bool, bool, bool, bool, int, bool, bool, bool, bool, bool,
               bool, bool, Seconds, double, double, double, double, Seconds, Seconds, double, double, double,
               double, double, double, double, double, double, double, Bytes, Bytes, double, double, Seconds,
               double, double, double, double, double, double, double, double, Bytes, Bytes, Bytes, Bytes,
               double, double, Bytes, double>(
        &Runtime::vocab_multiple, &Runtime::selective, &Runtime::fused_projections,
        &Runtime::fused_activation, &Runtime::fused_accumulation, &Runtime::recompute_stops_early,
        &Runtime::fp32_passes, &Runtime::casts_weights, &Runtime::tp_overlap_buffers,
        &Runtime::ends_count_as_layers, &Runtime::async_tp_gradients, &Runtime::keeps_gathered_inputs,
        &Runtime::gathers_logits, &Runtime::scatters_sends, &Runtime::zero1_all_reduces,
        &Runtime::pipeline_keeps_gathered, &Runtime::launch_time, &Runtime::cast_launches,
        &Runtime::expert_launches, &Runtime::routing_launches, &Runtime::graph_launch_share,
        &Runtime::dispatch_sync, &Runtime::step_overhead, &Runtime::gpu_spread, &Runtime::gemm_slowdown,
        &Runtime::attention_slowdown, &Runtime::pass_traffic, &Runtime::score_traffic, &Runtime::cast_traffic,
        &Runtime::routing_traffic, &Runtime::ring_traffic, &Runtime::optimizer_traffic,
        &Runtime::host_optimizer_efficiency, &Runtime::loss_traffic, &Runtime::gather_traffic,
        &Runtime::collective_slowdown, &Runtime::network_slowdown, &Runtime::collective_wait,
        &Runtime::tp_contention, &Runtime::cp_contention, &Runtime::ep_contention, &Runtime::pp_contention,
        &Runtime::pp_jitter, &Runtime::dp_contention, &Runtime::shard_contention,
        &Runtime::offload_contention, &Runtime::plain_logit_size, &Runtime::fused_logit_size,
        &Runtime::extra_per_parameter, &Runtime::extra_per_activation, &Runtime::allocator_slack,
        &Runtime::cached_reduce_buffers, &Runtime::communicator_memory, &Runtime::memory_error),
    has_fields<RuntimeConstant, std::string_view,
               std::variant<double Runtime::*, Seconds Runtime::*, Bytes Runtime::*>, double, double>(
        &RuntimeConstant::key, &RuntimeConstant::member, &RuntimeConstant::least, &RuntimeConstant::most),
    has_method<RuntimeConstant, double(const Runtime&) const>(&RuntimeConstant::get),
    has_method<RuntimeConstant, void(Runtime&, double) const>(&RuntimeConstant::set),
    has_method<RuntimeConstant, std::string(const Runtime&) const>(&RuntimeConstant::text),
    has<const std::vector<RuntimeConstant>&()>(&runtime_constants),
    has<const RuntimeConstant&(std::string_view)>(&runtime_constant),
    has<Runtime()>(&common_runtime),
    has<void(Runtime&, const Node&)>(&update_runtime),
};

#include <meshplan/layout/stack_rules.hpp>
const Released kLayoutStackRulesHeader{
    has_values({Trait::kTp,
                Trait::kPp,
                Trait::kVpp,
                Trait::kCp,
                Trait::kEp,
                Trait::kEtp,
                Trait::kSequenceParallel,
                Trait::kTpOverlap,
                Trait::kDpOverlap,
                Trait::kEpOverlap,
                Trait::kCudaGraphs,
                Trait::kHybridSharding,
                Trait::kShardGroupInsideCp,
                Trait::kPartialRecompute,
                Trait::kShortPipeline,
                Trait::kReplicatedKvHeads,
                Trait::kReplicatedCpKvHeads,
                Trait::kUnevenFfn,
                Trait::kUnalignedFp8,
                Trait::kLongerPositions,
                Trait::kExperts,
                Trait::kExpertBiases,
                Trait::kTiedEmbeddings,
                Trait::kSlidingWindow,
                Trait::kMla,
                Trait::kMtp,
                Trait::kSeveralMtpLayers,
                Trait::kUnfusedAttention,
                Trait::kHalfMoments}),
    kHolds<(kCountOf<Trait> >= 29)>,
    kSame<Traits, std::uint64_t>,
    has<std::size_t(Trait)>(&first_bit),
    has<std::size_t(Schedule)>(&first_bit),
    has<std::size_t(Sharding)>(&first_bit),
    has<std::size_t(Recompute)>(&first_bit),
    has<std::size_t(Offload)>(&first_bit),
    has<std::size_t(Dispatcher)>(&first_bit),
    has<std::size_t(CpComm)>(&first_bit),
    has<std::size_t(Precision)>(&first_bit),
    has<std::string(Traits, const std::string&)>(&describe),
    has_values({StageSplit::kAny, StageSplit::kNonEmpty, StageSplit::kBalanced, StageSplit::kEven}),
    kHolds<(kCountOf<StageSplit> >= 4)>,
    has_fields<Combination, Traits, Traits, Traits>(&Combination::when, &Combination::needs,
                                                    &Combination::excludes),
    has_fields<StackRules, Traits, StageSplit, std::vector<Combination>>(
        &StackRules::lacks, &StackRules::stage_split, &StackRules::combinations),
    has<StackRules(const Node&)>(&read_stack_rules),
    has<Node(const StackRules&)>(&to_node),
    has<Traits(Schedule, bool)>(&trait),
    kHolds<(trait(Schedule::kGpipe) == trait(Schedule::kGpipe, true))>,
    has_method<StackRules, bool(Schedule) const>(&StackRules::offers),
};

#include <meshplan/layout/training_options.hpp>
const Released kLayoutTrainingOptionsHeader{
    has_values({Loss::kPlain, Loss::kFused, Loss::kChunked}),
    kHolds<(kCountOf<Loss> >= 3)>,
    has_fields<TrainingOptions, Precision, Precision, AttentionKernel, Loss, double, bool>(
        &TrainingOptions::grad_precision, &TrainingOptions::optimizer_precision, &TrainingOptions::attention,
        &TrainingOptions::loss, &TrainingOptions::dropout, &TrainingOptions::fp8_param_gather),
    kHolds<std::equality_comparable<TrainingOptions>>,
};

#include <meshplan/layout/validated_runs.hpp>
const Released kLayoutValidatedRunsHeader{
    has_fields<ValidatedRuns, std::string, double, bool, std::vector<std::string>, std::vector<Precision>,
               int, int>(&ValidatedRuns::set, &ValidatedRuns::error, &ValidatedRuns::experts,
                         &ValidatedRuns::gpus, &ValidatedRuns::precisions, &ValidatedRuns::most_gpus,
                         &ValidatedRuns::longest_sequence),
    has<std::vector<ValidatedRuns>(const Node&)>(&read_validated_runs),
};

#include <meshplan/layout/stack.hpp>
const Released kLayoutStackHeader{
    has_fields<StackDefaults, TrainingOptions, Sharding, bool, bool, bool, bool, bool, Dispatcher, CpComm>(
        &StackDefaults::options, &StackDefaults::sharding, &StackDefaults::sequence_parallel,
        &StackDefaults::tp_overlap, &StackDefaults::dp_overlap, &StackDefaults::ep_overlap,
        &StackDefaults::cuda_graphs, &StackDefaults::dispatcher, &StackDefaults::cp_comm),
    has_fields<Stack, std::string, std::string, std::string, std::string, std::string, StackDefaults,
               StackRules, Runtime, std::vector<ValidatedRuns>>(
        &Stack::name, &Stack::title, &Stack::reference, &Stack::source, &Stack::framework, &Stack::defaults,
        &Stack::rules, &Stack::runtime, &Stack::validated),
    has<Stack(const Catalog&, const Node&)>(&load_stack),
};

#include <meshplan/layout/job.hpp>
const Released kLayoutJobHeader{
    has_fields<Job, Model, Cluster, Stack, int, int, int, Precision, TrainingOptions, double, bool, Bytes,
               double, std::string>(&Job::model, &Job::cluster, &Job::stack, &Job::gpus, &Job::seq_len,
                                    &Job::global_batch, &Job::precision, &Job::options,
                                    &Job::expert_imbalance, &Job::forward_only, &Job::memory_margin,
                                    &Job::nic_gbps, &Job::calibration),
    has_method<Job, double() const>(&Job::tokens_per_step),
    has<int(const Job&, const Layout&)>(&micro_batches),
};

#include <meshplan/layout/collective.hpp>
const Released kLayoutCollectiveHeader{
    has_values({Collective::kAllReduce, Collective::kAllGather, Collective::kReduceScatter,
                Collective::kAllToAll, Collective::kSendRecv}),
    kHolds<(kCountOf<Collective> >= 5)>,
};

#include <meshplan/layout/placement.hpp>
const Released kLayoutPlacementHeader{
    has_fields<Group, int, int, int>(&Group::size, &Group::stride, &Group::gpus),
    has<Group(const Layout&)>(&tp_group),
    has<Group(const Layout&)>(&cp_group),
    has<Group(const Layout&)>(&dp_group),
    has<Group(const Layout&)>(&pp_group),
    has<Group(const Layout&)>(&etp_group),
    has<Group(const Layout&)>(&ep_group),
    has<Group(const Layout&)>(&expert_dp_group),
    has<int(const Cluster&, std::size_t, int)>(&domain_size),
    has_fields<Spread, int, int>(&Spread::domains, &Spread::fewest),
    has<Spread(int, const Group&)>(&spread_over),
    has<bool(int, const Group&, int, int)>(&separates),
    has<const Tier&(const Cluster&, const Group&)>(&outermost_tier),
    has<int(const Cluster&, const Group&)>(&ranks_per_domain),
};

#include <meshplan/layout/settings.hpp>
const Released kLayoutSettingsHeader{
    has_fields<SettingKey, std::string_view, SettingKey::Type, std::string_view,
               std::vector<std::string_view>>(&SettingKey::key, &SettingKey::type, &SettingKey::help,
                                              &SettingKey::choices),
    has_values({SettingKey::Type::kText, SettingKey::Type::kInteger, SettingKey::Type::kNumber,
                SettingKey::Type::kSwitch, SettingKey::Type::kCounts}),
    has<const std::vector<SettingKey>&()>(&job_keys),
    has<const std::vector<SettingKey>&()>(&layout_keys),
    has_fields<LayoutPins, std::vector<int>, std::vector<int>, std::vector<int>, std::vector<int>,
               std::vector<int>, std::vector<int>, std::vector<int>, std::vector<int>, std::vector<int>,
               std::vector<int>, std::vector<Schedule>, std::vector<Sharding>, std::vector<Recompute>,
               std::vector<Offload>, std::vector<bool>, std::vector<bool>, std::vector<bool>,
               std::vector<bool>, std::vector<bool>, std::vector<Dispatcher>, std::vector<CpComm>,
               std::vector<int>>(
        &LayoutPins::tp, &LayoutPins::pp, &LayoutPins::vpp, &LayoutPins::cp, &LayoutPins::ep,
        &LayoutPins::etp, &LayoutPins::dp, &LayoutPins::micro_batch, &LayoutPins::shard_group,
        &LayoutPins::recompute_layers, &LayoutPins::schedule, &LayoutPins::sharding, &LayoutPins::recompute,
        &LayoutPins::offload, &LayoutPins::sequence_parallel, &LayoutPins::tp_overlap,
        &LayoutPins::dp_overlap, &LayoutPins::ep_overlap, &LayoutPins::cuda_graphs, &LayoutPins::dispatcher,
        &LayoutPins::cp_comm, &LayoutPins::stage_layers),
    kHolds<std::equality_comparable<LayoutPins>>,
    has_fields<ResolvedJob, Job, std::vector<std::string>, std::vector<std::string>, bool>(
        &ResolvedJob::job, &ResolvedJob::defaulted, &ResolvedJob::notes, &ResolvedJob::calibrated),
    has_method<ResolvedJob, bool(std::string_view) const>(&ResolvedJob::is_defaulted),
    has_constructor<DescriptorCache, Catalog>(),
    has_method<DescriptorCache, const Catalog&() const>(&DescriptorCache::catalog),
    has_method<DescriptorCache, const Model&(const Node&)>(&DescriptorCache::model),
    has_method<DescriptorCache, const Cluster&(const Node&)>(&DescriptorCache::cluster),
    has_method<DescriptorCache, const Stack&(const Node&)>(&DescriptorCache::stack),
    has_method<DescriptorCache, void(const Node&, Model)>(&DescriptorCache::keep),
    has<ResolvedJob(const Node&, const Catalog&)>(&read_job),
    has<ResolvedJob(const Node&, DescriptorCache&)>(&read_job),
    has<double(const Node&)>(&read_nic_gbps),
    has<LayoutPins(const Node&)>(&read_pins),
    has<Layout(const Node&, const Job&, bool)>(&read_layout),
    kSame<decltype(read_layout(a<const Node&>(), a<const Job&>())), Layout>,
    has<Node(Node)>(&as_one_layout),
    has<Node(const Job&)>(&to_settings),
    has<Node(const Layout&)>(&to_settings),
};

#include <meshplan/layout/defaults.hpp>
const Released kLayoutDefaultsHeader{
    has<int(const Job&)>(&nominal_batch),
    has<int(const Job&, const LayoutPins&)>(&default_batch),
    kSame<decltype(default_batch(a<const Job&>())), int>,
    has<ResolvedJob(ResolvedJob, int, const LayoutPins&)>(&with_gpus),
    kSame<decltype(with_gpus(a<ResolvedJob>(), a<int>())), ResolvedJob>,
    has<Layout(const Job&, Layout, const LayoutPins&, bool)>(&with_stack_defaults),
    kSame<decltype(with_stack_defaults(a<const Job&>(), a<Layout>())), Layout>,
    has<Layout(const Job&, Layout)>(&normalised),
    has<std::vector<int>(const std::vector<int>&, int, int)>(&layers_per_chunk),
};

#include <meshplan/layout/validity.hpp>
const Released kLayoutValidityHeader{
    has<std::optional<std::string>(const Job&, const Layout&, bool)>(&why_invalid),
    kSame<decltype(why_invalid(a<const Job&>(), a<const Layout&>())), std::optional<std::string>>,
    has<bool(const Job&, const Layout&, bool)>(&is_valid),
    kSame<decltype(is_valid(a<const Job&>(), a<const Layout&>())), bool>,
    has<std::vector<int>(const Job&, int, int)>(&conventional_split),
};
