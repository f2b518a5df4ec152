#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "layout/fields.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/layout/defaults.hpp"
#include "meshplan/layout/settings.hpp"
#include "meshplan/layout/validity.hpp"

namespace meshplan {
namespace {

template <class T>
void read_pin(const Node& settings, std::string_view key, std::vector<T>& values, int min, int max) {
  const Node* list = settings.find(key);
  if (list == nullptr) return;
  for (const Node& item : list->as_list()) {
    T value{};
    if constexpr (std::is_same_v<T, bool>) {
      value = item.as_bool();
    } else if constexpr (std::is_enum_v<T>) {
      value = item.as<T>();
    } else {
      value = item.as_int(min, max);
    }
    if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
  }
  if (values.empty()) list->fail("needs a value");
}

std::vector<int> read_stage_layers(Node value) {
  std::ranges::replace(value.text, '/', ',');
  std::vector<int> counts;
  for (const Node& item : value.as_list()) counts.push_back(item.as_int(0, kMaxLayers));
  if (counts.empty() || std::ssize(counts) > kMostChunks) {
    value.fail(fmt::format("needs from 1 to {} counts, as 15/16/16/15", kMostChunks));
  }
  return counts;
}

void settle_offload(const Node& settings, LayoutPins& pins) {
  if (pins.offload_layers.empty()) return;
  const Node& given = *settings.find("offload_layers");
  const bool asked = pins.offload == std::vector{Offload::kActivations};
  if (pins.offload_layers == std::vector{0} && !asked) return pins.offload_layers.clear();
  if (std::ranges::min(pins.offload_layers) == 0)
    given.fail("must be at least 1; leave it out to offload every layer");
  if (!asked && !pins.offload.empty())
    given.fail("counts layers whose activations go to the host, so it needs offload activations");
  pins.offload = {Offload::kActivations};
}

void refuse_lists(const Node& settings) {
  for (const SettingKey& key : layout_keys()) {
    const Node* value = settings.find(key.key);
    if (value != nullptr && key.type != SettingKey::Type::kCounts && value->as_list().size() > 1) {
      value->fail("one layout takes one value; a list is for a search");
    }
  }
}

template <class T>
T only_or(const std::vector<T>& pinned, T fallback) {
  return pinned.empty() ? fallback : pinned.front();
}

// A pipeline degree that is left out follows from the number of stages, where those are listed.
int implied_degree(const std::vector<int>& stage_layers, int other_degree) {
  const auto stages = static_cast<int>(stage_layers.size());
  return stages > 0 && stages % other_degree == 0 ? stages / other_degree : 1;
}

Layout read_degrees(const Node& settings, const LayoutPins& pins, const Job& job) {
  Layout layout;
  layout.tp = only_or(pins.tp, 1);
  layout.cp = only_or(pins.cp, 1);
  layout.ep = only_or(pins.ep, 1);
  layout.etp = only_or(pins.etp, 1);
  layout.pp = only_or(pins.pp, implied_degree(pins.stage_layers, only_or(pins.vpp, 1)));
  layout.vpp = only_or(pins.vpp, implied_degree(pins.stage_layers, layout.pp));
  layout.micro_batch = only_or(pins.micro_batch, 1);

  const std::int64_t replica = std::int64_t{layout.tp} * layout.pp * layout.cp;
  const std::string product = fmt::format("tp {} x pp {} x cp {}", layout.tp, layout.pp, layout.cp);
  if (job.gpus % replica != 0) {
    throw InputError(settings.where,
                     fmt::format("{} = {} must divide the {} GPUs", product, replica, job.gpus));
  }
  layout.dp = static_cast<int>(job.gpus / replica);
  if (only_or(pins.dp, layout.dp) != layout.dp) {
    settings.find("dp")->fail(
        fmt::format("{} GPUs over {} leave dp {}, not {}", job.gpus, product, layout.dp, pins.dp.front()));
  }
  if (std::int64_t{layout.ep} * layout.etp > job.gpus) {
    throw InputError(settings.where,
                     fmt::format("ep {} x etp {} is more than the {} GPUs", layout.ep, layout.etp, job.gpus));
  }
  if (std::int64_t{layout.pp} * layout.vpp > kMostChunks) {
    throw InputError(settings.where, fmt::format("pp {} x vpp {} is more than the limit of {} chunks",
                                                 layout.pp, layout.vpp, kMostChunks));
  }
  return layout;
}

std::vector<int> read_split(const Node& settings, const LayoutPins& pins, const Job& job,
                            const Layout& layout) {
  if (pins.stage_layers.empty()) return conventional_split(job, layout.pp, layout.vpp);
  std::vector<int> split = layers_per_chunk(pins.stage_layers, layout.pp, layout.vpp);
  if (split.empty()) {
    settings.find("stage_layers")
        ->fail(fmt::format("has {} counts, but pp {} and vpp {} need one for each rank or for each chunk",
                           pins.stage_layers.size(), layout.pp, layout.vpp));
  }
  return split;
}

}  // namespace

LayoutPins read_pins(const Node& settings) {
  LayoutPins pins;
  for_each_layout_field([&]<class Value, class Pinned>(const LayoutField<Value, Pinned>& field) {
    if constexpr (std::is_same_v<Value, Pinned>) {
      read_pin(settings, field.key, pins.*field.pins, field.least, field.most);
    } else if (const Node* split = settings.find(field.key)) {
      pins.*field.pins = read_stage_layers(*split);
    }
  });

  settle_offload(settings, pins);
  if (pins.recompute_layers.empty()) return pins;
  const bool some = std::ranges::max(pins.recompute_layers) > 0;
  const bool none = std::ranges::min(pins.recompute_layers) == 0;
  if (pins.recompute == std::vector{Recompute::kNone} && !none) {
    settings.find("recompute_layers")->fail("counts layers to recompute, but recompute is none");
  }
  if (pins.recompute.empty()) {
    if (none) pins.recompute.push_back(Recompute::kNone);
    if (some) pins.recompute.push_back(Recompute::kFull);
  }
  return pins;
}

Layout read_layout(const Node& settings, const Job& job, bool any_stack) {
  const LayoutPins pins = read_pins(settings);
  refuse_lists(settings);
  Layout layout = read_degrees(settings, pins, job);
  layout.stage_layers = read_split(settings, pins, job, layout);
  layout.schedule = only_or(pins.schedule, layout.vpp > 1 ? Schedule::kInterleaved : Schedule::kOneFOneB);
  layout.recompute = only_or(pins.recompute, Recompute::kNone);
  layout.recompute_layers = only_or(pins.recompute_layers, job.model.layers);
  layout.offload = only_or(pins.offload, Offload::kNone);
  layout.offload_layers = only_or(pins.offload_layers, 0);
  layout = with_stack_defaults(job, std::move(layout), pins, any_stack);
  if (const auto why = why_invalid(job, layout, any_stack)) throw InputError(settings.where, *why);
  return layout;
}

Node as_one_layout(Node settings) {
  const bool pp_follows_split = settings.find("stage_layers") != nullptr;
  for (const std::string key : {"tp", "pp", "cp"}) {
    if (settings.find(key) != nullptr || (key == "pp" && pp_follows_split)) continue;
    settings.children.push_back(Node::scalar(key, "1", settings.where));
  }
  return settings;
}

}  // namespace meshplan
