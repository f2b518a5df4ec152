#include "released.hpp"

#include <meshplan/simulate/estimate.hpp>
const Released kSimulateEstimateHeader{
    has_values({Verdict::kFits, Verdict::kTight, Verdict::kOom}),
    kHolds<(kCountOf<Verdict> >= 3)>,
    has_values({MemoryPart::kWeights, MemoryPart::kGradients, MemoryPart::kOptimizer,
                MemoryPart::kActivations, MemoryPart::kLogits, MemoryPart::kBuffers}),
    kHolds<(kCountOf<MemoryPart> >= 6)>,
    has_fields<StageMemory, EnumMap<MemoryPart, Bytes>, Bytes, Bytes, Bytes, int, double>(
        &StageMemory::parts, &StageMemory::allocated, &StageMemory::reserved, &StageMemory::host,
        &StageMemory::layers, &StageMemory::micro_batches_in_flight),
    has_fields<MemoryEstimate, std::vector<StageMemory>, int, Bytes, Bytes, Bytes, Bytes, Bytes, Bytes,
               Verdict>(&MemoryEstimate::stages, &MemoryEstimate::fullest_stage,
                        &MemoryEstimate::peak_allocated, &MemoryEstimate::peak_reserved,
                        &MemoryEstimate::overhead, &MemoryEstimate::capacity, &MemoryEstimate::host_needed,
                        &MemoryEstimate::host_capacity, &MemoryEstimate::verdict),
    has_method<MemoryEstimate, Bytes() const>(&MemoryEstimate::needed),
    has_method<MemoryEstimate, Bytes() const>(&MemoryEstimate::headroom),
    has_fields<GroupLink, std::string, int, std::string, std::string, BytesPerSecond>(
        &GroupLink::group, &GroupLink::size, &GroupLink::tier, &GroupLink::link, &GroupLink::bandwidth),
    has_fields<ErrorBand, double, std::string, std::vector<std::string>>(
        &ErrorBand::relative, &ErrorBand::set, &ErrorBand::unvalidated),
    has_fields<Estimate, Layout, int, Seconds, TimeParts, int, double, Flops, double, MemoryEstimate,
               std::vector<GroupLink>, ErrorBand, std::string, std::vector<std::string>>(
        &Estimate::layout, &Estimate::micro_batches, &Estimate::step_time, &Estimate::time,
        &Estimate::busiest_stage, &Estimate::tokens_per_s_per_gpu, &Estimate::model_flops, &Estimate::mfu,
        &Estimate::memory, &Estimate::links, &Estimate::band, &Estimate::bottleneck, &Estimate::warnings),
    has<Estimate(const Job&, const Layout&)>(&estimate),
    has<Bytes(const Job&, const Layout&, Bytes)>(&memory_needed),
    has<Verdict(const Job&, Bytes)>(&verdict_on),
    has<Bytes(const Job&, const Layout&, const Pipeline&)>(&memory_needed),
    has<Bytes(const Job&, const Pipeline&)>(&host_needed),
    has<Seconds(const Pipeline&, const Playback&)>(&step_time),
    has<bool(const Job&, const MemoryEstimate&)>(&fits_on_host),
};

#include <meshplan/simulate/timeline.hpp>
const Released kSimulateTimelineHeader{
    has_values({Stream::kCompute, Stream::kCommunication, Stream::kPipeline}),
    kHolds<(kCountOf<Stream> >= 3)>,
    has_values({EventKind::kForward, EventKind::kBackward, EventKind::kWeightGradient, EventKind::kSend,
                EventKind::kGradientSync, EventKind::kOptimizer, EventKind::kBlock, EventKind::kOperation}),
    kHolds<(kCountOf<EventKind> >= 8)>,
    has_fields<Event, EventKind, Stream, int, int, int, Part, Seconds, Seconds, std::string>(
        &Event::kind, &Event::stream, &Event::rank, &Event::chunk, &Event::micro_batch, &Event::part,
        &Event::start, &Event::duration, &Event::name),
    has_fields<MemorySample, int, Seconds, Bytes>(&MemorySample::rank, &MemorySample::time,
                                                  &MemorySample::allocated),
    has_fields<Timeline, Seconds, int, std::vector<Event>, std::vector<MemorySample>>(
        &Timeline::step_time, &Timeline::ranks, &Timeline::events, &Timeline::memory),
    has_values({Detail::kTasks, Detail::kBlocks, Detail::kOperations, Detail::kPasses}),
    has<double(const Job&, const Layout&, Detail)>(&count_events),
    has<Timeline(const Job&, const Layout&, Detail)>(&timeline),
};

#include <meshplan/simulate/pipeline.hpp>
const Released kSimulatePipelineHeader{
    has_fields<Chunk, Seconds, Seconds, Seconds, Seconds, Bytes, Bytes, Bytes, Bytes>(
        &Chunk::forward, &Chunk::backward, &Chunk::weight_gradient, &Chunk::send, &Chunk::kept,
        &Chunk::kept_for_weight_gradient, &Chunk::workspace, &Chunk::offloaded),
    has_fields<Rank, Seconds, Seconds, Bytes, Bytes, Bytes>(&Rank::flush, &Rank::update, &Rank::resident,
                                                            &Rank::cached, &Rank::host),
    has_fields<Pipeline, Schedule, int, bool, std::vector<Chunk>, std::vector<Rank>>(
        &Pipeline::schedule, &Pipeline::micro_batches, &Pipeline::forward_only, &Pipeline::chunks,
        &Pipeline::ranks),
    has<BlockCosts(const Job&, const Layout&, const BlockCosts&)>(&costs_in_place),
    has<Pipeline(const Job&, const Layout&, const BlockCosts&)>(&build_pipeline),
};

#include <meshplan/simulate/play.hpp>
const Released kSimulatePlayHeader{
    has<PipelineShape(const Pipeline&)>(&shape_of),
    has_fields<Playback, Seconds, std::vector<Seconds>>(&Playback::makespan, &Playback::finish),
    has<Playback(const Pipeline&)>(&play),
    has_fields<PlayedTask, int, Task, Seconds, Seconds, Bytes>(
        &PlayedTask::rank, &PlayedTask::task, &PlayedTask::start, &PlayedTask::end, &PlayedTask::held),
    has<std::vector<PlayedTask>(const Pipeline&)>(&play_every_task),
    has_fields<ActivationPeak, Bytes, std::optional<int>, std::vector<ActivationPeak::Held>>(
        &ActivationPeak::bytes, &ActivationPeak::running_chunk, &ActivationPeak::held),
    has_fields<ActivationPeak::Held, int, int, int>(&ActivationPeak::Held::chunk,
                                                    &ActivationPeak::Held::micro_batches,
                                                    &ActivationPeak::Held::weight_gradients),
    has<std::vector<ActivationPeak>(const Pipeline&)>(&activation_peaks),
    has<Playback(const Pipeline&, const std::vector<Program>&)>(&play),
    has<Bytes(const Pipeline&, const Program&)>(&activation_peak),
};
