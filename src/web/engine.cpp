// The commands of `api` for JavaScript. page/engine.js is the other side.
#include <emscripten/bind.h>

#include "meshplan/api/commands.hpp"
#include "meshplan/report/render.hpp"

namespace meshplan::api {
namespace {

using emscripten::val;

// Of a list of [name, text or bytes].
std::map<std::string, std::string> map_of(const val& pairs) {
  std::map<std::string, std::string> map;
  for (const val& pair : emscripten::vecFromJSArray<val>(pairs)) {
    map[pair[0].as<std::string>()] = pair[1].as<std::string>();
  }
  return map;
}

// Gives {json, page, warnings} or {error}, as JSON text.
std::string run(const std::string& name, const val& given, const val& dropped) {
  Settings settings;
  for (const auto& [key, text] : map_of(given)) settings.push_back({key, text});
  MemoryFiles memory(map_of(dropped));
  std::vector<std::string> warnings;
  const auto log = [&](Level level, std::string_view message) {
    if (level >= Level::kWarning) warnings.emplace_back(message);
  };
  try {
    const Answer answer = command_named(name)(settings, {.files = &memory, .threads = 1, .log = log});
    return Json::object({{"json", answer.json}, {"page", answer.page()}, {"warnings", warnings}}).dump(-1);
  } catch (const InputError& error) {
    return Json::object({{"error", error.what()}}).dump(-1);
  } catch (const std::exception& error) {
    return Json::object({{"error", std::string("this input met a bug in meshplan: ") + error.what()}})
        .dump(-1);
  }
}

std::string describe() {
  return Json::object({{"version", MESHPLAN_VERSION}, {"commands", commands_json()}}).dump(-1);
}

}  // namespace

EMSCRIPTEN_BINDINGS(meshplan) {
  emscripten::function("run", run);
  emscripten::function("describe", describe);
}

}  // namespace meshplan::api
