#include "kernel/tournament.hpp"

#include <cmath>

namespace wm {

using std::int32_t;
using std::size_t;

namespace {

// These affect only the speed. A row tries about kUsualRounds classes.
constexpr double kUsualRounds = 1.5;
constexpr double kCostOfATry = 3000;  // for a row, beside its terms
constexpr int kMostRounds = 3;
constexpr size_t kMostDeficits = 1 << 23;

// Beyond its bounds, a lead must be this clear, since the full vote sums in another order.
constexpr double kClearLead = 1e-3;

std::vector<int32_t> pairs_of(size_t own, size_t classes) {
    std::vector<int32_t> pairs;
    for (size_t other = 0; other < classes; ++other) {
        const auto [i, j] = std::minmax(own, other);
        if (i < j) pairs.push_back(i * (2 * classes - i - 1) / 2 + j - i - 1);
    }
    return pairs;
}

}  // namespace

Tournament::Tournament(Team& team, const Expansion& whole, const Matrix& weights,
                       const Matrix& centres, std::span<const double> cuts)
    : whole_(whole), centres_(team, centres, bare(Measure::squared_distance)) {
    double work = 0;
    for (size_t own = 0; own < centres.rows; ++own) {
        team.checkpoint();
        const std::vector<int32_t> pairs = pairs_of(own, centres.rows);
        Side& side = sides_.emplace_back(Side{Terms(weights, whole.replicates_, pairs), {}, {}});
        for (const int32_t pair : pairs) side.cuts.push_back(cuts[pair]);
        work += kUsualRounds * (cost(side.terms, kPanel<float>) + kPanel<float> * kCostOfATry) /
                centres.rows;
    }
    work += 2.0 * kPanel<float> * centres.rows * centres.entry_cost();
    if (work > 0.85 * cost(whole.terms_, kPanel<float>)) sides_.clear();
    if (!whole.fast_) return;
    team.for_each(sides_.size(), [&](size_t own) {
        sides_[own].fast.emplace(*whole.fast_, sides_[own].terms, pairs_of(own, centres.rows));
    });
}

// In the units of entry_cost. A few rows take nearly as long as several.
double Tournament::cost(const Terms& terms, size_t rows) const {
    return terms.vectors() * whole_.vectors().entry_cost() * round_up(rows, 16) +
           2.0 * terms.weights().size() * round_up(rows, 32) + 80.0 * terms.functions() * rows;
}

std::vector<int32_t> Tournament::nearest_centres(Team& team, const Matrix& rows) const {
    const Points<double> targets(team, rows, centres_.kernel());
    const auto classes = first_indices(sides_.size()), all = first_indices(rows.rows);
    std::vector<int32_t> nearest(rows.rows);
    for_panels(team, centres_, classes.size(), rows.rows, [&](size_t begin, size_t end) {
        std::vector<double> least(end - begin, INFINITY);
        sweep<double>(team, {centres_, classes}, Selection<double>{targets, all}.part(begin, end),
                      [&](size_t first, size_t count, const double* distances) {
                          for (size_t s = 0; s < count; ++s, distances += kPanel<double>)
                              for (size_t t = 0; t < least.size(); ++t)
                                  if (distances[t] < least[t])
                                      least[t] = distances[t], nearest[begin + t] = first + s;
                      });
    });
    return nearest;
}

// [row][rival]: the least by which the candidate can be ahead in the full vote's own values.
std::vector<double> Tournament::leads(Team& team, size_t candidate, const Matrix& rows) const {
    const Side& side = sides_[candidate];
    const size_t rivals = side.cuts.size();
    const std::vector<int32_t> all = first_indices(rows.rows);
    std::vector<double> values(rows.rows * rivals), bounds(values.size());
    if (side.fast)
        side.fast->evaluate(team, {side.fast->prepare(rows), all},
                            whole_.enough_for(-1, rivals, true), values.data(), bounds.data());
    else
        side.terms.evaluate(team, whole_.vectors_, {{team, rows, whole_.vectors_.kernel()}, all},
                            values.data());
    for (size_t row = 0, k = 0; row < rows.rows; ++row)
        for (size_t rival = 0; rival < rivals; ++rival, ++k) {
            const double lead = (values[k] - side.cuts[rival]) * (rival < candidate ? -1 : 1);
            values[k] = lead - bounds[k] - whole_.accuracy_ - kClearLead;
        }
    return values;
}

void Tournament::play(Team& team, const Matrix& rows, int32_t* winners) const {
    std::fill_n(winners, rows.rows, -1);
    if (sides_.empty()) return;
    const size_t batch = 1 + kMostDeficits / sides_.size();
    for (size_t first = 0; first < rows.rows; first += batch)
        play_batch(team, rows.slice(first, std::min(first + batch, rows.rows)), winners + first);
}

void Tournament::play_batch(Team& team, const Matrix& rows, int32_t* winners) const {
    const size_t classes = sides_.size(), width = whole_.fast_ ? kPanel<float> : kPanel<double>;
    std::vector<int32_t> candidates = nearest_centres(team, rows);
    // For each row and class, the most that any candidate has led it by.
    std::vector<float> deficits(rows.rows * classes, -INFINITY);
    for (int round = 0; round < kMostRounds; ++round) {
        std::vector<std::vector<int32_t>> tried_by(classes);
        for (size_t row = 0; row < rows.rows; ++row)
            if (winners[row] < 0) tried_by[candidates[row]].push_back(row);
        std::vector<Indices> panels;
        double work = 0;
        size_t left = 0;
        for (size_t own = 0; own < classes; ++own) {
            const Indices group = tried_by[own];
            work += cost(sides_[own].terms, group.size());
            left += group.size();
            for (size_t first = 0; first < group.size(); first += width)
                panels.push_back(group.subspan(first, std::min(width, group.size() - first)));
        }
        if (kUsualRounds * work >= cost(whole_.terms_, left)) return;
        std::ranges::stable_sort(panels, std::greater{}, &Indices::size);

        team.for_each(panels.size(), [&](size_t k) {
            const size_t own = candidates[panels[k][0]];
            const std::vector<double> found = leads(team, own, Gathered(rows, panels[k]).matrix);
            for (const double* lead = found.data(); const size_t row : panels[k]) {
                float* const deficit = &deficits[row * classes];
                bool won = true;
                for (size_t other = 0; other < classes; ++other) {
                    if (other == own) continue;
                    won &= *lead > 0 && std::isfinite(*lead);
                    deficit[other] = std::max<float>(deficit[other], *lead++);
                }
                deficit[own] = INFINITY;
                if (won) winners[row] = own;
                candidates[row] = std::min_element(deficit, deficit + classes) - deficit;
            }
        });
    }
}

}  // namespace wm
