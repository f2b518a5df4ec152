// Whether 1,234 and 1.234 are about one or about a thousand depends on who saved the table.
#pragma once

#include "meshplan/input/table.hpp"

namespace meshplan {

// Rewrites each cell that reads both ways as the plain numbers of its column, or else of its table, show it
// to be meant. With no such evidence a semicolon implies decimal commas; otherwise the cell is left alone.
void settle_decimal_marks(Table& table, char separator);

}  // namespace meshplan
