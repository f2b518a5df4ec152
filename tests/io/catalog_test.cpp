#include "meshplan/input/catalog.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "meshplan/input/limits.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::error_of;
using testing::Mentions;
using testing::ScratchDir;

Descriptor opened(const std::string& reference, DescriptorKind kind = DescriptorKind::kModel,
                  const Catalog& catalog = {}) {
  return catalog.open(kind, Node::scalar("", reference, {}));
}

std::string open_error(const std::string& reference) {
  return error_of([&] { return opened(reference); });
}

TEST_CASE("every built-in name and alias finds its own descriptor") {
  for (const DescriptorKind kind : all_of<DescriptorKind>()) {
    CHECK_FALSE(Catalog().names(kind).empty());
    for (const std::string& name : Catalog().names(kind)) {
      const Descriptor descriptor = opened(name, kind);
      CHECK(descriptor.document.find("name")->text == name);
      for (const std::string& alias : descriptor.aliases) CHECK(opened(alias, kind).reference == name);
    }
  }
}

TEST_CASE("names are found as people type them") {
  for (const char* name : {"llama70b", "Llama-3.1-70B", "meta-llama/Llama-3.1-70B", "llama3_70b",
                           "LLaMA 3.1 70B", "meta-llama/Meta-Llama-3.1-70B-Instruct"}) {
    CHECK(opened(name).reference == "llama3.1-70b");
  }
  CHECK(opened("google/gemma-2-9b-it").reference == "gemma2-9b");
  CHECK(opened("H100", DescriptorKind::kCluster).reference == "dgx-h100");
}

TEST_CASE("a wrong name or path is never taken for something else") {
  CHECK(open_error("lama70b") == Mentions{"unknown model 'lama70b'; did you mean 'llama70b'?"});
  CHECK(open_error("qwen3-17b") == Mentions{"unknown model"});
  CHECK(open_error("./llama70b") == Mentions{"no such file"});
  CHECK(open_error("llama70b.yaml") == Mentions{"no such file"});
  CHECK(open_error(ScratchDir().path("llama70b")) == Mentions{"no such file"});
  const ScratchDir empty;
  CHECK(open_error(empty.path()) == Mentions{"has no config.json"});
}

TEST_CASE("extends merges maps deeply and lists by name") {
  const ScratchDir dir;
  dir.write("shared/base.yaml",
            "name: base\ntitle: Base\naliases: [b]\nnode: {gpus: 8, nics: 8}\nold: 1\nsizes: [1, 2]\n"
            "tiers: [{name: rail, size: 32, rate: 400}, {name: spine, size: 9}]\n");
  const Descriptor mine =
      opened(dir.write("mine.yaml",
                       "version: 1\nextends: shared/base.yaml\nnode: {nics: 4}\nold: null\nsizes: [3]\n"
                       "tiers: [{name: core}, {name: Rail, rate: 200}, {name: spine, remove: true}]\n"));
  const Node& document = mine.document;
  CHECK(document.find("name")->text == "mine");
  CHECK(document.find("title")->text == "mine");
  CHECK(mine.aliases.empty());
  for (const char* key : {"old", "extends", "version", "aliases"}) CHECK(document.find(key) == nullptr);
  CHECK(document.find("node")->find("gpus")->where.source == dir.path("shared/base.yaml"));
  CHECK(document.find("node")->find("nics")->text == "4");
  CHECK(document.find("sizes")->children.size() == 1);

  const std::vector<Node>& tiers = document.find("tiers")->children;
  REQUIRE(tiers.size() == 2);
  CHECK(tiers[0].find("size")->text == "32");
  CHECK(tiers[0].find("rate")->text == "200");
  CHECK(tiers[1].find("name")->text == "core");
}

TEST_CASE("a key left blank does not silently drop what it extends") {
  const ScratchDir dir;
  const Node document = opened(dir.write("m.yaml", "extends: llama70b\nkv_heads:\n")).document;
  REQUIRE(document.find("kv_heads") != nullptr);
  CHECK(error_of([&] { return document.find("kv_heads")->as_text(); }) ==
        Mentions{"m.yaml:2: kv_heads: has no value"});
}

TEST_CASE("cycles, long chains and newer versions are refused") {
  const ScratchDir dir;
  dir.write("a.yaml", "extends: b.yaml\n");
  CHECK(open_error(dir.write("b.yaml", "extends: ./a.yaml\n")) ==
        Mentions{"a.yaml:1: extends: these files form a cycle"});
  CHECK(open_error(dir.write("new.yaml", "version: 2\n")) == Mentions{"install a newer meshplan"});

  dir.write("0.yaml", "layers: 1\n");
  for (std::size_t i = 1; i <= kMaxExtends; ++i)
    dir.write(fmt::format("{}.yaml", i), fmt::format("extends: {}.yaml", i - 1));
  CHECK(opened(dir.path(fmt::format("{}.yaml", kMaxExtends - 1))).document.find("layers") != nullptr);
  CHECK(open_error(dir.path(fmt::format("{}.yaml", kMaxExtends))) == Mentions{"limit of 16 files"});
}

TEST_CASE("a team's folder adds names, sorted into sub-folders or flat") {
  const ScratchDir dir;
  dir.write("models/ours.yaml", "aliases:\n  - big\nextends: llama70b\n");
  dir.write("tiny.yml", "layers: 2\nhidden: 64\nheads: 2\nffn: 64\nvocab: 100\n");
  dir.write("lab.yaml", "extends: h100\n");
  dir.write("lab-east.yaml", "extends: lab\n");
  dir.write("broken.yaml", "{{{");
  const Catalog catalog({dir.path()});
  const auto lists = [&](DescriptorKind kind, const char* name) {
    const std::vector<std::string> names = catalog.names(kind);
    return std::find(names.begin(), names.end(), name) != names.end();
  };

  CHECK(opened("BIG", DescriptorKind::kModel, catalog).reference == "ours");
  CHECK(lists(DescriptorKind::kModel, "tiny"));
  CHECK(lists(DescriptorKind::kCluster, "lab"));
  CHECK(lists(DescriptorKind::kCluster, "lab-east"));
  CHECK_FALSE(lists(DescriptorKind::kCluster, "tiny"));
  CHECK_FALSE(lists(DescriptorKind::kModel, "lab"));
  CHECK_FALSE(lists(DescriptorKind::kGpu, "lab"));
  CHECK(error_of([&] { return Catalog({dir.path("typo")}); }) == Mentions{"is not a folder"});
}

TEST_CASE("a team's descriptor hides the built-in one, and may extend it") {
  const ScratchDir dir;
  dir.write("models/llama3.1-70b.yaml", "extends: llama3.1-70b\nvocab: 1000\n");
  for (const char* name : {"llama3.1-70b", "llama70b"}) {
    const Node document = opened(name, DescriptorKind::kModel, Catalog({dir.path()})).document;
    CHECK(document.find("vocab")->text == "1000");
    CHECK(document.find("layers")->text == "80");
  }
}

}  // namespace
}  // namespace meshplan
