#pragma once

namespace possibility {

/// What a loss returns: the rows' weighted losses, reduced.
template <class T>
struct Loss {
  T value;
};

}  // namespace possibility
