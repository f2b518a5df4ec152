// Settings as JSON, each with the type of its key.
#pragma once

#include <vector>

#include "meshplan/layout/settings.hpp"
#include "meshplan/report/json.hpp"

namespace meshplan {

Json settings_json(const Node& settings, const std::vector<SettingKey>& keys);

}  // namespace meshplan
