#include "api/output_files.hpp"

#include <fmt/format.h>

#include "meshplan/input/text.hpp"

namespace meshplan::api {
namespace {

struct OutputKind {
  std::string_view key;
  std::string_view endings;  // of those that inputs have, the ones that it may have too
  std::string_view mark;     // that such a file then holds
};

constexpr auto kOutputKinds = std::to_array<OutputKind>({{"save", " .yaml .yml .json ", "model"},
                                                         {"out", " .yaml .yml .sh .sbatch .txt ", ""},
                                                         {"html", "", ""},
                                                         {"trace", " .json ", "traceEvents"},
                                                         {"junit", " .xml ", "<testsuite"},
                                                         {"plot", "", ""}});

[[noreturn]] void refuse_loss(const Node& output) {
  output.fail(in_quotes(output.text) + " is also an input, and would be lost");
}

// `--plot a.csv b.csv`, with the plot's name forgotten, would take the first table for it.
void refuse_other_kind(const Node& output, const OutputKind& kind, bool writes_table,
                       const FileSource& source) {
  constexpr std::string_view kInputEndings =
      " .csv .tsv .yaml .yml .json .toml .xml .log .txt .out .sh .sbatch .py .lock ";
  const std::string ending = " " + lower_case(std::filesystem::path(output.text).extension().string()) + " ";
  if (!source.is_file(output.text) || kInputEndings.find(ending) == std::string_view::npos) return;
  std::string start;
  source.read_blocks(output.text, [&](std::string_view block) {
    start += block.substr(0, start.size() < kMaxYamlBytes ? block.size() : 0);
  });
  const bool is_own =
      kind.endings.find(ending) != std::string_view::npos || (writes_table && ending == " .csv ");
  if (start.empty() || (is_own && start.find(kind.mark) != std::string::npos)) return;
  const bool is_yaml = ending.starts_with(" .y");
  output.fail(fmt::format("{} looks like {}, and would be lost; name another file, or remove it first",
                          in_quotes(output.text), is_yaml && kind.key != "save" ? "a plan" : "an input"));
}

}  // namespace

bool is_same_file(const std::string& output, const std::string& other) {
  const FileSource& source = files();
  if (!source.exists(output))
    return source.absolute(output).lexically_normal() == source.absolute(other).lexically_normal();
  return source.is_file(output) && source.canonical(output) == source.canonical(other);
}

void GuardedFiles::check_outputs(const Invocation& call) {
  if (const auto plan = call.text("plan");
      plan && call.text("save") && is_same_file(*call.text("save"), *plan))
    updated_plan_ = *plan;
  std::vector<std::string> named = call.operands;
  for (const char* key : {"model", "cluster", "stack", "engine", "calibration", "log", "from"}) {
    const Node* value = call.find(key);
    if (value == nullptr || value->kind == Node::Kind::kNull || value->kind == Node::Kind::kMap) continue;
    for (const Node& item : value->as_list()) named.push_back(relative_to(item.where.source, item.text));
  }
  for (const OutputKind& kind : kOutputKinds) {
    const Node* output = call.find(kind.key);
    if (output == nullptr) continue;
    const auto is_it = [&](const std::string& path) { return is_same_file(output->as_text(), path); };
    if (std::ranges::any_of(outputs_, is_it, &Node::text))
      output->fail(in_quotes(output->text) + " is named for two outputs");
    if (std::ranges::any_of(named, is_it)) refuse_loss(*output);
    refuse_other_kind(*output, kind, call.is_on("shapes_only"), inner_);
    if (!is_it(updated_plan_) && is_file(output->text) && read_.contains(canonical(output->text)))
      refuse_loss(*output);
    outputs_.push_back(*output);
  }
}

void GuardedFiles::note_read(const std::string& path) const {
  if (!is_file(path) || (!updated_plan_.empty() && canonical(path) == canonical(updated_plan_))) return;
  for (const Node& output : outputs_) {
    if (is_file(output.text) && canonical(output.text) == canonical(path)) refuse_loss(output);
  }
  const std::scoped_lock lock(mutex_);
  read_.insert(canonical(path));
}

// A lock is read in order to be brought up to date.
void GuardedFiles::write(const std::string& path, std::string_view bytes) {
  {
    const std::scoped_lock lock(mutex_);
    const bool is_updated =
        path.ends_with(".lock") || (!updated_plan_.empty() && canonical(path) == canonical(updated_plan_));
    if (!is_updated && read_.contains(canonical(path)))
      throw InputError({path}, "is also an input, and would be lost");
  }
  inner_.write(path, bytes);
}

}  // namespace meshplan::api
