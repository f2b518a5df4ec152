// A torchtitan config function, read statically: what it assigns, and what it passes to the constructors of
// the config's sections, becomes the flag of the same name.
#include <array>

#include "meshplan/input/text.hpp"
#include "python_text.hpp"
#include "torchtitan.hpp"

namespace meshplan {
namespace {

constexpr int kMostNesting = 40;
constexpr std::size_t kMostPythonRead = std::size_t{16} << 20;  // bytes, each time that they are read

// A class whose mere use says something.
struct TellingClass {
  std::string_view name;
  std::string_view key;
  std::string_view value;
};

constexpr auto kTellingClasses = std::to_array<TellingClass>({
    {"Float8LinearConverter", "model.converters", "float8"},
    {"MXFP8LinearConverter", "model.converters", "mxfp8"},
    {"NVFP4LinearConverter", "model.converters", "nvfp4"},
    {"LoRATransform", "lora", "true"},
    {"LoRAConverter", "lora", "true"},
    {"DistMoeTransform", "dist_moe", "true"},
    {"DistMuon", "optimizer.name", "muon"},
    {"AsyncTensorParallelTransform", "compile.enable_async_tensor_parallel", "true"},
    {"DeepEPTokenDispatcher", "moe_comm_backend", "deepep"},
    {"HybridEPTokenDispatcher", "moe_comm_backend", "hybridep"},
    {"Ulysses", "ulysses", "true"},
    {"FullActivationRematConfig", "activation_checkpoint.mode", "full"},
    {"FullAC", "activation_checkpoint.mode", "full"},
    {"DefaultActivationRematConfig", "activation_checkpoint.mode", "default"},
    {"SelectiveAC", "activation_checkpoint.mode", "selective"},
    {"EverySecondGemm", "activation_checkpoint.mode", "selective"},
    {"ActivationRematConfig", "activation_checkpoint.mode", "regions"},
    {"MemoryBudgetAC", "activation_checkpoint.mode", "memory_budget"},
});

bool mentions(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

std::string_view last_name(std::string_view path) { return path.substr(path.rfind('.') + 1); }

std::string_view owner_of(std::string_view path) {
  return mentions(path, ".") ? path.substr(0, path.rfind('.')) : "";
}

class ConfigFunctionReader {
 public:
  ConfigFunctionReader(std::string_view text, const Location& start, Remarks& remarks)
      : statements_(python_statements(text, start)), where_(start), remarks_(remarks) {
    for (std::size_t at = 0; at < statements_.size(); ++at) {
      const std::string_view statement = statements_[at].text;
      if (statements_[at].indent > 0 || !statement.starts_with("def ")) continue;
      if (const std::optional<PythonCall> head = python_call(statement.substr(4))) {
        last_function_ = head->callee;
        functions_[last_function_] = at;
      }
    }
  }

  Arguments read(std::string name) && {
    if (name.empty()) name = last_function_;
    if (!functions_.contains(name)) {
      throw InputError({where_.source}, name.empty()
                                            ? "defines no config function"
                                            : fmt::format("defines no function {}", in_quotes(name)));
    }
    set("config", "");
    for (const PythonStatement& statement : statements_) {
      where_.line = statement.line;
      note_release_and_family(statement.text);
      const PythonBinding binding = python_binding(statement.text);
      if (statement.indent == 0 && !binding.name.empty()) assign(binding, "", 0);
    }
    run(name, {}, 0);
    if (reshaped_) set("model.flavor", "");
    return std::move(found_);
  }

  [[nodiscard]] std::size_t functions() const { return functions_.size(); }
  [[nodiscard]] const std::string& last_function() const { return last_function_; }

 private:
  void set(const std::string& key, std::string_view value) { set_all(key, {std::string(value)}); }
  void set_all(const std::string& key, Words values) { found_.add(key, {key, std::move(values), where_}); }

  void doubt(std::string_view subject, std::string text) {
    remarks_.unresolved.push_back({where_, std::string(subject), std::move(text)});
  }

  void note_release_and_family(std::string_view text) {
    for (const char* word :
         {"torchtitan_recipes", "activation_remat", "build_model_config", "num_tokens_per_"}) {
      if (mentions(text, word)) set("release", "0.4");
    }
    for (const char* family : {"llama3", "qwen3", "deepseek_v3", "gpt_oss"}) {
      const bool imported =
          (text.starts_with("from ") || text.starts_with("import ")) && mentions(text, "models");
      if (imported && mentions(text, family)) set("model.name", family);
    }
  }

  void run(const std::string& name, const std::vector<std::string_view>& arguments, int depth) {
    const std::size_t head = functions_.at(name);
    const PythonCall signature = python_call(statements_[head].text).value_or(PythonCall{});
    for (const std::string_view parameter : signature.arguments) {
      if (const PythonBinding binding = python_binding(parameter); !binding.name.empty()) remember(binding);
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      PythonBinding binding = python_binding(arguments[i]);
      if (binding.name.empty() && i < signature.arguments.size())
        binding.name = signature.arguments[i].substr(0, name_length(signature.arguments[i]));
      remember(binding);
    }
    for (std::size_t at = head + 1; at < statements_.size() && statements_[at].indent > 0; ++at) {
      std::string_view text = statements_[at].text;
      where_.line = statements_[at].line;
      const bool opens_block =
          is_among(text.substr(0, name_length(text)),
                   {"if", "elif", "else", "for", "while", "try", "except", "with", "case"});
      const bool nested = opens_block || statements_[at].indent > statements_[head + 1].indent;
      if (opens_block) text = python_split(text, ':').back();
      const bool returns = text.starts_with("return ");
      const PythonBinding binding = python_binding(returns ? text.substr(7) : text);
      if (nested && (!section_of(owner_of(binding.name)).empty() || returns ||
                     binding.name.starts_with("activation_"))) {
        doubt(returns ? "return" : binding.name,
              "is under a condition or in a loop; taken as if it were left out");
        continue;
      }
      assign(binding, section_of(owner_of(binding.name)), depth + 1);
      if (returns) return;
    }
  }

  // "training" for "config.training", for "TrainingConfig", and for a variable that holds either.
  [[nodiscard]] std::string section_of(std::string_view path) const {
    if (const auto alias = sections_.find(std::string(path)); alias != sections_.end()) return alias->second;
    std::string name = lower_case(last_name(path));
    if (name.ends_with("config")) name.resize(name.size() - 6);
    return is_among(name, {"training", "parallelism", "compile", "debug", "optimizer"}) ? name : "";
  }

  void remember(const PythonBinding& binding) {
    const std::string name(binding.name);
    if (const std::optional<Words> value = value_of(binding.value)) {
      variables_[name] = *value;
    } else {
      variables_.erase(name);
    }
    const std::optional<PythonCall> call = python_call(binding.value);
    if (const std::string section = section_of(call ? call->callee : binding.value); !section.empty())
      sections_[name] = section;
  }

  // An assignment, a keyword argument or a bare expression, in the section if one is named.
  void assign(const PythonBinding& binding, const std::string& section, int depth, bool is_argument = false) {
    read_ += binding.value.size() + 16;
    if (depth > kMostNesting || read_ > kMostPythonRead)
      throw InputError(where_, "the config function nests or repeats too much to be followed");
    const std::string name(last_name(binding.name));
    if (!section.empty() && name_length(name) < name.size()) return update(binding, section);
    const bool matters = is_argument && is_among(name, {"seq_len", "attn_backend", "num_mtp_layers",
                                                        "moment_dtype", "moe_comm_backend"});
    if (name.ends_with("load_balancer") || name == "steps") return;
    if (name == "optimizers") return follow(binding.value, depth);
    if (!name.empty() && (matters || !section.empty() || name == "local_compile_regions")) {
      const std::string key =
          name == "seq_len" ? "training.seq_len" : section + (section.empty() ? "" : ".") + name;
      return set_value(key, binding.value);
    }
    follow(binding.value, depth);
    if (is_among(name, {"activation_remat", "activation_checkpoint"}) && binding.value == "None")
      set("activation_checkpoint.mode", "none");
    if (name == "loss" && python_call(binding.value))
      set("loss", mentions(binding.value, "Chunked") ? "chunked" : "whole");
    if (mentions(binding.name, "model.") && is_among(name, {"layers", "dim", "vocab_size"})) reshaped_ = true;
    if (!is_argument && !name.empty() && name == binding.name) remember(binding);
  }

  // "training.steps *= 2"
  void update(const PythonBinding& binding, const std::string& section) {
    const std::string_view name = last_name(binding.name);
    set_value(fmt::format("{}.{}", section, name.substr(0, name_length(name))),
              fmt::format("{} ({})", binding.name, binding.value));
  }

  void set_value(std::string key, std::string_view expression) {
    if (key == "training.max_context_length") key = "training.seq_len";
    const std::optional<Words> value = value_of(expression);
    if (value && *value != Words{"None"}) set_all(key, *value);
    if (value || key.starts_with("debug.") || key.starts_with("optimizer.")) return;
    if (key == "training.seq_len" && expression.ends_with("max_context_length")) return;  // the model's own
    doubt(fmt::format("{} = {}", key, expression.substr(0, 60)),
          "cannot be worked out without running it; taken as if it were left out");
  }

  void follow(std::string_view expression, int depth) {
    if (expression.starts_with('[') || expression.starts_with('{') || expression.starts_with('(')) {
      for (const std::string_view item : python_split(expression.substr(1, expression.size() - 2), ','))
        assign({"", python_split(item, ':').empty() ? item : python_split(item, ':').back()}, "", depth + 1,
               true);
      return;
    }
    const std::optional<PythonCall> call = python_call(expression);
    const std::string_view callee = call ? call->callee : expression;
    const auto telling = std::ranges::find_if(
        kTellingClasses, [&](const TellingClass& known) { return mentions(callee, known.name); });
    if (telling != kTellingClasses.end() && !callee.starts_with('"'))
      set(std::string(telling->key), telling->value);
    if (call) follow_call(*call, depth);
  }

  void follow_call(const PythonCall& call, int depth) {
    const std::string name(last_name(call.callee));
    const std::string_view first = call.arguments.empty() ? "" : call.arguments.front();
    const bool is_local = functions_.contains(name) && name == call.callee;
    if (is_local) {
      const int line = where_.line;
      run(name, call.arguments, depth + 1);
      where_.line = line;
      return;
    }
    if (is_among(name, {"build_model_config", "model_registry"}))
      set_value("model.flavor", python_binding(first).value);
    if (mentions(call.callee, "MODEL_FLAVORS[\"")) set("model.flavor", split(call.callee, '"')[1]);
    if (name.starts_with("_build_") && name.ends_with("_layers")) reshaped_ = true;
    const bool is_recipe =
        name.starts_with(found_.text("model.name", "llama3") + "_") && !name.ends_with("_config");
    if (is_recipe) set("config", name);
    if (is_recipe && !first.empty() && python_binding(first).name.empty())
      set_value("training.seq_len", first);
    const std::string section = section_of(name == "replace" ? first : call.callee);
    for (const std::string_view argument : call.arguments) {
      if (argument.starts_with("**") && !section.empty())
        doubt(argument, "may hold more settings; taken as empty");
      assign(python_binding(argument), section, depth + 1, true);
    }
  }

  // A variable, or a setting that has been made already.
  [[nodiscard]] std::optional<Words> value_named(std::string_view path) const {
    if (const auto found = variables_.find(std::string(path)); found != variables_.end())
      return found->second;
    const std::string key = path.ends_with(".max_context_length")
                                ? "training.seq_len"
                                : fmt::format("{}.{}", section_of(owner_of(path)), last_name(path));
    return found_.has(key) ? std::optional(found_.entries().at(key).values) : std::nullopt;
  }

  // As a TOML file's values are held: a list is its items, and "]" ends each inner list.
  [[nodiscard]] std::optional<Words> value_of(std::string_view text, int depth = 0) const {
    if (is_among(text, {"True", "False", "None"})) return Words{std::string(text)};
    if (text.starts_with('"') && text.find('"', 1) == text.size() - 1)
      return Words{std::string(text.substr(1, text.size() - 2))};
    if (text.starts_with('[') && text.ends_with(']') && depth < 2) {
      Words items;
      for (const std::string_view item : python_split(text.substr(1, text.size() - 2), ',')) {
        const std::optional<Words> value = value_of(item, depth + 1);
        if (!value) return std::nullopt;
        items.insert(items.end(), value->begin(), value->end());
      }
      if (depth > 0 || items.empty()) items.emplace_back(depth > 0 ? "]" : "[]");
      return items.size() < kMostPythonRead / 256 ? std::optional(items) : std::nullopt;
    }
    if (std::optional<Words> value = value_named(text)) return value;
    const Integer number = arithmetic(text);
    return number ? std::optional(Words{std::to_string(*number)}) : std::nullopt;
  }

  // Python's integers, put as the shell's: names are filled in, "//" is "/", and "16_384" loses its mark.
  [[nodiscard]] Integer arithmetic(std::string_view text) const {
    std::string plain;
    while (!text.empty()) {
      const std::size_t length = std::min(text.find_first_of(" +-*/%()<>"), text.size());
      std::string word(text.substr(0, std::max<std::size_t>(1, length)));
      text.remove_prefix(word == "/" && text.starts_with("//") ? 2 : word.size());
      if (name_length(word) > 0 && (word.front() < '0' || word.front() > '9')) {
        const std::optional<Words> value = value_named(word);
        if (!value || value->size() != 1 || !parse_integer(value->front())) return std::nullopt;
        word = value->front();
      }
      std::erase(word, '_');
      plain += word;
    }
    if (plain.empty() || plain.find_first_not_of("0123456789 +-*/%()<>") != std::string::npos)
      return std::nullopt;
    return evaluate_arithmetic(plain, [](std::string_view) { return Integer{}; });
  }

  std::vector<PythonStatement> statements_;
  std::map<std::string, std::size_t> functions_;  // where each starts
  std::string last_function_;
  std::map<std::string, Words> variables_;
  std::map<std::string, std::string> sections_;
  Arguments found_;
  bool reshaped_ = false;  // the model is no longer the flavour that it started from
  std::size_t read_ = 0;
  Location where_;
  Remarks& remarks_;
};

}  // namespace

void read_config_function(std::string_view text, const Location& start, Arguments& arguments,
                          Remarks& remarks) {
  ConfigFunctionReader reader(text, start, remarks);
  const std::string name = arguments.text("config");
  if (name.empty() && reader.functions() > 1) {
    remarks.unresolved.push_back(
        {Location{start.source}, reader.last_function(),
         "is read, as the last of the file's functions; a script's --config names another"});
  }
  const Arguments found = std::move(reader).read(name);
  arguments.add("config", found.entries().at("config"));  // the stock recipe that it starts from
  if (!arguments.has("module")) arguments.add("module", {"--module", {start.source}});
  arguments.fill_from(found);
}

}  // namespace meshplan
