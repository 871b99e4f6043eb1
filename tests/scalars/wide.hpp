#pragma once

#include <possibility/core/matrix.hpp>

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/eigen.hpp>

namespace testing {

/// 113 bits.
using Wide = boost::multiprecision::cpp_bin_float_quad;

}  // namespace testing
