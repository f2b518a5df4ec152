#include "arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

bool is_flag(std::string_view word) { return word.size() > 2 && word.starts_with("--"); }

bool means_off(std::string_view value) {
  const std::string word = lower_case(value);
  return word == "false" || word == "none" || word == "0" || word == "0.0" || word == "[]" || word == "no";
}

bool holds_a_word(std::string_view name, std::string_view words) {
  return std::ranges::any_of(split(words, ' '), [&](std::string_view word) {
    return !word.empty() && name.find(word) != std::string_view::npos;
  });
}

void report_unknowns(const Arguments::Entry& entry, bool matters, Remarks& remarks) {
  for (std::size_t i = 0; i < entry.values.size(); ++i) {
    if (!has_unknown(entry.values[i])) continue;
    const std::string value = spelled_out(entry.values[i]);
    if (entry.read && i < entry.used) {
      remarks.unresolved.push_back(
          {entry.where, entry.spelling + " " + value, "taken as if it were left out"});
    } else if (without_unknowns(entry.values[i]).empty() && (entry.read || i > 0 || matters)) {
      remarks.unresolved.push_back({entry.where, value, "may hold more flags; taken as empty"});
    } else {
      remarks.other_unknowns.push_back(entry.spelling + " " + value);
    }
  }
}

}  // namespace

std::string argument_name(std::string_view spelling) {
  std::string name = lower_case(spelling.substr(std::min(spelling.find_first_not_of('-'), spelling.size())));
  std::ranges::replace(name, '-', '_');
  return name;
}

void Arguments::add(const std::string& name, Entry entry) { entries_[name] = std::move(entry); }

void Arguments::add_words(std::span<const std::string> words, const Location& where) {
  Entry* last = nullptr;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string spelling = word.substr(0, equals);
    if (is_flag(word) && !has_unknown(spelling)) {
      last = &(entries_[argument_name(spelling)] = Entry{spelling, {}, where});
      if (equals != std::string::npos) last->values.push_back(word.substr(equals + 1));
    } else if (is_flag(word) || (last == nullptr && has_unknown(word) && without_unknowns(word).empty())) {
      stray_unknowns_.push_back({where, spelled_out(word), "may hold more flags; taken as empty"});
    } else if (word.starts_with("–") || word.starts_with("—") || word.starts_with("-–")) {
      pasted_dashes_.push_back({where, printable(spelling),
                                "starts with a typographic dash in place of --, so it is no flag, and the "
                                "program will refuse it"});
      last = nullptr;
    } else if (last != nullptr && word != "\\") {
      last->values.push_back(word);
    }
  }
}

void Arguments::fill_from(const Arguments& other) {
  for (const auto& [name, entry] : other.entries_) {
    if (!has(name) || is_unresolved(name)) entries_[name] = entry;
  }
}

void Arguments::rename(const std::string& from, const std::string& to, bool negated) {
  if (!has(from) || (negated && !is_on(from))) return;
  Entry entry = entries_.extract(from).mapped();
  entry.read = false;
  if (negated) entry.values.insert(entry.values.begin(), "false");
  if (negated || !has(to)) entries_[to] = std::move(entry);
}

void Arguments::locate_in(std::string_view text) {
  int number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = line.substr(0, trimmed(line).starts_with('#') ? 0 : line.find(" #"));
    for (std::size_t at = line.find("--"); at != std::string_view::npos; at = line.find("--", at)) {
      const std::size_t end = std::min(line.find_first_of(" \t=\"')\\", at), line.size());
      const auto found = entries_.find(argument_name(line.substr(at, end - at)));
      if (found != entries_.end()) found->second.where.line = number;
      at = end;
    }
  }
}

bool Arguments::is_unresolved(const std::string& name) const {
  return has(name) && !entries_.at(name).values.empty() && has_unknown(entries_.at(name).values.front());
}

Location Arguments::where(const std::string& name) const {
  return has(name) ? entries_.at(name).where : Location{};
}

Remark Arguments::remark(const std::string& name, std::string text) const {
  return {where(name), has(name) ? entries_.at(name).spelling : name, std::move(text)};
}

Arguments::Entry* Arguments::use(const std::string& name, std::size_t values) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return nullptr;
  found->second.read = true;
  found->second.used = std::max(found->second.used, values);
  return &found->second;
}

std::optional<Node> Arguments::value(const std::string& name) {
  const Entry* entry = use(name, 1);
  if (entry == nullptr || is_unresolved(name)) return std::nullopt;
  if (entry->values.empty()) throw InputError(entry->where, printable(entry->spelling) + " has no value");
  // Megatron-DeepSpeed prints some counts as lists of one.
  const std::string& text = entry->values.front();
  const bool is_boxed = text.starts_with('[') && text.ends_with(']') && name == "num_experts";
  return Node::scalar(printable(entry->spelling), is_boxed ? text.substr(1, text.size() - 2) : text,
                      entry->where);
}

std::optional<int> Arguments::integer(const std::string& name, int min) {
  const std::optional<Node> node = value(name);
  return node ? std::optional(node->as_int(min, std::numeric_limits<int>::max())) : std::nullopt;
}

std::string Arguments::text(const std::string& name, const std::string& otherwise) {
  const std::optional<Node> node = value(name);
  return node ? node->text : otherwise;
}

Words Arguments::list(const std::string& name) {
  const Entry* entry = use(name, 1);
  Words items;
  for (std::string item : entry != nullptr ? entry->values : Words{}) {
    if (has_unknown(item)) continue;
    std::erase_if(item, [](char c) { return std::string_view("[]()'\"").find(c) != std::string_view::npos; });
    for (const std::string_view part : split(item, ',')) {
      if (!trimmed(part).empty()) items.emplace_back(trimmed(part));
    }
  }
  return items;
}

bool Arguments::is_on(const std::string& name, bool otherwise) {
  const Entry* entry = use(name, 0);
  if (entry == nullptr) return otherwise;
  return entry->values.empty() || !means_off(entry->values.front());
}

void Arguments::explain(std::span<const Unmodelled> unmodelled, std::string_view harmless, Remarks& remarks) {
  for (auto& named : entries_) {
    Entry& entry = named.second;
    const auto rule = std::ranges::find_if(
        unmodelled, [&](const Unmodelled& each) { return named.first.starts_with(each.prefix); });
    entry.explained = rule != unmodelled.end() || holds_a_word(argument_name(entry.spelling), harmless);
    if (rule != unmodelled.end() && !entry.read && (entry.values.empty() || !means_off(entry.values.front())))
      remarks.unmodelled.push_back({entry.where, entry.spelling, std::string(rule->effect)});
  }
}

void Arguments::report(std::span<const Unmodelled> unmodelled, std::string_view harmless,
                       Remarks& remarks) const {
  remarks.unresolved.insert(remarks.unresolved.end(), stray_unknowns_.begin(), stray_unknowns_.end());
  remarks.traps.insert(remarks.traps.end(), pasted_dashes_.begin(), pasted_dashes_.end());
  for (const auto& named : entries_) {
    const std::string& name = named.first;
    const Entry& entry = named.second;
    // A dump holds every default, so only a whole name counts there.
    const auto rule = std::ranges::find_if(unmodelled, [&](const Unmodelled& candidate) {
      return entry.typed ? name.starts_with(candidate.prefix) : name == candidate.prefix;
    });
    const bool is_harmless = entry.explained || (rule == unmodelled.end() && holds_a_word(name, harmless));
    report_unknowns(entry, !is_harmless, remarks);
    if (entry.read || is_harmless || (!entry.values.empty() && means_off(entry.values.front()))) continue;
    if (rule != unmodelled.end()) {
      remarks.unmodelled.push_back(
          {entry.where, entry.spelling, std::string(rule->effect), rule->saves_time});
    } else if (entry.typed) {
      remarks.other_flags.push_back(entry.spelling);
    }
  }
}

}  // namespace meshplan
