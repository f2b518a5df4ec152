// Whole files, in and out. The library reaches them only through a FileSource: the disk, unless a caller
// passes another.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "meshplan/input/limits.hpp"

namespace meshplan {

// Several threads may call one source at once.
class FileSource {
 public:
  using Type = std::filesystem::file_type;

  virtual ~FileSource() = default;

  // These two throw InputError; `read` does also for more than `limit` bytes.
  [[nodiscard]] virtual std::string read(const std::string& path, std::size_t limit) const = 0;
  virtual void write(const std::string& path, std::string_view bytes) = 0;

  // Hands over a file of any length in pieces.
  virtual void read_blocks(const std::string& path, const std::function<void(std::string_view)>& take) const {
    take(read(path, SIZE_MAX));
  }

  // Links are followed. Type::not_found if there is nothing, and Type::none if `error` kept it from looking.
  [[nodiscard]] virtual Type type(const std::string& path, std::error_code& error) const = 0;
  // The names in a folder, in order, but for hidden ones.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder,
                                                      std::error_code& error) const = 0;
  [[nodiscard]] virtual std::filesystem::path absolute(const std::string& path) const;
  // One spelling for all the paths that lead to a file.
  [[nodiscard]] virtual std::filesystem::path canonical(const std::string& path) const;

  [[nodiscard]] bool has(const std::string& path, Type wanted) const;
  [[nodiscard]] bool is_file(const std::string& path) const { return has(path, Type::regular); }
  [[nodiscard]] bool is_folder(const std::string& path) const { return has(path, Type::directory); }
  [[nodiscard]] bool exists(const std::string& path) const;
};

FileSource& disk_files();

// Files that exist only here. The current folder is "/", and a folder exists if a file is in it.
class MemoryFiles : public FileSource {
 public:
  MemoryFiles() = default;
  explicit MemoryFiles(const std::map<std::string, std::string>& bytes_by_path);

  [[nodiscard]] std::string read(const std::string& path, std::size_t limit) const override;
  void write(const std::string& path, std::string_view bytes) override;
  [[nodiscard]] Type type(const std::string& path, std::error_code& error) const override;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              std::error_code& error) const override;

  [[nodiscard]] std::map<std::string, std::string> contents() const;  // by absolute path

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> contents_;
};

// The source that this thread reads and writes.
FileSource& files();

// Makes `source` this thread's for as long as the object lives. Work for other threads takes it along.
class UsingFiles {
 public:
  explicit UsingFiles(FileSource& source);
  UsingFiles(const UsingFiles&) = delete;
  UsingFiles& operator=(const UsingFiles&) = delete;
  ~UsingFiles();

 private:
  FileSource* outer_;
};

// The file as UTF-8 with "\n" line ends, however it was saved. Throws InputError.
std::string read_text(const std::string& path, std::size_t limit = kMaxFileBytes);

// Throws InputError if `source` has more than `limit` bytes.
void check_size(std::size_t bytes, std::size_t limit, const std::string& source);

// Replaces the file in one step, so that a failure leaves the old one whole. A link and the permissions
// are kept; a pipe or a device is written directly. Throws InputError.
void write_text(const std::string& path, std::string_view text);

// `path` as a file that names it means it: relative to that file's folder.
std::string relative_to(const std::string& naming_file, const std::string& path);

}  // namespace meshplan
