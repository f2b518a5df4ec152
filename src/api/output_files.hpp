// Keeps a command from writing over what it reads, however the file was reached.
#pragma once

#include <mutex>
#include <set>

#include "api/invocation.hpp"

namespace meshplan::api {

// Notes every file that is read through it, and refuses to write one.
class GuardedFiles : public FileSource {
 public:
  explicit GuardedFiles(FileSource& inner) : inner_(inner) {}

  // Refuses, before any work, an output that is named twice, is named as an input too, or holds another kind
  // of file.
  void check_outputs(const Invocation& call);

  [[nodiscard]] std::string read(const std::string& path, std::size_t limit) const override {
    note_read(path);
    return inner_.read(path, limit);
  }
  void read_blocks(const std::string& path,
                   const std::function<void(std::string_view)>& take) const override {
    note_read(path);
    inner_.read_blocks(path, take);
  }
  void write(const std::string& path, std::string_view bytes) override;

  [[nodiscard]] Type type(const std::string& path, std::error_code& error) const override {
    return inner_.type(path, error);
  }
  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              std::error_code& error) const override {
    return inner_.list(folder, error);
  }
  [[nodiscard]] std::filesystem::path absolute(const std::string& path) const override {
    return inner_.absolute(path);
  }
  [[nodiscard]] std::filesystem::path canonical(const std::string& path) const override {
    return inner_.canonical(path);
  }

 private:
  // Refuses at once a file that is to be written, so that no work and no other output come first.
  void note_read(const std::string& path) const;

  FileSource& inner_;
  std::vector<Node> outputs_;
  std::string updated_plan_;  // saved over the file that it was read from
  mutable std::mutex mutex_;
  mutable std::set<std::filesystem::path> read_;
};

}  // namespace meshplan::api
