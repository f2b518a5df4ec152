#include "meshplan/report/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace meshplan {

Json::Json(bool value) : kind_(Kind::kBool), integer_(value ? 1 : 0) {}

Json::Json(double value) : kind_(Kind::kNumber), number_(value) {}

Json::Json(std::string_view text) : kind_(Kind::kText), text_(text) {}

Json Json::array() {
  Json json;
  json.kind_ = Kind::kArray;
  return json;
}

Json Json::object(const std::vector<Member>& members) {
  Json json;
  json.kind_ = Kind::kObject;
  for (const auto& [key, value] : members) json.set(key, value);
  return json;
}

Json& Json::push(Json item) {
  kind_ = Kind::kArray;
  items_.push_back(std::move(item));
  return *this;
}

Json& Json::set(std::string_view key, Json value) {
  kind_ = Kind::kObject;
  if (std::find(keys_.begin(), keys_.end(), key) == keys_.end()) {
    keys_.emplace_back(key);
    items_.emplace_back();
  }
  at(key) = std::move(value);
  return *this;
}

Json& Json::merge(const Json& other) {
  for (std::size_t i = 0; i < other.keys_.size(); ++i) set(other.keys_[i], other.items_[i]);
  return *this;
}

Json& Json::at(std::string_view key) {
  return items_.at(static_cast<std::size_t>(std::find(keys_.begin(), keys_.end(), key) - keys_.begin()));
}

Json& Json::at(std::size_t index) { return items_.at(index); }

const Json& Json::operator[](std::string_view key) const {
  const auto found = std::ranges::find(keys_, key);
  if (found == keys_.end()) throw std::out_of_range("the JSON has no key " + std::string(key));
  return items_[static_cast<std::size_t>(found - keys_.begin())];
}

double Json::number() const {
  if (kind_ == Kind::kBool || kind_ == Kind::kInteger) return static_cast<double>(integer_);
  if (kind_ != Kind::kNumber) throw std::domain_error("the JSON value is not a number");
  return number_;
}

const std::string& Json::text() const {
  if (kind_ != Kind::kText) throw std::domain_error("the JSON value is not text");
  return text_;
}

// A template, so that the header need not name the library's type.
template <class Tree>
Tree Json::converted() const {
  if (kind_ == Kind::kNull) return nullptr;
  if (kind_ == Kind::kBool) return integer_ != 0;
  if (kind_ == Kind::kInteger) return integer_;
  if (kind_ == Kind::kNumber) return number_;
  if (kind_ == Kind::kText) return text_;

  Tree tree = kind_ == Kind::kArray ? Tree::array() : Tree::object();
  for (std::size_t i = 0; i < items_.size(); ++i) {
    (kind_ == Kind::kArray ? tree[i] : tree[keys_[i]]) = items_[i].converted<Tree>();
  }
  return tree;
}

std::string Json::dump(int indent) const {
  using Tree = nlohmann::ordered_json;
  return converted<Tree>().dump(indent, ' ', false, Tree::error_handler_t::replace);
}

}  // namespace meshplan
