#include "names.hpp"

#include <algorithm>
#include <cctype>

#include "launch/shell/variables.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// What makers add to the name of a model whose shape stays the same.
bool keeps_the_shape(const std::string& part) {
  const bool is_date = part.size() == 4 && part.find_first_not_of("0123456789") == std::string::npos;
  return is_date || part.starts_with("v0.") ||
         is_among(part, {"instruct", "base", "chat", "hf", "it", "pt", "sft", "thinking", "bnb", "4bit",
                         "unsloth", "bf16", "fp8", "awq", "gptq", "int4", "nvfp4", "16e", "128e"});
}

std::optional<Model> model_or_none(const Node& reference, DescriptorCache& descriptors) {
  try {
    return descriptors.model(reference);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Model> model_of_checkpoint(const Node& name, DescriptorCache& descriptors) {
  for (const std::string& path : {relative_to(name.where.source, name.text), name.text}) {
    if (files().is_file(path + "/config.json")) return descriptors.model(Node::scalar("model", path, {}));
  }
  std::string text = lower_case(name.text.substr(0, name.text.find_last_not_of('/') + 1));
  text.erase(0, text.rfind('/') + 1);
  for (const std::string_view maker : {"meta-", "nvidia-"}) {
    if (text.starts_with(maker)) text.erase(0, maker.size());
  }
  while (!text.empty() && !files().exists(text)) {
    if (std::optional<Model> model = model_or_none(Node::scalar("model", text, {}), descriptors))
      return model;
    const std::size_t last = text.find_last_of("-_");
    if (last == std::string::npos || !keeps_the_shape(text.substr(last + 1))) break;
    text.erase(last);
  }
  return std::nullopt;
}

std::string cluster_of_gpu(std::string_view text, const Catalog& catalog) {
  std::string plain = lower_case(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const auto says = [&](std::string_view part) { return plain.find(part) != std::string::npos; };
  for (const std::string& word : ShellVariables::split_words(plain)) {
    const std::size_t digits = word.find_first_of("0123456789");
    if (digits > 3 || (digits == 0 && !says("rtx"))) continue;
    const std::string card = digits == 0 ? "rtx-" + word : word;
    for (const std::string& name : {says("nvl") ? card + "-nvl" : "", says("pcie") ? card + "-pcie" : "",
                                    says("40g") ? "dgx-" + card + "-40gb" : "", card}) {
      if (name.empty() || files().exists(name)) continue;
      try {
        return catalog.open(DescriptorKind::kCluster, Node::scalar("cluster", name, {})).reference;
      } catch (const InputError&) {
        continue;  // most words of a partition's name are no GPU
      }
    }
  }
  return "";
}

}  // namespace meshplan
