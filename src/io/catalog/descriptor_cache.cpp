#include "meshplan/input/files.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan {
namespace {

// The same words can name different files in different folders, while a built-in name is the same anywhere.
std::string cache_key(const Node& reference) {
  const std::string path = relative_to(reference.where.source, reference.as_text());
  return files().exists(path) ? "file " + path + " as " + reference.text : "name " + reference.text;
}

template <class Spec, class Load>
const Spec& load_once(std::map<std::string, Spec>& loaded, Load load, const Catalog& catalog,
                      const Node& reference) {
  const std::string key = cache_key(reference);
  const auto found = loaded.find(key);
  return found != loaded.end() ? found->second : loaded.emplace(key, load(catalog, reference)).first->second;
}

}  // namespace

const Model& DescriptorCache::model(const Node& reference) {
  return load_once(models_, load_model, catalog_, reference);
}

void DescriptorCache::keep(const Node& reference, Model model) {
  models_.insert_or_assign(cache_key(reference), std::move(model));
}

const Cluster& DescriptorCache::cluster(const Node& reference) {
  return load_once(clusters_, load_cluster, catalog_, reference);
}

const Stack& DescriptorCache::stack(const Node& reference) {
  return load_once(stacks_, load_stack, catalog_, reference);
}

}  // namespace meshplan
