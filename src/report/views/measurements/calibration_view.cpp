#include "meshplan/report/calibration_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "meshplan/core/format.hpp"
#include "meshplan/launch/shell.hpp"
#include "meshplan/report/text.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kMostCardsListed = 12;

// "driver 580.159, CUDA 13.0": each pattern whose key the card's file has.
std::string card_facts(const Node& card,
                       const std::vector<std::pair<std::string_view, std::string_view>>& patterns) {
  std::vector<std::string> facts;
  for (const auto& [key, pattern] : patterns) {
    if (const Node* value = card.find(key)) facts.push_back(fmt::format(fmt::runtime(pattern), value->text));
  }
  return fmt::format("{}", fmt::join(facts, ", "));
}

void add_measured_facts(const Calibration& calibration, Report& report) {
  const Cluster& cluster = calibration.cluster;
  report.fact({"GPU", cluster.gpu.title, fmt::format("{}, in {}", cluster.gpu.name, cluster.name)});
  if (const std::vector<std::string>& files = calibration.files; !files.empty()) {
    report.fact({"From", files.size() <= 3
                             ? list_in_words(files)
                             : fmt::format("{} and {} more files", files.front(), files.size() - 1)});
  }
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) report.fact({label, value});
  };
  const Node& card = calibration.card;
  add("Card", card_facts(card, {{"card", "{}"}, {"host", "on {}"}, {"date", "{}"}, {"mode", "{} run"}}));
  add("Software", card_facts(card, {{"driver", "driver {}"},
                                    {"cuda", "CUDA {}"},
                                    {"cublaslt", "cuBLASLt {}"},
                                    {"cudnn", "cuDNN {}"}}));
  add("Under load", card_facts(card, {{"sustained_power_w", "{} W"},
                                      {"power_limit_w", "limit {} W"},
                                      {"sustained_sm_clock_mhz", "{} MHz"},
                                      {"max_sm_clock_mhz", "at most {} MHz"},
                                      {"temperature_c", "{} °C"}}));
}

Cell error_cell(double error) { return {format_percent(error), error}; }

Cell change_cell(double ratio, bool is_bad) {
  const double percent = std::round((ratio - 1) * 1000) / 10 + 0.0;  // adding zero turns -0 into 0
  return {fmt::format("{:+.1f}%", percent), ratio, is_bad ? Tone::kWarning : Tone::kPlain};
}

std::vector<Cell> family_row(const FamilyFit& family) {
  const bool moves_bytes = family.table == KernelTable::kStream;
  std::vector<Cell> row{family.table == KernelTable::kGemm ? "GEMM " + family.name : family.name,
                        {format_integer(family.rows), static_cast<double>(family.rows)},
                        moves_bytes ? format_rate(family.bandwidth) : format_rate(family.flop_rate),
                        change_cell(family.speed, family.speed < 0.9),
                        error_cell(family.before.median),
                        error_cell(family.fitted.median)};
  if (family.has_held_out)
    row.insert(row.end(), {error_cell(family.held_out.median), error_cell(family.held_out.p90)});
  return row;
}

std::string untimed_remark(const JobShapes& job, int timed) {
  if (timed < static_cast<int>(job.size())) return "the rest go by the fit";
  if (job.beyond_probe == 0) return "predictions use those times";
  return "the probe cannot time MXFP8, NVFP4, windows or CP attention, which go by the fit";
}

void add_kernel_facts(const Calibration& calibration, Report& report) {
  const KernelFit& fit = *calibration.kernels;
  std::vector<std::string> parts;
  parts.reserve(calibration.second_opinions.size());
  for (const SecondOpinion& opinion : calibration.second_opinions) {
    parts.push_back(
        fmt::format("{:.2f} in {} ({} shapes)", opinion.speed, name_of(opinion.format), opinion.shapes));
  }
  if (!parts.empty()) {
    report.fact({"Our GEMMs", "speed over cuBLASLt's " + list_in_words(parts),
                 calibration.library == GemmLibrary::kMeshplan ? "predictions use ours"
                                                               : "predictions use cuBLASLt's"});
  }
  parts.clear();
  for (const Overhead kind : fit.overheads) {
    constexpr EnumMap<Overhead, std::string_view> kWords{
        {"an eager launch", "a launch in a graph", "a launch and wait", "a TP slice", "a TP slice with PDL"}};
    parts.push_back(fmt::format("{} {:.1f} us", kWords[kind], fit.gpu.kernels.overhead[kind] / kMicrosecond));
  }
  if (!parts.empty()) report.fact({"Overheads", fmt::format("{}", fmt::join(parts, ", "))});
  parts.clear();
  for (const Precision format : fit.followers) parts.emplace_back(name_of(format));
  if (!parts.empty())
    report.fact({"Not timed", "GEMMs in " + list_in_words(parts), "moved with the nearest timed format"});
  parts.clear();
  for (const auto& [table, words] :
       {std::pair(KernelTable::kGemm, "GEMMs"), std::pair(KernelTable::kAttention, "attention"),
        std::pair(KernelTable::kStream, "memory-bound kernels")}) {
    if (std::ranges::count(fit.families, table, &FamilyFit::table) == 0) parts.emplace_back(words);
  }
  if (!parts.empty()) report.fact({"Not timed", list_in_words(parts), "left as they were", Tone::kWarning});
  if (const std::optional<JobShapes>& job = calibration.job) {
    const int all = static_cast<int>(job->size()) + job->beyond_probe;
    report.fact(
        {"Job",
         fmt::format("{} of the {} shapes of its {} were timed", calibration.timed_shapes, all,
                     job->layouts == 1 ? "fastest layout" : fmt::format("{} fastest layouts", job->layouts)),
         untimed_remark(*job, calibration.timed_shapes)});
  }
}

void add_kernels(const Calibration& calibration, Report& report) {
  ReportTable table{{{"Kernel", Align::kLeft, "kernel"},
                     {"Rows", Align::kRight, "rows"},
                     {"Best rate", Align::kRight, "best_rate"},
                     {"Speed", Align::kRight, "speed"},
                     {"Error before", Align::kRight, "error_before"},
                     {"Fitted", Align::kRight, "error_fitted"},
                     {"Unseen", Align::kRight, "error_held_out"},
                     {"Unseen p90", Align::kRight, "error_held_out_p90"}}};
  for (const FamilyFit& family : calibration.kernels->families) table.rows.push_back(family_row(family));
  report.heading("Kernels");
  if (!table.rows.empty()) {
    report.add(std::move(table));
    report.note(
        "Speed is against the constants before this fit. Errors are medians; unseen ones are of each shape "
        "under a fit that left it out.",
        Tone::kDim);
  }
  add_kernel_facts(calibration, report);
}

void add_cards(const std::vector<CardSpeed>& cards, Report& report) {
  const auto slow = static_cast<std::size_t>(std::count_if(
      cards.begin(), cards.end(), [](const CardSpeed& card) { return card.worst() > kSlowCard; }));
  report.heading("Cards");
  if (slow == 0) {
    report.note(
        fmt::format("All {} cards are within {} of the typical one. The profile plans for the slowest, {}.",
                    cards.size(), format_percent(kSlowCard - 1, 0), cards.front().name));
    return;
  }
  report.note(fmt::format("{} of {} cards {} slow. Every step waits for the slowest, so the profile plans "
                          "for it; leave its file out to plan without it.",
                          slow, cards.size(), slow == 1 ? "is" : "are"),
              Tone::kWarning);
  ReportTable table{{{"Slow card"},
                     {"GEMM time", Align::kRight},
                     {"Attention", Align::kRight},
                     {"Memory", Align::kRight},
                     {"UUID"}}};
  for (std::size_t i = 0; i < std::min(slow, kMostCardsListed); ++i) {
    std::vector<Cell> row{cards[i].name};
    for (const KernelTable kind : {KernelTable::kGemm, KernelTable::kAttention, KernelTable::kStream}) {
      const double slowdown = cards[i].slowdown[kind];
      row.push_back(slowdown > 0 ? change_cell(slowdown, slowdown > kSlowCard) : Cell());
    }
    row.emplace_back(cards[i].uuid, Tone::kDim);
    table.rows.push_back(std::move(row));
  }
  report.add(std::move(table));
  if (slow > kMostCardsListed)
    report.note(fmt::format("--json lists the other {}.", slow - kMostCardsListed), Tone::kDim);
}

void add_links(const std::vector<FittedLink>& links, Report& report) {
  ReportTable table{{{"Link", Align::kLeft, "link"},
                     {"Runs", Align::kRight, "runs"},
                     {"Ring rate", Align::kRight, "ring_gb_per_s"},
                     {"Of its rating", Align::kRight, "ring_efficiency"},
                     {"Error before", Align::kRight, "error_before"},
                     {"Fitted", Align::kRight, "error_fitted"},
                     {"Unseen", Align::kRight, "error_held_out"}}};
  for (const FittedLink& link : links) {
    const double efficiency = link.tier.constants.ring_efficiency;
    const BytesPerSecond rate = link.tier.bandwidth * efficiency;
    table.rows.push_back({link.tier.link,
                          {format_integer(link.runs), static_cast<double>(link.runs)},
                          {format_rate(rate), rate / kGBps},
                          error_cell(efficiency),
                          error_cell(link.error_before),
                          error_cell(link.error_fitted),
                          link.error_held_out ? error_cell(*link.error_held_out) : Cell()});
  }
  report.heading("Links");
  report.add(std::move(table));
}

void add_stack(const StackFit& fit, Report& report) {
  report.heading("Stack");
  if (fit.runs > 0) {
    report.note(
        fmt::format("On its {} timed {}, the mean error of {} goes from {} to {}. That is on the very runs "
                    "it was tuned to; "
                    "check it on others with `plan validate`.",
                    fit.runs, fit.runs == 1 ? "run" : "runs", fit.stack, format_percent(fit.error_before),
                    format_percent(fit.error_after)));
  }
  ReportTable table{{{"Constant", Align::kLeft, "constant"},
                     {"Before", Align::kRight, "before"},
                     {"After", Align::kRight, "after"}}};
  for (const TunedConstant& constant : fit.constants)
    table.rows.push_back({constant.key, constant.before, constant.after});
  if (table.rows.empty()) return report.note("No constant had to move.");
  report.add(std::move(table));
}

}  // namespace

Report calibration_report(const Calibration& calibration, const std::string& out) {
  Report report;
  add_measured_facts(calibration, report);
  if (calibration.kernels) add_kernels(calibration, report);
  if (calibration.cards.size() > 1) add_cards(calibration.cards, report);
  if (!calibration.links.empty()) add_links(calibration.links, report);
  if (calibration.stack) add_stack(*calibration.stack, report);
  for (const std::string& note : calibration.notes) report.note(note, Tone::kDim);
  for (const std::string& warning : calibration.warnings) report.note(warning, Tone::kWarning);
  report.note(fmt::format("Wrote {}. Add to any command:", out), Tone::kGood);
  report.add(Verbatim{fmt::format("--cluster {} --calibration {}", shell_word(calibration.cluster.reference),
                                  shell_word(out))});
  return report;
}

Report draft_report(const ClusterDraft& draft, const std::string& out) {
  Report report;
  report.fact({"Extends", draft.base});
  for (const std::string& finding : draft.findings) report.fact({"Seen", finding});
  for (const std::string& assumption : draft.assumptions)
    report.fact({"Assumed", assumption, "", Tone::kWarning});
  report.note(
      fmt::format("Wrote the draft {}. Check the lines marked as assumed, then add to any command:", out),
      Tone::kGood);
  report.add(Verbatim{"--cluster " + shell_word(out)});
  return report;
}

Report shapes_report(const JobShapes& shapes, const std::string& out) {
  Report report;
  report.note(fmt::format("Wrote {} GEMM and {} attention shapes to {}. Time them on each GPU with:",
                          shapes.gemms.size(), shapes.attention.size(), out),
              Tone::kGood);
  report.add(Verbatim{fmt::format("plan-probe measure --shapes {} --out probes/", shell_word(out))});
  return report;
}

}  // namespace meshplan
