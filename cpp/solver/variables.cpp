#include "solver/variables.hpp"

namespace wm {

Variables::Variables(const Problem& problem)
    : rows(problem.rows.begin(), problem.rows.end()),
      state(size()),
      residual(problem.target.begin(), problem.target.end()),
      rise(size()),
      fall(size()),
      ridge(problem.ridge.begin(), problem.ridge.end()),
      travel(size()),
      cached(size()),
      split(problem.split),
      epsilon(problem.epsilon) {
    ridge.resize(size());
    for (std::size_t i = 0; i < size(); ++i) {
        state[i] = {0, problem.lower[i], problem.upper[i]};
        set_beta(i, problem.start.empty() ? 0 : problem.start[i]);
        cached[i] = state[i].beta != 0;
    }
}

Variables::Variables(const Variables& all, Indices chosen)
    : rows(pick(all.rows, chosen)),
      state(pick(all.state, chosen)),
      residual(pick(all.residual, chosen)),
      rise(pick(all.rise, chosen)),
      fall(pick(all.fall, chosen)),
      ridge(pick(all.ridge, chosen)),
      travel(pick(all.travel, chosen)),
      cached(pick(all.cached, chosen)),
      split(std::ranges::lower_bound(chosen, std::int32_t(all.split)) - chosen.begin()),
      epsilon(all.epsilon) {}

Scores Variables::scores(int group) const {
    const auto [begin, end] = members(group);
    return {residual.data() + begin, rise.data() + begin, fall.data() + begin, end - begin};
}

std::size_t Variables::free_count() const {
    return survey_loops().count_free(scores(0)) + survey_loops().count_free(scores(1));
}

Ranges Variables::ranges() const {
    Ranges found;
    for (int group = 0; group < 2; ++group)
        survey_loops().extremes(scores(group), found[group].highest, found[group].lowest);
    return found;
}

std::array<double, 2> Variables::thresholds() const {
    const Ranges range = ranges();
    std::array<double, 2> found{range[0].middle(), range[1].middle()};
    // A group that is all at its bounds has nu at its greatest. The limit as nu rises to that has
    // each threshold at the group's last support vector.
    if (split < size() && (!range[0].can_rise() || !range[1].can_fall())) {
        if (range[0].can_fall()) found[0] = range[0].lowest;
        if (range[1].can_rise()) found[1] = range[1].highest;
    }
    std::array<double, 2> total{}, free{};
    for (std::size_t i = 0; i < size(); ++i)
        if (is_free(i)) total[group(i)] += up(i), ++free[group(i)];
    for (int g = 0; g < 2; ++g)
        if (free[g] > 0) found[g] = total[g] / free[g];
    return found;
}

}  // namespace wm
