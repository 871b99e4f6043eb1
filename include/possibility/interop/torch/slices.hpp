#pragma once

// Shows CPU tensors to the kernels, which take matrices. A tensor is seen as a grid of
// (samples, channels, targets, positions); one of the three other axes gives a matrix its rows,
// and there is a matrix for each index of the remaining two.

#include <possibility/core/view.hpp>
#include <possibility/interop/torch/arguments.hpp>
#include <possibility/interop/torch/autograd.hpp>

#include <ATen/Parallel.h>
#include <ATen/ops/empty_like.h>
#include <c10/util/accumulate.h>

#include <array>
#include <optional>

namespace possibility::interop::detail {

/// One matrix of every grid.
struct Slice {
  static constexpr std::array<Index, 3> dimensions{0, 2, 3};
  std::size_t row_axis;
  std::array<Index, 3> start{};

  template <class T>
  [[nodiscard]] MatrixView<T> matrix(const at::Tensor& grid) const {
    T* data = nullptr;
    if constexpr (std::is_const_v<T>) {
      data = grid.const_data_ptr<std::remove_const_t<T>>();
    } else {
      data = grid.mutable_data_ptr<T>();
    }
    for (std::size_t axis = 0; axis < 3; ++axis)
      data += start[axis] * grid.stride(dimensions[axis]);
    const Index rows = dimensions[row_axis];
    return {data, grid.size(rows), grid.size(1), grid.stride(rows), grid.stride(1)};
  }

  /// Of a grid with one channel; "not given" if that is undefined.
  template <class T>
  [[nodiscard]] VectorView<T> vector(const at::Tensor& grid) const {
    if (!grid.defined()) return {};
    using Plain = Vector<std::remove_const_t<T>>;
    using Map = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>,
                           Eigen::Unaligned, Eigen::InnerStride<>>;
    const MatrixView<T> column = matrix<T>(grid);
    return Map(column.data(), column.rows(), Eigen::InnerStride<>(column.rowStride()));
  }
};

/// What a kernel reads and writes in one slice.
template <class T>
struct KernelViews {
  MatrixView<const T> input;
  std::optional<MatrixView<T>> gradient;
  VectorView<T> losses;
};

class Slices {
 public:
  /// `input` is (N, C, ...), where the dimensions after C start with `targets` unless that is 1.
  Slices(const at::Tensor& input, Index targets)
      : input_(input),
        sizes_{input.size(0), targets, c10::multiply_integers(input.sizes().slice(2)) / targets} {}

  /// For a tensor whose shape is the input's except in C, or is undefined. It copies only if the
  /// positions' dimensions do not merge, as in a cropped image.
  [[nodiscard]] at::Tensor grid(const at::Tensor& tensor) const {
    if (!tensor.defined()) return tensor;
    return tensor.resolve_neg().reshape({sizes_[0], tensor.size(1), sizes_[1], sizes_[2]});
  }

  /// Calls `kernel(slice, KernelViews<T>)` for every slice. The gradient gets the input's layout.
  template <class T, class Kernel>
  [[nodiscard]] Evaluation evaluate(bool with_gradient, const Kernel& kernel) const {
    std::vector<Index> shape = input_.sizes().vec();
    shape[1] = 1;
    const at::Tensor losses = input_.new_empty(shape), loss_grid = grid(losses);
    const at::Tensor input = grid(input_);
    const at::Tensor gradient = with_gradient ? at::empty_like(input) : at::Tensor();
    for_each([&](const Slice& slice) {
      KernelViews<T> views{slice.matrix<const T>(input), std::nullopt, slice.vector<T>(loss_grid)};
      if (with_gradient) views.gradient = slice.matrix<T>(gradient);
      kernel(slice, views);
    });
    return {losses, with_gradient ? gradient.view(input_.sizes()) : gradient};
  }

 private:
  /// The innermost axis that fills a vector register, or else the longest.
  [[nodiscard]] std::size_t row_axis() const {
    constexpr Index enough = 16;
    if (sizes_[2] >= enough) return 2;
    if (sizes_[1] >= enough) return 1;
    return static_cast<std::size_t>(std::max_element(sizes_.begin(), sizes_.end()) -
                                    sizes_.begin());
  }

  void for_each(FunctionRef<void(const Slice&)> visit) const {
    if (input_.numel() == 0) return;
    const std::size_t rows = row_axis(), outer = rows == 0 ? 1 : 0, inner = rows == 2 ? 1 : 2;
    const Index count = sizes_[outer] * sizes_[inner];
    constexpr Index work_per_thread = 16384;
    // With too few slices to go round, each kernel call shares out its own rows.
    const Index grain = in_forked_child || count < at::get_num_threads()
                            ? count
                            : at::divup(work_per_thread, input_.numel() / count);
    at::parallel_for(0, count, grain, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        Slice slice{rows};
        slice.start[outer] = i / sizes_[inner];
        slice.start[inner] = i % sizes_[inner];
        try {
          visit(slice);
        } catch (const std::domain_error& error) {
          throw std::domain_error(error.what() + locate(slice));
        }
      }
    });
  }

  /// What a kernel's message means by a row, unless that is simply a sample.
  [[nodiscard]] std::string locate(const Slice& slice) const {
    if (sizes_[1] * sizes_[2] == 1) return "";
    constexpr std::array names{"sample", "target", "position"};
    std::string text = concatenate(" (rows are ", names[slice.row_axis], 's');
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (axis == slice.row_axis || sizes_[axis] == 1) continue;
      text += concatenate(", at ", names[axis], ' ', slice.start[axis]);
    }
    return text + ')';
  }

  at::Tensor input_;
  std::array<Index, 3> sizes_;  ///< samples, targets and positions
};

}  // namespace possibility::interop::detail
