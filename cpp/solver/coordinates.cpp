#include "solver/coordinates.hpp"

namespace wm {
namespace {

using std::int32_t;
using std::size_t;

// These affect only the speed.
constexpr double kLeastStiffness = 0.03;  // of the rows' mean square
constexpr double kShrinkMargin = 0.5;     // of the gap
constexpr double kRoundGoal = 0.1;        // of the gap: then all the variables are looked at again
constexpr double kStride = 1.3;           // a step overshoots its variable's own minimum
constexpr size_t kAhead = 4;              // rows are fetched so many visits early

class CoordinateDescent {
  public:
    explicit CoordinateDescent(LinearDual& dual) : dual_(dual) {
        stiffness_.fill(kLeastStiffness * dual.mean_square);
    }

    size_t active() const { return active_.size(); }
    double gain() const { return gain_; }

    // Returns the true gap. A variable becomes active unless it is `margin` gaps from moving.
    double survey(double margin) {
        const std::vector<double> residuals = dual_.residuals();
        const Ranges ranges = dual_.ranges(residuals);
        for (int g = 0; g < 2; ++g) {
            const auto [low, high] = std::minmax(ranges[g].lowest, ranges[g].highest);
            double& threshold = dual_.thresholds[g];
            threshold = dual_.iterations ? std::clamp(threshold, low, high) : ranges[g].middle();
        }
        const double gap = gap_of(ranges);
        active_ = indices_where(dual_.size(), [&](size_t i) {
            const Coordinate& x = dual_.variables[i];
            return violation(x, residuals[i] - dual_.thresholds[x.group]) >= -margin * gap;
        });
        return gap;
    }

    // Visits the active variables in a new order, and drops those that are further than `clear`
    // from moving. Returns the gap among them, each as it was when visited.
    double pass(double clear) {
        const double epsilon = dual_.problem.epsilon;
        const std::array<double, 2> before = dual_.surplus;
        for (size_t k = active(); k > 1; --k)
            std::swap(active_[k - 1], active_[size_t(random_fraction(draws_++) * k)]);
        Range range{0, 0};
        size_t kept = 0;
        gain_ = 0;
        for (size_t k = 0; k < active(); ++k) {
            if (k % 4096 == 0) dual_.team.checkpoint();
            if (k + 2 * kAhead < active()) {
                __builtin_prefetch(&dual_.variables[active_[k + 2 * kAhead]]);
                prefetch_row(dual_.variables[active_[k + kAhead]]);
            }
            Coordinate& x = dual_.variables[active_[k]];
            const double slope =
                x.target - x.ridge * x.beta - dual_.dot(x, dual_.w.data()) - threshold(x.group);
            active_[kept] = active_[k];
            kept += violation(x, slope) >= -clear;
            range.include(slope + x.rise(epsilon), slope + x.fall(epsilon));
            const double reach = kStride / (x.square + x.ridge + stiffness_[x.group]);
            const double beta = x.nearest(x.beta + reach * slope, reach * epsilon);
            if (beta == x.beta) continue;
            gain_ += (beta - x.beta) * (beta - x.beta) / reach;
            dual_.move(x, beta);
        }
        active_.resize(kept);
        ++dual_.iterations;

        double gap = range.gap();
        for (int g = 0; g < 2; ++g) {
            const double surplus = dual_.surplus[g];
            dual_.thresholds[g] = threshold(g);
            gap = std::max(gap, stiffness_[g] * std::abs(surplus));
            // A surplus that lasts shows that the threshold has far to go.
            const bool lasts = surplus * before[g] > before[g] * before[g] / 2;
            stiffness_[g] =
                std::max(stiffness_[g] * (lasts ? 3 : 0.5), kLeastStiffness * dual_.mean_square);
        }
        return gap;
    }

  private:
    double threshold(int g) const { return dual_.thresholds[g] + stiffness_[g] * dual_.surplus[g]; }

    double violation(const Coordinate& x, double slope) const {
        const double epsilon = dual_.problem.epsilon;
        return std::max(slope + x.rise(epsilon), -slope - x.fall(epsilon));
    }

    // The processor follows a long row by itself. Unless inlined, this would be optimised away.
    WM_SHARED void prefetch_row(const Coordinate& x) const {
        const Matrix& data = dual_.data;
        const size_t end = x.begin + std::min(x.size, 128);
        for (size_t k = x.begin; k < end; k += 8) __builtin_prefetch(data.values + k);
        __builtin_prefetch(data.values + end);
        if (!data.sparse()) return;
        for (size_t k = x.begin; k < end; k += 16) __builtin_prefetch(data.indices + k);
        __builtin_prefetch(data.indices + end);
    }

    LinearDual& dual_;
    std::vector<int32_t> active_;
    std::array<double, 2> stiffness_;
    double gain_ = 0;  // about what the last pass took off the objective
    std::uint64_t draws_ = 0;
};

}  // namespace

size_t descend_by_coordinates(LinearDual& dual, const Settings& settings, const Patience& patience,
                              std::atomic<float>& progress) {
    CoordinateDescent descent(dual);
    const double margin = settings.shrinking ? kShrinkMargin : 1e9;
    // The gain goes as the square of the gap, and is far steadier.
    double marked_gain = INFINITY, visits = 0, first_gap = 0;
    while (true) {
        double gap = descent.survey(margin);
        const double goal = dual.goal();
        if (gap <= goal) return 0;
        first_gap = std::max(first_gap, gap);
        const double done = std::log(first_gap / gap) / std::log(first_gap / goal);
        if (done > progress) progress = 0.99 * done;
        const double round_goal = std::max(kRoundGoal * gap, goal);
        do {
            if (visits > patience(descent.active()) || dual.iterations >= settings.max_iterations)
                return std::max<size_t>(descent.active(), 1);
            visits += descent.active();
            gap = descent.pass(margin * gap);
            if (descent.gain() == 0) break;  // only inactive variables can take up the surplus
            if (descent.gain() < marked_gain / 4) marked_gain = descent.gain(), visits = 0;
        } while (gap > round_goal);
        dual.restore_sums();
        visits += dual.size() / 2.0;  // a survey reads the rows in order, and moves nothing
    }
}

}  // namespace wm
