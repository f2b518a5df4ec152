// The kinds of mixer and of feed-forward part that layers are made of. One file in mixers/ or ffn/ owns a
// kind: its keys, parameters, rules under parallelism, operations and cache. One line of sublayers.cpp
// registers it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/layout/layout.hpp"
#include "meshplan/model/model.hpp"

namespace meshplan::ops {

class BlockBuilder;

struct ParameterCount {
  std::int64_t all = 0;
  std::int64_t idle = 0;  // those that one token does not pass through
};

// What decoding keeps of a sequence on one TP rank, in elements.
struct CacheSize {
  std::int64_t per_token = 0;
  int window = 0;                 // the most tokens that it keeps; 0: all
  std::int64_t per_sequence = 0;  // a recurrent state
  std::int64_t recent = 0;        // a window of whole tokens, kept beside compressed ones
};

// A size that a sublayer may set in a model's file. Left out, it is the model's own. One that is at most 1
// is a switch.
struct SizeKey {
  std::string_view name;
  int least = 1;
  int most = 1;
  bool required = false;  // the model has no such size of its own
};

struct SublayerKind {
  std::string_view name;
  std::vector<SizeKey> keys;
  ParameterCount (*parameters)(const Model&, const Sublayer&);

  // Whether the layout can split it; if not, and `why` is given, the reason.
  bool (*divides)(const Model&, const Sublayer&, const Layout&, std::string* why);

  // From the layer's normalised input to the output of its last projection.
  void (*add_operations)(BlockBuilder&, const Sublayer&);

  CacheSize (*cache)(const Model&, const Sublayer&, int tp) = nullptr;  // null: it keeps nothing
  bool has_experts = false;  // its operations depend on ep, etp, the dispatcher and ep_overlap
};

// The switch of a mixer that reuses the keys and values, or the indexer's choice, of the last layer like it
// that has its own. The two must share a pipeline stage.
inline constexpr std::string_view kReusesKey = "reuses";

std::span<const SublayerKind* const> mixer_kinds();
std::span<const SublayerKind* const> feed_forward_kinds();

// Throws InputError if no kind has the sublayer's name.
const SublayerKind& kind_of(const Sublayer& sublayer);

// Whether the layout can split every layer of the model.
bool layers_divide(const Model& model, const Layout& layout, std::string* why);

// For the kinds' counts of parameters.
constexpr std::int64_t linear_weights(std::int64_t in, std::int64_t out, bool bias) {
  return in * out + (bias ? out : 0);
}
inline std::int64_t norm_weights(const Model& model, std::int64_t width) {
  return model.norm == Norm::kLayer ? 2 * width : width;
}

}  // namespace meshplan::ops
