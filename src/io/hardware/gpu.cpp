#include "meshplan/hardware/gpu.hpp"

#include <fmt/format.h>

#include <string>

#include "meshplan/core/format.hpp"
#include "meshplan/hardware/kernel_constants.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/input/node.hpp"

namespace meshplan {
namespace {

template <class Unit>
Quantity<Unit> above_zero(const Node& node, Quantity<Unit> (Node::*read)() const) {
  const Quantity<Unit> value = (node.*read)();
  if (value.value() <= 0) node.fail("must be above zero");
  return value;
}

// "none" takes away a format that the extended descriptor has.
EnumMap<Precision, FlopsPerSecond> read_peaks(const Node& section) {
  EnumMap<Precision, FlopsPerSecond> peak;
  Fields fields(section);
  const auto read = [&](Precision format, FlopsPerSecond otherwise) {
    const Node* node = fields.optional(name_of(format));
    if (node == nullptr) {
      peak[format] = otherwise;
    } else if (node->text != "none") {
      peak[format] = above_zero(*node, &Node::as_flop_rate);
    }
  };
  for (const Precision format : {Precision::kBf16, Precision::kFp32, Precision::kTf32, Precision::kFp8,
                                 Precision::kMxfp8, Precision::kNvfp4}) {
    read(format, {});
  }
  read(Precision::kFp16, peak[Precision::kBf16]);
  read(Precision::kFp8Block, peak[Precision::kFp8]);
  fields.finish();
  if (peak[Precision::kBf16].value() <= 0 && peak[Precision::kFp16].value() <= 0) {
    section.fail("needs a rate for bf16 or fp16");
  }
  return peak;
}

void read_gpu_memory(Fields& fields, Gpu& gpu) {
  gpu.memory = above_zero(fields.required("memory"), &Node::as_bytes);
  const Node& context = fields.required("context_memory");
  gpu.context_memory = context.as_bytes();
  if (gpu.context_memory >= gpu.memory) {
    context.fail(fmt::format("{} leaves nothing of the GPU's {}", format_bytes(gpu.context_memory),
                             format_bytes(gpu.memory)));
  }
  gpu.memory_bandwidth = above_zero(fields.required("memory_bandwidth"), &Node::as_bandwidth);
  gpu.l2_cache = above_zero(fields.required("l2_cache"), &Node::as_bytes);
}

}  // namespace

Gpu load_gpu(const Catalog& catalog, const Node& reference) {
  const Descriptor descriptor = catalog.open(DescriptorKind::kGpu, reference);
  Fields fields(descriptor.document);
  const auto text_or = [&](std::string_view key, const std::string& otherwise) {
    const Node* node = fields.optional(key);
    return node == nullptr ? otherwise : node->as_text();
  };

  Gpu gpu;
  gpu.name = text_or("name", descriptor.reference);
  gpu.title = text_or("title", gpu.name);
  gpu.card = text_or("card", gpu.name);
  gpu.source = text_or("source", "");
  gpu.architecture = fields.required("architecture").as_text();
  gpu.sms = fields.required("sms").as_int(1, 100'000);
  gpu.peak = read_peaks(fields.required("peak"));
  read_gpu_memory(fields, gpu);
  gpu.host_link = above_zero(fields.required("host_link"), &Node::as_bandwidth);
  gpu.power = above_zero(fields.required("power"), &Node::as_watts);
  if (const Node* rate = fields.optional("training_rate")) gpu.training_rate = rate->as_positive();
  const Node* fp4 = fields.optional("fp4_training_rate");
  gpu.fp4_training_rate = fp4 == nullptr ? gpu.training_rate : fp4->as_positive();
  if (const Node* transposes = fields.optional("transposes_fp8")) gpu.transposes_fp8 = transposes->as_bool();
  const Node* probed = fields.optional("probed_training_rate");
  gpu.probed_training_rate = probed == nullptr ? gpu.training_rate : probed->as_positive();

  gpu.kernel_basis = "neutral constants, measured on no card";
  if (const Node* kernels = fields.optional("kernels")) {
    read_kernel_model(*kernels, gpu.kernels);
    const Node* basis = kernels->find("basis");
    gpu.kernel_basis = basis == nullptr ? "the descriptor's own constants" : basis->as_text();
    if (const Node* backing = kernels->find("backing")) gpu.backing = backing->as<Backing>();
  }
  fields.finish();
  return gpu;
}

}  // namespace meshplan
