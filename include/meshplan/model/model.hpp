// A decoder-only language model, as far as its shape decides time and memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/core/names.hpp"

namespace meshplan {

class Catalog;
struct Node;

enum class Norm : std::uint8_t { kRms, kLayer };
constexpr auto names_of(Norm /*tag*/) { return Names<2>{"rmsnorm", "layernorm"}; }

enum class Position : std::uint8_t { kRope, kLearned, kNone };
constexpr auto names_of(Position /*tag*/) { return Names<3>{"rope", "learned", "none"}; }

enum class QkNorm : std::uint8_t { kNone, kPerHead, kFull };
constexpr auto names_of(QkNorm /*tag*/) { return Names<3>{"none", "head", "full"}; }

// A layer's mixer or its feed-forward part: a kind, and the sizes in which it differs from the model's own.
struct Sublayer {
  std::string kind;  // empty where the layer has no such part
  std::map<std::string, int, std::less<>> sizes{};

  [[nodiscard]] bool exists() const { return !kind.empty(); }
  [[nodiscard]] int size(std::string_view key, int otherwise) const {
    const auto found = sizes.find(key);
    return found != sizes.end() ? found->second : otherwise;
  }
};

struct LayerKind {
  std::string name;
  Sublayer mixer{};
  Sublayer feed_forward{};
};

enum class RopeScaling : std::uint8_t { kNone, kLlama3, kYarn, kOther };
constexpr auto names_of(RopeScaling /*tag*/) { return Names<4>{"none", "llama3", "yarn", "other"}; }

enum class Activation : std::uint8_t { kSilu, kGelu, kSquaredRelu, kClampedSwiglu };
constexpr auto names_of(Activation /*tag*/) { return Names<4>{"silu", "gelu", "relu2", "clamped-swiglu"}; }

// A softmax over the chosen experts, one over all of them, or DeepSeek-V3's sigmoid with a balancing bias.
enum class Router : std::uint8_t { kSoftmax, kSoftmaxFirst, kSigmoid };
constexpr auto names_of(Router /*tag*/) { return Names<3>{"softmax", "softmax-first", "sigmoid"}; }

// What makes it this model but changes no estimate. Exported scripts need it.
struct ModelRecipe {
  double norm_epsilon = 0;  // 0: unknown
  Activation activation = Activation::kSilu;
  double rope_base = 0;   // 0: unknown
  double rope_share = 1;  // of a head's dimensions
  RopeScaling rope_scaling = RopeScaling::kNone;
  double rope_factor = 1;
  int yarn_positions = 4096;  // before scaling
  double yarn_beta_fast = 32;
  double yarn_mscale = 0;  // DeepSeek's, for the softmax's scale as well; 0: plain YaRN
  Router router = Router::kSoftmax;
  double router_scale = 1;
  std::string also;        // in words, what the model has beyond all these keys
  bool drops_out = false;  // it is published with dropout, which a job then has by default
};

// A transformer that turns an image's patches into tokens for the language model.
struct VisionTower {
  int layers = 0;  // 0: the model has none
  int hidden = 0;
  int heads = 0;
  int ffn = 0;
  bool gated = false;
  int patch = 0;         // pixels along its side
  int patch_inputs = 0;  // values in it: pixels, channels and any frames
  int merge = 1;         // patches along the side of one token
  int image_size = 0;    // pixels along a side, unless the job says otherwise
  bool tiles = false;    // it takes that size alone, so a larger image is cut into several

  std::vector<int> projector{};       // the widths from a token's patches to the model's hidden size
  int projectors = 1;                 // copies of it, which read different layers
  std::int64_t other_parameters = 0;  // norms, biases and position tables

  [[nodiscard]] bool exists() const { return layers > 0; }
};

struct Model {
  std::string name;
  std::string title;      // "Llama 3.1 70B"
  std::string reference;  // what loads it again: a catalog name or a path
  std::string source;

  int layers = 0;
  int hidden = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;  // of queries and keys; with MLA, qk_nope_dim + qk_rope_dim
  int v_head_dim = 0;
  int ffn = 0;
  int vocab = 0;
  int max_positions = 0;  // 0: no limit
  bool gated = true;
  bool tied_embeddings = false;
  Norm norm = Norm::kRms;
  int norms_per_layer = 2;
  QkNorm qk_norm = QkNorm::kNone;
  Position position = Position::kRope;
  bool qkv_bias = false;
  bool output_bias = false;      // of attention's output projection
  bool mlp_bias = false;         // of MLPs, experts and the router
  bool attention_sinks = false;  // one learned logit a head

  int sliding_window = 0;             // 0: none
  int full_attention_every = 0;       // with a window, every n-th layer sees everything; 0: none does
  std::vector<bool> windowed_layers;  // by layer, in place of that rule; usually empty

  // Multi-head latent attention, where kv_lora_rank > 0.
  int q_lora_rank = 0;
  int kv_lora_rank = 0;
  int qk_nope_dim = 0;
  int qk_rope_dim = 0;

  // Mixture of experts, where experts > 0.
  int experts = 0;
  int top_k = 0;
  int expert_ffn = 0;
  int shared_expert_ffn = 0;        // all shared experts together
  bool shared_expert_gate = false;  // a learned scalar gate on their output
  int dense_layers = 0;             // the first layers, which keep a plain MLP
  int moe_every = 1;                // after those, every n-th layer has experts
  std::vector<bool> moe_layers;     // by layer, in place of those two rules; usually empty

  int mtp_layers = 0;  // multi-token prediction, on top of `layers`

  // The job's defaults, where the model's file sets them.
  int seq_len = 0;
  int global_batch = 0;

  // Group-limited routing: a token's experts lie in so many of the groups. 0: no limit.
  int expert_groups = 0;
  int groups_per_token = 0;

  // Layers that the keys above cannot describe: their kinds, and indices into those that repeat over the
  // layers.
  std::vector<LayerKind> palette{};
  std::vector<int> layer_pattern{};

  ModelRecipe recipe{};

  int mtp_kind = -1;              // the palette's entry for multi-token prediction; -1: the last layer's
  bool mtp_shares_layer = false;  // every depth of prediction runs the same weights
  int residual_streams = 1;       // hyper-connections, where above 1
  int per_layer_input = 0;        // the width of an embedding that each layer has of its own
  int per_layer_vocab = 0;
  VisionTower vision{};
  std::string caveat{};  // what a reader had to assume, for the reports

  // These follow from the palette.
  int fewest_kv_heads = 0;            // of any layer; 0: `kv_heads`
  std::vector<bool> reads_earlier{};  // by layer: it or a later one reuses what a layer before it computed

  [[nodiscard]] bool has_mixer(std::string_view kind) const {
    return std::ranges::any_of(palette, [&](const LayerKind& layer) { return layer.mixer.kind == kind; });
  }
  [[nodiscard]] bool can_start_stage(int layer) const {
    return layer >= std::ssize(reads_earlier) || !reads_earlier[static_cast<std::size_t>(layer)];
  }
  [[nodiscard]] bool has_mla() const { return kv_lora_rank > 0; }
  [[nodiscard]] bool has_experts() const { return experts > 0; }
  [[nodiscard]] bool is_moe_layer(int layer) const {
    if (layer < std::ssize(moe_layers)) return moe_layers[static_cast<std::size_t>(layer)];
    return has_experts() && layer >= dense_layers && (layer + 1) % moe_every == 0;
  }
  [[nodiscard]] bool is_windowed_layer(int layer) const {
    if (layer < std::ssize(windowed_layers)) return windowed_layers[static_cast<std::size_t>(layer)];
    return sliding_window > 0 && (full_attention_every == 0 || (layer + 1) % full_attention_every != 0);
  }
};

// As Hugging Face counts them: tied weights once, multi-token prediction left out.
std::int64_t parameters(const Model& model);
std::int64_t active_parameters(const Model& model);
std::int64_t vision_parameters(const Model& model);  // which the two above leave out

// From a built-in name, a YAML file, or a Hugging Face config.json or its folder.
Model load_model(const Catalog& catalog, const Node& reference);

}  // namespace meshplan
