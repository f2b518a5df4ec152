// What nccl-tests printed, before anything is inferred from it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/core/error.hpp"
#include "meshplan/core/units.hpp"

namespace meshplan {

struct NcclRow {
  int line = 0;
  Bytes size;
  double parts = 0;  // size over count x element: the ranks where count is per rank, and otherwise 1
  Seconds time;
  double algbw = 0;  // GB/s, to two decimals
  double busbw = 0;
  bool reduces = false;  // it names a reduction
  bool rooted = false;
  bool checked = false;  // its out-of-place results were checked
  bool checked_in_place = false;
};

struct NcclTable {
  Location where;
  std::string program;             // "all_reduce_perf", if the log says
  std::vector<std::string> hosts;  // of each listed rank of the first group
  std::string device;
  bool gpus_share_thread = false;  // it was run with -g above 1
  std::vector<NcclRow> rows;
};

struct NcclText {
  std::vector<NcclTable> tables;
  std::optional<Location> failure;
  std::string failure_reason;
  int broken_rows = 0;  // cut short, or run into by other output
};

bool is_nccl_header(std::string_view line);

// Throws InputError where the test found wrong results.
NcclText scan_nccl_text(std::string_view text, const std::string& source);

}  // namespace meshplan
