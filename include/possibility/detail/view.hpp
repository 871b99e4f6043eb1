#pragma once

#include <possibility/detail/eigen.hpp>

#include <concepts>
#include <span>
#include <type_traits>

namespace possibility {
namespace detail {

/// Owns or maps memory that can be seen as `T`.
template <class Source, class T>
concept Exposes = requires(Source& source) {
  { source.data() } -> std::convertible_to<T*>;
};

/// A temporary that owns its memory, which a stored view of it would outlive.
template <class Source>
concept TemporaryOwner = !std::is_lvalue_reference_v<Source> &&
                         (std::derived_from<std::remove_cv_t<Source>,
                                            Eigen::PlainObjectBase<std::remove_cv_t<Source>>> ||
                          (requires { typename Source::const_reverse_iterator; } &&
                           !std::ranges::enable_borrowed_range<std::remove_cv_t<Source>>));

}  // namespace detail

/// A borrowed matrix with any strides. Unlike `Eigen::Ref`, it never copies: it binds to a
/// matrix, map, block or transpose, and not to an expression that would have to be evaluated.
template <class T>
class MatrixView {
 public:
  using Scalar = std::remove_const_t<T>;

  MatrixView() = default;
  MatrixView(T* data, Index rows, Index cols, Index row_stride, Index col_stride = 1)
      : data_(data),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride),
        given_(true) {}
  template <detail::Exposes<T> Source>
  requires(!std::same_as<std::remove_cvref_t<Source>, MatrixView>)
      MatrixView(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : MatrixView(source.data(), source.rows(), source.cols(), source.rowStride(),
                   source.colStride()) {
    // Numbers to read are only ever arguments, which a temporary outlives.
    static_assert(
        !detail::TemporaryOwner<Source> || (std::is_const_v<T> && !std::same_as<Scalar, bool>),
        "this borrows its matrix: pass a variable, not a temporary");
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  // Spelled as in Eigen, so that one constructor serves both.
  [[nodiscard]] Index rowStride() const { return row_stride_; }
  [[nodiscard]] Index colStride() const { return col_stride_; }

  /// False if default-constructed. An empty matrix is given, and its shape is checked.
  [[nodiscard]] bool given() const { return given_; }

  T& operator()(Index row, Index col) const { return data_[row * row_stride_ + col * col_stride_]; }

  [[nodiscard]] MatrixView block(Index row, Index col, Index rows, Index cols) const {
    return {data_ + row * row_stride_ + col * col_stride_, rows, cols, row_stride_, col_stride_};
  }
  [[nodiscard]] MatrixView middle_rows(Index first, Index count) const {
    return block(first, 0, count, cols_);
  }
  [[nodiscard]] MatrixView transposed() const {
    return {data_, cols_, rows_, col_stride_, row_stride_};
  }

 private:
  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index row_stride_ = 0;
  Index col_stride_ = 0;
  bool given_ = false;
};

/// A borrowed vector: an Eigen vector, row, column or map, a `std::vector`, array or span.
/// Default-constructed, it stands for "not given".
template <class T>
class VectorView {
 public:
  VectorView() = default;
  template <detail::Exposes<T> Source>
  requires(!std::same_as<std::remove_cvref_t<Source>, VectorView>)
      VectorView(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : data_(source.data()), size_(static_cast<Index>(source.size())), given_(true) {
    static_assert(!detail::TemporaryOwner<Source>,
                  "this borrows its vector: pass a variable, not a temporary");
    if constexpr (requires { source.innerStride(); }) stride_ = source.innerStride();
    if constexpr (requires { source.cols(); }) {
      static_assert(std::remove_cvref_t<Source>::IsVectorAtCompileTime,
                    "expected a vector, such as matrix.col(0)");
    }
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index innerStride() const { return stride_; }
  [[nodiscard]] bool given() const { return given_; }

  T& operator[](Index i) const { return data_[i * stride_]; }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
  Index stride_ = 1;
  bool given_ = false;
};

}  // namespace possibility
