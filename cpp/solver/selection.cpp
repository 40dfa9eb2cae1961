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

// The `count` highest scores above `bar`, in no order.
template <class Score>
std::vector<Violator> worst(Indices candidates, size_t count, double bar, Score score) {
    std::vector<Violator> found(std::min(3 * count, candidates.size()) + 1);
    size_t size = 0;
    const auto keep_worst = [&] {
        if (size <= count) return;
        std::nth_element(found.begin(), found.begin() + (count - 1), found.begin() + size);
        size = count;
        bar = found[count - 1].score;
    };
    for (const int32_t i : candidates) {
        found[size] = {score(i), i};
        size += score(i) > bar;
        if (size == 3 * count) keep_worst();
    }
    keep_worst();
    found.resize(size);
    return found;
}

// Each group has two ends: its risers, and its fallers with their scores negated. Calls
// finish(violators) on the `depth` worst of each, in parallel, and returns them.
template <class Finish>
auto worst_of_each_end(Team& team, const Variables& v, const Ranges& ranges, Indices candidates,
                       size_t depth, Finish finish) {
    const size_t first_count =
        std::ranges::lower_bound(candidates, int32_t(v.split)) - candidates.begin();
    const Indices members[] = {candidates.first(first_count), candidates.subspan(first_count)};
    std::vector<std::vector<Violator>> ends(v.split < v.size() ? 4 : 2);
    team.for_ranges(ends.size(), candidates.size() < 200 ? 4 : 1, [&](size_t begin, size_t stop) {
        for (size_t end = begin; end < stop; ++end) {
            const size_t g = end / 2;
            ends[end] = end % 2 == 0 ? worst(members[g], depth, ranges[g].lowest,
                                             [&](int32_t i) { return v.up(i); })
                                     : worst(members[g], depth, -ranges[g].highest,
                                             [&](int32_t i) { return -v.down(i); });
            finish(ends[end]);
        }
    });
    return ends;
}

}  // namespace

std::vector<int32_t> active_set(const Variables& v, const Ranges& ranges, double margin) {
    const double lowest[] = {ranges[0].lowest - margin, ranges[1].lowest - margin};
    const double highest[] = {ranges[0].highest + margin, ranges[1].highest + margin};
    return indices_where(v.size(), [&](size_t i) {
        return (v.up(i) >= lowest[v.group(i)]) | (v.down(i) <= highest[v.group(i)]);
    });
}

std::vector<int32_t> choose_working_set(Team& team, const Variables& v, const Ranges& ranges,
                                        Indices candidates, Indices previous, size_t capacity,
                                        size_t most_uncached) {
    std::vector<int32_t> chosen;
    std::vector<char> taken(v.size());
    const auto take = [&](int32_t i) {
        if (taken[i] || chosen.size() == capacity) return;
        taken[i] = true;
        most_uncached -= !v.cached[i];
        chosen.push_back(i);
    };
    for (auto i = previous.rbegin(); i != previous.rend(); ++i)
        if (v.is_free(*i) && chosen.size() < capacity * 0.75) take(*i);
    std::ranges::reverse(chosen);

    const size_t depth = capacity / 2;
    const auto ends = worst_of_each_end(team, v, ranges, candidates, depth,
                                        [](auto& end) { std::sort(end.begin(), end.end()); });
    for (size_t rank = 0; rank < depth; ++rank)
        for (size_t end = 0; end < ends.size(); ++end) {
            if (rank >= ends[end].size()) continue;
            const int32_t i = ends[end][rank].index;
            if (v.cached[i] || most_uncached > 0) take(i);
        }
    return chosen;
}

std::vector<int32_t> choose_neighbourhood(
    Team& team, const Variables& v, const Ranges& ranges, Indices candidates, size_t capacity,
    const std::function<std::vector<double>(int32_t)>& closeness) {
    const auto violation = [&](int32_t i) { return v.violation(i, ranges); };
    std::vector<int32_t> chosen =
        choose_working_set(team, v, ranges, candidates, {}, capacity / 10, v.size());
    std::vector<double> score = closeness(std::ranges::max(chosen, {}, violation));
    for (const int32_t i : chosen) score[i] = -kBarred;
    // A variable that is well content at its bound would waste its place.
    const double least = -0.1 * gap_of(ranges);
    for (const int32_t i : candidates)
        if (violation(i) < least) score[i] = -kBarred;
    for (const Violator& near :
         worst(candidates, capacity - chosen.size(), -kBarred, [&](int32_t i) { return score[i]; }))
        chosen.push_back(near.index);
    std::ranges::sort(chosen);
    return chosen;
}

std::vector<int32_t> choose_band(Team& team, const Variables& v, const Ranges& ranges,
                                 Indices candidates, size_t violators) {
    std::vector<char> taken(v.size());
    const size_t depth = violators / (v.split < v.size() ? 4 : 2);
    for (const auto& end : worst_of_each_end(team, v, ranges, candidates, depth, [](auto&) {}))
        for (const Violator& violator : end) taken[violator.index] = true;
    return indices_where(v.size(), [&](size_t i) { return taken[i] | v.is_free(i); });
}

}  // namespace wm
