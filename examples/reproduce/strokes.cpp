// Generated images, for a demo on a machine with no data set.

#include <possibility/nn/random.hpp>

#include "datasets.hpp"

namespace experiments {

Images draw_strokes(Index count, std::uint64_t seed) {
  Images images{
      {28, 28, 1}, possibility::RowMatrix<std::uint8_t>(count, 784), Eigen::VectorXi(count)};
  possibility::nn::Random random(seed);
  std::normal_distribution<double> jitter(0, 1.5);
  for (Index i = 0; i < count; ++i) {
    for (std::uint8_t& pixel : images.pixels.row(i)) pixel = random() % 48;
    images.labels[i] = static_cast<int>(i % 10);
    possibility::nn::Random plan(images.labels[i]);
    for (int stroke = 0; stroke < 3; ++stroke) {
      std::array<double, 4> ends{};
      for (double& end : ends)
        end = std::clamp(4 + static_cast<double>(plan() % 20) + jitter(random), 0.0, 27.0);
      for (int t = 0; t <= 40; ++t) {
        images.pixels(i, 28 * std::lround(std::lerp(ends[0], ends[1], t / 40.0)) +
                             std::lround(std::lerp(ends[2], ends[3], t / 40.0))) = 255;
      }
    }
  }
  return images;
}

}  // namespace experiments
