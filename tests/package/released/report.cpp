#include "released.hpp"

#include <meshplan/report/json.hpp>
const Released kReportJsonHeader{
    kSame<Json::Member, std::pair<std::string, Json>>,
    has_constructor<Json>(),
    has_constructor<Json, bool>(),
    has_constructor<Json, double>(),
    has_constructor<Json, std::string_view>(),
    has_constructor<Json, const std::string&>(),
    has_constructor<Json, const char*>(),
    has<Json()>(&Json::array),
    has<Json(const std::vector<Json::Member>&)>(&Json::object),
    kSame<decltype(Json::object()), Json>,
    has_method<Json, Json&(Json)>(&Json::push),
    has_method<Json, Json&(std::string_view, Json)>(&Json::set),
    has_method<Json, Json&(const Json&)>(&Json::merge),
    has_method<Json, Json&(std::string_view)>(&Json::at),
    has_method<Json, Json&(std::size_t)>(&Json::at),
    has_method<Json, std::string(int) const>(&Json::dump),
    kSame<decltype(a<Json&>().dump()), std::string>,
    has_constructor<Json, int>(),
    has_constructor<Json, const std::vector<int>&>(),
};

#include <meshplan/report/report.hpp>
const Released kReportReportHeader{
    has_values({Tone::kPlain, Tone::kStrong, Tone::kDim, Tone::kGood, Tone::kWarning, Tone::kBad}),
    has_fields<Heading, std::string>(&Heading::text),
    has_fields<Note, std::string, Tone>(&Note::text, &Note::tone),
    has_fields<Verbatim, std::string>(&Verbatim::text),
    has_fields<Fact, std::string, std::string, std::string, Tone>(&Fact::label, &Fact::value, &Fact::remark,
                                                                  &Fact::tone),
    has_fields<Facts, std::vector<Fact>, bool>(&Facts::facts, &Facts::headline),
    has_fields<Cell, std::string, std::optional<double>, Tone>(&Cell::text, &Cell::number, &Cell::tone),
    has_constructor<Cell>(),
    has_constructor<Cell, const char*>(),
    has_constructor<Cell, std::string, Tone>(),
    has_constructor<Cell, std::string>(),
    has_constructor<Cell, std::string, double, Tone>(),
    has_constructor<Cell, std::string, double>(),
    has_values({Align::kLeft, Align::kRight}),
    has_fields<Column, std::string, Align, std::string>(&Column::title, &Column::align, &Column::key),
    has_fields<ReportTable, std::vector<Column>, std::vector<std::vector<Cell>>>(&ReportTable::columns,
                                                                                 &ReportTable::rows),
    has_fields<Bar, std::string, std::string, double, int>(&Bar::label, &Bar::value, &Bar::share,
                                                           &Bar::colour),
    has_fields<Bars, std::vector<Bar>>(&Bars::bars),
    has_fields<Figure, std::string, std::string>(&Figure::svg, &Figure::caption),
    kSame<ReportBlock, std::variant<Heading, Note, Verbatim, Facts, ReportTable, Bars, Figure>>,
    has_fields<Report, std::vector<ReportBlock>, std::optional<ReportTable>>(&Report::blocks, &Report::data),
    has_method<Report, void(ReportBlock)>(&Report::add),
    has_method<Report, void(std::string)>(&Report::heading),
    has_method<Report, void(std::string, Tone)>(&Report::note),
    kSame<decltype(a<Report&>().note(a<std::string>())), void>,
    has_method<Report, void(Fact)>(&Report::fact),
    has_method<Report, void(const Report&)>(&Report::append),
};

#include <meshplan/report/advice_view.hpp>
const Released kReportAdviceViewHeader{
    has<Report(const std::vector<Change>&)>(&cures_report),
    has<Report(const std::vector<Change>&)>(&improvements_report),
    has<Json(const std::vector<Change>&)>(&changes_json),
    has<Json(const Change&)>(&change_json),
};

#include <meshplan/report/calibration_view.hpp>
const Released kReportCalibrationViewHeader{
    has<Report(const Calibration&, const std::string&)>(&calibration_report),
    has<Json(const Calibration&, const std::string&)>(&calibration_json),
    has<Report(const ClusterDraft&, const std::string&)>(&draft_report),
    has<Json(const ClusterDraft&, const std::string&)>(&draft_json),
    has<Report(const JobShapes&, const std::string&)>(&shapes_report),
    has<Json(const JobShapes&, const std::string&)>(&shapes_json),
};

#include <meshplan/report/catalog_view.hpp>
const Released kReportCatalogViewHeader{
    has_fields<CatalogEntry, Descriptor, std::variant<Model, Gpu, Tier, Cluster, Stack>>(
        &CatalogEntry::descriptor, &CatalogEntry::spec),
    has_method<CatalogEntry, DescriptorKind() const>(&CatalogEntry::kind),
    has_method<CatalogEntry, std::string() const>(&CatalogEntry::name),
    has_method<CatalogEntry, std::string() const>(&CatalogEntry::title),
    has<Report(const std::vector<CatalogEntry>&)>(&list_report),
    has<Json(const std::vector<CatalogEntry>&)>(&list_json),
    has<Report(const CatalogEntry&)>(&show_report),
    has<Json(const CatalogEntry&)>(&show_json),
};

#include <meshplan/report/charts.hpp>
const Released kReportChartsHeader{
    has_fields<PlotAxis, std::string, bool, bool>(&PlotAxis::title, &PlotAxis::logarithmic,
                                                  &PlotAxis::from_zero),
    has_fields<PlotPoint, double, double, std::string, std::string>(&PlotPoint::x, &PlotPoint::y,
                                                                    &PlotPoint::label, &PlotPoint::tooltip),
    has_fields<PlotSeries, std::string, std::vector<PlotPoint>, bool, bool, bool>(
        &PlotSeries::name, &PlotSeries::points, &PlotSeries::line, &PlotSeries::markers, &PlotSeries::muted),
    has_fields<PlotRule, double, std::string>(&PlotRule::value, &PlotRule::label),
    has_fields<Plot, std::string, PlotAxis, PlotAxis, std::vector<PlotSeries>, std::vector<PlotRule>,
               std::vector<PlotRule>, int>(&Plot::title, &Plot::x, &Plot::y, &Plot::series, &Plot::x_rules,
                                           &Plot::y_rules, &Plot::height),
    has_fields<StackedBar, std::string, std::vector<double>, std::string>(
        &StackedBar::label, &StackedBar::parts, &StackedBar::total),
    has_fields<StackedBars, std::string, std::string, std::vector<std::string>, std::vector<StackedBar>,
               std::optional<PlotRule>, std::string>(&StackedBars::title, &StackedBars::unit,
                                                     &StackedBars::part_names, &StackedBars::bars,
                                                     &StackedBars::limit, &StackedBars::muted_part),
    has<std::string(const Plot&)>(&plot_svg),
    has<std::string(const StackedBars&)>(&stacked_bars_svg),
    has<std::string(const std::string&)>(&standalone_svg),
};

#include <meshplan/report/check_view.hpp>
const Released kReportCheckViewHeader{
    has<Report(const CheckResult&, bool)>(&check_report),
    has<Json(const CheckResult&)>(&check_json),
    has<std::string(const CheckResult&)>(&check_junit),
    has<std::vector<Fact>(const PlanCheck&)>(&check_findings),
};

#include <meshplan/report/diagnosis_view.hpp>
const Released kReportDiagnosisViewHeader{
    has_fields<Findings, Launch, Estimate, std::optional<TrainingLog>, std::optional<LogComparison>, bool,
               std::vector<Change>, std::optional<Change>, std::vector<std::string>>(
        &Findings::launch, &Findings::estimate, &Findings::log, &Findings::comparison, &Findings::needs_cure,
        &Findings::changes, &Findings::better_layout, &Findings::export_command),
    has<Report(const Findings&)>(&diagnosis_report),
    has<Json(const Findings&)>(&diagnosis_json),
};

#include <meshplan/report/estimate_view.hpp>
const Released kReportEstimateViewHeader{
    has<Report(const ResolvedJob&, const Estimate&, const Timeline&)>(&estimate_report),
    has<Report(const ResolvedJob&, const Estimate&, const Timeline&, const Report&)>(&estimate_page),
    kSame<decltype(estimate_page(a<const ResolvedJob&>(), a<const Estimate&>(), a<const Timeline&>())),
          Report>,
};

#include <meshplan/report/job_view.hpp>
const Released kReportJobViewHeader{
    has<Report(const ResolvedJob&)>(&job_report),
    has<std::string(const Layout&)>(&describe_layout),
    has<std::vector<std::string>(const Job&, const Layout&)>(&unusual_choices),
    has<std::string(const Layout&)>(&describe_recompute),
    has<std::string(const Job&)>(&job_title),
    has<Json(const Job&)>(&job_json),
    has<Json(const Layout&)>(&layout_json),
    has<Json(const ResolvedJob&)>(&assumptions_json),
    has<Json(const Job&, const Estimate&)>(&estimate_json),
    has<Tone(Verdict)>(&tone_of),
};

#include <meshplan/report/render.hpp>
const Released kReportRenderHeader{
    has<const int>(&kTerminalWidth),
    has<std::string(const Report&, bool)>(&render_terminal),
    has<std::string(const Report&)>(&render_csv),
    has<std::string(const Report&)>(&render_markdown),
    has<std::string(const Report&, std::string_view, std::string_view)>(&render_html),
};

#include <meshplan/report/search_view.hpp>
const Released kReportSearchViewHeader{
    has_fields<SearchAnswer, ResolvedJob, SearchResult, std::vector<std::string>, std::vector<std::string>,
               std::optional<TrainingRun>, RunAssumptions>(
        &SearchAnswer::resolved, &SearchAnswer::result, &SearchAnswer::command, &SearchAnswer::safe_command,
        &SearchAnswer::run, &SearchAnswer::run_assumptions),
    has<Report(const SearchAnswer&)>(&search_report),
    has<Report(const SearchAnswer&, const Timeline&)>(&search_page),
    has<Json(const SearchAnswer&)>(&search_json),
    has<Report(const std::vector<SearchAnswer>&)>(&comparison_report),
    has<Report(const std::vector<SearchAnswer>&)>(&comparison_page),
};

#include <meshplan/report/size_view.hpp>
const Released kReportSizeViewHeader{
    has<Report(const std::vector<ClusterSizing>&, const SizeOptions&)>(&size_report),
    has<Json(const std::vector<ClusterSizing>&, const SizeOptions&)>(&size_json),
    has<std::vector<Figure>(const std::vector<ClusterSizing>&, const SizeGoal&)>(&size_figures),
};

#include <meshplan/report/text.hpp>
const Released kReportTextHeader{
    has<std::string(std::string_view)>(&displayable),
    has<int(std::string_view)>(&display_width),
    has<std::vector<std::string>(std::string_view, int)>(&wrap_words),
    has<std::vector<std::string>(std::string_view)>(&lines_of),
    has<std::string(const std::vector<std::string>&, std::string_view)>(&list_in_words),
    kSame<decltype(list_in_words(a<const std::vector<std::string>&>())), std::string>,
    has<std::string(std::int64_t, std::string_view)>(&counted),
    has<std::string(std::string_view)>(&escape_markup),
};

#include <meshplan/report/trace.hpp>
const Released kReportTraceHeader{
    has<std::string(const Timeline&, const Json&, const std::function<void(double)>&)>(&chrome_trace),
    kSame<decltype(chrome_trace(a<const Timeline&>(), a<const Json&>())), std::string>,
};

#include <meshplan/report/training_view.hpp>
const Released kReportTrainingViewHeader{
    has<Report(const TrainingRun&, const RunAssumptions&)>(&training_report),
    has<std::string(const RunAssumptions&)>(&describe_failures),
    has<void(const std::vector<TrainingRun>&, ReportTable&)>(&add_training_columns),
    has<Json(const TrainingRun&, const RunAssumptions&)>(&training_json),
};

#include <meshplan/report/validation_view.hpp>
const Released kReportValidationViewHeader{
    has<Report(const Validation&, const Accuracy&, const std::string&, bool)>(&validation_report),
    has<Json(const Validation&, const Accuracy&)>(&validation_json),
    has<std::string(const Validation&)>(&validation_svg),
};
