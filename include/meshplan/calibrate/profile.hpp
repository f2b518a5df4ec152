// A calibration profile: what `plan calibrate` found, as a YAML file that any command can apply.
// docs/calibration.md has the format.
#pragma once

#include <optional>
#include <string>

#include "meshplan/hardware/cluster.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/input/node.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan {

struct Profile {
  std::string path;
  Node gpu;  // the name of the GPU that was measured

  // Each is there only if something of its kind was measured.
  std::optional<Node> power;
  std::optional<Node> training_rate;
  std::optional<Node> kernels;
  std::optional<Node> timed_gemms;
  std::optional<Node> timed_attention;
  std::optional<Node> host_bandwidth;
  std::optional<Node> links;
  std::optional<Node> stack;  // {name: ..., constants: {...}}

  // For people: where the measurements came from, and how well they fitted.
  std::optional<Node> measured;
  std::optional<Node> errors;

  std::optional<Node> engine{};  // as `stack`, for serving
};

// `reference` is the path; in a file it is relative to that file. Throws InputError.
Profile load_profile(const Node& reference);
Profile parse_profile(const Node& document, const std::string& path);
std::string profile_yaml(const Profile& profile);

// True for the GPU that was measured, and for a descriptor that extends it and names no other card.
bool is_profile_of(const Profile& profile, const Gpu& gpu);

// Each throws InputError for a profile of another GPU.
void apply_profile(const Profile& profile, Gpu& gpu);
void apply_profile(const Profile& profile, Cluster& cluster);
void apply_profile(const Profile& profile, ResolvedJob& resolved);

// The innermost, or null.
const Tier* tier_with_link(const Cluster& cluster, std::string_view link_name);

// Sets the constants of the links in that map on every tier that has them. Throws InputError.
void apply_links(Cluster& cluster, const Node& links);

// read_job, then the profile that the `calibration` key names. Every command gets its job here.
ResolvedJob load_job(const Node& settings, const Catalog& catalog);
ResolvedJob load_job(const Node& settings, DescriptorCache& descriptors);

}  // namespace meshplan
