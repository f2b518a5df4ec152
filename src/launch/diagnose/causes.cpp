#include "causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "meshplan/core/format.hpp"

namespace meshplan {
namespace {

constexpr double kUnevenSteps = 0.10;  // healthy steps differ by a percent or two

// Ranks of likelihood: what the log shows, what the model reproduces, and what merely cannot be ruled out.
constexpr double kShown = 3;
constexpr double kReproduced = 2;
constexpr double kPossible = 1;

class Investigation {
 public:
  Investigation(const Launch& launch, const Estimate& estimate, const MeasuredSteps& measured)
      : launch_(launch),
        job_(launch.resolved.job),
        estimate_(estimate),
        measured_(measured),
        gap_(measured.median - estimate.step_time) {}

  [[nodiscard]] std::vector<Cause> ranked() && {
    std::ranges::stable_sort(causes_, std::ranges::greater{}, &Cause::likelihood);
    return std::move(causes_);
  }

  void input_pipeline(bool is_slow) {
    const double spread = (measured_.slow - measured_.quick) / measured_.median;
    const double stalled = measured_.mean / measured_.median - 1;
    Cause cause{"input_pipeline", "A starved input pipeline"};
    if (measured_.data_wait > measured_.median * 0.05 || (is_slow && measured_.data_wait > gap_ * 0.1)) {
      cause.evidence = fmt::format("The batch-generator timer takes {} of each step ({}).",
                                   format_time(measured_.data_wait),
                                   format_percent(measured_.data_wait / measured_.median, 0));
      cause.likelihood = kShown + (is_slow ? std::min(1.0, measured_.data_wait / gap_) : 0);
    } else if (measured_.data_wait > Seconds{}) {
      if (spread > kUnevenSteps || stalled > kUnevenSteps / 2) uneven_steps();
      return;  // the timer rules it out
    } else if (spread > kUnevenSteps || stalled > kUnevenSteps / 2) {
      cause.evidence = fmt::format(
          "Steps are uneven ({} to {}, mean {}), as when GPUs wait for data; checkpoints and garbage "
          "collection do that too.",
          format_time(measured_.quick), format_time(measured_.slow), format_time(measured_.mean));
      cause.likelihood = kShown;
    } else if (is_slow) {
      cause.evidence = fmt::format(
          "Each node must load {} tokens a second to keep up, and the log does not time its loader.",
          format_integer(std::llround(estimate_.tokens_per_s_per_gpu *
                                      std::min(job_.gpus, job_.cluster.gpus_per_node))));
      cause.likelihood = kReproduced;
    } else {
      return;
    }
    cause.evidence += launch_.framework == Framework::kMegatron
                          ? " Time a few steps with --mock-data; --timing-log-level 2 shows the wait, and "
                            "more --num-workers or a local copy of the data cure it."
                          : " Look at the data_loading time in its metrics; more loader workers or a local "
                            "copy of the data cure it.";
    causes_.push_back(std::move(cause));
  }

  void lasting_slowdown() {
    if (measured_.latest < measured_.quick * (1 + 2 * kUnevenSteps)) return;
    causes_.push_back(
        {"slowdown", "A slowdown that set in and stayed",
         fmt::format("The latest steps all take {} or more, where earlier ones took {}. Look for a GPU "
                     "that began to throttle, a link that dropped its rate, or a new job on the network.",
                     format_time(measured_.latest), format_time(measured_.quick)),
         kShown + 0.5});
  }

  void full_memory(const TrainingLog& log) {
    const Bytes usable = estimate_.memory.capacity - estimate_.memory.overhead;
    if (log.allocation_retries == 0 && log.peak_reserved < usable * 0.97) return;
    causes_.push_back(
        {"allocator", "An allocator at its limit",
         fmt::format("The log shows {} reserved of {}{}. Each retry frees the cache and stalls the GPU; try "
                     "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or a layout that needs less.",
                     format_bytes(log.peak_reserved), format_bytes(estimate_.memory.capacity),
                     log.allocation_retries > 0 ? ", and allocation retries" : ""),
         log.allocation_retries > 0 ? kShown : kReproduced + 0.2});
  }

  // A link at a half or a quarter of its rate is common; TCP in place of RDMA leaves about a twentieth.
  void slow_network() {
    if (job_.cluster.tiers.size() < 2 || job_.gpus <= job_.cluster.tiers.front().size) return;
    const BytesPerSecond rated = job_.cluster.tiers[1].bandwidth;
    const auto slowdown =
        factor_that_explains(32, [&](Job& job, double factor) { set_nic_rate(job.cluster, rated / factor); });
    if (!slowdown) return;
    causes_.push_back({"network", "A slow network",
                       fmt::format("At {:.0f} Gb/s a GPU, not {:.0f}, the prediction matches. Run nccl-tests "
                                   "between the nodes, and check with "
                                   "NCCL_DEBUG=INFO that every NIC is used, with GPUDirect RDMA.",
                                   rated / *slowdown / kGbps, rated / kGbps),
                       *slowdown <= 4 ? kReproduced + 0.4 : kReproduced - 0.2});
  }

  void uneven_routing() {
    if (launch_.layout.ep == 1) return;
    const double most = std::min(4.0, static_cast<double>(launch_.layout.ep));
    const auto imbalance =
        factor_that_explains(most, [](Job& job, double factor) { job.expert_imbalance = factor; });
    if (!imbalance) return;
    causes_.push_back({"expert_imbalance", "Unbalanced routing",
                       fmt::format("With {:.2f} times the mean tokens on the busiest expert rank, the "
                                   "prediction matches. A run with forced "
                                   "balance would tell.",
                                   *imbalance),
                       *imbalance <= 2 ? kReproduced + 0.6 : kReproduced + 0.1});
  }

  void lost_overlap() {
    Layout layout = launch_.layout;
    layout.tp_overlap = layout.dp_overlap = layout.ep_overlap = false;
    const Seconds lost = meshplan::estimate(job_, layout).step_time - estimate_.step_time;
    if (lost < gap_ * 0.5) return;
    causes_.push_back({"overlap", "Overlap that is asked for but does not happen",
                       fmt::format("With none, a step would take {}. A profile shows whether NCCL's kernels "
                                   "run beside the GEMMs; see also "
                                   "CUDA_DEVICE_MAX_CONNECTIONS.",
                                   format_time(estimate_.step_time + lost)),
                       lost < gap_ * 1.5 ? kReproduced + 0.5 : kPossible + 0.5});
  }

  void slow_host() {
    if (estimate_.time[Part::kHost] < estimate_.step_time * 0.03) return;
    causes_.push_back({"host", "A slow or busy CPU",
                       fmt::format("Launching kernels already holds the GPUs up for {} of a step, so the "
                                   "step follows the CPU's speed. Bind each "
                                   "rank to its own cores, or use a larger micro-batch or CUDA graphs.",
                                   format_percent(estimate_.time[Part::kHost] / estimate_.step_time, 0)),
                       kReproduced + 0.3});
  }

  void slow_gpu() {
    const Seconds compute =
        estimate_.time[Part::kGemm] + estimate_.time[Part::kAttention] + estimate_.time[Part::kMemoryBound];
    const double speed = compute / (compute + gap_);
    causes_.push_back({"straggler", "One slow GPU, or a power cap",
                       fmt::format("Every rank waits for the slowest: one at {} of its speed would do this. "
                                   "Compare clocks and throttle reasons "
                                   "in nvidia-smi -q on all nodes.",
                                   format_percent(speed, 0)),
                       speed > 0.6 ? kReproduced - 0.1 : kPossible});
  }

  void assumptions() {
    std::vector<std::string> flags;
    for (const auto* remarks : {&launch_.remarks.unmodelled, &launch_.remarks.unresolved}) {
      for (const Remark& remark : *remarks) {
        if (!remark.saves_time || gap_ < Seconds{}) flags.push_back(remark.subject);
      }
    }
    const bool has_known_cost = !std::ranges::all_of(launch_.remarks.unmodelled, &Remark::saves_time);
    flags.resize(std::min<std::size_t>(flags.size(), 4));
    if (!flags.empty()) {
      causes_.push_back({"not_modelled", "Something that the estimate leaves out",
                         fmt::format("See {}, listed above.", fmt::join(flags, ", ")),
                         has_known_cost ? kReproduced + 0.25 : kReproduced - 0.05});
    }
    const bool assumed = launch_.resolved.is_defaulted("cluster");
    if (!assumed && gap_ > Seconds{}) return;
    causes_.push_back(
        {"hardware", "Other hardware, or another GPU count",
         fmt::format("The estimate is for {} GPUs of {}{}; --cluster and --gpus set them.", job_.gpus,
                     job_.cluster.name, assumed ? ", which is only the default" : ""),
         gap_ > Seconds{} ? kPossible + 0.6 : kReproduced});
  }

  void shorter_attention() {
    if (estimate_.time[Part::kAttention] < gap_ * -1) return;
    causes_.push_back(
        {"packed_documents", "Attention that stops at document ends",
         fmt::format("Attention over whole sequences takes {} of the estimate; packed documents cost less.",
                     format_time(estimate_.time[Part::kAttention])),
         kPossible});
  }

 private:
  void uneven_steps() {
    causes_.push_back({"stalls", "Stalls that come and go",
                       fmt::format("Steps are uneven ({} to {}) though data arrives in time: look at "
                                   "checkpoints, garbage collection and other "
                                   "jobs on the network.",
                                   format_time(measured_.quick), format_time(measured_.slow)),
                       kShown});
  }

  // By bisection, the factor between 1 and `most` at which the model gives the measured time.
  std::optional<double> factor_that_explains(double most,
                                             const std::function<void(Job&, double)>& apply) const {
    Job job = job_;
    const auto is_enough = [&](double factor) {
      apply(job, factor);
      return meshplan::estimate(job, launch_.layout).step_time >= measured_.median;
    };
    if (!is_enough(most)) return std::nullopt;
    double least = 1;
    while (most / least > 1.01) {
      const double middle = std::sqrt(least * most);
      (is_enough(middle) ? most : least) = middle;
    }
    return most;
  }

  const Launch& launch_;
  const Job& job_;
  const Estimate& estimate_;
  const MeasuredSteps& measured_;
  Seconds gap_;
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> likely_causes(const Launch& launch, const Estimate& estimate, const TrainingLog& log,
                                 const LogComparison& comparison) {
  Investigation investigation(launch, estimate, comparison.measured);
  if (comparison.pace == Pace::kSlow) investigation.lasting_slowdown();
  investigation.input_pipeline(comparison.gap > comparison.tolerance);
  // Where the log times the wait, and the job is normal without it, there is nothing left to explain.
  const MeasuredSteps& measured = comparison.measured;
  if (comparison.pace == Pace::kSlow &&
      (measured.median - measured.data_wait) / estimate.step_time - 1 <= comparison.tolerance) {
    return std::move(investigation).ranked();
  }
  if (comparison.pace == Pace::kSlow) {
    investigation.full_memory(log);
    investigation.slow_network();
    investigation.uneven_routing();
    investigation.lost_overlap();
    investigation.slow_host();
    investigation.slow_gpu();
  }
  if (comparison.pace != Pace::kNormal) investigation.assumptions();
  if (comparison.pace == Pace::kFast) investigation.shorter_attention();
  return std::move(investigation).ranked();
}

}  // namespace meshplan
