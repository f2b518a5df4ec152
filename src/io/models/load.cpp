#include "io/models/hf_translation.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/model/model.hpp"
#include "meshplan/model/model_file.hpp"

namespace meshplan {

Model load_model(const Catalog& catalog, const Node& reference) {
  const Descriptor descriptor = catalog.open(DescriptorKind::kModel, reference, translate_hf_config);
  Model model = read_model_keys(descriptor.document);
  model.reference = descriptor.reference;
  return model;
}

}  // namespace meshplan
