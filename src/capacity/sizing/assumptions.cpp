#include <fmt/format.h>

#include "meshplan/capacity/training.hpp"
#include "meshplan/input/embedded.hpp"

namespace meshplan {
namespace {

// The ranges only keep days and costs finite; each is far wider than real use.
double within(const Node& node, double value, double least, double most, std::string_view unit = {}) {
  if (value < least || value > most) node.fail(fmt::format("must be from {:g} to {:g}{}", least, most, unit));
  return value;
}

Seconds read_duration(const Node& value) {
  return kDay * within(value, value.as_seconds() / kDay, 0, 365, " days");
}

RunAssumptions read_operations_file() {
  const Node document = embedded_file("hardware/operations.yaml");
  Fields fields(document);
  RunAssumptions for_one_gpu_nodes{
      .failure_rate =
          fields.required("failure_rate").as_positive() / fields.required("failure_rate_gpus").as_positive(),
      .restart_time = fields.required("restart_time").as_seconds(),
      .storage_bandwidth = fields.required("storage_bandwidth").as_bandwidth(),
      .storage_bandwidth_per_node = fields.required("storage_bandwidth_per_node").as_bandwidth(),
      .checkpoint = fields.required("checkpoint").as<SaveMode>()};
  fields.finish();
  return for_one_gpu_nodes;
}

RunAssumptions usual_assumptions(const Cluster& cluster) {
  static const RunAssumptions kBuiltIn = read_operations_file();
  RunAssumptions usual = kBuiltIn;
  usual.failure_rate *= cluster.gpus_per_node;
  usual.node_power =
      cluster.node_power > Watts{} ? cluster.node_power : cluster.gpu.power * cluster.gpus_per_node;
  return usual;
}

Node price_of(const Node& price, const Node* clusters, const Cluster& cluster, const Catalog& catalog) {
  const std::vector<Node> names = clusters != nullptr ? clusters->as_list() : std::vector<Node>{};
  if (names.size() <= 1) return price;
  const std::vector<Node> prices = price.as_list();
  if (prices.size() == 1) return prices.front();
  if (prices.size() != names.size()) {
    price.fail(
        fmt::format("has {} prices for {} clusters: give one, or one for each", prices.size(), names.size()));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (catalog.open(DescriptorKind::kCluster, names[i]).reference == cluster.reference) return prices[i];
  }
  price.fail(fmt::format("has no price for {}", cluster.name));
}

}  // namespace

const std::vector<SettingKey>& run_keys() {
  using enum SettingKey::Type;
  static const std::vector<SettingKey> kKeys{
      {"tokens", kNumber, "Tokens to train on, as 15T or 1.5e13: adds days, GPU-hours and energy"},
      {"price", kNumber, "Price of a GPU-hour, in any currency; with several clusters, one for each"},
      {"failure_rate", kNumber, "Failures per 1,000 node-days (default: 3.8 for nodes of eight GPUs)"},
      {"restart_time", kText,
       "From a failure to the next step, besides reading the checkpoint (default: 10min)"},
      {"storage_bandwidth", kText, "Checkpoint rate of the whole job (default: 1GB/s a node, up to 2TB/s)"},
      {"checkpoint",
       kText,
       "Whether training waits for a save to be written (default: sync)",
       {"sync", "async"}},
      {"checkpoint_interval", kText, "Time between saves, as 30min (default: the one that loses least)"},
      {"node_power", kText, "What a node draws on average, as 8kW (default: its rated maximum)"},
  };
  return kKeys;
}

RunAssumptions read_assumptions(const Node& settings, const Cluster& cluster, const Catalog& catalog) {
  RunAssumptions run = usual_assumptions(cluster);
  if (const Node* value = settings.find("tokens")) {
    constexpr double kFewestTokens = 1e4;
    run.tokens = within(*value, value->as_count(), 1, 1e20);
    if (run.tokens < kFewestTokens)
      value->fail(
          fmt::format("{0:g} tokens are less than a step; did you mean {0:g}B or {0:g}T?", run.tokens));
  }
  if (const Node* value = settings.find("price")) {
    const Node price = price_of(*value, settings.find("cluster"), cluster, catalog);
    run.price = within(price, price.as_positive(), 0, 1e9);
  }
  if (const Node* value = settings.find("failure_rate")) {
    run.failure_rate = value->as_number();
    if (run.failure_rate != 0) within(*value, run.failure_rate, 1e-6, 1e6, ", or 0");
  }
  if (const Node* value = settings.find("restart_time")) run.restart_time = read_duration(*value);
  if (const Node* value = settings.find("storage_bandwidth")) {
    run.storage_bandwidth = kGBps * within(*value, value->as_bandwidth() / kGBps, 1e-3, 1e9, " GB/s");
    run.storage_bandwidth_per_node = run.storage_bandwidth;
  }
  if (const Node* value = settings.find("checkpoint")) run.checkpoint = value->as<SaveMode>();
  if (const Node* value = settings.find("checkpoint_interval")) {
    run.checkpoint_interval = read_duration(*value);
    if (run.checkpoint_interval == Seconds{}) value->fail("must be above 0");
  }
  if (const Node* value = settings.find("node_power")) {
    run.node_power = Watts(within(*value, value->as_watts().value(), 1, 1e7, " W"));
  }
  return run;
}

}  // namespace meshplan
