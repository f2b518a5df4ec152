#include <fmt/format.h>
#include <fmt/ranges.h>

#include <type_traits>

#include "layout/fields.hpp"
#include "meshplan/layout/settings.hpp"
#include "tuning.hpp"

namespace meshplan {
namespace {

// fmt prints the shortest digits that read back to the same double.
template <class T>
void put_setting(Node& settings, std::string_view name, const T& value) {
  const std::string key(name);
  settings.kind = Node::Kind::kMap;
  if constexpr (std::is_enum_v<T>) {
    settings.children.push_back(Node::scalar(key, std::string(name_of(value)), {}));
  } else if constexpr (std::is_same_v<T, std::vector<int>>) {
    settings.children.push_back(Node::scalar(key, fmt::format("{}", fmt::join(value, "/")), {}));
  } else {
    settings.children.push_back(Node::scalar(key, fmt::format("{}", value), {}));
  }
}

// A job that uses none of these keeps the settings that it has always had.
void put_tuning(Node& settings, const Job& job) {
  const TrainingOptions& options = job.options;
  if (const auto& lora = options.lora) {
    put_setting(settings, "tuning", "lora");
    put_setting(settings, "lora_rank", lora->rank);
    put_setting(settings, "lora_targets", spelling_of(lora->targets));
    put_setting(settings, "lora_dropout", lora->dropout);
    if (!also_trained(*lora).empty()) put_setting(settings, "also_trained", also_trained(*lora));
  }
  if (options.weights) put_setting(settings, "weights", *options.weights);
  if (options.master_weights) put_setting(settings, "master_weights", *options.master_weights);
  if (options.liger) put_setting(settings, "liger", true);
  if (options.compile != job.stack.defaults.options.compile)
    put_setting(settings, "compile", options.compile);
}

}  // namespace

Node to_settings(const Job& job) {
  Node settings;
  put_setting(settings, "model", job.model.reference);
  put_setting(settings, "gpus", job.gpus);
  put_setting(settings, "cluster", job.cluster.reference);
  if (job.nic_gbps > 0) put_setting(settings, "nic_gbps", job.nic_gbps);
  put_setting(settings, "stack", job.stack.reference);
  if (!job.calibration.empty()) put_setting(settings, "calibration", job.calibration);
  put_setting(settings, "seq_len", job.seq_len);
  put_setting(settings, "global_batch", job.global_batch);
  // Keys that version 1 lacks are left out at their defaults, so that its locks still match.
  if (job.data.packing != Packing::kNone) {
    put_setting(settings, "packing", job.data.packing);
    put_setting(settings, "doc_len", job.data.doc_len);
  }
  if (job.data.images_per_sample > 0) {
    put_setting(settings, "images_per_sample", job.data.images_per_sample);
    put_setting(settings, "image_size", job.data.image_size);
    put_setting(settings, "train_vision", job.data.train_vision);
  }
  if (job.sets_mtp_layers) put_setting(settings, "mtp_layers", job.model.mtp_layers);
  if (job.options.optimizer != Optimizer::kAdam) put_setting(settings, "optimizer", job.options.optimizer);
  put_setting(settings, "precision", job.precision);
  put_setting(settings, "grad_precision", job.options.grad_precision);
  put_setting(settings, "optimizer_precision", job.options.optimizer_precision);
  put_setting(settings, "attention", job.options.attention);
  put_setting(settings, "loss", job.options.loss);
  put_setting(settings, "dropout", job.options.dropout);
  put_setting(settings, "fp8_param_gather", job.options.fp8_param_gather);
  if (job.routing == Routing::kNatural && job.expert_imbalance == 1) {
    put_setting(settings, "routing", job.routing);
  } else {
    put_setting(settings, "expert_imbalance", job.expert_imbalance);
  }
  if (job.fused_experts) put_setting(settings, "fused_experts", true);
  put_tuning(settings, job);
  put_setting(settings, "forward_only", job.forward_only);
  if (job.memory_margin > Bytes{}) {
    put_setting(settings, "memory_margin", fmt::format("{}GiB", job.memory_margin / kGiB));
  }
  return settings;
}

Node to_settings(const Layout& layout) {
  Node settings;
  for_each_layout_field([&](const auto& field) { put_setting(settings, field.key, layout.*field.value); });
  if (layout.offload_layers == 0)
    std::erase_if(settings.children, [](const Node& value) { return value.key == "offload_layers"; });
  return settings;
}

}  // namespace meshplan
