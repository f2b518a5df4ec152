#include <fmt/format.h>

#include "commands.hpp"

namespace meshplan::api::cli {
namespace {

// The scripts ask `plan list` for names when they run, so that they offer those of MESHPLAN_PATH too.
std::string names_query(std::string_view kind) {
  return fmt::format("$(plan list {} --format csv 2>/dev/null | tail -n +2 | cut -d, -f2)", kind);
}

struct Offer {
  std::string words;  // separated by spaces, for the shell to expand
  bool files = false;
};

Offer offer_for(const Flag& flag) {
  if (flag.is_switch()) return {};
  if (!flag.choices.empty()) return {fmt::format("{}", fmt::join(flag.choices, " "))};
  if (named<DescriptorKind>(flag.key)) return {names_query(flag.key), true};
  const auto takes = [&](std::string_view kind) { return flag.value.find(kind) != std::string::npos; };
  return {"", takes("FILE") || takes("DIR") || takes("PROFILE")};
}

Offer offer_for(const Operands& operands) {
  if (!operands.choices.empty()) return {fmt::format("{}", fmt::join(operands.choices, " "))};
  return {operands.name.starts_with("NAME") ? names_query("") : "", operands.max > 0};
}

std::string assignments(const Offer& offer) {
  return fmt::format("offer=\"{}\" files={:d}", offer.words, offer.files);
}

// Shell that both bash and zsh read. From $first, $previous, $current and $position it sets $offer and
// $files.
std::string choose_offer() {
  std::vector<std::string> names;
  std::string by_command;
  for (const Command& command : all_commands()) {
    names.push_back(command.name);
    std::vector<std::string> spellings;
    std::string by_flag;
    for (const Flag& flag : command.all_flags()) {
      spellings.push_back(flag.spelling());
      if (flag.is_switch()) continue;
      by_flag += fmt::format("        {}) {} ;;\n", flag.spelling(), assignments(offer_for(flag)));
    }
    const bool is_default = &command == &all_commands().front();
    by_command += fmt::format(
        "    {}{})\n      flags=\"{}\"\n      case $previous in\n{}        *) {} ;;\n      esac ;;\n",
        command.name, is_default ? "|-*" : "", fmt::join(spellings, " "), by_flag,
        assignments(offer_for(command.operands)));
  }
  return fmt::format(R"(  local flags="" offer="" files=0
  case $first in
{}  esac
  if [[ $position == 1 ]]; then offer="{}" flags="$flags --version"; fi
  if [[ $current == -* ]]; then offer=$flags files=0; fi
)",
                     by_command, fmt::join(names, " "));
}

std::string bash_script() {
  return fmt::format(R"sh(# bash completion for plan
_plan() {{
  local first=${{COMP_WORDS[1]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  local current=${{COMP_WORDS[COMP_CWORD]}} position=$COMP_CWORD word
  if [[ $current == = ]]; then current=""; fi
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
{}  COMPREPLY=()
  while read -r word; do
    if [[ -n $word && $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
  done < <(tr ' ' '\n' <<<"$offer")
  if [[ $files == 1 ]]; then
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$current")
  fi
}}
complete -o filenames -F _plan plan meshplan
)sh",
                     choose_offer());
}

std::string zsh_script() {
  return fmt::format(R"sh(#compdef plan meshplan
_plan() {{
  local first=$words[2] previous=$words[CURRENT-1] current=$words[CURRENT] position=$((CURRENT - 1))
  if compset -P '--*='; then previous=${{current%%=*}} current=${{current#*=}} position=2; fi
{}  compadd -- ${{=offer}}
  if [[ $files == 1 ]]; then _files; fi
}}
if [[ $funcstack[1] == _plan ]]; then _plan "$@"; else compdef _plan plan meshplan; fi
)sh",
                     choose_offer());
}

Answer run_completion(const Invocation& call) {
  const std::string& shell = call.operands.front();
  const bool bash = Node::scalar("shell", shell, {}).as_one_of({"bash", "zsh"}) == 0;
  return file_answer(bash ? bash_script() : zsh_script(), Json::object({{"shell", bash ? "bash" : "zsh"}}));
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a completion script for bash or zsh",
          .description =
              "Prints a script that completes commands, flags, their values and the names of models, "
              "clusters and stacks. The packages install it.",
          .operands = {"shell", "bash|zsh", 1, 1, {"bash", "zsh"}},
          .examples = {{"For this bash session", "source <(plan completion bash)"},
                       {"For zsh, in a folder on $fpath", "plan completion zsh > _plan"}},
          .run = run_completion};
}

}  // namespace meshplan::api::cli
