#include "check.hpp"
#include "learning/episode.hpp"

using namespace wm;

// The sizes fall on either side of each block that the loops take.
CHECK(an_episodes_gradient_is_the_slope_of_its_loss) {
    Buffer<float> scratch;
    for (const size_t fitted : {1, 5, 32, 37})
        for (const size_t features : {1, 7})
            for (const int way : {0, 1, 2, 3}) {
                const size_t rows = fitted + 10, functions = 2;
                auto points = random_values<float>(rows * features, 1);
                auto targets = random_values<float>(functions * rows, 2);
                for (float& target : targets) target = target > 0;
                const std::vector<float> costs(rows, 1);
                Episode episode{rows,
                                fitted,
                                features,
                                functions,
                                points.data(),
                                targets.data(),
                                costs.data(),
                                way % 2 == 1,
                                way / 2 == 1,
                                0.5,
                                0.5};
                std::vector<float> gradient(points.size()), unused(points.size());
                const EpisodeLoss found = differentiate(episode, scratch, gradient.data());

                // Stretching every point alike crosses none of the Laplacian kernel's creases.
                constexpr float kStep = 0.02f;
                double by_stretch = 0;
                for (size_t k = 0; k < points.size(); ++k) by_stretch += gradient[k] * points[k];
                const auto loss = [&](float stretch, float cost) {
                    std::vector<float> moved = points;
                    for (float& x : moved) x *= std::exp(stretch);
                    Episode other = episode;
                    other.points = moved.data(), other.C *= std::exp(cost);
                    return differentiate(other, scratch, unused.data()).value;
                };
                EXPECT(near(by_stretch, (loss(kStep, 0) - loss(-kStep, 0)) / (2 * kStep), 0.01));
                EXPECT(
                    near(found.by_log_C, (loss(0, kStep) - loss(0, -kStep)) / (2 * kStep), 0.01));
            }
}
