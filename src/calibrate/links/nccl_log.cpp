// Only recent versions name the operation, and people cut the list of devices. The figures tell both:
// busbw / algbw is 2(n-1)/n for an all-reduce, 1 for a sendrecv and (n-1)/n for the other three, whose count
// is per rank (nccl-tests, doc/PERFORMANCE.md).
#include "meshplan/calibrate/nccl_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "calibrate/links/nccl_text.hpp"
#include "calibrate/links/operation_names.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr double kPrintedRateError = 0.0051;  // rates have two decimals

// The row whose rates have the most digits.
const NcclRow& clearest_row(const NcclTable& table) {
  return *std::ranges::max_element(table.rows, {},
                                   [](const NcclRow& row) { return std::pair(row.algbw, row.size); });
}

bool shows_ratio(const NcclRow& row, double ratio) {
  return std::abs(row.busbw - row.algbw * ratio) <= kPrintedRateError * (1 + ratio);
}

double all_reduce_ratio(double ranks) { return 2 * (ranks - 1) / ranks; }

// All-to-all and sendrecv do not work in place, so a test that checks its results leaves those unchecked.
std::vector<Collective> possible_operations(const NcclTable& table) {
  const NcclRow& row = clearest_row(table);
  const auto either = [&](Collective in_place, Collective out_of_place) -> std::vector<Collective> {
    if (!row.checked) return {in_place, out_of_place};
    return {row.checked_in_place ? in_place : out_of_place};
  };
  if (row.parts > 1.5) {
    if (row.reduces) return {Collective::kReduceScatter};
    return either(Collective::kAllGather, Collective::kAllToAll);
  }
  if (!shows_ratio(row, 1)) return {Collective::kAllReduce};
  if (!row.reduces || table.hosts.size() > 2) return {Collective::kSendRecv};
  return either(Collective::kAllReduce, Collective::kSendRecv);
}

// Nothing for an operation that training does not use, such as a broadcast.
std::optional<Collective> operation_of(const NcclTable& table, const Node* flag, NcclLog& log) {
  const auto noting_the_flag = [&](std::optional<Collective> op) {
    if (op && flag != nullptr && read_collective(*flag) != *op) {
      log.notes.push_back(
          fmt::format("{} is of {}, so --op does not apply to it.", to_string(table.where), name_of(*op)));
    }
    return op;
  };
  if (!table.program.empty()) return noting_the_flag(collective_spelled(table.program));
  if (clearest_row(table).rooted) return std::nullopt;
  const std::vector<Collective> possible = possible_operations(table);
  if (possible.size() == 1) {
    log.notes.push_back(fmt::format("{} does not name its operation; its figures are those of {}.",
                                    to_string(table.where), name_of(possible.front())));
    return noting_the_flag(possible.front());
  }
  if (flag != nullptr) {
    const Collective op = read_collective(*flag);
    if (std::ranges::count(possible, op) > 0) return op;
    throw InputError(table.where,
                     fmt::format("its figures are those of {} or {}, not of the {} that --op names",
                                 name_of(possible[0]), name_of(possible[1]), name_of(op)));
  }
  throw InputError(table.where, fmt::format("the operation is not named, and could be {0} or {1}: say which "
                                            "with --op {0} or --op {1}",
                                            name_of(possible[0]), name_of(possible[1])));
}

// The one count that gives an all-reduce's printed rates or, of several, the one that fills nodes; else 0.
int ranks_by_ratio(const NcclRow& row) {
  const double estimate = 2 * row.algbw / (2 * row.algbw - row.busbw);
  if (std::isnan(estimate) || estimate <= 1 || estimate >= kMaxGpus) return 0;
  for (const int multiple : {1, 4, 8}) {
    const int ranks = multiple * static_cast<int>(std::lround(estimate / multiple));
    const auto fits = [&](int count) { return count >= 2 && shows_ratio(row, all_reduce_ratio(count)); };
    if (fits(ranks) && !fits(ranks - multiple) && !fits(ranks + multiple)) return ranks;
  }
  return 0;
}

int ranks_of(const NcclTable& table, Collective op) {
  const NcclRow& row = clearest_row(table);
  const int listed = static_cast<int>(table.hosts.size());
  if (listed == 1 && row.busbw == 0)
    throw InputError(table.where, "the test ran on one GPU, so it timed no link");
  int ranks = listed;
  if (op == Collective::kAllReduce) {
    if (listed < 2 || !shows_ratio(row, all_reduce_ratio(listed))) ranks = ranks_by_ratio(row);
  } else if (op != Collective::kSendRecv) {
    ranks = static_cast<int>(std::lround(std::min<double>(row.parts, kMaxGpus)));
  }
  if (ranks < 2) {
    throw InputError(
        table.where,
        "the figures do not tell the number of ranks: keep the whole list under 'Using devices'");
  }
  return ranks;
}

// 0 if the log does not tell.
int nodes_of(const NcclTable& table, int ranks) {
  const std::set<std::string> hosts(table.hosts.begin(), table.hosts.end());
  if (std::ssize(table.hosts) == ranks) return static_cast<int>(hosts.size());
  return 0;
}

void read_nccl_table(const NcclTable& table, const Node* flag, NcclLog& log) {
  const std::optional<Collective> op = operation_of(table, flag, log);
  if (!op) {
    log.notes.push_back(
        fmt::format("{} is left out: {} is not modelled.", to_string(table.where),
                    table.program.empty() ? "an operation with a root" : in_quotes(table.program)));
    return;
  }
  const int ranks = ranks_of(table, *op);
  const int nodes = nodes_of(table, ranks);
  if (nodes == 0) {
    log.notes.push_back(
        fmt::format("{} has no whole list of devices; its figures are those of {} ranks, taken to "
                    "fill their nodes.",
                    to_string(table.where), ranks));
  }
  if (table.gpus_share_thread) {
    log.notes.push_back(
        fmt::format("{} has one thread launch on several GPUs, which makes small sizes slower than in "
                    "training. Run it with -g 1 and one process a GPU.",
                    to_string(table.where)));
  }
  for (const NcclRow& row : table.rows) {
    log.runs.push_back({.label = read_label({.where = {table.where.source, row.line}}),
                        .op = *op,
                        .ranks = ranks,
                        .nodes = nodes,
                        .size = row.size,
                        .time = row.time,
                        .device = printable(table.device)});
  }
}

}  // namespace

bool is_nccl_log(std::string_view text) {
  return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    return is_nccl_header(line) || line.find("nThread ") != std::string_view::npos ||
           line.find("nccl-tests version") != std::string_view::npos;
  });
}

NcclLog read_nccl_log(std::string_view text, const std::string& source, const Node* op) {
  const NcclText scanned = scan_nccl_text(text, source);
  NcclLog log;
  for (const NcclTable& table : scanned.tables) {
    if (!table.rows.empty()) read_nccl_table(table, op, log);
  }
  if (constexpr std::size_t kMostNotes = 12; log.notes.size() > kMostNotes) {
    const std::size_t more = log.notes.size() - kMostNotes;
    log.notes.resize(kMostNotes);
    log.notes.push_back(fmt::format("{}: notes on later runs left out: {}.", printable(source), more));
  }
  if (scanned.failure) {
    const std::string reason = in_quotes(scanned.failure_reason);
    if (log.runs.empty())
      throw InputError(*scanned.failure, "the test crashed before its first timing: " + reason);
    log.notes.push_back(fmt::format("{}: the test failed with {}; the rows that it finished are used.",
                                    to_string(*scanned.failure), reason));
  }
  if (log.runs.empty()) {
    throw InputError({source},
                     fmt::format("has no timing of any of {}", fmt::join(names_of(Collective{}), ", ")));
  }
  if (scanned.broken_rows > 0) {
    log.notes.push_back(fmt::format("{}: rows left out because they are cut short: {}.", printable(source),
                                    scanned.broken_rows));
  }
  return log;
}

}  // namespace meshplan
