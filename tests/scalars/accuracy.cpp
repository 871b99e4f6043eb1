// The closed forms against tests/reference/calculus.json, in every kind of scalar. Run with
// --success to see the worst errors, which docs/calculus-reference.md tabulates.

#include <possibility/cut.hpp>
#include <possibility/divergence.hpp>

#include "scalars/wide.hpp"
#include "support/reference.hpp"
#include "support/testing.hpp"

#include <map>

namespace {

using testing::Wide;

template <class T>
ps::Vector<T> numbers(const nlohmann::json& list) {
  ps::Vector<T> values(list.size());
  for (Index k = 0; k < values.size(); ++k) values[k] = T(list[k].get<double>());
  return values;
}

/// The worst error of each operation of each family, in epsilons, relative to the larger of 1 and
/// the true value.
template <class T>
std::map<std::string, double> worst_errors() {
  std::map<std::string, double> worst;
  for (const auto& row : testing::reference("calculus.json")) {
    if (std::same_as<T, float> != (row["precision"] == "float")) continue;
    const std::string family = row["family"];
    const auto record = [&](const char* operation, const T& actual) {
      const Wide expected(row[operation].template get<std::string>());
      const Wide error = abs(Wide(actual) - expected) / std::max<Wide>(abs(expected), 1);
      double& entry = worst[family + ' ' + operation];
      const auto epsilons = static_cast<double>(error / Wide(std::numeric_limits<T>::epsilon()));
      if (std::isnan(epsilons)) entry = testing::inf;
      entry = std::max(entry, epsilons);
    };
    const ps::Vector<T> f = numbers<T>(row["f"]), g = numbers<T>(row["g"]),
                        x = numbers<T>(row["x"]);
    const auto measure = [&]<class F>(const F& first, const F& second,
                                      const typename F::Point& point) {
      record("log", first.log(point));
      record("divergence", ps::max_divergence(first, second));
      if constexpr (ps::ScalarFunction<F>) {
        if (row.contains("cut")) record("cut", ps::cut(first, T(0.125)).upper);
      }
    };
    const auto measure_pair = [&]<class F>(const F& first) { measure(first, F(g[0], g[1]), x[0]); };
    if (family == "normal") measure_pair(ps::Normal<T>(f[0], f[1]));
    if (family == "gamma") measure_pair(ps::Gamma<T>(f[0], f[1]));
    if (family == "inverse_gamma") measure_pair(ps::InverseGamma<T>(f[0], f[1]));
    if (family == "beta") measure_pair(ps::Beta<T>(f[0], f[1]));
    if (family == "student")
      measure(ps::Student<T>(f[0], f[1], f[2]), ps::Student<T>(g[0], g[1], g[2]), x[0]);
    if (family == "dirichlet") measure(ps::Dirichlet<T>(f), ps::Dirichlet<T>(g), x);
    if (family == "nig") {
      using Nig = ps::NormalInverseGamma<T>;
      measure(Nig(f[0], f[1], f[2], f[3]), Nig(g[0], g[1], g[2], g[3]), {x[0], x[1]});
    }
  }
  return worst;
}

}  // namespace

TEST_CASE_TEMPLATE("closed forms keep their digits on hard values", T, float, double, long double,
                   Wide) {
  const auto worst = worst_errors<T>();
  CHECK(worst.size() == 19);
  for (const auto& entry : worst) CHECK_MESSAGE(entry.second < 16, entry.first);
}
