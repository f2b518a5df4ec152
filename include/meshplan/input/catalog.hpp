// Finds descriptors by name or path: among those built in, and in a team's own folders.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meshplan/input/embedded.hpp"
#include "meshplan/input/node.hpp"

namespace meshplan {

enum class DescriptorKind : std::uint8_t { kModel, kGpu, kLink, kCluster, kStack, kEngine };
constexpr auto names_of(DescriptorKind /*tag*/) {
  return Names<6>{"model", "gpu", "link", "cluster", "stack", "engine"};
}

// A document always has a `name`: its own, or its file's.
struct Descriptor {
  Node document;          // with `extends` merged in; `extends`, `aliases` and `version` are consumed
  std::string reference;  // what finds it again: its catalog name, or its path
  std::vector<std::string> aliases;
  std::vector<Node> bases;  // the documents that it extends, each merged likewise, the remotest first
};

class Catalog {
 public:
  Catalog() = default;
  explicit Catalog(std::vector<std::string> folders);

  // `reference` is a name, an alias or a path; a path in a file is relative to that file.
  // `translate` turns each file of another program's format into ours, so that it too can be extended.
  using Translate = Node (*)(Node document);
  [[nodiscard]] Descriptor open(DescriptorKind kind, const Node& reference,
                                Translate translate = nullptr) const;
  [[nodiscard]] std::vector<std::string> names(DescriptorKind kind) const;

 private:
  std::vector<std::string> folders_;
};

}  // namespace meshplan
