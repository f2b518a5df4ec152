#include "calibrate/links/nccl_text.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "calibrate/words.hpp"
#include "meshplan/calibrate/collective_runs.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

using Words = std::span<const std::string_view>;

constexpr double kLeastRateForTime = 0.1;  // GB/s; two decimals of a lower rate are over 5% out

bool line_has(std::string_view line, std::string_view part) {
  return line.find(part) != std::string_view::npos;
}

// mpirun --tag-output puts "[1,0]<stdout>:" before every write, so also in the middle of a row.
std::string without_mpi_tags(std::string_view line) {
  constexpr std::string_view kTagEnd = "<stdout>:";
  std::string plain;
  for (std::size_t end = 0; (end = line.find(kTagEnd)) != std::string_view::npos;) {
    plain.append(line.substr(0, std::min(line.rfind('[', end), end))).push_back(' ');
    line.remove_prefix(end + kTagEnd.size());
  }
  return plain.append(line);
}

// In bytes; 0 if the word is not one of NCCL's types.
double nccl_element_size(std::string_view type) {
  constexpr std::pair<std::string_view, double> kTypes[] = {
      {"int8", 1},  {"uint8", 1},  {"f8e4m3", 1}, {"f8e5m2", 1}, {"half", 2},   {"bfloat16", 2},
      {"int32", 4}, {"uint32", 4}, {"float", 4},  {"int64", 8},  {"uint64", 8}, {"double", 8}};
  for (const auto& [name, size] : kTypes) {
    if (name == type) return size;
  }
  return 0;
}

// From the size on, whatever a launcher printed before it; empty if the line is no row.
Words row_words(Words words) {
  for (std::size_t type = 2; type < words.size(); ++type) {
    if (nccl_element_size(words[type]) > 0 && number_in(words[type - 2]) && number_in(words[type - 1])) {
      return words.subspan(type - 2);
    }
  }
  return {};
}

// The word after `key`, or nothing.
std::string_view word_after(Words words, std::string_view key) {
  const auto found = std::ranges::find(words, key);
  return std::distance(found, words.end()) > 1 ? found[1] : std::string_view();
}

class NcclScanner {
 public:
  explicit NcclScanner(const std::string& source) : where_{source, 0} {}

  NcclText scan(std::string_view text) && {
    for (const std::string_view line : split(text, '\n')) {
      ++where_.line;
      read_line(without_mpi_tags(line));
    }
    return std::move(text_);
  }

 private:
  void read_line(std::string_view line) {
    const std::vector<std::string_view> words = words_in(line);
    if (line_has(line, "Test ") && line_has(line, " failure ")) {
      read_failure(line);
    } else if (line_has(line, "Out of bounds values") && line_has(line, "FAILED")) {
      throw InputError(where_, "the test got wrong results, so its timings cannot be trusted");
    } else if (line_has(line, "nThread ")) {
      next_.gpus_share_thread = number_in(word_after(words, "nGpus")) > 1;
    } else if (is_nccl_header(line)) {
      has_root_ = line_has(line, " root");
      has_cpu_time_ = line_has(line, "cputime");
      next_.where = where_;
      text_.tables.push_back(std::exchange(next_, {}));
    } else if (line_has(line, "Rank") && line_has(line, " Pid ") && line_has(line, " device ")) {
      read_device(line, words);
    } else if (const Words row = row_words(words); !row.empty() && !text_.tables.empty()) {
      read_row(row);
    } else if (!line_has(line, "concluded") && !line_has(line, "NCCL ")) {
      read_program(words);
    }
  }

  void read_failure(std::string_view line) {
    if (text_.failure) return;
    text_.failure = where_;
    const std::size_t open = line.find('\'');
    const std::size_t close = line.rfind('\'');
    text_.failure_reason =
        open < close ? line.substr(open + 1, close - open - 1) : line.substr(line.find("Test "));
  }

  // "Collective test starting: all_reduce_perf", or the command line that started it.
  void read_program(Words words) {
    for (const std::string_view word : words) {
      if (word.ends_with("_perf")) next_.program = word.substr(word.rfind('/') + 1);
    }
  }

  // "Rank 3 Group 0 Pid 28 on node-0 device 3 [0x86] NVIDIA H100 80GB HBM3"
  void read_device(std::string_view line, Words words) {
    if (word_after(words, "Rank") == "0") next_.hosts.clear();
    const std::string_view group = word_after(words, "Group");
    if (!group.empty() && group != "0") return;
    next_.hosts.emplace_back(word_after(words, "on"));
    next_.device = trimmed(line.substr(line.rfind(']') + 1));
  }

  // size count type [redop] [root], then time algbw busbw #wrong out of place, and the same in place.
  void read_row(Words words) {
    NcclRow row{.line = where_.line, .size = Bytes(*number_in(words[0]))};
    const double counted = *number_in(words[1]) * nccl_element_size(words[2]);
    words = words.subspan(3);
    if (!words.empty() && !number_in(words.front())) {
      row.reduces = words.front() != "none";
      words = words.subspan(1);
    }
    if (has_root_ && !words.empty()) {
      row.rooted = words.front() != "-1";
      words = words.subspan(1);
    }
    if (words.size() < 8 || row.size > kLargestBuffer ||
        !std::ranges::all_of(words.first(3), [](auto word) { return number_in(word) >= 0; })) {
      ++text_.broken_rows;
      return;
    }
    row.time = *number_in(words[0]) * kMicrosecond;
    row.algbw = *number_in(words[1]);
    row.busbw = *number_in(words[2]);
    if (has_cpu_time_) {  // what it took to enqueue the call; the rates are still the collective's own
      if (row.algbw < kLeastRateForTime) return;
      row.time = row.size / BytesPerSecond(row.algbw * 1e9);
    }
    row.checked = words[3] != "N/A";
    row.checked_in_place = words[7] != "N/A";
    if (row.size <= Bytes() || counted <= 0 || row.time <= Seconds()) return;
    row.parts = row.size.value() / counted;
    text_.tables.back().rows.push_back(row);
  }

  Location where_;
  NcclText text_;
  NcclTable next_;  // what has been said of the table to come
  bool has_root_ = false;
  bool has_cpu_time_ = false;  // it was run with -C 1
};

}  // namespace

bool is_nccl_header(std::string_view line) {
  if (!line_has(line, "busbw")) return false;
  const std::vector<std::string_view> words = words_in(line);
  return word_after(words, "algbw") == "busbw" && word_after(words, "count") == "type";
}

NcclText scan_nccl_text(std::string_view text, const std::string& source) {
  return NcclScanner(source).scan(text);
}

}  // namespace meshplan
