#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "io/documents/recorded_yaml.hpp"
#include "meshplan/input/embedded.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/node.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;

std::string yaml_error(const std::string& text) {
  return error_of([&] { return parse_yaml(text, "f.yaml"); });
}

std::string json_error(const std::string& text) {
  return error_of([&] { return parse_json(text, "f.json"); });
}

bool alike(const Node& a, const Node& b) {
  return a.kind == b.kind && a.key == b.key && a.text == b.text && a.where.line == b.where.line &&
         std::ranges::equal(a.children, b.children, alike);
}

TEST_CASE("a built-in file that the build has parsed reads as its text does") {
  for (const EmbeddedFile& file : embedded_files()) {
    CAPTURE(file.path);
    CHECK(recorded_events(file.path).empty() == file.path.starts_with("models/families/"));
    CHECK(alike(embedded_file(file.path), parse_yaml(file.text, "f.yaml")));
  }
}

TEST_CASE("values know their lines, in YAML and in JSON") {
  for (const Node& document : {parse_yaml("# note\na: 1\n\nb: [x,\n  y]\nc:\n", "f"),
                               parse_json("{\n\"a\": 1\n,\n\"b\": [\"x\",\n\"y\"],\n\"c\": null}", "f")}) {
    CHECK(to_string(document.find("a")->where) == "f:2");
    CHECK(document.find("b")->where.line == 4);
    CHECK(error_of([&] { return document.find("b")->children.at(1).as_number(); }) == Mentions{"f:5: b: "});
    CHECK(error_of([&] { return document.find("c")->as_text(); }) == "f:6: c: has no value");
  }
}

TEST_CASE("a duplicate or unknown key is an error") {
  CHECK(yaml_error("a: 1\nb: 2\na: 1\n") == "f.yaml:3: a: is given twice, first on line 1");
  CHECK(json_error("{\"a\": 1,\n\"a\": 2}") == "f.json:2: a: is given twice, first on line 1");

  const Node document = parse_yaml("Micro-Batch: 2\nlayres: 3\nTP: 1\ntp: 2\n", "f");
  Fields fields(document);
  CHECK(fields.required("micro_batch").as_int(1, 8) == 2);
  CHECK(error_of([&] { return fields.optional("tp"); }) == Mentions{"f:4: tp: is given twice"});
  CHECK(error_of([&] { return fields.required("hidden"); }) == "f:1: the key 'hidden' is missing");
  CHECK(error_of([&] { return fields.required("layers"); }) ==
        Mentions{"f:2: the key 'layers' is missing; is 'layres'"});
  CHECK(error_of([&] { fields.finish(); }) == "f:2: unknown key 'layres'; did you mean 'layers'?");
}

TEST_CASE("YAML's aliases and merge keys work") {
  const Node document = parse_yaml("base: &b {x: 1, y: 2}\nother: {y: 3, <<: *b}\n", "f");
  CHECK(document.find("other")->find("x")->text == "1");
  CHECK(document.find("other")->find("y")->text == "3");
  CHECK(document.find("other")->children.size() == 2);
}

TEST_CASE("broken YAML is explained") {
  CHECK(yaml_error("a:\n\tb: 1\n") == Mentions{"not tabs"});
  CHECK(yaml_error("a: 1\nb:2\nc: 3\n") == Mentions{"a space after the colon"});
  CHECK(yaml_error("a: 1\n---\na: 2\n") == Mentions{"f.yaml:3: a second YAML document"});
  CHECK(yaml_error("[1]: 2") == Mentions{"a key must be a word"});
  CHECK(yaml_error("a: &a [*a]") == Mentions{"an alias must refer"});
  CHECK(parse_yaml("---\na: 1\n...\n", "f").children.size() == 1);
  CHECK(parse_yaml("a: 1\n---\n", "f").children.size() == 1);
}

TEST_CASE("JSON is read as Python and people write it") {
  const Node document = parse_json(R"({"a": [0.0, -Infinity, NaN,], // a "note"
    "b": "NaN, ]\"", /* , */ })",
                                   "f");
  CHECK(document.find("a")->children.at(1).text == "-Infinity");
  CHECK(document.find("b")->text == "NaN, ]\"");
  CHECK(json_error("{\n\"a\": 1\n\"b\": 2}") == Mentions{"f.json:3: not valid JSON"});
  CHECK(json_error("{\"a\": 1e999}") == Mentions{"not valid JSON"});
  CHECK(json_error(" \n") == "f.json: is empty");
}

TEST_CASE("documents past the limits are refused") {
  CHECK(yaml_error(std::string(100, '[') + std::string(100, ']')) == Mentions{"limit of 64 levels"});
  CHECK(json_error(std::string(1'000'000, '[')) == Mentions{"limit of 64 levels"});
  CHECK(yaml_error(std::string(kMaxYamlBytes + 1, '#')) == Mentions{"larger than the limit"});

  std::string many = "a: &a 1\nb:\n";
  for (std::size_t i = 0; i <= kMaxYamlAliases; ++i) many += "- *a\n";
  CHECK(yaml_error(many) == Mentions{"limit of 1000 aliases"});

  std::string doubling = "a0: &a0 [x, x]\n";  // 2^40 values, written out
  for (int i = 1; i < 40; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  CHECK(yaml_error(doubling) == Mentions{"grows past the limit"});
}

TEST_CASE("control characters never leave a document") {
  const Node document = parse_yaml(R"("k\e": "\e]0;x\a")", "f");
  CHECK(document.children.at(0).key == "k\\x1b");
  CHECK(document.children.at(0).text == "\\x1b]0;x\\x07");
  CHECK(parse_json(R"(["\u001b[2J"])", "f").children.at(0).text == "\\x1b[2J");
}

TEST_CASE("a newer format version asks for a newer program") {
  const auto check = [](const char* text) { check_version(parse_yaml(text, "f").find("version")); };
  CHECK_NOTHROW(check("a: 1"));
  CHECK_NOTHROW(check("version: 1"));
  CHECK(error_of([&] { check("version: 2"); }) == Mentions{"f:1: this file has format version 2"});
}

}  // namespace
}  // namespace meshplan
