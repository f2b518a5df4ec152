#include "released.hpp"

#include <meshplan/hardware/kernel_shapes.hpp>
const Released kHardwareKernelShapesHeader{
    has_values({GemmForm::kNt, GemmForm::kNn, GemmForm::kTn}),
    kHolds<(kCountOf<GemmForm> >= 3)>,
    has_fields<Gemm, Precision, GemmForm, std::int64_t, std::int64_t, std::int64_t, std::int64_t, bool, bool>(
        &Gemm::dtype, &Gemm::form, &Gemm::m, &Gemm::n, &Gemm::k, &Gemm::groups, &Gemm::batched,
        &Gemm::accumulates_fp32),
    kHolds<std::totally_ordered<Gemm>>,
    has<Flops(const Gemm&)>(&flops_of),
    has_values({AttentionKernel::kFlash, AttentionKernel::kFlash2, AttentionKernel::kUnfused}),
    kHolds<(kCountOf<AttentionKernel> >= 3)>,
    has_fields<Attention, AttentionKernel, std::int64_t, std::int64_t, std::int64_t, int, int, int, int, bool,
               int>(&Attention::kernel, &Attention::batch, &Attention::q_len, &Attention::kv_len,
                    &Attention::heads, &Attention::kv_heads, &Attention::qk_dim, &Attention::v_dim,
                    &Attention::causal, &Attention::window),
    kHolds<std::totally_ordered<Attention>>,
    has<Flops(const Attention&)>(&flops_of),
};

#include <meshplan/hardware/kernel_model.hpp>
const Released kHardwareKernelModelHeader{
    has_fields<GemmConstants, double, double, double, double, double, double, double, double, double, double,
               Seconds, Seconds, Seconds, Seconds, double, Seconds>(
        &GemmConstants::sustained, &GemmConstants::operand_cost, &GemmConstants::output_cost,
        &GemmConstants::spill_cost, &GemmConstants::tile_rate, &GemmConstants::tile_feed,
        &GemmConstants::bandwidth, &GemmConstants::even_rate, &GemmConstants::odd_rate,
        &GemmConstants::odd_output, &GemmConstants::tile, &GemmConstants::split, &GemmConstants::group,
        &GemmConstants::fixed, &GemmConstants::cast_bytes, &GemmConstants::cast_fixed),
    kHolds<std::equality_comparable<GemmConstants>>,
    has_fields<AttentionConstants, double, double, double, double, double, double, Seconds>(
        &AttentionConstants::rate, &AttentionConstants::narrow, &AttentionConstants::wide,
        &AttentionConstants::widest, &AttentionConstants::tail, &AttentionConstants::traffic,
        &AttentionConstants::fixed),
    kHolds<std::equality_comparable<AttentionConstants>>,
    has_values({AttentionPass::kForward, AttentionPass::kBackward}),
    kHolds<(kCountOf<AttentionPass> >= 2)>,
    has_values({StreamKernel::kAdd, StreamKernel::kCopy, StreamKernel::kRmsNorm, StreamKernel::kFusedAdamw,
                StreamKernel::kHostToDevice, StreamKernel::kDeviceToHost}),
    kHolds<(kCountOf<StreamKernel> >= 6)>,
    has<bool(StreamKernel)>(&is_host_copy),
    has_fields<StreamConstants, double, Seconds>(&StreamConstants::bandwidth, &StreamConstants::fixed),
    kHolds<std::equality_comparable<StreamConstants>>,
    has_values(
        {Overhead::kStream, Overhead::kGraph, Overhead::kRoundTrip, Overhead::kSlice, Overhead::kSlicePdl}),
    kHolds<(kCountOf<Overhead> >= 5)>,
    has_values({GemmExtra::kNone, GemmExtra::kCast, GemmExtra::kFp32Accumulation}),
    kHolds<(kCountOf<GemmExtra> >= 3)>,
    has_fields<KernelModel, Watts, double, double, EnumMap<Precision, GemmConstants>,
               EnumMap<AttentionPass, AttentionConstants>, EnumMap<AttentionPass, AttentionConstants>,
               EnumMap<StreamKernel, StreamConstants>, EnumMap<Overhead, Seconds>, GemmExtra,
               std::vector<std::pair<Gemm, Seconds>>,
               EnumMap<AttentionPass, std::vector<std::pair<Attention, Seconds>>>>(
        &KernelModel::reference_power, &KernelModel::power_exponent, &KernelModel::scale, &KernelModel::gemm,
        &KernelModel::flash, &KernelModel::flash2, &KernelModel::stream, &KernelModel::overhead,
        &KernelModel::table_includes, &KernelModel::timed_gemms, &KernelModel::timed_attention),
    has_method<KernelModel, const AttentionConstants&(AttentionKernel, AttentionPass) const>(
        &KernelModel::attention),
    has_method<KernelModel, AttentionConstants&(AttentionKernel, AttentionPass)>(&KernelModel::attention),
};

#include <meshplan/hardware/gpu.hpp>
const Released kHardwareGpuHeader{
    has_fields<Gpu, std::string, std::string, std::string, std::string, std::string, std::string, int,
               EnumMap<Precision, FlopsPerSecond>, Bytes, Bytes, BytesPerSecond, Bytes, BytesPerSecond, Watts,
               bool, KernelModel, double, double, double>(
        &Gpu::name, &Gpu::title, &Gpu::architecture, &Gpu::card, &Gpu::source, &Gpu::kernel_basis, &Gpu::sms,
        &Gpu::peak, &Gpu::memory, &Gpu::context_memory, &Gpu::memory_bandwidth, &Gpu::l2_cache,
        &Gpu::host_link, &Gpu::power, &Gpu::transposes_fp8, &Gpu::kernels, &Gpu::training_rate,
        &Gpu::probed_training_rate, &Gpu::fp4_training_rate),
    has_method<Gpu, bool(Precision) const>(&Gpu::supports),
    has<Gpu(const Catalog&, const Node&)>(&load_gpu),
};

#include <meshplan/hardware/cluster.hpp>
const Released kHardwareClusterHeader{
    has_values({LinkKind::kNvlink, LinkKind::kPcie, LinkKind::kNetwork}),
    kHolds<(kCountOf<LinkKind> >= 3)>,
    has_fields<LinkConstants, Seconds, Seconds, Seconds, Seconds, double, double, double, double, double>(
        &LinkConstants::startup, &LinkConstants::ramp, &LinkConstants::posting,
        &LinkConstants::reduction_latency, &LinkConstants::ring_efficiency,
        &LinkConstants::all_to_all_efficiency, &LinkConstants::send_efficiency,
        &LinkConstants::reduction_efficiency, &LinkConstants::own_copy),
    has_fields<Tier, std::string, std::string, int, BytesPerSecond, Seconds, double, std::string, std::string,
               LinkKind, bool, bool, LinkConstants>(&Tier::name, &Tier::link, &Tier::size, &Tier::bandwidth,
                                                    &Tier::latency, &Tier::oversubscription, &Tier::key,
                                                    &Tier::link_name, &Tier::kind, &Tier::switched,
                                                    &Tier::switch_reduction, &Tier::constants),
    has_fields<Cluster, std::string, std::string, std::string, Gpu, int, std::vector<Tier>, std::string,
               BytesPerSecond, Bytes, BytesPerSecond, Watts>(
        &Cluster::name, &Cluster::title, &Cluster::reference, &Cluster::gpu, &Cluster::gpus_per_node,
        &Cluster::tiers, &Cluster::host_link, &Cluster::host_bandwidth, &Cluster::host_memory,
        &Cluster::host_memory_bandwidth, &Cluster::node_power),
    has<Tier(const Catalog&, const Node&)>(&load_link),
    has<void(Fields&, Tier&)>(&read_link_constants),
    has<Cluster(const Catalog&, const Node&)>(&load_cluster),
    has<void(Cluster&, BytesPerSecond)>(&set_nic_rate),
};

#include <meshplan/hardware/kernel_constants.hpp>
const Released kHardwareKernelConstantsHeader{
    has_values({ConstantRole::kRate, ConstantRole::kCost, ConstantRole::kShape}),
    has<const std::vector<KernelConstant<GemmConstants>>&(const GemmConstants&)>(&constants_of),
    has<const std::vector<KernelConstant<AttentionConstants>>&(const AttentionConstants&)>(&constants_of),
    has<const std::vector<KernelConstant<StreamConstants>>&(const StreamConstants&)>(&constants_of),
    has<void(const Node&, KernelModel&)>(&read_kernel_model),
    has<std::string(const Gpu&)>(&kernel_model_yaml),
    has_fields<KernelConstant<GemmConstants>, std::string_view,
               std::variant<double GemmConstants::*, Seconds GemmConstants::*>, ConstantRole, double, double>(
        &KernelConstant<GemmConstants>::key, &KernelConstant<GemmConstants>::member,
        &KernelConstant<GemmConstants>::role, &KernelConstant<GemmConstants>::max,
        &KernelConstant<GemmConstants>::spread),
    has_method<KernelConstant<GemmConstants>, bool() const>(&KernelConstant<GemmConstants>::is_time),
    has_method<KernelConstant<GemmConstants>, double(const GemmConstants&) const>(
        &KernelConstant<GemmConstants>::get),
    has_method<KernelConstant<GemmConstants>, void(GemmConstants&, double) const>(
        &KernelConstant<GemmConstants>::set),
};
