#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "meshplan/core/format.hpp"
#include "meshplan/report/render.hpp"
#include "meshplan/report/text.hpp"
#include "style.hpp"

namespace meshplan {
namespace {

std::string_view tone_class(Tone tone) {
  constexpr std::array kClasses{"plain", "strong", "dim", "good", "warning", "bad"};
  return kClasses[static_cast<std::size_t>(tone)];
}

std::string_view align_class(Align align) { return align == Align::kRight ? "right" : "left"; }

struct HtmlWriter {
  std::string operator()(const Heading& heading) const {
    return fmt::format("<h2>{}</h2>\n", escape_markup(heading.text));
  }

  std::string operator()(const Note& note) const {
    return fmt::format("<p class='{}'>{}</p>\n", tone_class(note.tone), escape_markup(note.text));
  }

  std::string operator()(const Verbatim& verbatim) const {
    return fmt::format("<pre>{}</pre>\n", escape_markup(verbatim.text));
  }

  std::string operator()(const Figure& figure) const {
    return fmt::format("<figure><div class='scroll'>{}</div><figcaption>{}</figcaption></figure>\n",
                       figure.svg, escape_markup(figure.caption));
  }

  std::string operator()(const Facts& facts) const {
    constexpr std::string_view kTile =
        "<div><dt>{}</dt><dd><b class='{}'>{}</b><span class='dim'>{}</span></dd></div>\n";
    constexpr std::string_view kLine =
        "<dt>{}</dt><dd><span class='{}'>{}</span> <span class='dim'>{}</span></dd>\n";
    std::string html = fmt::format("<dl class='{}'>\n", facts.headline ? "tiles" : "facts");
    for (const Fact& fact : facts.facts) {
      const std::string remark =
          facts.headline || fact.remark.empty() ? fact.remark : "(" + fact.remark + ")";
      html += fmt::format(fmt::runtime(facts.headline ? kTile : kLine), escape_markup(fact.label),
                          tone_class(fact.tone), escape_markup(fact.value), escape_markup(remark));
    }
    return html + "</dl>\n";
  }

  std::string operator()(const ReportTable& table) const {
    std::string html = "<div class='scroll'><table>\n<thead><tr>";
    for (const Column& column : table.columns) {
      html += fmt::format("<th class='{}'>{}</th>", align_class(column.align), escape_markup(column.title));
    }
    html += "</tr></thead>\n<tbody>\n";
    for (std::vector<Cell> row : table.rows) {
      row.resize(table.columns.size());
      html += "<tr>";
      for (std::size_t i = 0; i < row.size(); ++i) {
        html += fmt::format("<td class='{} {}'>{}</td>", align_class(table.columns[i].align),
                            tone_class(row[i].tone), escape_markup(row[i].text));
      }
      html += "</tr>\n";
    }
    return html + "</tbody></table></div>\n";
  }

  std::string operator()(const Bars& bars) const {
    double longest = 1e-9;
    for (const Bar& bar : bars.bars) longest = std::max(longest, bar.share);
    std::string html = "<div class='scroll'><table class='bars'>\n";
    for (const Bar& bar : bars.bars) {
      html += fmt::format(
          "<tr><td>{}</td><td class='right'>{}</td><td class='right dim'>{}</td>"
          "<td><div class='c{}' style='width: {:.1f}%'></div></td></tr>\n",
          escape_markup(bar.label), escape_markup(bar.value), format_percent(bar.share),
          bar.colour % kChartColours, 100 * std::max(0.0, bar.share) / longest);
    }
    return html + "</table></div>\n";
  }
};

// Each heading opens a card; headline facts stand between the cards.
std::string html_body(const Report& report) {
  std::string html;
  bool in_card = false;
  for (const ReportBlock& block : report.blocks) {
    const auto* facts = std::get_if<Facts>(&block);
    const bool tiles = facts != nullptr && facts->headline;
    const bool closes = in_card && (tiles || std::holds_alternative<Heading>(block));
    if (closes) html += "</section>\n";
    if (!tiles && (closes || !in_card)) html += "<section>\n";
    in_card = !tiles;
    html += std::visit(HtmlWriter{}, block);
  }
  return in_card ? html + "</section>\n" : html;
}

}  // namespace

std::string render_html(const Report& report, std::string_view title, std::string_view subtitle) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}{2}</style>
</head>
<body><main>
<header><h1>{0}</h1><p>{3}</p></header>
{4}<footer>Made with meshplan. Figures are predictions unless marked as measured.</footer>
</main></body>
</html>
)",
                     escape_markup(title), kChartStyle, kPageStyle, escape_markup(subtitle),
                     html_body(report));
}

}  // namespace meshplan
