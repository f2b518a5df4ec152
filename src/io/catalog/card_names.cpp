#include "io/catalog/card_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "io/text/ascii.hpp"
#include "meshplan/core/error.hpp"

namespace meshplan {
namespace {

std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char c : name) {
    if (is_letter(c) || is_digit(c)) {
      words.back() += to_lower(c);
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

bool has_a_digit(const std::string& word) { return std::ranges::any_of(word, is_digit); }

// The first word with a digit: "h100" of "dgx-h100", "4090" of "rtx-4090".
std::string card_word(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  const auto card = std::ranges::find_if(words, has_a_digit);
  return card == words.end() ? "" : *card;
}

std::vector<std::string> names_with_card(const std::vector<std::string>& known, const std::string& card) {
  std::vector<std::string> names;
  std::ranges::copy_if(known, std::back_inserter(names),
                       [&](const std::string& name) { return card_word(name) == card; });
  return names;
}

}  // namespace

bool has_words_of_card(std::string_view device, std::string_view card) {
  const std::vector<std::string> words = words_of_name(device);
  return std::ranges::all_of(words_of_name(card), [&](const std::string& wanted) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return has_a_digit(wanted) ? word == wanted : word.starts_with(wanted);
    });
  });
}

std::string hint_of_same_card(std::string_view typed, const std::vector<std::string>& known) {
  const std::string card = card_word(typed);
  std::vector<std::string> same = names_with_card(known, card);
  // A last zero that was dropped, as in "dgx-h10". The cards that such names do mean are built in.
  if (same.empty()) return did_you_mean(typed, names_with_card(known, card + "0"));
  std::string hint = did_you_mean(typed, same);
  // A bare number is of several series: an RTX 6000 is no RTX PRO 6000.
  if (!hint.empty() || card.empty() || is_digit(card.front())) return hint;
  constexpr std::size_t kMostListed = 6;
  same.resize(std::min(same.size(), kMostListed));
  return fmt::format("; with that card there {} {}.", same.size() > 1 ? "are" : "is", fmt::join(same, ", "));
}

}  // namespace meshplan
