#include "meshplan/calibrate/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/hardware/training_rate.hpp"
#include "meshplan/calibrate/kernel_tables.hpp"
#include "meshplan/cost/kernels.hpp"
#include "meshplan/hardware/kernel_constants.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

// Each item of the list is a row of a measurement table.
std::vector<KernelTiming> timed_rows(const std::optional<Node>& list, KernelTable table) {
  std::vector<KernelTiming> timings;
  if (!list) return timings;
  if (list->kind != Node::Kind::kList) list->fail("must be a list of timed shapes");
  for (const Node& row : list->children) {
    Fields fields(row);
    for (const std::string& column : kernel_columns()) fields.optional(column);
    fields.finish();
    for (KernelTiming& timing : read_timings(table, row, Node{})) timings.push_back(std::move(timing));
  }
  return timings;
}

void apply_timed_shapes(const Profile& profile, KernelModel& model) {
  std::map<Gemm, Seconds> gemms;
  for (const KernelTiming& timing : timed_rows(profile.timed_gemms, KernelTable::kGemm)) {
    gemms[as_timed(std::get<GemmCall>(timing.call).shape)] = timing.time;
  }
  model.timed_gemms.assign(gemms.begin(), gemms.end());

  EnumMap<AttentionPass, std::map<Attention, Seconds>> attention;
  for (const KernelTiming& timing : timed_rows(profile.timed_attention, KernelTable::kAttention)) {
    const auto& call = std::get<AttentionCall>(timing.call);
    attention[call.pass][call.shape] = timing.time;
  }
  for (const AttentionPass pass : all_of<AttentionPass>()) {
    model.timed_attention[pass].assign(attention[pass].begin(), attention[pass].end());
  }
}

// False for another stack than the profile's, whose constants are checked all the same.
bool apply_stack_constants(const Node& section, Stack& stack) {
  Fields fields(section);
  const bool is_its_stack = fields.required("name").as_text() == stack.name;
  Runtime runtime = stack.runtime;
  update_runtime(runtime, fields.required("constants"));
  fields.finish();
  if (is_its_stack) stack.runtime = runtime;
  return is_its_stack;
}

bool calibrates_a_link(const Profile& profile, const Cluster& cluster) {
  return profile.links && std::ranges::any_of(profile.links->children, [&](const Node& constants) {
           return tier_with_link(cluster, constants.key) != nullptr;
         });
}

std::string coverage_of(const Profile& profile, bool tunes_links, bool tunes_stack) {
  std::vector<std::string> parts;
  if (profile.kernels) parts.emplace_back("kernels");
  if (tunes_links) parts.emplace_back("links");
  if (tunes_stack) parts.emplace_back("the stack");
  if (parts.empty()) return "The profile holds nothing that applies to this job.";
  return fmt::format("The profile calibrates {}; the rest is built in.", fmt::join(parts, " and "));
}

ResolvedJob with_calibration(ResolvedJob resolved, const Node& settings) {
  if (!resolved.job.calibration.empty()) apply_profile(load_profile(*settings.find("calibration")), resolved);
  return resolved;
}

}  // namespace

Profile load_profile(const Node& reference) {
  const std::string path = relative_to(reference.where.source, reference.as_text());
  return parse_profile(read_document(path), path);
}

Profile parse_profile(const Node& document, const std::string& path) {
  // A cluster's descriptor names a GPU too.
  if (document.kind != Node::Kind::kMap || document.find("gpu") == nullptr ||
      document.find("tiers") != nullptr) {
    throw InputError({path}, "this is not a calibration profile; `plan calibrate --out FILE` writes one");
  }
  Fields fields(document);
  check_version(fields.optional("version"));
  const auto section = [&](std::string_view key) {
    const Node* node = fields.optional(key);
    return node == nullptr ? std::nullopt : std::optional(*node);
  };
  Profile profile{.path = path,
                  .gpu = fields.required("gpu"),
                  .power = section("power"),
                  .training_rate = section("training_rate"),
                  .kernels = section("kernels"),
                  .timed_gemms = section("timed_gemms"),
                  .timed_attention = section("timed_attention"),
                  .host_bandwidth = section("host_bandwidth"),
                  .links = section("links"),
                  .stack = section("stack"),
                  .measured = section("measured"),
                  .errors = section("errors"),
                  .engine = section("engine")};
  fields.finish();
  return profile;
}

bool is_profile_of(const Profile& profile, const Gpu& gpu) {
  return profile.gpu.as_text() == gpu.name || profile.gpu.as_text() == gpu.card;
}

void apply_profile(const Profile& profile, Gpu& gpu) {
  if (!is_profile_of(profile, gpu)) {
    throw InputError(
        profile.gpu.where,
        fmt::format("this profile was measured on {}, so it cannot calibrate {}; choose a cluster of that "
                    "GPU, or calibrate this one",
                    in_quotes(profile.gpu.text), in_quotes(gpu.name)));
  }
  if (profile.power) {
    gpu.power = profile.power->as_watts();
    if (gpu.power.value() <= 0) profile.power->fail("must be above zero");
  }
  if (profile.training_rate) {
    // The probe does not time FP4, whose constants move with FP8's; so its training rate must move likewise.
    const double rate = read_training_rate(*profile.training_rate);
    gpu.fp4_training_rate *= rate / gpu.training_rate;
    gpu.training_rate = rate;
  }
  if (profile.kernels) {
    read_kernel_model(*profile.kernels, gpu.kernels);
    gpu.kernel_basis = "calibrated by " + profile.path;
    gpu.backing = Backing::kMeasured;
  }
  apply_timed_shapes(profile, gpu.kernels);
}

void apply_profile(const Profile& profile, Cluster& cluster) {
  apply_profile(profile, cluster.gpu);
  if (profile.links) apply_links(cluster, *profile.links);
  if (profile.host_bandwidth) {
    const BytesPerSecond measured = profile.host_bandwidth->as_bandwidth();
    if (measured.value() <= 0) profile.host_bandwidth->fail("must be above zero");
    // One GPU copying alone shows only a ceiling on the rate with all of them copying.
    cluster.host_bandwidth = std::min(cluster.host_bandwidth, measured);
  }
}

void apply_profile(const Profile& profile, ResolvedJob& resolved) {
  apply_profile(profile, resolved.job.cluster);
  resolved.job.calibration = profile.path;
  const bool tunes_stack = profile.stack && apply_stack_constants(*profile.stack, resolved.job.stack);
  const bool tunes_links = calibrates_a_link(profile, resolved.job.cluster);
  resolved.calibrated = profile.kernels || profile.host_bandwidth || tunes_links || tunes_stack;
  if (!profile.kernels || !tunes_links)
    resolved.notes.push_back(coverage_of(profile, tunes_links, tunes_stack));
  if (profile.stack && !tunes_stack) {
    resolved.notes.push_back(fmt::format("The profile's stack constants are for {}, so {} keeps its own.",
                                         in_quotes(profile.stack->find("name")->text),
                                         resolved.job.stack.name));
  }
}

ResolvedJob load_job(const Node& settings, const Catalog& catalog) {
  return with_calibration(read_job(settings, catalog), settings);
}

ResolvedJob load_job(const Node& settings, DescriptorCache& descriptors) {
  return with_calibration(read_job(settings, descriptors), settings);
}

}  // namespace meshplan
