#include "variables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "condition.hpp"
#include "lexer.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr char kUnknownStart = '\x01';
constexpr char kUnknownEnd = '\x02';
constexpr char kUnknownSpace = '\x03';  // keeps an unknown in one word
constexpr std::size_t kLongestMatched = 256;
constexpr std::size_t kLongestValue = std::size_t{1} << 20;
constexpr std::size_t kMostBytesExpanded = std::size_t{256}
                                           << 20;  // appending copies the whole value each time

std::string joined_words(const Words& words) { return fmt::format("{}", fmt::join(words, " ")); }

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// ${X#pattern} and ${X%pattern} drop the shortest match from the start or the end; a doubled sign, the
// longest.
std::string without_match(const std::string& text, std::string_view sign, const std::string& pattern) {
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const std::size_t size = sign.size() == 1 ? i : text.size() - i;
    const std::size_t cut = sign[0] == '#' ? size : text.size() - size;
    if (matches_pattern(sign[0] == '#' ? text.substr(0, cut) : text.substr(cut), pattern))
      return sign[0] == '#' ? text.substr(cut) : text.substr(0, cut);
  }
  return text;
}

}  // namespace

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string unknown(std::string_view spelling) {
  std::string text = spelled_out(spelling);
  std::ranges::replace_if(text, [](unsigned char c) { return std::isspace(c) != 0; }, kUnknownSpace);
  return kUnknownStart + text + kUnknownEnd;
}

bool has_unknown(std::string_view text) { return text.find(kUnknownStart) != std::string_view::npos; }

std::string without_unknowns(std::string_view text) {
  std::string known;
  bool inside = false;
  for (const char c : text) {
    if (c == kUnknownStart || c == kUnknownEnd) {
      inside = c == kUnknownStart;
    } else if (!inside) {
      known += c;
    }
  }
  return known;
}

std::string spelled_out(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](char c) { return c == kUnknownStart || c == kUnknownEnd; });
  std::ranges::replace(plain, kUnknownSpace, ' ');
  return plain;
}

std::size_t name_length(std::string_view text) {
  const auto ends_name = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
  return static_cast<std::size_t>(std::ranges::find_if(text, ends_name) - text.begin());
}

// Gathers the pieces of one raw word into the words that a command would get.
class ShellVariables::Splitter {
 public:
  explicit Splitter(bool splits) : splits_(splits) {}

  void add(std::string_view text) {
    if (!open_) words_.emplace_back();
    words_.back() += text;
    open_ = true;
  }

  void add_expansion(const Words& values, bool quoted) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i > 0) open_ = false;
      if (quoted || !splits_) {
        add(values[i]);
        continue;
      }
      for (const char c : values[i]) {
        if (c == ' ' || c == '\t' || c == '\n') {
          open_ = false;
        } else {
          add({&c, 1});
        }
      }
    }
  }

  [[nodiscard]] bool splits() const { return splits_; }
  [[nodiscard]] const Words& words() const { return words_; }

 private:
  bool splits_;
  bool open_ = false;
  Words words_;
};

void ShellVariables::set(const std::string& name, Words values) {
  Words& held = values_[name];
  if (held != values) ++changes_;
  held = std::move(values);
}

void ShellVariables::save(Saved& saved, const std::string& name) const {
  saved.emplace(name, find(name) != nullptr ? std::optional(*find(name)) : std::nullopt);
}

void ShellVariables::restore(const Saved& saved) {
  for (const auto& [name, values] : saved) {
    values_.erase(name);
    if (values) values_[name] = *values;
  }
}

const Words* ShellVariables::find(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : &found->second;
}

void ShellVariables::set_arguments(const Words& arguments) {
  for (std::size_t i = 1; values_.erase(std::to_string(i)) > 0;) ++i;
  for (std::size_t i = 0; i < arguments.size(); ++i) set(std::to_string(i + 1), {arguments[i]});
  set("#", {std::to_string(arguments.size())});
  set("@", arguments);
  charge(arguments);
}

void ShellVariables::charge(const Words& values) {
  // A word costs more to keep than its bytes.
  std::size_t bytes = 0;
  for (const std::string& value : values) bytes += value.size() + 16 * sizeof(std::string);
  bytes_expanded_ += bytes;
  if (bytes > 8 * kLongestValue || bytes_expanded_ > kMostBytesExpanded)
    throw InputError({source_}, "its variables grow without bound");
}

Words ShellVariables::split_words(const std::string& text) {
  Splitter out(true);
  out.add_expansion({text}, false);
  return out.words();
}

Words ShellVariables::words_of(std::string_view raw) {
  // A brace expansion, as {1..4} or {a,b}, is not followed.
  const std::size_t brace = raw.find('{');
  if (brace != std::string_view::npos && raw.find_first_of("$'\"`\\") == std::string_view::npos &&
      !raw.starts_with("--") && raw.find('}', brace) != std::string_view::npos &&
      raw.find_first_of(",.", brace) < raw.find('}', brace))
    return {unknown(raw)};
  Splitter out(true);
  expand(raw, false, out);
  return out.words();
}

std::string ShellVariables::text_of(std::string_view raw) {
  Splitter out(false);
  expand(raw, false, out);
  return joined_words(out.words());
}

std::string ShellVariables::document(std::string_view raw) {
  Splitter out(false);
  expand(raw, true, out);
  return joined_words(out.words());
}

Integer ShellVariables::arithmetic(std::string_view raw) {
  const std::string text = text_of(raw);
  // An assignment inside a sum is not followed, and neither is a number in another base.
  const bool steps = text.find("++") != std::string::npos || text.find("--") != std::string::npos;
  bool is_followed = !steps;
  for (std::size_t at = 0; at < text.size();
       at += std::max<std::size_t>(1, name_length(std::string_view(text).substr(at)))) {
    const std::string name = text.substr(at, name_length(std::string_view(text).substr(at)));
    if (name.empty()) continue;
    const std::size_t sign = text.find_first_not_of(" +-*/%", at + name.size());
    const bool assigned = sign != std::string::npos && text[sign] == '=' && text[sign + 1] != '=';
    const Words* value = is_digit(name[0]) ? nullptr : find(name);
    const std::string& number = value != nullptr && !value->empty() ? value->front() : name;
    if (assigned || (number.size() > 1 && number[0] == '0')) is_followed = false;
    if (!is_digit(name[0]) && (assigned || steps)) forget(name);
  }
  if (!is_followed) return std::nullopt;
  return evaluate_arithmetic(text, [this](std::string_view name) {
    const Words* value = find(*read_.emplace(name).first);
    return value == nullptr || value->empty() ? std::nullopt : parse_integer(value->front());
  });
}

void ShellVariables::expand(std::string_view raw, bool in_document, Splitter& out) {
  if (++depth_ > kMaxNesting) throw InputError({source_}, "expansions are nested too deeply");
  bool quoted = in_document;
  while (!raw.empty()) {
    std::size_t used = 1;
    if (raw[0] == '$' || raw[0] == '`') {
      used = expand_dollar(raw, quoted, out);
    } else if (raw[0] == '"' && !in_document) {
      if (!quoted && raw.starts_with("\"\"")) out.add("");
      quoted = !quoted;
    } else if (raw[0] == '\'' && !quoted) {
      used = std::min(raw.find('\'', 1), raw.size() - 1) + 1;
      out.add(raw.substr(1, used - 2));
    } else if (raw[0] == '\\' && raw.size() > 1) {
      const bool escapes = !quoted || std::string_view("$`\"\\\n").find(raw[1]) != std::string_view::npos;
      used = 2;
      if (raw[1] != '\n') out.add(escapes ? raw.substr(1, 1) : raw.substr(0, 2));
    } else {
      out.add(raw.substr(0, 1));
    }
    raw.remove_prefix(used);
  }
  --depth_;
}

// Returns how much of `raw` the expansion takes.
std::size_t ShellVariables::expand_dollar(std::string_view raw, bool quoted, Splitter& out) {
  const char next = raw.size() > 1 ? raw[1] : ' ';
  const bool grouped = raw[0] == '`' || next == '(' || next == '{' || next == '[';
  const bool one_letter = is_digit(next) || std::string_view("@*#?$!").find(next) != std::string_view::npos;
  std::size_t used = one_letter ? 2 : 1 + name_length(raw.substr(1));
  if (grouped) used = end_of_group(raw, 0);
  if (used == 1 || used == std::string_view::npos) {
    out.add(raw.substr(0, 1));
    return 1;
  }
  const std::string_view whole = raw.substr(0, used);
  Words values;
  if (raw[0] == '`') {
    values = {output_of(whole.substr(1, used - 2))};
  } else if (next == '[' || whole.starts_with("$((")) {
    const Integer number = arithmetic(whole.substr(2, used - 3));
    values = {number ? std::to_string(*number) : unknown(whole)};
  } else if (next == '(') {
    values = {output_of(whole.substr(2, used - 3))};
  } else {
    values = parameter(grouped ? whole.substr(2, used - 3) : whole.substr(1));
  }
  charge(values);
  // Splitting at other characters than blanks is not followed.
  const bool splits_otherwise = !quoted && out.splits() && find("IFS") != nullptr;
  for (const std::string& value : values) {
    if (!quoted && out.splits()) bytes_expanded_ += 16 * value.size();
    if (splits_otherwise && value.find_first_of(joined_words(*find("IFS")) + " ") != std::string::npos) {
      out.add(unknown(whole));
      return used;
    }
  }
  out.add_expansion(values, quoted);
  return used;
}

Words ShellVariables::element(const std::string& name, std::string_view index, bool& is_set) {
  const Words* values = find(*read_.insert(name).first);
  is_set = values != nullptr;
  if (!is_set) return {};
  if (index == "@") return *values;
  if (index == "*") return {joined_words(*values)};
  const Integer position = index.empty() ? 0 : arithmetic(index);
  is_set = position && *position >= 0 && *position < std::ssize(*values);
  return is_set ? Words{(*values)[static_cast<std::size_t>(*position)]} : Words{};
}

// What is between the braces of ${...}.
Words ShellVariables::parameter(std::string_view inside) {
  if (inside == "@" || inside == "*") return arguments();
  if (inside == "#" && find("#") != nullptr) return *find("#");
  const bool counts = inside.starts_with('#');
  std::string_view rest = inside.substr(counts ? 1 : 0);
  const std::string name(rest.substr(0, name_length(rest)));
  rest.remove_prefix(name.size());
  std::string_view index;
  if (const std::size_t close = rest.find(']'); rest.starts_with('[') && close != std::string_view::npos) {
    index = rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
  }
  bool is_set = false;
  Words values = element(name, index, is_set);
  const std::string text = joined_words(values);
  Words not_known{unknown(inside == name ? fmt::format("${}", name) : fmt::format("${{{}}}", inside))};
  if (counts) {
    if (!is_set || has_unknown(text)) return not_known;
    return {std::to_string(index == "@" ? values.size() : text.size())};
  }

  if (rest.starts_with('#') || rest.starts_with('%')) {
    if (!is_set || has_unknown(text) || text.size() > kLongestMatched) return not_known;
    const std::size_t signs = rest.size() > 1 && rest[1] == rest[0] ? 2 : 1;
    return {without_match(text, rest.substr(0, signs), text_of(rest.substr(signs)))};
  }

  const bool colon = rest.starts_with(':');
  const char sign = rest.size() > (colon ? 1U : 0U) ? rest[colon ? 1 : 0] : '?';
  // Whether a value that is not followed is empty cannot be told; one from the environment is taken to be
  // unset.
  if (is_set && forgotten_.contains(name) && has_unknown(text)) return not_known;
  const bool has_value = is_set && !(colon && without_unknowns(text).empty());
  if (sign == '?') return is_set ? values : not_known;
  const std::string_view alternative = rest.substr(colon ? 2 : 1);
  if (sign == '+') return has_value ? Words{text_of(alternative)} : Words{};
  if (sign != '-' && sign != '=') return not_known;
  if (has_value) return values;
  values = {text_of(alternative)};
  if (sign == '=') set(name, values);
  return values;
}

// Only `expr`, `echo`, `echo ... | bc` and `cat` of a here-document have an output that can be known without
// running them.
std::string ShellVariables::output_of(std::string_view command) {
  const std::string_view line = trimmed(command);
  if (line.starts_with('#')) return "";  // the idiom for a comment between continued lines
  if (line.starts_with("cat <<")) {
    const std::vector<ShellToken> tokens = lex_shell(line, source_);
    if (tokens.size() == 3 && tokens[1].kind == ShellToken::Kind::kHereDocument)
      return std::string(trimmed(tokens[1].literal ? tokens[1].text : document(tokens[1].text)));
  }
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  const bool counts = has("wc -l") || has("grep -c");
  const char* asked =
      (counts && has("nvidia-smi")) || has("device_count()") ? kGpusOfNode
      : counts && (has("scontrol show hostname") || (has("NODEFILE") && (has("uniq") || has("sort -u"))))
          ? kNodeCount
      : counts && has("NODEFILE") ? kNodeFileLines
                                  : "";
  if (const Words* count = find(asked)) return count->front();
  const std::size_t pipe = line.find('|');
  const bool echoes = line.starts_with("echo ") && !line.starts_with("echo -") && !has(";") && !has("&&");
  if (echoes && pipe == std::string_view::npos) {
    // It runs in a shell of its own.
    const auto outer = has("=") || has("++") || has("--") ? std::optional(values_) : std::nullopt;
    std::string text = text_of(line.substr(5));
    if (outer) values_ = *outer;
    return text;
  }
  if (line.starts_with("expr ") || (echoes && trimmed(line.substr(pipe + 1)) == "bc")) {
    const Integer number = arithmetic(line.substr(0, pipe).substr(5));
    if (number) return std::to_string(*number);
  }
  return unknown(fmt::format("$({})", line));
}

}  // namespace meshplan
