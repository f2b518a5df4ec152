// From a Hugging Face config.json to the keys of a model file, so that one reader checks both.
#pragma once

#include "meshplan/input/node.hpp"

namespace meshplan {

// A document that is not a Hugging Face config comes back as it is.
Node translate_hf_config(Node document);

}  // namespace meshplan
