#include "solver/newton.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solver/cholesky.hpp"

namespace wm {
namespace {

using std::size_t;

// The face of the feasible set on which the free variables move. In each group one of them, the
// anchor, takes up the others' moves, so that the group's sum is kept.
template <class T>
class Face {
  public:
    explicit Face(const Subproblem<T>& problem) : p_(problem) {
        add_group(0, p_.split);
        add_group(p_.split, p_.size);
    }

    double size() const { return movers_.size(); }

    // Returns true on reaching the face's minimum, and false when it is time for a smaller face.
    bool descend(Team& team, double& work) {
        const size_t n = movers_.size();
        std::vector<double> damping(n), slope(n), direction(n);
        Cholesky hessian = factor(team, damping);
        for (size_t a = 0; a < n; ++a)
            slope[a] = score(movers_[a].index) - score(movers_[a].anchor);

        for (size_t fixed = 0; fixed < 8 + n / 2; ++fixed) {
            team.checkpoint();
            work += 1.5 * n * (n - fixed);
            direction = slope;
            hessian.solve(direction);
            const Stop stop = move_along(direction);
            if (stop.blocker == kNone) return true;
            if (stop.blocker == kAnchor) return false;
            // (H + damping) direction = slope, so the new slope needs no product with H.
            for (size_t a = 0; a < n; ++a)
                slope[a] -= stop.length * (slope[a] - damping[a] * direction[a]);
            hessian.strike_out(stop.blocker);
        }
        return false;
    }

  private:
    static constexpr size_t kNone = -1, kAnchor = -2;
    struct Mover {
        size_t index, anchor;
    };
    struct Stop {
        double length;
        size_t blocker;
    };

    double entry(size_t i, size_t j) const { return p_.matrix[i * p_.stride + j]; }
    double score(size_t i) const { return double(p_.residual[i]) + p_.rise[i]; }

    void add_group(size_t begin, size_t end) {
        std::vector<size_t> free;
        for (size_t i = begin; i < end; ++i)
            if (p_.variables[i].is_free(p_.epsilon)) free.push_back(i);
        if (free.empty()) return;
        const size_t anchor = std::ranges::max(free, {}, [&](size_t i) {
            return std::min(p_.variables[i].room(+1, p_.epsilon),
                            p_.variables[i].room(-1, p_.epsilon));
        });
        for (const size_t i : free)
            if (i != anchor) movers_.push_back({i, anchor});
    }

    // The Hessian is often singular. Damping at the level of its rounding errors makes the step
    // run along the flat directions until a bound stops it.
    Cholesky factor(Team& team, std::vector<double>& damping) const {
        const size_t n = movers_.size();
        const double noise = std::numeric_limits<T>::epsilon() * (4 + std::sqrt(n));
        Cholesky hessian(n);
        std::vector<double> least_pivot(n);
        for (size_t a = 0; a < n; ++a) {
            const auto [i, r] = movers_[a];
            double* row = hessian.row(a);
            for (size_t b = a; b < n; ++b) {
                const auto [j, s] = movers_[b];
                row[b] = (entry(i, j) - entry(i, s)) - (entry(r, j) - entry(r, s));
            }
            damping[a] = noise * (std::abs(entry(i, i)) + std::abs(entry(r, r))) + 1e-100;
            row[a] += damping[a];
            least_pivot[a] = damping[a] / 4;
        }
        hessian.factor(team, least_pivot);
        return hessian;
    }

    Stop move_along(const std::vector<double>& direction) const {
        Stop stop{1, kNone};
        const auto limit = [&](size_t i, double step, size_t blocker) {
            const double room = p_.variables[i].room(step, p_.epsilon);
            if (room < stop.length * std::abs(step)) stop = {room / std::abs(step), blocker};
        };
        size_t anchors[2] = {};
        double anchor_steps[2] = {};
        for (size_t a = 0; a < movers_.size(); ++a) {
            const auto [i, anchor] = movers_[a];
            anchors[i >= p_.split] = anchor;
            anchor_steps[i >= p_.split] -= direction[a];
            limit(i, direction[a], a);
        }
        if (!std::isfinite(anchor_steps[0] + anchor_steps[1])) return {0, kNone};
        for (int g = 0; g < 2; ++g) limit(anchors[g], anchor_steps[g], kAnchor);

        const auto move = [&](size_t i, double step) {
            if (step != 0) p_.move(i, step);
        };
        for (size_t a = 0; a < movers_.size(); ++a)
            move(movers_[a].index, stop.length * direction[a]);
        for (int g = 0; g < 2; ++g) move(anchors[g], stop.length * anchor_steps[g]);
        return stop;
    }

    const Subproblem<T>& p_;
    std::vector<Mover> movers_;
};

}  // namespace

template <class T>
double newton_step(Team& team, const Subproblem<T>& p) {
    std::vector<double> before(p.size), change(p.size);
    double work = 0;
    for (size_t faces = 0; faces < 16; ++faces) {
        Face<T> face(p);
        if (face.size() == 0) break;
        for (size_t i = 0; i < p.size; ++i) before[i] = p.variables[i].beta;
        work += newton_cost(face.size()) + face.size() * p.size;
        const bool at_minimum = face.descend(team, work);

        std::ranges::fill(change, 0);
        for (size_t i = 0; i < p.size; ++i)
            if (const double step = p.variables[i].beta - before[i]; step != 0)
                for (size_t j = 0; j < p.size; ++j) change[j] += step * p.matrix[i * p.stride + j];
        for (size_t j = 0; j < p.size; ++j) p.residual[j] -= change[j];
        if (at_minimum) break;
    }
    return work;
}

template double newton_step(Team&, const Subproblem<float>&);
template double newton_step(Team&, const Subproblem<double>&);

}  // namespace wm
