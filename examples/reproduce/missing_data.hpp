#pragma once

#include <stdexcept>

namespace experiments {

/// A data set that is not on this machine and cannot be fetched. Some experiments go on without it.
class MissingData : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace experiments
