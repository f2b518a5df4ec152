#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "meshplan/report/render.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan {
namespace {

constexpr int kColumnGap = 2;
constexpr int kNarrowestWrap = 12;
constexpr int kBarColumns = 50;

std::string spaces(int count) { return std::string(static_cast<std::size_t>(std::max(0, count)), ' '); }

std::string bar_of(double share) {
  constexpr std::array kEighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * kBarColumns * 8));
  std::string bar;
  for (std::size_t i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + kEighths[eighths % 8];
}

struct TableShape {
  std::vector<int> widths;
  int gap = kColumnGap;

  [[nodiscard]] int width() const {
    return std::accumulate(widths.begin(), widths.end(), gap * (static_cast<int>(widths.size()) - 1));
  }
};

// Too wide a table wraps its widest text columns and then, if it must, closes up its gaps.
TableShape shape_of(const ReportTable& table) {
  TableShape shape;
  std::vector<int> narrowest;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    int width = 0;
    int longest_word = kNarrowestWrap;
    const auto measure = [&](const std::string& text) {
      const std::string clean = displayable(text);
      for (const std::string& line : lines_of(clean)) width = std::max(width, display_width(line));
      for (const std::string& word : wrap_words(clean, 1)) {
        longest_word = std::max(longest_word, display_width(word));
      }
    };
    measure(table.columns[i].title);
    for (const auto& row : table.rows) {
      if (i < row.size()) measure(row[i].text);
    }
    shape.widths.push_back(width);
    narrowest.push_back(table.columns[i].align == Align::kLeft ? longest_word : width);
  }
  while (shape.width() > kTerminalWidth) {
    int* widest = nullptr;
    for (std::size_t i = 0; i < narrowest.size(); ++i) {
      int& width = shape.widths[i];
      if (width > narrowest[i] && (widest == nullptr || width > *widest)) widest = &width;
    }
    if (widest == nullptr) return {shape.widths, 1};
    --*widest;
  }
  return shape;
}

class TerminalWriter {
 public:
  explicit TerminalWriter(bool colour) : colour_(colour) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  void blank_line() { text_ += '\n'; }

  void operator()(const Heading& heading) { (*this)(Note{heading.text, Tone::kStrong}); }
  void operator()(const Figure& /*figure*/) {}

  void operator()(const Note& note) {
    for (const std::string& part : wrap_words(displayable(note.text), kTerminalWidth)) {
      line(painted(part, note.tone));
    }
  }

  // A word of a command that a backslash carries over to the next line must go on at its first column.
  void operator()(const Verbatim& verbatim) {
    bool inside_word = false;
    for (const std::string& part : lines_of(displayable(verbatim.text))) {
      line(inside_word ? part : "  " + part);
      inside_word = part.ends_with('\\') && !part.ends_with(" \\");
    }
  }

  void operator()(const Facts& facts) {
    int indent = 0;
    for (const Fact& fact : facts.facts) indent = std::max(indent, display_width(fact.label) + kColumnGap);
    for (const Fact& fact : facts.facts) write_fact(fact, indent);
  }

  void operator()(const ReportTable& table) {
    const TableShape shape = shape_of(table);
    std::vector<Cell> titles;
    titles.reserve(table.columns.size());
    for (const Column& column : table.columns) titles.emplace_back(column.title, Tone::kDim);
    write_row(titles, table.columns, shape);
    for (const auto& row : table.rows) write_row(row, table.columns, shape);
  }

  void operator()(const Bars& bars) {
    int labels = 0;
    int values = 0;
    for (const Bar& bar : bars.bars) {
      labels = std::max(labels, display_width(bar.label));
      values = std::max(values, display_width(bar.value));
    }
    for (const Bar& bar : bars.bars) {
      const int padding = labels + kColumnGap + values - display_width(bar.label) - display_width(bar.value);
      line(fmt::format("{}{}{} {:5.1f}%  {}", displayable(bar.label), spaces(padding), displayable(bar.value),
                       100 * bar.share, styled(bar_of(bar.share), "36")));
    }
  }

 private:
  [[nodiscard]] std::string styled(const std::string& text, std::string_view code) const {
    return colour_ && !text.empty() && !code.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }

  [[nodiscard]] std::string painted(const std::string& text, Tone tone) const {
    constexpr std::array kCodes{"", "1", "2", "32", "33", "31"};
    return styled(text, kCodes[static_cast<std::size_t>(tone)]);
  }

  void line(const std::string& text) { text_ += text.substr(0, text.find_last_not_of(' ') + 1) + '\n'; }

  void write_fact(const Fact& fact, int indent) {
    const int room = std::max(kNarrowestWrap, kTerminalWidth - indent);
    const std::vector<std::string> value = wrap_words(displayable(fact.value), room);
    std::vector<std::string> lines;
    lines.reserve(value.size());
    for (const std::string& part : value) lines.push_back(painted(part, fact.tone));

    const std::string remark = fact.remark.empty() ? "" : "(" + displayable(fact.remark) + ")";
    if (!value.empty() && display_width(value.back() + " " + remark) <= room) {
      lines.back() += " " + painted(remark, Tone::kDim);
    } else {
      for (const std::string& part : wrap_words(remark, room)) lines.push_back(painted(part, Tone::kDim));
    }
    if (lines.empty()) lines.emplace_back();

    std::string lead =
        painted(displayable(fact.label), Tone::kDim) + spaces(indent - display_width(fact.label));
    for (const std::string& part : lines) line(std::exchange(lead, spaces(indent)) + part);
  }

  void write_row(std::vector<Cell> cells, const std::vector<Column>& columns, const TableShape& shape) {
    cells.resize(columns.size());
    std::vector<std::vector<std::string>> wrapped;
    std::size_t height = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      wrapped.push_back(wrap_words(displayable(cells[i].text), shape.widths[i]));
      height = std::max(height, wrapped.back().size());
    }
    for (std::size_t level = 0; level < height; ++level) {
      std::string text;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::string part = level < wrapped[i].size() ? wrapped[i][level] : "";
        const std::string padding = spaces(shape.widths[i] - display_width(part));
        const std::string shown = painted(part, cells[i].tone);
        text += (columns[i].align == Align::kLeft ? shown + padding : padding + shown) + spaces(shape.gap);
      }
      line(text);
    }
  }

  bool colour_;
  std::string text_;
};

// A heading holds on to what follows it, and notes to each other and to the command that they introduce.
bool stand_together(const ReportBlock& first, const ReportBlock& second) {
  if (std::holds_alternative<Heading>(second)) return false;
  if (std::holds_alternative<Heading>(first)) return true;
  const auto* note = std::get_if<Note>(&second);
  if (note != nullptr && note->tone == Tone::kDim) return true;
  const auto* lead = std::get_if<Note>(&first);
  return lead != nullptr && (note != nullptr || lead->text.ends_with(':'));
}

}  // namespace

std::string render_terminal(const Report& report, bool colour) {
  TerminalWriter writer(colour);
  const ReportBlock* previous = nullptr;
  for (const ReportBlock& block : report.blocks) {
    if (std::holds_alternative<Figure>(block)) continue;
    if (previous != nullptr && !stand_together(*previous, block)) writer.blank_line();
    std::visit(writer, block);
    previous = &block;
  }
  return writer.text();
}

}  // namespace meshplan
