// meshplan._core: runs a command of `api` by name. The package around it gives each command a function.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "meshplan/api/commands.hpp"
#include "meshplan/report/render.hpp"

namespace nb = nanobind;

namespace meshplan::api {
namespace {

using Words = std::vector<std::string>;
using Messages = std::vector<std::pair<int, std::string>>;

// The work has a thread of its own, because only the caller's can run Python's signal handlers.
std::pair<Answer, Messages> run(const std::string& name,
                                const std::vector<std::pair<std::string, Words>>& given,
                                const Words& descriptor_folders) {
  Settings settings;
  for (const auto& [key, words] : given) settings.push_back({key, words});

  std::mutex mutex;
  Messages messages;
  std::atomic<bool> interrupted = false;
  const Context context{.descriptor_folders = descriptor_folders,
                        .log =
                            [&](Level level, std::string_view message) {
                              const std::scoped_lock lock(mutex);
                              messages.emplace_back(static_cast<int>(level), message);
                            },
                        .cancelled = [&] { return interrupted.load(); }};
  std::future<Answer> work =
      std::async(std::launch::async, [&] { return command_named(name)(settings, context); });

  const auto has_ended = [&] {
    const nb::gil_scoped_release released;
    return work.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
  };
  while (!has_ended()) interrupted = interrupted || PyErr_CheckSignals() != 0;
  if (interrupted) throw nb::python_error();
  Answer answer = work.get();
  return {std::move(answer), std::move(messages)};
}

void define(nb::module_& module) {
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<MachineError> machine_error(module, "MachineError", PyExc_RuntimeError);
  input_error.attr("__module__") = "meshplan";
  machine_error.attr("__module__") = "meshplan";
  nb::set_leak_warnings(false);  // a notebook's history keeps results alive past the module

  nb::class_<Answer>(module, "Answer")
      .def("exit_code", [](const Answer& answer) { return static_cast<int>(answer.outcome); })
      .def("json", [](const Answer& answer) { return answer.json.dump(-1); })
      .def("text", [](const Answer& answer) { return answer.printed(); })
      .def("markdown",
           [](const Answer& answer) { return answer.text.value_or(render_markdown(answer.report)); })
      .def("table",
           [](const Answer& answer) {
             return answer.report.data ? std::optional(render_csv(answer.report)) : std::nullopt;
           })
      .def("page", &Answer::page, nb::call_guard<nb::gil_scoped_release>());

  module.attr("version") = MESHPLAN_VERSION;
  module.def("commands", [] { return commands_json().dump(-1); });
  module.def("run", run);
}

}  // namespace
}  // namespace meshplan::api

NB_MODULE(_core, module) { meshplan::api::define(module); }
