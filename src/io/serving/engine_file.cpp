#include "io/serving/engine_file.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "meshplan/input/embedded.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan::serve {
namespace {

// "v0.5.3.post3" is {0, 5, 3}, and "1.2.0rc1" counts as 1.2.0.
std::array<long, 3> release_number(const Node& version) {
  std::string_view text = trimmed(version.as_text());
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  if (text.empty() || text.front() < '0' || text.front() > '9')
    version.fail("must be a version, such as 0.11.0");
  std::array<long, 3> number{};
  const std::vector<std::string_view> parts = split(text, '.');
  for (std::size_t i = 0; i < std::min(number.size(), parts.size()); ++i)
    number[i] = std::strtol(std::string(parts[i]).c_str(), nullptr, 10);
  return number;
}

const Node& common_file() {
  static const Node kFile = embedded_file("hardware/serving.yaml");
  return kFile;
}

const std::vector<Node>& items_of(const Node& list) {
  if (list.kind != Node::Kind::kList) list.fail("must be a list");
  return list.children;
}

// Each entry that applies overrides those before it.
void read_defaults(const Node& list, const Gpu& gpu, const Node* version, Engine& engine) {
  for (const Node& entry : items_of(list)) {
    Fields fields(entry);
    Engine changed = engine;
    bool applies = true;
    if (const Node* memory = fields.optional("from_memory")) applies = gpu.memory >= memory->as_bytes();
    if (const Node* name = fields.optional("architecture"))
      applies = applies && name->as_text() == gpu.architecture;
    if (const Node* before = fields.optional("before"))
      applies = applies && version != nullptr && release_number(*version) < release_number(*before);
    if (const Node* value = fields.optional("max_batch")) changed.max_batch = value->as_int(1, kMostBatch);
    if (const Node* value = fields.optional("max_tokens"))
      changed.max_tokens = value->as_int(kLeastStepTokens, kMostStepTokens);
    if (const Node* value = fields.optional("memory_fraction"))
      changed.memory_fraction = value->as_fraction();
    if (const Node* value = fields.optional("least_reserve")) changed.least_reserve = value->as_bytes();
    if (const Node* value = fields.optional("budgets_graphs")) changed.budgets_graphs = value->as_bool();
    fields.finish();
    if (applies) engine = changed;
  }
}

void read_scheduler(const Node& map, Engine& engine) {
  Fields fields(map);
  engine.prefill = fields.required("prefill").as<Prefill>();
  engine.output_reserve = fields.required("output_reserve").as_fraction();
  engine.slices_spread_experts = fields.required("slices_spread_experts").as_bool();
  engine.slices_attention_ranks = fields.required("slices_attention_ranks").as_bool();
  fields.finish();
}

void read_memory(const Node& map, Engine& engine) {
  Fields fields(map);
  engine.budget = fields.required("budget").as<Budget>();
  engine.runtime_memory = fields.required("runtime").as_bytes();
  engine.communicator_memory = fields.required("communicators").as_bytes();
  engine.graph_memory = fields.required("graphs").as_bytes();
  engine.logit_size = fields.required("logit_size").as_bytes();
  fields.finish();
}

Errors read_errors(const Node& map) {
  Fields fields(map);
  const Errors errors{fields.required("tpot").as_positive(), fields.required("ttft").as_positive(),
                      fields.required("throughput").as_positive()};
  fields.finish();
  return errors;
}

void read_validated(const Node& map, Engine& engine) {
  Fields fields(map);
  engine.errors = read_errors(fields.required("errors"));
  if (const Node* errors = fields.optional("disaggregated_errors"))
    engine.disaggregated_errors = read_errors(*errors);
  for (const Node& trait : fields.required("traits").as_list()) engine.measured.push_back(trait.as_text());
  fields.finish();
}

// An architecture without timings of its own takes those of the first.
cost::InferenceKernels read_inference_kernels(const Node& architectures, const Gpu& gpu) {
  const Node* own = architectures.find(gpu.architecture);
  Fields fields(own != nullptr ? *own : architectures.children.front());
  cost::InferenceKernels kernels;
  Fields attention(fields.required("split_kv"));
  kernels.split_kv = {
      attention.required("bandwidth").as_positive(),  attention.required("rate").as_positive(),
      attention.required("least_rows").as_positive(), attention.required("softmax").as_positive(),
      attention.required("head").as_seconds(),        attention.required("fixed").as_seconds()};
  for (const cost::WeightKernel kernel : all_of<cost::WeightKernel>()) {
    const Node* map = fields.optional(name_of(kernel));
    if (map == nullptr) continue;
    Fields gemm(*map);
    kernels.streamed[kernel] = {gemm.required("bandwidth").as_positive(), gemm.required("rate").as_positive(),
                                gemm.required("padding").as_positive(),
                                gemm.required("traffic").as_positive(), gemm.required("fixed").as_seconds()};
  }
  return kernels;
}

}  // namespace

void update_constants(EngineConstants& constants, const Node& map) {
  constexpr double kMostFactor = 100;
  constexpr double kMostSeconds = 10;
  Fields fields(map);
  for (const EngineConstant& constant : kEngineConstants) {
    const Node* node = fields.optional(constant.key);
    if (node == nullptr) continue;
    const double value = constant.is_time() ? node->as_seconds().value() : node->as_positive();
    if (value < 0 || value > (constant.is_time() ? kMostSeconds : kMostFactor))
      node->fail(constant.is_time() ? "must be from 0 to 10 s" : "must be at most 100");
    constant.set(constants, value);
  }
  fields.finish();
}

std::string constant_text(const EngineConstant& constant, const EngineConstants& constants) {
  const double value = constant.get(constants);
  if (!constant.is_time()) return fmt::format("{:.3g}", value);
  return value < 0.9995e-3 ? fmt::format("{:.3g} us", value * 1e6) : fmt::format("{:.3g} ms", value * 1e3);
}

Engine load_engine(const Catalog& catalog, const Node& reference, const Gpu& gpu, const Node* version) {
  const Descriptor descriptor = catalog.open(DescriptorKind::kEngine, reference);
  Fields fields(descriptor.document);
  const auto text_or = [&](std::string_view key, const std::string& otherwise) {
    const Node* node = fields.optional(key);
    return node != nullptr ? node->as_text() : otherwise;
  };
  Engine engine{.name = text_or("name", descriptor.reference), .reference = descriptor.reference};
  engine.title = text_or("title", engine.name);
  engine.source = text_or("source", "");
  engine.framework = text_or("framework", "");
  if (version != nullptr) {
    release_number(*version);
    engine.version = version->as_text();
  }
  engine.max_tokens = kLeastStepTokens;
  read_scheduler(fields.required("scheduler"), engine);
  read_memory(fields.required("memory"), engine);
  read_defaults(fields.required("limits"), gpu, version, engine);
  update_constants(engine.constants, fields.required("constants"));
  if (const Node* validated = fields.optional("validated")) read_validated(*validated, engine);
  fields.finish();
  return engine;
}

std::optional<std::string> released_format(const Model& model) {
  for (const Node& format : common_file().find("checkpoints")->children) {
    if (std::ranges::count(format.children, model.name, &Node::text) > 0) return format.key;
  }
  return std::nullopt;
}

CommonConstants common_constants(const Gpu& gpu) {
  Fields fields(common_file());
  return {.kernels = read_inference_kernels(fields.required("kernels"), gpu),
          .routing_evenness = fields.required("routing_evenness").as_positive(),
          .routing_imbalance = fields.required("routing_imbalance").as_positive(),
          .exchange_exposed = fields.required("exchange_exposed").as_positive(),
          .tokenising = fields.required("tokenising_us").as_seconds(kMicrosecond),
          .acceptance = fields.required("acceptance").as_fraction()};
}

}  // namespace meshplan::serve
