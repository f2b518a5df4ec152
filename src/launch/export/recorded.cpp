#include "recorded.hpp"

#include <algorithm>
#include <cctype>

#include "launch/read/reading.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kRecordMark = "# meshplan: ";

bool is_setting_key(const std::string& key, std::vector<std::string>& known) {
  for (const auto* keys : {&job_keys(), &layout_keys()}) {
    for (const SettingKey& setting : *keys) known.emplace_back(setting.key);
  }
  return std::ranges::find(known, key) != known.end();
}

}  // namespace

std::string recorded_line(const Node& setting) {
  const bool plain = std::ranges::all_of(setting.text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '/' || c == '_' || c == '-';
  });
  std::string text;
  for (const char c : setting.text) {
    if (static_cast<unsigned char>(c) < ' ') {
      text += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
  }
  return fmt::format("{}{}: {}\n", kRecordMark, setting.key, plain ? text : fmt::format("\"{}\"", text));
}

Node read_recorded(std::string_view script, const std::string& path) {
  Node settings{.kind = Node::Kind::kMap};
  int number = 0;
  for (const std::string_view line : split(script, '\n')) {
    ++number;
    if (!line.starts_with(kRecordMark)) continue;
    const Location where{path, number};
    const std::string_view record = line.substr(kRecordMark.size());
    const std::size_t colon = std::min(record.find(':'), record.size());
    const std::string key = folded_key(record.substr(0, colon));
    if (std::vector<std::string> known; colon == record.size() || !is_setting_key(key, known)) {
      throw InputError(
          where, fmt::format("{} is not 'setting: value'{}", in_quotes(record), did_you_mean(key, known)));
    }
    std::string value(trimmed(record.substr(colon + 1)));
    if (value.starts_with('"'))
      value = parse_json(fmt::format("[{}]", value), to_string(where)).children.front().text;
    const bool found_from_here = value.find_first_of("./") != std::string::npos && files().exists(value);
    put_node(settings, Node::scalar(key, value, found_from_here ? Location{"a meshplan comment"} : where));
  }
  return settings;
}

}  // namespace meshplan
