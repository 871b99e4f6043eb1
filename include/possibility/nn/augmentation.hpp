#pragma once

#include <possibility/nn/random.hpp>
#include <possibility/nn/shape.hpp>

#include <numbers>

namespace possibility::nn {

/// Random changes to an image, in this order. Pixels that come from outside it are 0.
struct Augmentation {
  bool flip = false;            ///< mirror half of the images left to right
  Index crop_padding = 0;       ///< pad by this and crop back: a shift of up to so many pixels
  double rotation_degrees = 0;  ///< rotate by up to this either way, to the nearest pixel

  [[nodiscard]] bool any() const { return flip || crop_padding != 0 || rotation_degrees != 0; }
};

/// Writes a changed copy of `image` to `out`, which is other memory.
template <class T>
void augment(const Augmentation& options, Shape shape, const T* image, T* out, Random& random) {
  detail::check_at_least("augment", "crop_padding", options.crop_padding, 0);
  detail::check_nonnegative("augment", "rotation_degrees", options.rotation_degrees);
  std::uniform_int_distribution<Index> shift(-options.crop_padding, options.crop_padding);
  const bool mirror = options.flip && random() % 2 == 1;
  const Index down = shift(random), across = shift(random);
  const double angle = std::uniform_real_distribution<double>(-1, 1)(random) *
                       options.rotation_degrees * std::numbers::pi / 180;
  const double cos = std::cos(angle), sin = std::sin(angle);
  const double middle_y = static_cast<double>(shape.height - 1) / 2,
               middle_x = static_cast<double>(shape.width - 1) / 2;
  const auto inside = [&](Index y, Index x) {
    return y >= 0 && y < shape.height && x >= 0 && x < shape.width;
  };

  for (Index y = 0; y < shape.height; ++y) {
    for (Index x = 0; x < shape.width; ++x, out += shape.channels) {
      const double dy = static_cast<double>(y) - middle_y, dx = static_cast<double>(x) - middle_x;
      const auto row = static_cast<Index>(std::floor(middle_y + cos * dy + sin * dx + 0.5));
      const auto col = static_cast<Index>(std::floor(middle_x + cos * dx - sin * dy + 0.5));
      const bool seen = inside(row, col) && inside(row + down, col + across);
      const Index source =
          (row + down) * shape.width + (mirror ? shape.width - 1 - col - across : col + across);
      for (Index c = 0; c < shape.channels; ++c)
        out[c] = seen ? image[source * shape.channels + c] : T(0);
    }
  }
}

}  // namespace possibility::nn
