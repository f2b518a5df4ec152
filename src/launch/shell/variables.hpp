// A script's variables, and what its words come to. Nothing is run and the environment is not read: a value
// that only running could give is carried along as an unknown, marked within the text.
#pragma once

#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "expression.hpp"
#include "meshplan/core/error.hpp"

namespace meshplan {

using Words = std::vector<std::string>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

// Names that no script can use, for what commands such as `nvidia-smi -L | wc -l` would print.
inline constexpr const char* kNodeCount = "#nodes";
inline constexpr const char* kGpusOfNode = "#gpus of a node";
inline constexpr const char* kNodeFileLines = "#lines of the node file";

std::string unknown(std::string_view spelling);
bool has_unknown(std::string_view text);
std::string without_unknowns(std::string_view text);  // as if each were empty
std::string spelled_out(std::string_view text);       // each as the script wrote it: "$TP"

// The length of the variable's name that `text` starts with.
std::size_t name_length(std::string_view text);

class ShellVariables {
 public:
  explicit ShellVariables(std::string source) : source_(std::move(source)) {}

  void set(const std::string& name, Words values);
  void erase(const std::string& name) { values_.erase(name); }
  [[nodiscard]] const Words* find(const std::string& name) const;  // a scalar is an array of one
  [[nodiscard]] const std::map<std::string, Words>& all() const { return values_; }

  // For scopes: the value before, or nothing for a name that was not set.
  using Saved = std::map<std::string, std::optional<Words>>;
  void save(Saved& saved, const std::string& name) const;
  void restore(const Saved& saved);
  void replace_all(std::map<std::string, Words> values) { values_ = std::move(values); }

  // For a variable that the script sets in a way that is not followed.
  void forget(const std::string& name) { set(*forgotten_.insert(name).first, {unknown("$" + name)}); }

  [[nodiscard]] std::size_t changes() const { return changes_; }  // how often `set` gave a new value
  [[nodiscard]] const std::set<std::string>& names_read() const { return read_; }

  // $@, with $1, $2, ... and $#. Until they are set, $# is unknown.
  [[nodiscard]] Words arguments() const { return find("@") != nullptr ? *find("@") : Words{}; }
  void set_arguments(const Words& arguments);

  static Words split_words(const std::string& text);

  Words words_of(std::string_view raw);        // split at spaces outside quotes
  std::string text_of(std::string_view raw);   // not split, as on the right of `=`
  std::string document(std::string_view raw);  // a here-document, in which quotes are text
  Integer arithmetic(std::string_view raw);

 private:
  class Splitter;

  void charge(const Words& values);
  void expand(std::string_view raw, bool in_document, Splitter& out);
  std::size_t expand_dollar(std::string_view raw, bool quoted, Splitter& out);
  Words parameter(std::string_view inside);
  Words element(const std::string& name, std::string_view index, bool& is_set);
  std::string output_of(std::string_view command);

  std::string source_;
  std::map<std::string, Words> values_;
  std::set<std::string> read_;
  std::set<std::string> forgotten_;
  std::size_t changes_ = 0;
  std::size_t depth_ = 0;
  std::size_t bytes_expanded_ = 0;
};

}  // namespace meshplan
