#include "api/invocation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/output_files.hpp"
#include "capacity/check/serving_plan.hpp"
#include "meshplan/capacity/plan_file.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan::api {
namespace {

constexpr int kJsonSchema = 1;
constexpr int kMostThreads = 1024;

// A list is what a flag would take: words of their own, the counts of a split, or choices between commas.
void add_setting(Node& settings, const Flag& flag, const std::vector<std::string>& words) {
  const Location where{flag.spelling()};
  if (words.empty() || std::ranges::count(words, "") > 0) {
    throw InputError(
        where, "needs a value" + (flag.choices.empty() ? "" : ": " + list_in_words(flag.choices, "or")));
  }
  const auto earlier = std::ranges::find(settings.children, flag.key, &Node::key);
  const bool is_first = earlier == settings.children.end();
  if (flag.takes_several()) {
    Node& list =
        is_first
            ? settings.children.emplace_back(Node{.kind = Node::Kind::kList, .key = flag.key, .where = where})
            : *earlier;
    for (const std::string& word : words) list.children.push_back(Node::scalar(flag.key, word, where));
    return;
  }
  const std::string text = fmt::format("{}", fmt::join(words, flag.value == "N/N/N" ? "/" : ","));
  if (!is_first)
    throw InputError(where, fmt::format("given more than once, as '{}' and as '{}'", earlier->text, text));
  settings.children.push_back(Node::scalar(flag.key, text, where));
}

void check_operands(const Command& command, const std::vector<std::string>& operands) {
  const Operands& wanted = command.operands;
  if (std::ssize(operands) < wanted.min) {
    throw InputError(fmt::format("`plan {0}` needs {1}; see `plan {0} --help`", command.name, wanted.name));
  }
  if (std::ssize(operands) > wanted.max) {
    throw InputError(fmt::format("unexpected argument '{}'; see `plan {} --help`",
                                 operands[static_cast<std::size_t>(wanted.max)], command.name));
  }
}

Format format_of(const Invocation& call) {
  const Node* format = call.find("format");
  if (format == nullptr) return call.is_on("json") ? Format::kJson : Format::kTable;
  if (call.is_on("json") && format->as<Format>() != Format::kJson) format->fail("contradicts --json");
  return format->as<Format>();
}

Invocation invocation_of(const Command& command, const Settings& settings, const Context& context) {
  Invocation call{.context = &context,
                  .settings = {.kind = Node::Kind::kMap},
                  .catalog = Catalog(context.descriptor_folders)};
  const std::vector<Flag> flags = command.all_flags();
  for (const auto& [key, value] : settings) {
    const auto flag = std::ranges::find(flags, folded_key(key), &Flag::key);
    if (key == command.operands.key) {
      call.operands.insert(call.operands.end(), value.words.begin(), value.words.end());
    } else if (flag != flags.end()) {
      add_setting(call.settings, *flag, value.words);
    } else {
      refuse_flag(command, Flag{key}.spelling());
    }
  }
  check_operands(command, call.operands);
  call.format = format_of(call);
  if (const auto path = call.text("plan")) {
    const PlanFile plan = read_plan(*path);
    if (serve::is_serving_plan(plan.settings) && command.name != "check" &&
        std::ranges::count(flags, "engine", &Flag::key) == 0)
      throw InputError({*path},
                       "is a plan for serving, which `plan serve`, `plan export` and `plan check` take");
    call.settings = under_flags(plan, call.settings, call.catalog);
  }
  return call;
}

}  // namespace

Answer Command::operator()(const Settings& settings, const Context& context) const {
  GuardedFiles guarded(context.files != nullptr ? *context.files : disk_files());
  const UsingFiles scope(guarded);
  const Invocation call = invocation_of(*this, settings, context);
  guarded.check_outputs(call);
  Answer answer = run(call);
  answer.json = Json::object({{"schema", kJsonSchema}}).merge(answer.json);
  answer.format = call.format;
  if (answer.draw_page && call.text("html")) write_text(*call.text("html"), answer.draw_page());
  return answer;
}

bool Invocation::is_on(std::string_view key) const {
  const Node* value = find(key);
  return value != nullptr && value->as_bool();
}

std::optional<std::string> Invocation::text(std::string_view key) const {
  const Node* value = find(key);
  return value != nullptr ? std::optional(value->as_text()) : std::nullopt;
}

int Invocation::threads() const {
  const Node* value = find("threads");
  return value != nullptr ? value->as_int(1, kMostThreads) : context->threads;
}

void Invocation::log(Level level, std::string_view message) const {
  if (context->log && (level != Level::kDebug || is_on("verbose"))) context->log(level, message);
}

std::function<void(double)> Invocation::progress(std::string task, std::size_t part, std::size_t parts,
                                                 std::string detail) const {
  return [caller = context, task = std::move(task), part, parts, detail = std::move(detail)](double share) {
    if (caller->cancelled && caller->cancelled()) throw Cancelled();
    if (caller->progress)
      caller->progress(task, (static_cast<double>(part) + share) / static_cast<double>(parts), detail);
  };
}

}  // namespace meshplan::api
