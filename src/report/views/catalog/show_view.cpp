#include <fmt/format.h>

#include "meshplan/core/format.hpp"
#include "meshplan/report/catalog_view.hpp"
#include "meshplan/report/text.hpp"
#include "ops/blocks.hpp"

namespace meshplan {
namespace {

std::string exact_count(std::int64_t count) {
  return fmt::format("{} ({})", format_count(static_cast<double>(count)), format_integer(count));
}

int layers_where(const Model& model, bool (Model::*holds)(int) const) {
  int count = 0;
  for (int layer = 0; layer < model.layers; ++layer) count += (model.*holds)(layer) ? 1 : 0;
  return count;
}

std::string attention_text(const Model& model) {
  std::string text = fmt::format("{} of {}", counted(model.heads, "head"), model.head_dim);
  if (model.has_mla()) {
    text += fmt::format(" (values {}), latent with a KV rank of {}", model.v_head_dim, model.kv_lora_rank);
    if (model.q_lora_rank > 0) text += fmt::format(" and a Q rank of {}", model.q_lora_rank);
  } else {
    text += ", " + counted(model.kv_heads, "KV head");
  }
  if (const int windowed = layers_where(model, &Model::is_windowed_layer); windowed > 0) {
    text += fmt::format(", a window of {} in {}", format_integer(model.sliding_window),
                        counted(windowed, "layer"));
  }
  return text;
}

std::string sizes_text(const LayerKind& layer) {
  std::vector<std::string> words;
  for (const Sublayer* part : {&layer.mixer, &layer.feed_forward}) {
    if (part->exists()) words.push_back(part->kind);
    for (const auto& [key, size] : part->sizes) {
      if (size > 0) words.push_back(fmt::format("{} {}", key, size));
    }
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

void add_spec(Report& report, const Model& model) {
  const int moe_layers = layers_where(model, &Model::is_moe_layer);
  report.fact({"Parameters", exact_count(parameters(model))});
  if (model.has_experts()) report.fact({"Active", exact_count(active_parameters(model))});
  report.fact(
      {"Layers",
       fmt::format("{} of width {}, {}", model.layers, format_integer(model.hidden), name_of(model.norm)),
       model.mtp_layers > 0 ? fmt::format("and {} for multi-token prediction", model.mtp_layers) : ""});
  const ops::BlockRow row(model);
  for (std::size_t kind = 0; !model.palette.empty() && kind < row.size(); ++kind) {
    if (row.is_layer(kind))
      report.fact(
          {"", fmt::format("{} × {}", row.all()[kind], row[kind].layer.name), sizes_text(row[kind].layer)});
  }
  report.fact({"Attention", attention_text(model)});
  if (moe_layers < model.layers && model.palette.empty()) {
    report.fact(
        {"MLP", fmt::format("{} wide, {}, in {}", format_integer(model.ffn), model.gated ? "gated" : "plain",
                            counted(model.layers - moe_layers, "layer"))});
  }
  if (model.has_experts()) {
    report.fact({"Experts",
                 fmt::format("{} of {} for each token, {} wide, in {}", model.top_k, model.experts,
                             format_integer(model.expert_ffn), counted(moe_layers, "layer")),
                 model.shared_expert_ffn > 0
                     ? "shared ones " + format_integer(model.shared_expert_ffn) + " wide"
                     : ""});
  }
  report.fact({"Vocabulary", fmt::format("{}, {} embeddings", format_integer(model.vocab),
                                         model.tied_embeddings ? "tied" : "untied")});
  report.fact({"Positions", std::string(name_of(model.position)),
               model.max_positions > 0 ? "up to " + format_integer(model.max_positions) : ""});
  if (model.vision.exists()) {
    report.fact({"Vision tower", exact_count(vision_parameters(model)),
                 fmt::format("{} of width {}", counted(model.vision.layers, "layer"),
                             format_integer(model.vision.hidden))});
  }
  if (!model.caveat.empty()) report.fact({"Note", model.caveat, "", Tone::kWarning});
}

void add_spec(Report& report, const Gpu& gpu) {
  std::vector<std::string> peaks;
  for (const Precision precision : all_of<Precision>()) {
    if (gpu.supports(precision))
      peaks.push_back(fmt::format("{} {:.0f}", name_of(precision), gpu.peak[precision] / kTflops));
  }
  report.fact({"Chip", fmt::format("{}, {} SMs, {:.0f} W", gpu.architecture, gpu.sms, gpu.power.value())});
  report.fact(
      {"Memory", fmt::format("{} at {}", format_bytes(gpu.memory), format_rate(gpu.memory_bandwidth))});
  report.fact({"Dense TFLOP/s", fmt::format("{}", fmt::join(peaks, ", "))});
  std::vector<std::string_view> lacks;
  for (const Precision precision :
       {Precision::kBf16, Precision::kFp8, Precision::kMxfp8, Precision::kNvfp4}) {
    if (!gpu.supports(precision)) lacks.push_back(name_of(precision));
  }
  if (!gpu.has_flash_attention()) lacks.emplace_back("flash attention");
  if (!lacks.empty()) report.fact({"Cannot run", fmt::format("{}", fmt::join(lacks, ", "))});
  if (!gpu.kernel_basis.empty()) report.fact({"Kernel rates", gpu.kernel_basis});
}

void add_spec(Report& report, const Tier& link) {
  report.fact({"Rate", format_rate(link.bandwidth), "per GPU, each way"});
  report.fact({"Latency", format_time(link.latency)});
}

void add_spec(Report& report, const Cluster& cluster) {
  report.fact({"Node", fmt::format("{} × {}, {:g} kW", cluster.gpus_per_node, cluster.gpu.title,
                                   cluster.node_power.value() / 1000)});
  add_spec(report, cluster.gpu);
  report.fact({"Host", fmt::format("{} a node, {} a GPU over {}", format_bytes(cluster.host_memory),
                                   format_rate(cluster.host_bandwidth), cluster.host_link)});
  ReportTable tiers{{{"Tier"}, {"Link"}}, {}};
  for (const char* title : {"GPUs", "Per GPU, each way", "Latency", "Oversubscribed"}) {
    tiers.columns.push_back({title, Align::kRight});
  }
  for (const Tier& tier : cluster.tiers) {
    tiers.rows.push_back({tier.name, tier.link, tier.size > 0 ? format_integer(tier.size) : "all",
                          format_rate(tier.bandwidth), format_time(tier.latency),
                          fmt::format("{:g}:1", tier.oversubscription)});
  }
  report.add(tiers);
}

void add_spec(Report& report, const Stack& stack) {
  if (!stack.framework.empty()) report.fact({"Exports to", stack.framework});
}

std::string inline_yaml(const Node& node) {
  if (node.kind == Node::Kind::kNull) return "null";
  if (node.kind == Node::Kind::kScalar) return node.text;
  const bool is_map = node.kind == Node::Kind::kMap;
  std::vector<std::string> items;
  items.reserve(node.children.size());
  for (const Node& child : node.children)
    items.push_back((is_map ? child.key + ": " : "") + inline_yaml(child));
  return fmt::format("{}{}{}", is_map ? '{' : '[', fmt::join(items, ", "), is_map ? '}' : ']');
}

// A row for each value, under its dotted path; a list of maps gets a row for each map.
void add_values(ReportTable& table, const Node& node, const std::string& path) {
  if (node.kind == Node::Kind::kMap) {
    for (const Node& child : node.children)
      add_values(table, child, path.empty() ? child.key : path + "." + child.key);
  } else if (!node.children.empty() && node.children.front().kind == Node::Kind::kMap) {
    for (const Node& child : node.children) table.rows.push_back({path, inline_yaml(child)});
  } else {
    table.rows.push_back({path, inline_yaml(node)});
  }
}

}  // namespace

Report show_report(const CatalogEntry& entry) {
  Report report;
  report.heading(fmt::format("{} ({} {})", entry.title(), name_of(entry.kind()), entry.descriptor.reference));
  if (!entry.descriptor.aliases.empty()) {
    report.fact({"Also called", fmt::format("{}", fmt::join(entry.descriptor.aliases, ", "))});
  }
  if (const Node* source = entry.descriptor.document.find("source"))
    report.fact({"Source", inline_yaml(*source)});
  std::visit([&](const auto& spec) { add_spec(report, spec); }, entry.spec);

  ReportTable values{{{"Key", Align::kLeft, "key"}, {"Value", Align::kLeft, "value"}}, {}};
  add_values(values, entry.descriptor.document, "");
  report.data = values;
  if (const auto* model = std::get_if<Model>(&entry.spec)) {
    report.data->rows.push_back({"parameters", std::to_string(parameters(*model))});
    report.data->rows.push_back({"active_parameters", std::to_string(active_parameters(*model))});
    return report;
  }
  std::erase_if(values.rows, [](const std::vector<Cell>& row) {
    return row.front().text == "name" || row.front().text == "title" || row.front().text == "source";
  });
  report.heading("As its file has it, with what that extends");
  report.add(values);
  return report;
}

}  // namespace meshplan
