#include "source.hpp"

#include <filesystem>
#include <set>

#include "config.hpp"
#include "launch/megatron/megatron.hpp"
#include "launch/shell/script.hpp"
#include "launch/torchtitan/torchtitan.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/launch/training_log.hpp"

namespace meshplan {
namespace {

std::optional<Framework> framework_of_word(const std::string& word) {
  const std::string name = word.starts_with("--") ? argument_name(word.substr(0, word.find('='))) : "";
  for (const char* flag : {"num_layers", "hidden_size", "num_attention_heads", "tensor_model_parallel_size",
                           "pipeline_model_parallel_size", "seq_length"}) {
    if (name == flag) return Framework::kMegatron;
  }
  for (const char* section : {"parallelism.", "training.", "job.config_file", "model.flavor"}) {
    if (name.starts_with(section)) return Framework::kTorchtitan;
  }
  if (word == "torchtitan.train" || word.ends_with("torchtitan/train.py") || word.ends_with("run_train.sh"))
    return Framework::kTorchtitan;
  if (is_among(name,
               {"per_device_train_batch_size", "model_name_or_path", "use_fsdp", "use_deepspeed", "fsdp"}))
    return Framework::kTrl;
  return name == "deepspeed" || name == "deepspeed_config" ? std::optional(Framework::kDeepSpeed)
                                                           : std::nullopt;
}

struct Candidate {
  ShellCommand command;
  Framework framework = Framework::kMegatron;
  int signs = 0;  // of its words, those that only this framework has
};

Candidate as_candidate(const ShellCommand& command) {
  EnumMap<Framework, int> signs;
  for (const std::string& word : command.words) {
    if (const auto framework = framework_of_word(word)) ++signs[*framework];
  }
  // Megatron has none of the Trainer's flags, but scripts on the Trainer use some of Megatron's names.
  if (std::ranges::count(command.words, "per_device_train_batch_size", argument_name) > 0)
    signs[Framework::kTrl] += signs[Framework::kMegatron];
  const bool launches_config = std::ranges::any_of(command.words, is_yaml_name) &&
                               std::ranges::any_of(command.words, [](const std::string& word) {
                                 return word.ends_with(".py") || word == "launch";
                               });
  if (Tool::is_run_by(command.words)) signs[Framework::kTrl] += 2;
  if (launches_config && std::ranges::max(signs.values) == 0) signs[Framework::kTrl] = 1;
  const auto most = std::ranges::max_element(signs.values);
  return {command, static_cast<Framework>(most - signs.values.begin()), *most};
}

// The command that looks most like a launch. Lines that start with a flag are one argument list.
Candidate likeliest_launch(const ShellScript& script, const std::string& path, Remarks& remarks) {
  Candidate best;
  ShellCommand list;
  std::set<int> other_launches;  // their lines, which a loop comes to again and again
  for (const ShellCommand& command : script.commands) {
    if (command.words.front().starts_with("--")) {
      if (list.words.empty()) list.line = command.line;
      list.words.insert(list.words.end(), command.words.begin(), command.words.end());
    } else if (const Candidate candidate = as_candidate(command); candidate.signs > best.signs) {
      best = candidate;
    } else if (candidate.signs == best.signs && best.signs > 0 && command.words != best.command.words &&
               other_launches.insert(command.line).second) {
      remarks.unresolved.push_back({Location{path, command.line}, "another launch",
                                    fmt::format("only that of line {} is read", best.command.line)});
    }
  }
  if (best.signs > 0 && !list.words.empty()) {
    const Location where{path, list.line};
    remarks.traps.push_back({where, list.words.front(),
                             "starts a line of its own, so the launch does not get it or what follows: is a "
                             "backslash missing on the line before, or has it a space after it?"});
  }
  if (const Candidate listed = as_candidate(list); listed.signs > best.signs) return listed;
  if (best.signs > 0) return best;

  for (const auto& [name, values] : script.variables) {  // a file of variables, for another script to use
    if (values.empty() || !trimmed(values.front()).starts_with("--")) continue;
    for (const std::string& value : values) {
      for (const std::string& word : ShellVariables::split_words(value)) list.words.push_back(word);
    }
  }
  return as_candidate(list);
}

std::string script_variable(const ShellScript& script, const std::string& name) {
  const auto found = script.variables.find(name);
  return found == script.variables.end() || found->second.empty() ? "" : found->second.front();
}

// The first value of whichever flag is there, unknown parts and all.
std::string path_argument(Arguments& arguments, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (arguments.is_on(name) && !arguments.entries().at(name).values.empty())
      return arguments.entries().at(name).values.front();
  }
  return "";
}

// The module that --module names is one that the script writes, or a file beside it.
void follow_config_function(const ShellScript& script, const Location& where, LaunchSource& source) {
  const std::string name = source.arguments.text("config");
  std::string module = source.arguments.text("module");
  if (name.empty() || module.empty()) return;
  for (const ShellCommand& document : script.documents) {
    const std::string& text = document.words.front();
    if (text.find("def " + name + "(") == std::string::npos) continue;
    return read_config_function(spelled_out(text), {where.source, document.line}, source.arguments,
                                source.remarks);
  }
  std::ranges::replace(module, '.', '/');
  if (const auto path = named_file(where.source, module + ".py"))
    read_config_function(read_text(*path, kMaxYamlBytes), {*path, 1}, source.arguments, source.remarks);
}

void complete_torchtitan(const ShellScript& script, const Words& words, const Location& where,
                         LaunchSource& source) {
  Arguments& arguments = source.arguments;
  for (const std::string& word : words) {
    if (!argument_name(word).starts_with("activation_checkpoint:")) continue;
    arguments.add("activation_checkpoint.mode", {word, {word.substr(word.find(':') + 1)}, where});
  }
  for (const char* name : {"MODULE", "CONFIG"}) {  // run_train.sh's way
    const std::string value = script_variable(script, name);
    if (!value.empty() && !value.ends_with(".toml") && !arguments.has(lower_case(name)))
      arguments.add(lower_case(name), {name, {value}, where});
  }
  use_torchtitan_names(arguments);
  follow_config_function(script, where, source);
  std::string file = path_argument(arguments, {"job.config_file"});
  if (file.empty()) file = script_variable(script, "CONFIG_FILE");
  if (file.empty()) return;
  if (const auto path = named_file(where.source, file)) {
    Arguments in_file = read_toml(read_text(*path, kMaxYamlBytes), *path);
    use_torchtitan_names(in_file);
    arguments.fill_from(in_file);
  } else {
    source.remarks.unresolved.push_back(
        {where, spelled_out(file), "is not here; what the flags leave out takes torchtitan's defaults"});
  }
}

// The launcher's own words end where the training program is named.
Words::const_iterator first_argument(const Words& words) {
  const auto first_sign = std::ranges::find_if(
      words, [](const std::string& word) { return framework_of_word(word).has_value(); });
  // accelerate has such flags of its own, and a tool's flags follow its command.
  if (std::ranges::count(words, "accelerate") > 0 || Tool::is_run_by(words)) {
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (word->ends_with(".py") || Tool::is_run_by({words.begin(), word + 1})) return word + 1;
    }
  }
  const auto program =
      std::find_if(words.begin(), first_sign, [](const std::string& word) { return word.ends_with(".py"); });
  if (program != first_sign) return program + 1;
  if (first_sign != words.end() && !first_sign->starts_with("--")) return first_sign + 1;
  auto start = first_sign;  // back over flags and their values, to two plain words in a row
  while (start != words.begin() &&
         ((start - 1)->starts_with("--") || (start - 1 != words.begin() && (start - 2)->starts_with("--"))))
    --start;
  return start;
}

// The #SBATCH lines of a here-document may hold variables, so they are known only once it has been followed.
ShellScript follow_under_slurm(const LaunchInput& input, const Allocation& told) {
  const auto follow = [&](std::string_view batch_script) {
    Variables given = input.variables;
    given.merge(scheduler_variables(batch_script, told));
    return follow_script(input.text, input.path, given);
  };
  ShellScript script = follow(input.text);
  for (const ShellCommand& document : script.documents) {
    if (document.words.front().find("#SBATCH") != std::string::npos) return follow(document.words.front());
  }
  return script;
}

// Launchers and frameworks read some variables themselves, so a script need not.
void note_idle_variables(const LaunchInput& input, const ShellScript& script, Remarks& remarks) {
  for (const auto& [name, value] : input.variables) {
    const bool is_the_launchers = name.starts_with("SLURM_") || name.starts_with("CUDA_") ||
                                  is_among(name, {"WORLD_SIZE", "NGPU", "MODULE", "CONFIG", "CONFIG_FILE"});
    if (parse_integer(name)) continue;
    const std::string last = script_variable(script, name);
    if (last != value && last.find(value) == std::string::npos) {
      remarks.traps.push_back({Location{input.path}, "--set " + name,
                               fmt::format("the script itself sets it to {}", in_quotes(spelled_out(last)))});
    } else if (!is_the_launchers && !script.names_read.contains(name)) {
      remarks.traps.push_back({Location{input.path}, "--set " + name, "the script never reads it"});
    }
  }
}

LaunchSource find_in_script(const LaunchInput& input, const Allocation& told) {
  const bool is_long = input.log && input.log_path.empty();
  if (input.text.size() > kMaxJsonBytes || (is_long && input.log->reports.empty()))
    throw InputError({input.path},
                     "is past the limit of 8.0 MiB for a script, and holds no dump of Megatron's arguments");
  if (is_long || !read_training_log(input.text, input.path).reports.empty()) {
    throw InputError(
        {input.path},
        "is a log with no dump of Megatron's arguments; diagnose its script, with this as --log");
  }
  ShellScript script = follow_under_slurm(input, told);
  LaunchSource source;
  source.remarks.unresolved = script.guesses;
  note_idle_variables(input, script, source.remarks);
  const Candidate launch = likeliest_launch(script, input.path, source.remarks);
  if (launch.signs == 0) {
    throw InputError({input.path},
                     "holds no launch of Megatron, torchtitan, DeepSpeed or the Trainer: none of their flags "
                     "reaches a command" +
                         (script.guesses.empty() ? ""
                                                 : fmt::format(" ({} {})", script.guesses.back().subject,
                                                               script.guesses.back().text)));
  }
  if (!launch.command.environment.empty()) script.variables = launch.command.environment;
  const Words& words = launch.command.words;
  const Location where{input.path, launch.command.line};
  const auto first = first_argument(words);
  source.framework = launch.framework;
  source.allocation = read_allocation({words.begin(), first}, script.variables, where, source.remarks);
  source.arguments.add_words({first, words.end()}, where);
  source.arguments.locate_in(input.text);
  for (const auto& [name, values] : script.variables)
    source.environment[name] = script_variable(script, name);
  if (source.framework == Framework::kTorchtitan) complete_torchtitan(script, words, where, source);
  complete_from_tool(script, launch.command, {words.begin(), first}, source);
  if (!script.guesses.empty() && source.framework == Framework::kMegatron && !source.tool &&
      input.log_path.empty()) {
    source.remarks.unresolved.back().text +=
        "; the arguments that start Megatron's log settle it, with --log";
  }
  return source;
}

// The log's dump says what the script came to, so it fills every gap; where both speak they should agree.
void complete_from_dump(const LaunchInput& input, LaunchSource& source) {
  Arguments dump = read_megatron_dump(input.log_text, input.log_path);
  use_megatron_names(dump);
  for (const char* name : {"num_layers", "hidden_size", "seq_length", "micro_batch_size",
                           "tensor_model_parallel_size", "pipeline_model_parallel_size"}) {
    const std::optional<int> logged = dump.integer(name);
    const std::optional<int> scripted = source.arguments.integer(name);
    if (logged && scripted && *logged != *scripted) {
      source.remarks.traps.push_back(source.arguments.remark(
          name, fmt::format("is {} here but {} in the log: is the log of this script?", *scripted, *logged)));
    }
  }
  source.arguments.fill_from(dump);
}

// No script starts with three lines of "key:".
bool looks_like_yaml(std::string_view text) {
  constexpr std::size_t kOpening = 65'536;
  int keys = 0;
  for (const std::string_view line : split(text.substr(0, kOpening), '\n')) {
    const std::string_view rest = trimmed(line);
    if (rest.empty() || rest.starts_with('#') || rest.starts_with("- ") || rest == "---") continue;
    const std::size_t end = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.");
    if (end == std::string_view::npos || (rest.substr(end) != ":" && !rest.substr(end).starts_with(": ")))
      return false;
    if (++keys == 3) return true;
  }
  return false;
}

}  // namespace

LaunchSource find_launch(const LaunchInput& input, const Allocation& told) {
  LaunchSource source;
  const std::string_view start = trimmed(input.text);
  if (start.empty()) throw InputError({input.path}, "is empty");
  const std::string ending = lower_case(std::filesystem::path(input.path).extension().string());
  if (is_among(ending, {".json", ".yaml", ".yml"}) ||
      (start.starts_with('{') && trimmed(start.substr(1)).starts_with('"'))) {
    source = read_config_file(input);
    if (source.framework == Framework::kMegatron) use_megatron_names(source.arguments);
    return source;
  }
  if (ending == ".py" && input.text.find("torchtitan") != std::string::npos) {
    source.framework = Framework::kTorchtitan;
    read_config_function(input.text, {input.path, 1}, source.arguments, source.remarks);
    return source;
  }
  if (is_among(ending, {".py", ".ipynb"})) {
    throw InputError({input.path},
                     "is Python, which is read only as a torchtitan config; diagnose the script that "
                     "launches it, or give its settings to `plan estimate`");
  }
  if (ending == ".toml" || looks_like_toml(input.text)) {
    source = {Framework::kTorchtitan, read_toml(input.text, input.path)};
    use_torchtitan_names(source.arguments);
    return source;
  }
  source.arguments = read_megatron_dump(input.text, input.path);
  if (source.arguments.entries().empty()) {
    source = looks_like_yaml(input.text) ? read_config_file(input) : find_in_script(input, told);
  } else if (source.arguments.is_on("deepspeed")) {
    source.tool = Tool::named("megatron-deepspeed");
  }
  if (source.framework == Framework::kMegatron) {
    use_megatron_names(source.arguments);
    complete_from_dump(input, source);
  }
  return source;
}

}  // namespace meshplan
