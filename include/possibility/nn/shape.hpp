#pragma once

#include <possibility/detail/check.hpp>

namespace possibility::nn {

/// One sample's shape. A sample is one row, with channels innermost: (y W + x) C + c.
struct Shape {
  Index height = 1;
  Index width = 1;
  Index channels = 1;

  Shape() = default;
  Shape(Index features) : channels(features) {}
  Shape(Index h, Index w, Index c) : height(h), width(w), channels(c) {}

  [[nodiscard]] Index pixels() const { return height * width; }
  [[nodiscard]] Index size() const { return pixels() * channels; }
  [[nodiscard]] std::string text() const {
    return detail::concatenate(height, " x ", width, " x ", channels);
  }
  bool operator==(const Shape&) const = default;
};

}  // namespace possibility::nn
