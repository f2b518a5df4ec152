#include <doctest/doctest.h>

#include <cmath>

#include "io/models/models.hpp"
#include "meshplan/input/catalog.hpp"

namespace meshplan {
namespace {

TEST_CASE("Llama 3.1 70B has the parameters of its matrices") {
  constexpr std::int64_t kHidden = 8192;
  constexpr std::int64_t kLayer = kHidden * (2 * kHidden + 2 * kHidden / 8 + 3 * std::int64_t{28672} + 2);
  CHECK(parameters(model_named("llama70b")) == 80 * kLayer + 2 * kHidden * 128256 + kHidden);
}

TEST_CASE("every built-in model loads, with a source and the size that its name claims") {
  for (const std::string& name : Catalog().names(DescriptorKind::kModel)) {
    CAPTURE(name);
    const Model model = model_named(name);
    CHECK_FALSE(model.source.empty());
    CHECK(model.reference == name);
    CHECK(active_parameters(model) <= parameters(model));

    const std::string size = name.substr(name.find('-') + 1);
    char* end = nullptr;
    const double billions = std::strtod(size.c_str(), &end);
    if (billions == 0 || *end != 'b') continue;
    // Makers round freely, and Google's names leave out its large embedding.
    CHECK(std::abs(static_cast<double>(parameters(model)) / (billions * 1e9) - 1) <
          (billions < 8 ? 0.31 : 0.06));
  }
}

TEST_CASE("mixtures of experts have the active parameters that their makers state") {
  const auto billions = [](const char* name) {
    return std::lround(static_cast<double>(active_parameters(model_named(name))) / 1e9);
  };
  CHECK(billions("mixtral-8x22b") == 39);
  CHECK(billions("qwen3-235b-a22b") == 22);
  CHECK(billions("deepseek-v2") == 21);
  CHECK(billions("llama4-maverick") == 17);
}

}  // namespace
}  // namespace meshplan
