// A cautious decision from a DAPPr network's output. Two inputs get the same class probabilities,
// on very different evidence; only the well-founded one is acted on.

#include <possibility/decision.hpp>
#include <possibility/event.hpp>
#include <possibility/loss/scores.hpp>

#include <iostream>

namespace ps = possibility;

namespace {

/// Accepting a part earns 1 if it is sound, and costs 1 if it is scratched and 4 if it is cracked.
bool accept(const Eigen::RowVector3d& logits) {
  const ps::Dirichlet f(ps::dappr_scores(logits).alpha.row(0));
  const auto gain = ps::expected_utility(f, Eigen::Vector3d(1, -1, -4), 0.15);

  std::cout << "p = " << f.mode().transpose() << ": gain from " << gain.lower << " to "
            << gain.upper << ", necessity of 'sound' " << ps::necessity_of(f, ps::MostProbable{0})
            << '\n';
  return gain.lower > 0;  // Otherwise, have it inspected, which earns nothing.
}

}  // namespace

int main() {
  const bool little_evidence = accept({17, -9, -9});
  const bool much_evidence = accept({179, 9, 9});
  return !little_evidence && much_evidence ? 0 : 1;
}
