#include "solver/linear.hpp"

#include "solver/coordinates.hpp"
#include "solver/primal.hpp"

namespace wm {
namespace {

using std::size_t;

constexpr double kHalvings = 15;  // of the gap, in a whole descent
constexpr double kHardness = 2;   // what has stalled coordinates is slower than usual for pairs too

// On fewer rows the general solver is quicker. It makes a dense kernel matrix far faster, for each
// multiplication, than rows can be fetched one by one. With a ridge most variables are free, which
// is its worst case.
size_t fewest_variables(const Matrix& data, bool has_ridge) {
    if (data.sparse()) return 1000;
    return std::clamp(8 * data.entry_cost(), has_ridge ? 600.0 : 2000.0, 8000.0);
}

// The general solver's usual work, in visits to a row. Its working sets need kernel matrices, pairs
// of moves whose cost does not depend on the rows, and each a pass over the active variables.
double general_cost(const LinearDual& dual, double active) {
    return dual.size() + active * (70 + 4000 / dual.data.entry_cost() + active / 50);
}

}  // namespace

bool needs_only_weights(const Matrix& data) {
    return data.rows >= fewest_variables(data, false) &&
           (data.sparse() || !data.has_dear_entries());
}

LinearStart start_from_weights(Team& team, const Matrix& data, const Problem& problem,
                               const Settings& settings, std::atomic<float>& progress) {
    if (problem.rows.size() < fewest_variables(data, !problem.ridge.empty())) return {};
    LinearDual dual(team, data, problem);
    if (!(dual.mean_square > 1e-100 && dual.mean_square < 1e100)) return {};

    // A method that gave up, or overflowed, may have left the variables worse than it found them.
    LinearStart start;
    double lowest = dual.objective();
    const auto keep_if_better = [&] {
        dual.restore_sums();
        start.iterations = dual.iterations;
        const double objective = dual.objective();
        if (!(std::isfinite(objective) && objective < lowest)) return;
        lowest = objective;
        start.beta.resize(dual.size());
        std::ranges::transform(dual.variables, start.beta.begin(), &Variable::beta);
    };

    const bool is_narrow = suits_primal(dual);
    const auto newton_cost = [&](size_t active) {
        return is_narrow ? primal_cost(dual, active) : INFINITY;
    };
    const auto patience = [&](size_t active) {
        return std::min(general_cost(dual, active), newton_cost(active)) / kHalvings;
    };
    const size_t active = descend_by_coordinates(dual, settings, patience, progress);
    keep_if_better();
    if (active > 0 && newton_cost(active) < kHardness * general_cost(dual, active)) {
        descend_in_primal(dual, settings);
        keep_if_better();
    }
    return start;
}

}  // namespace wm
