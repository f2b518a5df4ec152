#include "meshplan/input/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "io/catalog/card_names.hpp"
#include "io/catalog/descriptor_index.hpp"
#include "io/documents/overlay.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// The name as typed and then, for a Hub name such as meta-llama/Meta-Llama-3.1-8B-Instruct, with less and
// less of what does not change the model's shape.
std::vector<std::string> spellings_of(DescriptorKind kind, std::string_view typed) {
  std::vector<std::string> spellings{folded_name(typed)};
  if (kind != DescriptorKind::kModel) return spellings;
  const std::string key = folded_key(typed.substr(typed.find('/') + 1));
  std::string_view rest = key;
  if (rest.starts_with("meta_")) rest.remove_prefix(5);
  for (bool shorter = true; shorter;) {
    spellings.push_back(folded_name(rest));
    shorter = false;
    for (const std::string_view suffix : {"_instruct", "_chat", "_base", "_it", "_pt", "_hf"}) {
      if (shorter || !rest.ends_with(suffix)) continue;
      rest.remove_suffix(suffix.size());
      shorter = true;
    }
  }
  return spellings;
}

// Opens one descriptor and the chain of those that it extends.
class Opener {
 public:
  Opener(DescriptorKind kind, const std::vector<std::string>& folders, Catalog::Translate translate)
      : kind_(kind), translate_(translate), index_(descriptor_index(kind, folders)) {}

  Descriptor open(const Node& reference) {
    const auto [entry, by_name] = locate(reference);
    enter(entry, reference);
    Descriptor descriptor{.document = entry.parse(), .reference = by_name ? entry.name : entry.source};
    Node& document = descriptor.document;
    const Fields must_be_a_map(document);
    if (translate_ != nullptr) document = translate_(std::move(document));

    if (const Node version = take_key(document, "version"); version.kind != Node::Kind::kNull)
      check_version(&version);
    if (const Node aliases = take_key(document, "aliases"); aliases.kind != Node::Kind::kNull) {
      for (const Node& alias : aliases.as_list()) descriptor.aliases.push_back(alias.as_text());
    }
    if (document.find("name") == nullptr)
      document.children.push_back(Node::scalar("name", entry.name, document.where));
    if (document.find("extends") != nullptr) extend(descriptor);
    return descriptor;
  }

 private:
  struct Located {
    IndexEntry entry;
    bool by_name;
  };

  void extend(Descriptor& descriptor) {
    Node& document = descriptor.document;
    Descriptor parent = open(take_key(document, "extends"));
    Node& base = parent.document;
    descriptor.bases = std::move(parent.bases);
    descriptor.bases.push_back(base);
    if (base.find("title") != nullptr && document.find("title") == nullptr) {
      document.children.push_back(Node::scalar("title", document.find("name")->as_text(), document.where));
    }
    document = overlay(std::move(base), std::move(document));
  }

  void enter(const IndexEntry& entry, const Node& reference) {
    const bool repeated = is_open(entry);
    chain_.push_back(entry.source);
    if (repeated) reference.fail(fmt::format("these files form a cycle: {}", fmt::join(chain_, " -> ")));
    if (chain_.size() > kMaxExtends) {
      reference.fail(fmt::format("the chain is longer than the limit of {} files", kMaxExtends));
    }
  }

  [[nodiscard]] bool is_open(const IndexEntry& entry) const {
    return std::any_of(chain_.begin(), chain_.end(), [&](const std::string& source) {
      return source == entry.source ||
             (entry.built_in_text.empty() && files().canonical(source) == files().canonical(entry.source));
    });
  }

  [[nodiscard]] Located locate(const Node& reference) const {
    const std::string& typed = reference.as_text();
    if (typed.empty()) reference.fail(fmt::format("expected a {} name or a file", name_of(kind_)));
    const auto resolved = [&](const std::string& path) {
      return reference.where.line > 0 ? relative_to(reference.where.source, path) : path;
    };
    const std::string path = resolved(typed);

    // "owner/name" is a Hub name unless there is such a folder: a mistyped path must not become a built-in.
    const auto slashes = std::count(typed.begin(), typed.end(), '/');
    const bool hub_name = kind_ == DescriptorKind::kModel && slashes == 1 && typed.find_first_of("./~") > 0 &&
                          !files().exists(resolved(typed.substr(0, typed.find('/'))));
    const bool may_be_name = !has_descriptor_extension(typed) && (slashes == 0 || hub_name);
    if (const IndexEntry* entry = may_be_name ? find_name(typed) : nullptr) return {*entry, true};
    if (files().exists(path)) return {file_entry(path, reference), false};
    if (may_be_name) fail_unknown(reference);
    std::error_code error;
    const bool hidden = files().type(path, error) == FileSource::Type::none;
    reference.fail(fmt::format("cannot read '{}': {}", path,
                               hidden ? lower_case(error.message()) : "there is no such file"));
  }

  [[nodiscard]] IndexEntry file_entry(const std::string& path, const Node& reference) const {
    if (!files().is_folder(path)) return {printable(file_stem(path)), path};
    const std::filesystem::path config = std::filesystem::path(path) / "config.json";
    if (kind_ != DescriptorKind::kModel) reference.fail(fmt::format("'{}' is a folder, not a file", path));
    if (!files().exists(config)) reference.fail(fmt::format("the folder '{}' has no config.json", path));
    return {"config", config.string()};
  }

  // A team's dgx-h100.yaml may extend the dgx-h100 that it hides, so an entry already open comes last.
  [[nodiscard]] const IndexEntry* find_name(const std::string& typed) const {
    const IndexEntry* open_match = nullptr;
    for (const std::string& spelling : spellings_of(kind_, typed)) {
      for (const bool by_alias : {false, true}) {
        for (const IndexEntry& entry : index_) {
          if (by_alias ? !entry.has_other_name(spelling) : folded_name(entry.name) != spelling) continue;
          const IndexEntry& chosen = by_alias ? *hiding(entry) : entry;
          if (!is_open(chosen)) return &chosen;
          open_match = &chosen;
        }
      }
    }
    return open_match;
  }

  // An alias means a name, and so the team's descriptor of that name where there is one.
  [[nodiscard]] const IndexEntry* hiding(const IndexEntry& hidden) const {
    for (const IndexEntry& entry : index_) {
      if (folded_name(entry.name) == folded_name(hidden.name) && !is_open(entry)) return &entry;
    }
    return &hidden;
  }

  [[noreturn]] void fail_unknown(const Node& reference) const {
    std::vector<std::string> known;
    for (const IndexEntry& entry : index_) {
      known.push_back(entry.name);
      for (std::string& alias : entry.other_names()) known.push_back(std::move(alias));
    }
    const std::string name = reference.text.substr(reference.text.find('/') + 1);
    const bool is_hardware = kind_ == DescriptorKind::kGpu || kind_ == DescriptorKind::kCluster;
    std::string hint = is_hardware ? hint_of_same_card(name, known) : did_you_mean(name, known);
    if (hint.empty()) hint = ".";
    reference.fail(
        fmt::format("unknown {} {}{} `plan list` shows the names; {} works too", name_of(kind_),
                    in_quotes(reference.text), hint,
                    kind_ == DescriptorKind::kModel ? "a YAML file or a config.json" : "a YAML file"));
  }

  DescriptorKind kind_;
  Catalog::Translate translate_;
  std::vector<IndexEntry> index_;
  std::vector<std::string> chain_;
};

}  // namespace

Catalog::Catalog(std::vector<std::string> folders) : folders_(std::move(folders)) {
  std::erase(folders_, "");
  for (const std::string& folder : folders_) {
    if (!files().is_folder(folder)) {
      throw InputError(fmt::format("MESHPLAN_PATH names '{}', which is not a folder", printable(folder)));
    }
  }
}

Descriptor Catalog::open(DescriptorKind kind, const Node& reference, Translate translate) const {
  return Opener(kind, folders_, translate).open(reference);
}

std::vector<std::string> Catalog::names(DescriptorKind kind) const {
  std::vector<std::string> names;
  for (IndexEntry& entry : descriptor_index(kind, folders_)) names.push_back(std::move(entry.name));
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace meshplan
