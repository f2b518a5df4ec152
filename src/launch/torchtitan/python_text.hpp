// Just enough of Python's syntax to read a function that fills in a config. Nothing is run.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/core/error.hpp"

namespace meshplan {

// One logical line, without comments, with its continuation lines joined and every string in double quotes.
struct PythonStatement {
  std::string text;
  int indent = 0;
  int line = 0;
};

// Throws InputError for a bracket or a string that is never closed.
std::vector<PythonStatement> python_statements(std::string_view source, const Location& start);

// The parts between those separators that are outside brackets and strings.
std::vector<std::string_view> python_split(std::string_view text, char separator);

// "name = value", "name: type = value" or a keyword argument. Anything else is all value.
struct PythonBinding {
  std::string_view name;
  std::string_view value;
};
PythonBinding python_binding(std::string_view text);

// "a.b(x, y)", and as well "a.b[0](x, y).c()", whose callee is "a.b[0]".
struct PythonCall {
  std::string_view callee;
  std::vector<std::string_view> arguments;
};
std::optional<PythonCall> python_call(std::string_view text);

}  // namespace meshplan
