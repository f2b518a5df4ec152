#include "meshplan/capacity/plan_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "meshplan/capacity/amounts.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "plan_keys.hpp"
#include "serving_plan.hpp"

namespace meshplan {
namespace {

// MFU is over the 16-bit peak, so a quantised run can pass 1. A larger number is a percentage gone astray.
double read_mfu(Node value) {
  const bool in_percent = value.as_text().ends_with('%');
  if (in_percent) value.text.pop_back();
  const double number = value.as_positive();
  if (in_percent) return number / 100;
  if (number > 2) value.fail(fmt::format("is a fraction: write {:g} or {:g}%", number / 100, number));
  return number;
}

double read_limit(Requirement requirement, const Node& value) {
  switch (requirement) {
    case Requirement::kMaxStepTime:
      return value.as_seconds(kSecond) / kSecond;
    case Requirement::kMinMfu:
      return read_mfu(value);
    case Requirement::kMinHeadroom:
      return value.as_bytes(kGiB) / kGiB;
    case Requirement::kMaxDays:
      return value.as_seconds(kDay) / kDay;
    case Requirement::kMinThroughput:
    case Requirement::kMaxCost:
      break;
  }
  return read_amount(value);
}

void remove_key(Node& map, std::string_view key) {
  std::erase_if(map.children, [&](const Node& child) { return folded_key(child.key) == key; });
}

struct Dependent {
  std::string_view key;
  std::vector<std::string_view> follows;
};

const std::vector<Dependent>& dependent_keys() {
  static const std::vector<Dependent> kDependents{
      {"gpus", {"nodes"}},
      {"nodes", {"gpus"}},
      {"dp", {"gpus", "nodes", "tp", "pp", "cp"}},
      {"shard_group", {"gpus", "nodes", "tp", "pp", "dp", "sharding"}},
      {"stage_layers", {"model", "pp", "vpp"}},
      {"vpp", {"pp", "schedule"}},
      {"schedule", {"pp", "vpp"}},
      {"recompute_layers", {"recompute"}},
      {"tp_overlap", {"sequence_parallel"}},
      {"replicas", {"gpus", "nodes", "tp", "pp", "attention_dp"}},
      {"concurrency", {"rate"}},
      {"rate", {"concurrency"}},
  };
  return kDependents;
}

// A plan that pins all else and names no shard group means the whole group. Saying so keeps a search, which
// would try hybrid sharding too, on the layout that was saved.
void pin_whole_shard_group(Node& settings, const Catalog& catalog) {
  const bool by_nodes = settings.find("gpus") == nullptr;
  const Node* gpus = settings.find(by_nodes ? "nodes" : "gpus");
  if (settings.find("shard_group") != nullptr || gpus == nullptr || gpus->as_list().size() != 1) return;
  const Node* cluster = settings.find("cluster");
  if (by_nodes && (cluster == nullptr || cluster->as_list().size() != 1)) return;
  const std::int64_t each = by_nodes ? load_cluster(catalog, *cluster).gpus_per_node : 1;
  const LayoutPins pins = read_pins(settings);
  const bool pins_the_rest = pins.tp.size() == 1 && pins.pp.size() == 1 && pins.sharding.size() == 1 &&
                             pins.dp_overlap.size() == 1 && pins.offload.size() == 1;
  if (!pins_the_rest) return;
  const std::int64_t group = each * gpus->as_int(1, kMaxGpus) / (std::int64_t{pins.tp[0]} * pins.pp[0]);
  if (group > 0) settings.children.push_back(Node::scalar("shard_group", std::to_string(group), gpus->where));
}

}  // namespace

// The layout may stand under `layout`, as JSON prints it.
void lift_layout(Node& document, const std::vector<SettingKey>& keys) {
  const Node* found = document.find("layout");
  if (found == nullptr) return;
  const Node nested = *found;
  remove_key(document, "layout");
  Fields fields(nested);
  for (const SettingKey& key : keys) {
    const Node* value = fields.optional(key.key);
    if (value == nullptr) continue;
    if (document.find(key.key) != nullptr) value->fail("is given twice, under layout and beside it");
    document.children.push_back(*value);
  }
  fields.finish();
}

double read_tolerance(const Node& value) {
  const double tolerance = value.as_fraction();
  if (tolerance == 1 && !value.text.ends_with('%')) value.fail("write 1% or 100%, whichever is meant");
  return tolerance;
}

Requirements read_requirements(const Node& settings) {
  Requirements limits;
  const Node* require = settings.find("require");
  if (require == nullptr || require->kind == Node::Kind::kNull) return limits;
  Fields fields(*require);
  for (const Requirement requirement : all_of<Requirement>()) {
    const Node* value = fields.optional(name_of(requirement));
    if (value != nullptr) limits[requirement] = read_limit(requirement, *value);
  }
  fields.finish();
  return limits;
}

Job with_required_headroom(Job job, const Requirements& limits) {
  job.memory_margin = std::max(job.memory_margin, limits[Requirement::kMinHeadroom].value_or(0) * kGiB);
  return job;
}

PlanFile read_plan(const std::string& path) {
  PlanFile plan{.path = path, .settings = read_document(path)};
  if (plan.settings.kind == Node::Kind::kNull)
    throw InputError({path}, "is empty; a plan needs a model and gpus");
  if (serve::is_serving_plan(plan.settings)) return serve::read_plan(path, std::move(plan.settings));
  Fields fields(plan.settings);
  check_version(fields.optional("version"));
  for (const Requirement requirement : all_of<Requirement>()) {
    if (const Node* stray = plan.settings.find(name_of(requirement))) stray->fail("belongs under 'require:'");
  }
  for (const std::string& key : plan_keys()) fields.optional(key);
  fields.finish();

  lift_layout(plan.settings, layout_keys());
  plan.settings.where = {path};
  plan.require = read_requirements(plan.settings);
  if (const Node* tolerance = plan.settings.find("tolerance")) plan.tolerance = read_tolerance(*tolerance);
  return plan;
}

Node under_flags(const PlanFile& plan, const Node& flags, const Catalog& catalog) {
  Node settings = plan.settings;
  const auto is_replaced = [&](std::string_view key) {
    const Node* typed = flags.find(key);
    const Node* saved = plan.settings.find(key);
    return typed != nullptr && (saved == nullptr || joined_text(*saved) != joined_text(*typed));
  };
  remove_key(settings, "version");
  for (const auto& [key, follows] : dependent_keys()) {
    if (std::ranges::any_of(follows, is_replaced)) remove_key(settings, key);
  }
  for (const Node& flag : flags.children) {
    remove_key(settings, flag.key);
    settings.children.push_back(flag);
  }
  if (!serve::is_serving_plan(settings)) pin_whole_shard_group(settings, catalog);
  return settings;
}

}  // namespace meshplan
