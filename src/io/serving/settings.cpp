#include "io/serving/settings.hpp"

#include <fmt/format.h>

#include "io/serving/engine_file.hpp"
#include "io/settings/settings_reader.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan::serve {
namespace {

constexpr int kUsualInput = 1024;
constexpr int kUsualOutput = 256;
constexpr double kLeastRate = 1e-4;
constexpr double kMostRate = 1e7;
constexpr std::size_t kLongestPin = 16;

Seconds read_target(const Node& value) {
  const Seconds time = value.as_seconds();
  if (time <= Seconds{}) value.fail("must be above 0");
  return time;
}

// 99, p99 and 99% are alike. 0.99 is too likely to mean 99 to be read as it stands.
double read_percentile(Node value) {
  std::string text = lower_case(trimmed(value.as_text()));
  if (text == "mean") return 0;
  if (text == "median") return 50;
  if (text.starts_with('p')) text.erase(0, 1);
  if (text.ends_with('%')) text.pop_back();
  value.text = text;
  const double percent = value.as_number();
  if (percent < 1 || percent > 99.9) value.fail("must be from 1 to 99.9, as in --percentile 99");
  return percent;
}

// "200", "200/s" or "200 req/s".
double read_rate(Node value) {
  for (const std::string_view unit : {"req/s", "/s"}) {
    if (value.as_text().ends_with(unit))
      value.text = trimmed(value.text.substr(0, value.text.size() - unit.size()));
  }
  const double rate = value.as_number();
  if (rate < kLeastRate || rate > kMostRate)
    value.fail("must be from 0.0001 to 10,000,000 requests a second");
  return rate;
}

// A mean length need not be whole.
int read_length(const Node& value) {
  const std::string& text = value.as_text();
  if (text.find('.') == std::string::npos || text.find_first_not_of("0123456789.") != std::string::npos ||
      text.size() - text.find('.') == 4)
    return value.as_int(1, kMaxSeqLen);
  const double length = value.as_number();
  if (length < 1 || length > kMaxSeqLen) return value.as_int(1, kMaxSeqLen);
  return static_cast<int>(std::lround(length));
}

class ServingReader : SettingsReader<ResolvedServing> {
 public:
  using SettingsReader::SettingsReader;

  ResolvedServing read(DescriptorCache& descriptors) && {
    read_descriptors(descriptors);
    read_size();
    read_formats();
    read_requests();
    read_load();
    if (const Node* profile = settings_->find("calibration")) apply(load_profile(*profile));
    return std::move(resolved_);
  }

 private:
  void read_descriptors(DescriptorCache& descriptors) {
    ServingJob& job = resolved_.job;
    read_model(descriptors);
    job.cluster = descriptors.cluster(given_or("cluster", "dgx-h100"));
    if (const Node* rate = settings_->find("nic_gbps")) {
      job.nic_gbps = read_nic_gbps(*rate);
      set_nic_rate(job.cluster, job.nic_gbps * kGbps);
    }
    job.engine = load_engine(descriptors.catalog(), given_or("engine", "vllm"), job.cluster.gpu,
                             settings_->find("engine_version"));
    job.common = common_constants(job.cluster.gpu);
  }

  void read_size() {
    ServingJob& job = resolved_.job;
    if (const Node* gpus = settings_->find("gpus")) job.gpus = gpus->as_int(1, kMaxGpus);
    const Node* nodes = settings_->find("nodes");
    if (nodes == nullptr) return;
    const int in_nodes = nodes->as_int(1, kMaxGpus / job.cluster.gpus_per_node) * job.cluster.gpus_per_node;
    if (job.gpus > 0 && job.gpus != in_nodes)
      nodes->fail(fmt::format("{} nodes of {} hold {} GPUs, but gpus is {}", nodes->text, job.cluster.name,
                              in_nodes, job.gpus));
    job.gpus = in_nodes;
  }

  // NVIDIA's NVFP4 checkpoints ask for an FP8 cache, and the engines follow the checkpoint.
  void read_formats() {
    ServingJob& job = resolved_.job;
    const Gpu& gpu = job.cluster.gpu;
    const bool has_bf16 = gpu.supports(Precision::kBf16);
    const Node precision =
        given_or("precision", released_format(job.model).value_or(has_bf16 ? "bf16" : "fp16"));
    job.precision = precision.as<Checkpoint>();
    if (job.precision == Checkpoint::kBf16 && !has_bf16)
      precision.fail(gpu.name + " cannot run bf16; it has fp16");
    if (job.precision != Checkpoint::kInt4 &&
        stored_as(job.precision, gpu, false).kernel == cost::WeightKernel::kWidening) {
      resolved_.notes.push_back(
          fmt::format("{} cannot multiply in {}, so the weights are widened to 16 bits as they are read.",
                      gpu.name, name_of(job.precision)));
    }
    const bool is_fp16 = job.precision == Checkpoint::kFp16 || !has_bf16;
    const bool asks_for_fp8 = job.precision == Checkpoint::kNvfp4 && gpu.supports(Precision::kFp8);
    const std::vector<std::string_view> words{"bf16", "fp16", "fp8"};
    const Node cache = given_or("kv_precision", asks_for_fp8 ? "fp8" : (is_fp16 ? "fp16" : "bf16"));
    job.kv_precision = *named<Precision>(words[cache.as_one_of(words)]);
    if (const Node* value = given("memory_fraction")) {
      job.memory_fraction = value->as_fraction();
      if (job.memory_fraction == 0) value->fail("must be above 0");
    }
  }

  void read_requests() {
    ServingJob& job = resolved_.job;
    job.input_len = read_length(given_or("input_len", std::to_string(kUsualInput)));
    job.output_len = read_length(given_or("output_len", std::to_string(kUsualOutput)));
    if (const Node* value = given("length_spread")) job.length_spread = value->as_fraction();
    if (const Node* value = given("prefix_hit")) job.prefix_hit = value->as_fraction();
    job.max_len = job.longest_request();
    if (const Node* value = given("max_len")) {
      job.max_len = value->as_int(1, 4 * kMaxSeqLen);
      if (job.max_len < job.input_len + job.output_len) {
        value->fail(fmt::format("is less than the {} tokens of a mean request's input and output",
                                format_integer(job.input_len + job.output_len)));
      }
    }
    if (job.model.max_positions > 0 && job.max_len > job.model.max_positions) {
      resolved_.notes.push_back(fmt::format("Requests of {} tokens are longer than the model's {} positions.",
                                            format_integer(job.max_len),
                                            format_integer(job.model.max_positions)));
    }
    if (const Node* value = given("draft_tokens")) job.draft_tokens = value->as_int(0, kMostDraftTokens);
    job.acceptance = job.common.acceptance;
    if (const Node* value = given("acceptance")) {
      job.acceptance = value->as_fraction();
      if (settings_->find("draft_tokens") == nullptr)
        value->fail("is that of draft tokens, so it needs draft_tokens too");
    }
  }

  void read_load() {
    ServingJob& job = resolved_.job;
    if (const Node* value = settings_->find("concurrency"))
      job.load.concurrency = value->as_int(1, kMostClients);
    if (const Node* value = settings_->find("rate")) {
      job.load.rate = read_rate(*value);
      if (job.load.concurrency > 0)
        value->fail("contradicts concurrency: a load is either arrivals or clients");
    }
    if (const Node* value = settings_->find("requests")) job.load.requests = value->as_int(1, kMostRequests);
    if (job.load.requests > 0) job.load.concurrency = std::min(job.load.concurrency, job.load.requests);
    if (const Node* value = settings_->find("max_ttft")) job.targets.ttft = read_target(*value);
    if (const Node* value = settings_->find("max_tpot")) job.targets.tpot = read_target(*value);
    if (const Node* value = settings_->find("percentile")) job.targets.percentile = read_percentile(*value);
  }

  void apply(const Profile& profile) {
    ServingJob& job = resolved_.job;
    apply_profile(profile, job.cluster);
    job.calibration = profile.path;
    resolved_.calibrated = profile.kernels || profile.links;
    if (profile.engine) {
      Fields fields(*profile.engine);
      const std::string& name = fields.required("name").as_text();
      EngineConstants constants = job.engine.constants;
      update_constants(constants, fields.required("constants"));
      fields.finish();
      if (name == job.engine.name) {
        job.engine.constants = constants;
        resolved_.calibrated = true;
      } else {
        resolved_.notes.push_back(
            fmt::format("The profile's engine constants are for {}, so {} keeps its own.", in_quotes(name),
                        job.engine.name));
      }
    } else if (!resolved_.calibrated) {
      resolved_.notes.emplace_back("The profile holds nothing that applies to serving.");
    }
  }
};

std::vector<int> read_counts(const Node& settings, const std::string& key, int least, int most) {
  std::vector<int> counts;
  const Node* list = settings.find(key);
  if (list == nullptr) return counts;
  for (const Node& item : list->as_list()) {
    const int count = item.as_int(least, most);
    if (std::ranges::count(counts, count) == 0) counts.push_back(count);
    if (counts.size() > kLongestPin) list->fail(fmt::format("takes at most {} values", kLongestPin));
  }
  if (counts.empty()) list->fail("needs a value");
  return counts;
}

PoolPins read_pool(const Node& settings, const std::string& prefix) {
  return {.tp = read_counts(settings, prefix + "tp", 1, kMostWorkerGpus),
          .ep = read_counts(settings, prefix + "ep", 1, kMostWorkerGpus),
          .attention_dp = read_counts(settings, prefix + "attention_dp", 1, kMostWorkerGpus),
          .workers = prefix.empty() ? std::vector<int>{}
                                    : read_counts(settings, prefix + "workers", 1, kMostWorkers)};
}

template <class Value>
void put(Node& map, const std::string& key, const Value& value) {
  map.children.push_back(Node::scalar(key, fmt::format("{}", value), {}));
}

}  // namespace

ResolvedServing read_job(const Node& settings, DescriptorCache& descriptors) {
  return ServingReader(settings).read(descriptors);
}

Pins read_pins(const Node& settings) {
  Pins pins{read_pool(settings, ""),
            read_pool(settings, "prefill_"),
            read_pool(settings, "decode_"),
            read_counts(settings, "replicas", 1, kMaxGpus / kMostWorkerGpus * 64),
            read_counts(settings, "max_batch", 1, kMostBatch),
            read_counts(settings, "max_tokens", kLeastStepTokens, kMostStepTokens)};
  pins.both.pp = read_counts(settings, "pp", 1, kMostWorkerGpus);
  const Node* list = settings.find("disaggregate");
  if (list == nullptr) return pins;
  const bool pins_a_pool = pins.offers(true);
  for (const Node& item : list->as_list()) pins.disaggregate.push_back(item.as_bool());
  if (pins_a_pool && !pins.offers(true))
    list->fail("is off, but the layout of a prefill or decode pool is given");
  return pins;
}

Node to_settings(const ServingJob& job) {
  Node map{.kind = Node::Kind::kMap};
  put(map, "model", job.model.reference);
  put(map, "cluster", job.cluster.reference);
  if (job.gpus > 0) put(map, "gpus", job.gpus);
  if (job.nic_gbps > 0) put(map, "nic_gbps", job.nic_gbps);
  if (!job.calibration.empty()) put(map, "calibration", job.calibration);
  put(map, "engine", job.engine.reference);
  if (!job.engine.version.empty()) put(map, "engine_version", job.engine.version);
  put(map, "precision", name_of(job.precision));
  put(map, "kv_precision", name_of(job.kv_precision));
  put(map, "input_len", job.input_len);
  put(map, "output_len", job.output_len);
  put(map, "length_spread", job.length_spread);
  put(map, "prefix_hit", job.prefix_hit);
  put(map, "max_len", job.max_len);
  if (job.memory_fraction > 0) put(map, "memory_fraction", job.memory_fraction);
  put(map, "draft_tokens", job.draft_tokens);
  if (job.draft_tokens > 0) put(map, "acceptance", job.acceptance);
  if (job.load.concurrency > 0) put(map, "concurrency", job.load.concurrency);
  if (job.load.rate > 0) put(map, "rate", job.load.rate);
  if (job.load.requests > 0) put(map, "requests", job.load.requests);
  if (job.targets.ttft) put(map, "max_ttft", fmt::format("{:.9g}ms", *job.targets.ttft / kMillisecond));
  if (job.targets.tpot) put(map, "max_tpot", fmt::format("{:.9g}ms", *job.targets.tpot / kMillisecond));
  if (job.targets.percentile > 0) put(map, "percentile", job.targets.percentile);
  if (job.price) put(map, "price", *job.price);
  return map;
}

Node to_settings(const Replica& replica, int replicas) {
  Node map{.kind = Node::Kind::kMap};
  const auto put_worker = [&](const std::string& prefix, const Worker& worker) {
    put(map, prefix + "tp", worker.tp);
    put(map, prefix + "ep", worker.ep);
    put(map, prefix + "attention_dp", worker.attention_dp);
  };
  put(map, "disaggregate", replica.is_disaggregated());
  if (replica.is_disaggregated()) {
    put(map, "prefill_workers", replica.prefill_workers);
    put_worker("prefill_", replica.prefill);
    put(map, "decode_workers", replica.decode_workers);
  }
  put_worker(replica.is_disaggregated() ? "decode_" : "", replica.decode);
  put(map, "pp", replica.decode.pp);
  put(map, "replicas", replicas);
  put(map, "max_batch", replica.decode.max_batch);
  put(map, "max_tokens", replica.decode.max_tokens);
  return map;
}

}  // namespace meshplan::serve
