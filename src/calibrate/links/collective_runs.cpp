#include "meshplan/calibrate/collective_runs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "calibrate/devices.hpp"
#include "calibrate/links/operation_names.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan {

const std::vector<std::string>& collective_columns() {
  static const std::vector<std::string> kColumns = [] {
    std::vector<std::string> columns = label_columns();
    columns.insert(columns.end(), {"cluster", "nic_gbps", "nodes", "ranks", "op", "bytes", "time_us"});
    return columns;
  }();
  return kColumns;
}

bool is_collective_table(const Table& table) {
  return table.has("ranks") || (table.has("op") && table.has("bytes"));
}

Collective read_collective(const Node& name) {
  const std::optional<Collective> op = collective_spelled(name.as_text());
  return op ? *op : name.as<Collective>();
}

std::optional<BytesPerSecond> nic_rate_in(const Node& settings) {
  const Node* value = settings.find("nic_gbps");
  if (value == nullptr) return std::nullopt;
  return read_nic_gbps(*value) * kGbps;
}

CollectiveRun read_collective_run(const Node& row) {
  Fields fields(row);
  CollectiveRun run{.label = read_label(row),
                    .op = read_collective(fields.required("op")),
                    .ranks = fields.required("ranks").as_int(2, kMaxGpus),
                    .size = Bytes(fields.required("bytes").as_positive())};
  if (const Node* nodes = row.find("nodes")) run.nodes = nodes->as_int(1, run.ranks);
  if (const Node* time = row.find("time_us")) run.time = time->as_positive() * kMicrosecond;
  if (const Node* cluster = row.find("cluster")) run.cluster = *cluster;
  run.nic_rate = nic_rate_in(row);
  if (run.size > kLargestBuffer)
    fields.required("bytes").fail("is more than " + format_bytes(kLargestBuffer));
  return run;
}

std::vector<CollectiveRun> read_collective_table(const Table& table) {
  foreign_columns(table, collective_columns());
  std::vector<CollectiveRun> runs;
  runs.reserve(table.rows.size());
  for (const Node& row : table.rows) runs.push_back(read_collective_run(row));
  return runs;
}

Node cluster_reference(const CollectiveRun& run, const Node* fallback) {
  if (run.cluster) return *run.cluster;
  if (fallback != nullptr) return *fallback;
  const Location file{run.label.where.source};
  if (run.device.empty()) throw InputError(file, "does not say what it ran on: name that with --cluster");
  const std::string cluster = cluster_with_device(run.device);
  if (cluster.empty()) {
    throw InputError(file, fmt::format("no built-in cluster has the GPU {}: name the nearest with --cluster",
                                       in_quotes(run.device)));
  }
  return Node::scalar("cluster", cluster, file);
}

Cluster links_used_by(const CollectiveRun& run, const Cluster& cluster) {
  const int per_node = run.nodes > 0 ? ceil_div(run.ranks, run.nodes) : cluster.gpus_per_node;
  if (per_node > cluster.gpus_per_node) {
    throw InputError(run.label.where, fmt::format("has {} ranks a node, but a node of {} has {} GPUs",
                                                  per_node, cluster.name, cluster.gpus_per_node));
  }
  Cluster used{.gpus_per_node = cluster.gpus_per_node, .tiers = cluster.tiers};
  if (run.nic_rate) set_nic_rate(used, *run.nic_rate);
  if (run.ranks <= per_node) return used;

  used.gpus_per_node = per_node;
  for (Tier& tier : used.tiers) {
    const int size = tier.size < cluster.gpus_per_node ? std::min(tier.size, per_node)
                                                       : tier.size / cluster.gpus_per_node * per_node;
    // What was wired to the GPUs left out lies idle.
    if (!tier.switched && size > 1) tier.bandwidth *= (size - 1.0) / (tier.size - 1);
    tier.oversubscription = std::max(1.0, tier.oversubscription * per_node / cluster.gpus_per_node);
    tier.size = size;
  }
  return used;
}

Seconds predicted_time(const Cluster& cluster, const CollectiveRun& run) {
  return collective_time(links_used_by(run, cluster), group_of(run), run.op, run.size);
}

std::string describe(const CollectiveRun& run) {
  const std::string nodes = run.nodes > 1 ? fmt::format(" on {} nodes", run.nodes) : "";
  return fmt::format("{} of {}, {} ranks{}", name_of(run.op), format_bytes(run.size), run.ranks, nodes);
}

}  // namespace meshplan
