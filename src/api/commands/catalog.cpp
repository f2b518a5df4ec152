#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "api/invocation.hpp"
#include "io/serving/engine_file.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/catalog_view.hpp"
#include "report/views/serving/serving_view.hpp"

namespace meshplan::api {
namespace {

// As they are listed, and as a name that several share is resolved.
constexpr std::array kKinds{DescriptorKind::kModel, DescriptorKind::kCluster, DescriptorKind::kStack,
                            DescriptorKind::kGpu,   DescriptorKind::kLink,    DescriptorKind::kEngine};

std::vector<std::string> kind_words(std::string_view suffix) {
  std::vector<std::string> words;
  words.reserve(kKinds.size());
  for (const DescriptorKind kind : kKinds) words.push_back(fmt::format("{}{}", name_of(kind), suffix));
  return words;
}

DescriptorKind read_kind(Node word) {
  if (word.text.ends_with('s') &&
      named<DescriptorKind>(lower_case(word.text.substr(0, word.text.size() - 1)))) {
    word.text.pop_back();
  }
  return word.as<DescriptorKind>();
}

serve::Engine engine_named(const Catalog& catalog, const Node& reference) {
  return serve::load_engine(catalog, reference, load_gpu(catalog, Node::scalar("gpu", "h100-sxm", {})));
}

CatalogEntry load_entry(const Catalog& catalog, DescriptorKind kind, const Node& reference) {
  CatalogEntry entry{catalog.open(kind, reference)};
  if (kind == DescriptorKind::kModel) entry.spec = load_model(catalog, reference);
  if (kind == DescriptorKind::kCluster) entry.spec = load_cluster(catalog, reference);
  if (kind == DescriptorKind::kStack) entry.spec = load_stack(catalog, reference);
  if (kind == DescriptorKind::kGpu) entry.spec = load_gpu(catalog, reference);
  if (kind == DescriptorKind::kLink) entry.spec = load_link(catalog, reference);
  // A list says no more of an engine than of a stack.
  if (kind == DescriptorKind::kEngine) {
    const serve::Engine engine = engine_named(catalog, reference);
    entry.spec = Stack{.name = engine.name, .framework = engine.framework};
  }
  return entry;
}

bool opens_as(const Catalog& catalog, DescriptorKind kind, const Node& reference) {
  try {
    static_cast<void>(catalog.open(kind, reference));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// A file does not say what it describes, but its keys do, or else the descriptor that it extends.
DescriptorKind kind_of_file(const Catalog& catalog, const Node& reference) {
  const EnumMap<DescriptorKind, std::vector<std::string_view>> telling_keys{
      {{{"layers", "hidden", "model_type"},
        {"sms", "peak"},
        {"bandwidth", "latency"},
        {"tiers", "gpus_per_node", "gpu"},
        {"defaults", "rules", "runtime"},
        {"scheduler", "limits"}}}};
  if (files().is_folder(reference.text)) return DescriptorKind::kModel;
  const auto tells = [&](const Node& document, DescriptorKind kind) {
    return std::any_of(telling_keys[kind].begin(), telling_keys[kind].end(),
                       [&](std::string_view key) { return document.find(key) != nullptr; });
  };
  const Node own = read_document(reference.text);
  for (const DescriptorKind kind : kKinds) {
    if (tells(own, kind)) return kind;
  }
  for (const DescriptorKind kind : kKinds) {
    if (opens_as(catalog, kind, reference) && tells(catalog.open(kind, reference).document, kind))
      return kind;
  }
  return DescriptorKind::kModel;
}

DescriptorKind kind_of(const Catalog& catalog, const Node& reference) {
  if (files().exists(reference.text)) return kind_of_file(catalog, reference);

  // A name comes before an alias: h100-sxm is a GPU whatever a cluster is also called.
  std::vector<std::string> known;
  for (const DescriptorKind kind : kKinds) {
    const std::vector<std::string> names = catalog.names(kind);
    if (std::count(names.begin(), names.end(), reference.text) > 0) return kind;
    known.insert(known.end(), names.begin(), names.end());
  }
  for (const DescriptorKind kind : kKinds) {
    if (opens_as(catalog, kind, reference)) return kind;
  }
  const std::string hint = did_you_mean(reference.text, known);
  reference.fail(fmt::format("{} is neither a known name nor a file{}", in_quotes(reference.text),
                             hint.empty() ? "; `plan list` shows the names" : hint));
}

Answer run_list(const Invocation& call) {
  std::vector<DescriptorKind> kinds(kKinds.begin(), kKinds.end());
  if (!call.operands.empty()) kinds = {read_kind(Node::scalar("kind", call.operands.front(), {}))};
  std::vector<CatalogEntry> entries;
  for (const DescriptorKind kind : kinds) {
    for (const std::string& name : call.catalog.names(kind)) {
      try {
        entries.push_back(load_entry(call.catalog, kind, Node::scalar("", name, {})));
      } catch (const InputError& error) {
        call.warn(fmt::format("the {} {} is left out: {}", name_of(kind), name, error.what()));
      }
    }
  }
  return {list_report(entries), list_json(entries)};
}

Answer run_show(const Invocation& call) {
  const Node reference = Node::scalar("", call.operands.front(), {});
  const Node* kind = call.find("kind");
  const DescriptorKind meant = kind != nullptr ? read_kind(*kind) : kind_of(call.catalog, reference);
  if (meant == DescriptorKind::kEngine) {
    const serve::Engine engine = engine_named(call.catalog, reference);
    return {engine_report(engine), engine_json(engine)};
  }
  CatalogEntry entry = load_entry(call.catalog, meant, reference);
  if (const Node* path = call.find("calibration")) {
    const Profile profile = load_profile(*path);
    if (auto* gpu = std::get_if<Gpu>(&entry.spec)) apply_profile(profile, *gpu);
    if (auto* cluster = std::get_if<Cluster>(&entry.spec)) apply_profile(profile, *cluster);
  }
  return {show_report(entry), show_json(entry)};
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the models, clusters, stacks, GPUs, links and engines",
          .description =
              "Lists the built-in descriptors, and those in the folders of MESHPLAN_PATH. KIND is "
              "models, clusters, stacks, gpus, links or engines.",
          .operands = {"kind", "KIND", 0, 1, kind_words("s")},
          .examples = {{"Everything", "plan list"}, {"The clusters alone", "plan list clusters"}},
          .run = run_list};
}

Command show_command() {
  return {.name = "show",
          .summary = "Show one model, cluster, stack, GPU, link or engine in full",
          .description =
              "Shows a descriptor as the planner reads it, with what it extends merged in. It takes a "
              "name, a YAML file, or a Hugging Face config.json or its folder.",
          .operands = {"name", "NAME|FILE", 1, 1},
          .flags = {{"kind", "WORD", "Which is meant, where several share the name", kind_words("")},
                    {"calibration", "FILE", "A profile to apply to a cluster or a GPU"}},
          .examples = {{"A model's shape and exact parameter count", "plan show llama70b"},
                       {"The GPU that shares its name with a cluster", "plan show gh200 --kind gpu"}},
          .run = run_show};
}

}  // namespace meshplan::api
