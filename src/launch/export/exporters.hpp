// Each framework's half of an export.
#pragma once

#include "launch/deepspeed/deepspeed.hpp"
#include "launch/megatron/megatron.hpp"
#include "launch/torchtitan/torchtitan.hpp"
#include "launch/trainer/trainer.hpp"

namespace meshplan {

struct Exporter {
  std::optional<std::string> (*why_not)(const Job&);
  Draft (*draft)(const Job&, const Layout&);
};

inline constexpr EnumMap<Framework, Exporter> kExporters{{{{why_not_megatron, megatron_draft},
                                                           {why_not_torchtitan, torchtitan_draft},
                                                           {why_not_deepspeed, deepspeed_draft},
                                                           {why_not_trl, trl_draft},
                                                           {why_not_axolotl, axolotl_draft}}}};

}  // namespace meshplan
