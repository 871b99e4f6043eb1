// A step of the filter, against the same step in Joseph's form written directly in Eigen, which
// checks nothing and gives no likelihood. Each run carries its state through a series of readings.

#include <possibility/filter/nonlinear.hpp>

#include "support.hpp"

#include <Eigen/LU>

#include <numbers>

namespace {

using namespace bench;
using Eigen::Dynamic;

constexpr Index series_length = 64;

/// Dense matrices, with correlated noise in the motion and in the sensor.
template <int Size, int Rows>
struct Model {
  ps::Matrix<double, Size> f, q;
  ps::Matrix<double, Rows, Size> h;
  ps::Matrix<double, Rows> r;
  ps::Matrix<double, Rows, Dynamic> readings;

  Model(Index size, Index rows) {
    const auto dense = [](Index count, Index cols) {
      return normal<Eigen::MatrixXd>(count, cols, 1 / std::sqrt(static_cast<double>(cols)));
    };
    const auto covariance = [&](Index count) -> Eigen::MatrixXd {
      return ps::detail::gram(dense(count, count)) + Eigen::MatrixXd::Identity(count, count);
    };
    f = 0.7 * Eigen::MatrixXd::Identity(size, size) + 0.2 * dense(size, size);
    q = 0.1 * covariance(size);
    h = dense(rows, size);
    r = covariance(rows);
    readings = normal<Eigen::MatrixXd>(rows, series_length);
  }
};

template <int Size>
struct Moments {
  ps::Vector<double, Size> x;
  ps::Matrix<double, Size> p;

  template <int Rows>
  [[nodiscard]] ps::Matrix<double, Size, Rows> gain(const ps::Matrix<double, Rows, Size>& h,
                                                    const ps::Matrix<double, Rows>& r) const {
    const ps::Matrix<double, Size, Rows> cross = p * h.transpose();
    const ps::Matrix<double, Rows> s = h * cross + r;
    return cross * s.inverse();
  }

  template <int Rows>
  void shrink(const ps::Matrix<double, Size, Rows>& k, const ps::Matrix<double, Rows, Size>& h,
              const ps::Matrix<double, Rows>& r) {
    const ps::Matrix<double, Size> keep =
        ps::Matrix<double, Size>::Identity(x.size(), x.size()) - k * h;
    p = keep * p * keep.transpose() + k * r * k.transpose();
  }
};

template <int Size, int Rows>
void add_steps(Index size, Index rows) {
  const std::string name = "step/" + shape(size, rows);
  const Model<Size, Rows> model(size, rows);
  const Moments<Size> start{Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Identity(size, size)};
  add(name + "/possibility", 1, 1, [=] {
    return [model, t = Index{0}, motion = ps::Linear(model.f).with_noise(model.q),
            sensor = ps::LinearGaussian(model.h, model.r),
            state =
                ps::MultivariateNormal<double, Size>::from_covariance(start.x, start.p)]() mutable {
      const ps::Vector<double, Rows> y = model.readings.col(t++ % series_length);
      auto posterior = ps::update(ps::image(state, motion), sensor, y);
      benchmark::DoNotOptimize(posterior.log_normaliser);
      state = std::move(posterior.function);
      benchmark::DoNotOptimize(state);
    };
  });
  add(name + "/joseph", 1, 1, [=] {
    return [model, t = Index{0}, state = start]() mutable {
      const ps::Vector<double, Rows> y = model.readings.col(t++ % series_length);
      state.x = model.f * state.x;
      state.p = model.f * state.p * model.f.transpose() + model.q;
      const ps::Matrix<double, Size, Rows> k = state.gain(model.h, model.r);
      state.x += k * (y - model.h * state.x);
      state.shrink(k, model.h, model.r);
      benchmark::DoNotOptimize(state);
    };
  });
}

/// One update of (x, y, and their velocities) by a range and a bearing. The iterated extended
/// filter has its Jacobian written by hand, and is told how many linearisations ours needed.
void add_range_and_bearing() {
  const auto range_and_bearing = [](const auto& x) {
    return ps::Vector<std::decay_t<decltype(x[0])>, 2>(sqrt(x[0] * x[0] + x[1] * x[1]),
                                                       atan2(x[1], x[0]));
  };
  const Eigen::Matrix2d r{{0.25, 0}, {0, 1e-4}};
  const Eigen::Vector2d reading(104, 0.70);
  const Moments<4> prior{{80, 60, 1, -1},
                         Eigen::Matrix4d{{25, 5, 4, 0}, {5, 25, 0, 4}, {4, 0, 2, 0}, {0, 4, 0, 2}}};
  const auto state = ps::MultivariateNormal<double, 4>::from_covariance(prior.x, prior.p);
  const auto sensor = ps::NonlinearGaussian(range_and_bearing, r).with_angle(1);
  const int iterations = ps::update(state, sensor, reading).iterations;

  add("range_and_bearing/possibility", 1, 1, [=] {
    return [=, y = reading]() mutable {
      benchmark::DoNotOptimize(y);
      auto posterior = ps::update(state, sensor, y);
      benchmark::DoNotOptimize(posterior);
    };
  });
  add("range_and_bearing/iterated_ekf", 1, 1, [=] {
    return [=, y = reading]() mutable {
      benchmark::DoNotOptimize(y);
      Eigen::Vector4d x = prior.x;
      Eigen::Matrix<double, 2, 4> h = Eigen::Matrix<double, 2, 4>::Zero();
      Eigen::Matrix<double, 4, 2> k = h.transpose();
      for (int i = 0; i < iterations; ++i) {
        const double square = x.head<2>().squaredNorm(), range = std::sqrt(square);
        h.leftCols<2>() << x[0] / range, x[1] / range, -x[1] / square, x[0] / square;
        const Eigen::Vector2d residual(
            y[0] - range, std::remainder(y[1] - std::atan2(x[1], x[0]), 2 * std::numbers::pi));
        k = prior.gain(h, r);
        x = prior.x + k * (residual + h * (x - prior.x));
      }
      Moments<4> posterior{x, prior.p};
      posterior.shrink(k, h, r);
      benchmark::DoNotOptimize(posterior);
    };
  });
}

const bool registered = [] {
  add_steps<4, 1>(4, 1);
  add_steps<4, 2>(4, 2);
  add_steps<Dynamic, Dynamic>(40, 1);
  add_steps<Dynamic, Dynamic>(40, 20);
  add_range_and_bearing();
  return true;
}();

}  // namespace
