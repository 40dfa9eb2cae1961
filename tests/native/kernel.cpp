#include "kernel/cache.hpp"
#include "kernel/tournament.hpp"
#include "table.hpp"

using namespace wm;

namespace {

struct Shape {
    size_t sources, targets, columns;
    double filled;
};

// Sizes on both sides of the strips, panels and blocks, and rows that are empty.
constexpr Shape kShapes[] = {{1, 1, 1, 1},       {7, 65, 3, 0.5}, {49, 33, 17, 1},
                             {400, 70, 40, 0.2}, {13, 9, 700, 1}, {60, 70, 3000, 0.01}};

template <class T>
void check_operations(const Kernel& kernel, const Table& a, const Table& b, bool sparse,
                      const std::vector<double>& expected) {
    if (sizeof(T) == 4 && !suits_float32(a.matrix(sparse), kernel)) return;
    const double tolerance = sizeof(T) == 4 ? 1e-4 : 1e-11;
    Team team(3);
    const auto centre =
        sizeof(T) == 4 ? centre_for(a.matrix(sparse), kernel) : std::vector<double>{};
    const Points<T> sources(team, a.matrix(sparse), kernel, centre);
    const Points<T> targets(team, b.matrix(sparse), kernel, centre);
    const auto rows = first_indices(a.rows), columns = first_indices(b.rows);

    std::vector<T> block(a.rows * b.rows);
    std::vector<T*> lines;
    for (size_t i = 0; i < a.rows; ++i) lines.push_back(&block[i * b.rows]);
    kernel_block<T>(team, {sources, rows}, {targets, columns}, lines.data());
    for (size_t k = 0; k < block.size(); ++k) EXPECT(near(block[k], expected[k], tolerance));

    const auto weights = random_values<double>(a.rows, 3);
    std::vector<double> product(b.rows, 1);
    kernel_product<T>(team, {sources, rows}, weights, {targets, columns}, product.data());
    for (size_t j = 0; j < b.rows; ++j) {
        double sum = 1;
        for (size_t i = 0; i < a.rows; ++i) sum += weights[i] * expected[i * b.rows + j];
        EXPECT(near(product[j], sum, 10 * tolerance));
    }

    std::vector<double> whole(a.rows), halved(a.rows);
    kernel_product<T>(team, {sources, rows}, weights, {sources, rows}, whole.data());
    kernel_square_product<T>(team, {sources, rows}, weights, halved.data());
    for (size_t i = 0; i < a.rows; ++i) EXPECT(near(halved[i], whole[i], 10 * tolerance));
}

template <class T>
void check_gram(Gram<T>& gram, Indices rows, const std::vector<double>& expected, size_t n) {
    for (const size_t first : {0, 30, 10}) {
        const Indices some = rows.subspan(first, 75);
        const size_t stride = 128;
        std::vector<T> square(some.size() * stride);
        gram.square(some, square.data(), stride);
        for (size_t i = 0; i < some.size(); ++i)
            for (size_t j = 0; j < some.size(); ++j)
                EXPECT(near(square[i * stride + j], expected[some[i] * n + some[j]], 1e-5));

        const auto weights = random_values<double>(some.size(), first);
        std::vector<double> product(rows.size());
        gram.product(some, weights, rows, product.data());
        for (size_t j = 0; j < rows.size(); ++j) {
            double sum = 0;
            for (size_t i = 0; i < some.size(); ++i)
                sum += weights[i] * expected[some[i] * n + rows[j]];
            EXPECT(near(product[j], sum, 1e-4));
        }
    }
}

// Each row's entries made equal, but for every `odd`th row.
Table flattened(const Table& table, size_t odd = SIZE_MAX) {
    std::vector<double> values = table.values;
    for (size_t k = 0; k < values.size(); ++k)
        if (const size_t row = k / table.columns; values[k] != 0 && row % odd != odd - 1)
            values[k] = 0.4 + 0.1 * (row % 5);
    return {table.columns, values};
}

// Returns whether float32 was used.
bool check_prediction(const Kernel& kernel, const Table& vectors, const Table& rows, bool sparse,
                      double accuracy) {
    const Table weights(3, vectors.rows, 0.5, 7);
    const auto expected = plain_kernel(kernel, rows, vectors);
    Team team(3), alone(1);
    const Expansion model(team, vectors.matrix(sparse), kernel, weights.matrix(true), accuracy);
    std::vector<double> values(rows.rows * 3), own(3);
    model.evaluate(team, rows.matrix(sparse), {}, values.data());
    for (size_t k = 0; k < values.size(); ++k) {
        double sum = 0;
        for (size_t v = 0; v < vectors.rows; ++v)
            sum += weights.at(k % 3, v) * expected[k / 3 * vectors.rows + v];
        EXPECT(std::abs(values[k] - sum) <= accuracy + 1e-9);
    }
    for (const size_t row : {size_t(0), size_t(6), rows.rows - 1}) {
        model.evaluate(alone, rows.matrix(sparse).slice(row, row + 1), {}, own.data());
        for (size_t f = 0; f < 3; ++f) EXPECT(own[f] == values[row * 3 + f]);
    }
    return model.uses_float32();
}

}  // namespace

CHECK(products_of_flat_rows_are_counted_rightly) {
    for (const Shape& shape : kShapes) {  // one has rows too long for a byte to count
        const Table a = flattened({shape.sources, shape.columns, shape.filled, 1});
        const Table b = flattened({shape.targets, shape.columns, shape.filled, 2});
        for (const Kernel& kernel : every_kernel(1 / (shape.columns * shape.filled)))
            check_operations<float>(kernel, a, b, true, plain_kernel(kernel, a, b));
    }
}

CHECK(a_pair_of_classes_shares_what_lies_within_each) {
    const Table table(90, 80, 1, 4);
    const Kernel kernel{KernelKind::rbf, 0.02, 0, 0};
    const auto expected = plain_kernel(kernel, table, table);
    std::vector<int32_t> classes;
    for (size_t i = 0; i < table.rows; ++i) classes.push_back(i % 3);
    Team team(3);
    const Points<double> points(team, table.matrix(false), kernel);
    const Segments segments(table.rows, classes, {});
    for (const size_t bytes : {0, 5000, 1 << 20}) {
        SharedRows<double> shared(table.rows, bytes);
        for (int absent = 0; absent < 3; ++absent) {
            std::vector<int32_t> rows;
            for (int own = 0; own < 3; ++own)
                for (size_t i = own + 3 * absent; own != absent && i < table.rows; i += 3)
                    rows.push_back(i);
            rows.push_back(rows.back());
            std::vector<double> square(rows.size() * 70);
            SharingGram<double>(team, points, segments, shared).square(rows, square.data(), 70);
            for (size_t i = 0; i < rows.size(); ++i)
                for (size_t j = 0; j < rows.size(); ++j)
                    EXPECT(
                        near(square[i * 70 + j], expected[rows[i] * table.rows + rows[j]], 1e-12));
        }
    }
}

CHECK(every_kernel_matches_its_formula) {
    for (const Shape& shape : kShapes) {
        const Table a(shape.sources, shape.columns, shape.filled, 1);
        const Table b(shape.targets, shape.columns, shape.filled, 2);
        for (const Kernel& kernel : every_kernel(1 / (shape.columns * shape.filled))) {
            const auto expected = plain_kernel(kernel, a, b);
            for (const bool sparse : {false, true}) {
                check_operations<float>(kernel, a, b, sparse, expected);
                check_operations<double>(kernel, a, b, sparse, expected);
            }
        }
    }
}

CHECK(computed_stored_and_cached_matrices_agree_with_the_formula) {
    const Table table(210, 30, 1, 4);
    const Kernel kernel{KernelKind::rbf, 0.05, 0, 0};
    const auto expected = plain_kernel(kernel, table, table);
    std::vector<int32_t> classes;
    for (size_t i = 0; i < table.rows; ++i) classes.push_back(i % 3);
    Team team(3);
    const auto centre = centre_for(table.matrix(false), kernel);
    const Points<float> points(team, table.matrix(false), kernel, centre);
    const Segments segments(table.rows, classes, {});
    SharedRows<float> shared(table.rows, 1 << 20);
    for (int absent = 0; absent < 3; ++absent) {
        std::vector<int32_t> rows;
        for (size_t i = 0; i < table.rows; ++i)
            if (classes[i] != absent) rows.push_back(i);
        ComputedGram<float> computed(team, points);
        check_gram(computed, rows, expected, table.rows);
        StoredGram<double> stored(team, expected.data(), table.rows, table.rows);
        check_gram(stored, rows, expected, table.rows);
        for (const size_t bytes : {0, 30'000, 1'000'000}) {  // room for no row, some, and all
            Arena arena;
            CachedGram<float> cached(team, points, rows, segments, shared, arena, bytes);
            check_gram(cached, rows, expected, table.rows);
        }
    }
}

CHECK(prediction_is_within_its_accuracy_whatever_the_batch) {
    const Table vectors(700, 25, 0.6, 5), rows(70, 25, 0.6, 6);
    bool float32_was_used = false;
    for (const Kernel& kernel : every_kernel(0.05))
        for (const bool sparse : {false, true})
            for (const double accuracy : {0.0, 1e-7, 1e-3})
                float32_was_used |= check_prediction(kernel, vectors, rows, sparse, accuracy);
    EXPECT(float32_was_used);
}

CHECK(so_it_is_for_indicators_and_for_rare_words) {
    const Kernel kernel{KernelKind::rbf, 0.1, 0, 0};
    const Table indicators = flattened({700, 60, 0.3, 5}), rows(70, 60, 0.3, 6);
    EXPECT(check_prediction(kernel, indicators, flattened(rows), true, 1e-3));
    EXPECT(check_prediction(kernel, indicators, flattened(rows, 7), true, 1e-3));

    std::vector<double> words = Table(770, 600, 0.03, 8).values;
    for (size_t k = 0; k < words.size(); k += 150) words[k] = 0.1 * (k % 7);  // some are common
    const auto cut = words.begin() + 700 * 600;
    EXPECT(check_prediction(kernel, {600, {words.begin(), cut}}, {600, {cut, words.end()}}, true,
                            1e-3));
}

CHECK(a_tournament_finds_only_the_winners_of_the_full_vote) {
    constexpr size_t kClasses = 12, kEach = 40, kColumns = 30, kRows = 900;
    const Table centres(kClasses, kColumns, 1, 1);
    const auto around = [&](size_t rows, double spread, unsigned seed) {
        std::vector<double> values = random_values<double>(rows * kColumns, seed);
        for (size_t k = 0; k < values.size(); ++k)
            values[k] = spread * values[k] + centres.at(k / kColumns % kClasses, k % kColumns);
        return Table(kColumns, values);
    };
    const Table vectors = around(kClasses * kEach, 1, 2), rows = around(kRows, 2.5, 3);
    std::vector<double> terms;  // each pair has a few vectors of its two classes
    for (size_t i = 0; i < kClasses; ++i)
        for (size_t j = i + 1; j < kClasses; ++j)
            for (size_t v = 0; v < vectors.rows; ++v)
                terms.push_back((v / kClasses + i + j) % 6
                                    ? 0
                                    : int(v % kClasses == i) - int(v % kClasses == j));
    const Table weights(vectors.rows, terms);
    const std::vector<double> cuts(weights.rows, 0.01);
    Team team(3);
    for (const bool sparse : {false, true})
        for (const double accuracy : {0.0, 1e-4}) {
            const Expansion model(team, vectors.matrix(sparse), {KernelKind::rbf, 0.02, 0, 0},
                                  weights.matrix(true), accuracy);
            std::vector<double> values(kRows * weights.rows);
            model.evaluate(team, rows.matrix(sparse), {}, values.data());
            std::vector<int32_t> winners(kRows);
            Tournament(team, model, weights.matrix(true), centres.matrix(sparse), cuts)
                .play(team, rows.matrix(sparse), winners.data());
            const double* value = values.data();
            for (const int32_t winner : winners) {
                std::array<size_t, kClasses> votes{};
                for (size_t i = 0; i < kClasses; ++i)
                    for (size_t j = i + 1; j < kClasses; ++j) ++votes[*value++ > 0.01 ? i : j];
                EXPECT(winner < 0 || votes[winner] == kClasses - 1);
            }
            EXPECT(size_t(std::ranges::count(winners, -1)) < kRows / 2);
        }
}
