// Cells of text, and the numbers that they spell, correctly rounded.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace wm {

// The finite number that the whole of `text` spells, with a decimal point in every locale.
std::optional<double> finite_number(std::string_view text);

// The same, more slowly. finite_number uses it for an exponent out of range, and where the standard
// library's from_chars lacks floating point, as on macOS.
std::optional<double> finite_number_by_strtod(std::string_view text);

// One value for each cell of `text`: its number, NaN if it is empty, "?", "NA" or the like, and
// infinity if it is anything else. Spaces round a cell are ignored.
std::vector<double> parse_cells(std::string_view text, char separator);

}  // namespace wm
