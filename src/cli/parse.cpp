#include "parse.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>

namespace meshplan::api::cli {
namespace {

constexpr int kMostValues = 1 << 20;

// Either mark may join the words of a flag.
std::string spellings(const std::string& start, const std::string& rest) {
  const std::size_t mark = rest.find('_');
  if (mark == std::string::npos) return start + rest;
  const std::string word = start + rest.substr(0, mark);
  return spellings(word + '-', rest.substr(mark + 1)) + ',' + spellings(word + '_', rest.substr(mark + 1));
}

bool looks_like_flag(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && word[1] != '.' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

bool reads_as_switch(const std::string& word) {
  try {
    const std::vector<Node> values = Node::scalar("", word, {}).as_list();
    for (const Node& value : values) static_cast<void>(value.as_bool());
    return !values.empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Settings parse_arguments(const Command& command, const std::vector<std::string>& words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  Settings settings;

  // What CLI11 has passed over so far is operands, or flags that the command lacks.
  std::size_t taken = 0;
  const auto take_operands = [&] {
    for (const std::vector<std::string> rest = app.remaining(); taken < rest.size(); ++taken) {
      std::string name = rest[taken].substr(0, rest[taken].find('='));
      std::ranges::replace(name, '_', '-');
      if (looks_like_flag(rest[taken])) refuse_flag(command, name);
      settings.push_back({command.operands.key, rest[taken]});
    }
  };
  const std::vector<Flag> flags = command.all_flags();
  for (const Flag& flag : flags) {
    // CLI11 compares each new option with all the others, so only those that may have been typed are added.
    const std::string start = "--" + flag.key.substr(0, flag.key.find('_'));
    if (std::ranges::none_of(words, [&](const std::string& word) { return word.starts_with(start); }))
      continue;
    const auto take_flag = [&](const CLI::results_t& values) {
      take_operands();
      // In `plan show --json llama8b`, the word after the switch is not its value.
      const bool is_operand = flag.is_switch() && command.operands.max > 0 &&
                              std::ranges::count(words, values.front()) > 0 &&
                              !reads_as_switch(values.front());
      settings.push_back({flag.key, is_operand ? Value(true) : Value(values)});
      if (is_operand) settings.push_back({command.operands.key, values});
      return true;
    };
    app.add_option(spellings("--", flag.key), CLI::callback_t(take_flag))
        ->expected(0, flag.takes_several() ? kMostValues : 1)
        ->default_str(flag.is_switch() ? "true" : "")
        ->take_all()
        ->trigger_on_parse();
  }

  // CLI11 would take a `--` for the end of a list, and `--flag=$UNSET` for a bare flag.
  const auto last_flag = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != last_flag; ++word) {
    if (looks_like_flag(*word) && word->find('=') == word->size() - 1)
      settings.push_back({word->substr(2, word->size() - 3), ""});
  }
  try {
    app.parse(std::vector(std::make_reverse_iterator(last_flag), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  take_operands();
  if (last_flag != words.end())
    settings.push_back({command.operands.key, std::vector(last_flag + 1, words.end())});
  return settings;
}

}  // namespace meshplan::api::cli
