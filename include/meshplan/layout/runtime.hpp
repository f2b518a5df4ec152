// How a stack runs a layout: facts about its code, then the few constants that are fitted to whole runs.
// docs/cost-model.md gives the formula that each one enters.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "meshplan/core/names.hpp"
#include "meshplan/core/units.hpp"

namespace meshplan {

struct Node;

// What `recompute: selective` runs again: the attention core; on MoE models the cheap modules instead; or all
// but attention and every second GEMM.
enum class Selective : std::uint8_t { kAttention, kModules, kMatmuls };
constexpr auto names_of(Selective /*tag*/) { return Names<3>{"attention", "modules", "matmuls"}; }

struct Runtime {
  // Kernels.
  int vocab_multiple = 1;  // the vocabulary is padded to a multiple of this times TP; 1: not padded
  Selective selective = Selective::kAttention;
  bool fused_projections = false;      // Q, K and V are one GEMM, and so are gate and up
  bool fused_activation = false;       // a gated activation keeps no intermediate
  bool fused_accumulation = false;     // weight-gradient GEMMs add straight into the gradient buffer
  bool recompute_stops_early = false;  // at the last tensor needed, which spares a block's last GEMM

  bool fp32_passes = false;  // under autocast, norms, softmax and activations run in FP32

  // State.
  bool casts_weights = false;  // only FP32 weights persist, and every pass casts them; gradients come and go
  int tp_overlap_buffers = 0;  // of the size of a micro-batch's gathered hidden states

  // Stages.
  bool ends_count_as_layers = false;  // its own split deals out the embedding and the loss too

  // Traffic.
  bool async_tp_gradients = false;       // backward TP collectives run beside the gradient GEMMs
  bool keeps_gathered_inputs = false;    // rather than gathering them again in the backward pass
  bool gathers_logits = false;           // every TP rank computes the loss on the whole vocabulary
  bool scatters_sends = false;           // each TP rank sends its own slice to the next stage
  bool zero1_all_reduces = false;        // rather than reduce-scattering
  bool pipeline_keeps_gathered = false;  // with PP, ZeRO 2 and 3 gather and reduce once a step

  // Fitted: the host. A launch is one module's call in one pass; some calls count as more or less than one.
  Seconds launch_time;
  double cast_launches = 0;
  double expert_launches = 0;
  double routing_launches = 0;
  double graph_launch_share = 0;
  Seconds dispatch_sync;
  Seconds step_overhead;

  // Fitted: kernels.
  double gpu_spread = 0;
  double gemm_slowdown = 1;
  double attention_slowdown = 1;
  double pass_traffic = 1;
  double score_traffic = 1;
  double cast_traffic = 1;
  double routing_traffic = 1;
  double ring_traffic = 1;
  double optimizer_traffic = 1;
  double host_optimizer_efficiency = 1;
  Bytes loss_traffic;
  Bytes gather_traffic;

  // Fitted: traffic.
  double collective_slowdown = 1;
  double network_slowdown = 1;
  Seconds collective_wait;
  double tp_contention = 0;
  double cp_contention = 0;
  double ep_contention = 0;
  double pp_contention = 0;
  double pp_jitter = 0;
  double dp_contention = 0;
  double shard_contention = 0;
  double offload_contention = 0;

  // Fitted: memory.
  Bytes plain_logit_size;
  Bytes fused_logit_size;
  Bytes extra_per_parameter;
  Bytes extra_per_activation;
  double allocator_slack = 0;
  double cached_reduce_buffers = 0;
  Bytes communicator_memory;
  double memory_error = 0;

  // More facts about state and traffic.
  bool reduces_replicas_each_pass = false;  // hybrid sharding sums its copies' gradients every micro-batch
  bool zero2_all_reduces = false;           // rather than reduce-scattering
  bool offloads_parameters = false;         // the optimizer takes the shards of weights and gradients with it
  double bucket_elements = 0;       // ZeRO 1 and 2 copy gradients into a bucket this large; overlap takes two
  bool flattens_gradients = false;  // ZeRO 1 and 2 copy them into one tensor before the optimizer's step
  double step_group_elements = 0;   // ZeRO 3 updates so many parameters at a time; 0: all
  bool transformers_modules = false;  // it runs the models of Hugging Face Transformers, and PEFT's adapters
  bool grouped_linear =
      false;  // the experts are Transformer Engine's, with padding and biases in kernels apart
  bool keeps_half_gradients = false;  // a 16-bit gradient stays beside the FP32 one that it is added to

  // More fitted constants.
  Seconds hook_time;         // the host's, for each module with weights in each pass that gathers them
  Seconds scan_time;         // measured: what one SM adds for each MiB that a recurrent layer's scan moves
  Bytes requantise_traffic;  // the time of quantising one parameter's moments, as the bytes moved meanwhile
  double idle_boost = 0;
  double routing_spread = 0;
  double ring_growth = 0;

  // Fitted to the errors on runs left out: what each doubt adds to the error band.
  double band_always = 0;
  double band_experts = 0;
  double band_host = 0;
  double band_traffic = 0;
  double band_scale = 0;
  double band_unproven = 0;
  double band_assumed = 0;

  // More facts about the experts.
  bool weighs_expert_outputs = false;  // and so keeps them, for the router's gradient
  bool keeps_gathered_experts =
      false;  // under ZeRO 3, autograd's views of their weights outlive the forward pass

  // More of the host's time, measured.
  Seconds hook_time_per_rank;  // what each rank of the shard group adds to `hook_time`
  Seconds tp_launch_time;      // what TP adds to `launch_time`
};

// A fitted constant: its key in a stack's file, and the range in which it is physically plausible.
struct RuntimeConstant {
  std::string_view key;
  std::variant<double Runtime::*, Seconds Runtime::*, Bytes Runtime::*> member;
  double least = 0;  // in seconds, bytes or no unit, as are `get` and `set`
  double most = 0;

  [[nodiscard]] double get(const Runtime& runtime) const;
  void set(Runtime& runtime, double value) const;
  [[nodiscard]] std::string text(const Runtime& runtime) const;  // as a file spells it, with its unit
};

const std::vector<RuntimeConstant>& runtime_constants();
const RuntimeConstant& runtime_constant(std::string_view key);  // throws InputError if there is none

// What hardware/runtime.yaml says of every stack that does not say otherwise.
Runtime common_runtime();

// Overrides the values that `map` names.
void update_runtime(Runtime& runtime, const Node& map);

}  // namespace meshplan
