#include "meshplan/hardware/kernel_constants.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "meshplan/input/node.hpp"

namespace meshplan {
namespace {

constexpr double kLongestMicroseconds = 10'000;

template <class Constants>
void read_constants(Fields& fields, Constants& constants) {
  for (const auto& constant : constants_of(constants)) {
    const Node* node = fields.optional(constant.key);
    if (node == nullptr) continue;
    const double value = constant.is_time() ? node->as_seconds() / kMicrosecond : node->as_positive();
    if (value > constant.max) {
      node->fail(fmt::format("must be at most {:g}{}, not {}", constant.max, constant.is_time() ? " us" : "",
                             node->text));
    }
    constant.set(constants, value);
  }
  fields.finish();
}

// A map from each enumerator to its constants. One may start `like` another that comes before it.
template <class Enum, class Constants>
void read_each(const Node* section, EnumMap<Enum, Constants>& all) {
  if (section == nullptr) return;
  Fields entries(*section);
  for (const Enum key : all_of<Enum>()) {
    const Node* entry = entries.optional(name_of(key));
    if (entry == nullptr) continue;
    Fields fields(*entry);
    if (const Node* like = fields.optional("like")) {
      const auto other = like->as<Enum>();
      if (other >= key) {
        like->fail(
            fmt::format("must come before {} in the order {}", name_of(key), fmt::join(names_of(key), ", ")));
      }
      all[key] = all[other];
    }
    read_constants(fields, all[key]);
  }
  entries.finish();
}

void read_overheads(const Node* section, EnumMap<Overhead, Seconds>& overheads) {
  if (section == nullptr) return;
  Fields fields(*section);
  for (const Overhead kind : all_of<Overhead>()) {
    if (const Node* node = fields.optional(name_of(kind))) overheads[kind] = node->as_seconds();
  }
  fields.finish();
}

template <class Enum, class Constants>
std::string entry_yaml(const EnumMap<Enum, Constants>& all, Enum key) {
  constexpr std::size_t kPerLine = 5;
  const std::string opening = fmt::format("    {}: {{", name_of(key));
  std::string text = opening;
  std::size_t written = 0;
  for (const auto& constant : constants_of(all[key])) {
    if (written > 0) text += written % kPerLine == 0 ? ",\n" + std::string(opening.size(), ' ') : ", ";
    text +=
        fmt::format("{}: {:.4g}{}", constant.key, constant.get(all[key]), constant.is_time() ? " us" : "");
    ++written;
  }
  return text + "}\n";
}

template <class Enum, class Constants>
std::string section_yaml(std::string_view heading, const EnumMap<Enum, Constants>& all) {
  std::string text = fmt::format("  {}:\n", heading);
  for (const Enum key : all_of<Enum>()) text += entry_yaml(all, key);
  return text;
}

}  // namespace

const std::vector<KernelConstant<GemmConstants>>& constants_of(const GemmConstants& /*tag*/) {
  using enum ConstantRole;
  static const std::vector<KernelConstant<GemmConstants>> kConstants{
      {"sustained", &GemmConstants::sustained, kRate, 1.1, 0.2},
      {"operand_cost", &GemmConstants::operand_cost, kCost, 50, 0.6},
      {"output_cost", &GemmConstants::output_cost, kCost, 50, 0.4},
      {"spill_cost", &GemmConstants::spill_cost, kCost, 50, 0.6},
      {"tile_rate", &GemmConstants::tile_rate, kRate, 1.1, 0.15},
      {"tile_feed", &GemmConstants::tile_feed, kShape, 500, 0.3},
      {"bandwidth", &GemmConstants::bandwidth, kRate, 1, 0.1},
      {"even_rate", &GemmConstants::even_rate, kRate, 1, 2},
      {"odd_rate", &GemmConstants::odd_rate, kRate, 1, 2},
      {"odd_output", &GemmConstants::odd_output, kCost, 500, 2},
      {"tile", &GemmConstants::tile, kCost, kLongestMicroseconds, 0.6},
      {"split", &GemmConstants::split, kCost, kLongestMicroseconds, 0.6},
      {"group", &GemmConstants::group, kCost, kLongestMicroseconds, 0.6},
      {"fixed", &GemmConstants::fixed, kCost, kLongestMicroseconds, 0.4},
      {"cast_bytes", &GemmConstants::cast_bytes, kCost, 100, 0.6},
      {"cast_fixed", &GemmConstants::cast_fixed, kCost, kLongestMicroseconds, 0.6}};
  return kConstants;
}

const std::vector<KernelConstant<AttentionConstants>>& constants_of(const AttentionConstants& /*tag*/) {
  using enum ConstantRole;
  static const std::vector<KernelConstant<AttentionConstants>> kConstants{
      {"rate", &AttentionConstants::rate, kRate, 1, 0.5},
      {"narrow", &AttentionConstants::narrow, kShape, 1, 0.2},
      {"wide", &AttentionConstants::wide, kShape, 2, 0.2},
      {"widest", &AttentionConstants::widest, kShape, 2, 0.2},
      {"tail", &AttentionConstants::tail, kShape, 10, 0.6},
      {"traffic", &AttentionConstants::traffic, kCost, 50, 0.8},
      {"fixed", &AttentionConstants::fixed, kCost, kLongestMicroseconds, 0.6}};
  return kConstants;
}

const std::vector<KernelConstant<StreamConstants>>& constants_of(const StreamConstants& /*tag*/) {
  using enum ConstantRole;
  static const std::vector<KernelConstant<StreamConstants>> kConstants{
      {"bandwidth", &StreamConstants::bandwidth, kRate, 1, 0.5},
      {"fixed", &StreamConstants::fixed, kCost, kLongestMicroseconds, 1}};
  return kConstants;
}

void read_kernel_model(const Node& section, KernelModel& model) {
  Fields fields(section);
  fields.optional("basis");  // the GPU's loader reads these two
  fields.optional("backing");
  if (const Node* node = fields.optional("reference_power")) model.reference_power = node->as_watts();
  if (const Node* node = fields.optional("power_exponent")) model.power_exponent = node->as_fraction();
  if (const Node* node = fields.optional("scale")) model.scale = node->as_positive();
  if (const Node* node = fields.optional("table_includes")) model.table_includes = node->as<GemmExtra>();
  read_each(fields.optional("gemm"), model.gemm);
  read_each(fields.optional("flash"), model.flash);
  read_each(fields.optional("flash2"), model.flash2);
  read_each(fields.optional("stream"), model.stream);
  read_overheads(fields.optional("overhead"), model.overhead);
  fields.finish();
}

std::string kernel_model_yaml(const Gpu& gpu) {
  const KernelModel& model = gpu.kernels;
  const Watts reference = model.reference_power.value() > 0 ? model.reference_power : gpu.power;
  std::string text =
      fmt::format("kernels:\n  reference_power: {:g} W\n  power_exponent: {:g}\n  scale: {:g}\n  gemm:\n",
                  reference.value(), model.power_exponent, model.scale);
  for (const Precision format : all_of<Precision>()) {
    if (gpu.supports(format)) text += entry_yaml(model.gemm, format);
  }
  text += section_yaml("flash", model.flash) + section_yaml("flash2", model.flash2) +
          section_yaml("stream", model.stream);
  text += "  overhead:\n";
  for (const Overhead kind : all_of<Overhead>()) {
    text += fmt::format("    {}: {:.4g} us\n", name_of(kind), model.overhead[kind] / kMicrosecond);
  }
  return text;
}

}  // namespace meshplan
