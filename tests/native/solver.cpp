#include "solver/solver.hpp"

#include "table.hpp"
#include "tuning/folds.hpp"

using namespace wm;

namespace {

constexpr Kernel kRbf{KernelKind::rbf, 0.3, 0, 0};

// A problem with its arrays. It starts as C-classification, with noisy labels.
struct Case {
    Case(const Table& table, std::vector<int32_t> chosen, double C) : rows(std::move(chosen)) {
        const auto noise = random_values<double>(table.rows, 9);
        for (const int32_t i : rows) {
            const double y = table.at(i, 0) + 0.4 * noise[i] > 0 ? 1 : -1;
            target.push_back(y);
            lower.push_back(std::min(0.0, y * C));
            upper.push_back(std::max(0.0, y * C));
        }
        start.resize(rows.size());
        ridge.resize(rows.size());
    }
    Case(const Table& table, double C) : Case(table, first_indices(table.rows), C) {}

    Problem problem() const {
        Problem problem{rows, target, lower, upper, start, ridge, epsilon, split};
        problem.cold = cold;
        return problem;
    }

    std::vector<int32_t> rows;
    std::vector<double> target, lower, upper, start, ridge;
    double epsilon = 0;
    size_t split = rows.size();
    bool cold = false;
};

void expect_optimal(const Case& c, const Solution& solution, const std::vector<double>& kernel) {
    EXPECT(solution.status == Status::converged);
    const size_t n = std::lround(std::sqrt(kernel.size()));
    double highest[] = {-INFINITY, -INFINITY}, lowest[] = {INFINITY, INFINITY}, drift[] = {0, 0};
    for (size_t i = 0; i < c.rows.size(); ++i) {
        const double beta = solution.beta[i];
        EXPECT(c.lower[i] <= beta && beta <= c.upper[i]);
        double residual = c.target[i] - c.ridge[i] * beta;
        for (size_t j = 0; j < c.rows.size(); ++j)
            residual -= solution.beta[j] * kernel[c.rows[i] * n + c.rows[j]];
        const int g = i >= c.split;
        drift[g] += beta - c.start[i];
        if (beta < c.upper[i])
            highest[g] = std::max(highest[g], residual + (beta < 0 ? c.epsilon : -c.epsilon));
        if (beta > c.lower[i])
            lowest[g] = std::min(lowest[g], residual + (beta > 0 ? -c.epsilon : c.epsilon));
    }
    for (int g = 0; g < 2; ++g)
        EXPECT(highest[g] - lowest[g] <= c.problem().tol && std::abs(drift[g]) < 1e-7);
}

std::vector<Solution> solve(const Matrix& data, const Kernel& kernel,
                            const std::vector<Case>& cases, int threads,
                            const Settings& settings = {}, Indices classes = {}) {
    std::vector<Problem> problems;
    for (const Case& c : cases) problems.push_back(c.problem());
    std::vector<std::atomic<float>> progress(cases.size());
    Team team(threads);
    return Solver(team, data, kernel, settings, classes, cases.size() > 1)
        .solve_all(problems, progress);
}

std::vector<Case> every_formulation(const Table& table) {
    const Case classification(table, 1);
    Case squared(table, INFINITY), regression = classification, nu = classification;
    squared.ridge.assign(table.rows, 0.5);
    regression.lower.assign(table.rows, -1), regression.upper.assign(table.rows, 1);
    regression.epsilon = 0.1;
    nu.split = table.rows / 2;
    for (size_t i = 0; i < table.rows; ++i) {
        regression.target[i] = std::sin(3 * table.at(i, 0));
        const double y = i < nu.split ? 1 : -1;
        nu.target[i] = 0, nu.lower[i] = (y - 1) / 2, nu.upper[i] = (y + 1) / 2;
        nu.start[i] = 0.3 * y;
    }
    return {classification, squared, regression, nu};
}

}  // namespace

CHECK(every_formulation_meets_the_kkt_conditions_whatever_the_threads) {
    for (const size_t rows : {2, 61, 1100}) {
        const Table table(rows, 5, 0.9, 1);
        const auto kernel = plain_kernel(kRbf, table, table);
        const auto cases = every_formulation(table);
        const auto together = solve(table.matrix(false), kRbf, cases, 3);
        const auto alone = solve(table.matrix(false), kRbf, cases, 1);
        for (size_t k = 0; k < cases.size(); ++k) {
            expect_optimal(cases[k], together[k], kernel);
            EXPECT(together[k].beta == alone[k].beta);
        }
    }
}

CHECK(every_kernel_is_solved_dense_sparse_and_precomputed) {
    const Table table(850, 12, 0.4, 2);
    const Case c(table, 0.5);
    for (const Kernel& kernel : every_kernel(0.1)) {
        const auto matrix = plain_kernel(kernel, table, table);
        for (const bool sparse : {false, true})
            expect_optimal(c, solve(table.matrix(sparse), kernel, {c}, 3)[0], matrix);
        const Matrix given{table.rows, table.rows, matrix.data()};
        expect_optimal(c, solve(given, {KernelKind::precomputed, 0, 0, 0}, {c}, 3)[0], matrix);
    }
}

CHECK(pairs_of_classes_share_a_cache_of_any_size) {
    const Table table(600, 90, 1, 3);
    const Kernel kernel{KernelKind::rbf, 0.02, 0, 0};
    const auto matrix = plain_kernel(kernel, table, table);
    std::vector<int32_t> classes, pairs[3];
    for (size_t i = 0; i < table.rows; ++i) {
        classes.push_back(i % 3);
        pairs[i % 3].push_back(i), pairs[(i + 1) % 3].push_back(i);
    }
    std::vector<Case> cases;
    for (const auto& rows : pairs) cases.emplace_back(table, rows, 2);
    for (const size_t bytes : {1, 300'000, 200'000'000}) {
        Settings settings;
        settings.cache_bytes = bytes;
        settings.allow_float32 = bytes > 1;
        const auto solutions = solve(table.matrix(false), kernel, cases, 3, settings, classes);
        for (size_t k = 0; k < cases.size(); ++k) expect_optimal(cases[k], solutions[k], matrix);
    }
}

CHECK(a_badly_conditioned_problem_is_solved_or_reported) {
    const Table table(200, 3, 1, 4);
    const Case hard(table, 1e5), impossible(table, INFINITY);
    const Kernel linear{KernelKind::linear, 0, 0, 0};
    const Matrix data = table.matrix(false);
    expect_optimal(hard, solve(data, kRbf, {hard}, 2)[0], plain_kernel(kRbf, table, table));
    EXPECT(solve(data, linear, {impossible}, 2)[0].status != Status::converged);
    Settings brief;
    brief.max_iterations = 5;
    EXPECT(solve(data, kRbf, {hard}, 2, brief)[0].status == Status::iteration_limit);
}

CHECK(paths_along_c_predict_as_separate_fits_do) {
    const Table table(300, 4, 1, 5);
    const auto kernel = plain_kernel(kRbf, table, table);
    const Matrix data = table.matrix(false);
    const std::vector<double> Cs{0.3, 1, 10};
    std::vector<int32_t> halves[2];
    for (size_t i = 0; i < table.rows; ++i) halves[i % 2].push_back(i);
    const Case units[] = {Case(table, halves[0], 1), Case(table, halves[1], 1)};
    const Fold folds[] = {{{units[0].problem()}, halves[1]}, {{units[1].problem()}, halves[0]}};
    Team team(3);
    std::atomic<size_t> done = 0;
    const auto outcomes = cross_validate(team, data, kRbf, {}, {}, folds, Cs, done);
    for (size_t f = 0; f < 2; ++f) {
        for (size_t c = 0; c < Cs.size(); ++c) {
            const Solution alone = solve(data, kRbf, {Case(table, halves[f], Cs[c])}, 1)[0];
            for (size_t t = 0; t < 150; ++t) {
                double value = alone.thresholds[0];
                for (size_t i = 0; i < 150; ++i)
                    value += alone.beta[i] * kernel[halves[f][i] * table.rows + halves[1 - f][t]];
                EXPECT(near(outcomes[f].values[c * 150 + t], value, 0.02));
            }
        }
    }
}

CHECK(replicates_are_solved_as_one_with_or_without_a_cache) {
    for (const size_t features : {5, 70}) {
        Table table(700, features, 0.9, 6);
        for (size_t k = 250 * features; k < table.values.size(); ++k)
            table.values[k] = table.values[k % (250 * features)];
        const Kernel kernel{KernelKind::rbf, 1.5 / features, 0, 0};
        const auto matrix = plain_kernel(kernel, table, table);
        const auto cases = every_formulation(table);
        const auto solutions = solve(table.matrix(false), kernel, cases, 3);
        for (size_t k = 0; k < cases.size(); ++k) expect_optimal(cases[k], solutions[k], matrix);
    }
}

CHECK(a_start_from_a_sample_keeps_each_groups_sum) {
    const Table table(2100, 3, 1, 7);
    Case nu = every_formulation(table).back();
    nu.cold = true;
    expect_optimal(nu, solve(table.matrix(false), kRbf, {nu}, 2)[0],
                   plain_kernel(kRbf, table, table));
}

CHECK(a_linear_kernel_is_solved_by_its_weights_whatever_the_threads) {
    const Kernel linear{KernelKind::linear, 0, 0, 0};
    // Coordinate descent finishes the first. The others need Newton's method.
    for (const auto& [columns, filled] : {std::pair{1500, 0.01}, {40, 0.3}, {35, 1.0}}) {
        const Table table(filled < 1 ? 1100 : 2000, columns, filled, 8);
        const Matrix data = table.matrix(filled < 1);
        std::vector<double> kernel(table.rows * table.rows);
        for (size_t i = 0; i < table.rows; ++i)
            for (auto k = table.starts[i]; k < table.starts[i + 1]; ++k)
                for (size_t j = 0; j < table.rows; ++j)
                    kernel[i * table.rows + j] += table.stored[k] * table.at(j, table.indices[k]);
        auto cases = every_formulation(table);
        cases.back().target = cases.front().target;  // or w would be zero
        const auto together = solve(data, linear, cases, 3), alone = solve(data, linear, cases, 1);
        for (size_t k = 0; k < cases.size(); ++k) {
            expect_optimal(cases[k], together[k], kernel);
            EXPECT(together[k].beta == alone[k].beta);
        }
        // With squared slack, pairs of variables would take thousands.
        EXPECT(alone[1].iterations < 100);
    }
}
