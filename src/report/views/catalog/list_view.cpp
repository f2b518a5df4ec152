#include <fmt/format.h>

#include <algorithm>

#include "meshplan/core/format.hpp"
#include "meshplan/report/catalog_view.hpp"

namespace meshplan {
namespace {

struct Summary {
  std::string operator()(const Model& model) const {
    std::string all = format_count(static_cast<double>(parameters(model)));
    if (!model.has_experts()) return all;
    return fmt::format("{}, {} active", all, format_count(static_cast<double>(active_parameters(model))));
  }

  std::string operator()(const Gpu& gpu) const {
    return fmt::format("{}, {}", format_bytes(gpu.memory),
                       format_rate(std::max(gpu.peak[Precision::kBf16], gpu.peak[Precision::kFp16])));
  }

  std::string operator()(const Tier& link) const { return format_rate(link.bandwidth); }

  std::string operator()(const Cluster& cluster) const {
    return fmt::format("{} × {}, {}", cluster.gpus_per_node, cluster.gpu.name, cluster.tiers.back().link);
  }

  std::string operator()(const Stack& stack) const { return stack.framework; }
};

constexpr EnumMap<DescriptorKind, const char*> kKindTitles{
    {"Model", "GPU", "Link", "Cluster", "Stack", "Engine"}};
constexpr EnumMap<DescriptorKind, const char*> kSummaryTitles{
    {"Parameters", "Memory, 16-bit peak", "Each way", "Node, network", "Exports to", "Exports to"}};

// As many as keep the row on one line.
std::string first_aliases(const std::vector<std::string>& aliases) {
  constexpr std::size_t kRoom = 26;
  std::string text;
  for (const std::string& alias : aliases) {
    if (text.size() + 2 + alias.size() <= kRoom) text += (text.empty() ? "" : ", ") + alias;
  }
  return text;
}

}  // namespace

std::string CatalogEntry::name() const {
  const Node* name = descriptor.document.find("name");
  return name != nullptr ? name->text : std::visit([](const auto& any) { return any.name; }, spec);
}

std::string CatalogEntry::title() const {
  const Node* title = descriptor.document.find("title");
  const auto* model = std::get_if<Model>(&spec);
  if (model != nullptr && !model->title.empty()) return model->title;
  return title != nullptr ? title->text : name();
}

Report list_report(const std::vector<CatalogEntry>& entries) {
  Report report;
  report.data = ReportTable{{{"kind"}, {"name"}, {"title"}, {"summary"}, {"aliases"}}, {}};
  const CatalogEntry* previous = nullptr;
  for (const CatalogEntry& entry : entries) {
    const DescriptorKind kind = entry.kind();
    if (previous == nullptr || previous->kind() != kind) {
      report.add(ReportTable{{{kKindTitles[kind]}, {"Title"}, {kSummaryTitles[kind]}, {"Also called"}}, {}});
    }
    previous = &entry;
    const std::string& name = entry.descriptor.reference;
    const std::string summary = std::visit(Summary{}, entry.spec);
    std::get<ReportTable>(report.blocks.back())
        .rows.push_back(
            {Cell(name, Tone::kStrong), entry.title(), summary, first_aliases(entry.descriptor.aliases)});
    report.data->rows.push_back({std::string(name_of(kind)), name, entry.title(), summary,
                                 fmt::format("{}", fmt::join(entry.descriptor.aliases, " "))});
  }
  report.note("`plan show NAME` gives one in full.");
  return report;
}

Json list_json(const std::vector<CatalogEntry>& entries) {
  Json json = Json::object();
  const CatalogEntry* previous = nullptr;
  for (const CatalogEntry& entry : entries) {
    const std::string key = fmt::format("{}s", name_of(entry.kind()));
    if (previous == nullptr || previous->kind() != entry.kind()) json.set(key, Json::array());
    previous = &entry;
    Json item = Json::object({{"name", entry.descriptor.reference},
                              {"title", entry.title()},
                              {"aliases", entry.descriptor.aliases}});
    if (const auto* model = std::get_if<Model>(&entry.spec)) {
      item.set("parameters", parameters(*model)).set("active_parameters", active_parameters(*model));
    }
    json.at(key).push(std::move(item));
  }
  return json;
}

}  // namespace meshplan
