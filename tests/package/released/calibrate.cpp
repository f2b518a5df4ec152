#include "released.hpp"

#include <meshplan/calibrate/row_label.hpp>
const Released kCalibrateRowLabelHeader{
    has_fields<RowLabel, Location, std::string, std::string, std::string>(&RowLabel::where, &RowLabel::id,
                                                                          &RowLabel::set, &RowLabel::sweep),
    has<RowLabel(const Node&)>(&read_label),
    has<const std::vector<std::string>&()>(&label_columns),
    has<std::vector<std::string>(const Table&, const std::vector<std::string>&)>(&foreign_columns),
    has<Node(Node, const Node&)>(&with_defaults),
};

#include <meshplan/calibrate/validation.hpp>
const Released kCalibrateValidationHeader{
    has_values({RowKind::kRun, RowKind::kGemm, RowKind::kAttention, RowKind::kStream, RowKind::kLaunch,
                RowKind::kSlices, RowKind::kCollective, RowKind::kSmallCollective}),
    kHolds<(kCountOf<RowKind> >= 8)>,
    has_fields<Comparison, std::string, std::optional<double>, std::optional<double>>(
        &Comparison::column, &Comparison::predicted, &Comparison::measured),
    has_method<Comparison, bool() const>(&Comparison::is_time),
    has_method<Comparison, Seconds() const>(&Comparison::time_unit),
    has_method<Comparison, std::optional<double>() const>(&Comparison::error),
    has_fields<ValidatedRow, RowKind, RowLabel, std::string, std::vector<Comparison>, std::optional<Verdict>,
               std::optional<bool>, std::string>(
        &ValidatedRow::kind, &ValidatedRow::label, &ValidatedRow::description, &ValidatedRow::values,
        &ValidatedRow::verdict, &ValidatedRow::oom, &ValidatedRow::error),
    has_fields<Validation, std::vector<ValidatedRow>, std::vector<std::string>>(&Validation::rows,
                                                                                &Validation::notes),
    has<Validation(const std::vector<std::string>&, const Node&, const Catalog&)>(&validate),
};

#include <meshplan/calibrate/accuracy.hpp>
const Released kCalibrateAccuracyHeader{
    has_fields<ErrorSummary, int, double, double, double, double, double>(
        &ErrorSummary::count, &ErrorSummary::mean, &ErrorSummary::median, &ErrorSummary::signed_mean,
        &ErrorSummary::p80, &ErrorSummary::worst),
    has<ErrorSummary(const std::vector<double>&)>(&summarise_errors),
    has<double(const std::vector<double>&, const std::vector<double>&)>(&rank_correlation),
    has_fields<SetAccuracy, RowKind, std::string, ErrorSummary>(&SetAccuracy::kind, &SetAccuracy::set,
                                                                &SetAccuracy::time),
    has_fields<SweepAccuracy, std::string, int, double, double>(
        &SweepAccuracy::sweep, &SweepAccuracy::runs, &SweepAccuracy::rank_correlation, &SweepAccuracy::loss),
    has_fields<Miss, std::size_t, Comparison>(&Miss::row, &Miss::value),
    has_fields<Accuracy, int, std::vector<SetAccuracy>, EnumMap<RowKind, ErrorSummary>,
               std::vector<SweepAccuracy>, double, double, ErrorSummary, ErrorSummary, EnumMap<Verdict, int>,
               EnumMap<Verdict, int>, std::vector<Miss>>(
        &Accuracy::unpredicted, &Accuracy::sets, &Accuracy::time, &Accuracy::sweeps,
        &Accuracy::mean_rank_correlation, &Accuracy::mean_loss, &Accuracy::allocated, &Accuracy::reserved,
        &Accuracy::ran, &Accuracy::ran_out_of_memory, &Accuracy::worst),
    has<Accuracy(const Validation&, std::size_t)>(&accuracy_of),
    kSame<decltype(accuracy_of(a<const Validation&>())), Accuracy>,
};

#include <meshplan/calibrate/collective_runs.hpp>
const Released kCalibrateCollectiveRunsHeader{
    has<const Bytes>(&kTrainingSize),
    has<const Bytes>(&kLargestBuffer),
    has_fields<CollectiveRun, RowLabel, Collective, int, int, Bytes, std::optional<Seconds>,
               std::optional<Node>, std::string, std::optional<BytesPerSecond>>(
        &CollectiveRun::label, &CollectiveRun::op, &CollectiveRun::ranks, &CollectiveRun::nodes,
        &CollectiveRun::size, &CollectiveRun::time, &CollectiveRun::cluster, &CollectiveRun::device,
        &CollectiveRun::nic_rate),
    has<const std::vector<std::string>&()>(&collective_columns),
    has<bool(const Table&)>(&is_collective_table),
    has<Collective(const Node&)>(&read_collective),
    has<std::optional<BytesPerSecond>(const Node&)>(&nic_rate_in),
    has<CollectiveRun(const Node&)>(&read_collective_run),
    has<std::vector<CollectiveRun>(const Table&)>(&read_collective_table),
    has<Node(const CollectiveRun&, const Node*)>(&cluster_reference),
    has<Cluster(const CollectiveRun&, const Cluster&)>(&links_used_by),
    has<Group(const CollectiveRun&)>(&group_of),
    has<Seconds(const Cluster&, const CollectiveRun&)>(&predicted_time),
    has<std::string(const CollectiveRun&)>(&describe),
};

#include <meshplan/calibrate/kernel_tables.hpp>
const Released kCalibrateKernelTablesHeader{
    has_values({KernelTable::kGemm, KernelTable::kAttention, KernelTable::kStream, KernelTable::kLaunch,
                KernelTable::kSlices}),
    kHolds<(kCountOf<KernelTable> >= 5)>,
    has_values({GemmLibrary::kCublasLt, GemmLibrary::kMeshplan}),
    kHolds<(kCountOf<GemmLibrary> >= 2)>,
    has_fields<GemmCall, Gemm, GemmLibrary, std::optional<GemmExtra>>(&GemmCall::shape, &GemmCall::library,
                                                                      &GemmCall::includes),
    kHolds<std::totally_ordered<GemmCall>>,
    has_fields<AttentionCall, Attention, AttentionPass>(&AttentionCall::shape, &AttentionCall::pass),
    kHolds<std::totally_ordered<AttentionCall>>,
    has_fields<StreamCall, StreamKernel, std::int64_t>(&StreamCall::kernel, &StreamCall::bytes),
    kHolds<std::totally_ordered<StreamCall>>,
    has_fields<SlicedCall, Gemm, int, bool>(&SlicedCall::shape, &SlicedCall::slices, &SlicedCall::pdl),
    kHolds<std::totally_ordered<SlicedCall>>,
    kSame<KernelCall, std::variant<GemmCall, AttentionCall, StreamCall, Overhead, SlicedCall>>,
    has_fields<KernelTiming, KernelCall, Seconds, Location>(&KernelTiming::call, &KernelTiming::time,
                                                            &KernelTiming::where),
    has<const std::vector<std::string>&()>(&kernel_columns),
    has<std::optional<KernelTable>(const Table&)>(&kernel_table_of),
    has<std::vector<KernelCall>(KernelTable, const Node&, const Node&)>(&read_calls),
    has<std::vector<KernelTiming>(KernelTable, const Node&, const Node&)>(&read_timings),
    has<std::string(const KernelCall&)>(&time_column),
    has<std::string(const KernelCall&)>(&describe),
    has<Seconds(const Gpu&, const KernelCall&)>(&predicted_time),
    has<GemmExtra(const Gpu&, const GemmCall&)>(&extra_of),
};

#include <meshplan/calibrate/measurements.hpp>
const Released kCalibrateMeasurementsHeader{
    has_fields<CardTimings, std::string, std::optional<Node>, Node, std::vector<KernelTiming>>(
        &CardTimings::source, &CardTimings::gpu, &CardTimings::metadata, &CardTimings::timings),
    has_method<CardTimings, std::string(std::string_view) const>(&CardTimings::fact),
    has_method<CardTimings, bool() const>(&CardTimings::is_probed),
    has_method<CardTimings, std::string() const>(&CardTimings::name),
    has_fields<TopologyFile, std::string, std::string>(&TopologyFile::source, &TopologyFile::text),
    has_fields<Measurements, std::vector<std::string>, std::vector<CardTimings>, std::vector<CollectiveRun>,
               std::vector<Node>, std::vector<TopologyFile>, std::vector<std::string>>(
        &Measurements::files, &Measurements::cards, &Measurements::collectives, &Measurements::runs,
        &Measurements::topologies, &Measurements::notes),
    has<Measurements(const std::vector<std::string>&, const Node*)>(&read_measurements),
    kSame<decltype(read_measurements(a<const std::vector<std::string>&>())), Measurements>,
    has<Cluster(const Node&, const Catalog&)>(&cluster_of_gpu),
    has<Cluster(Measurements&, const Node*, const Catalog&)>(&settle_hardware),
};

#include <meshplan/calibrate/cards.hpp>
const Released kCalibrateCardsHeader{
    has<const double>(&kSlowCard),
    has_fields<CardSpeed, std::string, std::string, EnumMap<KernelTable, double>>(
        &CardSpeed::name, &CardSpeed::uuid, &CardSpeed::slowdown),
    has_method<CardSpeed, double() const>(&CardSpeed::worst),
    has_fields<MergedCards, std::vector<KernelTiming>, std::vector<CardSpeed>, std::size_t>(
        &MergedCards::timings, &MergedCards::cards, &MergedCards::slowest),
    has<MergedCards(const std::vector<CardTimings>&)>(&merge_cards),
};

#include <meshplan/calibrate/job_shapes.hpp>
const Released kCalibrateJobShapesHeader{
    has_fields<JobShapes, std::set<Gemm>, std::set<Attention>, int, int>(
        &JobShapes::gemms, &JobShapes::attention, &JobShapes::beyond_probe, &JobShapes::layouts),
    has_method<JobShapes, std::size_t() const>(&JobShapes::size),
    has<JobShapes(const Job&, const std::vector<Layout>&, std::size_t)>(&shapes_of),
    has<std::string(const JobShapes&)>(&shapes_csv),
};

#include <meshplan/calibrate/kernel_fit.hpp>
const Released kCalibrateKernelFitHeader{
    has_fields<ErrorSpread, double, double>(&ErrorSpread::median, &ErrorSpread::p90),
    has_fields<FamilyFit, KernelTable, std::string, int, double, ErrorSpread, ErrorSpread, ErrorSpread, bool,
               std::vector<KernelTiming>, FlopsPerSecond, BytesPerSecond>(
        &FamilyFit::table, &FamilyFit::name, &FamilyFit::rows, &FamilyFit::speed, &FamilyFit::before,
        &FamilyFit::fitted, &FamilyFit::held_out, &FamilyFit::has_held_out, &FamilyFit::outliers,
        &FamilyFit::flop_rate, &FamilyFit::bandwidth),
    has<std::string(AttentionKernel, AttentionPass)>(&family_name),
    has_fields<KernelFit, Gpu, std::vector<FamilyFit>, std::vector<Precision>, std::vector<Overhead>>(
        &KernelFit::gpu, &KernelFit::families, &KernelFit::followers, &KernelFit::overheads),
    has_fields<KernelFitOptions, GemmLibrary, int>(&KernelFitOptions::library, &KernelFitOptions::folds),
    has<KernelFit(const Gpu&, const std::vector<KernelTiming>&, const KernelFitOptions&)>(&fit_kernels),
    kSame<decltype(fit_kernels(a<const Gpu&>(), a<const std::vector<KernelTiming>&>())), KernelFit>,
    has<Gpu(Gpu)>(&with_neutral_kernels),
};

#include <meshplan/calibrate/link_fit.hpp>
const Released kCalibrateLinkFitHeader{
    has_fields<FittedLink, Tier, int, double, double, std::optional<double>>(
        &FittedLink::tier, &FittedLink::runs, &FittedLink::error_before, &FittedLink::error_fitted,
        &FittedLink::error_held_out),
    has_fields<LinkFit, Cluster, std::vector<FittedLink>, std::vector<std::string>>(
        &LinkFit::cluster, &LinkFit::links, &LinkFit::warnings),
    has<LinkFit(const Cluster&, const std::vector<CollectiveRun>&)>(&fit_links),
    has<std::string(const LinkFit&)>(&links_yaml),
    has<const Tier*(const Cluster&, std::string_view)>(&tier_with_link),
    has<void(Cluster&, const Node&)>(&apply_links),
};

#include <meshplan/calibrate/profile.hpp>
const Released kCalibrateProfileHeader{
    has_fields<Profile, std::string, Node, std::optional<Node>, std::optional<Node>, std::optional<Node>,
               std::optional<Node>, std::optional<Node>, std::optional<Node>, std::optional<Node>,
               std::optional<Node>, std::optional<Node>, std::optional<Node>>(
        &Profile::path, &Profile::gpu, &Profile::power, &Profile::training_rate, &Profile::kernels,
        &Profile::timed_gemms, &Profile::timed_attention, &Profile::host_bandwidth, &Profile::links,
        &Profile::stack, &Profile::measured, &Profile::errors),
    has<Profile(const Node&)>(&load_profile),
    has<Profile(const Node&, const std::string&)>(&parse_profile),
    has<std::string(const Profile&)>(&profile_yaml),
    has<bool(const Profile&, const Gpu&)>(&is_profile_of),
    has<void(const Profile&, Gpu&)>(&apply_profile),
    has<void(const Profile&, Cluster&)>(&apply_profile),
    has<void(const Profile&, ResolvedJob&)>(&apply_profile),
    has<ResolvedJob(const Node&, const Catalog&)>(&load_job),
    has<ResolvedJob(const Node&, DescriptorCache&)>(&load_job),
};

#include <meshplan/calibrate/least_squares.hpp>
const Released kCalibrateLeastSquaresHeader{
    has_fields<Unknown, double, double, double, double>(&Unknown::prior, &Unknown::spread, &Unknown::min,
                                                        &Unknown::max),
    kSame<Residuals, std::function<std::vector<double>(const std::vector<double>&)>>,
    has<std::vector<double>(const std::vector<Unknown>&, const Residuals&, double)>(&fit_least_squares),
    kSame<decltype(fit_least_squares(a<const std::vector<Unknown>&>(), a<const Residuals&>())),
          std::vector<double>>,
    has<double(std::vector<double>, double)>(&quantile),
};

#include <meshplan/calibrate/runs.hpp>
const Released kCalibrateRunsHeader{
    has_fields<RunMeasurements, std::optional<Seconds>, std::optional<Bytes>, std::optional<Bytes>,
               std::optional<bool>>(&RunMeasurements::step_time, &RunMeasurements::peak_allocated,
                                    &RunMeasurements::peak_reserved, &RunMeasurements::oom),
    has_fields<MeasuredRun, RowLabel, RunMeasurements, Job, Layout>(
        &MeasuredRun::label, &MeasuredRun::measured, &MeasuredRun::job, &MeasuredRun::layout),
    has<const std::vector<std::string>&()>(&run_columns),
    has<bool(const Table&)>(&is_run_table),
    has<RunMeasurements(const Node&)>(&read_run_measurements),
    has<MeasuredRun(const Node&, DescriptorCache&)>(&read_run),
    has<std::vector<MeasuredRun>(const std::string&, DescriptorCache&)>(&load_runs),
};

#include <meshplan/calibrate/run_fit.hpp>
const Released kCalibrateRunFitHeader{
    has_fields<RunUnknown, Unknown, std::function<bool(const Job&)>, std::function<void(Job&, double)>>(
        &RunUnknown::range, &RunUnknown::applies, &RunUnknown::set),
    has<RunUnknown(const RuntimeConstant&, double, double)>(&runtime_unknown),
    has<std::vector<double>(std::vector<MeasuredRun>&, const std::vector<RunUnknown>&,
                            const std::function<double(const MeasuredRun&)>&)>(&fit_to_runs),
    has_fields<TunedConstant, std::string, std::string, std::string>(
        &TunedConstant::key, &TunedConstant::before, &TunedConstant::after),
    has_fields<StackFit, std::string, std::vector<TunedConstant>, int, double, double>(
        &StackFit::stack, &StackFit::constants, &StackFit::runs, &StackFit::error_before,
        &StackFit::error_after),
    has<StackFit(std::vector<MeasuredRun>)>(&fit_stack),
};

#include <meshplan/calibrate/calibration.hpp>
const Released kCalibrateCalibrationHeader{
    has_fields<CalibrationOptions, GemmLibrary, bool, std::optional<Profile>, std::optional<JobShapes>,
               Catalog, Node>(&CalibrationOptions::library, &CalibrationOptions::fresh,
                              &CalibrationOptions::base, &CalibrationOptions::job,
                              &CalibrationOptions::catalog, &CalibrationOptions::run_defaults),
    has_fields<SecondOpinion, Precision, int, double>(&SecondOpinion::format, &SecondOpinion::shapes,
                                                      &SecondOpinion::speed),
    has_fields<Calibration, Profile, Cluster, std::vector<std::string>, GemmLibrary, std::optional<KernelFit>,
               Node, std::vector<CardSpeed>, std::vector<SecondOpinion>, std::optional<JobShapes>, int,
               std::vector<FittedLink>, std::optional<StackFit>, std::vector<std::string>,
               std::vector<std::string>>(&Calibration::profile, &Calibration::cluster, &Calibration::files,
                                         &Calibration::library, &Calibration::kernels, &Calibration::card,
                                         &Calibration::cards, &Calibration::second_opinions,
                                         &Calibration::job, &Calibration::timed_shapes, &Calibration::links,
                                         &Calibration::stack, &Calibration::notes, &Calibration::warnings),
    has<Calibration(const Cluster&, const Measurements&, const CalibrationOptions&)>(&calibrate),
};

#include <meshplan/calibrate/nccl_log.hpp>
const Released kCalibrateNcclLogHeader{
    has_fields<NcclLog, std::vector<CollectiveRun>, std::vector<std::string>>(&NcclLog::runs,
                                                                              &NcclLog::notes),
    has<bool(std::string_view)>(&is_nccl_log),
    has<NcclLog(std::string_view, const std::string&, const Node*)>(&read_nccl_log),
    kSame<decltype(read_nccl_log(a<std::string_view>(), a<const std::string&>())), NcclLog>,
};

#include <meshplan/calibrate/topology.hpp>
const Released kCalibrateTopologyHeader{
    has_fields<ClusterDraft, std::string, std::string, std::vector<std::string>, std::vector<std::string>>(
        &ClusterDraft::yaml, &ClusterDraft::base, &ClusterDraft::findings, &ClusterDraft::assumptions),
    has<bool(std::string_view)>(&is_topology),
    has<ClusterDraft(std::string_view, const std::string&, const Catalog&, const Node*)>(&draft_cluster),
    kSame<decltype(draft_cluster(a<std::string_view>(), a<const std::string&>(), a<const Catalog&>())),
          ClusterDraft>,
};
