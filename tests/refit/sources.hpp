// The files that a refit writes, or holds to its result.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace meshplan {

class SourceFiles {
 public:
  // Paths are relative to the source tree. Each keeps what is there if only its numbers differ, and by too
  // little to matter: compilers round differently, and a fit stops a little short of its optimum.
  void set_value(const std::string& path, const std::string& key, const std::string& text);
  void set_section(const std::string& path, const std::string& start, const std::string& end,
                   const std::string& text);

  [[nodiscard]] const std::vector<std::string>& changes() const { return changes_; }
  void save() const;

 private:
  std::string& text_of(const std::string& path);

  std::map<std::string, std::string> texts_;
  std::vector<std::string> changes_;
};

}  // namespace meshplan
