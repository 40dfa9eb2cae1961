#include "io/cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>

namespace wm {
namespace {

// Removes the first character of `text` if it is one of `marks`, and returns it.
std::string_view take_one(std::string_view& text, std::string_view marks) {
    const auto taken = text.substr(0, !text.empty() && marks.find(text[0]) != marks.npos);
    text.remove_prefix(taken.size());
    return taken;
}

std::string_view take_digits(std::string_view& text) {
    const auto taken = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(taken.size());
    return taken;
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

// The locale changes only strtod's decimal mark, so it is given none: 12.5e3 goes in as 125e2.
std::optional<double> finite_number_by_strtod(std::string_view text) {
    std::string plain(take_one(text, "+-"));
    const auto whole = take_digits(text);
    take_one(text, ".");
    const auto fraction = take_digits(text);
    if (whole.empty() && fraction.empty()) return {};
    long long exponent = 0;
    if (!take_one(text, "eE").empty()) {
        const bool is_negative = take_one(text, "+-") == "-";
        const auto digits = take_digits(text);
        if (digits.empty()) return {};
        constexpr long long beyond_any_double = 1'000'000'000;
        for (const char digit : digits)
            exponent = std::min(10 * exponent + (digit - '0'), beyond_any_double);
        if (is_negative) exponent = -exponent;
    }
    if (!text.empty()) return {};
    plain.append(whole).append(fraction).append("e");
    plain += std::to_string(exponent - std::ssize(fraction));
    const double value = std::strtod(plain.c_str(), nullptr);
    if (!std::isfinite(value)) return {};
    return value;
}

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
    return finite_number_by_strtod(text);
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
