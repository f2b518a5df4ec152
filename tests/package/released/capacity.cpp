#include "released.hpp"

#include <meshplan/capacity/amounts.hpp>
const Released kCapacityAmountsHeader{
    has<std::string(double)>(&format_amount),
    has<std::string(Seconds)>(&format_duration),
    has<double(const Node&)>(&read_amount),
};

#include <meshplan/capacity/goodput.hpp>
const Released kCapacityGoodputHeader{
    has_fields<Interruptions, Seconds, Seconds, Seconds, Seconds>(
        &Interruptions::between_failures, &Interruptions::stall, &Interruptions::background_write,
        &Interruptions::restart),
    has_fields<Goodput, double, double, double, double>(&Goodput::useful, &Goodput::saving, &Goodput::redone,
                                                        &Goodput::restarting),
    has<Goodput(const Interruptions&, Seconds)>(&goodput),
    has<Seconds(const Interruptions&, Seconds)>(&best_interval),
};

#include <meshplan/capacity/training.hpp>
const Released kCapacityTrainingHeader{
    has_values({SaveMode::kSync, SaveMode::kAsync}),
    kHolds<(kCountOf<SaveMode> >= 2)>,
    has_fields<RunAssumptions, double, std::optional<double>, double, Seconds, BytesPerSecond, BytesPerSecond,
               SaveMode, Seconds, Watts>(
        &RunAssumptions::tokens, &RunAssumptions::price, &RunAssumptions::failure_rate,
        &RunAssumptions::restart_time, &RunAssumptions::storage_bandwidth,
        &RunAssumptions::storage_bandwidth_per_node, &RunAssumptions::checkpoint,
        &RunAssumptions::checkpoint_interval, &RunAssumptions::node_power),
    has<const std::vector<SettingKey>&()>(&run_keys),
    has<RunAssumptions(const Node&, const Cluster&, const Catalog&)>(&read_assumptions),
    has_fields<TrainingRun, double, double, Seconds, double, Joules, std::optional<double>, double, Bytes,
               Seconds, Interruptions, Goodput, double>(
        &TrainingRun::tokens, &TrainingRun::steps, &TrainingRun::wall_time, &TrainingRun::gpu_hours,
        &TrainingRun::energy, &TrainingRun::cost, &TrainingRun::tokens_per_s, &TrainingRun::checkpoint_size,
        &TrainingRun::checkpoint_interval, &TrainingRun::interruptions, &TrainingRun::goodput,
        &TrainingRun::failures),
    has_method<TrainingRun, double() const>(&TrainingRun::days),
    has<Bytes(const Job&)>(&checkpoint_size),
    has<BytesPerSecond(const Job&, const RunAssumptions&)>(&storage_bandwidth),
    has<TrainingRun(const Job&, Seconds, const RunAssumptions&)>(&training_run),
};

#include <meshplan/capacity/baseline.hpp>
const Released kCapacityBaselineHeader{
    has<const std::string_view>(&kLockSuffix),
    has_values({PlanInput::kModel, PlanInput::kCluster, PlanInput::kStack, PlanInput::kCalibration,
                PlanInput::kPins}),
    kHolds<(kCountOf<PlanInput> >= 5)>,
    has_fields<Fingerprint, std::string, std::string>(&Fingerprint::digest, &Fingerprint::summary),
    kHolds<std::equality_comparable<Fingerprint>>,
    has_values({Metric::kStepTime, Metric::kThroughput, Metric::kMfu, Metric::kMemory, Metric::kHeadroom,
                Metric::kDays, Metric::kCost}),
    kHolds<(kCountOf<Metric> >= 7)>,
    kSame<Metrics, EnumMap<Metric, std::optional<double>>>,
    has_fields<PlanInputs, std::string, EnumMap<PlanInput, Fingerprint>, Entries<std::string>>(
        &PlanInputs::meshplan, &PlanInputs::fingerprints, &PlanInputs::job),
    kHolds<std::equality_comparable<PlanInputs>>,
    has_fields<Baseline, PlanInputs, Entries<std::string>, Metrics, Entries<double>, Entries<double>>(
        &Baseline::inputs, &Baseline::layout, &Baseline::metrics, &Baseline::time_s, &Baseline::memory_gib),
    kHolds<std::equality_comparable<Baseline>>,
    has<Metrics(const Estimate&, const std::optional<TrainingRun>&)>(&metrics_of),
    has<Baseline(PlanInputs, const Job&, const Estimate&, const Metrics&)>(&baseline_of),
    has<std::string(const Baseline&)>(&lock_text),
    has<Baseline(const Node&)>(&read_lock),
    kSame<Entries<int>, std::vector<std::pair<std::string, int>>>,
};

#include <meshplan/capacity/drift.hpp>
const Released kCapacityDriftHeader{
    has_fields<InputChange, std::string, std::string>(&InputChange::input, &InputChange::text),
    has_fields<PartChange, std::string, double>(&PartChange::part, &PartChange::change),
    has_fields<Movement, Metric, double, double, std::vector<PartChange>>(
        &Movement::metric, &Movement::before, &Movement::after, &Movement::parts),
    has_method<Movement, bool() const>(&Movement::is_worse),
    has<std::vector<InputChange>(const PlanInputs&, const PlanInputs&)>(&input_changes),
    has<std::string(const Entries<std::string>&, const Entries<std::string>&)>(&entry_changes),
    has<std::vector<Movement>(const Baseline&, const Baseline&, double, bool)>(&movements),
    has<std::string(const Movement&)>(&describe),
    has<std::string(Metric, double)>(&format_metric),
    has<std::string_view(Metric)>(&metric_words),
};

#include <meshplan/capacity/plan_file.hpp>
const Released kCapacityPlanFileHeader{
    has_values({Requirement::kMaxStepTime, Requirement::kMinThroughput, Requirement::kMinMfu,
                Requirement::kMinHeadroom, Requirement::kMaxDays, Requirement::kMaxCost}),
    kHolds<(kCountOf<Requirement> >= 6)>,
    kSame<Requirements, EnumMap<Requirement, std::optional<double>>>,
    has_fields<PlanFile, std::string, Node, Requirements, double>(&PlanFile::path, &PlanFile::settings,
                                                                  &PlanFile::require, &PlanFile::tolerance),
    has<PlanFile(const std::string&)>(&read_plan),
    has<Requirements(const Node&)>(&read_requirements),
    has<Job(Job, const Requirements&)>(&with_required_headroom),
    has<Node(const PlanFile&, const Node&, const Catalog&)>(&under_flags),
    kSame<decltype(under_flags(a<const PlanFile&>(), a<const Node&>())), Node>,
    has<bool(const Node&, const Model&)>(&pins_one_layout),
    has<std::string(const std::string&, const Node&, const Job&, const Layout&)>(&plan_text),
    has<Node(const Model&, const Layout&)>(&pinning_settings),
    has_fields<FoundPlans, std::vector<std::string>, std::vector<std::string>>(&FoundPlans::plans,
                                                                               &FoundPlans::skipped),
    has<FoundPlans(const std::vector<std::string>&)>(&find_plans),
};

#include <meshplan/capacity/check.hpp>
const Released kCapacityCheckHeader{
    has_fields<CheckOptions, bool, bool, int, std::optional<Node>, std::function<void(double)>>(
        &CheckOptions::update, &CheckOptions::suggest, &CheckOptions::threads, &CheckOptions::calibration,
        &CheckOptions::progress),
    has_values({PlanStatus::kHolds, PlanStatus::kFails, PlanStatus::kMalformed}),
    kHolds<(kCountOf<PlanStatus> >= 3)>,
    has_fields<RequirementCheck, Requirement, double, double, bool>(
        &RequirementCheck::requirement, &RequirementCheck::limit, &RequirementCheck::actual,
        &RequirementCheck::holds),
    has_fields<PlanCheck, std::string, std::string, double, std::optional<Job>, std::optional<Estimate>,
               RunAssumptions, std::optional<TrainingRun>, std::vector<RequirementCheck>,
               std::optional<Baseline>, std::vector<Movement>, std::vector<InputChange>, std::string, bool,
               std::vector<std::string>, std::optional<Estimate>>(
        &PlanCheck::path, &PlanCheck::error, &PlanCheck::tolerance, &PlanCheck::job, &PlanCheck::estimate,
        &PlanCheck::assumptions, &PlanCheck::run, &PlanCheck::requirements, &PlanCheck::baseline,
        &PlanCheck::movements, &PlanCheck::changes, &PlanCheck::layout_change, &PlanCheck::lock_written,
        &PlanCheck::failures, &PlanCheck::suggestion),
    has_method<PlanCheck, PlanStatus() const>(&PlanCheck::status),
    has_fields<CheckResult, std::vector<PlanCheck>, std::vector<std::string>>(&CheckResult::plans,
                                                                              &CheckResult::skipped),
    has_method<CheckResult, int(PlanStatus) const>(&CheckResult::count),
    has<CheckResult(const std::vector<std::string>&, const Catalog&, const CheckOptions&)>(&check_plans),
    kSame<decltype(check_plans(a<const std::vector<std::string>&>(), a<const Catalog&>())), CheckResult>,
};

#include <meshplan/capacity/sizing.hpp>
const Released kCapacitySizingHeader{
    has_fields<SizeGoal, std::optional<double>, std::optional<double>>(&SizeGoal::days, &SizeGoal::budget),
    has_method<SizeGoal, bool(const TrainingRun&) const>(&SizeGoal::is_met_by),
    has_fields<SizeOptions, SizeGoal, int, int, LayoutPins, bool, int, std::function<void(double)>>(
        &SizeOptions::goal, &SizeOptions::max_gpus, &SizeOptions::step, &SizeOptions::pins,
        &SizeOptions::any_stack, &SizeOptions::threads, &SizeOptions::progress),
    has_fields<SizePoint, int, int, Estimate, TrainingRun, double, bool>(
        &SizePoint::gpus, &SizePoint::global_batch, &SizePoint::estimate, &SizePoint::run,
        &SizePoint::efficiency, &SizePoint::on_grid),
    has_fields<Sizing, std::vector<SizePoint>, std::string, int, int, int, int, int, int, int, int, int>(
        &Sizing::curve, &Sizing::why_none, &Sizing::tried, &Sizing::largest_tried, &Sizing::step,
        &Sizing::fewest_that_fit, &Sizing::fewest_for_days, &Sizing::fastest_in_budget, &Sizing::fastest,
        &Sizing::cheapest, &Sizing::stops_paying),
    has_method<Sizing, const SizePoint*(int) const>(&Sizing::at),
    has_method<Sizing, const SizePoint*(const SizeGoal&) const>(&Sizing::answer_to),
    has<const double>(&kPayingSpeedup),
    has<Sizing(const ResolvedJob&, const RunAssumptions&, const SizeOptions&)>(&size_job),
    kSame<BestLayout, std::function<std::optional<Estimate>(const Job&)>>,
    has<Sizing(const ResolvedJob&, const RunAssumptions&, const SizeOptions&, const BestLayout&)>(&size_job),
    has_fields<ClusterSizing, std::string, ResolvedJob, RunAssumptions, Sizing>(
        &ClusterSizing::label, &ClusterSizing::resolved, &ClusterSizing::assumptions, &ClusterSizing::sizing),
    has_fields<SizeChoice, const ClusterSizing*, const SizePoint*>(&SizeChoice::cluster, &SizeChoice::point),
    has_method<SizeChoice, Job() const>(&SizeChoice::job),
    has<std::optional<SizeChoice>(const std::vector<ClusterSizing>&, const SizeGoal&)>(&best_choice),
};
