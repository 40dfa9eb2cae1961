#include "kernel/cache.hpp"
#include "kernel/expansion.hpp"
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

}  // namespace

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
    const Table vectors(700, 25, 0.6, 5), rows(70, 25, 0.6, 6), weights(3, 700, 0.5, 7);
    Team team(3), alone(1);
    bool float32_was_used = false;
    for (const Kernel& kernel : every_kernel(0.05)) {
        const auto expected = plain_kernel(kernel, rows, vectors);
        for (const bool sparse : {false, true}) {
            for (const double accuracy : {0.0, 1e-3}) {
                const Expansion model(team, vectors.matrix(sparse), kernel, weights.matrix(true),
                                      accuracy);
                float32_was_used |= model.uses_float32();
                std::vector<double> values(rows.rows * 3), last(3);
                model.evaluate(team, rows.matrix(sparse), {}, values.data());
                for (size_t k = 0; k < values.size(); ++k) {
                    double sum = 0;
                    for (size_t v = 0; v < vectors.rows; ++v)
                        sum += weights.at(k % 3, v) * expected[k / 3 * vectors.rows + v];
                    EXPECT(std::abs(values[k] - sum) <= accuracy + 1e-9);
                }
                model.evaluate(alone, rows.matrix(sparse).slice(69, 70), {}, last.data());
                for (size_t f = 0; f < 3; ++f) EXPECT(last[f] == values[69 * 3 + f]);
            }
        }
    }
    EXPECT(float32_was_used);
}
