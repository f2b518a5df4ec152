// What is to be trained, on what, with which software: everything that a search holds fixed.
#pragma once

#include <cstdint>
#include <string>

#include "meshplan/hardware/cluster.hpp"
#include "meshplan/layout/layout.hpp"
#include "meshplan/layout/stack.hpp"
#include "meshplan/layout/training_options.hpp"
#include "meshplan/model/model.hpp"

namespace meshplan {

// Benchmarks force every expert to get as many tokens; a trained router does not.
enum class Routing : std::uint8_t { kBalanced, kNatural };
constexpr auto names_of(Routing /*tag*/) { return Names<2>{"balanced", "natural"}; }

struct Job {
  Model model;
  Cluster cluster;  // with `nic_gbps` and the calibration applied
  Stack stack;
  int gpus = 0;
  int seq_len = 0;
  int global_batch = 0;  // sequences
  Precision precision = Precision::kBf16;
  TrainingOptions options;
  double expert_imbalance = 1;  // tokens on the busiest expert rank over the mean
  bool forward_only = false;
  Bytes memory_margin;  // headroom that a layout must leave free to count as fitting

  double nic_gbps = 0;      // 0: the cluster's own
  std::string calibration;  // the profile's path, if one is applied

  TrainingData data{};
  bool sets_mtp_layers = false;          // `model.mtp_layers` is the job's choice, not the model's own
  Routing routing = Routing::kBalanced;  // an `expert_imbalance` above 1 overrides it
  bool fused_experts = false;            // the experts' MLP is one grouped kernel, sized on the GPU

  [[nodiscard]] double tokens_per_step() const { return static_cast<double>(seq_len) * global_batch; }

  // The share of those that is not padding.
  [[nodiscard]] double useful_share() const {
    return data.packing == Packing::kPadded ? static_cast<double>(data.doc_len) / seq_len : 1;
  }
};

inline int micro_batches(const Job& job, const Layout& layout) {
  return job.global_batch / (layout.dp * layout.micro_batch);
}

}  // namespace meshplan
