#include "released.hpp"

#include <meshplan/launch/advice.hpp>
const Released kLaunchAdviceHeader{
    has_fields<ChangedSetting, std::string, std::string, std::string>(
        &ChangedSetting::key, &ChangedSetting::from, &ChangedSetting::to),
    has_fields<Change, std::string, std::vector<ChangedSetting>, TrainingOptions, Estimate, double, bool,
               std::string>(&Change::summary, &Change::settings, &Change::options, &Change::estimate,
                            &Change::gain, &Change::moves_numerics, &Change::flags),
    has<std::vector<Change>(const Job&, const Estimate&)>(&improvements),
    has<std::vector<Change>(const Job&, const Estimate&)>(&cures),
    has<Change(const Job&, const Estimate&, const Estimate&)>(&change_to),
};

#include <meshplan/launch/framework.hpp>
const Released kLaunchFrameworkHeader{
    has_values({Framework::kMegatron, Framework::kTorchtitan, Framework::kDeepSpeed}),
    kHolds<(kCountOf<Framework> >= 3)>,
    has<std::string_view(Framework)>(&target_release),
};

#include <meshplan/launch/launch.hpp>
const Released kLaunchLaunchHeader{
    has<const std::string_view>(&kScriptModelName),
    has_fields<Remark, Location, std::string, std::string, bool>(&Remark::where, &Remark::subject,
                                                                 &Remark::text, &Remark::saves_time),
    has_fields<Remarks, std::vector<Remark>, std::vector<Remark>, std::vector<Remark>,
               std::vector<std::string>, std::vector<std::string>>(&Remarks::unresolved, &Remarks::unmodelled,
                                                                   &Remarks::traps, &Remarks::other_flags,
                                                                   &Remarks::other_unknowns),
    kSame<Variables, std::map<std::string, std::string>>,
    has_fields<LaunchInput, std::string, std::string, std::string, std::string, Node, Variables>(
        &LaunchInput::path, &LaunchInput::text, &LaunchInput::log_path, &LaunchInput::log_text,
        &LaunchInput::settings, &LaunchInput::variables),
    has_fields<Launch, Framework, ResolvedJob, Layout, std::optional<std::string>, Remarks,
               std::vector<std::string>, bool, std::string>(
        &Launch::framework, &Launch::resolved, &Launch::layout, &Launch::refusal, &Launch::remarks,
        &Launch::flags, &Launch::older_release, &Launch::compile_flag),
    has<Launch(const LaunchInput&, const Catalog&)>(&read_launch),
};

#include <meshplan/launch/training_log.hpp>
const Released kLaunchTrainingLogHeader{
    has_fields<StepReport, std::int64_t, Seconds, double, FlopsPerSecond, int, Seconds>(
        &StepReport::step, &StepReport::time, &StepReport::tokens_per_s_per_gpu, &StepReport::flop_rate,
        &StepReport::global_batch, &StepReport::data_wait),
    has_fields<TrainingLog, std::string, std::vector<StepReport>, Bytes, Bytes, std::optional<Location>, int>(
        &TrainingLog::path, &TrainingLog::reports, &TrainingLog::peak_allocated, &TrainingLog::peak_reserved,
        &TrainingLog::out_of_memory, &TrainingLog::allocation_retries),
    has<TrainingLog(std::string_view, const std::string&)>(&read_training_log),
};

#include <meshplan/launch/diagnosis.hpp>
const Released kLaunchDiagnosisHeader{
    has_values({Pace::kNormal, Pace::kSlow, Pace::kFast}),
    kHolds<(kCountOf<Pace> >= 3)>,
    has_fields<MeasuredSteps, int, int, Seconds, Seconds, Seconds, Seconds, Seconds, Seconds, Seconds,
               FlopsPerSecond>(&MeasuredSteps::reports, &MeasuredSteps::warm_up, &MeasuredSteps::median,
                               &MeasuredSteps::mean, &MeasuredSteps::quick, &MeasuredSteps::slow,
                               &MeasuredSteps::stalled, &MeasuredSteps::latest, &MeasuredSteps::data_wait,
                               &MeasuredSteps::logged_rate),
    has_fields<FlopCount, std::string, FlopsPerSecond, double, bool>(
        &FlopCount::convention, &FlopCount::rate, &FlopCount::mfu, &FlopCount::is_the_logs),
    has_fields<Cause, std::string, std::string, std::string, double>(&Cause::key, &Cause::title,
                                                                     &Cause::evidence, &Cause::likelihood),
    has_fields<LogComparison, MeasuredSteps, double, double, Pace, std::vector<FlopCount>, std::vector<Cause>,
               std::vector<std::string>>(
        &LogComparison::measured, &LogComparison::gap, &LogComparison::tolerance, &LogComparison::pace,
        &LogComparison::counts, &LogComparison::causes, &LogComparison::notes),
    has<std::optional<MeasuredSteps>(const TrainingLog&, const Job&)>(&steady_steps),
    has<std::optional<LogComparison>(const Launch&, const Estimate&, const TrainingLog&)>(&compare_with_log),
};

#include <meshplan/launch/export.hpp>
const Released kLaunchExportHeader{
    has_fields<ExportedScript, std::string, std::vector<std::string>>(&ExportedScript::text,
                                                                      &ExportedScript::caveats),
    has<void(const Job&, Framework)>(&check_exportable),
    has<ExportedScript(const Job&, const Estimate&, Framework, bool)>(&export_script),
    has<std::vector<Change>(const Launch&, std::vector<Change>)>(&in_the_launchs_flags),
};

#include <meshplan/launch/shell.hpp>
const Released kLaunchShellHeader{
    has<std::string(std::string_view)>(&shell_word),
};
