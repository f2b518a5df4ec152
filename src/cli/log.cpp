#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "meshplan/report/text.hpp"
#include "output.hpp"

namespace meshplan::api::cli {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    const auto colour = wants_colour(STDERR_FILENO) ? spdlog::color_mode::always : spdlog::color_mode::never;
    spdlog::logger made("plan", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>(colour));
    made.set_pattern("%n: %^%l%$: %v");
    made.set_level(spdlog::level::debug);
    return made;
  }();
  return instance;
}

}  // namespace

void log_message(Level level, std::string_view message) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  const std::string text = displayable(message);
  logger().log(kLevels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(text));
}

}  // namespace meshplan::api::cli
