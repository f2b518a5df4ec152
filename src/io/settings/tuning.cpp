#include "tuning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "meshplan/input/text.hpp"
#include "ops/blocks.hpp"

namespace meshplan {
namespace {

constexpr int kMostLoraRank = 4096;

// GPT-2 and its kin, whose positions are learned, ship with this dropout. The later families ship with none.
constexpr double kGpt2Dropout = 0.1;

enum class Tuning : std::uint8_t { kFull, kLora, kQlora };

Tuning tuning_of(const Node& settings) {
  const Node* value = settings.find("tuning");
  return value != nullptr ? static_cast<Tuning>(value->as_one_of({"full", "lora", "qlora"})) : Tuning::kFull;
}

// A list, or words between slashes, commas or spaces. Transformers' own names, as q_proj, will do.
std::vector<Node> words_in(const Node& value) {
  std::vector<Node> words;
  for (const Node& item : value.as_list()) {
    std::string text = item.as_text();
    std::ranges::replace(text, ' ', '/');
    for (std::string_view word : split(text, '/')) {
      if (word.ends_with("_proj")) word.remove_suffix(std::string_view("_proj").size());
      if (!word.empty()) words.push_back(Node::scalar(value.key, std::string(word), value.where));
    }
  }
  return words;
}

LoraTargets read_lora_targets(const Node& value) {
  constexpr auto kNames = names_of(LoraTarget{});
  std::vector<std::string_view> choices(kNames.begin(), kNames.end() - 1);
  const std::size_t attention = choices.size();
  choices.insert(choices.end(), {"attention", "all", "all-linear"});
  LoraTargets targets;
  for (const Node& word : words_in(value)) {
    const std::size_t choice = word.as_one_of(choices);
    if (choice < attention) targets.set(choice);
    if (choice == attention) targets |= LoraTargets((1U << static_cast<unsigned>(LoraTarget::kGate)) - 1);
    if (choice > attention) targets.set();
  }
  return targets;
}

void read_format(const Node& settings, Job& job) {
  TrainingOptions& options = job.options;
  const bool qlora = tuning_of(settings) == Tuning::kQlora;
  const Node* value = settings.find("weights");
  if (value == nullptr) {
    // A frozen model is loaded as it was saved, in 16 bits.
    const bool wide = element_size(unquantised(job.precision)) == element_size(Precision::kFp32);
    if (options.lora && job.stack.runtime.casts_weights && !wide)
      options.weights = job.precision == Precision::kFp16 ? WeightFormat::kFp16 : WeightFormat::kBf16;
    if (qlora) options.weights = WeightFormat::kNf4;
    return;
  }
  const auto format = value->as<WeightFormat>();
  if (qlora && format < WeightFormat::kNf4)
    value->fail(fmt::format("tuning qlora keeps the weights in nf4; for {} weights use tuning lora",
                            name_of(format)));
  if (format >= WeightFormat::kFp8 && !options.lora) {
    value->fail(
        fmt::format("only frozen weights can be stored in {}: add tuning lora{}", name_of(format),
                    format == WeightFormat::kFp8 ? ", or use precision fp8 with fp8_param_gather" : ""));
  }
  options.weights = format;
}

}  // namespace

bool suits_hf_trainer(const Node& settings) {
  const Node* liger = settings.find("liger");
  return tuning_of(settings) != Tuning::kFull || (liger != nullptr && liger->as_bool());
}

void read_adapters(const Node& settings, ResolvedJob& resolved) {
  Job& job = resolved.job;
  const bool adapts = tuning_of(settings) != Tuning::kFull;
  const auto given = [&](std::string_view key) {
    const Node* value = settings.find(key);
    if (value == nullptr && adapts) resolved.defaulted.emplace_back(key);
    // Where full tuning is spelt out, as in a list of alternatives, the adapters' keys are simply not for it.
    if (value != nullptr && settings.find("tuning") == nullptr)
      value->fail("needs tuning lora (--tuning lora)");
    return value;
  };

  Lora lora;
  if (const Node* rank = given("lora_rank")) lora.rank = rank->as_int(1, kMostLoraRank);
  const Node* targets = given("lora_targets");
  if (targets != nullptr) lora.targets = read_lora_targets(*targets);
  if (const Node* rate = given("lora_dropout")) {
    lora.dropout = rate->as_fraction();
    if (lora.dropout >= 1) rate->fail("must be a rate below 1");
  }
  const Node* ends = given("also_trained");
  if (!adapts) return;
  job.options.lora = lora;
  if (targets != nullptr && trained_parameters(job) == 0)
    targets->fail(fmt::format("{} has none of these matrices; use all", job.model.name));
  if (ends != nullptr) {
    for (const Node& word : words_in(*ends)) {
      const std::size_t end = word.as_one_of({"embedding", "output", "none"});
      if (end < 2) (end == 0 ? lora.trains_embedding : lora.trains_output) = true;
    }
  }
  job.options.lora = lora;
}

void read_weights_and_kernels(const Node& settings, ResolvedJob& resolved) {
  Job& job = resolved.job;
  TrainingOptions& options = job.options;
  const Runtime& runtime = job.stack.runtime;
  read_format(settings, job);
  if (const Node* value = settings.find("master_weights"))
    options.master_weights = value->as<MasterWeights>();
  const bool narrow = options.weights == WeightFormat::kBf16 || options.weights == WeightFormat::kFp16;
  if (narrow && runtime.casts_weights && !options.lora) {
    options.grad_precision = options.weights == WeightFormat::kFp16 ? Precision::kFp16 : Precision::kBf16;
    if (options.master_weights != MasterWeights::kFp32) options.optimizer_precision = options.grad_precision;
  }

  if (const Node* value = settings.find("compile")) options.compile = value->as_bool();
  if (!options.compile && job.stack.uncompiled) job.stack.runtime = *job.stack.uncompiled;
  if (const Node* value = settings.find("liger")) {
    options.liger = value->as_bool();
    if (options.liger && !runtime.transformers_modules)
      value->fail(fmt::format("patches the models of Transformers, which {} does not run; use loss chunked",
                              job.stack.name));
  }
  if (options.liger) options.loss = Loss::kChunked;
  if ((runtime.transformers_modules && runtime.casts_weights && job.model.position == Position::kLearned) ||
      job.model.recipe.drops_out)
    options.dropout = kGpt2Dropout;
}

std::string spelling_of(const LoraTargets& targets) {
  if (targets.all()) return "all";
  std::vector<std::string_view> words;
  for (const LoraTarget target : all_of<LoraTarget>()) {
    if (targets[static_cast<std::size_t>(target)]) words.push_back(name_of(target));
  }
  return fmt::format("{}", fmt::join(words, "/"));
}

std::string also_trained(const Lora& lora) {
  if (!lora.trains_embedding) return lora.trains_output ? "output" : "";
  return lora.trains_output ? "embedding/output" : "embedding";
}

}  // namespace meshplan
