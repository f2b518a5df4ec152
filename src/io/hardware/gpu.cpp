#include "meshplan/hardware/gpu.hpp"

#include <fmt/format.h>

#include <string>

#include "io/hardware/training_rate.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/hardware/kernel_constants.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/input/node.hpp"

namespace meshplan {
namespace {

constexpr double kPlausibleRange = 1000;

template <class Unit>
Quantity<Unit> above_zero(const Node& node, Quantity<Unit> (Node::*read)() const) {
  const Quantity<Unit> value = (node.*read)();
  if (value.value() <= 0) node.fail("must be above zero");
  return value;
}

// Wide enough for any card, and narrow enough to catch a slip of a thousand in the unit.
template <class Unit>
Quantity<Unit> plausible(const Node& node, Quantity<Unit> (Node::*read)() const, Quantity<Unit> least,
                         std::string_view usual) {
  const Quantity<Unit> value = above_zero(node, read);
  if (value < least || value > least * kPlausibleRange)
    node.fail(fmt::format("{} is no GPU's; is its unit right? An H100 has {}", node.text, usual));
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
      const bool on_tensor_cores = format != Precision::kFp32;
      peak[format] = plausible(*node, &Node::as_flop_rate,
                               on_tensor_cores ? 10 * kTflops * (is_quantised(format) ? 10 : 2) : kTflops,
                               "989 TFLOP/s in bf16");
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
  gpu.memory = plausible(fields.required("memory"), &Node::as_bytes, 2 * kGiB, "80 GiB");
  const Node& context = fields.required("context_memory");
  gpu.context_memory = context.as_bytes();
  if (gpu.context_memory >= gpu.memory) {
    context.fail(fmt::format("{} leaves nothing of the GPU's {}", format_bytes(gpu.context_memory),
                             format_bytes(gpu.memory)));
  }
  gpu.memory_bandwidth =
      plausible(fields.required("memory_bandwidth"), &Node::as_bandwidth, 100 * kGBps, "3.35 TB/s");
  gpu.l2_cache = above_zero(fields.required("l2_cache"), &Node::as_bytes);
}

}  // namespace

double read_training_rate(const Node& value) {
  constexpr double kMostRate = 1.5;
  const double rate = value.as_text().ends_with('%') ? value.as_fraction() : value.as_positive();
  if (rate <= 0 || rate > kMostRate) {
    value.fail(
        fmt::format("{0} times the kernels' own rate is more than the GPU's peak allows; it is a share, such "
                    "as 0.95 or 95%",
                    value.text));
  }
  return rate;
}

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
  gpu.power = plausible(fields.required("power"), &Node::as_watts, Watts(20), "700 W");
  if (const Node* rate = fields.optional("training_rate")) gpu.training_rate = read_training_rate(*rate);
  const Node* fp4 = fields.optional("fp4_training_rate");
  gpu.fp4_training_rate = fp4 == nullptr ? gpu.training_rate : read_training_rate(*fp4);
  if (const Node* transposes = fields.optional("transposes_fp8")) gpu.transposes_fp8 = transposes->as_bool();
  const Node* probed = fields.optional("probed_training_rate");
  gpu.probed_training_rate = probed == nullptr ? gpu.training_rate : read_training_rate(*probed);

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
