#pragma once

#include <possibility/core/matrix.hpp>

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

template <class Source>
inline constexpr bool is_map = false;
template <class Plain, int Options, class Strides>
inline constexpr bool is_map<Eigen::Map<Plain, Options, Strides>> = true;
/// A `Ref` to constants may hold a copy; any other is a map.
template <class Plain, int Options, class Strides>
inline constexpr bool is_map<Eigen::Ref<Plain, Options, Strides>> = !std::is_const_v<Plain>;

/// A block, a transpose or the like of another Eigen expression.
template <class Source>
concept Nested = requires(const Source& source) {
  source.nestedExpression();
};

/// Whether the memory that an object of this type exposes may end when the object does. A block
/// counts as what it is cut from: `v.head(3)` and `make().head(3)` have the same type.
template <class Source>
constexpr bool may_own_memory() {
  if constexpr (Nested<Source>) {
    return may_own_memory<
        std::remove_cvref_t<decltype(std::declval<Source>().nestedExpression())>>();
  } else {
    return !is_map<Source> && !std::ranges::enable_borrowed_range<Source> && !requires {
      typename Source::IsView;
    };
  }
}

/// For the type that a forwarding reference deduces: a stored view might outlive its memory.
template <class Source>
concept MayDangle =
    !std::is_lvalue_reference_v<Source> && may_own_memory<std::remove_cv_t<Source>>();

/// Likewise, and it is not a block, which is far more often cut from a variable.
template <class Source>
concept TemporaryOwner = MayDangle<Source> && !Nested<Source>;

}  // namespace detail

/// A borrowed matrix with any strides. Unlike `Eigen::Ref`, it never copies: it binds to a
/// matrix, map, block or transpose, and not to an expression that would have to be evaluated.
template <class T>
class MatrixView {
 public:
  using Scalar = std::remove_const_t<T>;
  using IsView = void;

  MatrixView() = default;
  MatrixView(T* data, Index rows, Index cols, Index row_stride, Index col_stride = 1)
      : data_(data),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride),
        given_(true) {}
  template <detail::Exposes<T> Source>
  requires(!std::derived_from<std::remove_cvref_t<Source>, MatrixView>)
      MatrixView(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : MatrixView(source.data(), source.rows(), source.cols(), source.rowStride(),
                   source.colStride()) {
    static_assert(!detail::TemporaryOwner<Source>,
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
  using IsView = void;

  VectorView() = default;
  template <detail::Exposes<T> Source>
  requires(!std::derived_from<std::remove_cvref_t<Source>, VectorView>)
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

/// How long something borrows its memory for.
enum class Lifetime {
  call,    ///< it is written among a call's arguments, so a temporary outlives it
  stored,  ///< it is kept in a variable, so the compiler refuses whatever may be a temporary
};

/// A view in a set of options, or one that is an argument itself.
template <class View, Lifetime L>
struct Borrowed : View {
  Borrowed() = default;
  template <class Source>
  requires(!std::same_as<std::remove_cvref_t<Source>, Borrowed> &&
           std::constructible_from<View, Source&>)
      Borrowed(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : View(source) {
    static_assert(L == Lifetime::call || !detail::MayDangle<Source>,
                  "this is stored, and borrows its values: pass a variable, not a temporary. "
                  "Give a block a name first: auto block = matrix.col(0);");
  }
  template <class Data, class... Sizes>
  requires(sizeof...(Sizes) > 0 && std::constructible_from<View, Data*, Sizes...>)
      Borrowed(Data* data, Sizes... sizes)
      : View(data, sizes...) {}
};

template <class View>
using Argument = Borrowed<View, Lifetime::call>;

/// `Options<T>` as a variable, or as braces among a call's arguments.
template <class Given, template <class, Lifetime> class Options, class T>
concept OptionsOf = std::same_as<Given, Options<T, Lifetime::stored>> ||
    std::same_as<Given, Options<T, Lifetime::call>>;

}  // namespace possibility
