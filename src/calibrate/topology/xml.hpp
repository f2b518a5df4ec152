// The tags and attributes of an XML document. Text and namespaces are not read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "meshplan/input/node.hpp"

namespace meshplan {

struct XmlElement {
  Node tag;         // its key is the element's name, and its children are the attributes
  int parent = -1;  // an index into the same list
};

// In document order. Throws InputError where tags are broken or do not nest.
std::vector<XmlElement> parse_xml(std::string_view text, const std::string& source);

}  // namespace meshplan
