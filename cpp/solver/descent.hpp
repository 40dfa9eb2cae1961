// The outer loop: choose a working set, optimise it, pass its moves on to the residuals, repeat.
#pragma once

#include <atomic>

#include "solver/working_set.hpp"

namespace wm {

// What a problem is solved with, in one precision.
template <class T>
struct Resources {
    Team& team;
    const Points<T>& points;
    Gram<T>& gram;
    Seating& seating;
    std::size_t most_variables;  // in a working set
    const Settings& settings;
    std::atomic<float>& progress;
};

template <class T>
class Descent {
  public:
    Descent(const Resources<T>& resources, const Problem& problem, Variables& variables,
            std::int64_t& iterations);

    // Brings the gap down to `share` of the tolerance, going by the residuals as they are tracked.
    Status run(double share);

    double tolerance() const { return tolerance_; }

  private:
    // How one level of the recursion has fared since its gap last halved.
    struct LastHalving {
        double gap = kBarred, work = 0;
        int rounds = 0;
    };

    void descend(Variables& v, double enough);
    void descend_among(Variables& v, Indices active, double enough);
    void solve_subproblem(Variables& v, const Ranges& ranges, Indices chosen, double goal);
    void pass_to_others(const Moves& moves, Variables& v, Indices informed);
    void update_residuals(const Moves& moves, Indices rows, double* residual);
    std::vector<double> kernel_with(const Variables& v, std::size_t i, Indices others) const;
    void record(Variables& v, std::size_t i, double step);
    void observe(const Ranges& ranges);
    Status reason_to_stop(double gap) const;
    bool has_stalled(LastHalving& halving, double gap) const;
    void report(double done) const;
    bool ill_conditioned() const;
    std::size_t capacity(std::size_t variables, std::size_t free) const;

    const Resources<T> resources_;
    const Problem& problem_;
    Variables& all_;
    std::int64_t& iterations_;
    WorkingSet<T> working_set_;
    Status status_ = Status::converged;
    double travel_ = 0;  // of all the variables, each step weighted by its row's error scale
    double tolerance_, share_ = 1;
    double typical_scale_ = 0, largest_target_ = 0;
    double level_ = 0;  // the size of the thresholds
    std::int64_t rounds_ = 0;
    bool has_infinite_bounds_ = false;
    std::size_t cached_ = 0;
    double first_gap_ = 0, whole_gap_ = 0;  // of all the variables: the largest, and the latest
    double work_ = 0;                       // in processor cycles, roughly
};

}  // namespace wm
