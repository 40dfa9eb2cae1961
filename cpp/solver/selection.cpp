#include "solver/selection.hpp"

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

struct Violator {
    double score;
    int32_t index;

    bool operator<(const Violator& other) const {  // the worse comes first
        return score > other.score || (score == other.score && index < other.index);
    }
};

void keep_worst(std::vector<Violator>& violators, size_t count) {
    if (violators.size() <= count) return;
    std::nth_element(violators.begin(), violators.begin() + (count - 1), violators.end());
    violators.resize(count);
}

// The `count` highest scores above `bar`, in order.
template <class Score>
std::vector<Violator> worst(Team& team, Indices candidates, size_t count, double bar, Score score) {
    constexpr size_t kPiece = 1 << 15;
    std::vector<std::vector<Violator>> pieces(candidates.size() / kPiece + 1);
    team.for_ranges(candidates.size(), kPiece, [&](size_t begin, size_t end) {
        std::vector<Violator>& found = pieces[begin / kPiece];
        found.reserve(3 * count);
        double least = bar;
        for (const int32_t i : candidates.subspan(begin, end - begin)) {
            if (!(score(i) > least)) continue;
            found.push_back({score(i), i});
            if (found.size() < 3 * count) continue;
            keep_worst(found, count);
            least = found.back().score;
        }
        keep_worst(found, count);
    });
    std::vector<Violator> all;
    for (const auto& piece : pieces) all.insert(all.end(), piece.begin(), piece.end());
    keep_worst(all, count);
    std::sort(all.begin(), all.end());
    return all;
}

}  // namespace

std::vector<int32_t> in_play(const Variables& v, const Ranges& ranges) {
    std::vector<int32_t> playing(v.size());
    size_t count = 0;
    for (size_t i = 0; i < v.size(); ++i) {
        const Range& range = ranges[v.group(i)];
        playing[count] = i;
        count += (v.up(i) >= range.lowest) | (v.down(i) <= range.highest);
    }
    playing.resize(count);
    return playing;
}

std::vector<int32_t> choose_working_set(Team& team, const Variables& v, const Ranges& ranges,
                                        Indices candidates, Indices previous, size_t capacity,
                                        size_t newcomers) {
    std::vector<int32_t> chosen;
    std::vector<char> taken(v.size());
    const auto take = [&](int32_t i) {
        if (taken[i] || chosen.size() == capacity) return;
        taken[i] = true;
        newcomers -= !v.seen[i];
        chosen.push_back(i);
    };
    for (auto i = previous.rbegin(); i != previous.rend(); ++i)
        if (v.is_free(*i) && chosen.size() < capacity * 0.75) take(*i);
    std::ranges::reverse(chosen);

    // Each group has two ends: its risers, and its fallers with their scores negated.
    const size_t first_count =
        std::ranges::lower_bound(candidates, int32_t(v.split)) - candidates.begin();
    const Indices members[] = {candidates.first(first_count), candidates.subspan(first_count)};
    std::vector<std::vector<Violator>> ends(v.split < v.size() ? 4 : 2);
    const size_t depth = capacity / 2;
    const auto find_end = [&](size_t end) {
        const size_t g = end / 2;
        ends[end] = end % 2 == 0 ? worst(team, members[g], depth, ranges[g].lowest,
                                         [&](int32_t i) { return v.up(i); })
                                 : worst(team, members[g], depth, -ranges[g].highest,
                                         [&](int32_t i) { return -v.down(i); });
    };
    team.for_each(ends.size(), find_end);

    for (size_t rank = 0; rank < depth; ++rank)
        for (size_t end = 0; end < ends.size(); ++end) {
            if (rank >= ends[end].size()) continue;
            const int32_t i = ends[end][rank].index;
            if (v.seen[i] || newcomers > 0) take(i);
        }
    return chosen;
}

}  // namespace wm
