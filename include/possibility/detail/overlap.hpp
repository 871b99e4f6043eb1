#pragma once

// Whether the arguments of a call share memory, so that writing one would spoil another.

#include <possibility/core/view.hpp>
#include <possibility/detail/check.hpp>

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace possibility::detail {

/// The bytes of a named view: runs of `width` that start `pitch` apart, from `begin` to `end`.
struct Footprint {
  const char* name;
  std::intptr_t begin = 0;
  std::intptr_t end = 0;
  Index pitch = 0;
  Index width = 0;

  template <class T>
  Footprint(const char* what, const MatrixView<T>& m) : name(what) {
    if (m.rows() == 0 || m.cols() == 0) return;
    constexpr Index size = sizeof(T);
    const Index down = m.rows() > 1 ? m.rowStride() * size : 0,
                across = m.cols() > 1 ? m.colStride() * size : 0;
    const Index to_last_row = (m.rows() - 1) * down, to_last_col = (m.cols() - 1) * across;
    begin = reinterpret_cast<std::intptr_t>(m.data()) + std::min<Index>(to_last_row, 0) +
            std::min<Index>(to_last_col, 0);
    end = begin + std::abs(to_last_row) + std::abs(to_last_col) + size;
    pitch = std::max(std::abs(down), std::abs(across));
    width = std::abs(pitch == std::abs(down) ? to_last_col : to_last_row) + size;
  }

  template <class T>
  Footprint(const char* what, const VectorView<T>& v)
      : Footprint(what, MatrixView<T>(v.data(), v.size(), 1, v.innerStride())) {}

  [[nodiscard]] bool overlaps(const Footprint& other) const {
    return begin < other.end && other.begin < end && !interleaves(other);
  }

  /// Blocks, rows and columns of one matrix interleave without touching, which shows in their
  /// places within a pitch. Views that interleave in some other way count as overlapping.
  [[nodiscard, gnu::noinline]] bool interleaves(const Footprint& other) const {
    const Index period = std::max(pitch, other.pitch);
    if (period == 0) return false;
    const auto length = [&](const Footprint& f) {
      return f.pitch == period ? f.width : f.end - f.begin;
    };
    const Index offset = ((other.begin - begin) % period + period) % period;
    return offset >= length(*this) && offset + length(other) <= period;
  }
};

/// Whether a kernel is asked to write its matrix exactly over the one that it reads.
template <class T>
bool same_entries(const MatrixView<const T>& in, const MatrixView<T>& out) {
  return in.data() == out.data() && in.rows() == out.rows() && in.cols() == out.cols() &&
         (in.rows() <= 1 || in.rowStride() == out.rowStride()) &&
         (in.cols() <= 1 || in.colStride() == out.colStride());
}

/// Throws if an output shares memory with an input or with another output.
inline void check_apart(const char* where, std::initializer_list<Footprint> outputs,
                        std::initializer_list<Footprint> inputs) {
  for (const Footprint* out = outputs.begin(); out != outputs.end(); ++out) {
    if (out->begin == out->end) continue;
    const auto check = [&](const Footprint& other) {
      if (out->overlaps(other))
        bad_shape(where, out->name, " overlaps ", other.name, "; expected memory of its own");
    };
    std::for_each(out + 1, outputs.end(), check);
    std::for_each(inputs.begin(), inputs.end(), check);
  }
}

}  // namespace possibility::detail
