#include <doctest/doctest.h>

#include "io/models/models.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/table.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;
using testing::samples;

std::string small_config(const std::string& type, const std::string& more = "") {
  return R"({"model_type": ")" + type + R"(", "num_hidden_layers": 6, "hidden_size": 256,
             "num_attention_heads": 32, "intermediate_size": 512, "vocab_size": 1000,
             )" +
         more + "}";
}

Model configured(const std::string& type, const std::string& more = "") {
  return model_in("config.json", small_config(type, more));
}

std::string config_error(const std::string& type, const std::string& more = "") {
  return error_of([&] { return configured(type, more); });
}

void check_counts(const std::string& folder) {
  const TableFile expected =
      parse_tables(read_text(folder + "expected.csv"), "expected.csv", {"file", "parameters"});
  REQUIRE_FALSE(expected.tables.at(0).rows.empty());
  for (const Node& row : expected.tables[0].rows) {
    const std::string& file = row.find("file")->text;
    CAPTURE(file);
    if (file.starts_with("refuse-") && !file.starts_with("refuse-nemotron-h")) {
      CHECK(error_of([&] { return model_named(folder + file); }) ==
            Mentions{"plans decoder-only transformers"});
      continue;
    }
    const Model model = model_named(folder + file);
    for (const auto& [column, count] :
         {std::pair{"parameters", parameters(model)}, {"active_parameters", active_parameters(model)}}) {
      if (const Node* cell = row.find(column)) CHECK(std::to_string(count) == cell->text);
    }

    if (error_of([&] { return model_named(model.name); }) == Mentions{"unknown model"}) continue;
    const Model twin = model_named(model.name);
    CHECK(parameters(twin) == parameters(model));
    CHECK(active_parameters(twin) == active_parameters(model));
    CHECK(twin.mtp_layers == model.mtp_layers);
  }
}

TEST_CASE("sample configs give the exact counts of transformers" * doctest::skip(samples().empty())) {
  check_counts(samples() + "/hf-configs/");
  check_counts(samples() + "/hf-configs-2026/");
}

TEST_CASE("a key left out takes its class's default, and null means what the class makes of it") {
  CHECK(configured("llama").kv_heads == 32);
  CHECK(configured("mistral").kv_heads == 8);
  CHECK(configured("mistral", R"("num_key_value_heads": null)").kv_heads == 32);
  CHECK(configured("qwen3").head_dim == 128);
  CHECK(configured("qwen3_moe").head_dim == 8);
  CHECK(configured("gemma2").tied_embeddings);
  CHECK_FALSE(configured("gemma2", R"("tie_word_embeddings": false)").tied_embeddings);
  CHECK(model_in("config.json", R"({"model_type": "gemma3", "tie_word_embeddings": true, "text_config": )" +
                                    small_config("llama", R"("tie_word_embeddings": false)") + "}")
            .tied_embeddings);
  CHECK(configured("deepseek_v3").q_lora_rank == 1536);
  CHECK(configured("deepseek_v3", R"("q_lora_rank": null)").q_lora_rank == 0);
  CHECK(configured("gpt2").ffn == 4 * 256);
}

TEST_CASE("attention_bias reaches the projections that each class gives it") {
  const auto added = [](const char* type) {
    const std::string heads = R"("num_key_value_heads": 32, "attention_bias": )";
    return parameters(configured(type, heads + "true")) - parameters(configured(type, heads + "false"));
  };
  CHECK(added("llama") == 6 * 4 * 256);
  CHECK(added("glm4_moe") == 6 * 3 * 256);
  CHECK(added("mistral") == 0);
}

TEST_CASE("sparse and windowed layers fall where the config puts them") {
  const auto sparse = [](const char* type, const char* more) {
    return pattern_of(configured(type, more), &Model::is_moe_layer);
  };
  CHECK(sparse("qwen3_moe", R"("decoder_sparse_step": 2)") == ".x.x.x");
  CHECK(sparse("qwen2_moe", R"("mlp_only_layers": [0, 4])") == ".xxx.x");
  CHECK(sparse("llama4_text", R"("moe_layers": [1, 2])") == ".xx...");
  CHECK(sparse("deepseek_v3", R"("first_k_dense_replace": 2)") == "..xxxx");
  CHECK_FALSE(configured("deepseek_v3", R"("first_k_dense_replace": 6)").has_experts());

  const auto windowed = [](const char* type, const char* more) {
    return pattern_of(configured(type, more), &Model::is_windowed_layer);
  };
  CHECK(windowed("mistral", "") == "xxxxxx");
  CHECK(windowed("mistral", R"("sliding_window": null)") == "......");
  CHECK(windowed("gemma3_text", "") == "xxxxx.");
  CHECK(windowed("qwen2", R"("sliding_window": 64, "max_window_layers": 2)") == "......");
  CHECK(windowed("qwen2", R"("use_sliding_window": true, "max_window_layers": 2)") == "..xxxx");
  CHECK(windowed("gpt_oss", R"("layer_types": ["full_attention", "sliding_attention", "full_attention",
                               "full_attention", "full_attention", "sliding_attention"])") == ".x...x");
}

TEST_CASE("a multimodal config counts its language model, and keeps its vision tower apart") {
  const Model model =
      model_in("config.json", R"({"model_type": "gemma3", "vision_config": {"hidden_size": 1152,
    "num_attention_heads": 16, "num_hidden_layers": 27},
    "text_config": {"hidden_size": 2560, "intermediate_size": 10240, "num_hidden_layers": 34}})");
  CHECK(parameters(model) == parameters(model_named("gemma3-4b")));
  CHECK(model.vision.layers == 27);
}

TEST_CASE("a checkpoint is named after its folder, and a model file can extend it") {
  const testing::ScratchDir dir;
  dir.write("ours-v2/config.json", small_config("llama"));
  dir.write("models--acme--Big-7B/snapshots/0a1b/config.json", small_config("llama"));
  CHECK(model_named(dir.path("ours-v2")).name == "ours-v2");
  CHECK(model_named(dir.path("models--acme--Big-7B/snapshots/0a1b")).name == "Big-7B");

  const Model deeper = model_named(dir.write("deeper.yaml", "extends: ours-v2\nlayers: 12\n"));
  CHECK(deeper.layers == 12);
  CHECK(deeper.hidden == 256);
}

TEST_CASE("an unknown model_type is read only if every key that bears on its shape is understood") {
  const Model known_keys = configured("ours", R"("rms_norm_eps": 1e-5, "num_key_value_heads": 8)");
  CHECK(parameters(known_keys) == parameters(configured("llama", R"("num_key_value_heads": 8)")));
  CHECK(known_keys.caveat == Mentions{"is unknown"});
  CHECK(config_error("jamba", R"("mamba_d_state": 16)") == Mentions{"does not understand 'mamba_d_state'"});
  CHECK(config_error("falcon", R"("multi_query": true)") ==
        Mentions{"config.json:1: model_type: 'falcon' is not a family"});
  CHECK(config_error("ours", R"("hidden_act": "gelu")") == Mentions{"hidden_act"});
}

TEST_CASE("what cannot be planned is refused with the reason") {
  CHECK(config_error("t5", R"("is_encoder_decoder": true)") == Mentions{"encoder-decoder"});
  CHECK(config_error("bert", R"("architectures": ["BertForMaskedLM"])") == Mentions{"encoder-only"});
  CHECK(config_error("gpt2", R"("add_cross_attention": true)") == Mentions{"cannot describe"});
  CHECK(config_error("qwen3", R"("layer_types": ["full_attention"])") == Mentions{"1 entries for 6 layers"});
  CHECK(config_error("llama", R"("head_dim": -1)") ==
        Mentions{"config.json:3: head_dim: must be at least 1"});
  CHECK(error_of([] { return model_in("c.json", R"({"model_type": "llama"})"); }) ==
        Mentions{"'num_hidden_layers' is missing"});
  CHECK(error_of([] { return model_in("c.json", R"({"top_p": 0.9})"); }) == Mentions{"has no model_type"});
  CHECK(configured("own", R"("architectures": ["DeepseekV3ForCausalLM"])").has_mla());
}

}  // namespace
}  // namespace meshplan
