#include "meshplan/input/text.hpp"

#include <doctest/doctest.h>

#include "support/support.hpp"

namespace meshplan {
namespace {

using namespace std::string_literals;
using testing::error_of;
using testing::Mentions;

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST_CASE("every encoding of one text decodes to the same UTF-8") {
  const std::string clean = "latency: 5 µs\nname: Zürich\n";
  CHECK(decode_text(clean, "f") == clean);
  CHECK(decode_text("\xef\xbb\xbf" + clean, "f") == clean);
  CHECK(decode_text("latency: 5 \xb5s\nname: Z\xfcrich\n", "f") == clean);
  for (const bool big_endian : {false, true}) {
    CHECK(decode_text(as_utf16(u"\ufefflatency: 5 µs\r\nname: Zürich\r\n", big_endian), "f") == clean);
    CHECK(error_of([&] { return decode_text(as_utf16(u"latency: 5 µs\n", big_endian), "f"); }) ==
          Mentions{"UTF-16 without a byte-order mark"});
    CHECK(decode_text(as_utf16(u"\ufeff€🦙", big_endian), "f") == "€🦙");
  }
  CHECK(decode_text("\xff\xfe\0\0a\0\0\0"s, "f") == "a");
  CHECK(decode_text("\x80 \x93x\x94", "f") == "€ “x”");
}

TEST_CASE("one character that is not ASCII is enough to tell UTF-8 from Windows-1252") {
  for (const auto& [utf8, windows] : std::vector<std::pair<std::string, std::string>>{{"µ", "\xb5"},
                                                                                      {"ü", "\xfc"},
                                                                                      {"é", "\xe9"},
                                                                                      {"ñ", "\xf1"},
                                                                                      {"Å", "\xc5"},
                                                                                      {"’", "\x92"},
                                                                                      {"×", "\xd7"}}) {
    for (const std::string& before : {"a: "s, std::string(100'000, ' ') + "latency: 5 "}) {
      CHECK(decode_text(before + utf8 + "s\n", "f").substr(before.size()) == utf8 + "s\n");
      CHECK(decode_text(before + windows + "s\n", "f").substr(before.size()) == utf8 + "s\n");
    }
  }
  for (const char* text : {"模型: 1", "run: 🚀", "a: 𠀀", "имя: я"}) CHECK(decode_text(text, "f") == text);
  CHECK(decode_text("██████\xe2\x96 step 2", "f") == "██████\ufffd\ufffd step 2");
}

TEST_CASE("line ends and invisible characters are mended") {
  CHECK(decode_text("a\r\nb\rc\r\r\nd\r", "f") == "a\nb\nc\nd\n");
  CHECK(decode_text("80\u00a0GB\u200b\x1a", "f") == "80 GB");
  CHECK(decode_text("cut short\0\0\0"s, "f") == "cut short");
  CHECK(decode_text("\x1b[1;32mok\x1b[0m \x1b[", "f") == "ok \x1b[");
  CHECK(decode_text("```yaml\na: 1\n```\n", "f") == "\na: 1\n");
}

TEST_CASE("a file that is not text is refused with what it is") {
  CHECK(error_of([] { return decode_text("\x1f\x8b\x08", "run.log"); }) ==
        Mentions{"run.log: is compressed"});
  CHECK(error_of([] { return decode_text("PK\x03\x04", "runs.csv"); }) == Mentions{"save the sheet as CSV"});
  CHECK(error_of([] { return decode_text("\177ELF\2\1\1\0\0\0\0\3"s, "f"); }) == "f: is not a text file");
}

TEST_CASE("control characters are spelt out") {
  CHECK(printable("a\x1b[2J\a\r\u009b\tü\n") == "a\\x1b[2J\\x07\\x0d\\x9b\tü\n");
  CHECK(in_quotes("one\ntwo") == "'one...'");
  CHECK(in_quotes(std::string(79, 'x') + "üü") == "'" + std::string(79, 'x') + "...'");
}

TEST_CASE("names fold together unless their numbers differ") {
  CHECK(folded_name("Llama-3.1-70B") == folded_name("llama3_1_70b"));
  CHECK(folded_name("Qwen3-1.7B") != folded_name("qwen3-17b"));
  CHECK(folded_key(" Micro-Batch ") == "micro_batch");
}

}  // namespace
}  // namespace meshplan
