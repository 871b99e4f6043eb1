#pragma once

// The operations by search, for arguments that have no closed form. They are spelled as the exact
// ones are, and what they return is a possibility function that every operation accepts. Giving
// `SearchOptions` makes an operation search even where a closed form exists.
// Needs Boost.Math (possibility::special).

#include <possibility/family_maps.hpp>
#include <possibility/marginal.hpp>
#include <possibility/normal_approximation.hpp>
#include <possibility/normalise.hpp>
#include <possibility/search/dual.hpp>
#include <possibility/search/supremum.hpp>
#include <possibility/suprema.hpp>
