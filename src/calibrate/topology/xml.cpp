#include "calibrate/topology/xml.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>

#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {

std::vector<XmlElement> parse_xml(std::string_view text, const std::string& source) {
  Location where{source, 1};
  std::size_t counted = 0;
  const auto move_to = [&](std::ptrdiff_t offset) {
    const std::string_view passed = text.substr(counted, static_cast<std::size_t>(offset) - counted);
    where.line += static_cast<int>(std::ranges::count(passed, '\n'));
    counted += passed.size();
    return where;
  };
  if (std::ranges::count_if(text, [](char c) { return c == '<' || c == '='; }) > std::ptrdiff_t{kMaxValues})
    throw InputError({source}, "has more than " + format_integer(kMaxValues) + " tags and attributes");
  pugi::xml_document document;
  const auto parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_escapes, pugi::encoding_utf8);
  if (!parsed)
    throw InputError(move_to(parsed.offset), "is not valid XML: " + lower_case(parsed.description()));

  std::vector<XmlElement> elements;
  const auto add_children = [&](auto& self, pugi::xml_node parent, int index, std::size_t depth) -> void {
    if (depth > kMaxNesting) throw InputError(where, fmt::format("nests deeper than {}", kMaxNesting));
    for (const pugi::xml_node element : parent) {
      if (element.type() != pugi::node_element) continue;
      Node tag{.kind = Node::Kind::kMap,
               .key = printable(element.name()),
               .where = move_to(element.offset_debug())};
      for (const pugi::xml_attribute attribute : element.attributes())
        tag.children.push_back(Node::scalar(printable(attribute.name()), attribute.value(), where));
      elements.push_back({std::move(tag), index});
      self(self, element, static_cast<int>(elements.size()) - 1, depth + 1);
    }
  };
  add_children(add_children, document, -1, 0);
  return elements;
}

}  // namespace meshplan
