// A coin, from total ignorance. No prior has to be invented: f = 1 says that every bias is
// possible.

#include <possibility/bayes.hpp>
#include <possibility/confidence.hpp>
#include <possibility/cut.hpp>
#include <possibility/event.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  const std::vector tosses{1, 1, 0, 1, 1, 1, 0, 1, 1, 1};
  const auto bias = ps::update(ps::Beta<double>::ignorance(), ps::Bernoulli{}, tosses).function;

  const double fair = bias(0.5);                                     // 0.146: not ruled out
  const double favours_heads = ps::necessity_of(bias, {0.5, 1});     // 0.854: not yet certain
  const auto range = ps::cut(bias, ps::level_for_confidence(0.95));  // 0.50 to 0.96

  std::cout << "most possible bias " << bias.mode() << ", 95% cut " << range.lower << " to "
            << range.upper << "\npossibility of a fair coin " << fair
            << "\nnecessity that it favours heads " << favours_heads << '\n';

  const double likelihood_ratio = std::pow(0.5, 10) / (std::pow(0.8, 8) * std::pow(0.2, 2));
  const bool right = std::abs(fair - likelihood_ratio) < 1e-12 &&
                     std::abs(favours_heads - (1 - likelihood_ratio)) < 1e-12 &&
                     std::abs(range.lower - 0.5005) < 1e-3 && std::abs(range.upper - 0.9636) < 1e-3;
  return right ? 0 : 1;
}
