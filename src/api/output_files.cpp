// Keeps a command from writing over what it reads.
#include "api/invocation.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan::api {
namespace {

std::vector<std::string> input_files(const Invocation& call) {
  std::vector<std::string> paths = call.operands;
  for (const char* key : {"model", "cluster", "stack", "calibration", "log", "from"}) {
    const Node* value = call.find(key);
    if (value == nullptr || value->kind == Node::Kind::kNull || value->kind == Node::Kind::kMap) continue;
    for (const Node& item : value->kind == Node::Kind::kList ? value->children : std::vector{*value})
      paths.push_back(relative_to(item.where.source, item.text));
  }
  return paths;
}

}  // namespace

bool is_same_file(const std::string& output, const std::string& other) {
  const FileSource& source = files();
  if (!source.exists(output))
    return source.absolute(output).lexically_normal() == source.absolute(other).lexically_normal();
  return source.is_file(output) && source.canonical(output) == source.canonical(other);
}

void check_output_files(const Invocation& call) {
  std::vector<std::string> taken = input_files(call);
  const std::size_t inputs = taken.size();
  for (const std::string key : {"save", "out", "html", "trace", "junit", "plot"}) {
    const Node* output = call.find(key);
    if (output == nullptr) continue;
    const std::string& path = output->as_text();
    for (std::size_t i = 0; i < taken.size(); ++i) {
      if (!is_same_file(path, taken[i])) continue;
      output->fail(in_quotes(path) +
                   (i < inputs ? " is also an input, and would be lost" : " is named for two outputs"));
    }
    // `--junit plans/*.yaml`, with the report's name forgotten, would take the first plan for it.
    const bool is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
    const bool is_the_plan = is_same_file(path, call.text("plan").value_or(""));
    if (key != "save" && (is_the_plan || (key == "junit" && is_yaml)))
      output->fail(in_quotes(path) + " looks like a plan, and would be lost");
    taken.push_back(path);
  }
}

}  // namespace meshplan::api
