// Megatron's four ways to split layers over a pipeline: evenly, with the embedding and the loss counted as
// layers, with first and last stages of their own, or by a layout string.
#include <functional>
#include <span>

#include "launch/shell/expression.hpp"
#include "megatron.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

bool all_equal(std::span<const int> counts) {
  return std::ranges::adjacent_find(counts, std::not_equal_to{}) == counts.end();
}

std::string repeated(char symbol, int times) {
  return times > 2 ? fmt::format("{}*{}", symbol, times) : std::string(times, symbol);
}

// "Et*3|(t*4|)*14tmL"
std::string layout_string(const Model& model, const std::vector<int>& split) {
  std::string text = fmt::format("E{}|", repeated('t', split.front()));
  for (std::size_t start = 1, end = 1; end + 1 < split.size(); start = end) {
    while (end + 1 < split.size() && split[end] == split[start]) ++end;
    const std::string stage = repeated('t', split[start]) + "|";
    text += end - start > 1 ? fmt::format("({})*{}", stage, end - start) : stage;
  }
  return text + repeated('t', split.back()) + repeated('m', model.mtp_layers) + "L";
}

std::vector<int> split_by_layout(const Node& flag, int pp) {
  const std::optional<std::string> symbols = expand_repeats(flag.text);
  if (!symbols || symbols->find_first_not_of("EtmL|") != std::string::npos) {
    flag.fail(in_quotes(flag.text) + " is not a layout of E, t, m and L with | between stages");
  }
  std::vector<int> counts;
  for (const std::string_view stage : split(*symbols, '|')) {
    counts.push_back(static_cast<int>(std::ranges::count(stage, 't')));
  }
  if (std::ssize(counts) % pp != 0)
    flag.fail(fmt::format("pp {} does not divide its {} stages", pp, counts.size()));
  return counts;
}

// The layers of each rank, the embedding and the loss among them where they are counted.
std::vector<int> layers_by_rank(Arguments& arguments, int layers, int pp) {
  const std::optional<int> first = arguments.integer("decoder_first_pipeline_num_layers");
  const std::optional<int> last = arguments.integer("decoder_last_pipeline_num_layers");
  const std::int64_t rest = std::int64_t{layers} - first.value_or(0) - last.value_or(0);
  const int middle = pp - (first ? 1 : 0) - (last ? 1 : 0);
  if (rest < 0 || middle < 0 || (middle == 0 ? rest != 0 : rest % middle != 0)) {
    throw InputError(
        arguments.where("pipeline_model_parallel_size"),
        fmt::format("Megatron cannot split {} layers evenly over {} pipeline stages; see "
                    "--pipeline-model-parallel-layout, "
                    "--decoder-first-pipeline-num-layers and --account-for-loss-in-pipeline-split",
                    rest, middle));
  }
  std::vector<int> counts(pp, middle == 0 ? 0 : static_cast<int>(rest / middle));
  if (first) counts.front() = *first;
  if (last) counts.back() = *last;
  return counts;
}

std::vector<int> split_by_counts(Arguments& arguments, const Model& model, int pp) {
  const int embedding = arguments.is_on("account_for_embedding_in_pipeline_split") ? 1 : 0;
  const int loss = arguments.is_on("account_for_loss_in_pipeline_split") ? 1 : 0;
  const std::vector<int> ranks = layers_by_rank(arguments, model.layers + embedding + loss, pp);
  int vpp = arguments.integer("num_virtual_stages_per_pipeline_rank").value_or(1);
  if (const std::optional<int> size = arguments.integer("num_layers_per_virtual_pipeline_stage")) {
    if (ranks.front() % *size != 0) {
      arguments.value("num_layers_per_virtual_pipeline_stage")
          ->fail(fmt::format("{} does not divide the {} layers of a pipeline rank", *size, ranks.front()));
    }
    vpp = ranks.front() / *size;
  }
  for (const int layers : ranks) {
    if (layers > 0 && layers % vpp == 0) continue;
    throw InputError(
        arguments.where("pipeline_model_parallel_size"),
        fmt::format("{} virtual stages do not divide the {} layers of a pipeline rank", vpp, layers));
  }
  std::vector<int> counts(ranks.size() * static_cast<std::size_t>(vpp));
  for (int chunk = 0; chunk < pp * vpp; ++chunk) counts[chunk] = ranks[chunk % pp] / vpp;
  counts.front() -= embedding;
  counts.back() -= loss;
  return counts;
}

}  // namespace

void add_megatron_stages(const Model& model, const Layout& layout, FlagGroup& flags) {
  const std::vector<int>& split = layout.stage_layers;
  if (layout.pp == 1 || is_megatron_hybrid(model)) return;
  std::vector<int> with_ends = split;
  ++with_ends.front();
  ++with_ends.back();
  const bool plain_middle = all_equal(std::span(split).subspan(1, split.size() - 2));
  if (!all_equal(split) && all_equal(with_ends)) {
    flags.add("--account-for-embedding-in-pipeline-split");
    flags.add("--account-for-loss-in-pipeline-split");
  } else if (!all_equal(split) && layout.vpp == 1 && plain_middle && std::ranges::min(split) > 0) {
    flags.add("--decoder-first-pipeline-num-layers", split.front());
    flags.add("--decoder-last-pipeline-num-layers", split.back());
  } else if (!all_equal(split)) {
    return flags.add("--pipeline-model-parallel-layout", layout_string(model, split));
  }
  if (layout.vpp > 1) flags.add("--num-virtual-stages-per-pipeline-rank", layout.vpp);
}

void read_megatron_stages(Arguments& arguments, const Model& model, int pp, Reading& reading) {
  const Location where = arguments.where("pipeline_model_parallel_size");
  if (pp > kMaxLayers + 2)
    throw InputError(where, fmt::format("pp {} is more stages than any model has layers", pp));
  if (const std::string pattern = arguments.text("hybrid_layer_pattern");
      pattern.find('|') != std::string::npos) {
    std::vector<int> counts;
    for (const std::string_view stage : split(split(pattern, '/').front(), '|'))
      counts.push_back(static_cast<int>(stage.size()));
    reading.set("vpp", std::max<std::ptrdiff_t>(1, std::ssize(counts) / pp), where);
    return reading.set("stage_layers", counts, arguments.where("hybrid_layer_pattern"));
  }
  if (reading.splits_any_way) return reading.set("vpp", 1);
  const std::optional<Node> layout = arguments.value("pipeline_model_parallel_layout");
  if (pp == 1 && !layout) {  // the flags of a split have no effect
    for (const char* name : {"num_layers_per_virtual_pipeline_stage", "num_virtual_stages_per_pipeline_rank"})
      arguments.value(name);
    return reading.set("vpp", 1);
  }
  for (const char* name : {"decoder_first_pipeline_num_layers", "decoder_last_pipeline_num_layers",
                           "num_layers_per_virtual_pipeline_stage", "num_virtual_stages_per_pipeline_rank"}) {
    arguments.integer(name);  // one that is no number is bad input, not a refusal
  }
  std::vector<int> counts;
  try {
    counts = layout ? split_by_layout(*layout, pp) : split_by_counts(arguments, model, pp);
  } catch (const InputError& error) {
    reading.refusal = fmt::format("{}; the nearest plain split is estimated", error.what());
    return reading.set("vpp", 1);
  }
  reading.set("vpp", std::ssize(counts) / pp, where);
  reading.set("stage_layers", counts, layout ? layout->where : where);
}

}  // namespace meshplan
