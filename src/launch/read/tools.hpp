// The training tools of hardware/tools.yaml, whose keys are put into the Trainer's vocabulary or into
// Megatron's.
#pragma once

#include "arguments.hpp"

namespace meshplan {

class Tool {
 public:
  // The tool that the command's words or the keys tell, if any.
  static std::optional<Tool> of(const Words& command, const Arguments& arguments);
  static Tool named(std::string_view name);

  // Whether the words run a tool by its own command.
  static bool is_run_by(const Words& command);

  [[nodiscard]] const std::string& name() const { return entry_->key; }
  [[nodiscard]] std::string text(std::string_view key) const;  // empty if its entry lacks the key
  [[nodiscard]] bool speaks_megatron() const { return text("vocabulary") == "megatron"; }

  // Renames the keys, and adds the tool's defaults for those that are missing.
  void translate(Arguments& arguments) const;

  // Takes the keys that the tool's entry explains out of those that nobody has read.
  void sort_unread(Arguments& arguments, Remarks& remarks) const;

 private:
  explicit Tool(const Node& entry) : entry_(&entry) {}
  [[nodiscard]] std::vector<const Node*> entries() const;  // its own, then its vocabulary's

  const Node* entry_;
};

// A document's values under their dotted keys. A list of values is one key's; "auto" and null count as
// absent.
Arguments flattened(const Node& document);

}  // namespace meshplan
