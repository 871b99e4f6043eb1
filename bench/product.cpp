// The trainer's matrix product beside Eigen's, on the trainer's shapes. An item is a flop.

#include <possibility/simd/product.hpp>

#include "support.hpp"

namespace bench {
namespace {

using Floats = ps::RowMatrix<float>;

template <class Multiply>
void add_product(const std::string& name, Index m, Index k, Index n, const Multiply& multiply) {
  add(name + '/' + shape(m, k) + 'x' + std::to_string(n), 1, 2 * m * k * n, [=] {
    return [multiply, a = normal<Floats>(m, k), b = normal<Floats>(k, n),
            c = Floats(m, n)]() mutable { multiply(a, b, c); };
  });
}

const bool registered = [] {
  for (const auto& [m, k, n] :
       {std::array{32, 64, 64}, {48, 64, 64}, {784, 25, 64}, {64, 784, 256}, {256, 512, 512}}) {
    add_product("product/ours", m, k, n, [](const Floats& a, const Floats& b, Floats& c) {
      ps::simd::product<float>(a, b, c);
    });
    add_product("product/eigen", m, k, n,
                [](const Floats& a, const Floats& b, Floats& c) { c.noalias() = a * b; });
  }
  return true;
}();

}  // namespace
}  // namespace bench
