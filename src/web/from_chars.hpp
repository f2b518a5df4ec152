// Emscripten's libc++ cannot read a floating-point number with std::from_chars. This header, which the build
// puts before every file, adds the overload from fast_float, the library that libstdc++ uses for it.
#pragma once

#include <fast_float/fast_float.h>

#include <charconv>

namespace std {

inline from_chars_result from_chars(const char* first, const char* last, double& value) {
  const auto [end, error] = fast_float::from_chars(first, last, value);
  return {end, error};
}

}  // namespace std
