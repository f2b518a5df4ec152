// A framework's flags or config keys by name, remembering which have been read, so that the rest can be
// listed.
#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "launch/shell/variables.hpp"
#include "meshplan/launch/launch.hpp"

namespace meshplan {

// Flags whose names start with `prefix` matter, and are not modelled.
struct Unmodelled {
  std::string_view prefix;
  std::string_view effect;
  bool saves_time = false;
};

// "--Micro-Batch" and "micro_batch" have one name: "micro_batch".
std::string argument_name(std::string_view spelling);

class Arguments {
 public:
  struct Entry {
    std::string spelling;
    Words values;
    Location where;
    bool typed = true;  // false for a log's dump of every argument, defaults included
    bool read = false;
    bool explained = false;
    std::size_t used = 0;  // how many of the values the reader wanted
  };

  // As with argparse, a later value replaces an earlier one.
  void add(const std::string& name, Entry entry);

  // "--flag value ..." and "--flag=value". Words before the first flag are passed over.
  void add_words(std::span<const std::string> words, const Location& where);

  // Takes from `other` what is missing or unresolved here.
  void fill_from(const Arguments& other);

  // Moves the flag to another name; with `negated`, a switch that turns that one off.
  void rename(const std::string& from, const std::string& to, bool negated = false);

  // Gives each flag the last line of `text`, outside comments, that spells it.
  void locate_in(std::string_view text);

  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }
  [[nodiscard]] bool has(const std::string& name) const { return entries_.contains(name); }
  [[nodiscard]] bool is_unresolved(const std::string& name) const;
  [[nodiscard]] Location where(const std::string& name) const;
  [[nodiscard]] Remark remark(const std::string& name, std::string text) const;

  // Each treats an unresolved value as absent.
  std::optional<Node> value(const std::string& name);
  std::optional<int> integer(const std::string& name, int min = 1);
  std::string text(const std::string& name, const std::string& otherwise = "");
  Words list(const std::string& name);
  bool is_on(const std::string& name, bool otherwise = false);

  // Of what nobody has read, names what is `unmodelled` and passes over what is `harmless`, before `report`.
  void explain(std::span<const Unmodelled> unmodelled, std::string_view harmless, Remarks& remarks);

  // Lists what is unresolved, and sorts what nobody has read. A name that holds a `harmless` word is dropped.
  void report(std::span<const Unmodelled> unmodelled, std::string_view harmless, Remarks& remarks) const;

 private:
  Entry* use(const std::string& name, std::size_t values);

  std::map<std::string, Entry> entries_;
  std::vector<Remark> stray_unknowns_;
  std::vector<Remark> pasted_dashes_;
};

}  // namespace meshplan
