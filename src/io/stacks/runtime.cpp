#include "meshplan/layout/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "meshplan/input/embedded.hpp"
#include "meshplan/input/node.hpp"

namespace meshplan {
namespace {

constexpr std::array<std::pair<std::string_view, bool Runtime::*>, 22> kRuntimeSwitches{{
    {"weighs_expert_outputs", &Runtime::weighs_expert_outputs},
    {"keeps_gathered_experts", &Runtime::keeps_gathered_experts},
    {"transformers_modules", &Runtime::transformers_modules},
    {"flattens_gradients", &Runtime::flattens_gradients},
    {"fp32_passes", &Runtime::fp32_passes},
    {"fused_projections", &Runtime::fused_projections},
    {"fused_activation", &Runtime::fused_activation},
    {"fused_accumulation", &Runtime::fused_accumulation},
    {"recompute_stops_early", &Runtime::recompute_stops_early},
    {"casts_weights", &Runtime::casts_weights},
    {"ends_count_as_layers", &Runtime::ends_count_as_layers},
    {"async_tp_gradients", &Runtime::async_tp_gradients},
    {"keeps_gathered_inputs", &Runtime::keeps_gathered_inputs},
    {"gathers_logits", &Runtime::gathers_logits},
    {"scatters_sends", &Runtime::scatters_sends},
    {"zero1_all_reduces", &Runtime::zero1_all_reduces},
    {"pipeline_keeps_gathered", &Runtime::pipeline_keeps_gathered},
    {"reduces_replicas_each_pass", &Runtime::reduces_replicas_each_pass},
    {"zero2_all_reduces", &Runtime::zero2_all_reduces},
    {"grouped_linear", &Runtime::grouped_linear},
    {"keeps_half_gradients", &Runtime::keeps_half_gradients},
    {"offloads_parameters", &Runtime::offloads_parameters},
}};

double in_base_unit(double value) { return value; }
double in_base_unit(Seconds value) { return value.value(); }
double in_base_unit(Bytes value) { return value.value(); }

std::string spelt(double value) {
  return fmt::format(fmt::runtime(value < 100 ? "{:.3g}" : "{:.0f}"), value);
}
std::string spelt(Seconds value) {
  return value < kMillisecond ? spelt(value / kMicrosecond) + " us" : spelt(value / kMillisecond) + " ms";
}
std::string spelt(Bytes value) {
  return value < kMiB ? spelt(value.value()) + " B" : spelt(value / kMiB) + " MiB";
}

void read_into(double& value, const Node& node) { value = node.as_number(); }
void read_into(Seconds& value, const Node& node) { value = node.as_seconds(); }
void read_into(Bytes& value, const Node& node) { value = node.as_bytes(); }

void read_constant(Runtime& runtime, const RuntimeConstant& constant, const Node& node) {
  std::visit([&](auto member) { read_into(runtime.*member, node); }, constant.member);
  const double value = constant.get(runtime);
  if (value >= constant.least && value <= constant.most) return;
  const auto text_at = [&](double end) {
    constant.set(runtime, end);
    return constant.text(runtime);
  };
  const std::string least = text_at(constant.least);
  node.fail(fmt::format("must be between {} and {}, not {}", least, text_at(constant.most), node.text));
}

}  // namespace

double RuntimeConstant::get(const Runtime& runtime) const {
  return std::visit([&](auto field) { return in_base_unit(runtime.*field); }, member);
}

void RuntimeConstant::set(Runtime& runtime, double value) const {
  std::visit([&]<class T>(T Runtime::* field) { runtime.*field = T{value}; }, member);
}

std::string RuntimeConstant::text(const Runtime& runtime) const {
  return std::visit([&](auto field) { return spelt(runtime.*field); }, member);
}

const std::vector<RuntimeConstant>& runtime_constants() {
  static const std::vector<RuntimeConstant> constants{
      {"launch_time", &Runtime::launch_time, 0, 5e-3},
      {"cast_launches", &Runtime::cast_launches, 0, 10},
      {"expert_launches", &Runtime::expert_launches, 0, 10},
      {"routing_launches", &Runtime::routing_launches, 0, 100},
      {"graph_launch_share", &Runtime::graph_launch_share, 0, 1},
      {"dispatch_sync", &Runtime::dispatch_sync, 0, 0.02},
      {"step_overhead", &Runtime::step_overhead, 0, 10},
      {"hook_time", &Runtime::hook_time, 0, 0.02},
      {"hook_time_per_rank", &Runtime::hook_time_per_rank, 0, 1e-3},
      {"tp_launch_time", &Runtime::tp_launch_time, 0, 5e-3},
      {"scan_time", &Runtime::scan_time, 0, 1e-3},
      {"requantise_traffic", &Runtime::requantise_traffic, 0, 1000},
      {"idle_boost", &Runtime::idle_boost, 0, 0.5},
      {"routing_spread", &Runtime::routing_spread, 0, 10},
      {"ring_growth", &Runtime::ring_growth, 0, 2},
      {"gpu_spread", &Runtime::gpu_spread, 0, 0.2},
      {"gemm_slowdown", &Runtime::gemm_slowdown, 0.7, 10},
      {"attention_slowdown", &Runtime::attention_slowdown, 0.7, 10},
      {"pass_traffic", &Runtime::pass_traffic, 0.25, 20},
      {"score_traffic", &Runtime::score_traffic, 0.25, 20},
      {"cast_traffic", &Runtime::cast_traffic, 0, 20},
      {"routing_traffic", &Runtime::routing_traffic, 0.5, 20},
      {"ring_traffic", &Runtime::ring_traffic, 0, 40},
      {"optimizer_traffic", &Runtime::optimizer_traffic, 0.5, 20},
      {"host_optimizer_efficiency", &Runtime::host_optimizer_efficiency, 0.01, 1},
      {"loss_traffic", &Runtime::loss_traffic, 4, 400},
      {"gather_traffic", &Runtime::gather_traffic, 0, 100},
      {"collective_slowdown", &Runtime::collective_slowdown, 0.5, 10},
      {"network_slowdown", &Runtime::network_slowdown, 0.5, 10},
      {"collective_wait", &Runtime::collective_wait, 0, 0.01},
      {"tp_contention", &Runtime::tp_contention, 0, 1},
      {"cp_contention", &Runtime::cp_contention, 0, 1},
      {"ep_contention", &Runtime::ep_contention, 0, 1},
      {"pp_contention", &Runtime::pp_contention, 0, 2},
      {"pp_jitter", &Runtime::pp_jitter, 0, 0.5},
      {"dp_contention", &Runtime::dp_contention, 0, 1},
      {"shard_contention", &Runtime::shard_contention, 0, 1},
      {"offload_contention", &Runtime::offload_contention, 0, 1},
      {"plain_logit_size", &Runtime::plain_logit_size, 2, 64},
      {"fused_logit_size", &Runtime::fused_logit_size, 2, 64},
      {"extra_per_parameter", &Runtime::extra_per_parameter, 0, 16},
      {"extra_per_activation", &Runtime::extra_per_activation, 0, 64},
      {"allocator_slack", &Runtime::allocator_slack, 0, 1},
      {"cached_reduce_buffers", &Runtime::cached_reduce_buffers, 0, 8},
      {"communicator_memory", &Runtime::communicator_memory, 0, 8 * kGiB.value()},
      {"memory_error", &Runtime::memory_error, 0, 0.5},
      {"band_always", &Runtime::band_always, 0, 2},
      {"band_experts", &Runtime::band_experts, 0, 2},
      {"band_host", &Runtime::band_host, 0, 2},  // hosts differ by a factor of two or three
      {"band_traffic", &Runtime::band_traffic, 0, 2},
      {"band_scale", &Runtime::band_scale, 0, 2},
      {"band_unproven", &Runtime::band_unproven, 0, 2},
      {"band_assumed", &Runtime::band_assumed, 0, 2},
  };
  return constants;
}

const RuntimeConstant& runtime_constant(std::string_view key) {
  const auto found = std::ranges::find(runtime_constants(), key, &RuntimeConstant::key);
  if (found == runtime_constants().end()) throw InputError(fmt::format("a stack has no constant '{}'", key));
  return *found;
}

void update_runtime(Runtime& runtime, const Node& map) {
  Fields fields(map);
  if (const Node* node = fields.optional("vocab_multiple")) runtime.vocab_multiple = node->as_int(1, 65536);
  if (const Node* node = fields.optional("tp_overlap_buffers"))
    runtime.tp_overlap_buffers = node->as_int(0, 64);
  if (const Node* node = fields.optional("bucket_elements"))
    runtime.bucket_elements = node->as_int(0, 2'000'000'000);
  if (const Node* node = fields.optional("step_group_elements"))
    runtime.step_group_elements = node->as_int(0, 2'000'000'000);
  if (const Node* node = fields.optional("selective")) runtime.selective = node->as<Selective>();
  for (const auto& [key, member] : kRuntimeSwitches) {
    if (const Node* node = fields.optional(key)) runtime.*member = node->as_bool();
  }
  for (const RuntimeConstant& constant : runtime_constants()) {
    if (const Node* node = fields.optional(constant.key)) read_constant(runtime, constant, *node);
  }
  fields.finish();
}

Runtime common_runtime() {
  Runtime runtime;
  update_runtime(runtime, embedded_file("hardware/runtime.yaml"));
  return runtime;
}

}  // namespace meshplan
