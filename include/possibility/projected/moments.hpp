#pragma once

// One streaming pass over the training rows' features: all that projected evidence needs of them.

#include <possibility/metrics/calibration.hpp>
#include <possibility/projected/feature_space.hpp>
#include <possibility/simd/product.hpp>

namespace possibility {

/// Each class's count and mean, and the scatter around those means. Memory is the square of the
/// number of features, whatever the number of rows. A regression has one class.
class FeatureMoments {
 public:
  explicit FeatureMoments(Index features, Index classes = 1,
                          FeatureSpace space = FeatureSpace::plain)
      : features_(features), space_(space) {
    detail::check_at_least(name, "the number of features", features, 1);
    detail::check_at_least(name, "the number of classes", classes, 1);
    if (features > max_features)
      detail::bad_shape(name, "there are ", features, " features; expected at most ", max_features);
    const Index size = detail::embedded_size(features, space);
    origin_.setZero(size);
    counts_.setZero(classes);
    sums_.setZero(classes, size);
    products_.setZero(size, size);
  }

  static constexpr Index max_features = 16384;

  /// Adds a batch, which is any Eigen matrix with a sample in each row. A batch that is refused
  /// leaves the moments as they were.
  template <class Features, class Labels>
  void add(const Eigen::DenseBase<Features>& features, const Eigen::DenseBase<Labels>& labels) {
    const auto& h = detail::in_memory(features);
    detail::check_shape(name, "features", h, h.rows(), features_);
    detail::check_labels(name, labels, h.rows(), counts_.size());
    if (!h.allFinite()) detail::check_each_finite(name, "features", h);
    const Index size = origin_.size();
    RowMatrix<double> points;
    for (Index first = 0; first < h.rows(); first += points.rows()) {
      points.resize(std::min(slice_rows, h.rows() - first), size);
      for (Index i = 0; i < points.rows(); ++i)
        detail::embed(name, h, first + i, space_, {&points(i, 0), size});
      if (rows() == 0) origin_ = points.row(0);
      points.rowwise() -= origin_;
      for (Index i = 0; i < points.rows(); ++i) {
        const auto label = static_cast<Index>(labels[first + i]);
        counts_[label] += 1;
        sums_.row(label) += points.row(i);
      }
      add_lower_product(points, points, products_);
    }
  }

  template <class Features>
  void add(const Eigen::DenseBase<Features>& features) {
    detail::check_size(name, "a batch with no labels: the list of classes", counts_.size(), 1);
    add(features, Eigen::VectorXi::Zero(features.rows()));
  }

  [[nodiscard]] FeatureSpace space() const { return space_; }
  [[nodiscard]] double rows() const { return counts_.sum(); }

  /// A row for each class that has been seen, in their order.
  [[nodiscard]] RowMatrix<double> means() const {
    RowMatrix<double> seen((counts_.array() > 0).count(), origin_.size());
    for (Index k = 0, row = 0; k < counts_.size(); ++k) {
      if (counts_[k] > 0) seen.row(row++) = origin_ + sums_.row(k) / counts_[k];
    }
    return seen;
  }

  /// Of the rows around their own class's mean.
  [[nodiscard]] Eigen::MatrixXd covariance() const {
    detail::check_at_least(name, "the number of rows", static_cast<Index>(rows()), 1);
    RowMatrix<double> scatter = products_;
    const RowMatrix<double> shifts = sums_.array().colwise() / -counts_.array().max(1);
    add_lower_product(shifts, sums_, scatter);
    if (!scatter.allFinite())
      detail::bad_value(name, "the features' squares overflow; expected smaller values");
    scatter /= rows();
    return scatter.selfadjointView<Eigen::Lower>();
  }

 private:
  static constexpr const char* name = "FeatureMoments";
  static constexpr Index slice_rows = 256;  ///< bounds the memory for a batch's copy in double

  /// Adds a^T b to the lower triangle of `sum`, and to some entries above it.
  static void add_lower_product(MatrixView<const double> a, MatrixView<const double> b,
                                MatrixView<double> sum) {
    constexpr Index band = 96;  // Rows of `sum` in one product, which stops at their diagonal.
    const Index threads = simd::available_threads();
    for (Index first = 0; first < sum.rows(); first += band) {
      const Index count = std::min(band, sum.rows() - first), end = first + count;
      simd::product<double>(a.transposed().middle_rows(first, count), b.block(0, 0, b.rows(), end),
                            sum.block(first, 0, count, end), {.accumulate = true}, threads);
    }
  }

  Index features_;
  FeatureSpace space_;
  Eigen::RowVectorXd origin_;  ///< the first row; sums from there lose no digits to an offset
  Eigen::VectorXd counts_;
  RowMatrix<double> sums_;
  RowMatrix<double> products_;
};

}  // namespace possibility
