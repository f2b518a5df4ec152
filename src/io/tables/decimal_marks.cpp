#include "io/tables/decimal_marks.hpp"

#include <map>
#include <optional>
#include <vector>

#include "io/text/numerals.hpp"

namespace meshplan {
namespace {

struct Evidence {
  bool point = false;
  bool comma = false;

  [[nodiscard]] std::optional<DecimalMark> verdict() const {
    if (point == comma) return std::nullopt;
    return point ? DecimalMark::kPoint : DecimalMark::kComma;
  }
};

}  // namespace

void settle_decimal_marks(Table& table, char separator) {
  Evidence in_table;
  std::map<std::string_view, Evidence> in_column;
  std::vector<Node*> ambiguous;
  for (Node& row : table.rows) {
    for (Node& cell : row.children) {
      if (cell.text.find_first_of(".,") == std::string::npos) continue;
      const bool point = plain_numeral(cell.text, DecimalMark::kPoint).has_value();
      const bool comma = plain_numeral(cell.text, DecimalMark::kComma).has_value();
      if (point && comma) ambiguous.push_back(&cell);
      if (point == comma) continue;
      for (Evidence* evidence : {&in_table, &in_column[cell.key]})
        (point ? evidence->point : evidence->comma) = true;
    }
  }
  for (Node* cell : ambiguous) {
    const bool has_comma = cell->text.find(',') != std::string::npos;
    std::optional<DecimalMark> mark = in_column[cell->key].verdict();
    if (!mark) mark = in_table.verdict();
    if (!mark && separator == ';' && has_comma && !in_table.point) mark = DecimalMark::kComma;
    if (mark) cell->text = *plain_numeral(cell->text, *mark);
  }
}

}  // namespace meshplan
