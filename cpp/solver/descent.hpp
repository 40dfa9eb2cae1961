// The outer loop: choose a working set, optimise it, pass its moves on to the residuals, repeat.
#pragma once

#include <atomic>

#include "solver/working_set.hpp"

namespace wm {

// What a problem is solved with, in one precision.
template <class T>
struct Means {
    Team& team;
    const Points<T>& points;
    Gram<T>& gram;
    Buffer<char>& memory;        // for the working set's matrix
    std::size_t most_variables;  // in a working set
    const Settings& settings;
    std::atomic<float>& progress;
};

// How far variables have moved, with each step weighted by its row's magnitude. Rounding errors in
// the residuals grow with this: as the root of `squares` by chance, and as `total` at worst.
struct Travel {
    double squares = 0, total = 0;
};

template <class T>
class Descent {
  public:
    Descent(const Means<T>& means, const Problem& problem, Variables& variables,
            std::int64_t& iterations);

    // Brings the gap down to `share` of the tolerance, going by the residuals as they are tracked.
    Status run(double share);

    double tolerance() const { return tolerance_; }
    const Travel& travel() const { return travel_; }

  private:
    // How one level of the recursion has fared since its gap last halved.
    struct Headway {
        double gap = kBarred, work = 0;
        int rounds = 0;
    };

    void descend(Variables& v, double enough);
    void descend_among(Variables& v, Indices playing, double enough);
    void work_on(Variables& v, const Ranges& ranges, Indices chosen, double goal);
    void pass_on(const Moves& moves, Indices rows, double* residual);
    void record(const Moves& moves);
    void observe(const Ranges& ranges);
    Status reason_to_stop(double gap) const;
    bool has_stalled(Headway& headway, double gap) const;
    void report(double done) const;
    bool struggling() const;
    std::size_t capacity(std::size_t variables, std::size_t free) const;

    const Means<T> means_;
    const Problem& problem_;
    Variables& all_;
    std::int64_t& iterations_;
    WorkingSet<T> working_set_;
    Status status_ = Status::converged;
    Travel travel_;
    double tolerance_, share_ = 1;
    double typical_sensitivity_ = 0, largest_target_ = 0;
    bool has_infinite_bounds_ = false;
    std::size_t seen_ = 0;
    double first_gap_ = 0;
    double work_ = 0;  // in processor cycles, roughly
};

}  // namespace wm
