#include "api/alternatives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "io/settings/read_data.hpp"
#include "meshplan/calibrate/profile.hpp"

namespace meshplan::api {
namespace {

constexpr std::size_t kMostAlternatives = 64;

// 2,048 can only be one number. 64,128 is a list, and so is 16,384, which deserves a warning.
std::vector<Node> counts_of(const Invocation& call, Node setting, std::vector<Node> values) {
  const auto is_group = [](const Node& value) {
    return value.text.size() == 3 && value.text.find_first_not_of("0123456789") == std::string::npos;
  };
  if (values.size() < 2 || !std::all_of(values.begin() + 1, values.end(), is_group)) return values;
  const std::string typed = setting.text;
  std::erase(setting.text, ',');
  const auto has_leading_zero = [](const Node& value) { return value.text.starts_with('0'); };
  if (std::any_of(values.begin() + 1, values.end(), has_leading_zero)) return {setting};
  if (values.size() == 2 && std::strtoull(setting.text.c_str(), nullptr, 10) % 1024 == 0) {
    call.warn(
        fmt::format("{} {} is read as a list; for one number, write {}", setting.key, typed, setting.text));
  }
  return values;
}

std::vector<Node> values_of(const Invocation& call, const Node& setting) {
  const bool is_scalar = setting.kind == Node::Kind::kScalar;
  if (is_scalar && files().exists(setting.text)) return {setting};  // despite any comma
  const bool is_large =
      setting.key == "seq_len" || setting.key == "global_batch" || setting.key == "batch_tokens";
  if (is_scalar && is_large) return reads_as_list(setting.text) ? setting.as_list() : std::vector{setting};
  std::vector<Node> values = setting.as_list();
  if (values.empty()) setting.fail("needs a value");
  return is_scalar ? counts_of(call, setting, std::move(values)) : values;
}

Alternative load_alternative(Node settings, DescriptorCache& descriptors) {
  const Node* cluster = settings.find("cluster");
  const Node* value = settings.find("precision");
  if (cluster == nullptr || value == nullptr) return {load_job(settings, descriptors)};
  const Gpu& gpu = descriptors.cluster(*cluster).gpu;
  const auto precision = value->as<Precision>();
  if (gpu.supports(precision)) return {load_job(settings, descriptors)};

  settings.children.erase(settings.children.begin() + (value - settings.children.data()));
  Alternative alternative{load_job(settings, descriptors),
                          fmt::format("{} cannot run {}", gpu.name, name_of(precision))};
  alternative.resolved.job.precision = precision;
  std::erase(alternative.resolved.defaulted, "precision");
  return alternative;
}

}  // namespace

std::vector<Node> combinations(const Invocation& call, std::initializer_list<std::string_view> listed) {
  const Node& settings = call.settings;
  std::vector<Node> all{settings};
  for (const std::string_view key : listed) {
    const Node* list = settings.find(key);
    if (list == nullptr) continue;
    const std::vector<Node> values = values_of(call, *list);
    if (all.size() * values.size() > kMostAlternatives) {
      list->fail(fmt::format("the lists make more than the limit of {} jobs to compare", kMostAlternatives));
    }
    const auto position = static_cast<std::size_t>(list - settings.children.data());
    std::vector<Node> longer;
    for (const Node& before : all) {
      for (const Node& value : values) longer.emplace_back(before).children[position] = value;
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<Alternative> load_alternatives(const Invocation& call,
                                           std::initializer_list<std::string_view> listed) {
  DescriptorCache descriptors(call.catalog);
  const std::vector<Node> all = combinations(call, listed);
  std::vector<Alternative> alternatives;
  alternatives.reserve(all.size());
  for (const Node& settings : all) alternatives.push_back(load_alternative(settings, descriptors));

  const auto is_possible = [](const Alternative& alternative) { return alternative.impossible.empty(); };
  if (std::none_of(alternatives.begin(), alternatives.end(), is_possible)) {
    load_job(all.front(), descriptors);  // throws, naming the formats that the GPU has
  }
  return alternatives;
}

}  // namespace meshplan::api
