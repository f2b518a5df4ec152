#include "builtins.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// A sum, or the assignment of one: "TP = 2", "TP *= 2", "i++".
Truth calculate(std::string_view text, ShellVariables& variables) {
  text = trimmed(text);
  const std::string name(text.substr(0, name_length(text)));
  const std::string_view rest = trimmed(text.substr(name.size()));
  std::optional<std::string> assigned;
  if (rest.starts_with('=') && !rest.starts_with("==")) {
    assigned = rest.substr(1);
  } else if (rest == "++" || rest == "--") {
    assigned = fmt::format("{} {} 1", name, rest[0]);
  } else if (rest.size() > 1 && rest[1] == '=' && rest.find_first_of("+-*/%") == 0) {
    assigned = fmt::format("{} {} ({})", name, rest[0], rest.substr(2));
  }
  const Integer value = variables.arithmetic(assigned.value_or(std::string(text)));
  if (assigned && value) variables.set(name, {std::to_string(*value)});
  if (assigned && !value) variables.forget(name);
  return {value.value_or(0) != 0, !value};
}

Truth shift(const Words& words, ShellVariables& variables) {
  const Words arguments = variables.arguments();
  const std::int64_t count = words.size() > 1 ? parse_integer(words[1]).value_or(1) : 1;
  if (count < 0 || count > std::ssize(arguments)) return {false};
  variables.set_arguments({arguments.begin() + count, arguments.end()});
  return {};
}

// Takes "-t 4", "-t4" and "-v", but not switches run together.
Truth next_option(const std::string& letters, const std::string& name, ShellVariables& variables) {
  const Words arguments = variables.arguments();
  std::int64_t index = std::max<std::int64_t>(1, variables.arithmetic("OPTIND").value_or(1));
  if (index > std::ssize(arguments)) return {false, variables.find("#") == nullptr};
  const std::string& word = arguments[index++ - 1];
  if (word.size() < 2 || word[0] != '-' || word[1] == '-') return {false};
  variables.set(name, {letters.find(word[1]) != std::string::npos ? word.substr(1, 1) : "?"});
  if (letters.find(word.substr(1, 1) + ':') != std::string::npos) {
    const bool apart = word.size() == 2 && index <= std::ssize(arguments);
    variables.set("OPTARG", {apart ? arguments[index++ - 1] : word.substr(2)});
  }
  variables.set("OPTIND", {std::to_string(index)});
  return {};
}

}  // namespace

std::optional<Truth> run_builtin(const Words& words, ShellVariables& variables) {
  const std::string& name = words.front();
  if (name == "test") return evaluate_test({words.begin() + 1, words.end()});
  if (name.starts_with("((")) return calculate(name.substr(2, name.size() - 4), variables);
  if (is_among(name, {"true", "false", ":"})) return Truth{name != "false"};
  if (is_among(name, {"command", "which", "type", "hash", "grep"})) return Truth{false, true};
  if (is_among(name, {"read", "mapfile", "readarray"}) ||
      (name == "printf" && words.size() > 2 && words[1] == "-v")) {
    for (const std::string& word : std::span(words).subspan(1, name == "printf" ? 2 : words.size() - 1)) {
      if (!word.empty() && name_length(word) == word.size()) variables.forget(word);
    }
    return Truth{false, true};
  }
  // An assignment to one element of an array.
  if (const std::size_t length = name_length(name);
      length > 0 && name[length] == '[' && name.find('=') != std::string::npos) {
    variables.forget(name.substr(0, length));
    return Truth{};
  }
  if (name == "shift") return shift(words, variables);
  if (words.size() < 2) return std::nullopt;
  if (name == "[" || name == "[[") return evaluate_test({words.begin() + 1, words.end() - 1});
  if (name == "let") {
    Truth last;
    for (const std::string& sum : std::span(words).subspan(1)) last = calculate(sum, variables);
    return last;
  }
  if (name == "getopts" && words.size() == 3) return next_option(words[1], words[2], variables);
  if (name == "unset") {
    for (const std::string& word : std::span(words).subspan(1)) variables.erase(word);
  } else if (name == "set" && words[1] == "--") {
    variables.set_arguments({words.begin() + 2, words.end()});
  } else {
    return std::nullopt;
  }
  return Truth{};
}

}  // namespace meshplan
