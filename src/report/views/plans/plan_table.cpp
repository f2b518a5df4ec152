#include "plan_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/render.hpp"
#include "meshplan/report/text.hpp"
#include "sections.hpp"

namespace meshplan {
namespace {

class PlanColumns {
 public:
  explicit PlanColumns(const std::vector<Plan>& plans) : plans_(&plans) { table_.rows.resize(plans.size()); }

  [[nodiscard]] const ReportTable& table() const { return table_; }

  // A column in which every cell is `dull` is left out.
  void add(const Column& column, const std::function<Cell(const Plan&)>& cell_of,
           const std::string& dull = "") {
    const auto is_dull = [&](const Plan& plan) { return cell_of(plan).text == dull; };
    if (std::all_of(plans_->begin(), plans_->end(), is_dull)) return;
    table_.columns.push_back(column);
    for (std::size_t i = 0; i < plans_->size(); ++i) table_.rows[i].push_back(cell_of((*plans_)[i]));
  }

  void add_degree(const std::string& title, int Layout::* degree, const std::string& dull = "") {
    const auto cell_of = [degree](const Plan& plan) {
      const int value = plan.estimate.layout.*degree;
      return Cell(std::to_string(value), value == 1 ? Tone::kDim : Tone::kPlain);
    };
    add({title, Align::kRight}, cell_of, dull);
  }

 private:
  const std::vector<Plan>* plans_;
  ReportTable table_;
};

std::vector<std::string> shared_choices(const Job& job, const std::vector<Plan>& plans) {
  std::vector<std::string> shared = unusual_choices(job, plans.front().estimate.layout);
  for (const Plan& plan : plans) {
    const std::vector<std::string> own = unusual_choices(job, plan.estimate.layout);
    std::erase_if(shared,
                  [&](const std::string& word) { return std::count(own.begin(), own.end(), word) == 0; });
  }
  return shared;
}

void add_layout_columns(PlanColumns& columns) {
  columns.add_degree("TP", &Layout::tp);
  columns.add_degree("PP", &Layout::pp);
  columns.add_degree("VPP", &Layout::vpp, "1");
  columns.add_degree("CP", &Layout::cp, "1");
  columns.add_degree("EP", &Layout::ep, "1");
  columns.add_degree("ETP", &Layout::etp, "1");
  columns.add_degree("DP", &Layout::dp);
  columns.add_degree("MB", &Layout::micro_batch);
  columns.add({"ZeRO", Align::kRight}, [](const Plan& plan) {
    return std::to_string(static_cast<int>(plan.estimate.layout.sharding));
  });
  const auto recompute = [](const Plan& plan) {
    const Layout& layout = plan.estimate.layout;
    return Cell(describe_recompute(layout), layout.recompute == Recompute::kNone ? Tone::kDim : Tone::kPlain);
  };
  columns.add({"Recompute"}, recompute, "none");
}

void add_result_columns(PlanColumns& columns, const Plan& marked) {
  columns.add({"Step", Align::kRight}, [&](const Plan& plan) {
    return Cell(format_time(plan.estimate.step_time), &plan == &marked ? Tone::kStrong : Tone::kPlain);
  });
  columns.add({"Tok/s/GPU", Align::kRight},
              [](const Plan& plan) { return tokens_text(plan.estimate.tokens_per_s_per_gpu); });
  columns.add({"MFU", Align::kRight}, [](const Plan& plan) { return format_percent(plan.estimate.mfu); });
  columns.add({"GiB of " + gib_text(marked.estimate.memory.capacity), Align::kRight}, [](const Plan& plan) {
    const MemoryEstimate& memory = plan.estimate.memory;
    if (memory.verdict == Verdict::kFits) return Cell(gib_text(memory.needed()));
    return Cell(fmt::format("{} {}", name_of(memory.verdict), gib_text(memory.needed())),
                tone_of(memory.verdict));
  });
}

int natural_width(const ReportTable& table) {
  int total = -2;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    int width = display_width(table.columns[i].title);
    for (const auto& row : table.rows) width = std::max(width, display_width(row[i].text));
    total += width + 2;
  }
  return total;
}

// Puts a letter for each choice in the last column, so that every plan keeps to one line. Gives the key.
std::string abbreviate_choices(ReportTable& table) {
  std::vector<std::string> choices;
  std::vector<std::string> key;
  for (auto& row : table.rows) {
    std::set<char> letters;
    for (const std::string_view part : split(row.back().text, ',')) {
      const std::string choice(trimmed(part));
      if (choice.empty()) continue;
      const auto index = std::find(choices.begin(), choices.end(), choice) - choices.begin();
      if (index >= 26) return "";
      const char letter = static_cast<char>('a' + index);
      if (index == std::ssize(choices)) {
        choices.push_back(choice);
        key.push_back(fmt::format("{}: {}.", letter, choice));
      }
      letters.insert(letter);
    }
    row.back().text.assign(letters.begin(), letters.end());
  }
  return fmt::format("{}", fmt::join(key, " "));
}

void add_key(Report& report, const std::vector<Plan>& plans, bool marks_one) {
  const auto any = [&](const auto& holds) { return std::any_of(plans.begin(), plans.end(), holds); };
  std::vector<std::string> key;
  if (marks_one) key.emplace_back("> recommended.");
  if (any([](const Plan& plan) { return plan.tied; })) key.emplace_back("= too close to call.");
  if (any([](const Plan& plan) { return plan.estimate.memory.verdict == Verdict::kTight; })) {
    key.emplace_back("tight: may or may not fit.");
  }
  key.emplace_back("MB: micro-batch.");
  if (any([](const Plan& plan) {
        return describe_recompute(plan.estimate.layout).find(' ') != std::string::npos;
      })) {
    key.emplace_back("×N: layers a chunk.");
  }

  report.note(fmt::format("{}", fmt::join(key, " ")), Tone::kDim);

  std::set<std::string> told;
  for (const Plan& plan : plans) {
    if (plan.not_launchable.empty() || told.size() == 3 || !told.insert(plan.not_launchable).second) continue;
    report.note("! cannot be launched: " + plan.not_launchable, Tone::kDim);
  }
}

}  // namespace

Report plan_table(const Job& job, std::vector<Plan> plans, Medium medium, const Recommendation* recommended) {
  const auto numbered = std::ssize(plans);
  const auto is_recommended = [&](const Plan& plan) {
    return recommended != nullptr && plan.estimate.layout == recommended->estimate.layout;
  };
  if (recommended != nullptr && std::ranges::none_of(plans, is_recommended))
    plans.push_back({recommended->estimate, false, recommended->not_launchable});

  const std::vector<std::string> shared = shared_choices(job, plans);
  PlanColumns columns(plans);
  columns.add({"#"}, [&](const Plan& plan) {
    const auto number = &plan - plans.data() + 1;
    return Cell(
        fmt::format("{}{}{}{}", number <= numbered ? std::to_string(number) : "", plan.tied ? "=" : "",
                    plan.not_launchable.empty() ? "" : "!", is_recommended(plan) ? ">" : ""),
        is_recommended(plan) ? Tone::kGood : Tone::kPlain);
  });
  add_layout_columns(columns);
  add_result_columns(columns,
                     recommended != nullptr ? *std::ranges::find_if(plans, is_recommended) : plans.front());
  columns.add({"Also"}, [&](const Plan& plan) {
    std::vector<std::string> own = unusual_choices(job, plan.estimate.layout);
    for (const std::string& word : shared) std::erase(own, word);
    return fmt::format("{}", fmt::join(own, ", "));
  });

  ReportTable table = columns.table();
  std::string choices = shared.empty() ? "" : fmt::format("All with {}.", list_in_words(shared));
  if (medium == Medium::kTerminal && table.columns.back().title == "Also" &&
      natural_width(table) > kTerminalWidth) {
    ReportTable narrow = table;
    if (const std::string key = abbreviate_choices(narrow); !key.empty()) {
      table = std::move(narrow);
      choices = key + (choices.empty() ? "" : " " + choices);
    }
  }

  Report report;
  report.add(std::move(table));
  if (!choices.empty()) report.note(choices, Tone::kDim);
  add_key(report, plans, recommended != nullptr);
  return report;
}

ReportTable plan_data(const Job& job, const std::vector<Plan>& plans, const Layout& recommended) {
  ReportTable table = estimate_data_columns();
  table.columns.insert(table.columns.begin(), {"rank"});
  table.columns.insert(table.columns.end(), {{"tied"}, {"launchable"}, {"recommended"}});
  for (const Plan& plan : plans) {
    std::vector<Cell> row = estimate_data_row(job, plan.estimate);
    row.insert(row.begin(), std::to_string(table.rows.size() + 1));
    row.insert(row.end(), {plan.tied ? "true" : "false", plan.not_launchable.empty() ? "true" : "false",
                           plan.estimate.layout == recommended ? "true" : "false"});
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::string plan_in_words(const Job& job, const Layout& layout) {
  std::string text = describe_layout(layout);
  for (const std::string& word : unusual_choices(job, layout)) {
    if (text.find(word) == std::string::npos) text += ", " + word;
  }
  return text;
}

Verbatim command_block(const std::vector<std::string>& command) {
  constexpr int kRoom = kTerminalWidth - 4;  // for the indent and the backslash
  std::string text;
  std::string line;
  for (const std::string& flag : command) {
    if (!line.empty() && display_width(line) + 1 + display_width(flag) > kRoom) {
      text += std::exchange(line, " ") + " \\\n";
    }
    line += line.empty() ? flag : " " + flag;
    // Only a stage split is both longer than a line and safe to break.
    while (flag.starts_with("--stage-layers") && std::ssize(line) > kRoom) {
      const std::size_t cut = line.rfind('/', kRoom - 1) + 1;
      text += line.substr(0, cut) + "\\\n";
      line.erase(0, cut);
    }
  }
  return {text + line};
}

}  // namespace meshplan
