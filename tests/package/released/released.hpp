// What release 0.1's headers promise, for the lists beside this file. Each list follows its header and uses
// every name in it, so a name that is lost or changes its type fails to compile or to link. The lists never
// change: a struct may gain fields, and an enumeration values, at its end.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

namespace meshplan {}
using namespace meshplan;

// Structs in which a released field has moved, so that `Type{a, b}` no longer means what it did.
std::vector<std::string>& reordered_structs();

struct Released {
  Released(std::initializer_list<bool> uses);
};

template <bool Condition>
  requires Condition
constexpr bool kHolds = true;

template <class Type, std::same_as<Type> Expected>
constexpr bool kSame = true;

// An argument, in a call that leaves out those with defaults.
template <class Type>
Type a();

// A function or a constant. Storing its address makes the linker find it.
template <class Type>
bool has(Type* address) {
  Type* volatile kept = address;
  return kept != nullptr;
}

template <class Class, class Signature>
bool has_method(Signature Class::* address) {
  Signature Class::* volatile kept = address;
  return kept != nullptr;
}

template <class Class, class... Arguments>
bool has_constructor() {
  return has(+[](Arguments&&... arguments) { return Class(std::forward<Arguments>(arguments)...); });
}

template <class Enum>
consteval bool has_values(std::initializer_list<Enum> values) {
  int position = 0;
  for (const Enum value : values) {
    if (static_cast<int>(value) != position++) throw std::logic_error("an enumerator has moved");
  }
  return true;
}

// Each field must start where the one before it ends. On the Itanium ABI a pointer to a field is its offset.
template <class Struct, class... Types>
bool has_fields(Types Struct::*... fields) {
  std::size_t end = 0;
  const auto follows = [&](std::size_t offset, std::size_t size, std::size_t alignment) {
    const std::size_t previous = std::exchange(end, offset + size);
    return offset >= previous && offset - previous < alignment;
  };
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a member may be a pointer
  const bool in_order = (follows(std::bit_cast<std::size_t>(fields), sizeof(Types), alignof(Types)) && ...);
  if (!in_order) reordered_structs().emplace_back(typeid(Struct).name());
  return in_order;
}
