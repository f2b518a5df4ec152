// The keys of a plan file, and the YAML that plans and locks are written in.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/input/node.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan {

// Every key that may stand at the top of a plan.
const std::vector<std::string>& plan_keys();

void lift_layout(Node& document, const std::vector<SettingKey>& keys);
double read_tolerance(const Node& value);
std::string as_seen_from(const std::string& plan_path, const std::string& reference);

// Gives the lock's document to `read`. An update passes over a damaged lock, such as one with a merge
// conflict, but never over one in a newer format.
void reading_lock(const std::string& path, bool update, const std::function<void(const Node&)>& read);

// The keys of a map of scalars, lists of scalars and such maps, one a line.
std::string yaml_lines(const Node& map, int indent = 0);

// A scalar's text, or a list's items joined with commas.
std::string joined_text(const Node& value);

}  // namespace meshplan
