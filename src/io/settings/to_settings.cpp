#include <fmt/format.h>
#include <fmt/ranges.h>

#include <type_traits>

#include "meshplan/layout/settings.hpp"

namespace meshplan {
namespace {

// fmt prints the shortest digits that read back to the same double.
template <class T>
void put_setting(Node& settings, const char* key, const T& value) {
  settings.kind = Node::Kind::kMap;
  if constexpr (std::is_enum_v<T>) {
    settings.children.push_back(Node::scalar(key, std::string(name_of(value)), {}));
  } else {
    settings.children.push_back(Node::scalar(key, fmt::format("{}", value), {}));
  }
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
  put_setting(settings, "precision", job.precision);
  put_setting(settings, "grad_precision", job.options.grad_precision);
  put_setting(settings, "optimizer_precision", job.options.optimizer_precision);
  put_setting(settings, "attention", job.options.attention);
  put_setting(settings, "loss", job.options.loss);
  put_setting(settings, "dropout", job.options.dropout);
  put_setting(settings, "fp8_param_gather", job.options.fp8_param_gather);
  put_setting(settings, "expert_imbalance", job.expert_imbalance);
  put_setting(settings, "forward_only", job.forward_only);
  if (job.memory_margin > Bytes{}) {
    put_setting(settings, "memory_margin", fmt::format("{}GiB", job.memory_margin / kGiB));
  }
  return settings;
}

Node to_settings(const Layout& layout) {
  Node settings;
  put_setting(settings, "tp", layout.tp);
  put_setting(settings, "pp", layout.pp);
  put_setting(settings, "vpp", layout.vpp);
  put_setting(settings, "cp", layout.cp);
  put_setting(settings, "ep", layout.ep);
  put_setting(settings, "etp", layout.etp);
  put_setting(settings, "dp", layout.dp);
  put_setting(settings, "micro_batch", layout.micro_batch);
  put_setting(settings, "stage_layers", fmt::format("{}", fmt::join(layout.stage_layers, "/")));
  put_setting(settings, "schedule", layout.schedule);
  put_setting(settings, "sharding", layout.sharding);
  put_setting(settings, "shard_group", layout.shard_group);
  put_setting(settings, "recompute", layout.recompute);
  put_setting(settings, "recompute_layers", layout.recompute_layers);
  put_setting(settings, "offload", layout.offload);
  put_setting(settings, "sequence_parallel", layout.sequence_parallel);
  put_setting(settings, "tp_overlap", layout.tp_overlap);
  put_setting(settings, "dp_overlap", layout.dp_overlap);
  put_setting(settings, "ep_overlap", layout.ep_overlap);
  put_setting(settings, "cuda_graphs", layout.cuda_graphs);
  put_setting(settings, "dispatcher", layout.dispatcher);
  put_setting(settings, "cp_comm", layout.cp_comm);
  return settings;
}

}  // namespace meshplan
