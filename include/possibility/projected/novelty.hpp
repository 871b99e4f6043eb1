#pragma once

#include <possibility/core/reused.hpp>
#include <possibility/multivariate_normal.hpp>
#include <possibility/projected/feature_space.hpp>
#include <possibility/simd/product.hpp>

#include <vector>

namespace possibility {

class FeatureMoments;

/// How far features lie from those of the training rows. Each class k has a normal possibility
/// function f_k, with a shared precision, and a row may be of any class, so
///
///     novelty(h) = -2 log max_k f_k(h),
///
/// the least squared Mahalanobis distance. Its const members may be called from several threads.
class Novelty {
 public:
  /// All that it stores. The point x of `space` is whitened as z = (x - centre) / unit * whitening.
  struct Parts {
    FeatureSpace space;
    Eigen::RowVectorXd centre;
    double unit;
    RowMatrix<float> whitening;  ///< upper triangular
    RowMatrix<float> means;      ///< whitened; a row for each class that had training rows
  };

  /// Buffers for one thread.
  struct Workspace {
    Reused<Eigen::VectorXd> point;
    Reused<RowMatrix<float>> centred, whitened, affinity;
  };

  /// `ridge` times the mean variance is added to every variance, so that dead and collinear
  /// features count heavily when they stray, but not infinitely. Defined in whitening.hpp.
  inline Novelty(const FeatureMoments& moments, double ridge);

  explicit Novelty(Parts parts) : parts_(std::move(parts)) {
    const Index size = parts_.centre.size();
    detail::check_at_least(name, "the number of features", features(), 1);
    detail::check_at_least(name, "the number of classes", parts_.means.rows(), 1);
    detail::check_shape(name, "whitening", parts_.whitening, size, size);
    detail::check_shape(name, "means", parts_.means, parts_.means.rows(), size);
    detail::check_positive(name, "unit", parts_.unit);
    for (Index k = 0; k < parts_.means.rows(); ++k)
      half_squares_.push_back(parts_.means.row(k).squaredNorm() / -2);
    for (Index first = 0; first < size; first += panel) {
      const Index cols = std::min(panel, size - first);
      panels_.emplace_back(parts_.whitening.block(0, first, first + cols, cols));
    }
  }

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] Index features() const {
    return parts_.centre.size() - detail::embedded_size(0, parts_.space);
  }

  /// f_k, on the points of the feature space. Classes without training rows are not counted.
  template <Real T = double>
  [[nodiscard]] MultivariateNormal<T> possibility_function(Index k) const {
    detail::check_index(name, "the class", k, parts_.means.rows());
    const Index size = parts_.centre.size();
    Matrix<T> root = Matrix<T>::Identity(size, size) * T(parts_.unit);
    const Matrix<T> whitening = parts_.whitening.transpose().cast<T>();
    for (Index j = 0; j < size; ++j) {
      whitening.bottomRightCorner(size - j, size - j)
          .template triangularView<Eigen::Lower>()
          .solveInPlace(root.col(j).tail(size - j));
    }
    const Vector<T> offset = root.lazyProduct(parts_.means.row(k).transpose().cast<T>());
    return MultivariateNormal<T>::from_covariance_root(parts_.centre.transpose().cast<T>() + offset,
                                                       root);
  }

  /// For any Eigen matrix with a sample in each row. A feature that is not finite is refused.
  template <class Features>
  [[nodiscard]] Eigen::VectorXf operator()(const Eigen::DenseBase<Features>& features) const {
    Eigen::VectorXf novelty(features.rows());
    Workspace workspace;
    (*this)(features, novelty, workspace);
    return novelty;
  }

  /// The same, with no allocation once the workspace has seen a batch as large.
  template <class Features>
  void operator()(const Eigen::DenseBase<Features>& features, VectorView<float> novelty,
                  Workspace& workspace) const {
    const auto& h = detail::in_memory(features);
    detail::check_shape(name, "features", h, h.rows(), this->features());
    detail::check_size(name, "the output", novelty.size(), h.rows());
    const Index size = parts_.centre.size();
    Eigen::Map<Eigen::RowVectorXd> point(workspace.point.reshape(size).data(), size);
    for (Index first = 0; first < h.rows(); first += slice_rows) {
      auto& centred = workspace.centred.reshape(std::min(slice_rows, h.rows() - first), size);
      for (Index i = 0; i < centred.rows(); ++i) {
        detail::embed(name, h, first + i, parts_.space, point);
        point = ((point - parts_.centre) * (1 / parts_.unit))
                    .cwiseMax(-largest_offset)
                    .cwiseMin(largest_offset);
        centred.row(i) = point.cast<float>();
      }
      measure(workspace, novelty, first);
    }
  }

 private:
  static constexpr const char* name = "Novelty";
  static constexpr Index panel = simd::product_kernel::panel_width<float>;
  static constexpr Index slice_rows = 64;  ///< few enough for their buffers to stay in cache
  /// In multiples of `unit`. Offsets are clamped to it, so that no product overflows a float.
  static constexpr double largest_offset = 1e12;

  /// Writes the novelties of the rows in `workspace.centred`, from the index `first`.
  void measure(Workspace& workspace, VectorView<float> novelty, Index first) const {
    const MatrixView<const float> x = workspace.centred, means = parts_.means;
    const Index rows = x.rows(), threads = simd::available_threads();
    auto& z = workspace.whitened.reshape(rows, x.cols());
    for (Index p = 0; p < std::ssize(panels_); ++p) {
      const RowMatrix<float>& block = panels_[p];
      simd::product<float>(x.block(0, 0, rows, block.rows()), block,
                           z.middleCols(p * panel, block.cols()), {}, threads);
    }
    // z . m - |m|^2 / 2 picks the nearest mean; as a distance it would lose digits.
    auto& affinity = workspace.affinity.reshape(rows, means.rows());
    if (means.rows() > 1)
      simd::product<float>(z, means.transposed(), affinity, {.bias = half_squares_.data()},
                           threads);
    for (Index i = 0; i < rows; ++i) {
      Index nearest = 0;
      if (means.rows() > 1) affinity.row(i).maxCoeff(&nearest);
      novelty[first + i] = std::min(std::numeric_limits<float>::max(),
                                    (z.row(i) - parts_.means.row(nearest)).squaredNorm());
    }
  }

  Parts parts_;
  std::vector<float> half_squares_;       ///< -|m|^2 / 2 for each mean m
  std::vector<RowMatrix<float>> panels_;  ///< the whitening's columns, down to its diagonal
};

}  // namespace possibility
