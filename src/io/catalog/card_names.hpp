// The names of NVIDIA's cards are a letter or a digit apart where their speeds are a factor apart: A800 and
// H800, A10 and A100, H20 and H200. So they are compared by whole words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace meshplan {

// Whether a device, as a driver or a scheduler names it, has each word of `card`. "SXM" is in "SXM4".
bool has_words_of_card(std::string_view device, std::string_view card);

// As did_you_mean, but among the names with the card that was typed; it lists those if none is near.
std::string hint_of_same_card(std::string_view typed, const std::vector<std::string>& known);

}  // namespace meshplan
