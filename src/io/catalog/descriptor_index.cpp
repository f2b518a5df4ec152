#include "io/catalog/descriptor_index.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "io/documents/recorded_yaml.hpp"
#include "io/text/ascii.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kBuiltIn = "built-in ";

std::string folder_of(DescriptorKind kind) { return std::string(name_of(kind)) + "s"; }

std::string built_in_folder(DescriptorKind kind) {
  return (kind == DescriptorKind::kModel ? "" : "hardware/") + folder_of(kind) + "/";
}

struct TopLevelKey {
  std::string key;
  std::string_view lines;  // the key's own, and those indented under it
};

std::vector<TopLevelKey> top_level_keys(std::string_view text) {
  std::vector<TopLevelKey> keys;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && is_letter(line.front())) {
      keys.push_back({folded_key(line.substr(0, line.find(':'))), line});
    } else if (!keys.empty()) {
      keys.back().lines = {keys.back().lines.begin(), line.end()};
    }
  }
  return keys;
}

// The names under a key of a file that nobody has asked for yet: its faults are reported when it is opened.
std::vector<std::string> names_under(const TopLevelKey& key) {
  std::vector<std::string> names;
  try {
    const Node map = parse_yaml(key.lines, "");
    if (const Node* value = map.find(key.key)) {
      for (const Node& item : value->as_list()) names.push_back(item.as_text());
    }
    return names;
  } catch (const InputError&) {
    return {};
  }
}

std::string text_if_readable(const std::string& path) {
  try {
    return read_text(path, kMaxYamlBytes);
  } catch (const InputError&) {
    return {};
  }
}

IndexEntry team_entry(const std::string& path) { return {printable(file_stem(path)), path}; }

std::vector<IndexEntry> built_in_entries(DescriptorKind kind) {
  const std::string folder = built_in_folder(kind);
  std::vector<IndexEntry> entries;
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.path.starts_with(folder) || file.path.rfind('/') >= folder.size()) continue;
    entries.push_back({file_stem(file.path), std::string(kBuiltIn).append(file.path), file.text});
  }
  return entries;
}

std::vector<std::string> descriptor_files(const std::filesystem::path& folder) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const std::string& name : files().list(folder, ignored)) {
    if (has_descriptor_extension(name) && files().is_file(folder / name)) paths.push_back(folder / name);
  }
  return paths;
}

// Tells the kinds of the files in a flat folder apart: by the keys that a file mostly uses or, if it has no
// telling keys, by what it extends.
class KindSniffer {
 public:
  KindSniffer(DescriptorKind kind, const std::vector<IndexEntry>& sorted) : kind_(kind) {
    for (const IndexEntry& entry : sorted) accept(entry);
  }

  void accept(const IndexEntry& entry) {
    known_.push_back(entry);
    for (const TopLevelKey& key : top_level_keys(entry.built_in_text)) vocabulary_.insert(key.key);
  }

  [[nodiscard]] bool fits(const std::string& path) const {
    const std::string text = text_if_readable(path);
    if (lower_case(path).ends_with(".json")) {
      return kind_ == DescriptorKind::kModel && text.find("\"model_type\"") != std::string::npos;
    }
    const std::set<std::string> common{"aliases", "extends", "name", "source", "sources", "title", "version"};
    int balance = 0;
    for (const TopLevelKey& key : top_level_keys(text)) {
      if (key.key == "extends" && extends_known(key)) return true;
      if (!common.contains(key.key)) balance += vocabulary_.contains(key.key) ? 1 : -1;
    }
    return balance > 0;
  }

 private:
  // "h100" is a cluster's alias and a GPU's: in `extends` it means the one that people write files for.
  [[nodiscard]] bool extends_known(const TopLevelKey& extends) const {
    const std::vector<std::string> parents = names_under(extends);
    if (parents.empty()) return false;
    const std::string parent = folded_name(file_stem(parents.front()));
    const bool by_alias = kind_ != DescriptorKind::kGpu && kind_ != DescriptorKind::kLink;
    return std::any_of(known_.begin(), known_.end(), [&](const IndexEntry& entry) {
      return folded_name(entry.name) == parent || (by_alias && entry.has_other_name(parent));
    });
  }

  DescriptorKind kind_;
  std::vector<IndexEntry> known_;
  std::set<std::string> vocabulary_;
};

// Each round finds the files that extend those of the round before.
std::vector<IndexEntry> flat_entries(DescriptorKind kind, std::vector<std::string> paths,
                                     const std::vector<IndexEntry>& sorted) {
  std::vector<IndexEntry> found;
  if (paths.empty()) return found;
  KindSniffer sniffer(kind, sorted);
  for (std::size_t round = 0; round < kMaxExtends; ++round) {
    const std::size_t taken = std::erase_if(paths, [&](const std::string& path) {
      if (!sniffer.fits(path)) return false;
      sniffer.accept(found.emplace_back(team_entry(path)));
      return true;
    });
    if (taken == 0) break;
  }
  return found;
}

Node parse_built_in(std::string_view text, const std::string& source) {
  const std::string_view events = recorded_events(std::string_view(source).substr(kBuiltIn.size()));
  return events.empty() ? parse_yaml(text, source) : replay_yaml(events, source);
}

}  // namespace

Node IndexEntry::parse() const {
  return built_in_text.empty() ? read_document(source) : parse_built_in(built_in_text, source);
}

std::vector<std::string> IndexEntry::other_names(std::string_view hint) const {
  const bool built_in = !built_in_text.empty();
  const std::string own_text = built_in ? "" : text_if_readable(source);
  std::vector<std::string> names;
  for (const TopLevelKey& key : top_level_keys(built_in ? built_in_text : own_text)) {
    if (key.key != "aliases" && (built_in || key.key != "name")) continue;
    if (folded_name(key.lines).find(hint) == std::string::npos) continue;
    for (std::string& other : names_under(key)) names.push_back(std::move(other));
  }
  return names;
}

bool IndexEntry::has_other_name(std::string_view folded) const {
  const std::vector<std::string> names = other_names(folded);
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& other) { return folded_name(other) == folded; });
}

std::vector<IndexEntry> descriptor_index(DescriptorKind kind, const std::vector<std::string>& folders) {
  std::vector<IndexEntry> entries = built_in_entries(kind);
  for (std::size_t left = folders.size(); left > 0; --left) {
    const std::filesystem::path folder = folders[left - 1];
    for (const auto& sorted : {folder / "hardware" / folder_of(kind), folder / folder_of(kind)}) {
      std::vector<IndexEntry> found;
      for (const std::string& path : descriptor_files(sorted)) found.push_back(team_entry(path));
      entries.insert(entries.begin(), found.begin(), found.end());
    }
    const std::vector<IndexEntry> flat = flat_entries(kind, descriptor_files(folder), entries);
    entries.insert(entries.begin(), flat.begin(), flat.end());
  }
  return entries;
}

bool has_descriptor_extension(std::string_view path) {
  const std::string lower = lower_case(path);
  return lower.ends_with(".yaml") || lower.ends_with(".yml") || lower.ends_with(".json");
}

std::string file_stem(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return std::string(has_descriptor_extension(path) ? path.substr(0, path.rfind('.')) : path);
}

Node embedded_file(std::string_view path) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.path == path) return parse_built_in(file.text, std::string(kBuiltIn).append(path));
  }
  throw InputError("there is no built-in file " + in_quotes(path));
}

}  // namespace meshplan
