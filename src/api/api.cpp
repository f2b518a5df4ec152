#include <fmt/format.h>

#include "api/invocation.hpp"
#include "meshplan/report/render.hpp"

namespace meshplan::api {

Value::Value(double number) : words{fmt::format("{}", number)} {}

Value::Value(std::initializer_list<Value> items) {
  for (const Value& item : items) words.insert(words.end(), item.words.begin(), item.words.end());
}

std::string Answer::printed(bool colour) const {
  if (format == Format::kJson) return json.dump() + '\n';
  if (text) return *text;
  if (format == Format::kCsv) return render_csv(report);
  return format == Format::kMarkdown ? render_markdown(report) : render_terminal(report, colour);
}

std::string Answer::page() const {
  if (draw_page) return draw_page();
  return render_html(text ? Report{{Verbatim{*text}}} : report, "meshplan", "");
}

Answer file_answer(std::string text, Json json) {
  json.set("text", text);
  return {.json = std::move(json), .text = std::move(text)};
}

const std::vector<Command>& commands() {
  static const std::vector<Command> kCommands{search_command(), estimate_command(), serve_command(),
                                              export_command(), diagnose_command(), size_command(),
                                              check_command(),  validate_command(), calibrate_command(),
                                              list_command(),   show_command()};
  return kCommands;
}

Json commands_json() {
  Json list = Json::array();
  for (const Command& command : commands()) {
    Json flags = Json::array();
    for (const Flag& flag : command.flags) {
      flags.push(Json::object({{"key", flag.key},
                               {"value", flag.value},
                               {"help", flag.help},
                               {"choices", flag.choices},
                               {"group", flag.group}}));
    }
    const Operands& operands = command.operands;
    list.push(Json::object(
        {{"name", command.name},
         {"summary", command.summary},
         {"description", command.description},
         {"operands", Json::object({{"key", operands.key}, {"min", operands.min}, {"max", operands.max}})},
         {"flags", flags}}));
  }
  return list;
}

const Command& command_named(std::string_view name, const std::vector<Command>& among) {
  std::vector<std::string> names;
  for (const Command& command : among) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const std::string hint = did_you_mean(name, names);
  throw InputError(fmt::format("unknown command '{}'{}", name, hint.empty() ? "; see `plan --help`" : hint));
}

Answer search(const Settings& settings, const Context& context) {
  return command_named("search")(settings, context);
}

Answer estimate(const Settings& settings, const Context& context) {
  return command_named("estimate")(settings, context);
}

Answer serve(const Settings& settings, const Context& context) {
  return command_named("serve")(settings, context);
}

Answer export_plan(const Settings& settings, const Context& context) {
  return command_named("export")(settings, context);
}

Answer size(const Settings& settings, const Context& context) {
  return command_named("size")(settings, context);
}

Answer calibrate(const Settings& settings, const Context& context) {
  return command_named("calibrate")(settings, context);
}

Answer diagnose(const Settings& settings, const Context& context) {
  return command_named("diagnose")(settings, context);
}

Answer check(const Settings& settings, const Context& context) {
  return command_named("check")(settings, context);
}

Answer validate(const Settings& settings, const Context& context) {
  return command_named("validate")(settings, context);
}

Answer show(const Settings& settings, const Context& context) {
  return command_named("show")(settings, context);
}

Answer list(const Settings& settings, const Context& context) {
  return command_named("list")(settings, context);
}

}  // namespace meshplan::api
