// The training software, as data: the layouts it accepts, its defaults, and how it runs them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "meshplan/layout/layout.hpp"
#include "meshplan/layout/runtime.hpp"
#include "meshplan/layout/stack_rules.hpp"
#include "meshplan/layout/training_options.hpp"
#include "meshplan/layout/validated_runs.hpp"

namespace meshplan {

class Catalog;
struct Node;

// Those of a well-configured run. A switch applies only where it can: sequence_parallel needs TP.
struct StackDefaults {
  TrainingOptions options;
  Sharding sharding = Sharding::kNone;
  bool sequence_parallel = false;
  bool tp_overlap = false;
  bool dp_overlap = false;
  bool ep_overlap = false;
  bool cuda_graphs = false;
  Dispatcher dispatcher = Dispatcher::kAllToAll;
  CpComm cp_comm = CpComm::kRing;
};

struct Stack {
  std::string name;
  std::string title;
  std::string reference;  // what loads it again: a catalog name or a path
  std::string source;
  std::string framework;  // what `plan export` writes it for; empty if there is no exporter

  StackDefaults defaults;
  StackRules rules;
  Runtime runtime;
  std::vector<ValidatedRuns> validated;  // empty: no measured run has checked it
  std::string release;                   // of the framework: "0.21.0"; empty for whichever is current
  bool builds_mtp_layers = true;         // false: it trains a model without its multi-token prediction
  std::optional<Runtime> uncompiled{};   // its runtime with `compile` off, where it compiles by default
};

Stack load_stack(const Catalog& catalog, const Node& reference);

}  // namespace meshplan
