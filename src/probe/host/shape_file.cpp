#include "probe/host/shape_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "probe/host/error.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

using Cells = std::vector<std::string>;

[[noreturn]] void refuse(const std::string& why) { throw ProbeError(ProbeExit::kBadInput, why); }

bool contains(const Cells& cells, std::string_view name) {
  return std::find(cells.begin(), cells.end(), name) != cells.end();
}

// Spreadsheets quote cells, and some separate them by semicolons or tabs.
Cells split_cells(std::string_view line) {
  const std::size_t first_separator = line.find_first_of(",;\t");
  const char separator = first_separator == std::string_view::npos ? ',' : line[first_separator];
  Cells cells(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  if (quoted) refuse("a quotation mark is not closed");
  for (std::string& cell : cells) cell = lower_case(trimmed(cell));
  return cells;
}

void check_header(const Cells& header) {
  const Cells required = contains(header, "dtype")
                             ? Cells{"dtype", "form", "m", "n", "k"}
                             : Cells{"batch", "seq_len", "heads", "kv_heads", "qk_dim", "v_dim"};
  for (const std::string& name : required) {
    const auto count = std::count(header.begin(), header.end(), name);
    if (count != 1)
      refuse(concat("the header has ", count == 0 ? "no" : "more than one", " column '", name, "'"));
  }
}

class Row {
 public:
  Row(const Cells& header, const Cells& cells) : header_(header), cells_(cells) {
    if (header.empty()) {
      refuse("expected a header: dtype,form,m,n,k or batch,seq_len,heads,kv_heads,qk_dim,v_dim");
    }
    if (cells.size() != header.size()) {
      refuse(concat("the row has ", cells.size(), " cells, and its header ", header.size()));
    }
  }

  [[nodiscard]] std::string text(std::string_view name) const {
    const auto column = std::find(header_.begin(), header_.end(), name);
    return column == header_.end() ? "" : cells_[column - header_.begin()];
  }

  [[nodiscard]] std::int64_t size(std::string_view name) const {
    return parse_integer(name, text(name), 1, kLargestDimension);
  }

  // An empty or absent cell is `least`.
  [[nodiscard]] std::int64_t optional(std::string_view name, std::int64_t least, std::int64_t most) const {
    return text(name).empty() ? least : parse_integer(name, text(name), least, most);
  }

 private:
  const Cells& header_;
  const Cells& cells_;
};

GemmShape gemm_of(const Row& row) {
  const GemmShape shape{parse_dtype(row.text("dtype")),
                        parse_form(row.text("form")),
                        row.size("m"),
                        row.size("n"),
                        row.size("k"),
                        row.optional("groups", 1, kMostGroups),
                        row.optional("spread", 0, 100)};
  if (shape.spread > 0 && shape.groups == 1) refuse("a spread needs more than one group");
  if (is_fp8(shape.dtype) && shape.form != Form::kNt) refuse("fp8 runs in the nt form only");
  return shape;
}

AttentionShape attention_of(const Row& row) {
  const AttentionShape shape{row.size("batch"),    row.size("seq_len"), row.size("heads"),
                             row.size("kv_heads"), row.size("qk_dim"),  row.size("v_dim")};
  if (shape.heads % shape.kv_heads != 0) refuse("heads must be a multiple of kv_heads");
  return shape;
}

void read_line(std::string_view line, Cells& header, ShapeList& shapes) {
  if (trimmed(line).starts_with('#')) return;
  const Cells cells = split_cells(line);
  if (join(cells, "").empty()) return;
  if (contains(cells, "dtype") || contains(cells, "seq_len")) {
    check_header(cells);
    header = cells;
  } else if (contains(header, "dtype")) {
    shapes.add(gemm_of(Row(header, cells)));
  } else {
    shapes.add(attention_of(Row(header, cells)));
  }
}

}  // namespace

void ShapeList::add(const GemmShape& shape) {
  if (std::find(gemms.begin(), gemms.end(), shape) == gemms.end()) gemms.push_back(shape);
}

void ShapeList::add(const AttentionShape& shape) {
  if (std::find(attention.begin(), attention.end(), shape) == attention.end()) attention.push_back(shape);
}

ShapeList parse_shapes(std::string_view text, const std::string& name) {
  if (text.find('\0') != std::string_view::npos)
    refuse(name + ": this is not UTF-8 text; save it as CSV in UTF-8");
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  ShapeList shapes;
  Cells header;
  int number = 0;
  for (const std::string& line : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    ++number;
    try {
      read_line(line, header, shapes);
    } catch (const ProbeError& error) {
      refuse(concat(name, ':', number, ": ", error.what()));
    }
  }
  if (shapes.gemms.empty() && shapes.attention.empty()) refuse(name + ": there are no shapes in it");
  return shapes;
}

ShapeList read_shapes(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) refuse(concat("cannot read ", path, ": ", std::strerror(errno)));
  if (std::filesystem::is_directory(path)) refuse(concat("cannot read ", path, ": it is a directory"));
  return parse_shapes(concat(file.rdbuf()), path);
}

std::vector<GemmShape> read_kernel_shapes(const std::string& path) {
  const ShapeList shapes = read_shapes(path);
  if (!shapes.attention.empty()) refuse(path + ": only measure takes attention shapes");
  for (const GemmShape& shape : shapes.gemms) {
    if (const auto why = kernel_refusal(shape)) refuse(concat(path, ": ", describe(shape), ": ", *why));
  }
  return shapes.gemms;
}

}  // namespace meshplan
