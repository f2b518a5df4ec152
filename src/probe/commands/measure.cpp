#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <optional>

#include "probe/commands/commands.hpp"
#include "probe/cudnn/attention.hpp"
#include "probe/gpu/cublas_gemm.hpp"
#include "probe/gpu/hopper_gemm.hpp"
#include "probe/gpu/overheads.hpp"
#include "probe/gpu/sensors.hpp"
#include "probe/host/measurement_file.hpp"
#include "probe/host/shape_sets.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

// Our kernels are a second opinion, and have to be tuned first, so they get only a share of the shapes.
constexpr std::size_t kOurShare = 4;

// Weights are rough tenths of a second, for the progress bar.
struct Step {
  std::string label;
  int weight;
  std::function<void()> run;
};

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
  return text.data();
}

std::string text_of(Sensors::Reading reading) { return reading ? concat(*reading) : ""; }

class Survey {
 public:
  Survey(const Card& card, const ProbeOptions& options)
      : options_(options),
        duration_(options.quick ? Duration{0.01, 0.03} : Duration{0.03, 0.06}),
        half_(card.capability() >= 80 ? Dtype::kBf16 : Dtype::kFp16),
        sensors_(card),
        busy_(sensors_.warn_if_busy()),
        device_(card),
        file_(gpu_name(card.name())) {
    note_card();
    cublas_.emplace(device_);
    if (!card.is_hopper()) tell("note", card.name() + " is not a Hopper GPU: measuring the libraries alone");
    try {
      attention_.emplace(device_);
      file_.note("cudnn", CudnnAttention::version());
    } catch (const Unsupported& why) {
      tell("note", concat("attention is not measured: ", why.what()));
    }
  }

  // The file's text.
  std::string run(const ShapeList& extra) {
    const std::vector<Step> steps = plan_steps(extra);
    int total = 0;
    for (const Step& step : steps) total += step.weight;
    int done = 0;
    for (const Step& step : steps) {
      if (options_.progress) print_line(concat("progress ", done, ' ', total, ' ', step.label));
      try {
        step.run();
      } catch (const Unsupported& why) {
        tell("warning", concat("skipped ", step.label, ": ", why.what()));
      } catch (const ProbeError& error) {
        throw ProbeError(error.code(), concat(step.label, ": ", error.what()));
      }
      done += step.weight;
    }
    if (options_.progress) print_line(concat("progress ", total, ' ', total, " done"));
    return file_.text();
  }

 private:
  std::vector<Step> plan_steps(const ShapeList& extra) {
    const Card& card = device_.card();
    ShapeList shapes = calibration_shapes(options_.quick, half_, card.capability());
    for (const GemmShape& shape : extra.gemms) shapes.add(shape);
    for (const AttentionShape& shape : extra.attention) shapes.add(shape);

    std::vector<Step> steps;
    steps.push_back({"launch cost", 1, [this] { time_launches(device_, file_); }});
    steps.push_back({"host copies", 5, [this] { time_host_copies(device_, file_); }});
    steps.push_back({"memory bandwidth", 5, [this] { time_memory(device_, options_.quick, file_); }});
    steps.push_back({"warming up", 30, [this] { warm_up(); }});
    for (std::size_t i = 0; i < shapes.gemms.size(); ++i) {
      const GemmShape shape = shapes.gemms[i];
      const bool asked_for = std::find(extra.gemms.begin(), extra.gemms.end(), shape) != extra.gemms.end();
      const bool ours = card.is_hopper() && !kernel_refusal(shape) && (asked_for || i % kOurShare == 0);
      steps.push_back({describe(shape), ours ? 3 : 1, [this, shape, ours] { time_gemm(shape, ours); }});
    }
    if (card.is_hopper()) {
      steps.push_back({"sliced GEMMs", options_.quick ? 12 : 60,
                       [this] { time_sliced_gemms(device_, options_.quick, file_); }});
    }
    if (!attention_) return steps;
    for (const AttentionShape& shape : shapes.attention) {
      steps.push_back({describe(shape), options_.quick ? 12 : 9, [this, shape] {
                         const AttentionSeconds seconds = attention_->time(shape, duration_);
                         file_.add_attention(shape, seconds.forward, seconds.backward);
                       }});
    }
    return steps;
  }

  void note_card() {
    const Card& card = device_.card();
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the memory's size");
    file_.note("card", card.name());
    file_.note("host", host_name());
    file_.note("uuid", card.uuid());
    file_.note("device", concat(card.index));
    file_.note("date", utc_now());
    file_.note("mode", options_.quick ? "quick" : "full");
    file_.note("busy", busy_ ? "true" : "false");
    file_.note("compute_capability", concat(card.properties.major, '.', card.properties.minor));
    file_.note("sms", concat(card.properties.multiProcessorCount));
    file_.note("memory_mib", concat(total_bytes >> 20));
    file_.note("free_memory_mib", concat(free_bytes >> 20));
    file_.note("l2_mib", concat(card.properties.l2CacheSize >> 20));
    file_.note("power_limit_w", text_of(sensors_.power_limit_w()));
    file_.note("max_sm_clock_mhz", text_of(sensors_.max_sm_clock_mhz()));
    file_.note("driver", sensors_.driver());
    file_.note("cuda", cuda_version(CUDART_VERSION));
    file_.note("cublaslt", Cublas::version());
  }

  // Brings the card to its power limit, and reads the sensors while it is there.
  void warm_up() {
    const GemmData data(device_, {half_, Form::kNt, 8192, 8192, 8192});
    const CublasGemm gemm(*cublas_, data.shape(), data.first());
    Replay load = data.replay([&](const GemmPointers& pointers) { gemm.launch(pointers); });
    load.time({0, options_.quick ? 1.2 : 2.5});
    load.run_for(0.1);
    file_.note("sustained_sm_clock_mhz", text_of(sensors_.sm_clock_mhz()));
    file_.note("memory_clock_mhz", text_of(sensors_.memory_clock_mhz()));
    file_.note("sustained_power_w", text_of(sensors_.power_w()));
    file_.note("temperature_c", text_of(sensors_.temperature_c()));
    device_.synchronize();
  }

  void time_gemm(const GemmShape& shape, bool ours_too) {
    const GemmData data(device_, shape);
    const CublasGemm library(*cublas_, shape, data.first());
    file_.add_gemm(shape, "cublaslt",
                   data.replay([&](const GemmPointers& p) { library.launch(p); }).time(duration_));
    if (!ours_too) return;
    const HopperGemm ours = autotune(data, 0);
    file_.add_gemm(shape, "meshplan",
                   data.replay([&](const GemmPointers& p) { ours.launch(p); }).time(duration_));
  }

  const ProbeOptions& options_;
  Duration duration_;
  Dtype half_;
  Sensors sensors_;
  bool busy_;
  Device device_;
  MeasurementFile file_;
  std::optional<Cublas> cublas_;
  std::optional<CudnnAttention> attention_;
};

}  // namespace

ProbeExit run_measure(const ProbeOptions& options) {
  const ShapeList extra = options.shapes.empty() ? ShapeList{} : read_shapes(options.shapes);
  const Card card = choose_card(options);
  const std::string path =
      output_path(options.out, host_name(), card.uuid(), find_task(std::getenv).one_of_several);
  check_writable(path);
  write_atomically(path, Survey(card, options).run(extra));
  print_line("wrote " + path);
  return ProbeExit::kDone;
}

}  // namespace meshplan
