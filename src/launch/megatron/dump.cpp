// The table that Megatron prints on starting:   "  num_layers ...................... 80"
#include "megatron.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {

Arguments read_megatron_dump(std::string_view log, const std::string& path) {
  constexpr std::string_view kVocab = "padded vocab (size: ";
  Arguments arguments;
  int number = 0;
  bool ended = false;
  for (const std::string_view line : split(log, '\n')) {
    ++number;
    if (const std::size_t at = line.find(kVocab); at != std::string_view::npos) {
      const std::string_view rest = line.substr(at + kVocab.size());
      arguments.add("vocab_size",
                    {"the vocabulary", {std::string(rest.substr(0, rest.find(')')))}, {path, number}, false});
    }
    // A restart prints the table again, and the last run is the one that is judged.
    if (line.find("--- arguments ---") != std::string_view::npos) {
      arguments = {};
      ended = false;
    }
    // What follows may be another program's table, such as DeepSpeed's.
    ended |= line.find("end of arguments") != std::string_view::npos;
    if (ended || line.starts_with('#')) continue;
    // A launcher may put its rank before each line, so the name is the last word before the dots.
    const std::size_t dots = line.find(" ..");
    const std::size_t after = dots == std::string_view::npos ? dots : line.find_first_not_of('.', dots + 1);
    if (after == std::string_view::npos || line[after] != ' ') continue;
    const std::string_view before = line.substr(0, dots);
    const std::string name(before.substr(before.find_last_of(' ') + 1));
    const std::string value(trimmed(line.substr(after)));
    if (name.empty() || name_length(name) != name.size() || value == "None" || value.empty()) continue;
    arguments.add(name, {name, {value}, {path, number}, false});
  }
  const bool is_dump = arguments.has("hidden_size") || arguments.has("tensor_model_parallel_size");
  return is_dump ? arguments : Arguments{};
}

}  // namespace meshplan
