// Text as people save and type it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace meshplan {

// Bytes in UTF-8 or Windows-1252, or in UTF-16 or UTF-32 after a byte-order mark, as UTF-8 with "\n" line
// ends, plain spaces and no terminal colours. Throws InputError for a file that is not text.
std::string decode_text(std::string_view bytes, const std::string& source);

// With control characters, other than tabs and line ends, spelled out as "\x1b": safe on a terminal.
std::string printable(std::string_view text);

// In single quotes, on one line, printable and cut short: a user's text inside a message.
std::string in_quotes(std::string_view text);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// Equal for every spelling of one key or keyword: "Micro-Batch", "micro batch" and "micro_batch".
std::string folded_key(std::string_view key);

// Equal for every spelling of one name: "Llama-3.1-70B" and "llama3_1_70b", but not "llama31-70b".
std::string folded_name(std::string_view name);

}  // namespace meshplan
