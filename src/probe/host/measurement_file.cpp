#include "probe/host/measurement_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "probe/host/error.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

namespace fs = std::filesystem;

std::string microseconds(double seconds) { return fixed(seconds * 1e6, 2); }

std::string gemm_cells(const GemmShape& shape) {
  return concat(name_of(shape.dtype), ',', name_of(shape.form), ',', shape.m, ',', shape.n, ',', shape.k);
}

// Lower-case letters and digits, with single hyphens between words.
std::string slug(std::string_view text) {
  std::string words;
  for (const char letter : lower_case(text)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      words += letter;
    } else if (!words.empty() && words.back() != '-') {
      words += '-';
    }
  }
  if (words.ends_with('-')) words.pop_back();
  return words;
}

[[noreturn]] void cannot_write(const std::string& path, std::string_view why) {
  throw ProbeError(ProbeExit::kBadInput, concat("cannot write ", path, ": ", why));
}

}  // namespace

MeasurementFile::MeasurementFile(std::string gpu) : gpu_(std::move(gpu)) {
  note("format", "plan-probe 1");
  note("gpu", gpu_);
}

void MeasurementFile::note(const std::string& key, const std::string& value) {
  if (!value.empty()) notes_ += concat("# ", key, ": ", value, '\n');
}

void MeasurementFile::add_gemm(const GemmShape& shape, std::string_view library, double seconds) {
  add_row("dtype,form,m,n,k,time_us,library,groups,spread",
          concat(gemm_cells(shape), ',', microseconds(seconds), ',', library, ',', shape.groups, ',',
                 shape.spread));
}

void MeasurementFile::add_attention(const AttentionShape& shape, double forward_seconds,
                                    double backward_seconds) {
  const std::array sizes{shape.batch, shape.seq_len, shape.heads, shape.kv_heads, shape.qk_dim, shape.v_dim};
  add_row("kernel,batch,seq_len,heads,kv_heads,qk_dim,v_dim,forward_us,backward_us",
          concat("cudnn,", join(sizes, ","), ',', microseconds(forward_seconds), ',',
                 microseconds(backward_seconds)));
}

void MeasurementFile::add_stream(std::string_view kernel, std::int64_t bytes_moved, double seconds) {
  add_row("kernel,bytes_moved,time_us", concat(kernel, ',', bytes_moved, ',', microseconds(seconds)));
}

void MeasurementFile::add_launch(std::string_view launch, double seconds) {
  add_row("launch,time_us", concat(launch, ',', microseconds(seconds)));
}

void MeasurementFile::add_chain(const GemmShape& shape, int slices, bool pdl, double seconds) {
  add_row("dtype,form,m,n,k,slices,pdl,time_us",
          concat(gemm_cells(shape), ',', slices, pdl ? ",true," : ",false,", microseconds(seconds)));
}

void MeasurementFile::add_row(std::string_view header, const std::string& cells) {
  auto table = std::find_if(tables_.begin(), tables_.end(), [&](const auto& t) { return t.first == header; });
  if (table == tables_.end()) table = tables_.emplace(table, header, "");
  table->second += concat(gpu_, ',', cells, '\n');
}

std::string MeasurementFile::text() const {
  std::string text = notes_;
  for (const auto& [header, rows] : tables_) text += concat("\ngpu,", header, '\n', rows);
  return text;
}

std::string gpu_name(std::string_view card) {
  // The first entry whose words begin the card's name wins. Other cards keep their own words.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 22> kNames = {{
      {"h100-pcie", "h100-pcie"},
      {"h100-nvl", "h100-nvl"},
      {"h100", "h100-sxm"},
      {"h200-nvl", "h200-nvl"},
      {"h200", "h200-sxm"},
      {"gh200", "gh200"},
      {"b200", "b200"},
      {"b300", "b300"},
      {"gb200", "gb200"},
      {"gb300", "gb300"},
      {"a100-sxm4-80gb", "a100-sxm-80gb"},
      {"a100-sxm4-40gb", "a100-sxm-40gb"},
      {"a100-80gb-pcie", "a100-pcie-80gb"},
      {"a800-80gb-pcie", "a100-pcie-80gb"},
      {"a800-sxm4-80gb", "a800-sxm"},
      {"h800-pcie", "h800-pcie"},
      {"geforce-rtx-3090", "rtx-3090"},
      {"geforce-rtx-4090", "rtx-4090"},
      {"geforce-rtx-5090", "rtx-5090"},
      {"rtx-pro-6000", "rtx-pro-6000"},
      {"v100-sxm2", "v100-sxm"},
      {"v100-sxm3", "v100-sxm"},
  }};
  std::string name = slug(card);
  for (const std::string_view maker : {"nvidia-", "tesla-"}) {
    if (name.starts_with(maker)) name.erase(0, maker.size());
  }
  if (name.find("-mig-") != std::string::npos) return name;  // A slice must not pass for the whole card.
  for (const auto& [words, known] : kNames) {
    if (concat(name, '-').starts_with(concat(words, '-'))) return std::string(known);
  }
  return name;
}

std::string output_path(const std::string& out, std::string_view host, std::string_view uuid,
                        bool several_tasks) {
  const std::string own_name = concat(slug(host), '-', uuid.substr(uuid.find('-') + 1, 8));
  fs::path path(out);
  std::error_code ignored;
  if (out.ends_with('/') || fs::is_directory(path, ignored)) return path / (own_name + ".csv");
  if (!several_tasks) return out;
  return path.replace_filename(concat(path.stem().string(), '-', own_name, path.extension().string()));
}

void check_writable(const std::string& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) cannot_write(path, error.message());
  if (access(folder.c_str(), W_OK) != 0) cannot_write(path, std::strerror(errno));
  // Renaming over a device or a pipe would replace it.
  if (fs::exists(path, error) && !fs::is_regular_file(path, error))
    cannot_write(path, "it is not a regular file");
}

void write_atomically(const std::string& path, std::string_view text) {
  const std::string draft = concat(path, '.', getpid(), ".part");
  std::FILE* file = std::fopen(draft.c_str(), "w");
  if (file == nullptr) cannot_write(path, std::strerror(errno));
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                       std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  if (std::fclose(file) == 0 && written && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string why = std::strerror(errno);
  std::remove(draft.c_str());
  cannot_write(path, why);
}

}  // namespace meshplan
