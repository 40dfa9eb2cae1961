// Finds the class that wins a one-vs-one vote, from a few of the pairs.
//
// A class that beats every other has won, whatever the rest do among themselves. So each row tries
// the class with the nearest centre, on its own pairs and their vectors alone, and then whichever
// class did best against those tried. A row without such a clear winner is left to the full vote.
#pragma once

#include <deque>

#include "kernel/expansion.hpp"

namespace wm {

class Tournament {
  public:
    // `weights` are those of `whole`, which must outlive this, as must the `centres` of the
    // classes. The pairs come in LIBSVM's order, and a value above its cut is a win for the earlier
    // class.
    Tournament(Team& team, const Expansion& whole, const Matrix& weights, const Matrix& centres,
               std::span<const double> cuts);

    const Matrix& centres() const { return centres_.matrix(); }

    // Writes each row's winner, or -1. Which rows get -1 depends on the others, but no winner does.
    void play(Team& team, const Matrix& rows, std::int32_t* winners) const;

  private:
    // One class's pairs, in the order of its rivals.
    struct Side {
        Terms terms;
        std::vector<double> cuts;
        std::optional<Approximation<float>> fast;
    };

    double cost(const Terms& terms, std::size_t rows) const;
    std::vector<std::int32_t> nearest_centres(Team& team, const Matrix& rows) const;
    void play_batch(Team& team, const Matrix& rows, std::int32_t* winners) const;
    std::vector<double> leads(Team& team, std::size_t candidate, const Matrix& rows) const;

    const Expansion& whole_;
    const Points<double> centres_;
    std::deque<Side> sides_;  // empty if the full vote is as quick
};

}  // namespace wm
