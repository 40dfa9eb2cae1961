#include "solver/descent.hpp"

#include <limits>

#include "solver/selection.hpp"

namespace wm {

using std::int32_t;
using std::int64_t;
using std::size_t;

namespace {

// These affect only the speed.
constexpr double kShrinkBelow = 0.75;   // a part is worth a problem of its own below this share
constexpr double kShrinkMargin = 0.25;  // of the gap
constexpr double kFewActive = 0.1;
constexpr double kBandShare = 0.25;
constexpr size_t kSmallestBand = 1000;
constexpr double kWorthParting = 0.1;  // the least share of a working set that is updated apart
constexpr double kCrowded = 0.15;      // the share of the variables that are free
constexpr double kRestless = 5;        // iterations for each free variable
constexpr size_t kSmallestSet = 384, kLargestSet = 1024;
constexpr double kNeighbourhoodShare = 0.8;  // of a set
// A part is left when its gap has fallen to this share of the whole's.
constexpr double kShrunkGoal = 1e-4, kBandGoal = 0.3, kWorkingSetGoal = 0.1,
                 kNeighbourhoodGoal = 0.05;

}  // namespace

template <class T>
Descent<T>::Descent(const Resources<T>& resources, const Problem& problem, Variables& variables,
                    int64_t& iterations)
    : resources_(resources),
      problem_(problem),
      all_(variables),
      iterations_(iterations),
      working_set_(resources.team, resources.gram, resources.seating),
      tolerance_(problem.tol) {
    Moves start;
    for (size_t i = 0; i < all_.size(); ++i) {
        const Variable& x = all_.state[i];
        start.add(all_.rows[i], -x.beta);
        all_.travel[i] = 0;
        record(all_, i, x.beta);
        all_.residual[i] = problem.target[i] - all_.ridge[i] * x.beta;
        largest_target_ = std::max(largest_target_, std::abs(problem.target[i]));
        has_infinite_bounds_ |= std::isinf(x.upper - x.lower) && all_.ridge[i] == 0;
    }
    const size_t sample = std::min<size_t>(all_.size(), 64);
    for (size_t k = 0; k < sample; ++k)
        typical_scale_ +=
            resources.points.error_scale(all_.rows[k * all_.size() / sample]) / sample;
    cached_ = start.rows.size();
    if (start.rows.empty()) return;

    // Two groups may share their rows. Such twins' residuals must be rounded alike, or they would
    // find a false slope along which nothing changes.
    if (problem.split < all_.size() && !problem.cold) {
        resources.gram.product(start.rows, start.steps, all_.rows, all_.residual.data());
        return;
    }
    // The variables that are not zero come first, since their kernel values serve twice.
    for (size_t i = 0; i < all_.size(); ++i)
        if (all_.state[i].beta == 0) start.rows.push_back(all_.rows[i]);
    std::vector<double> change(all_.size());
    resources.gram.square_product(start.rows, start.steps, change.data());
    for (size_t i = 0, inside = 0, outside = cached_; i < all_.size(); ++i)
        all_.residual[i] += change[all_.state[i].beta != 0 ? inside++ : outside++];
}

template <class T>
Status Descent<T>::run(double share) {
    share_ = share;
    descend(all_, 0);
    return status_;
}

// Shrinking is recursion: when most variables are inactive, the others become a problem of their
// own. Only its net change is passed on to the rest.
template <class T>
void Descent<T>::descend(Variables& v, double enough) {
    std::vector<int32_t> previous;
    LastHalving halving;
    while (status_ == Status::converged) {
        const Ranges ranges = v.ranges();
        const double gap = gap_of(ranges);
        if (&v == &all_) observe(ranges);
        const double goal = &v == &all_ ? share_ * tolerance_ : enough;
        if (gap <= goal && iterations_ < resources_.settings.max_iterations) return;
        status_ = reason_to_stop(gap);
        if (status_ == Status::converged && has_stalled(halving, gap)) status_ = Status::stalled;
        if (status_ != Status::converged) return;

        const bool caching = resources_.gram.remembers();
        const size_t free = v.free_count(), room = capacity(v.size(), free);
        if (!caching && v.size() <= room) {
            solve_subproblem(v, ranges, first_indices(v.size()), goal);
            continue;
        }
        const bool may_shrink = resources_.settings.shrinking && !caching;
        const double margin = kShrinkMargin * gap;
        if (may_shrink && count_active(v, ranges, margin) < v.size() * kShrinkBelow) {
            const std::vector<int32_t> active = active_set(v, ranges, margin);
            // Another pass to so many others would cost more than going a little further now.
            const bool few = sizeof(T) == 4 && &v == &all_ && active.size() < v.size() * kFewActive;
            descend_among(v, active, std::max(few ? 0.6 * goal : goal, gap * kShrunkGoal));
            previous.clear();
            continue;
        }
        // Free variables that do not fit in one set, and have each moved several times, are settled
        // one neighbourhood at a time: it is near neighbours that undo each other's moves.
        const bool restless = free > room && iterations_ > kRestless * free &&
                              resources_.points.kernel().measure() != Measure::dot;
        // Early on nearly every variable is active, and most moves are undone later. Settling a
        // band of them first keeps those moves from being passed on to all the others. It does not
        // pay where many are restless, since those all move again in every band.
        const size_t violators = v.size() * kBandShare;
        const bool crowded = restless && free > v.size() * kCrowded;
        if (may_shrink && !crowded && violators >= kSmallestBand &&
            free + violators < v.size() * kShrinkBelow) {
            const auto band = choose_band(resources_.team, v, ranges, violators);
            descend_among(v, band, std::max(goal, gap * kBandGoal));
            previous.clear();
            continue;
        }
        if (restless) {
            const auto closeness = [&](int32_t i, Indices others) {
                return kernel_with(v, i, others);
            };
            const size_t size = room * kNeighbourhoodShare;
            solve_subproblem(v, ranges, choose_neighbourhood(v, ranges, size, closeness),
                             std::max(0.7 * goal, gap * kNeighbourhoodGoal));
            previous.clear();
            continue;
        }
        // A new row is dear, so few are admitted at a time: the next are then better chosen.
        const size_t most_uncached = caching ? 32 + cached_ * 0.1 : v.size();
        const auto chosen =
            choose_working_set(resources_.team, v, ranges, previous, room, most_uncached);
        solve_subproblem(v, ranges, chosen, std::max(0.7 * goal, gap * kWorkingSetGoal));
    }
}

template <class T>
void Descent<T>::descend_among(Variables& v, Indices active, double enough) {
    Variables part(v, active);
    descend(part, enough);

    Moves moves;
    for (size_t k = 0; k < active.size(); ++k) {
        const size_t i = active[k];
        v.travel[i] = part.travel[k];
        v.residual[i] = part.residual[k];
        v.cached[i] = part.cached[k];
        const double step = part.state[k].beta - v.state[i].beta;
        if (step == 0) continue;
        moves.add(v.rows[i], step);
        if (&v == &all_) record(v, i, step);
        v.set_beta(i, part.state[k].beta);
    }
    pass_to_others(moves, v, active);
}

template <class T>
void Descent<T>::solve_subproblem(Variables& v, const Ranges& ranges, Indices chosen, double goal) {
    const bool whole = chosen.size() == v.size();
    working_set_.load(v, ranges, chosen);
    // The working set's own residuals are only good to so many digits of the present gap.
    goal = std::max(0.98 * goal, gap_of(ranges) * std::numeric_limits<T>::epsilon() * 100);
    const int64_t limit = std::min<int64_t>(resources_.settings.max_iterations - iterations_,
                                            100 + chosen.size() * (whole ? 30 : 8));
    const double work_before = working_set_.work();
    const int64_t made = working_set_.optimise(goal, limit, ill_conditioned());
    if (sizeof(T) == 8 && whole && &v == &all_ && made < limit) working_set_.polish();
    iterations_ += made;
    ++rounds_;

    Moves moves;
    std::vector<int32_t> moved;
    for (size_t k = 0; k < chosen.size(); ++k) {
        const int32_t i = chosen[k];
        const double step = working_set_.beta(k) - v.state[i].beta;
        cached_ += !v.cached[i];
        v.cached[i] = true;
        if (step == 0) continue;
        moves.add(v.rows[i], step);
        record(v, i, step);
        moved.push_back(k);
        v.set_beta(i, working_set_.beta(k));
    }
    // Not even the worst pair could move: its step is below the last digit of its variables.
    if (moved.empty()) status_ = Status::imprecise;
    report(0.5 * iterations_ / (iterations_ + 0.1 * all_.size()));
    work_ += working_set_.work() - work_before + v.size() * (10.0 + (whole ? 0 : moved.size() / 8));
    // The working set has its own kernel values at hand.
    if (!whole && (resources_.gram.remembers() || chosen.size() < v.size() * kWorthParting)) {
        for (size_t m = 0; m < moved.size(); ++m)
            v.residual[chosen[moved[m]]] -= v.ridge[chosen[moved[m]]] * moves.steps[m];
        return update_residuals(moves, v.rows, v.residual.data());
    }
    std::vector<double> change(chosen.size());
    working_set_.product(moved, moves.steps, change.data());
    for (size_t k = 0; k < chosen.size(); ++k) v.residual[chosen[k]] -= change[k];
    if (!whole) pass_to_others(moves, v, chosen);
}

template <class T>
void Descent<T>::pass_to_others(const Moves& moves, Variables& v, Indices informed) {
    std::vector<char> inside(v.size());
    for (const int32_t i : informed) inside[i] = true;
    const auto others = indices_where(v.size(), [&](size_t i) { return !inside[i]; });
    std::vector<double> change(others.size());
    update_residuals(moves, pick(v.rows, others), change.data());
    for (size_t k = 0; k < others.size(); ++k) v.residual[others[k]] += change[k];
}

template <class T>
void Descent<T>::update_residuals(const Moves& moves, Indices rows, double* residual) {
    if (moves.rows.empty()) return;
    std::vector<double> weights(moves.steps.size());
    std::ranges::transform(moves.steps, weights.begin(), std::negate{});
    resources_.gram.product(moves.rows, weights, rows, residual);
}

template <class T>
std::vector<double> Descent<T>::kernel_with(const Variables& v, size_t i, Indices others) const {
    std::vector<double> values(others.size());
    resources_.gram.product({&v.rows[i], 1}, std::array{1.0}, pick(v.rows, others), values.data());
    return values;
}

template <class T>
void Descent<T>::record(Variables& v, size_t i, double step) {
    const double scaled = step * resources_.points.error_scale(v.rows[i]);
    v.travel[i] += step * step;
    travel_ += scaled * scaled;
}

template <class T>
void Descent<T>::observe(const Ranges& ranges) {
    if (problem_.relative_tol) {
        const double scale = all_.split < all_.size()
                                 ? (ranges[1].middle() - ranges[0].middle()) / 2
                                 : std::abs(ranges[0].middle());
        tolerance_ = problem_.tol * std::clamp(scale, 0.0, 1.0);
    }
    level_ = std::max(std::abs(ranges[0].middle()), std::abs(ranges[1].middle()));
    // Half the time goes on finding which variables matter, and half on the digits of the gap.
    const double gap = whole_gap_ = gap_of(ranges);
    first_gap_ = std::max(first_gap_, gap);
    if (gap < first_gap_ / 2)
        report(0.5 + 0.5 * std::log(first_gap_ / gap) / std::log(first_gap_ / problem_.tol));
}

template <class T>
Status Descent<T>::reason_to_stop(double gap) const {
    resources_.team.checkpoint();
    if (iterations_ >= resources_.settings.max_iterations) return Status::iteration_limit;
    if (!std::isfinite(travel_) || gap > kBarred / 1e6) return Status::overflow;

    const double noise = kRoundoff<T> * typical_scale_ * std::sqrt(travel_);
    if constexpr (sizeof(T) == 4) {
        if (noise > std::max(30 * tolerance_, gap / 100)) return Status::imprecise;
    } else {
        if (has_infinite_bounds_ && noise > 1e-3 * largest_target_) return Status::unbounded;
        // Each round also rounds the residuals themselves, which lie about the thresholds.
        if (gap < noise + 2e-16 * (largest_target_ + level_ * std::sqrt(rounds_)))
            return Status::imprecise;
        // A margin that is still under so small a gap could never be known to three digits.
        const bool no_margin = problem_.relative_tol && tolerance_ < problem_.tol * whole_gap_;
        if (no_margin && whole_gap_ < 1000 * noise) return Status::imprecise;
    }
    return Status::converged;
}

template <class T>
bool Descent<T>::has_stalled(LastHalving& halving, double gap) const {
    if (gap < halving.gap / 2) halving = {gap, work_};
    // Some ten seconds, plus the time of several passes over the whole kernel matrix.
    const double patience = (sizeof(T) == 4 ? 4e9 : 2e10) + 4.0 * all_.size() * all_.size();
    return ++halving.rounds > 8 && work_ - halving.work > patience;
}

template <class T>
void Descent<T>::report(double done) const {
    if (done > resources_.progress) resources_.progress = std::min(done, 0.99);
}

template <class T>
bool Descent<T>::ill_conditioned() const {
    return iterations_ > 8.0 * all_.size() + 200;
}

// Free variables settle only as fast as they meet in the working set, so it grows with their
// number, and further if the problem proves badly conditioned.
template <class T>
size_t Descent<T>::capacity(size_t variables, size_t free) const {
    size_t usual = std::clamp<size_t>(free * 1.5, kSmallestSet, kLargestSet);
    if (variables <= usual * 1.5) usual = variables;
    const double effort = double(iterations_) / (16 * all_.size() + 1000);
    return std::min<size_t>(usual * std::clamp(effort, 1.0, 8.0), resources_.most_variables);
}

template class Descent<float>;
template class Descent<double>;

}  // namespace wm
