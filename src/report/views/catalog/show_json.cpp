#include "meshplan/report/catalog_view.hpp"

namespace meshplan {
namespace {

// Values stay text, as typed: most carry a unit.
Json document_json(const Node& node) {
  if (node.kind == Node::Kind::kNull) return {};
  if (node.kind == Node::Kind::kScalar) return node.text;
  Json json = node.kind == Node::Kind::kMap ? Json::object() : Json::array();
  for (const Node& child : node.children) {
    if (node.kind == Node::Kind::kMap) {
      json.set(child.key, document_json(child));
    } else {
      json.push(document_json(child));
    }
  }
  return json;
}

Json spec_json(const Model& model) {
  return Json::object({{"parameters", parameters(model)},
                       {"active_parameters", active_parameters(model)},
                       {"layers", model.layers},
                       {"hidden", model.hidden},
                       {"heads", model.heads},
                       {"kv_heads", model.kv_heads},
                       {"head_dim", model.head_dim},
                       {"v_head_dim", model.v_head_dim},
                       {"ffn", model.ffn},
                       {"vocab", model.vocab},
                       {"max_positions", model.max_positions},
                       {"gated", model.gated},
                       {"tied_embeddings", model.tied_embeddings},
                       {"norm", name_of(model.norm)},
                       {"position", name_of(model.position)},
                       {"sliding_window", model.sliding_window},
                       {"q_lora_rank", model.q_lora_rank},
                       {"kv_lora_rank", model.kv_lora_rank},
                       {"experts", model.experts},
                       {"top_k", model.top_k},
                       {"expert_ffn", model.expert_ffn},
                       {"shared_expert_ffn", model.shared_expert_ffn},
                       {"dense_layers", model.dense_layers},
                       {"mtp_layers", model.mtp_layers},
                       {"vision_parameters", vision_parameters(model)},
                       {"caveat", model.caveat}});
}

Json spec_json(const Gpu& gpu) {
  Json peaks = Json::object();
  for (const Precision precision : all_of<Precision>()) {
    if (gpu.supports(precision)) peaks.set(name_of(precision), gpu.peak[precision] / kTflops);
  }
  return Json::object({{"name", gpu.name},
                       {"architecture", gpu.architecture},
                       {"sms", gpu.sms},
                       {"peak_tflops", peaks},
                       {"memory_gib", gpu.memory / kGiB},
                       {"memory_bandwidth_gb_per_s", gpu.memory_bandwidth / kGBps},
                       {"power_w", gpu.power.value()},
                       {"backing", name_of(gpu.backing)}});
}

Json spec_json(const Tier& link) {
  return Json::object({{"bandwidth_gb_per_s", link.bandwidth / kGBps},
                       {"latency_us", link.latency / kMicrosecond},
                       {"backing", name_of(link.backing)}});
}

Json spec_json(const Cluster& cluster) {
  Json tiers = Json::array();
  for (const Tier& tier : cluster.tiers) {
    tiers.push(
        Json::object(
            {{"name", tier.name}, {"link", tier.link}, {"size", tier.size > 0 ? Json(tier.size) : Json()}})
            .merge(spec_json(tier))
            .set("oversubscription", tier.oversubscription));
  }
  return Json::object({{"gpu", spec_json(cluster.gpu)},
                       {"gpus_per_node", cluster.gpus_per_node},
                       {"tiers", tiers},
                       {"host_memory_gib", cluster.host_memory / kGiB},
                       {"host_bandwidth_gb_per_s", cluster.host_bandwidth / kGBps},
                       {"node_power_w", cluster.node_power.value()}});
}

Json spec_json(const Stack& stack) { return Json::object({{"framework", stack.framework}}); }

}  // namespace

Json show_json(const CatalogEntry& entry) {
  return Json::object({{"kind", name_of(entry.kind())},
                       {"name", entry.name()},
                       {"title", entry.title()},
                       {"aliases", entry.descriptor.aliases}})
      .merge(std::visit([](const auto& spec) { return spec_json(spec); }, entry.spec))
      .set("descriptor", document_json(entry.descriptor.document));
}

}  // namespace meshplan
