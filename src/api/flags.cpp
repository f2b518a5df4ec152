#include <fmt/format.h>

#include <algorithm>

#include "api/invocation.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan::api {
namespace {

std::string value_name(const SettingKey& key) {
  if (key.type == SettingKey::Type::kSwitch) return "";
  if (key.type == SettingKey::Type::kInteger) return "N";
  if (key.type == SettingKey::Type::kNumber) return "X";
  if (key.type == SettingKey::Type::kCounts) return "N/N/N";
  if (key.key == "calibration") return "FILE";
  if (named<DescriptorKind>(key.key)) return "NAME|FILE";
  return key.choices.empty() ? "VALUE" : "WORD";
}

}  // namespace

std::vector<Flag> flags_for(const std::vector<SettingKey>& keys, const std::string& group) {
  std::vector<Flag> flags;
  flags.reserve(keys.size());
  for (const SettingKey& key : keys) {
    flags.push_back({std::string(key.key),
                     value_name(key),
                     std::string(key.help),
                     {key.choices.begin(), key.choices.end()},
                     group});
  }
  return flags;
}

std::string Flag::spelling() const {
  std::string text = "--" + key;
  std::replace(text.begin(), text.end(), '_', '-');
  return text;
}

std::vector<Flag> Command::all_flags() const { return joined({flags, common_flags()}); }

void refuse_flag(const Command& command, const std::string& typed) {
  std::vector<std::string> owners;
  for (const Command& other : commands()) {
    if (std::ranges::count(other.flags, typed, &Flag::spelling) > 0)
      owners.push_back("`plan " + other.name + "`");
  }
  if (!owners.empty()) {
    throw InputError(fmt::format("`plan {}` has no flag {}; it belongs to {}", command.name, typed,
                                 list_in_words(owners)));
  }

  // --micro-batch-size and --global are not typos, but they plainly mean one flag.
  std::vector<std::string> known;
  std::vector<std::string> related;
  for (const Flag& flag : command.all_flags()) {
    known.push_back(flag.spelling());
    const std::string name = known.back().substr(2);
    const std::string meant = typed.substr(std::min(typed.find_first_not_of('-'), typed.size()));
    const auto holds = [](const std::string& whole, const std::string& part) {
      return ("-" + whole + "-").find("-" + part + "-") != std::string::npos;
    };
    if (holds(name, meant) || meant.starts_with(name + "-")) related.push_back("'" + known.back() + "'");
  }
  std::string hint = did_you_mean(typed, known);
  if (hint.empty() && !related.empty()) hint = "; did you mean " + list_in_words(related, "or") + "?";
  if (hint.empty()) hint = fmt::format("; see `plan {} --help`", command.name);
  throw InputError(fmt::format("unknown flag '{}'{}", typed, hint));
}

const std::vector<Flag>& common_flags() {
  constexpr auto kFormats = names_of(Format{});
  static const std::vector<Flag> kFlags{
      {"json", "", "Print one JSON object; short for --format json", {}, "Output"},
      {"format", "WORD", "How to print the answer", {kFormats.begin(), kFormats.end()}, "Output"},
      {"verbose", "", "Say on stderr what is being done", {}, "Output"},
      {"help", "", "Print the command's help", {}, "Output"}};
  return kFlags;
}

std::vector<Flag> job_flags() {
  std::vector<Flag> flags = flags_for(job_keys(), "Job");
  flags.push_back(
      {"plan", "FILE", "A plan file that gives the job and the layout; flags override it", {}, "Job"});
  return flags;
}

std::vector<Flag> layout_flags() { return flags_for(layout_keys(), "Layout"); }

std::vector<Flag> joined(const std::vector<std::vector<Flag>>& groups) {
  std::vector<Flag> flags;
  for (const auto& group : groups) flags.insert(flags.end(), group.begin(), group.end());
  return flags;
}

}  // namespace meshplan::api
