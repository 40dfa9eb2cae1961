#include "solver/merger.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "solver/variable.hpp"

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

// For each variable, the first that it can be merged with, which may be itself.
std::vector<int32_t> leaders_of(const Problem& p, const Replicates& replicates) {
    std::vector<std::pair<std::tuple<int32_t, bool, double>, int32_t>> twins;
    for (int32_t i = 0; size_t(i) < p.rows.size(); ++i)
        if (replicates.has_twin(p.rows[i]) && p.lower[i] <= 0 && p.upper[i] >= 0 &&
            !std::isnan(p.target[i]) && (p.ridge.empty() || p.ridge[i] == 0))
            twins.push_back({{replicates.first(p.rows[i]), size_t(i) < p.split, p.target[i]}, i});
    std::sort(twins.begin(), twins.end());
    std::vector<int32_t> leaders = first_indices(p.rows.size());
    for (size_t k = 1; k < twins.size(); ++k)
        if (twins[k].first == twins[k - 1].first)
            leaders[twins[k].second] = leaders[twins[k - 1].second];
    return leaders;
}

}  // namespace

Merger::Merger(const Problem& problem, const Replicates& replicates)
    : problem_(problem), places_(leaders_of(problem, replicates)) {
    size_t count = 0;
    for (size_t i = 0; i < places_.size(); ++i) {
        places_[i] = size_t(places_[i]) == i ? count++ : places_[places_[i]];
        if (i < problem.split) split_ = count;
    }
    rows_.resize(count), target_.resize(count), lower_.resize(count), upper_.resize(count);
    start_.resize(problem.start.empty() ? 0 : count);
    ridge_.resize(problem.ridge.empty() ? 0 : count);
    for (size_t i = 0; const int32_t k : places_) {
        rows_[k] = replicates.first(problem.rows[i]);
        target_[k] = problem.target[i];
        lower_[k] += problem.lower[i];
        upper_[k] += problem.upper[i];
        if (!start_.empty()) start_[k] += problem.start[i];
        if (!ridge_.empty()) ridge_[k] = problem.ridge[i];
        ++i;
    }
}

Problem Merger::merged() const {
    Problem problem = problem_;
    problem.rows = rows_, problem.target = target_, problem.split = split_;
    problem.lower = lower_, problem.upper = upper_, problem.start = start_, problem.ridge = ridge_;
    return problem;
}

Solution Merger::shared_out(Solution solution) const {
    const std::vector<double> whole = std::exchange(solution.beta, {});
    const std::vector<double> residual = std::exchange(solution.residual, {});
    solution.beta.resize(places_.size()), solution.residual.resize(places_.size());
    std::vector<double> left = whole;
    for (size_t i = 0; const int32_t k : places_) {
        const double lower = problem_.lower[i], upper = problem_.upper[i];
        left[k] -= solution.beta[i] = whole[k] == upper_[k] ? upper
                                      : whole[k] == lower_[k]
                                          ? lower
                                          : portion(left[k], whole[k], lower, upper);
        solution.residual[i++] = residual[k];
    }
    return solution;
}

}  // namespace wm
