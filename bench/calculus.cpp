// Profile intervals, propagation and arithmetic. bench/peers/calculus.py times the same work in
// NumPy, R and scikit-fuzzy.

#include <possibility/glm.hpp>

#include "support.hpp"

#include <numbers>

namespace bench {
namespace {

using Fuzzy = ps::Trapezoid<double>;

struct Outcomes {
  Eigen::MatrixXd design;
  Eigen::VectorXd successes;
};

/// The peers make the same table, from the minimal standard generator. Neighbouring columns are
/// correlated.
Outcomes logistic_data(Index rows, Index coefficients) {
  std::minstd_rand0 random;
  const auto uniform = [&] { return static_cast<double>(random()) / std::minstd_rand0::modulus; };
  Outcomes data{Eigen::MatrixXd::Ones(rows, coefficients), Eigen::VectorXd(rows)};
  for (Index i = 0; i < rows; ++i) {
    double column = 0;
    for (Index k = 1; k < coefficients; ++k)
      data.design(i, k) = column = column / 2 + 3 * uniform() - 1.5;
    const double logit =
        data.design.row(i).sum() / std::sqrt(4.0 * static_cast<double>(coefficients));
    data.successes[i] = uniform() * (1 + std::exp(-logit)) < 1 ? 1 : 0;
  }
  return data;
}

/// The fit and the 95% interval of the first slope, whose ends go into the report.
template <class MakeLoss>
void add_profile(const std::string& kind, Index rows, Index coefficients,
                 const MakeLoss& make_loss) {
  const auto run = [=](benchmark::State& state) {
    const Outcomes data = logistic_data(rows, coefficients);
    ps::Interval<double> range;
    for (auto _ : state) {
      const auto prior = ps::MultivariateNormal<double>::ignorance(coefficients);
      const auto posterior = ps::update(prior, make_loss(data)).function;
      range = ps::cut(ps::marginal(posterior, 1), ps::level_for_confidence(0.95));
    }
    state.counters["lower"] = range.lower;
    state.counters["upper"] = range.upper;
  };
  Eigen::setNbThreads(1);
  benchmark::RegisterBenchmark(("profile_" + kind + '/' + shape(rows, coefficients)).c_str(), run)
      ->Unit(benchmark::kMicrosecond);
}

/// The flow of water through a borehole, a common test of propagation methods.
const auto borehole = [](auto radius, auto reach, auto upper_flow, auto upper_head, auto lower_flow,
                         auto lower_head, auto length, auto conductivity) {
  using std::log;
  const auto spread = log(reach / radius);
  return 2 * std::numbers::pi * upper_flow * (upper_head - lower_head) /
         (spread * (1 + 2 * length * upper_flow / (spread * radius * radius * conductivity) +
                    upper_flow / lower_flow));
};

template <class Map>
auto borehole_flow(const Map& map) {
  const auto between = [](double lower, double upper) {
    return Fuzzy::triangle(lower, (lower + upper) / 2, upper);
  };
  return ps::propagate(map, between(0.05, 0.15), between(100, 50000), between(63070, 115600),
                       between(990, 1110), between(63.1, 116), between(700, 820),
                       between(1120, 1680), between(9855, 12045));
}

template <class Operation>
void add_cuts(const std::string& name, const Operation& operation) {
  constexpr int levels = 101;
  add(name, 1, levels, [=] {
    return [=] {
      const auto result = operation(Fuzzy::triangle(1, 2, 4), Fuzzy(2, 3, 4, 7));
      for (int i = 0; i < levels; ++i)
        benchmark::DoNotOptimize(ps::cut(result, i / (levels - 1.0)));
    };
  });
}

const bool registered = [] {
  for (const auto& [rows, coefficients] :
       {std::pair{500, 6}, {500, 11}, {500, 20}, {1000, 100}, {50000, 20}}) {
    add_profile("ready", rows, coefficients, [](const Outcomes& data) {
      return ps::LogisticRegression(data.design, data.successes);
    });
    add_profile("black_box", rows, coefficients, [](const Outcomes& data) {
      return [&data](const Eigen::VectorXd& coefficient) {
        const Eigen::ArrayXd logits = data.design * coefficient;
        return (logits.max(0) + (-logits.abs()).exp().log1p() - data.successes.array() * logits)
            .sum();
      };
    });
  }
  using Plain =
      std::function<double(double, double, double, double, double, double, double, double)>;
  const auto add_cut = [](const std::string& name, const auto& map) {
    add(name, 1, 1, [=] {
      return [flow = borehole_flow(map)] { benchmark::DoNotOptimize(ps::cut(flow, 0.1)); };
    });
  };
  add_cut("borehole_generic", borehole);
  add_cut("borehole_black_box", Plain(borehole));
  add("borehole_propagate", 1, 1,
      [] { return [] { benchmark::DoNotOptimize(borehole_flow(borehole)); }; });
  add("borehole_enclosed", 1, 1, [] {
    return [flow = borehole_flow(borehole)] {
      benchmark::DoNotOptimize(ps::enclose_cut(flow, 0.1, {.relative_tolerance = 1e-3}));
    };
  });
  add_cuts("sum_cuts", [](const Fuzzy& f, const Fuzzy& g) { return f + g; });
  add_cuts("product_cuts", [](const Fuzzy& f, const Fuzzy& g) { return f * g; });
  return true;
}();

}  // namespace
}  // namespace bench
