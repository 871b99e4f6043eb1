#pragma once

#include <possibility/detail/overlap.hpp>
#include <possibility/simd/pack.hpp>

#include <cstdint>

namespace possibility {
namespace detail {

/// Hard labels of any integer type, or soft ones, behind one type.
template <KernelScalar T>
class LabelView {
 public:
  using IsView = void;

  LabelView(MatrixView<const T> soft) : soft_(soft), size_(soft.rows()) {}

  template <Exposes<const T> Matrix>
  LabelView(const Matrix& soft) : LabelView(MatrixView<const T>(soft)) {}

  template <class Integers, std::integral Integer = std::remove_cvref_t<
                                decltype(*std::declval<const Integers&>().data())>>
  LabelView(const Integers& hard)
      : read_(read<Integer>), at_(at<Integer>), width_(sizeof(Integer)) {
    const VectorView<const Integer> view(hard);
    hard_ = view.data();
    size_ = view.size();
    stride_ = view.innerStride();
  }

  [[nodiscard]] Footprint footprint() const {
    if (is_soft()) return {"the labels", soft_};
    const auto* bytes = static_cast<const char*>(hard_);
    return {"the labels", MatrixView<const char>(bytes, size_, width_, stride_ * width_)};
  }

  [[nodiscard]] bool is_soft() const { return read_ == nullptr; }
  [[nodiscard]] MatrixView<const T> soft() const { return soft_; }
  [[nodiscard]] Index size() const { return size_; }
  std::int64_t operator[](Index row) const { return at_(*this, row); }

  /// Writes `count` hard labels from row `first` as numbers, with 0 for any that is not one of
  /// the classes. Returns whether all were.
  bool read(Index first, Index count, Index classes, T* out) const {
    return read_(*this, first, count, classes, out);
  }

 private:
  template <class Integer>
  static std::int64_t at(const LabelView& self, Index row) {
    return static_cast<std::int64_t>(static_cast<const Integer*>(self.hard_)[row * self.stride_]);
  }

  template <class Integer>
  static bool read(const LabelView& self, Index first, Index count, Index classes, T* out) {
    using Unsigned = std::make_unsigned_t<decltype(+Integer{})>;
    const Integer* labels = static_cast<const Integer*>(self.hard_) + first * self.stride_;
    const auto limit = static_cast<Unsigned>(classes);
    Unsigned any_invalid = 0;
    const auto convert = [&](Index i, Index stride) {
      const auto label = static_cast<Unsigned>(+labels[i * stride]);
      const Unsigned invalid = label < limit ? 0 : ~Unsigned{0};
      any_invalid |= invalid;
      out[i] = static_cast<T>(static_cast<std::int32_t>(label & ~invalid));
    };
    // Runs of a fixed length, which compilers vectorise at -O2.
    constexpr Index run = 16;
    Index i = 0;
    for (; self.stride_ == 1 && i + run <= count; i += run) {
      for (Index j = 0; j < run; ++j) convert(i + j, 1);
    }
    for (; i < count; ++i) convert(i, self.stride_);
    return any_invalid == 0;
  }

  MatrixView<const T> soft_;
  const void* hard_ = nullptr;
  Index size_ = 0;
  Index stride_ = 1;
  bool (*read_)(const LabelView&, Index, Index, Index, T*) = nullptr;
  std::int64_t (*at_)(const LabelView&, Index) = nullptr;
  Index width_ = 0;  ///< the bytes of a hard label
};

}  // namespace detail

/// Borrowed labels: a vector of any integer type, or a matrix whose rows are probabilities.
template <KernelScalar T>
using Labels = Borrowed<detail::LabelView<T>, Lifetime::stored>;

/// The same as the argument of a loss, where they may be a temporary.
template <class T>
using LabelsArgument = std::type_identity_t<Argument<detail::LabelView<T>>>;

}  // namespace possibility
