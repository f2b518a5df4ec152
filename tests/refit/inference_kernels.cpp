#include <fmt/format.h>

#include <cmath>

#include "meshplan/calibrate/accuracy.hpp"
#include "meshplan/calibrate/least_squares.hpp"
#include "meshplan/input/files.hpp"
#include "serve/operations.hpp"
#include "serving.hpp"

namespace meshplan {
namespace {

using Values = std::vector<double>;

struct Timing {
  std::function<Seconds(const Values&)> predicted;
  Seconds measured;
};
using Timings =
    std::map<std::string, std::map<std::string, std::vector<Timing>>>;  // by architecture and kernel

template <class Add>
void for_each_timing(const std::string& file, const Add& add) {
  static std::map<std::string, Gpu> gpus;
  const std::string path = kServingData + "kernels/" + file;
  const TableFile tables = parse_tables(read_text(path), path, {"gpu", "engine", "us"});
  for (const Node& row : tables.tables.at(0).rows) {
    const Node& name = *row.find("gpu");
    if (!gpus.contains(name.text)) gpus[name.text] = load_gpu(Catalog(), name);
    add(
        gpus[name.text], row, [&](const char* key) { return row.find(key)->as_int(1, 1 << 30); },
        row.find("us")->as_seconds(kMicrosecond));
  }
}

cost::StreamedConstants streamed_from(const Values& v) {
  return {v[0], v[1], v[2], v[3], v[4] * kMicrosecond};
}
cost::SplitKvConstants split_kv_from(const Values& v) {
  return {v[0], v[1], v[2], v[3], v[4] * kMicrosecond, v[5] * kMicrosecond};
}

void add_experts(Timings& timings) {
  for_each_timing("moe.csv", [&](const Gpu& gpu, const Node& row, const auto& count, Seconds time) {
    if (row.find("routing")->text != "balanced") return;
    const std::string& precision = row.find("precision")->text;
    cost::StoredWeights weights =
        serve::stored_as(named<serve::Checkpoint>(precision).value_or(serve::Checkpoint::kMxfp4), gpu, true);
    if (precision == "w4a16_mxfp4") weights = {weights.size, Precision::kBf16, cost::WeightKernel::kWidening};
    const double rows = std::max(1.0, static_cast<double>(count("tokens")) * count("top_k") / count("ep"));
    const auto local_experts = count("experts") / count("ep");
    const double touched = std::min(rows, static_cast<double>(local_experts));
    const std::int64_t width = count("expert_ffn") / count("tp");
    const cost::StreamedGemm up{rows, touched, 2 * width, count("hidden"), weights};
    const cost::StreamedGemm down{rows, touched, count("hidden"), width, weights};
    timings[gpu.architecture][std::string(name_of(weights.kernel))].push_back(
        {[&gpu, up, down](const Values& v) {
           return streamed_gemm_time(gpu, streamed_from(v), up) +
                  streamed_gemm_time(gpu, streamed_from(v), down);
         },
         time});
  });
}

// Absorbed latent attention has DeepSeek's 512 latents and 64 rotary values.
void add_attention(Timings& timings, const char* file) {
  for_each_timing(file, [&](const Gpu& gpu, const Node& row, const auto& count, Seconds time) {
    const bool latent = row.find("kv_heads") == nullptr;
    Attention shape;
    shape.batch = count("batch");
    shape.q_len = 1;
    shape.kv_len = count("context");
    shape.heads = count("heads");
    shape.kv_heads = latent ? 1 : count("kv_heads");
    shape.qk_dim = latent ? 576 : count("head_dim");
    shape.v_dim = latent ? 512 : count("head_dim");
    const Bytes cached =
        element_size(row.find("kv_precision")->as<Precision>()) * (shape.qk_dim + (latent ? 0 : shape.v_dim));
    timings[gpu.architecture]["split_kv"].push_back({[&gpu, shape, cached](const Values& v) {
                                                       return cost::split_kv_time(gpu, split_kv_from(v),
                                                                                  shape, cached);
                                                     },
                                                     time});
  });
}

// Rounded as the file spells them, so that what follows is fitted to what ships.
Values fitted(const std::vector<Unknown>& unknowns, const std::vector<Timing>& timings,
              double& median_error) {
  const auto residuals = [&](const Values& values) {
    Values errors;
    errors.reserve(timings.size());
    for (const Timing& timing : timings)
      errors.push_back(std::log(timing.predicted(values) / timing.measured));
    return errors;
  };
  Values values = fit_least_squares(unknowns, residuals, 0.1);
  for (double& value : values) value = std::stod(fmt::format("{:.2g}", value));
  median_error = summarise_errors(residuals(values)).median;
  return values;
}

}  // namespace

std::map<std::string, cost::InferenceKernels> refit_inference_kernels(SourceFiles& files) {
  Timings timings;
  add_experts(timings);
  add_attention(timings, "decode-attention.csv");
  add_attention(timings, "decode-mla.csv");
  std::map<std::string, cost::InferenceKernels> kernels;
  std::string text = "kernels:\n";
  for (const std::string architecture : {"hopper", "blackwell"}) {
    text += fmt::format("  {}:\n", architecture);
    for (const auto& [kernel, own] : timings.at(architecture)) {
      double error = 0;
      if (kernel == "split_kv") {
        const Values v = fitted(
            {{0.9, 0.1, 0.3, 1}, {0.65, 0.3, 0.1, 1}, {32, 0.7, 1, 128}, {100, 1}, {0.02, 1}, {10, 0.5}}, own,
            error);
        kernels[architecture].split_kv = split_kv_from(v);
        text += fmt::format(
            "    split_kv: {{bandwidth: {}, rate: {}, least_rows: {}, softmax: {}, head: {} us, fixed: {} "
            "us}}",
            v[0], v[1], v[2], v[3], v[4], v[5]);
      } else {
        const Values v = fitted(
            {{0.85, 0.1, 0.3, 1}, {0.6, 0.3, 0.05, 1}, {32, 0.7, 1, 256}, {2, 0.5}, {8, 0.5}}, own, error);
        kernels[architecture].streamed[*named<cost::WeightKernel>(kernel)] = streamed_from(v);
        text += fmt::format("    {}: {{bandwidth: {}, rate: {}, padding: {}, traffic: {}, fixed: {} us}}",
                            kernel, v[0], v[1], v[2], v[3], v[4]);
      }
      text += fmt::format("  # {:.0f}% on {}\n", 100 * error, own.size());
    }
  }
  files.set_section("hardware/serving.yaml", "kernels:\n", "", text);
  return kernels;
}

}  // namespace meshplan
