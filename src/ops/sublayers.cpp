#include <algorithm>
#include <array>

#include "meshplan/core/error.hpp"
#include "sublayer.hpp"

namespace meshplan::ops {

extern const SublayerKind kAttention, kLatentAttention, kSparseAttention, kCompressedAttention, kMamba2,
    kGatedDeltaNet, kMlp, kExperts;

std::span<const SublayerKind* const> mixer_kinds() {
  static constexpr std::array kKinds{&kAttention,           &kLatentAttention, &kSparseAttention,
                                     &kCompressedAttention, &kMamba2,          &kGatedDeltaNet};
  return kKinds;
}

std::span<const SublayerKind* const> feed_forward_kinds() {
  static constexpr std::array kKinds{&kMlp, &kExperts};
  return kKinds;
}

const SublayerKind& kind_of(const Sublayer& sublayer) {
  for (const auto kinds : {mixer_kinds(), feed_forward_kinds()}) {
    const auto found = std::ranges::find(kinds, sublayer.kind, &SublayerKind::name);
    if (found != kinds.end()) return **found;
  }
  throw InputError("no kind of layer is called '" + sublayer.kind + "'");
}

// A search asks this very often, so a model without a palette is not given one for it.
bool layers_divide(const Model& model, const Layout& layout, std::string* why) {
  if (model.palette.empty()) {
    static const Sublayer kOwnSizes;
    return (model.has_mla() ? kLatentAttention : kAttention).divides(model, kOwnSizes, layout, why) &&
           (model.has_experts() ? kExperts : kMlp).divides(model, kOwnSizes, layout, why);
  }
  const auto divides = [&](const Sublayer& part) {
    return !part.exists() || kind_of(part).divides(model, part, layout, why);
  };
  return std::ranges::all_of(model.palette, [&](const LayerKind& layer) {
    return divides(layer.mixer) && divides(layer.feed_forward);
  });
}

}  // namespace meshplan::ops
