#include "config.hpp"

#include <filesystem>

#include "launch/deepspeed/deepspeed.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// A here-document keeps the script's line numbers.
std::string on_its_lines(const ShellCommand& document) {
  return std::string(static_cast<std::size_t>(document.line - 1), '\n') + spelled_out(document.words.front());
}

void add_named_config(const ShellScript& script, const std::string& name, const Location& where,
                      LaunchSource& source) {
  const std::string base = std::filesystem::path(spelled_out(name)).filename().string();
  for (const ShellCommand& document : script.documents) {
    if (document.input.ends_with(base))
      return source.arguments.fill_from(flattened(parse_yaml(on_its_lines(document), where.source)));
  }
  if (const auto path = named_file(where.source, name))
    return source.arguments.fill_from(flattened(read_document(*path)));
  source.remarks.unresolved.push_back({where, spelled_out(name), "is not here, so what it sets is not seen"});
}

void settle_tool(const Tool& tool, const std::vector<ShellCommand>& documents, const Location& where,
                 LaunchSource& source) {
  if (const std::string way = tool.text("unreadable"); !way.empty())
    throw InputError({where.source}, fmt::format("is a file of {}, which diagnose does not read; {}",
                                                 tool.text("title"), way));
  Arguments& arguments = source.arguments;
  source.tool = tool;
  if (tool.speaks_megatron()) {
    source.framework = Framework::kMegatron;
    return tool.translate(arguments);
  }
  Words inside;  // a DeepSpeed config within the Trainer's
  for (const auto& [name, entry] : arguments.entries()) {
    if (name.starts_with("deepspeed.")) inside.push_back(name);
  }
  for (const std::string& name : inside) arguments.rename(name, name.substr(name.find('.') + 1));
  tool.translate(arguments);
  source.framework = tool.name() == "axolotl" ? Framework::kAxolotl : Framework::kTrl;
  if (arguments.has("zero_optimization.stage") || arguments.is_on("deepspeed") ||
      arguments.is_on("deepspeed_config")) {
    source.framework = Framework::kDeepSpeed;
    complete_deepspeed(documents, where, source);
  }
}

// The tools' own presets and most people's files are named as "ds_z3_offload.json" or "zero2" are.
std::optional<Node> config_by_its_name(const std::string& file, const Location& where) {
  const std::string name = lower_case(std::filesystem::path(spelled_out(file)).filename().string());
  for (const int stage : {3, 2, 1, 0}) {
    const auto says = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (!says(fmt::format("zero{}", stage)) && !says(fmt::format("z{}", stage)) &&
        !says(fmt::format("stage{}", stage)))
      continue;
    const char* device = says("offload") && !says("no_offload") ? "cpu" : "none";
    return parse_yaml(
        fmt::format(
            "{{bf16: {{enabled: auto}}, zero_optimization: {{stage: {}, offload_optimizer: {{device: {}}}, "
            "offload_param: {{device: {}}}}}}}",
            stage, device, stage == 3 ? device : "none"),
        where.source);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> named_file(const std::string& script, const std::string& name) {
  const std::string base = std::filesystem::path(spelled_out(name)).filename().string();
  // An unknown start is as a rule the script's own folder.
  const std::string from_here =
      has_unknown(name) ? std::filesystem::path(without_unknowns(name)).relative_path().string() : name;
  for (const std::string& path : {relative_to(script, from_here), name, relative_to(script, base)}) {
    if (files().is_file(path)) return path;
  }
  return std::nullopt;
}

LaunchSource read_config_file(const LaunchInput& input) {
  const bool is_json =
      input.path.ends_with(".json") || (!is_yaml_name(input.path) && trimmed(input.text).starts_with('{'));
  const Node config = is_json ? parse_json(input.text, input.path) : parse_yaml(input.text, input.path);
  LaunchSource source{.arguments = flattened(config)};
  const auto has = [&](const char* key) { return config.find(key) != nullptr; };
  if (const std::optional<Tool> tool = Tool::of({}, source.arguments)) {
    settle_tool(*tool, {}, {input.path}, source);
  } else if (has("train_batch_size") || has("train_micro_batch_size_per_gpu") || has("zero_optimization")) {
    source = {Framework::kDeepSpeed};
    add_deepspeed_config(config, source.arguments, source.remarks);
  } else if (has("model_type") || has("architectures")) {
    config.fail(
        "is not a DeepSpeed config but a model's; give it as --model, to `plan` itself or beside a launch");
  } else {
    config.fail(
        "is not a DeepSpeed config, which has a batch size or zero_optimization, nor one of the Trainer, "
        "TRL, accelerate, "
        "Axolotl, LLaMA-Factory, ms-swift, NeMo, nanotron or GPT-NeoX; give its settings to `plan estimate`");
  }
  return source;
}

void complete_from_tool(const ShellScript& script, const ShellCommand& launch,
                        std::span<const std::string> launcher, LaunchSource& source) {
  Arguments& arguments = source.arguments;
  const Location where{script.source, launch.line};
  if (source.framework == Framework::kTorchtitan) return;
  if (source.framework != Framework::kMegatron || Tool::is_run_by(launch.words)) {
    // The launcher's config comes first on the line, and counts least.
    for (const std::string& word : std::vector(launch.words.rbegin(), launch.words.rend())) {
      if (is_yaml_name(word))
        add_named_config(script, word.substr(word.starts_with("--") ? word.find('=') + 1 : 0), where, source);
    }
    if (const auto accelerate = std::ranges::find(launcher, "accelerate"); accelerate != launcher.end()) {
      Arguments own;
      own.add_words({accelerate, launcher.end()}, where);
      for (const auto& [name, entry] : own.entries()) {
        if (!arguments.has(name) || is_yaml_name(arguments.where(name).source)) arguments.add(name, entry);
      }
    }
    if (const auto path = named_file(where.source, arguments.text("fsdp_config")))
      arguments.fill_from(flattened({.kind = Node::Kind::kMap, .children = {[&] {
                                                                 Node inner = read_document(*path);
                                                                 inner.key = "fsdp_config";
                                                                 return inner;
                                                               }()}}));
  }
  std::optional<Tool> tool = Tool::of(launch.words, arguments);
  if (source.framework == Framework::kMegatron && tool && !tool->speaks_megatron() &&
      !Tool::is_run_by(launch.words))
    tool.reset();
  source.tool_is_assumed = !tool && source.framework == Framework::kDeepSpeed;
  if (!tool && source.framework != Framework::kMegatron) tool = Tool::named("trainer");
  if (tool) settle_tool(*tool, script.documents, where, source);
}

void complete_deepspeed(const std::vector<ShellCommand>& documents, const Location& where,
                        LaunchSource& source) {
  Arguments& arguments = source.arguments;
  std::string file;
  for (const char* name : {"deepspeed", "deepspeed_config"}) {
    if (arguments.is_on(name) && !arguments.entries().at(name).values.empty())
      file = arguments.entries().at(name).values.front();
  }
  const auto add = [&](const Node& config) { add_deepspeed_config(config, arguments, source.remarks); };
  for (const ShellCommand& document : documents) {
    const std::string& text = document.words.front();
    if (trimmed(text).starts_with('{') && text.find("batch_size") != std::string::npos)
      return add(parse_json(on_its_lines(document), where.source));
  }
  if (const auto path = named_file(where.source, file))
    return add(parse_json(read_text(*path, kMaxJsonBytes), *path));
  if (arguments.has("zero_optimization.stage")) return add({.kind = Node::Kind::kMap});
  const std::optional<Node> usual = config_by_its_name(file, where);
  if (!usual)
    throw InputError(where, fmt::format("the DeepSpeed config {} is not here; diagnose that file itself",
                                        in_quotes(spelled_out(file))));
  source.remarks.unresolved.push_back(
      {where, spelled_out(file), "is not here; its ZeRO stage and its offloading are taken from its name"});
  add(*usual);
}

}  // namespace meshplan
