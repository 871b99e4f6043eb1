// Generated images, for a demo on a machine with no data set.

#include <possibility/nn/random.hpp>

#include "datasets.hpp"

namespace experiments {

Images draw_strokes(Index count, std::uint64_t seed) {
  constexpr Index side = 28, margin = 4, classes = 10;
  constexpr int strokes = 3, brightest_noise = 48, white = 255;
  constexpr int steps = 40;  // Enough to leave no gap along the image's diagonal.
  Images images{{side, side, 1},
                possibility::RowMatrix<std::uint8_t>(count, side * side),
                Eigen::VectorXi(count)};
  possibility::nn::Random random(seed);
  std::normal_distribution<double> jitter(0, 1.5);
  for (Index i = 0; i < count; ++i) {
    for (std::uint8_t& pixel : images.pixels.row(i)) pixel = random() % brightest_noise;
    images.labels[i] = static_cast<int>(i % classes);
    possibility::nn::Random of_class(images.labels[i]);
    for (int stroke = 0; stroke < strokes; ++stroke) {
      std::array<double, 4> ends{};  // The row at each end, and then the column.
      for (double& end : ends) {
        const auto planned = static_cast<double>(margin + of_class() % (side - 2 * margin));
        end = std::clamp(planned + jitter(random), 0.0, side - 1.0);
      }
      for (int step = 0; step <= steps; ++step) {
        const double t = static_cast<double>(step) / steps;
        images.pixels(i, side * std::lround(std::lerp(ends[0], ends[1], t)) +
                             std::lround(std::lerp(ends[2], ends[3], t))) = white;
      }
    }
  }
  return images;
}

}  // namespace experiments
