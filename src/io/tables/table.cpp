#include "meshplan/input/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "io/tables/decimal_marks.hpp"
#include "io/text/ascii.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kSeparators = ",;\t|";

using Cells = std::vector<std::string>;

// Removes a quoted cell from `rest`, up to its closing quote. A doubled quote stands for one.
std::optional<std::string> take_quoted_cell(std::string_view& rest) {
  std::string cell;
  for (std::size_t from = 1, quote = 0; (quote = rest.find('"', from)) != std::string_view::npos;
       from = quote + 2) {
    cell += rest.substr(from, quote - from);
    if (rest.substr(quote + 1, 1) != "\"") {
      rest.remove_prefix(quote + 1);
      return cell;
    }
    cell += '"';
  }
  return std::nullopt;
}

// Removes one record from `rest`, as RFC 4180 writes them. Empty if a quote is never closed.
std::optional<Cells> take_record(std::string_view& rest, char separator) {
  Cells cells;
  for (bool more = true; more;) {
    while (rest.starts_with(' ')) rest.remove_prefix(1);
    std::optional<std::string> cell = rest.starts_with('"') ? take_quoted_cell(rest) : std::string();
    if (!cell) return std::nullopt;
    const auto end =
        std::find_if(rest.begin(), rest.end(), [&](char c) { return c == separator || c == '\n'; });
    cell->append(rest.begin(), end);
    if (cells.size() <= kMaxColumns) cells.emplace_back(trimmed(*cell));
    more = end != rest.end() && *end == separator;
    rest = std::string_view(end == rest.end() ? end : end + 1, rest.end());
  }
  return cells;
}

bool is_plain_key(std::string_view key) {
  return !key.empty() && std::all_of(key.begin(), key.end(), [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '.';
  });
}

// The row of sums that a spreadsheet puts under a table is no measurement.
bool is_total_label(std::string_view cell) {
  const std::string word = folded_name(cell);
  return word == "total" || word == "totals" || word == "grandtotal";
}

class TableReader {
 public:
  TableReader(std::string_view text, const std::string& source, const std::vector<std::string>& known)
      : rest_(text), where_{source, 1}, known_(known) {
    file_.metadata = {.kind = Node::Kind::kMap, .where = where_};
  }

  TableFile read() && {
    while (!rest_.empty()) {
      const std::string_view before = rest_;
      read_line();
      if (static_cast<std::size_t>(where_.line) > kMaxValues) fail_too_large();
      where_.line += static_cast<int>(std::count(before.begin(), before.end() - rest_.size(), '\n'));
    }
    finish_table();
    if (file_.tables.empty()) {
      throw InputError({where_.source},
                       fmt::format("has no table: no line is a header with two of the columns {}",
                                   fmt::join(known_, ", ")));
    }
    return std::move(file_);
  }

 private:
  void read_line() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    const std::size_t first = line.find_first_not_of(" \t\r\",;|:-");  // blank, or a Markdown rule
    if (first != std::string_view::npos) {
      const bool comment =
          line[first] == '#' && line.substr(0, first).find_first_of(kSeparators) == std::string_view::npos;
      if (comment) {
        read_comment(line, first);
      } else if (!read_header(line) && !file_.tables.empty()) {
        read_row();
        return;
      }
    }
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  }

  // A spreadsheet saves a comment as a cell: perhaps quoted, and padded with separators.
  void read_comment(std::string_view line, std::size_t hash) {
    std::string_view text = line.substr(hash + 1);
    const bool quoted = hash > 0 && line[hash - 1] == '"';
    text = text.substr(0, text.find_last_not_of(quoted ? " \t,;\"" : " \t,;") + 1);
    const std::size_t colon = text.find(": ");
    if (colon == std::string_view::npos || !is_plain_key(trimmed(text.substr(0, colon)))) return;
    charge(text.size());
    file_.metadata.children.push_back(
        Node::scalar(folded_key(text.substr(0, colon)), std::string(text.substr(colon + 1)), where_));
  }

  bool read_header(std::string_view line) {
    std::ptrdiff_t most_known = 1;
    Cells best;
    char best_separator = separator_;
    for (const char separator : kSeparators) {
      if (line.find(separator) == std::string_view::npos) continue;
      std::string_view rest = line;
      Cells cells = take_record(rest, separator).value_or(Cells{});
      for (std::string& cell : cells) cell = printable(folded_key(cell));
      const auto known = std::count_if(cells.begin(), cells.end(), [&](const std::string& cell) {
        return !cell.empty() && is_letter(cell.front()) &&
               std::find(known_.begin(), known_.end(), cell) != known_.end();
      });
      // Inside a table, a row may hold two words that are also column names; a header holds no numbers.
      const bool has_number = std::any_of(cells.begin(), cells.end(), [](const std::string& cell) {
        return !cell.empty() && is_digit(cell.front());
      });
      if (known <= most_known || (has_number && !file_.tables.empty())) continue;
      most_known = known;
      best = std::move(cells);
      best_separator = separator;
    }
    if (best.empty()) return false;
    start_table(std::move(best), best_separator);
    return true;
  }

  void start_table(Cells header, char separator) {
    if (header.size() > kMaxColumns)
      throw InputError(where_, fmt::format("has more than {} columns", kMaxColumns));
    if (header == header_ && separator == separator_) return;  // repeated, as when files are joined
    finish_table();
    Table table{.where = where_};
    for (const std::string& column : header) {
      if (column.empty()) continue;
      if (table.has(column)) throw InputError(where_, "the column " + in_quotes(column) + " is given twice");
      charge(column.size());
      table.columns.push_back(column);
    }
    file_.tables.push_back(std::move(table));
    header_ = std::move(header);
    separator_ = separator;
  }

  void read_row() {
    std::optional<Cells> cells = take_record(rest_, separator_);
    if (!cells) throw InputError(where_, "a quote that opens on this line is never closed");
    if (is_total_label(cells->front())) return;
    Node row{.kind = Node::Kind::kMap, .where = where_};
    for (std::size_t i = 0; i < cells->size(); ++i) {
      std::string& cell = (*cells)[i];
      if (cell.empty()) continue;
      if (i >= header_.size()) {
        throw InputError(where_,
                         fmt::format("has {} cells, but the header has {}; quote a cell that holds {}",
                                     cells->size(), header_.size(), in_quotes({&separator_, 1})));
      }
      if (header_[i].empty()) continue;  // the index column of a data frame
      charge(header_[i].size() + cell.size());
      row.children.push_back(Node::scalar(header_[i], std::move(cell), where_));
    }
    if (!row.children.empty()) file_.tables.back().rows.push_back(std::move(row));
  }

  void finish_table() {
    if (!file_.tables.empty()) settle_decimal_marks(file_.tables.back(), separator_);
  }

  void charge(std::size_t bytes) {
    text_bytes_ += bytes + where_.source.size();
    if (++cells_ > kMaxValues || text_bytes_ > kMaxFileBytes) fail_too_large();
  }

  [[noreturn]] void fail_too_large() const {
    throw InputError(where_, fmt::format("the table grows past the limit of {} cells or lines, or {} of text",
                                         format_integer(kMaxValues), format_bytes(Bytes(kMaxFileBytes))));
  }

  std::string_view rest_;
  Location where_;
  const std::vector<std::string>& known_;
  TableFile file_;
  Cells header_;  // with the unnamed columns
  char separator_ = ',';

  std::size_t cells_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace

bool Table::has(std::string_view column) const {
  return std::find(columns.begin(), columns.end(), column) != columns.end();
}

TableFile parse_tables(std::string_view text, const std::string& source,
                       const std::vector<std::string>& known_columns) {
  check_size(text.size(), kMaxTableBytes, source);
  return TableReader(text, source, known_columns).read();
}

}  // namespace meshplan
