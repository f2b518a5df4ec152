#include <doctest/doctest.h>
#include <fmt/format.h>

#include "io/models/models.hpp"
#include "meshplan/input/limits.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;

Model small_model(const std::string& more) {
  return model_in("small.yaml", "layers: 4\nhidden: 64\nheads: 8\nffn: 256\nvocab: 1000\n" + more);
}

std::string small_model_error(const std::string& more) {
  return error_of([&] { return small_model(more); });
}

TEST_CASE("five sizes describe a Llama-like model") {
  const Model model = small_model("");
  CHECK(model.name == "small");
  CHECK(model.kv_heads == 8);
  CHECK(model.head_dim == 8);
  CHECK(parameters(model) == 4 * (4 * 64 * 64 + 3 * 64 * 256 + 2 * 64) + 2 * 1000 * 64 + 64);
}

TEST_CASE("each feature adds the weights that it has") {
  const auto added = [](const std::string& more) {
    return parameters(small_model(more)) - parameters(small_model(""));
  };
  CHECK(added("tied_embeddings: yes") == -1000 * 64);
  CHECK(added("gated: false") == -4 * 64 * 256);
  CHECK(added("bias: true") == 4 * (4 * 64 + 2 * 256 + 64));
  CHECK(added("bias: true\nmlp_bias: false") == 4 * 4 * 64);
  CHECK(added("norm: layernorm") == (4 * 2 + 1) * 64);
  CHECK(added("position: learned\nmax_positions: 2k") == 2048 * 64);
  CHECK(added("kv_heads: 2\nqk_norm: head") == 4 * (-2 * 64 * 48 + 2 * 8));
  CHECK(added("experts: 4\ntop_k: 2\ndense_layers: 1") == 3 * (3 * 3 * 64 * 256 + 4 * 64));
  CHECK(added("mtp_layers: 1") == 0);
}

TEST_CASE("layers follow a rule or a list") {
  CHECK(pattern_of(small_model("experts: 4\ntop_k: 1\nmoe_every: 2"), &Model::is_moe_layer) == ".x.x");
  CHECK(pattern_of(small_model("experts: 4\ntop_k: 1\nmoe_layers: [0, 3]"), &Model::is_moe_layer) == "x..x");
  CHECK(pattern_of(small_model("sliding_window: 8\nfull_attention_every: 2"), &Model::is_windowed_layer) ==
        "x.x.");
  CHECK(pattern_of(small_model("sliding_window: 8\nwindowed_layers: [2]"), &Model::is_windowed_layer) ==
        "..x.");
}

TEST_CASE("a model that contradicts itself is refused at the line") {
  CHECK(small_model_error("kv_heads: 3") == Mentions{"small.yaml:6: kv_heads: 3 does not divide the 8"});
  CHECK(small_model_error("kv_head: 2") == Mentions{":6: unknown key 'kv_head'; did you mean 'kv_heads'?"});
  CHECK(small_model_error("head_dim: 0") == Mentions{"must be at least 1"});
  CHECK(small_model_error("top_k: 2") == Mentions{"top_k: means nothing without experts"});
  CHECK(small_model_error("experts: 4") == Mentions{"'top_k' is missing"});
  CHECK(small_model_error("experts: 4\ntop_k: 5") == Mentions{":7: top_k: 5 is more than the 4 experts"});
  CHECK(small_model_error("experts: 4\ntop_k: 1\ndense_layers: 4") ==
        Mentions{"leaves none of the 4 layers"});
  CHECK(small_model_error("experts: 4\ntop_k: 1\nmoe_layers: [4]") == Mentions{"at most 3"});
  CHECK(small_model_error("position: learned") == Mentions{"'max_positions' is missing"});
  CHECK(small_model_error("qk_rope_dim: 8") == Mentions{"without kv_lora_rank"});
  CHECK(error_of([] { return model_in("m.yaml", "extends: gpt2\nheads: 7"); }) == Mentions{"set head_dim"});
  CHECK(error_of([] { return model_in("m.yaml", "extends: dsv3\nkv_heads: 8"); }) ==
        Mentions{"latent attention"});
  CHECK(error_of([] { return model_in("m.yaml", ""); }) == Mentions{"is empty"});
}

TEST_CASE("the largest model that the limits allow is counted without overflow") {
  const Model model = model_in(
      "m.yaml",
      fmt::format(
          "{{layers: {}, hidden: {}, heads: {}, head_dim: {}, ffn: {}, vocab: {}, experts: {}, top_k: 1}}",
          kMaxLayers, kMaxHidden, kMaxHeads, kMaxHeadDim, kMaxFfn, kMaxVocab, kMaxExperts));
  CHECK(static_cast<double>(parameters(model)) ==
        doctest::Approx(3.0 * kMaxLayers * kMaxExperts * kMaxHidden * kMaxFfn).epsilon(0.01));
}

}  // namespace
}  // namespace meshplan
