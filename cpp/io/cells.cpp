#include "io/cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>

namespace wm {
namespace {

// For an exponent out of range, and for standard libraries whose from_chars lacks floating point.
std::optional<double> by_strtod(std::string_view text) {
    if (text.empty() || text.find_first_not_of("0123456789+-.eE") != text.npos) return {};
    const std::string copy(text);
    char* end = nullptr;
    const double value = std::strtod(copy.c_str(), &end);
    if (*end != '\0' || !std::isfinite(value)) return {};
    return value;
}

double cell_value(std::string_view cell) {
    while (!cell.empty() && cell.front() == ' ') cell.remove_prefix(1);
    while (!cell.empty() && cell.back() == ' ') cell.remove_suffix(1);
    if (const auto value = finite_number(cell)) return *value;
    for (const std::string_view missing : {"", "?", "NA", "NaN", "nan", "N/A", "null", "NULL"})
        if (cell == missing) return std::numeric_limits<double>::quiet_NaN();
    return std::numeric_limits<double>::infinity();
}

}  // namespace

std::optional<double> finite_number(std::string_view text) {
#ifdef __cpp_lib_to_chars
    if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc::result_out_of_range) {
        if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
            return {};
        return value;
    }
#endif
    return by_strtod(text);
}

std::vector<double> parse_cells(std::string_view text, char separator) {
    std::vector<double> values;
    values.reserve(std::count(text.begin(), text.end(), separator) + 1);
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        values.push_back(cell_value(text.substr(start, end - start)));
        start = end + 1;
    }
    return values;
}

}  // namespace wm
