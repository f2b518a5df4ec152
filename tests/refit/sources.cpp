#include "sources.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "meshplan/input/files.hpp"

namespace meshplan {
namespace {

bool nearly_same(const std::string& old_text, const std::string& new_text) {
  const char* a = old_text.c_str();
  const char* b = new_text.c_str();
  while (*a != 0 && *b != 0) {
    if (std::isdigit(*a) == 0 || std::isdigit(*b) == 0) {
      if (*a++ != *b++) return false;
      continue;
    }
    char* end = nullptr;
    const double x = std::strtod(a, &end);
    a = end;
    const double y = std::strtod(b, &end);
    b = end;
    if (std::abs(x - y) > (*b == '%' ? 0.15 : 0) + 0.015 * y) return false;
  }
  return *a == *b;
}

}  // namespace

std::string& SourceFiles::text_of(const std::string& path) {
  if (!texts_.contains(path)) texts_[path] = read_text(MESHPLAN_SOURCE_DIR "/" + path);
  return texts_[path];
}

void SourceFiles::set_value(const std::string& path, const std::string& key, const std::string& text) {
  std::string& file = text_of(path);
  const std::size_t runtime = file.find("\nruntime:");  // a stack may repeat a key in the sections before it
  std::size_t start = runtime != std::string::npos
                          ? file.find("\n  " + key + ": ", runtime)
                          : std::min(file.find("\n" + key + ": "), file.find("\n  " + key + ": "));
  if (start == std::string::npos) throw InputError({path}, "has no " + key);
  start = file.find(": ", start) + 2;
  const std::size_t end = file.find_last_not_of(' ', file.find_first_of("#\n", start) - 1) + 1;
  const std::string before = file.substr(start, end - start);
  if (nearly_same(before, text)) return;
  changes_.push_back(fmt::format("{}: {} {} -> {}", path, key, before, text));
  file.replace(start, end - start, text);
}

void SourceFiles::set_section(const std::string& path, const std::string& start, const std::string& end,
                              const std::string& text) {
  std::string& file = text_of(path);
  const std::size_t first = std::min(file.find(start), file.size());
  const std::size_t last = end.empty() ? file.size() : std::min(file.find(end, first), file.size());
  if (nearly_same(file.substr(first, last - first), text)) return;
  changes_.push_back(fmt::format("{}: the part from '{}'", path, start));
  file.replace(first, last - first, (first == file.size() ? "\n" : "") + text);
}

void SourceFiles::save() const {
  for (const auto& [path, text] : texts_) {
    if (text != read_text(MESHPLAN_SOURCE_DIR "/" + path))
      std::ofstream(MESHPLAN_SOURCE_DIR "/" + path) << text;
  }
}

}  // namespace meshplan
