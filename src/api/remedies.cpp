#include "api/remedies.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "launch/read/reading.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"

namespace meshplan::api {
namespace {

constexpr double kGainWorthSaying = 0.02;
constexpr int kShortestLength = 256;
constexpr int kMostDoublings = 6;

struct Remedy {
  std::vector<std::pair<std::string, std::string>> settings;
  bool moves_numerics = false;
  std::optional<Estimate> plan{};
  double tokens_per_s = 0;

  [[nodiscard]] Remedy with(const std::string& key, const std::string& value, bool moves) const {
    Remedy more{settings, moves_numerics || moves};
    std::erase_if(more.settings, [&](const auto& setting) { return setting.first == key; });
    more.settings.emplace_back(key, value);
    return more;
  }

  [[nodiscard]] std::string flags() const {
    std::vector<std::string> words;
    words.reserve(settings.size());
    for (const auto& [key, value] : settings)
      words.push_back(Flag{key}.spelling() + (value == "true" ? "" : " " + value));
    return fmt::format("{}", fmt::join(words, " "));
  }
};

class Remedies {
 public:
  Remedies(const Invocation& call, const Job& job) : call_(call), job_(job), descriptors_(call.catalog) {}

  // Liger is part of every later step, as it costs nothing but a package.
  std::vector<Remedy> least_invasive_first() && {
    const TrainingOptions& options = job_.options;
    const Remedy base = options.liger ? Remedy{} : Remedy{}.with("liger", "true", false);
    if (!options.liger) offer(base);
    if (!options.lora && options.optimizer == Optimizer::kAdam)
      offer(base.with("optimizer", "adam-8bit", true));
    if (!options.lora) offer(base.with("tuning", "lora", true));
    if (options.weights < WeightFormat::kNf4) offer(base.with("tuning", "qlora", true));
    for (int length = job_.seq_len / 2; length >= kShortestLength; length /= 2) {
      if (offer(base.with("seq_len", setting_text(length), true))) break;
    }
    for (int doublings = 1; doublings <= kMostDoublings; ++doublings) {
      if (offer(base.with("gpus", setting_text(std::int64_t{job_.gpus} << doublings), false))) break;
    }
    return std::move(found_);
  }

  std::vector<Remedy> liger_alone() && {
    if (!job_.options.liger) offer(Remedy{}.with("liger", "true", false));
    return std::move(found_);
  }

 private:
  // A change that the job's other settings rule out is no remedy.
  bool offer(Remedy remedy) {
    Node settings = call_.settings;
    for (const auto& [key, value] : remedy.settings) {
      const std::string_view replaced = key == "gpus" ? "nodes" : key == "tuning" ? "weights" : "";
      std::erase_if(settings.children, [&](const Node& old) { return old.key == replaced; });
      put_node(settings, Node::scalar(key, value, {}));
    }
    if (settings.find("seq_len") == nullptr)
      put_node(settings, Node::scalar("seq_len", setting_text(job_.seq_len), {}));
    try {
      const Job job = load_job(settings, descriptors_).job;
      SearchOptions options = search_options(call_);
      if (options.pins.offload.empty()) options.pins.offload = {Offload::kNone};
      const std::optional<Recommendation> best = recommend(job, options);
      if (!best || best->ground == Recommendation::Ground::kTight) return false;
      remedy.plan = best->estimate;
      remedy.tokens_per_s = best->estimate.tokens_per_s_per_gpu * job.gpus;
    } catch (const InputError&) {
      return false;
    }
    found_.push_back(std::move(remedy));
    return true;
  }

  const Invocation& call_;
  const Job& job_;
  DescriptorCache descriptors_;
  std::vector<Remedy> found_;
};

ReportTable remedy_table(const std::vector<Remedy>& remedies) {
  ReportTable table{
      {{"With"}, {"Layout"}, {"GiB", Align::kRight}, {"Tokens/s", Align::kRight}, {"Numerics"}}};
  for (const Remedy& remedy : remedies) {
    table.rows.push_back({remedy.flags(), describe_layout(remedy.plan->layout),
                          fmt::format("{:.1f}", remedy.plan->memory.needed() / kGiB),
                          format_integer(std::llround(remedy.tokens_per_s)),
                          remedy.moves_numerics ? Cell("change", Tone::kWarning) : Cell("same")});
  }
  return table;
}

}  // namespace

void add_remedies(const Invocation& call, const Job& job, const SearchResult& result, Report& report,
                  Json& json) {
  if (!job.stack.runtime.transformers_modules || job.forward_only || !result.why_none_valid.empty()) return;
  const std::optional<Recommendation>& best = result.recommended;
  const bool strained = !best || best->ground == Recommendation::Ground::kTight ||
                        best->estimate.layout.offload != Offload::kNone;
  const std::vector<Remedy> remedies =
      strained ? Remedies(call, job).least_invasive_first() : Remedies(call, job).liger_alone();
  Json list = Json::array();
  for (const Remedy& remedy : remedies) {
    Json settings = Json::object();
    for (const auto& [key, value] : remedy.settings) settings.set(key, value);
    list.push(Json::object({{"settings", settings},
                            {"moves_numerics", remedy.moves_numerics},
                            {"tokens_per_s", remedy.tokens_per_s},
                            {"needed_gib", remedy.plan->memory.needed() / kGiB}}));
  }
  json.set("remedies", std::move(list));
  if (remedies.empty()) return;
  if (strained) {
    report.heading("What would fit on the GPU, the least invasive first");
    return report.add(remedy_table(remedies));
  }
  const Estimate& with_liger = *remedies.front().plan;
  if (const double gain = 1 - with_liger.step_time / best->estimate.step_time; gain >= kGainWorthSaying) {
    report.note(fmt::format("Liger's kernels and loss (--liger) would save {} of the time, with {}, in {}.",
                            format_percent(gain), describe_layout(with_liger.layout),
                            format_bytes(with_liger.memory.needed())),
                Tone::kGood);
  }
}

}  // namespace meshplan::api
