#include <iconv.h>
#include <uchardet/uchardet.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include "meshplan/core/error.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

using namespace std::string_view_literals;

// uchardet weighs evidence. It needs five characters to be sure of UTF-8, so it is shown the text that often,
// and a lone "µ" cannot tell it one code page from another, so Windows-1252 stands for them all.
std::string charset_of(std::string bytes) {
  std::ranges::replace(bytes, '\xf0', '\xf1');  // its UTF-8 lacks the plane of the emoji, but has those after
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(), uchardet_delete);
  for (int pass = 0; pass < 5; ++pass) uchardet_handle_data(detector.get(), bytes.data(), bytes.size());
  uchardet_data_end(detector.get());
  const std::string charset = uchardet_get_charset(detector.get());
  return charset == "ASCII" ? "UTF-8" : charset.starts_with("UTF") ? charset : "CP1252";
}

// What is no character, as where a log was cut short, becomes U+FFFD.
std::string to_utf8(std::string_view bytes, const std::string& source) {
  const std::string charset =
      charset_of(std::string(bytes.substr(0, kMaxTableBytes)));  // only a log is longer
  iconv_t opened = iconv_open("UTF-8", charset.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw InputError({source}, "is in " + charset + ", which this system's iconv lacks; save it as UTF-8");
  const std::unique_ptr<void, int (*)(void*)> converter(
      opened, [](void* open) { return iconv_close(static_cast<iconv_t>(open)); });
  const std::size_t unit = charset == "UTF-32" ? 4 : charset == "UTF-16" ? 2 : 1;

  std::string text;
  text.reserve(bytes.size() / unit);
  std::array<char, 1 << 14> block;
  char* in = const_cast<char*>(bytes.data());
  for (std::size_t left = bytes.size(); left >= unit;) {
    char* out = block.data();
    std::size_t room = block.size();
    const bool stuck = iconv(opened, &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    text.append(block.data(), out);
    if (!stuck || left < unit) continue;
    text += "\ufffd";
    in += unit;
    left -= unit;
  }
  return text;
}

// Gives every line the same end and every space the same width, and drops what cannot be seen.
void mend_characters(std::string& text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kMends{{{"\r\r", ""},
                                                                                  {"\r\n", "\n"},
                                                                                  {"\r", "\n"},
                                                                                  {"\0"sv, ""},
                                                                                  {"\x1a", ""},
                                                                                  {"\u200b", ""},
                                                                                  {"\ufeff", ""},
                                                                                  {"\u00a0", " "},
                                                                                  {"\u2009", " "},
                                                                                  {"\u202f", " "}}};
  char* kept = text.data();
  for (std::string_view rest = text; !rest.empty();) {
    const bool plain = rest[0] >= ' ' && rest[0] <= '~';
    const auto mend =
        plain ? kMends.end()
              : std::ranges::find_if(kMends, [&](const auto& one) { return rest.starts_with(one.first); });
    if (mend == kMends.end()) {
      *kept++ = rest[0];
      rest.remove_prefix(1);
    } else {
      // Of several carriage returns, the last ends the line.
      rest.remove_prefix(mend == kMends.begin() ? 1 : mend->first.size());
      kept = std::ranges::copy(mend->second, kept).out;
    }
  }
  text.resize(static_cast<std::size_t>(kept - text.data()));
}

// Names the common kinds of binary file, so that the message can say what to do.
void refuse_known_binary(std::string_view bytes, const std::string& source) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSignatures{{
      {"\x1f\x8b", "is compressed with gzip; unpack it first"},
      {"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it first"},
      {"PK\x03\x04", "is a zip archive or a workbook; unpack it, or save the sheet as CSV"},
      {"\xd0\xcf\x11\xe0", "is an Excel workbook; save the sheet as CSV"},
      {"version https://git-lfs", "is a Git LFS pointer, not the file itself; run `git lfs pull`"},
  }};
  for (const auto& [signature, cause] : kSignatures) {
    if (bytes.starts_with(signature)) throw InputError({source}, std::string(cause));
  }
}

// A crash or a log rotation leaves runs of zeros in a text file, but not single ones, or the other low bytes.
void refuse_zeros(std::string_view text, const std::string& source) {
  const std::string_view head = text.substr(0, 512);
  if (head.find('\0') == std::string_view::npos) return;
  if (text.find_first_not_of('\0') == std::string_view::npos ||
      head.find_first_of("\1\2\3\4\5\6") != std::string_view::npos) {
    throw InputError({source}, "is not a text file");
  }
  std::ptrdiff_t single = 0;
  for (std::size_t i = 1; i + 1 < head.size(); ++i)
    single += head[i] == 0 && head[i - 1] != 0 && head[i + 1] != 0 ? 1 : 0;
  if (4 * single > std::ssize(head))
    throw InputError({source}, "looks like UTF-16 without a byte-order mark; save it as UTF-8");
}

// Output captured from a terminal keeps its colours: ESC [ 1 ; 32 m, and ESC [ K beside them.
void remove_colours(std::string& text) {
  std::size_t kept = std::min(text.find('\x1b'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\x1b' && text[at + 1] == '[') {
      const std::size_t end = text.find_first_not_of("0123456789;", at + 2);
      if (end != std::string::npos && (text[end] == 'm' || text[end] == 'K')) {
        at = end;
        continue;
      }
    }
    text[kept++] = text[at];
  }
  text.resize(kept);
}

// Text copied from a page or a chat can come with its Markdown fence. The first line stays, empty, so that
// line numbers hold.
void remove_fence(std::string& text) {
  const std::string_view body = trimmed(text);
  const std::size_t first_line = body.find('\n');
  if (!body.starts_with("```") || !body.ends_with("\n```")) return;
  const auto start = static_cast<std::size_t>(body.data() - text.data());
  text.resize(start + body.size() - 3);
  text.erase(start, first_line);
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& source) {
  if (bytes.empty()) return {};
  refuse_known_binary(bytes, source);
  std::string decoded = to_utf8(bytes, source);
  refuse_zeros(decoded, source);
  mend_characters(decoded);
  remove_colours(decoded);
  remove_fence(decoded);
  return decoded;
}

}  // namespace meshplan
