// Holds the reader of scripts to bash itself: it finds the same value, or admits that it could not.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <sstream>

#include "launch/shell/script.hpp"
#include "meshplan/input/files.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

class RandomScripts {
 public:
  std::string next() {
    std::string script =
        "A=2 B=3 C=5\nLIST=(4 6 8)\nf() { local A=$1; B=$((A + B)); }\ng() { C=$(($1 * 2)); return 1; }\n";
    for (int line = 0; line < 3; ++line) script += statement(2) + "\n";
    return script + "N=$(((A + 3 * B + 7 * C) % 997 + 1000))\n";
  }

 private:
  std::string one_of(std::initializer_list<std::string> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  std::string name() { return one_of({"A", "B", "C"}); }
  std::string number() { return std::to_string(1 + random_() % 9); }

  std::string value() {
    const std::string other = name();
    return one_of({number(), "$" + other, "\"${" + other + "}\"", "${UNSET:-" + number() + "}",
                   "${#" + other + "}", "${LIST[1]}", "${#LIST[@]}",
                   "$((" + other + " * " + number() + " % 11))", "$(expr $" + other + " + " + number() + ")",
                   "$(echo $" + other + ")", "${" + other + ":+" + number() + "}", "${" + other + ":0:1}",
                   "$((" + other + " > 4 ? 1 : 2))", "${" + other + "/2/7}", "$(printf %d $" + other + ")"});
  }

  std::string condition() {
    const std::string left = name();
    return one_of({"[ $" + left + " -gt " + number() + " ]", "[[ $" + left + " == " + number() + "* ]]",
                   "((" + left + " % 2))", "[ -z \"$UNSET\" ]", "! [ $" + left + " = 2 ]", "g " + number(),
                   "[[ $" + left + " =~ ^[1-4]$ ]]"});
  }

  std::string statement(int depth) {
    const std::string target = name();
    const std::string set = target + "=" + value();
    if (depth == 0 || random_() % 2 == 0) {
      return one_of({set, "export " + set, "((" + target + " += " + number() + "))", "let " + target + "++",
                     "f " + number(), "(" + set + ")", set + " true", "read " + target + " <<< " + number(),
                     "echo 9 | read " + target, "eval '" + set + "'", "LIST+=(" + number() + ")",
                     "declare " + set, "printf -v " + target + " %d " + number()});
    }
    const std::string test = condition();
    const std::string first = statement(depth - 1);
    const std::string second = statement(depth - 1);
    return one_of({fmt::format("if {}; then {}; else {}; fi", test, first, second),
                   fmt::format("{} && {{ {}; }} || {{ {}; }}", test, first, second),
                   fmt::format("for i in 1 2; do {}; done", first),
                   fmt::format("for ((j{0} = 0; j{0} < 2; j{0}++)); do {1}; done", depth, first),
                   fmt::format("case ${} in 2|3) {} ;; *) {} ;; esac", target, first, second),
                   fmt::format("{{ {}; }} | cat", first)});
  }

  std::mt19937 random_{17};
};

TEST_CASE("a generated script gives the value that bash gives, or an admission") {
  constexpr int kScripts = 1000;
  const testing::ScratchDir folder;
  RandomScripts scripts;
  std::vector<std::string> texts;
  std::string all;
  for (int i = 0; i < kScripts; ++i) all += "(\n" + texts.emplace_back(scripts.next()) + "echo $N\n)\n";
  folder.write("all.sh", all);
  REQUIRE(std::system(fmt::format("cd {} && bash all.sh > values 2> /dev/null", folder.path()).c_str()) == 0);
  std::istringstream values(read_text(folder.path("values")));

  int exact = 0;
  for (const std::string& text : texts) {
    int by_bash = 0;
    REQUIRE(static_cast<bool>(values >> by_bash));
    const ShellScript script = follow_script(text + "train --batch $N", "run.sh", {});
    const std::string& value = script.commands.back().words.back();
    if (!script.guesses.empty() || has_unknown(value)) continue;
    CAPTURE(text);
    CHECK(value == std::to_string(by_bash));
    ++exact;
  }
  CHECK(exact > kScripts / 5);  // admitting everything would be no use
}

}  // namespace
}  // namespace meshplan
