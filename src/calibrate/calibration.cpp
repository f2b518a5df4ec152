#include "meshplan/calibrate/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "calibrate/runs/stack_calibration.hpp"
#include "meshplan/calibrate/least_squares.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/cost/kernels.hpp"
#include "meshplan/hardware/kernel_constants.hpp"

namespace meshplan {
namespace {

// The one key of a small YAML text.
Node section_from(const std::string& yaml) { return parse_yaml(yaml, "the new profile").children.front(); }

// The median time of each call.
std::map<KernelCall, double> microseconds_by_call(const std::vector<KernelTiming>& timings, const Gpu& gpu) {
  std::map<KernelCall, std::vector<double>> samples;
  for (const KernelTiming& timing : timings) {
    KernelCall call = timing.call;
    if (auto* gemm = std::get_if<GemmCall>(&call)) gemm->includes = extra_of(gpu, *gemm);
    samples[call].push_back(timing.time / kMicrosecond);
  }
  std::map<KernelCall, double> medians;
  for (const auto& [call, times] : samples) medians[call] = quantile(times, 0.5);
  return medians;
}

std::vector<SecondOpinion> second_opinions(const std::map<KernelCall, double>& times) {
  EnumMap<Precision, std::vector<double>> ratios;
  for (const auto& [call, ours] : times) {
    const auto* gemm = std::get_if<GemmCall>(&call);
    if (gemm == nullptr || gemm->library != GemmLibrary::kMeshplan) continue;
    const auto theirs =
        times.find(GemmCall{gemm->shape, GemmLibrary::kCublasLt, gemm->includes, gemm->spread});
    if (theirs != times.end()) ratios[gemm->shape.dtype].push_back(std::log(theirs->second / ours));
  }
  std::vector<SecondOpinion> opinions;
  for (const Precision format : all_of<Precision>()) {
    double sum = 0;
    for (const double ratio : ratios[format]) sum += ratio;
    const auto shapes = static_cast<int>(ratios[format].size());
    if (shapes > 0) opinions.push_back({format, shapes, std::exp(sum / shapes)});
  }
  return opinions;
}

void record_timed_shapes(const std::map<KernelCall, double>& times, Calibration& result) {
  std::string gemms;
  for (const Gemm& gemm : result.job->gemms) {
    auto timed = times.find(GemmCall{gemm, result.library, GemmExtra::kNone});
    if (timed == times.end()) timed = times.find(GemmCall{gemm, GemmLibrary::kCublasLt, GemmExtra::kNone});
    if (timed == times.end()) continue;
    gemms += fmt::format("- {{dtype: {}, form: {}, m: {}, n: {}, k: {}, groups: {}, time_us: {:.6g}}}\n",
                         name_of(gemm.dtype), name_of(gemm.form), gemm.m, gemm.n, gemm.k, gemm.groups,
                         timed->second);
    ++result.timed_shapes;
  }
  std::string attention;
  for (const Attention& shape : result.job->attention) {
    const auto forward = times.find(AttentionCall{shape, AttentionPass::kForward});
    const auto backward = times.find(AttentionCall{shape, AttentionPass::kBackward});
    if (forward == times.end() || backward == times.end()) continue;
    attention += fmt::format(
        "- {{batch: {}, seq_len: {}, heads: {}, kv_heads: {}, qk_dim: {}, v_dim: {}, forward_us: {:.6g}, "
        "backward_us: {:.6g}}}\n",
        shape.batch, shape.q_len, shape.heads, shape.kv_heads, shape.qk_dim, shape.v_dim, forward->second,
        backward->second);
    ++result.timed_shapes;
  }
  if (!gemms.empty()) result.profile.timed_gemms = section_from("timed_gemms:\n" + gemms);
  if (!attention.empty()) result.profile.timed_attention = section_from("timed_attention:\n" + attention);
}

// The training rate is about to change for all kernels, but those that the probe did not time should stay as
// they were.
void keep_untimed_attention(KernelFit& fit) {
  const double change = fit.gpu.probed_training_rate / fit.gpu.training_rate;
  for (const AttentionKernel kernel : {AttentionKernel::kFlash, AttentionKernel::kFlash2}) {
    for (const AttentionPass pass : all_of<AttentionPass>()) {
      if (std::ranges::count(fit.families, family_name(kernel, pass), &FamilyFit::name) > 0) continue;
      double& rate = fit.gpu.kernels.attention(kernel, pass).rate;
      rate = std::min(1.0, rate / change);
    }
  }
}

void record_fit(const KernelFit& fit, bool probed, Profile& profile) {
  const Gpu& gpu = fit.gpu;
  profile.power = section_from(fmt::format("power: {:g} W", gpu.power.value()));
  profile.kernels = section_from(kernel_model_yaml(gpu));
  if (probed)
    profile.training_rate = section_from(fmt::format("training_rate: {:g}", gpu.probed_training_rate));
  profile.timed_gemms = profile.timed_attention = std::nullopt;

  std::string errors;
  double host_share = 0;
  for (const FamilyFit& family : fit.families) {
    const std::optional<StreamKernel> stream = named<StreamKernel>(family.name);
    if (stream && is_host_copy(*stream)) {
      const double share = gpu.kernels.stream[*stream].bandwidth;
      host_share = host_share > 0 ? std::min(host_share, share) : share;
    }
    if (!family.has_held_out) continue;
    errors +=
        fmt::format("  {} {}: {{rows: {}, median: {}, p90: {}}}\n", name_of(family.table), family.name,
                    family.rows, format_percent(family.held_out.median), format_percent(family.held_out.p90));
  }
  profile.errors = errors.empty() ? std::nullopt : std::optional(section_from("errors:\n" + errors));
  if (host_share > 0) {
    profile.host_bandwidth =
        section_from(fmt::format("host_bandwidth: {:.4g} GB/s", gpu.host_link * host_share / kGBps));
  }
}

void warn_of_kernels(const Measurements& measurements, const Gpu& described, Calibration& result) {
  constexpr double kPoorFit = 0.1;
  for (const CardTimings& card : measurements.cards) {
    if (card.fact("busy") != "true") continue;
    result.warnings.push_back(fmt::format(
        "{} was busy with other work when it was measured, so its times are too long.", card.name()));
  }
  if (const Watts limit = result.kernels->gpu.power; limit < described.power * 0.99) {
    result.warnings.push_back(fmt::format("The card's power limit is {:g} W, where {} may draw {:g} W.",
                                          limit.value(), described.name, described.power.value()));
  }
  for (const FamilyFit& family : result.kernels->families) {
    if (family.table == KernelTable::kStream) continue;
    if (family.fitted.median > kPoorFit) {
      result.warnings.push_back(
          fmt::format("The {} rows lie {} from their fit at the median; were they timed on one idle card?",
                      family.name, format_percent(family.fitted.median, 0)));
    }
    if (family.outliers.empty()) continue;
    const KernelTiming& first = family.outliers.front();
    result.warnings.push_back(
        fmt::format("{} of the {} rows {} off the fit by more than a factor of two, and so had little say in "
                    "it. See {}: {} took {}, not {}.",
                    family.outliers.size(), family.name, family.outliers.size() == 1 ? "is" : "are",
                    to_string(first.where), describe(first.call), format_time(first.time),
                    format_time(predicted_time(result.kernels->gpu, first.call))));
  }
}

void note_assumed_extras(const std::vector<KernelTiming>& timings, const Gpu& gpu, Calibration& result) {
  const auto assumed = std::count_if(timings.begin(), timings.end(), [&](const KernelTiming& timing) {
    const auto* gemm = std::get_if<GemmCall>(&timing.call);
    return gemm != nullptr && !gemm->includes && extra_of(gpu, *gemm) != GemmExtra::kNone;
  });
  if (assumed == 0) return;
  result.notes.push_back(fmt::format(
      "{} GEMM rows are taken to include {}, as the published ones of {} do. If they time the product alone, "
      "add a column `includes` that says none.",
      assumed, gpu.kernels.table_includes == GemmExtra::kCast ? "quantising the input" : "FP32 accumulation",
      gpu.name));
}

void calibrate_kernels(const Measurements& measurements, const CalibrationOptions& options,
                       Calibration& result) {
  MergedCards merged = merge_cards(measurements.cards);
  const CardTimings& slowest = measurements.cards[merged.slowest];
  Gpu gpu = result.cluster.gpu;
  if (gpu.kernels.reference_power.value() <= 0) gpu.kernels.reference_power = gpu.power;
  if (const Node* limit = slowest.metadata.find("power_limit_w")) gpu.power = Watts(limit->as_positive());
  if (options.fresh) gpu = with_neutral_kernels(gpu);

  const std::map<KernelCall, double> times = microseconds_by_call(merged.timings, gpu);
  const auto is_ours = [](const KernelTiming& timing) {
    const auto* gemm = std::get_if<GemmCall>(&timing.call);
    return gemm != nullptr && gemm->library == GemmLibrary::kMeshplan;
  };
  if (options.library == GemmLibrary::kMeshplan &&
      std::none_of(merged.timings.begin(), merged.timings.end(), is_ours)) {
    throw InputError({"--library"},
                     "no row times meshplan's own kernels, which plan-probe runs on Hopper GPUs only");
  }

  result.kernels = fit_kernels(gpu, merged.timings, {.library = options.library});
  if (result.kernels->families.empty() && result.kernels->overheads.empty()) {
    throw InputError(
        {slowest.source},
        "none of its rows can be fitted; rows of meshplan's own kernels need --library meshplan");
  }
  result.card = slowest.metadata;
  result.cards = std::move(merged.cards);
  result.second_opinions = second_opinions(times);
  if (slowest.is_probed()) keep_untimed_attention(*result.kernels);
  record_fit(*result.kernels, slowest.is_probed(), result.profile);
  result.profile.measured = result.card;
  result.profile.measured->key = "measured";
  result.profile.measured->children.push_back(
      Node::scalar("library", std::string(name_of(options.library)), {}));
  if (result.job) record_timed_shapes(times, result);
  warn_of_kernels(measurements, result.cluster.gpu, result);
  note_assumed_extras(merged.timings, gpu, result);
}

void calibrate_links(const Measurements& measurements, Calibration& result) {
  LinkFit fit = fit_links(result.cluster, measurements.collectives);
  result.warnings.insert(result.warnings.end(), fit.warnings.begin(), fit.warnings.end());
  if (fit.links.empty()) return;

  Node links = section_from(links_yaml(fit));
  if (result.profile.links) {
    for (const Node& earlier : result.profile.links->children) {
      if (links.find(earlier.key) == nullptr) links.children.push_back(earlier);
    }
  }
  result.profile.links = std::move(links);
  result.links = std::move(fit.links);
}

}  // namespace

Calibration calibrate(const Cluster& cluster, const Measurements& measurements,
                      const CalibrationOptions& options) {
  Calibration result{.cluster = cluster,
                     .files = measurements.files,
                     .library = options.library,
                     .job = options.job,
                     .notes = measurements.notes};
  if (options.base) {
    apply_profile(*options.base, result.cluster);
    result.profile = *options.base;
  }
  result.profile.gpu = Node::scalar("gpu", cluster.gpu.name, {});
  if (!measurements.cards.empty()) calibrate_kernels(measurements, options, result);
  if (!measurements.collectives.empty()) calibrate_links(measurements, result);
  if (!measurements.runs.empty()) calibrate_stack(measurements.runs, options, result);

  result.cluster = cluster;
  apply_profile(result.profile, result.cluster);
  return result;
}

}  // namespace meshplan
