#include "words.hpp"

#include <algorithm>
#include <array>

namespace meshplan {

std::size_t assignment_length(std::string_view word) {
  const std::size_t name = name_length(word);
  if (name == 0) return 0;
  if (word.substr(name).starts_with("+=")) return name + 2;
  return word.substr(name).starts_with('=') ? name + 1 : 0;
}

bool may_be_a_setting(std::string_view word) {
  const std::string_view value = word.substr(assignment_length(word));
  if (value.size() == word.size()) return word.starts_with("--");
  const auto holds = [&](std::string_view part) { return value.find(part) != std::string_view::npos; };
  return holds("--") || holds("$((") || holds("OPTARG") ||
         (!holds("/") && !holds("$(hostname") && value != "\"\"");
}

bool sets_up_software(std::string_view path) {
  return std::ranges::any_of(std::array{"activate", "conda", "bashrc", "profile", "modules", "spack"},
                             [&](const char* sign) { return path.find(sign) != std::string_view::npos; });
}

std::optional<InnerScript> inner_script(const ShellCommand& command) {
  const Words& words = command.words;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto left = words.end() - word - 1;
    const bool is_shell = *word == "sh" || word->ends_with("bash") || word->ends_with("/sh");
    if (is_shell && left >= 2 && word[1].starts_with('-') && word[1].ends_with('c'))
      return InnerScript{{words.begin(), word}, word[2]};
    if (*word == "--wrap" && left >= 1) return InnerScript{{words.begin(), word}, word[1]};
    if (word->starts_with("--wrap="))
      return InnerScript{{words.begin(), word}, word->substr(word->find('=') + 1)};
    if (left == 0 && !command.input.empty() && (is_shell || words.front() == "sbatch"))
      return InnerScript{words, command.input};
  }
  return std::nullopt;
}

// torchtitan's own script is known by its flags and variables.
Words::const_iterator script_among(const Words& words) {
  if (is_among(words.front(),
               {"cp", "mv", "rm", "cat", "chmod", "ln", "scp", "rsync", "ls", "sed", "wget", "curl"}))
    return words.end();
  for (auto word = words.begin();
       word != words.end() && !word->ends_with(".py") && !word->ends_with("run_train.sh"); ++word) {
    const auto ends = [&](const char* ending) { return word->ends_with(ending); };
    if (!word->starts_with('-') &&
        std::ranges::any_of(std::array{".sh", ".bash", ".sbatch", ".slurm", ".pbs"}, ends))
      return word;
  }
  return words.end();
}

}  // namespace meshplan
