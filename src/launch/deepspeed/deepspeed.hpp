// To and from DeepSpeed's JSON config. The model, the sequence length and recomputation live in the
// training script.
#pragma once

#include <optional>

#include "launch/export/draft.hpp"

namespace meshplan {

// A training script for the job, in Python.
std::string deepspeed_trainer(const Job& job, const Layout& layout);

std::optional<std::string> why_not_deepspeed(const Job& job);
Draft deepspeed_draft(const Job& job, const Layout& layout);

// Adds the config's keys, as "zero_optimization.stage". One set to "auto" takes the Hugging Face Trainer's
// flag.
void add_deepspeed_config(const Node& config, Arguments& arguments, Remarks& remarks);

int deepspeed_gpus(Arguments& arguments);  // 0 unless all three batch sizes are given
void read_deepspeed_settings(Arguments& arguments, int gpus, Reading& reading);

}  // namespace meshplan
