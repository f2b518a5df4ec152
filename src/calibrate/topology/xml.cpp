#include "calibrate/topology/xml.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

class XmlReader {
 public:
  XmlReader(std::string_view text, const std::string& source) : rest_(text), where_{source, 1} {}

  std::vector<XmlElement> read() && {
    while (rest_.find('<') != std::string_view::npos) {
      take(rest_.find('<'));
      if (skip("<!--")) {
        take_until("-->");
      } else if (skip("<?") || skip("<!")) {
        take_until(">");
      } else if (skip("</")) {
        close(trimmed(take_until(">")));
      } else {
        open();
      }
    }
    if (!open_.empty()) {
      const Node& tag = elements_[open_.back()].tag;
      throw InputError(tag.where, fmt::format("the element {} is never closed", in_quotes(tag.key)));
    }
    return std::move(elements_);
  }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    where_.line += static_cast<int>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(std::string_view start) { return rest_.starts_with(start) && !take(start.size()).empty(); }
  void skip_spaces() { take(rest_.find_first_not_of(" \t\r\n")); }

  std::string_view take_until(std::string_view end) {
    const std::size_t length = rest_.find(end);
    if (length == std::string_view::npos) throw InputError(where_, "the file ends before " + in_quotes(end));
    const std::string_view taken = take(length);
    take(end.size());
    return taken;
  }

  std::string take_name() {
    if (++values_ > kMaxValues) {
      throw InputError(where_,
                       fmt::format("has more than {} tags and attributes", format_integer(kMaxValues)));
    }
    const std::string_view name = take(rest_.find_first_of(" \t\r\n=/<>\"'"));
    if (name.empty()) throw InputError(where_, "a tag is broken or cut short here");
    return printable(name);
  }

  Node take_attribute() {
    const std::string name = take_name();
    skip_spaces();
    const bool assigned = skip("=");
    skip_spaces();
    const std::string_view quote = take(1);
    if (!assigned || (quote != "\"" && quote != "'")) {
      throw InputError(where_, fmt::format("the attribute {} has no quoted value", in_quotes(name)));
    }
    const Location where = where_;
    return Node::scalar(name, std::string(take_until(quote)), where);
  }

  void open() {
    take(1);
    XmlElement element{.tag = {.kind = Node::Kind::kMap, .key = take_name(), .where = where_},
                       .parent = open_.empty() ? -1 : static_cast<int>(open_.back())};
    for (skip_spaces(); !skip("/>"); skip_spaces()) {
      if (skip(">")) {
        open_.push_back(elements_.size());
        break;
      }
      element.tag.children.push_back(take_attribute());
    }
    if (open_.size() > kMaxNesting)
      throw InputError(where_, fmt::format("nests deeper than {}", kMaxNesting));
    elements_.push_back(std::move(element));
  }

  void close(std::string_view name) {
    if (open_.empty() || elements_[open_.back()].tag.key != name) {
      throw InputError(where_, fmt::format("closes {}, which is not the open element", in_quotes(name)));
    }
    open_.pop_back();
  }

  std::string_view rest_;
  Location where_;
  std::vector<XmlElement> elements_;
  std::vector<std::size_t> open_;
  std::size_t values_ = 0;
};

}  // namespace

std::vector<XmlElement> parse_xml(std::string_view text, const std::string& source) {
  return XmlReader(text, source).read();
}

}  // namespace meshplan
