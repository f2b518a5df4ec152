// Which cluster and GPU a set of measurements is of.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "calibrate/devices.hpp"
#include "io/catalog/card_names.hpp"
#include "meshplan/calibrate/measurements.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// Its name in the catalog, of which a file may give an alias; nothing if the catalog lacks it.
std::optional<std::string> catalog_name(const Node& gpu, const Catalog& catalog) {
  for (const std::string& name : catalog.names(DescriptorKind::kGpu)) {
    if (folded_name(name) == folded_name(gpu.text)) return name;
  }
  for (const std::string& name : catalog.names(DescriptorKind::kGpu)) {
    for (const std::string& alias :
         catalog.open(DescriptorKind::kGpu, Node::scalar("gpu", name, {})).aliases) {
      if (folded_name(alias) == folded_name(gpu.text)) return name;
    }
  }
  return std::nullopt;
}

std::string gpu_of(const CardTimings& card, const Catalog& catalog) {
  return catalog_name(*card.gpu, catalog).value_or(card.gpu->text);
}

Cluster implied_by_cards(const std::vector<CardTimings>& cards, const Catalog& catalog) {
  std::map<std::string, Node> gpus;
  for (const CardTimings& card : cards) {
    if (card.gpu) gpus.emplace(gpu_of(card, catalog), *card.gpu);
  }
  if (gpus.size() == 1) return cluster_of_gpu(gpus.begin()->second, catalog);

  std::vector<std::string> names;
  names.reserve(gpus.size());
  for (const auto& [name, cell] : gpus) names.push_back(name);
  throw InputError(
      gpus.begin()->second.where,
      fmt::format(
          "the measurements are of several GPUs ({}), and a profile is of one: choose it with --cluster",
          fmt::join(names, ", ")));
}

Cluster implied_cluster(const Measurements& all, const Catalog& catalog) {
  if (std::any_of(all.cards.begin(), all.cards.end(),
                  [](const CardTimings& card) { return card.gpu.has_value(); })) {
    return implied_by_cards(all.cards, catalog);
  }
  std::map<std::string, Node> named;
  for (const CollectiveRun& run : all.collectives) {
    const Node reference = cluster_reference(run, nullptr);
    named.emplace(folded_name(reference.text), reference);
  }
  for (const Node& run : all.runs) {
    if (const Node* cell = run.find("cluster")) named.emplace(folded_name(cell->text), *cell);
  }
  if (named.empty()) {
    throw InputError({all.files.front()},
                     "the file does not say what it was measured on: name that with --cluster");
  }
  if (named.size() > 1) {
    throw InputError(fmt::format(
        "the measurements are of several clusters ({}, {}{}), and a profile is of one: choose it with "
        "--cluster",
        named.begin()->second.text, std::next(named.begin())->second.text, named.size() > 2 ? ", ..." : ""));
  }
  return load_cluster(catalog, named.begin()->second);
}

// The driver gives some variants one name, such as Meta's 96 GB H100 and the 80 GB one.
bool has_same_silicon(const CardTimings& card, const Gpu& gpu) {
  constexpr double kDriversShare = 0.012;  // of the memory, which CUDA does not count
  const Node* sms = card.metadata.find("sms");
  const Node* memory = card.metadata.find("memory_mib");
  return sms != nullptr && memory != nullptr && sms->as_number() == gpu.sms &&
         std::abs(memory->as_number() * kMiB / gpu.memory - 1) < kDriversShare;
}

// A GPU that the catalog does not know is taken at the user's word, unless its file gives the lie to that.
bool could_be(const CardTimings& card, const Gpu& gpu, const Catalog& catalog) {
  return has_same_silicon(card, gpu) || (!catalog_name(*card.gpu, catalog) && card.fact("sms").empty());
}

void keep_cards_of(const Cluster& cluster, Measurements& all, const Catalog& catalog) {
  const Gpu& gpu = cluster.gpu;
  std::map<std::string, std::size_t> rows;  // by GPU
  for (CardTimings& card : all.cards) {
    if (!card.gpu) continue;
    card.gpu->text = gpu_of(card, catalog);
    rows[card.gpu->text] += card.timings.size();
  }
  if (rows.empty()) return;

  std::string kept = rows.contains(gpu.name) ? gpu.name : gpu.card;
  if (!rows.contains(kept)) {
    const auto named = std::find_if(all.cards.begin(), all.cards.end(),
                                    [](const CardTimings& card) { return card.gpu.has_value(); });
    if (rows.size() > 1 || !could_be(*named, gpu, catalog)) {
      throw InputError(named->gpu->where, fmt::format("these timings are of {}, but the GPU of {} is {}",
                                                      in_quotes(named->gpu->text), cluster.name, gpu.name));
    }
    kept = named->gpu->text;
    all.notes.push_back(
        fmt::format("The timings name {}; they are taken as those of {}.", in_quotes(kept), gpu.name));
  }
  std::erase_if(all.cards, [&](const CardTimings& card) { return card.gpu && card.gpu->text != kept; });
  for (const auto& [name, count] : rows) {
    if (name != kept) all.notes.push_back(fmt::format("Left out {} timings of {}.", count, name));
  }
}

// Where a table names the cluster among others, its rows alone count. Else all rows of its GPU do.
void keep_collectives_of(const Cluster& cluster, Measurements& all, const Catalog& catalog) {
  const auto names_it = [&](const CollectiveRun& run) {
    return run.cluster && folded_name(run.cluster->text) == folded_name(cluster.name);
  };
  const bool is_named = std::any_of(all.collectives.begin(), all.collectives.end(), names_it);
  std::map<std::string, std::string> cards;  // by cluster
  const auto is_foreign = [&](const CollectiveRun& run) {
    if (!run.cluster || names_it(run)) return false;
    if (is_named) return true;
    std::string& card = cards[run.cluster->text];
    if (card.empty()) card = load_cluster(catalog, *run.cluster).gpu.card;
    return card != cluster.gpu.card;
  };
  if (all.collectives.empty()) return;
  const CollectiveRun first = all.collectives.front();
  const std::size_t dropped = std::erase_if(all.collectives, is_foreign);
  if (all.collectives.empty()) {
    throw InputError(first.label.where,
                     fmt::format("these collectives are of {}, whose GPU is not that of {}",
                                 in_quotes(first.cluster->text), cluster.name));
  }
  if (dropped > 0) all.notes.push_back(fmt::format("Left out {} collectives of other clusters.", dropped));
}

// Cards of one generation share their links, so a log of one may calibrate another's.
void refuse_logs_of_other_generations(const Cluster& cluster, const Measurements& all,
                                      const Catalog& catalog) {
  std::set<std::string> checked;
  for (const CollectiveRun& run : all.collectives) {
    if (!checked.insert(run.device).second) continue;
    const std::string usual = cluster_with_device(run.device);
    if (usual.empty()) continue;
    if (load_cluster(catalog, Node::scalar("cluster", usual, {})).gpu.architecture ==
        cluster.gpu.architecture)
      continue;
    throw InputError(run.label.where, fmt::format("this log is of {}, but the GPU of {} is {}",
                                                  in_quotes(run.device), cluster.name, cluster.gpu.name));
  }
}

}  // namespace

Cluster cluster_of_gpu(const Node& gpu, const Catalog& catalog) {
  if (const std::optional<std::string> name = catalog_name(gpu, catalog)) {
    std::vector<std::string> clusters = catalog.names(DescriptorKind::kCluster);
    std::stable_partition(clusters.begin(), clusters.end(),
                          [](const std::string& one) { return one.starts_with("dgx-"); });
    for (const std::string& candidate : clusters) {
      const Node reference = Node::scalar("cluster", candidate, gpu.where);
      const Descriptor descriptor = catalog.open(DescriptorKind::kCluster, reference);
      const Node* its_gpu = descriptor.document.find("gpu");
      if (its_gpu != nullptr && its_gpu->text == *name) return load_cluster(catalog, reference);
    }
  }
  throw InputError(
      gpu.where,
      fmt::format("no known cluster has the GPU {}: describe yours in a file and name it with --cluster{}",
                  in_quotes(gpu.text), hint_of_same_card(gpu.text, catalog.names(DescriptorKind::kGpu))));
}

Cluster settle_hardware(Measurements& measurements, const Node* named, const Catalog& catalog) {
  Cluster cluster = named != nullptr ? load_cluster(catalog, *named) : implied_cluster(measurements, catalog);
  keep_cards_of(cluster, measurements, catalog);
  keep_collectives_of(cluster, measurements, catalog);
  refuse_logs_of_other_generations(cluster, measurements, catalog);
  return cluster;
}

}  // namespace meshplan
