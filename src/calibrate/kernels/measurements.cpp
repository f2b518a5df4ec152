#include "meshplan/calibrate/measurements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "meshplan/calibrate/nccl_log.hpp"
#include "meshplan/calibrate/runs.hpp"
#include "meshplan/calibrate/topology.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

std::vector<std::string> files_under(const std::string& path) {
  if (!files().is_folder(path)) return {path};

  const std::set<std::string> wanted{".csv", ".log", ".out", ".tsv", ".txt"};
  std::vector<std::string> found;
  std::error_code ignored;
  for (const std::string& name : files().list(path, ignored)) {
    const std::filesystem::path file = std::filesystem::path(path) / name;
    if (!files().is_folder(file) && wanted.contains(lower_case(file.extension().string())))
      found.push_back(file);
  }
  if (found.empty())
    throw InputError({path}, fmt::format("the folder has no file ending in {}", fmt::join(wanted, ", ")));
  return found;
}

TableFile parse_measurement_tables(const std::string& text, const std::string& path) {
  std::vector<std::string> columns = kernel_columns();
  columns.insert(columns.end(), collective_columns().begin(), collective_columns().end());
  columns.insert(columns.end(), run_columns().begin(), run_columns().end());
  try {
    return parse_tables(text, path, columns);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("has no table") == std::string_view::npos) throw;
    throw InputError({path},
                     "this is not a table of kernels, collectives or runs, nor the output of nccl-tests or "
                     "`nvidia-smi topo -m`, nor an NCCL_TOPO_FILE");
  }
}

void check_probe_format(const Node& metadata) {
  const Node* format = metadata.find("format");
  if (format != nullptr && format->text.starts_with("plan-probe") && format->text != "plan-probe 1") {
    format->fail(
        fmt::format("{} is newer than this plan, which reads plan-probe 1", in_quotes(format->text)));
  }
}

// A file may hold rows of several GPUs; `first` is where its own cards begin.
CardTimings& card_for(std::vector<CardTimings>& cards, std::size_t first, const Node* gpu,
                      const TableFile& file) {
  for (std::size_t i = first; i < cards.size(); ++i) {
    const std::optional<Node>& name = cards[i].gpu;
    if (gpu == nullptr ? !name : name && folded_name(name->text) == folded_name(gpu->text)) return cards[i];
  }
  cards.push_back(
      {file.metadata.where.source, gpu == nullptr ? std::nullopt : std::optional(*gpu), file.metadata});
  return cards.back();
}

void add_tables(const TableFile& file, Measurements& all) {
  check_probe_format(file.metadata);
  const std::size_t first_card = all.cards.size();
  std::size_t rows = 0;
  for (const Table& table : file.tables) {
    rows += table.rows.size();
    if (is_run_table(table)) {
      foreign_columns(table, run_columns());
      all.runs.insert(all.runs.end(), table.rows.begin(), table.rows.end());
    } else if (const std::optional<KernelTable> kind = kernel_table_of(table)) {
      foreign_columns(table, kernel_columns());
      for (const Node& row : table.rows) {
        const Node* gpu = row.find("gpu") != nullptr ? row.find("gpu") : file.metadata.find("gpu");
        std::vector<KernelTiming>& timings = card_for(all.cards, first_card, gpu, file).timings;
        for (KernelTiming& timing : read_timings(*kind, row, file.metadata))
          timings.push_back(std::move(timing));
      }
    } else if (is_collective_table(table)) {
      for (CollectiveRun& run : read_collective_table(table)) all.collectives.push_back(std::move(run));
    } else {
      throw InputError(table.where,
                       fmt::format("the columns {} are not those of a table of kernels, collectives or runs",
                                   fmt::join(table.columns, ", ")));
    }
  }
  if (rows == 0) throw InputError(file.tables.front().where, "the table has no rows");
}

void add_file(const std::string& path, const Node* op, Measurements& all) {
  std::string text = read_text(path);
  all.files.push_back(path);
  if (is_nccl_log(text)) {
    NcclLog log = read_nccl_log(text, path, op);
    all.collectives.insert(all.collectives.end(), log.runs.begin(), log.runs.end());
    all.notes.insert(all.notes.end(), log.notes.begin(), log.notes.end());
  } else if (is_topology(text)) {
    all.topologies.push_back({path, std::move(text)});
  } else {
    add_tables(parse_measurement_tables(text, path), all);
  }
}

}  // namespace

std::string CardTimings::fact(std::string_view key) const {
  const Node* line = metadata.find(key);
  return line == nullptr ? "" : line->text;
}

std::string CardTimings::name() const {
  if (fact("host").empty() || fact("device").empty()) return printable(source);
  return fmt::format("{} GPU {}", fact("host"), fact("device"));
}

Measurements read_measurements(const std::vector<std::string>& paths, const Node* op) {
  Measurements all;
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    for (const std::string& file : files_under(path)) {
      if (seen.insert(files().canonical(file)).second) add_file(file, op, all);
    }
  }
  return all;
}

}  // namespace meshplan
