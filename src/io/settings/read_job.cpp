#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "layout/default_batch.hpp"
#include "layout/refusal.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/layout/settings.hpp"
#include "read_data.hpp"
#include "settings_reader.hpp"
#include "tuning.hpp"

namespace meshplan {
namespace {

constexpr int kDefaultSeqLen = 8192;
constexpr int kDefaultTuningSeqLen = 2048;
constexpr double kUsualDropout = 0.1;

bool has_letters(const Node& value) {
  return std::ranges::any_of(value.as_text(),
                             [](unsigned char c) { return std::isalpha(c) != 0 && std::tolower(c) != 'e'; });
}

int read_gpus(const Node& settings, const Cluster& cluster) {
  const Node* gpus = settings.find("gpus");
  const Node* nodes = settings.find("nodes");
  if (nodes == nullptr) {
    if (gpus == nullptr)
      throw InputError(settings.where, "no GPU count is given: set gpus (--gpus 64) or nodes");
    return gpus->as_int(1, kMaxGpus);
  }
  const int in_nodes = nodes->as_int(1, kMaxGpus / cluster.gpus_per_node) * cluster.gpus_per_node;
  if (gpus != nullptr && gpus->as_int(1, kMaxGpus) != in_nodes) {
    nodes->fail(fmt::format("{} nodes of {} hold {} GPUs, but gpus is {}", nodes->text, cluster.name,
                            in_nodes, gpus->text));
  }
  return in_nodes;
}

Precision read_precision(const Node& value, const Gpu& gpu) {
  const auto precision = value.as<Precision>();
  if (gpu.supports(precision)) return precision;
  std::vector<std::string_view> offered;
  for (const Precision other : all_of<Precision>()) {
    if (gpu.supports(other)) offered.push_back(name_of(other));
  }
  value.fail(
      fmt::format("{} cannot run {}; it has {}", gpu.name, name_of(precision), fmt::join(offered, ", ")));
}

Precision read_state_precision(const Node& value) {
  const std::vector<std::string_view> words{"fp32", "bf16", "fp16"};
  return *named<Precision>(words[value.as_one_of(words)]);
}

double read_dropout(const Node& value) {
  if (has_letters(value)) return value.as_bool() ? kUsualDropout : 0;
  const double rate = value.as_fraction();
  if (rate >= 1) value.fail("must be a rate below 1, or true or false");
  return rate;
}

double read_imbalance(const Node& value) {
  const double ratio = value.as_number();
  if (ratio < 1 || ratio > kMaxExperts) {
    value.fail(fmt::format("is the busiest rank's tokens over the mean, so from 1 to {}", kMaxExperts));
  }
  return ratio;
}

Bytes read_margin(const Node& value, const Gpu& gpu) {
  const Bytes margin = value.as_text().ends_with('%') ? gpu.memory * value.as_fraction() : value.as_bytes();
  if (margin >= gpu.memory) {
    value.fail(fmt::format("leaves nothing of the GPU's {}", format_bytes(gpu.memory)));
  }
  return margin;
}

// Reads a job's keys in turn, keeping track of those that were left out.
class JobReader : SettingsReader<ResolvedJob> {
 public:
  using SettingsReader::SettingsReader;

  ResolvedJob read(DescriptorCache& descriptors) && {
    read_descriptors(descriptors);
    read_size();
    read_training_data(*settings_, resolved_);
    read_recipe();
    read_assumptions();
    if (resolved_.is_defaulted("attention")) fall_back_to_unfused();
    return std::move(resolved_);
  }

 private:
  void read_descriptors(DescriptorCache& descriptors) {
    Job& job = resolved_.job;
    read_model(descriptors);
    if (const Node* layers = settings_->find("mtp_layers")) {
      job.model.mtp_layers = layers->as_int(0, kMaxMtpLayers);
      job.sets_mtp_layers = true;
    }
    job.cluster = descriptors.cluster(given_or("cluster", "dgx-h100"));
    job.stack =
        descriptors.stack(given_or("stack", suits_hf_trainer(*settings_) ? "hf-trainer" : "megatron"));
    if (job.model.mtp_layers > 0 && !job.stack.builds_mtp_layers) {
      job.model.mtp_layers = 0;
      resolved_.notes.push_back(
          fmt::format("{} builds no multi-token prediction layer, so none is counted.", job.stack.name));
    }
    job.options = job.stack.defaults.options;
    read_adapters(*settings_, resolved_);
    if (const Node* rate = settings_->find("nic_gbps")) {
      job.nic_gbps = read_nic_gbps(*rate);
      set_nic_rate(job.cluster, job.nic_gbps * kGbps);
      constexpr double kFastestNic = 1600;
      if (job.nic_gbps > kFastestNic)
        resolved_.notes.push_back(
            fmt::format("No GPU has {:g} Gb/s of network to itself: nic_gbps is for one GPU, in bits, and "
                        "not for a node.",
                        job.nic_gbps));
    }
    if (const Node* profile = settings_->find("calibration")) {
      job.calibration = relative_to(profile->where.source, profile->as_text());
    }
  }

  void read_size() {
    Job& job = resolved_.job;
    const Model& model = job.model;
    job.gpus = read_gpus(*settings_, job.cluster);
    if (const Node* length = given("seq_len")) {
      job.seq_len = read_large_count(*length, kMaxSeqLen);
    } else if (job.options.lora) {
      job.seq_len =
          std::min(kDefaultTuningSeqLen, model.max_positions > 0 ? model.max_positions : kMaxSeqLen);
    } else if (model.seq_len > 0) {
      job.seq_len = model.seq_len;
    } else {
      job.seq_len = model.max_positions > 0 ? std::min(kDefaultSeqLen, model.max_positions) : kDefaultSeqLen;
    }
    if (model.max_positions > 0 && job.seq_len > model.max_positions) {
      resolved_.notes.push_back(
          fmt::format("Sequences of {} tokens are longer than the model's {} positions.",
                      format_integer(job.seq_len), format_integer(model.max_positions)));
    }
    if (read_batch(*settings_, resolved_)) return;
    resolved_.defaulted.emplace_back("global_batch");
    set_default_batch(resolved_, read_pins(*settings_));
  }

  void read_recipe() {
    Job& job = resolved_.job;
    if (const Node* value = given("precision")) {
      job.precision = read_precision(*value, job.cluster.gpu);
    } else if (!job.cluster.gpu.supports(Precision::kBf16)) {
      job.precision = read_precision(Node::scalar("precision", "fp16", settings_->where), job.cluster.gpu);
      resolved_.notes.push_back(
          fmt::format("{} has no BF16, so the precision is fp16.", job.cluster.gpu.name));
    }

    TrainingOptions& options = job.options;
    if (options.grad_precision == Precision::kBf16) {  // as a default, that means the format of the weights
      options.grad_precision =
          job.precision == Precision::kTf32 ? Precision::kFp32 : unquantised(job.precision);
    }
    read_weights_and_kernels(*settings_, resolved_);
    if (const Node* value = given("grad_precision")) options.grad_precision = read_state_precision(*value);
    if (const Node* value = given("optimizer_precision")) {
      options.optimizer_precision = read_state_precision(*value);
    }
    if (const Node* value = settings_->find("optimizer")) options.optimizer = value->as<Optimizer>();
    read_attention();
    if (const Node* value = given("loss")) options.loss = value->as<Loss>();
    if (const Node* value = given("dropout")) options.dropout = read_dropout(*value);
    if (const Node* value = given("fp8_param_gather")) options.fp8_param_gather = value->as_bool();
    if (!is_quantised(job.precision)) options.fp8_param_gather = false;
  }

  // Before Ampere only PyTorch's memory-efficient kernel is fused, and Transformer Engine does not call it.
  void read_attention() {
    Job& job = resolved_.job;
    AttentionKernel& kernel = job.options.attention;
    const Node* value = given("attention");
    if (value != nullptr) kernel = value->as<AttentionKernel>();
    if (job.cluster.gpu.has_flash_attention() || kernel == AttentionKernel::kUnfused) return;
    if (kernel == AttentionKernel::kFlash && job.stack.framework != "megatron") return;
    const std::string lack = fmt::format("{} cannot run flash attention", job.cluster.gpu.name);
    if (value != nullptr) value->fail(lack + ", which needs Ampere or later; it has unfused");
    kernel = AttentionKernel::kUnfused;
    if (job.options.loss == Loss::kFused)
      job.options.loss = Loss::kPlain;  // the fused one is that library's too
    resolved_.notes.push_back(lack + ", so attention and the loss are unfused.");
  }

  // Where its rules refuse the fused kernel, as for FP32, a stack left to choose runs the unfused one.
  void fall_back_to_unfused() {
    Job& job = resolved_.job;
    const Layout plain{.sharding = job.stack.defaults.sharding};
    if (stack_accepts(job, plain, nullptr)) return;
    const AttentionKernel usual = std::exchange(job.options.attention, AttentionKernel::kUnfused);
    if (!stack_accepts(job, plain, nullptr)) {
      job.options.attention = usual;
      return;
    }
    resolved_.notes.push_back(
        fmt::format("{} has no fused attention for this job, so it is unfused.", job.stack.name));
  }

  void read_assumptions() {
    Job& job = resolved_.job;
    if (const Node* value = settings_->find("routing")) job.routing = value->as<Routing>();
    if (const Node* value = given("expert_imbalance")) {
      job.expert_imbalance = read_imbalance(*value);
      job.routing = Routing::kBalanced;
    }
    if (const Node* value = settings_->find("fused_experts"))
      job.fused_experts = value->as_bool() && job.model.has_experts();
    if (const Node* value = given("forward_only")) job.forward_only = value->as_bool();
    if (const Node* value = given("memory_margin")) job.memory_margin = read_margin(*value, job.cluster.gpu);
  }
};

}  // namespace

double read_nic_gbps(const Node& value) {
  const double gbps = has_letters(value) ? value.as_bandwidth(kGbps) / kGbps : value.as_positive();
  if (gbps < 1e-3 || gbps > 1e6) value.fail("must be from 0.001 to 1,000,000 Gb/s");
  return gbps;
}

ResolvedJob read_job(const Node& settings, DescriptorCache& descriptors) {
  return JobReader(settings).read(descriptors);
}

ResolvedJob read_job(const Node& settings, const Catalog& catalog) {
  DescriptorCache descriptors(catalog);
  return read_job(settings, descriptors);
}

}  // namespace meshplan
