#pragma once

// Winograd's minimal filtering F(M x M, R x R) (Lavin and Gray, arXiv:1509.09308): an M x M tile of
// outputs from N^2 = (M + R - 1)^2 multiplications, not M^2 R^2. In one dimension,
//
//     y = A' ((G g) * (B d))
//
// where, for the points 0, +-p and infinity, a row of A or G evaluates a polynomial at a point and
// a row of B holds the coefficients of the product of (x - q) over the other finite points q.

#include <possibility/nn/convolution/lowering.hpp>

namespace possibility::nn::layers {
namespace winograd {

/// The finite points, in the order 0, p, -p, ...; those that keep the rounding error low.
template <std::size_t N>
constexpr std::array<double, N - 1> points() {
  if constexpr (N == 4) return {0, 1, -1};
  if constexpr (N == 6) return {0, 0.625, -0.625, 1.5, -1.5};
  if constexpr (N == 8) return {0, 1, -1, 2, -2, 0.5, -0.5};
}

enum class Role { input, filter, output };

template <std::size_t N, std::size_t Cols, Role R>
constexpr auto make_matrix() {
  constexpr auto p = points<N>();
  std::array<std::array<double, Cols>, N> matrix{};
  for (std::size_t j = 0; j < N; ++j) {
    auto& row = matrix[j];
    row[R != Role::input && j == N - 1 ? Cols - 1 : 0] = 1;
    for (std::size_t l = 0; l < N - 1; ++l) {
      if (l == j) continue;
      if (R == Role::filter && j < N - 1) row[0] /= p[j] - p[l];
      for (std::size_t k = Cols; R == Role::input && k-- > 0;)
        row[k] = (k > 0 ? row[k - 1] : 0) - p[l] * row[k];
    }
    for (std::size_t k = 1; R != Role::input && j < N - 1 && k < Cols; ++k)
      row[k] = row[k - 1] * p[j];
  }
  return matrix;
}

/// One of the three N x Cols matrices. The rows of p and -p differ only in the signs of their odd
/// columns, so each such pair costs little more than one row.
template <KernelScalar T, std::size_t N, std::size_t Cols, Role R>
struct Transform {
  using P = simd::Pack<T>;
  static constexpr auto matrix = make_matrix<N, Cols, R>();

  /// Adds matrix[Row][Col] x to a sum. All but the last operation fold away when compiled.
  template <std::size_t Row, std::size_t Col>
  static void add(P& sum, bool& started, P x) {
    constexpr auto c = static_cast<T>(matrix[Row][Col]);
    if constexpr (c != 0) {
      const P term = c == 1 ? x : x * c;
      sum = !started ? term : c == 1 ? sum + x : c == -1 ? sum - x : simd::mul_add(x, P(c), sum);
      started = true;
    }
  }

  template <std::size_t Row, std::size_t First, std::size_t Step>
  static P dot(const simd::Packs<T, Cols>& x) {
    P sum(T(0));
    bool started = false;
    constexpr std::size_t count = (Cols - First + Step - 1) / Step;
    simd::unrolled<count>([&](auto n) {
      constexpr std::size_t col = First + (count - 1 - n) * Step;  // The last is usually 1.
      add<Row, col>(sum, started, x[col]);
    });
    return sum;
  }

  /// matrix x.
  static simd::Packs<T, N> expand(const simd::Packs<T, Cols>& x) {
    simd::Packs<T, N> y;
    y[0] = dot<0, 0, 1>(x);
    y[N - 1] = dot<N - 1, 0, 1>(x);
    simd::unrolled<N / 2 - 1>([&](auto pair) {
      const P even = dot<2 * pair + 1, 0, 2>(x), odd = dot<2 * pair + 1, 1, 2>(x);
      y[2 * pair + 1] = even + odd;
      y[2 * pair + 2] = even - odd;
    });
    return y;
  }

  /// matrix' y.
  static simd::Packs<T, Cols> contract(const simd::Packs<T, N>& y) {
    simd::Packs<T, Cols> x;
    simd::unrolled<Cols>([&](auto k) {
      constexpr std::size_t col = k;
      P sum(T(0));
      bool started = false;
      simd::unrolled<N / 2 - 1>([&](auto pair) {
        const P plus = y[2 * pair + 1], minus = y[2 * pair + 2];
        add<2 * pair + 1, col>(sum, started, col % 2 == 0 ? plus + minus : plus - minus);
      });
      add<0, col>(sum, started, y[0]);
      add<N - 1, col>(sum, started, y[N - 1]);
      x[col] = sum;
    });
    return x;
  }

  /// There are more planes than the processor can follow by itself.
  static void fetch_ahead(const T* place) {
    simd::prefetch(reinterpret_cast<std::uintptr_t>(place) + 2 * simd::cache_line);
  }

  /// Applies the matrix to both axes of the Cols x Cols square `get(y, x)`, and writes the planes
  /// from `out`, `stride` apart.
  template <class Get>
  static void expand_square(const Get& get, T* out, Index stride) {
    std::array<simd::Packs<T, Cols>, N> half;
    for (Index x = 0; x < Index{Cols}; ++x) {
      simd::Packs<T, Cols> column;
      simd::unrolled<Cols>([&](auto y) { column[y] = get(y, x); });
      auto expanded = expand(column);
      simd::unrolled<N>([&](auto y) { half[y][x] = expanded[y]; });
    }
    for (const auto& row : half) {
      auto expanded = expand(row);
      simd::unrolled<N>([&](auto x) {
        simd::store(out, expanded[x]);
        fetch_ahead(out);
        out += stride;
      });
    }
  }

  /// The adjoint: reads the planes and calls `put(y, x, value)`.
  template <class Put>
  static void contract_square(const T* in, Index stride, const Put& put) {
    std::array<simd::Packs<T, N>, Cols> half;
    for (std::size_t y = 0; y < N; ++y) {
      simd::Packs<T, N> row;
      simd::unrolled<N>([&](auto x) {
        row[x] = simd::load(in);
        fetch_ahead(in);
        in += stride;
      });
      auto contracted = contract(row);
      simd::unrolled<Cols>([&](auto x) { half[x][y] = contracted[x]; });
    }
    for (Index x = 0; x < Index{Cols}; ++x) {
      auto column = contract(half[x]);
      simd::unrolled<Cols>([&](auto y) { put(y, x, column[y]); });
    }
  }
};

}  // namespace winograd

/// For a stride of 1 and an R x R kernel.
template <KernelScalar T, std::size_t M, std::size_t R>
class Winograd final : public TransformLowering<T> {
 public:
  explicit Winograd(const Geometry& geometry) : g_(geometry) {}

  [[nodiscard]] LoweredSize size() const override {
    return {N * N, simd::divide_up(g_.output.height, M) * simd::divide_up(g_.output.width, M),
            g_.input.channels};
  }

  [[gnu::flatten]] void lower(const T* image, Planes<T> lowered) const override {
    expand_image<Input>(image, g_.input, g_.padding, lowered);
  }

  [[gnu::flatten]] void lower_adjoint(Planes<const T> lowered, T* image) const override {
    std::fill_n(image, g_.input.size(), T(0));
    contract_image<Input, true>(lowered, image, g_.input, g_.padding);
  }

  [[gnu::flatten]] void raise(Planes<const T> products, T* image) const override {
    contract_image<Output, false>(products, image, g_.output, 0);
  }

  [[gnu::flatten]] void raise_adjoint(const T* image, Planes<T> products) const override {
    expand_image<Output>(image, g_.output, 0, products);
  }

  [[gnu::flatten]] void filters(Planes<const T> taps, Planes<T> transformed,
                                Index cols) const override {
    for (Index c = 0; c < cols; c += simd::lanes<T>) {
      Filter::expand_square(
          [=](Index y, Index x) { return simd::load(taps.at(y * R + x, 0) + c, cols - c); },
          transformed.data + c, transformed.plane_stride);
    }
  }

  [[gnu::flatten]] void filters_adjoint(Planes<const T> transformed, Planes<T> taps,
                                        Index cols) const override {
    for (Index c = 0; c < cols; c += simd::lanes<T>) {
      Filter::contract_square(transformed.data + c, transformed.plane_stride,
                              [=](Index y, Index x, P value) {
                                simd::store(taps.at(y * R + x, 0) + c, value, cols - c);
                              });
    }
  }

 private:
  using P = simd::Pack<T>;
  static constexpr std::size_t N = M + R - 1;
  using Input = winograd::Transform<T, N, N, winograd::Role::input>;
  using Filter = winograd::Transform<T, N, R, winograd::Role::filter>;
  using Output = winograd::Transform<T, N, M, winograd::Role::output>;

  /// One pack of channels of one tile of an image.
  struct Window {
    Shape shape;
    Index top, edge, channel;

    [[nodiscard]] bool holds(Index y, Index x) const {
      return std::size_t(top + y) < std::size_t(shape.height) &&
             std::size_t(edge + x) < std::size_t(shape.width);
    }
    [[nodiscard]] Index at(Index y, Index x) const {
      return ((top + y) * shape.width + edge + x) * shape.channels + channel;
    }
    [[nodiscard]] Index left() const { return shape.channels - channel; }
  };

  template <class Visit>
  void for_each_window(Shape shape, Index padding, const Visit& visit) const {
    const Shape output = g_.output;
    for (Index y = 0, tile = 0; y < output.height; y += M) {
      for (Index x = 0; x < output.width; x += M, ++tile) {
        for (Index c = 0; c < shape.channels; c += simd::lanes<T>)
          visit(tile, Window{shape, y - padding, x - padding, c});
      }
    }
  }

  template <class Transform>
  void expand_image(const T* image, Shape shape, Index padding, Planes<T> planes) const {
    for_each_window(shape, padding, [=](Index tile, const Window window) {
      const auto get = [=](Index y, Index x) {
        return window.holds(y, x) ? simd::load(image + window.at(y, x), window.left()) : P(T(0));
      };
      Transform::expand_square(get, planes.at(0, tile) + window.channel, planes.plane_stride);
    });
  }

  template <class Transform, bool Overlapping>
  void contract_image(Planes<const T> planes, T* image, Shape shape, Index padding) const {
    for_each_window(shape, padding, [=](Index tile, const Window window) {
      Transform::contract_square(
          planes.at(0, tile) + window.channel, planes.plane_stride, [=](Index y, Index x, P value) {
            if (!window.holds(y, x)) return;
            T* pixel = image + window.at(y, x);
            simd::store(pixel, Overlapping ? value + simd::load(pixel, window.left()) : value,
                        window.left());
          });
    });
  }

  Geometry g_;
};

}  // namespace possibility::nn::layers
