#include "meshplan/cost/collectives.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace meshplan {
namespace {

// NCCL's own discounts on the local links' rate when they feed a tree: with NVLS, and as a plain chain.
constexpr double kNvlsTreeEfficiency = 0.92;
constexpr double kChainTreeEfficiency = 0.92 * 7 / 9;
// Up to four ranks a ring moves few enough bytes that NVLS was measured to gain nothing.
constexpr double kMostRanksWithoutNvls = 4;

// A group's traffic between the domains of one tier, carried by the tier outside it.
struct Crossing {
  const Tier& tier;
  int domain;   // GPUs in each of the domains
  Spread from;  // the group over those domains
  int joined;   // how many separate parts the group is still in once `tier` has linked them
};

// A group as the innermost tier sees it.
struct LocalPart {
  const Tier& tier;
  int domain;
  Spread spread;
  double ranks;         // the mean in one domain
  BytesPerSecond rate;  // of one rank to the others there
};

// Without a switch a GPU's links are shared out among all its peers, and those to other groups lie idle.
BytesPerSecond rate_to_peers(const Tier& tier, double peers) {
  if (tier.switched || tier.size <= 1) return tier.bandwidth;
  return tier.bandwidth * std::clamp(peers, 1.0, tier.size - 1.0) / (tier.size - 1);
}

LocalPart local_part(const Cluster& cluster, const Group& group) {
  const Tier& tier = cluster.tiers.front();
  const int domain = domain_size(cluster, 0, group.gpus);
  const Spread spread = spread_over(domain, group);
  const double ranks = static_cast<double>(group.size) / spread.domains;
  return {tier, domain, spread, ranks, rate_to_peers(tier, ranks - 1)};
}

// Visits the outer tiers that the group crosses, from the inside out; returns the outermost.
template <class Visit>
const Tier& for_each_crossing(const Cluster& cluster, const Group& group, const LocalPart& local,
                              Visit visit) {
  std::size_t tier = 0;
  int domain = local.domain;
  for (Spread spread = local.spread; spread.domains > 1;) {
    const int outer_domain = domain_size(cluster, ++tier, group.gpus);
    Spread outer = spread_over(outer_domain, group);
    outer.domains = std::min(outer.domains, spread.domains);
    visit(Crossing{cluster.tiers[tier], domain, spread, outer.domains});
    domain = outer_domain;
    spread = outer;
  }
  return cluster.tiers[tier];
}

Seconds pipelined(Seconds wire, Seconds ramp) {
  return wire + Seconds(std::sqrt(wire.value() * ramp.value()));
}

// A ring or tree leaves a domain through the NICs of its own ranks there, since the groups beside it use the
// others, and through its share of the domain's uplinks.
BytesPerSecond exit_rate(const Crossing& crossing, const Group& group) {
  const double share = std::max(1.0, static_cast<double>(crossing.domain) / group.stride);
  return crossing.tier.bandwidth *
         std::min<double>(crossing.from.fewest, share / crossing.tier.oversubscription);
}

// One GPU's rate through a tier when the `senders` nearest the edge of its domain all send out of it.
BytesPerSecond uplink_rate(const Tier& tier, int domain, int senders) {
  const double load = tier.oversubscription * std::min(senders, domain) / domain;
  return tier.bandwidth / std::max(1.0, load);
}

// `passes` is 1 for an all-gather or a reduce-scatter, and 2 for an all-reduce.
Seconds ring_time(const Cluster& cluster, const Group& group, const LocalPart& local, int passes,
                  Bytes size) {
  const Bytes chunk = size / group.size;
  const int steps = passes * (group.size - 1);
  Seconds local_hop = local.tier.latency;
  Seconds hops;
  Seconds slowest;
  const Tier& outermost = for_each_crossing(cluster, group, local, [&](const Crossing& crossing) {
    const LinkConstants& link = crossing.tier.constants;
    local_hop = std::max(local_hop, link.posting);
    hops += crossing.tier.latency * (passes * (crossing.from.domains - crossing.joined));
    const Seconds wire = chunk * steps / (exit_rate(crossing, group) * link.ring_efficiency);
    slowest = std::max(slowest, pipelined(wire, link.ramp));
  });
  if (local.ranks > 1) {
    const LinkConstants& link = local.tier.constants;
    hops += local_hop * (passes * (group.size - local.spread.domains));
    const Seconds wire = chunk * (steps + link.own_copy) / (local.rate * link.ring_efficiency);
    slowest = std::max(slowest, pipelined(wire, link.ramp + hops));
  }
  return outermost.constants.startup + hops + slowest;
}

// The latency of one algorithm on one tier, and the time of its bytes there.
struct TierPhase {
  Seconds latency;
  Seconds wire;
};

TierPhase local_reduction(const LocalPart& local, bool in_switch, Bytes size) {
  const LinkConstants& link = local.tier.constants;
  if (in_switch) {
    const double feeding = local.spread.domains > 1 ? kNvlsTreeEfficiency : 1;
    return {link.reduction_latency, size / (local.rate * (link.reduction_efficiency * feeding))};
  }
  if (local.ranks <= 1) return {};
  const double steps = 2 * (local.ranks - 1);
  const Bytes sent = size * ((steps + link.own_copy) / local.ranks);
  return {local.tier.latency * steps, sent / (local.rate * (link.ring_efficiency * kChainTreeEfficiency))};
}

// Switches that reduce take the buffer once. In a double binary tree each domain sends it twice, or once if
// it has a single partner.
TierPhase outer_reduction(const Crossing& crossing, const Group& group, Bytes size) {
  const LinkConstants& link = crossing.tier.constants;
  const BytesPerSecond rate = exit_rate(crossing, group);
  const double levels = std::ceil(std::log2(static_cast<double>(crossing.from.domains) / crossing.joined));
  const TierPhase tree{crossing.tier.latency * (2 * levels),
                       size * (crossing.from.domains > 2 ? 2 : 1) / (rate * link.ring_efficiency)};
  if (!crossing.tier.switch_reduction) return tree;
  return {std::min(tree.latency, link.reduction_latency),
          std::min(tree.wire, size / (rate * link.reduction_efficiency))};
}

// An all-reduce that reduces inside each domain, then between the domains, and broadcasts back.
Seconds hierarchical_time(const Cluster& cluster, const Group& group, const LocalPart& local, bool in_switch,
                          Bytes size) {
  const TierPhase inside = local_reduction(local, in_switch, size);
  Seconds hops = inside.latency;
  Seconds slowest;
  const Tier& outermost = for_each_crossing(cluster, group, local, [&](const Crossing& crossing) {
    const TierPhase between = outer_reduction(crossing, group, size);
    hops += between.latency;
    slowest = std::max(slowest, pipelined(between.wire, crossing.tier.constants.ramp + hops));
  });
  slowest = std::max(slowest, pipelined(inside.wire, local.tier.constants.ramp + hops));
  return outermost.constants.startup + hops + slowest;
}

Seconds all_reduce_time(const Cluster& cluster, const Group& group, const LocalPart& local, Bytes size) {
  Seconds best = ring_time(cluster, group, local, 2, size);
  if (local.spread.domains > 1) best = std::min(best, hierarchical_time(cluster, group, local, false, size));
  if (local.tier.switch_reduction && local.ranks > kMostRanksWithoutNvls) {
    best = std::min(best, hierarchical_time(cluster, group, local, true, size));
  }
  return best;
}

// The share of a rank's peers that lie outside its domain, for the rank that has the most of them.
double remote_share(const Crossing& crossing, const Group& group) {
  return 1 - static_cast<double>(crossing.from.fewest) / group.size;
}

Seconds exchange_time(const Crossing& crossing, const Group& group, Bytes leaving) {
  const LinkConstants& link = crossing.tier.constants;
  const BytesPerSecond rate = uplink_rate(crossing.tier, crossing.domain, group.size * group.stride);
  return pipelined(leaving / (rate * link.all_to_all_efficiency), link.ramp);
}

Seconds local_exchange_time(const LocalPart& local, Bytes sent) {
  const LinkConstants& link = local.tier.constants;
  return local.ranks > 1 ? pipelined(sent / (local.rate * link.all_to_all_efficiency), link.ramp) : Seconds();
}

// Local peers are written to all at once; the CPU posts a message for each remote one.
Seconds all_to_all_time(const Cluster& cluster, const Group& group, const LocalPart& local, Bytes size) {
  const double local_chunks = local.ranks - 1 + local.tier.constants.own_copy;
  Seconds slowest = local_exchange_time(local, size * (local_chunks / group.size));
  const Tier& outermost = for_each_crossing(cluster, group, local, [&](const Crossing& crossing) {
    slowest = std::max(slowest, exchange_time(crossing, group, size * remote_share(crossing, group)));
  });
  const double remote_peers = group.size - local.ranks;
  const Seconds messages = remote_peers * outermost.constants.posting;
  return outermost.constants.startup + outermost.latency + messages + slowest;
}

// A transfer to the GPU `distance` ranks away, which leaves every domain that `leaves` says it does.
template <class Leaves>
Seconds transfer_time(const Cluster& cluster, int gpus, int distance, Bytes size, Leaves leaves) {
  const Tier* outermost = &cluster.tiers.front();
  Seconds wire = size / (rate_to_peers(*outermost, 1) * outermost->constants.send_efficiency);
  for (std::size_t tier = 1; tier < cluster.tiers.size(); ++tier) {
    const int domain = domain_size(cluster, tier - 1, gpus);
    if (!leaves(domain)) break;
    outermost = &cluster.tiers[tier];
    const BytesPerSecond rate =
        uplink_rate(*outermost, domain, distance) * outermost->constants.send_efficiency;
    wire = std::max(tier == 1 ? Seconds() : wire, size / rate);  // a NIC does not go through the local links
  }
  return outermost->constants.startup + outermost->latency + wire;
}

// How many of `places`, all as likely, `draws` draws are expected to hit.
double places_hit(double places, int draws) { return places * (1 - std::pow(1 - 1 / places, draws)); }

}  // namespace

Seconds collective_time(const Cluster& cluster, const Group& group, Collective op, Bytes size) {
  if (group.size <= 1) return {};
  if (op == Collective::kSendRecv) {
    return transfer_time(cluster, group.gpus, group.stride, size,
                         [&](int domain) { return separates(domain, group, 0, group.size - 1); });
  }
  const LocalPart local = local_part(cluster, group);
  if (op == Collective::kAllReduce) return all_reduce_time(cluster, group, local, size);
  if (op == Collective::kAllToAll) return all_to_all_time(cluster, group, local, size);
  return ring_time(cluster, group, local, 1, size);
}

Seconds send_time(const Cluster& cluster, const Group& group, int from, int to, Bytes size) {
  if (from == to) return {};
  return transfer_time(cluster, group.gpus, std::abs(to - from) * group.stride, size,
                       [&](int domain) { return separates(domain, group, from, to); });
}

// A token crosses the network once for each domain that it visits, and NVLink once for each rank.
Seconds deepep_time(const Cluster& cluster, const Group& group, double tokens, int top_k, Bytes token_size,
                    int node_limit) {
  if (group.size <= 1) return {};
  const LocalPart local = local_part(cluster, group);
  const Bytes one_copy = token_size * tokens;
  double visits = places_hit(local.spread.domains, top_k);
  if (node_limit > 0) visits = std::min<double>(visits, node_limit);

  Seconds slowest = local_exchange_time(local, one_copy * places_hit(group.size, top_k));
  const Tier& outermost = for_each_crossing(cluster, group, local, [&](const Crossing& crossing) {
    slowest = std::max(slowest,
                       exchange_time(crossing, group, one_copy * (visits * remote_share(crossing, group))));
  });
  // The ranks first swap token counts, then the tokens.
  return 2 * (outermost.constants.startup + outermost.latency) + slowest;
}

}  // namespace meshplan
