// A coin, from total ignorance. No prior has to be invented: f = 1 says that every bias is
// possible.

#include <possibility/contour/counts.hpp>
#include <possibility/cut.hpp>
#include <possibility/event.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  const std::vector tosses{1, 1, 0, 1, 1, 1, 0, 1, 1, 1};
  const auto bias = ps::update(ps::Beta<double>::ignorance(), ps::Bernoulli{}, tosses).function;

  const double fair = bias(0.5);                                  // 0.146: not ruled out
  const double favours_heads = ps::necessity_of(bias, {0.5, 1});  // 0.854: not yet certain

  const auto contour = ps::valid_contour(ps::Bernoulli{}, tosses);
  const auto range = ps::cut(contour, 0.05);  // 0.44 to 0.96, with 95% confidence

  const auto short_cut = ps::cut(bias, ps::level_for_confidence(0.95));  // 0.50 to 0.96

  std::cout << "most possible bias " << bias.mode() << "\npossibility of a fair coin " << fair
            << "\nnecessity that it favours heads " << favours_heads << "\n95% cut " << range.lower
            << " to " << range.upper << "\nthe short cut for large samples " << short_cut.lower
            << " to " << short_cut.upper << '\n';

  // Ten tosses are too few for the short cut: it excludes a fair coin, which gives a result at
  // least this uneven 112 times in 1024.
  const double likelihood_ratio = std::pow(0.5, 10) / (std::pow(0.8, 8) * std::pow(0.2, 2));
  const bool right = std::abs(fair - likelihood_ratio) < 1e-12 &&
                     std::abs(favours_heads - (1 - likelihood_ratio)) < 1e-12 &&
                     std::abs(contour(0.5) - 112.0 / 1024) < 1e-12 && range.contains(0.5) &&
                     !short_cut.contains(0.5);
  return right ? 0 : 1;
}
