#include "io/libsvm.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "io/cells.hpp"

namespace wm {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

// Takes the next token off the front of `line`; empty at its end.
std::string_view next_token(std::string_view& line) {
    const auto start =
        std::find_if_not(line.begin(), line.end(), [](char c) { return is_space(c); });
    const auto end = std::find_if(start, line.end(), [](char c) { return is_space(c); });
    line = {end, line.end()};
    return {start, end};
}

// A whole number from 0; one too large to hold comes back as the largest that can be.
std::optional<std::int64_t> natural_number(std::string_view text) {
    if (text.empty() || text[0] == '-') return {};
    std::int64_t value = INT64_MAX;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr != end) return {};
    return value;
}

[[noreturn]] void refuse(std::int64_t line, std::string_view token, const std::string& fault) {
    std::string shown(token.substr(0, 40));
    std::replace_if(shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    throw std::invalid_argument("line " + std::to_string(line) + ": '" + shown + "' " + fault);
}

void parse_row(std::string_view text, std::int64_t line, int labels_per_row, std::int32_t max_index,
               SparseLines& rows) {
    std::string_view token = next_token(text);
    if (token.empty()) return;

    const bool labelled = token.find(':') == token.npos;
    for (int i = 0; labelled && i < labels_per_row; ++i, token = next_token(text)) {
        if (token.find(',') != token.npos)
            refuse(line, token, "is several labels, and multi-label data is not supported");
        if (!finite_number(token)) refuse(line, token, "is not a label, which must be a number");
        rows.labels.append(i ? " " : "").append(token);
    }
    rows.labels += '\n';

    std::int64_t qid = -1;
    if (token.starts_with("qid:")) {
        qid = natural_number(token.substr(4)).value_or(INT64_MAX);
        if (qid == INT64_MAX)
            refuse(line, token, "needs a whole number from 0, of 18 digits at most");
        token = next_token(text);
    }

    for (std::int64_t previous = -1; !token.empty(); token = next_token(text)) {
        const std::size_t colon = token.find(':');
        const auto index = natural_number(token.substr(0, colon));
        if (colon == token.npos || !index) refuse(line, token, "is not of the form index:value");
        if (*index > max_index)
            refuse(line, token,
                   "has a feature index over the limit of " + std::to_string(max_index));
        if (*index == previous) refuse(line, token, "repeats a feature index");
        if (*index < previous) refuse(line, token, "is out of order: feature indices must ascend");
        const auto value = finite_number(token.substr(colon + 1));
        if (!value) refuse(line, token, "has a value that is not a finite number");
        rows.indices.push_back(static_cast<std::int32_t>(*index));
        rows.values.push_back(*value);
        previous = *index;
    }
    rows.row_starts.push_back(static_cast<std::int64_t>(rows.values.size()));
    rows.lines.push_back(line);
    rows.qids.push_back(qid);
}

}  // namespace

SparseLines parse_libsvm(std::string_view text, std::int64_t first_line, int labels_per_row,
                         std::int32_t max_index) {
    SparseLines rows;
    const auto entries = std::count(text.begin(), text.end(), ':');
    rows.values.reserve(entries);
    rows.indices.reserve(entries);
    for (std::int64_t number = first_line; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        parse_row(line.substr(0, line.find('#')), number, labels_per_row, max_index, rows);
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return rows;
}

}  // namespace wm
