// A JSON value to build and print. Objects keep their keys in the order set; numbers read back exactly.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace meshplan {

class Json {
 public:
  using Member = std::pair<std::string, Json>;

  Json() = default;  // null
  Json(bool value);
  Json(double value);
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  template <std::integral Integer>
  Json(Integer value) : kind_(Kind::kInteger), integer_(static_cast<std::int64_t>(value)) {}
  template <class Item>
  Json(const std::vector<Item>& items) : kind_(Kind::kArray) {
    for (const Item& item : items) push(Json(item));
  }

  static Json array();
  static Json object(const std::vector<Member>& members = {});

  Json& push(Json item);
  Json& set(std::string_view key, Json value);  // replaces the key's value, if it has one
  Json& merge(const Json& other);               // sets every member of another object
  Json& at(std::string_view key);               // throws std::out_of_range
  Json& at(std::size_t index);

  // Reading. Each throws a std::logic_error for a member, item or kind of value that is not there.
  const Json& operator[](std::string_view key) const;
  const Json& operator[](std::size_t index) const { return items_.at(index); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::kNull; }
  [[nodiscard]] double number() const;  // of a switch, 1 or 0
  [[nodiscard]] const std::string& text() const;

  [[nodiscard]] std::string dump(int indent = 2) const;  // on one line if `indent` is negative

 private:
  enum class Kind : std::uint8_t { kNull, kBool, kInteger, kNumber, kText, kArray, kObject };

  template <class Tree>
  Tree converted() const;

  Kind kind_ = Kind::kNull;
  std::int64_t integer_ = 0;
  double number_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Json> items_;
};

}  // namespace meshplan
