#include "meshplan/hardware/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "meshplan/input/catalog.hpp"
#include "meshplan/input/node.hpp"

namespace meshplan {
namespace {

constexpr int kLargestDomain = 1 << 24;

double read_link_efficiency(const Node& value) {
  const double share = value.as_fraction();
  if (share <= 0) value.fail("must be above 0");
  return share;
}

BytesPerSecond read_link_rate(const Node& value) {
  const BytesPerSecond rate = value.as_bandwidth();
  if (rate.value() <= 0) value.fail("must be above 0");
  if (rate < kGbps / 2 || rate > 20'000 * kGBps)
    value.fail(value.text + " is no link's rate; is its unit right? InfiniBand NDR has 400 Gb/s");
  return rate;
}

// The keys that a link's file sets and that a tier may set again.
void read_link_settings(Fields& fields, Tier& tier) {
  if (const Node* value = fields.optional("bandwidth")) tier.bandwidth = read_link_rate(*value);
  if (const Node* value = fields.optional("switched")) tier.switched = value->as_bool();
  if (const Node* value = fields.optional("backing")) tier.backing = value->as<Backing>();
  read_link_constants(fields, tier);
  if (const Node* value = fields.optional("switch_reduction")) {
    tier.switch_reduction = value->as_bool();
    if (tier.switch_reduction && tier.constants.reduction_efficiency == 0) {
      value->fail(
          fmt::format("the switches of {} cannot reduce (it has no reduction_efficiency)", tier.link));
    }
  }
}

// In GPUs; `all` is larger than any number, so that it sorts last.
int read_tier_size(const Node& tier, int gpus_per_node) {
  Fields fields(tier);
  const Node& size = fields.required("size");
  if (size.as_text().find_first_of("0123456789") != std::string::npos) return size.as_int(1, kLargestDomain);
  return size.as_one_of({"node", "all"}) == 0 ? gpus_per_node : std::numeric_limits<int>::max();
}

// A tier that names no link carries on the one inside it, as a spine carries on its leaves.
Tier read_tier(const Catalog& catalog, const Node& map, const Tier* inner, int size) {
  Fields fields(map);
  const Node* link = inner != nullptr ? fields.optional("link") : &fields.required("link");
  Tier tier = link != nullptr ? load_link(catalog, *link) : *inner;
  fields.required("size");
  tier.size = size == std::numeric_limits<int>::max() ? 0 : size;
  tier.key = map.key;
  const Node* title = fields.optional("title");
  tier.name = title != nullptr ? title->as_text() : map.key;
  tier.oversubscription = 1;
  if (const Node* ratio = fields.optional("oversubscription")) {
    tier.oversubscription = ratio->as_positive();
    if (tier.oversubscription < 1) ratio->fail("must be 1 or more: 7 means one uplink to seven downlinks");
    if (inner == nullptr && tier.oversubscription > 1) ratio->fail("the innermost tier has no uplinks");
  }
  read_link_settings(fields, tier);
  fields.finish();
  return tier;
}

void check_tier_nesting(const Node& map, const Tier& tier, const Tier* inner, int gpus_per_node) {
  const Node& size = *map.find("size");
  if (inner != nullptr && inner->size == tier.size) {
    size.fail(fmt::format("tiers '{}' and '{}' are the same size", inner->key, tier.key));
  }
  if (inner != nullptr && tier.size % inner->size != 0) {
    size.fail(fmt::format("{} GPUs are not a whole number of the {}-GPU domains of tier '{}'", tier.size,
                          inner->size, inner->key));
  }
  if (tier.size % gpus_per_node != 0 && gpus_per_node % tier.size != 0) {
    size.fail(
        fmt::format("{} GPUs neither divide a node of {} nor fill whole nodes", tier.size, gpus_per_node));
  }
}

// Tiers are a map, so that a file that extends another can change one line of one; their sizes order them.
std::vector<Tier> read_tiers(const Catalog& catalog, const Node& map, int gpus_per_node) {
  if (map.kind != Node::Kind::kMap) map.fail("expected a map from each tier's name to its link and size");
  std::vector<std::pair<int, const Node*>> by_size;
  for (const Node& tier : map.children) {
    if (tier.kind != Node::Kind::kNull) by_size.emplace_back(read_tier_size(tier, gpus_per_node), &tier);
  }
  std::sort(by_size.begin(), by_size.end());

  std::vector<Tier> tiers;
  for (const auto& [size, node] : by_size) {
    const Tier* inner = tiers.empty() ? nullptr : &tiers.back();
    Tier tier = read_tier(catalog, *node, inner, size);
    check_tier_nesting(*node, tier, inner, gpus_per_node);
    tiers.push_back(std::move(tier));
  }
  if (tiers.empty() || tiers.back().size != 0) map.fail("the outermost tier must have 'size: all'");
  return tiers;
}

void read_host(const Catalog& catalog, const Node& map, Cluster& cluster) {
  Fields fields(map);
  const Tier link = load_link(catalog, fields.required("link"));
  const Node* sharing = fields.optional("gpus_per_link");
  const int gpus_per_link = sharing != nullptr ? sharing->as_int(1, kLargestDomain) : 1;
  cluster.host_link = link.link;
  cluster.host_memory = fields.required("memory").as_bytes();
  if (cluster.host_memory < 4 * kGiB)
    fields.required("memory").fail("is too little for a node; is its unit right?");
  cluster.host_memory_bandwidth = read_link_rate(fields.required("memory_bandwidth"));
  cluster.host_bandwidth = std::min(
      link.bandwidth * link.constants.send_efficiency / std::min(gpus_per_link, cluster.gpus_per_node),
      cluster.host_memory_bandwidth / cluster.gpus_per_node);
  fields.finish();
}

// An inherited node_power was stated for the GPUs of the file that has it. Their power is exchanged for that
// of this node's, and the rest (CPUs, fans, NICs) goes with their number.
Watts read_node_power(const Catalog& catalog, const Node& power, const Descriptor& descriptor,
                      const Cluster& cluster) {
  const auto states_it = [&](const Node& base) {
    const Node* own = base.find("node_power");
    return own != nullptr && own->where.source == power.where.source;
  };
  const auto origin = std::ranges::find_if(descriptor.bases, states_it);
  if (origin == descriptor.bases.end()) return power.as_watts();
  const Node* gpu = origin->find("gpu");
  const Node* count = origin->find("gpus_per_node");
  const Watts their_gpu = gpu == nullptr ? cluster.gpu.power : load_gpu(catalog, *gpu).power;
  const int their_count = count == nullptr ? cluster.gpus_per_node : count->as_int(1, kLargestDomain);
  const Watts rest = std::max(Watts{}, power.as_watts() / their_count - their_gpu);
  return (cluster.gpu.power + rest) * cluster.gpus_per_node;
}

// The name and the title that a descriptor gives itself, or else what it was found by.
std::pair<std::string, std::string> read_name_and_title(Fields& fields, const Descriptor& descriptor) {
  const Node* name = fields.optional("name");
  const Node* title = fields.optional("title");
  const std::string own_name = name != nullptr ? name->as_text() : descriptor.reference;
  return {own_name, title != nullptr ? title->as_text() : own_name};
}

}  // namespace

void read_link_constants(Fields& fields, Tier& tier) {
  const auto read_time = [&](std::string_view key, Seconds& time) {
    if (const Node* value = fields.optional(key)) time = value->as_seconds();
    if (time > 0.1 * kSecond)
      fields.required(key).fail("is far too long for a link; is its unit right? They take microseconds");
  };
  const auto read_share = [&](std::string_view key, double& share) {
    if (const Node* value = fields.optional(key)) share = read_link_efficiency(*value);
  };
  LinkConstants& constants = tier.constants;
  read_time("latency", tier.latency);
  read_time("startup", constants.startup);
  read_time("ramp", constants.ramp);
  read_time("posting", constants.posting);
  read_time("reduction_latency", constants.reduction_latency);
  read_share("ring_efficiency", constants.ring_efficiency);
  read_share("all_to_all_efficiency", constants.all_to_all_efficiency);
  read_share("send_efficiency", constants.send_efficiency);
  read_share("reduction_efficiency", constants.reduction_efficiency);
  if (const Node* value = fields.optional("own_copy")) constants.own_copy = value->as_fraction();
}

Tier load_link(const Catalog& catalog, const Node& reference) {
  const Descriptor descriptor = catalog.open(DescriptorKind::kLink, reference);
  Fields fields(descriptor.document);
  Tier tier;
  std::tie(tier.link_name, tier.link) = read_name_and_title(fields, descriptor);
  tier.kind = fields.required("kind").as<LinkKind>();
  for (const char* key :
       {"bandwidth", "latency", "startup", "ring_efficiency", "all_to_all_efficiency", "send_efficiency"}) {
    fields.required(key);
  }
  read_link_settings(fields, tier);
  fields.finish();
  return tier;
}

Cluster load_cluster(const Catalog& catalog, const Node& reference) {
  const Descriptor descriptor = catalog.open(DescriptorKind::kCluster, reference);
  Fields fields(descriptor.document);
  Cluster cluster;
  std::tie(cluster.name, cluster.title) = read_name_and_title(fields, descriptor);
  cluster.reference = descriptor.reference;
  cluster.gpu = load_gpu(catalog, fields.required("gpu"));
  cluster.gpus_per_node = fields.required("gpus_per_node").as_int(1, kLargestDomain);
  cluster.tiers = read_tiers(catalog, fields.required("tiers"), cluster.gpus_per_node);
  read_host(catalog, fields.required("host"), cluster);
  cluster.node_power = read_node_power(catalog, fields.required("node_power"), descriptor, cluster);
  fields.finish();
  return cluster;
}

void set_nic_rate(Cluster& cluster, BytesPerSecond rate) {
  for (Tier& tier : cluster.tiers) {
    if (tier.kind == LinkKind::kNetwork) tier.bandwidth = rate;
  }
}

}  // namespace meshplan
