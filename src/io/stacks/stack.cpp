#include "meshplan/layout/stack.hpp"

#include "meshplan/input/catalog.hpp"
#include "meshplan/input/node.hpp"

namespace meshplan {
namespace {

template <class Enum>
void read_default(Fields& fields, std::string_view key, Enum& value) {
  if (const Node* node = fields.optional(key)) value = node->as<Enum>();
}

void read_default(Fields& fields, std::string_view key, bool& value) {
  if (const Node* node = fields.optional(key)) value = node->as_bool();
}

void read_default(Fields& fields, std::string_view key, Precision& value) {
  if (const Node* node = fields.optional(key)) {
    value = node->as_one_of({"fp32", "bf16"}) == 0 ? Precision::kFp32 : Precision::kBf16;
  }
}

StackDefaults read_stack_defaults(const Node& map) {
  Fields fields(map);
  StackDefaults defaults;
  TrainingOptions& options = defaults.options;
  read_default(fields, "grad_precision", options.grad_precision);
  read_default(fields, "optimizer_precision", options.optimizer_precision);
  read_default(fields, "attention", options.attention);
  read_default(fields, "loss", options.loss);
  if (const Node* dropout = fields.optional("dropout")) options.dropout = dropout->as_fraction();
  read_default(fields, "fp8_param_gather", options.fp8_param_gather);
  read_default(fields, "compile", options.compile);
  read_default(fields, "sharding", defaults.sharding);
  read_default(fields, "sequence_parallel", defaults.sequence_parallel);
  read_default(fields, "tp_overlap", defaults.tp_overlap);
  read_default(fields, "dp_overlap", defaults.dp_overlap);
  read_default(fields, "ep_overlap", defaults.ep_overlap);
  read_default(fields, "cuda_graphs", defaults.cuda_graphs);
  read_default(fields, "dispatcher", defaults.dispatcher);
  read_default(fields, "cp_comm", defaults.cp_comm);
  fields.finish();
  return defaults;
}

}  // namespace

Stack load_stack(const Catalog& catalog, const Node& reference) {
  const Descriptor descriptor = catalog.open(DescriptorKind::kStack, reference);
  Fields fields(descriptor.document);
  const auto text_or = [&](std::string_view key, const std::string& otherwise) {
    const Node* node = fields.optional(key);
    return node != nullptr ? node->as_text() : otherwise;
  };
  Stack stack;
  stack.reference = descriptor.reference;
  stack.name = text_or("name", descriptor.reference);
  stack.title = text_or("title", stack.name);
  stack.source = text_or("source", "");
  stack.framework = text_or("framework", "");
  stack.release = text_or("release", "");
  if (const Node* builds = fields.optional("builds_mtp_layers")) stack.builds_mtp_layers = builds->as_bool();
  if (const Node* defaults = fields.optional("defaults")) stack.defaults = read_stack_defaults(*defaults);
  if (const Node* rules = fields.optional("rules")) stack.rules = read_stack_rules(*rules);
  stack.runtime = common_runtime();
  if (const Node* runtime = fields.optional("runtime")) update_runtime(stack.runtime, *runtime);
  if (const Node* uncompiled = fields.optional("uncompiled"))
    update_runtime(stack.uncompiled.emplace(stack.runtime), *uncompiled);
  if (const Node* validated = fields.optional("validated")) stack.validated = read_validated_runs(*validated);
  fields.finish();
  return stack;
}

}  // namespace meshplan
