#include "meshplan/input/files.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "meshplan/core/error.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

thread_local FileSource* source_in_use = nullptr;

}  // namespace

std::filesystem::path FileSource::absolute(const std::string& path) const {
  return std::filesystem::path("/") / path;
}
std::filesystem::path FileSource::canonical(const std::string& path) const {
  return absolute(path).lexically_normal();
}

bool FileSource::has(const std::string& path, Type wanted) const {
  std::error_code ignored;
  return type(path, ignored) == wanted;
}

bool FileSource::exists(const std::string& path) const {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::file_status(type(path, ignored)));
}

MemoryFiles::MemoryFiles(const std::map<std::string, std::string>& bytes_by_path) {
  for (const auto& [path, bytes] : bytes_by_path)
    contents_[(std::filesystem::path("/") / path).lexically_normal()] = bytes;
}

std::string MemoryFiles::read(const std::string& path, std::size_t limit) const {
  if (is_folder(path)) throw InputError({path}, "cannot read: is a directory");
  const std::scoped_lock lock(mutex_);
  const auto found = contents_.find(canonical(path));
  if (found == contents_.end()) throw InputError({path}, "cannot read: no such file or directory");
  check_size(found->second.size(), limit, path);
  return found->second;
}

void MemoryFiles::write(const std::string& path, std::string_view bytes) {
  if (is_folder(path)) throw InputError({path}, "cannot write: is a directory");
  const std::scoped_lock lock(mutex_);
  contents_[canonical(path)] = bytes;
}

FileSource::Type MemoryFiles::type(const std::string& path, std::error_code& /*error*/) const {
  if (path.empty()) return Type::not_found;
  const std::scoped_lock lock(mutex_);
  if (contents_.contains(canonical(path))) return Type::regular;
  const std::string folder = canonical(path) / "";
  const auto inside = contents_.lower_bound(folder);
  const bool holds_one = inside != contents_.end() && inside->first.starts_with(folder);
  return holds_one || folder == "/" ? Type::directory : Type::not_found;
}

std::vector<std::string> MemoryFiles::list(const std::string& folder, std::error_code& /*error*/) const {
  const std::string prefix = canonical(folder) / "";
  const std::scoped_lock lock(mutex_);
  std::set<std::string> names;
  for (auto file = contents_.lower_bound(prefix); file != contents_.end() && file->first.starts_with(prefix);
       ++file) {
    const std::string_view rest = std::string_view(file->first).substr(prefix.size());
    if (!rest.starts_with('.')) names.emplace(rest.substr(0, rest.find('/')));
  }
  return {names.begin(), names.end()};
}

std::map<std::string, std::string> MemoryFiles::contents() const {
  const std::scoped_lock lock(mutex_);
  return contents_;
}

FileSource& files() { return source_in_use != nullptr ? *source_in_use : disk_files(); }
UsingFiles::UsingFiles(FileSource& source) : outer_(std::exchange(source_in_use, &source)) {}
UsingFiles::~UsingFiles() { source_in_use = outer_; }

void check_size(std::size_t bytes, std::size_t limit, const std::string& source) {
  if (bytes <= limit) return;
  throw InputError({source},
                   "is larger than the limit of " + format_bytes(Bytes(static_cast<double>(limit))));
}

std::string read_text(const std::string& path, std::size_t limit) {
  if (path.empty()) throw InputError("cannot read a file with an empty name");
  std::string text = decode_text(files().read(path, limit), path);
  // Readers keep something for every line, so lines cost memory however short they are.
  constexpr std::ptrdiff_t kMaxLines = 4 * kMaxValues;
  if (std::count(text.begin(), text.end(), '\n') > kMaxLines) {
    throw InputError({path}, "has more than the limit of " + format_integer(kMaxLines) + " lines");
  }
  return text;
}

void write_text(const std::string& path, std::string_view text) {
  if (path.empty()) throw InputError("cannot write a file with an empty name");
  files().write(path, text);
}

std::string relative_to(const std::string& naming_file, const std::string& path) {
  // A pipe has no folder of its own, so its paths start from the current one.
  const std::filesystem::path folder = std::filesystem::path(naming_file).parent_path();
  if (folder.empty() || folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd") return path;
  const std::filesystem::path joined = folder / path;
  const std::filesystem::path tidy = joined.lexically_normal();
  // "link/.." is not the folder that holds the link.
  const bool same =
      tidy == joined || !files().exists(joined) || files().canonical(joined) == files().canonical(tidy);
  return (same ? tidy : joined).string();
}

}  // namespace meshplan
