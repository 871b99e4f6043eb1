#pragma once

// Two optimisers that only compare values, and so are not misled by kinks, cusps or cliffs.

#include <possibility/search/evaluator.hpp>

#include <numeric>

namespace possibility::detail {

/// Golden sections along `step`, from a point that is no lower than those a step to each side.
/// Brent's method would stop at half of the digits, and a kink needs them all.
template <std::floating_point T>
void golden_section(Evaluator<T>& f, Peak<T>& peak, const Vector<T>& step) {
  constexpr T share = T(0.3819660112501051);
  // Enough to go from a step to its rounding error, and as far again beside 0.
  constexpr int patience = 4 * std::numeric_limits<T>::digits;
  Peak<T> wide = f.at(peak.x + step), narrow = f.at(peak.x - step);
  if (std::max(wide.value, narrow.value) > peak.value) {
    keep_higher(peak, wide);
    keep_higher(peak, narrow);
    return;
  }
  for (int idle = 0; idle < patience && !f.finished(peak); ++idle) {
    if (std::min(wide.value, narrow.value) >= peak.value - f.noise(peak)) return;
    if ((wide.x - peak.x).cwiseAbs().sum() < (narrow.x - peak.x).cwiseAbs().sum()) {
      std::swap(wide, narrow);
    }
    Peak<T> trial = f.at(peak.x + share * (wide.x - peak.x));
    if (trial.x == peak.x) return;
    if (trial.value > peak.value) {
      if (trial.value > peak.value + f.noise(peak)) idle = 0;
      narrow = {peak.x, peak.value};
      keep_higher(peak, trial);
    } else {
      wide = std::move(trial);
    }
  }
}

/// An evolution strategy that learns the shape of the hill: CMA-ES in its factored form, which
/// multiplies the root of the covariance and needs no decomposition.
template <std::floating_point T>
class Evolution {
 public:
  /// Draws `mean` + `root` z, for standard normal z, with `boost` times the usual population.
  Evolution(Evaluator<T>& f, Vector<T> mean, Matrix<T> root, Index boost)
      : f_(f), mean_(std::move(mean)), root_(std::move(root)), n_(static_cast<T>(root_.cols())) {
    population_ = boost * (4 + static_cast<Index>(3 * std::log(n_)));
    weights_ = Vector<T>::NullaryExpr(population_ / 2, [this](Index i) {
      return std::log(static_cast<T>(population_ + 1) / static_cast<T>(2 * (i + 1)));
    });
    weights_ /= weights_.sum();
    effective_ = 1 / weights_.squaredNorm();
    path_ = Vector<T>::Zero(root_.cols());
  }

  /// The best point drawn, once a generation's better half agree or the best has stopped rising.
  Peak<T> run() {
    const Index patience = 40 + 20 * root_.cols();
    // Shrinking for ever would end with draws that are all the start, and seem to confirm it.
    int shrinks_left = std::numeric_limits<T>::digits / 4;
    Peak<T> best{mean_, -f_.inf};
    for (Index idle = 0; idle < patience && best.value < f_.inf && !f_.exhausted(); ++idle) {
      const std::vector<Draw> draws = generation();
      const Peak<T>&first = draws.front().point, &middle = draws[draws.size() / 2].point;
      if (!std::isfinite(first.value)) {
        keep_higher(best, first);
        mean_ = best.x;
        root_ /= 4;
        if (shrinks_left-- == 0) break;
        continue;
      }
      if (first.value > best.value + f_.noise(first)) idle = 0;
      keep_higher(best, first);
      if (first.value - middle.value <= f_.tolerance(first) / 16) break;
      adapt(draws);
    }
    return best;
  }

 private:
  struct Draw {
    Vector<T> z;
    Peak<T> point;
  };

  /// In falling order of value. A draw is mirrored into the box, and an impossible one is retried.
  std::vector<Draw> generation() {
    constexpr int attempts = 4;
    std::vector<Draw> draws(static_cast<std::size_t>(population_));
    for (Draw& draw : draws) {
      for (int i = 0; i < attempts && (i == 0 || draw.point.value == -f_.inf); ++i) {
        draw.z = f_.normal(root_.cols());
        const Vector<T> x = mean_ + root_.lazyProduct(draw.z);
        draw.point = f_.at(2 * x.cwiseMax(f_.box().lower).cwiseMin(f_.box().upper) - x);
      }
    }
    std::stable_sort(draws.begin(), draws.end(),
                     [](const Draw& a, const Draw& b) { return a.point.value > b.point.value; });
    return draws;
  }

  void adapt(const std::vector<Draw>& draws) {
    // The customary learning rates: of the path, of its outer product, and of the draws'.
    const T path_rate = (effective_ + 2) / (n_ + effective_ + 5);
    const T rank_one = 2 / ((n_ + T(1.3)) * (n_ + T(1.3)) + effective_);
    const T rank_many = std::min(
        1 - rank_one, 2 * (effective_ - 2 + 1 / effective_) / ((n_ + 2) * (n_ + 2) + effective_));
    Matrix<T> next = root_ * (1 - (rank_one + rank_many) / 2);
    path_ *= 1 - path_rate;
    for (Index i = 0; i < weights_.size(); ++i) {
      const Vector<T>& z = draws[static_cast<std::size_t>(i)].z;
      const Vector<T> move = weights_[i] * root_.lazyProduct(z);
      mean_ += move;
      path_ += std::sqrt(effective_ * path_rate * (2 - path_rate)) * weights_[i] * z;
      next += rank_many / 2 * move.lazyProduct(z.transpose());
    }
    next += rank_one / 2 * root_.lazyProduct(path_).eval().lazyProduct(path_.transpose());
    root_ = next * std::exp(std::min(T(1), path_rate / 2 * (path_.squaredNorm() / n_ - 1)));
  }

  Evaluator<T>& f_;
  Vector<T> mean_;
  Matrix<T> root_;
  T n_;
  Index population_;
  Vector<T> weights_;
  T effective_;  ///< the number of equal weights that would average as well
  Vector<T> path_;
};

}  // namespace possibility::detail
