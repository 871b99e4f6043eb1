#include <possibility/nn/random.hpp>

#include "corruptions.hpp"

namespace experiments {

namespace {

/// The mean of one channel over a rectangle, clipped to the image.
double box_mean(const std::uint8_t* channel, possibility::nn::Shape shape, Index top, Index left,
                Index side) {
  double sum = 0, count = 0;
  for (Index y = std::max<Index>(top, 0); y < std::min(top + side, shape.height); ++y) {
    for (Index x = std::max<Index>(left, 0); x < std::min(left + side, shape.width); ++x, ++count) {
      sum += channel[(y * shape.width + x) * shape.channels];
    }
  }
  return sum / count;
}

}  // namespace

Images corrupt(const Images& clean, Corruption kind, int severity) {
  const possibility::nn::Shape shape = clean.shape;
  const Index side = severity + 1;
  possibility::nn::Random random(severity);
  std::normal_distribution<double> noise(0, 12.0 * severity);
  Images images = clean;
  for (Index n = 0; n < clean.size(); ++n) {
    const double mean = clean.pixels.row(n).cast<double>().mean();
    const auto changed = [&](Index y, Index x, const std::uint8_t* channel) -> double {
      const double value = channel[(y * shape.width + x) * shape.channels];
      switch (kind) {
        case Corruption::noise:
          return value + noise(random);
        case Corruption::impulses:
          return static_cast<int>(random() % 100) < 2 * severity
                     ? static_cast<double>(random() % 2 * 255)
                     : value;
        case Corruption::blur:
          return box_mean(channel, shape, y - side / 2, x - side / 2, side);
        case Corruption::contrast:
          return mean + (value - mean) * (1 - 0.17 * severity);
        case Corruption::brightness:
          return value + 20 * severity;
        default:
          return box_mean(channel, shape, y - y % side, x - x % side, side);
      }
    };
    for (Index y = 0, i = 0; y < shape.height; ++y) {
      for (Index x = 0; x < shape.width; ++x) {
        for (Index c = 0; c < shape.channels; ++c, ++i) {
          images.pixels(n, i) = static_cast<std::uint8_t>(
              std::lround(std::clamp(changed(y, x, &clean.pixels(n, c)), 0.0, 255.0)));
        }
      }
    }
  }
  return images;
}

}  // namespace experiments
