#include "solver/selection.hpp"

#include <numeric>
#include <utility>

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

// These affect only the speed.
constexpr size_t kGrades = 512;
constexpr double kMostKept = 0.75;  // of a working set, for the free variables of the last
constexpr double kContent = 0.02;   // of the gap: a neighbour with more slack would waste its place

// The `count` worst violators at one end of a group, worst first. They are ordered by counting, in
// grades of the gap, since comparisons would be mispredicted and finer differences do not matter.
std::vector<int32_t> worst_at_end(const Variables& v, const Range& range, int group, bool rising,
                                  size_t count) {
    if (!(range.gap() > 0)) return {};
    const auto [begin, end] = v.members(group);
    const double *residual = v.residual.data(), *offset = (rising ? v.rise : v.fall).data();
    const double extreme = rising ? range.highest : range.lowest;
    const double per_grade = (rising ? -1.0 : 1.0) * kGrades / std::max(range.gap(), 1e-300);
    const auto grade = [=](size_t i) { return (residual[i] + offset[i] - extreme) * per_grade; };

    // Once enough have been found, only a better grade than theirs is of interest.
    std::array<int32_t, kGrades + 1> places{};
    std::vector<std::pair<int32_t, int32_t>> found;
    size_t bar = kGrades;
    for (size_t first = begin; first < end && bar > 0;) {
        std::array<int32_t, 1024> passed;
        size_t size = 0;
        const double height = bar;
        for (const size_t stop = std::min(first + passed.size(), end); first < stop; ++first) {
            passed[size] = first;
            size += grade(first) < height;
        }
        found.resize(found.size() + size);
        for (auto* to = found.data() + found.size() - size;
             const int32_t i : Indices(passed).first(size))
            ++places[(*to++ = {i, int32_t(std::max(grade(i), 0.0))}).second];
        if (found.size() < count) continue;
        bar = 0;
        for (size_t above = 0; bar < kGrades && (above += places[bar]) < count;) ++bar;
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
    std::vector<int32_t> worst(found.size());
    for (const auto& [i, its_grade] : found) worst[places[its_grade]++] = i;
    worst.resize(std::min(count, worst.size()));
    return worst;
}

// Each group has two ends: its risers and its fallers.
auto worst_at_each_end(Team& team, const Variables& v, const Ranges& ranges, size_t count) {
    std::vector<std::vector<int32_t>> ends(v.split < v.size() ? 4 : 2);
    team.for_ranges(ends.size(), v.size() < 2000 ? 4 : 1, [&](size_t end, size_t stop) {
        for (; end < stop; ++end)
            ends[end] = worst_at_end(v, ranges[end / 2], end / 2, end % 2 == 0, count);
    });
    return ends;
}

// The test for an active variable of this group.
auto is_active(const Variables& v, const Range& range, double margin) {
    return [residual = v.residual.data(), rise = v.rise.data(), fall = v.fall.data(),
            lowest = range.lowest - margin, highest = range.highest + margin](size_t i) {
        return (residual[i] + rise[i] >= lowest) | (residual[i] + fall[i] <= highest);
    };
}

std::vector<int32_t> marked(const std::vector<char>& marks) {
    return indices_where(marks.size(), [marks = marks.data()](size_t i) { return marks[i]; });
}

}  // namespace

size_t count_active(const Variables& v, const Ranges& ranges, double margin) {
    size_t count = 0;
    for (int group = 0; group < 2; ++group)
        count += survey_loops().count_within(v.scores(group), ranges[group].lowest - margin,
                                             ranges[group].highest + margin);
    return count;
}

std::vector<int32_t> active_set(const Variables& v, const Ranges& ranges, double margin) {
    const auto first = is_active(v, ranges[0], margin), second = is_active(v, ranges[1], margin);
    return indices_where(
        v.size(), [=, split = v.split](size_t i) { return i < split ? first(i) : second(i); });
}

std::vector<int32_t> choose_working_set(Team& team, const Variables& v, const Ranges& ranges,
                                        std::vector<int32_t>& by_age, size_t capacity,
                                        size_t most_uncached) {
    const std::vector<int32_t> previous = std::exchange(by_age, {});
    std::vector<char> taken(v.size());
    const auto take = [&](int32_t i) {
        if (taken[i] || by_age.size() == capacity) return;
        taken[i] = true;
        most_uncached -= !v.cached[i];
        by_age.push_back(i);
    };
    for (auto i = previous.rbegin(); i != previous.rend(); ++i)
        if (v.is_free(*i) && by_age.size() < capacity * kMostKept) take(*i);
    std::ranges::reverse(by_age);

    const size_t depth = capacity / 2;
    const auto ends = worst_at_each_end(team, v, ranges, depth);
    for (size_t rank = 0; rank < depth; ++rank)
        for (const std::vector<int32_t>& end : ends)
            if (rank < end.size() && (v.cached[end[rank]] || most_uncached > 0)) take(end[rank]);
    return marked(taken);
}

std::vector<int32_t> choose_neighbourhood(const Variables& v, const Ranges& ranges, size_t capacity,
                                          const Closeness& closeness) {
    const auto violation = [&, middles = std::array{ranges[0].middle(), ranges[1].middle()}](
                               int32_t i) { return v.violation(i, middles[v.group(i)]); };
    const double least = -kContent * gap_of(ranges);
    const auto candidates =
        indices_where(v.size(), [&](size_t i) { return violation(i) >= least; });
    if (candidates.size() <= capacity) return candidates;

    // For each end of each group, the place of its worst candidate.
    std::array<size_t, 4> worst{};
    for (size_t k = 0; k < candidates.size(); ++k) {
        const int32_t i = candidates[k], group = v.group(i);
        if (v.up(i) == ranges[group].highest) worst[2 * group] = k;
        if (v.down(i) == ranges[group].lowest) worst[2 * group + 1] = k;
    }
    const size_t centre =
        std::ranges::max(worst, {}, [&](size_t k) { return violation(candidates[k]); });
    std::vector<double> near = closeness(candidates[centre], candidates);
    for (const size_t k : worst) near[k] = kBarred;

    std::vector<double> ranked = near;
    std::nth_element(ranked.begin(), ranked.begin() + capacity, ranked.end(), std::greater{});
    const double edge = ranked[capacity];
    size_t ties = capacity - std::ranges::count_if(near, [&](double x) { return x > edge; });
    return pick(candidates, indices_where(near.size(), [&](size_t k) {
                    return near[k] > edge || (near[k] == edge && ties > 0 && ties--);
                }));
}

std::vector<int32_t> choose_band(Team& team, const Variables& v, const Ranges& ranges,
                                 size_t violators) {
    std::vector<char> taken(v.size());
    const size_t depth = violators / (v.split < v.size() ? 4 : 2);
    for (const auto& end : worst_at_each_end(team, v, ranges, depth))
        for (const int32_t i : end) taken[i] = true;
    return indices_where(v.size(), [&](size_t i) { return taken[i] | v.is_free(i); });
}

}  // namespace wm
