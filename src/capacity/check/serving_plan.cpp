#include "capacity/check/serving_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fingerprints.hpp"
#include "meshplan/capacity/amounts.hpp"
#include "meshplan/capacity/training.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "plan_keys.hpp"
#include "serve/search/search.hpp"

namespace meshplan::serve {
namespace {

// A plan may require `min_` or `max_` of each, whichever way is worse.
struct Measured {
  std::string_view key;
  bool more_is_better;
  std::optional<double> (*of)(const ServingJob&, const Deployment&);

  [[nodiscard]] std::string requirement() const {
    return fmt::format("{}_{}", more_is_better ? "min" : "max", key);
  }
  [[nodiscard]] bool is_worse(double value, double than) const {
    return more_is_better ? value < than : value > than;
  }
};

using Of = const Deployment&;
constexpr auto kFigures = std::to_array<Measured>({
    {"ttft_ms", false,
     [](const ServingJob&, Of own) { return std::optional(own.ttft.judged / kMillisecond); }},
    {"tpot_ms", false,
     [](const ServingJob&, Of own) { return std::optional(own.tpot.judged / kMillisecond); }},
    {"output_tokens_per_s", true,
     [](const ServingJob&, Of own) { return std::optional(own.output_tokens_per_s); }},
    {"output_tokens_per_s_per_gpu", true,
     [](const ServingJob&, Of own) { return std::optional(own.per_gpu()); }},
    {"kv_tokens", true,
     [](const ServingJob&, Of own) { return std::optional(static_cast<double>(own.memory.kv_tokens)); }},
    {"gpus", false, [](const ServingJob&, Of own) { return std::optional<double>(own.gpus()); }},
    {"cost_per_million_tokens", false, cost_per_million_tokens},
});

std::vector<std::string_view> all_keys() {
  std::vector<std::string_view> keys;
  for (const auto* group : {&job_keys(), &load_keys(), &layout_keys()}) {
    for (const SettingKey& key : *group) keys.push_back(key.key);
  }
  return keys;
}

Node named_map(std::string key, std::vector<Node> values = {}) {
  return {.kind = Node::Kind::kMap, .key = std::move(key), .children = std::move(values)};
}

// The settings, with a digest in place of each descriptor's path.
Node inputs_of(const ServingJob& job, const Catalog& catalog) {
  Fingerprinter fingerprints(catalog);
  Node inputs = named_map("inputs", to_settings(job).children);
  for (Node& value : inputs.children) {
    if (const auto kind = named<DescriptorKind>(value.key)) {
      const std::string& name = kind == DescriptorKind::kModel     ? job.model.name
                                : kind == DescriptorKind::kCluster ? job.cluster.name
                                                                   : job.engine.name;
      value.text = fmt::format("{} ({:016x})", name, fingerprints.descriptor_digest(*kind, value.text));
    } else if (value.key == "calibration") {
      value.text = fmt::format("{:016x}", fingerprints.digest_of(read_document(value.text), false));
    }
  }
  return inputs;
}

void hold_to_requirements(const PlanFile& plan, const ServingJob& job, const Deployment& deployment,
                          PlanCheck& check) {
  const Node* require = plan.settings.find("require");
  for (const Measured& figure : kFigures) {
    const Node* limit = require != nullptr ? require->find(figure.requirement()) : nullptr;
    if (limit == nullptr) continue;
    const std::optional<double> actual = figure.of(job, deployment);
    if (!actual) limit->fail("needs the plan to give the price of a GPU-hour, as 'price: 2.5'");
    const double bound =
        figure.key.ends_with("_ms") ? limit->as_seconds(kMillisecond) / kMillisecond : read_amount(*limit);
    if (figure.is_worse(*actual, bound))
      check.failures.push_back(fmt::format("{} is {}, but {} is {}", figure.key, format_amount(*actual),
                                           figure.requirement(), format_amount(bound)));
  }
}

void hold_to_lock(const Node& lock, const Node& inputs, bool accepts, PlanCheck& check) {
  Fields fields(lock);
  check_version(fields.optional("version"));
  const Node& figures = fields.required("serving");
  for (const auto& [key, now] : check.serving->figures) {
    const Node* locked = figures.find(key);
    if (locked == nullptr) continue;
    const double before = check.serving->baseline.emplace_back(key, locked->as_number()).second;
    const Measured& figure = *std::ranges::find(kFigures, key, &Measured::key);
    if (!accepts && figure.is_worse(now, before) && std::abs(now - before) > check.tolerance * before)
      check.failures.push_back(
          fmt::format("{} went from {} to {}", key, format_amount(before), format_amount(now)));
  }
  const Node& earlier = fields.required("inputs");
  for (const std::string_view key : all_keys()) {
    const auto text_in = [&](const Node& map) {
      return map.find(key) != nullptr ? map.find(key)->text : "nothing";
    };
    if (text_in(earlier) != text_in(inputs))
      check.changes.push_back(
          {std::string(key), fmt::format("{} went from {} to {}", key, text_in(earlier), text_in(inputs))});
  }
  if (const std::string& layout = fields.required("layout").as_text(); layout != check.serving->layout)
    check.layout_change = fmt::format("from {} to {}", layout, check.serving->layout);
}

}  // namespace

bool is_serving_plan(const Node& settings) {
  return std::ranges::any_of(all_keys(), [&](std::string_view key) {
    return settings.find(key) != nullptr && std::ranges::count(plan_keys(), key) == 0;
  });
}

PlanFile read_plan(const std::string& path, Node document) {
  lift_layout(document, layout_keys());
  PlanFile plan{.path = path, .settings = std::move(document)};
  Fields fields(plan.settings);
  check_version(fields.optional("version"));
  fields.optional("name");
  for (const std::string_view key : all_keys()) fields.optional(key);
  if (const Node* tolerance = fields.optional("tolerance")) plan.tolerance = read_tolerance(*tolerance);
  if (const Node* require = fields.optional("require");
      require != nullptr && require->kind != Node::Kind::kNull) {
    Fields limits(*require);
    for (const Measured& figure : kFigures) limits.optional(figure.requirement());
    limits.finish();
  }
  fields.finish();
  plan.settings.where = {path};
  return plan;
}

ResolvedServing load_job(const Node& settings, DescriptorCache& descriptors) {
  ResolvedServing resolved = serve::read_job(settings, descriptors);
  resolved.job.price = read_assumptions(settings, resolved.job.cluster, descriptors.catalog()).price;
  return resolved;
}

std::string plan_text(const std::string& path, const Node& settings, const ServingJob& job,
                      const Deployment& deployment) {
  if (path.ends_with(".json")) throw InputError({path}, "a plan is saved as YAML; name the file *.yaml");
  ServingJob pinned = job;
  pinned.gpus = deployment.gpus();
  pinned.load = deployment.load;
  Node saved = to_settings(pinned);
  std::erase_if(saved.children, [&](const Node& value) {
    return value.key == "max_len" && settings.find("max_len") == nullptr;
  });
  for (Node& value : saved.children) {
    if (named<DescriptorKind>(value.key) || value.key == "calibration")
      value.text = as_seen_from(path, value.text);
  }
  saved.children.push_back(
      named_map("layout", to_settings(deployment.replica, deployment.replicas).children));
  for (const char* key : {"name", "require", "tolerance"}) {
    if (const Node* value = settings.find(key); value != nullptr && value->kind != Node::Kind::kNull)
      saved.children.push_back(*value);
  }
  return "# A meshplan serving plan. `plan check` tests it; `plan check --update` records its "
         "baseline.\nversion: 1\n" +
         yaml_lines(saved);
}

void check_plan(const PlanFile& plan, const Catalog& catalog, const CheckOptions& options, PlanCheck& check) {
  DescriptorCache descriptors(catalog);
  const ServingJob job = serve::load_job(plan.settings, descriptors).job;
  const SearchResult result =
      rank_deployments(job, {.pins = serve::read_pins(plan.settings), .top = 1, .threads = options.threads});
  check.tolerance = plan.tolerance;
  const std::optional<Deployment>& deployment = result.recommended ? result.recommended : result.closest;
  if (!deployment) {
    check.failures.push_back((result.is_invalid ? "no layout is valid: " : "it does not fit: ") +
                             result.why_none);
    return;
  }
  for (const std::string& miss : misses_of(job, *deployment)) check.failures.push_back("it " + miss);
  ServingCheck& own =
      check.serving.emplace(ServingCheck{describe(deployment->replica, deployment->replicas)});
  Node figures = named_map("serving");
  for (const Measured& figure : kFigures) {
    const std::optional<double> value = figure.of(job, *deployment);
    if (!value) continue;
    own.figures.emplace_back(figure.key, *value);
    figures.children.push_back(Node::scalar(std::string(figure.key), fmt::format("{:.6g}", *value), {}));
  }
  hold_to_requirements(plan, job, *deployment, check);

  const std::string path = plan.path + std::string(kLockSuffix);
  const Node inputs = inputs_of(job, catalog);
  const std::string text =
      "# Written by `plan check --update`. Commit it beside its plan.\nversion: 1\n" +
      yaml_lines(named_map("", {inputs, Node::scalar("layout", own.layout, {}), figures}));
  if (files().exists(path))
    reading_lock(path, options.update,
                 [&](const Node& lock) { hold_to_lock(lock, inputs, options.update, check); });
  if (!options.update || (files().exists(path) && read_text(path) == text)) return;
  check.lock_was_due = true;
  write_text(path, text);
  check.lock_written = true;
}

}  // namespace meshplan::serve
