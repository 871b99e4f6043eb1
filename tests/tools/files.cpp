#include <possibility/io/function.hpp>
#include <possibility/piecewise_linear.hpp>
#include <possibility/trapezoid.hpp>

#include "../support/files.hpp"
#include "../support/testing.hpp"

namespace function_file_tests {

using ps::io::FileError;
using ps::io::load_function;
using testing::inf;
using Normal = ps::Normal<double>;
using Multivariate = ps::MultivariateNormal<double>;

template <class F>
F round_trip(const F& f) {
  const testing::Scratch scratch;
  ps::io::save_function(scratch.folder / "f.json", f);
  return load_function<F>(scratch.folder / "f.json");
}

template <class F>
void check_round_trip(const F& f) {
  INFO(f);
  CHECK(round_trip(f).parameters() == f.parameters());
}

TEST_CASE("every family comes back from a file with the same bits") {
  constexpr double third = 1.0 / 3, least = std::numeric_limits<double>::denorm_min();
  check_round_trip(Normal(-1.7976931348623157e308, least));
  check_round_trip(ps::Normal(0.1F, 1e-40F));
  check_round_trip(ps::Normal(1.0L / 3, (std::numeric_limits<long double>::max)()));
  check_round_trip(ps::Gamma(third, 1e-300));
  check_round_trip(ps::InverseGamma(0.0, third));
  check_round_trip(ps::Beta(third, 1e17));
  check_round_trip(ps::Student(-third, 0.1, 0.7));
  check_round_trip(ps::NormalInverseGamma(third, 0.0, 0.1, 0.7));
  check_round_trip(ps::Trapezoid(-inf, -inf, 0.1, third));
  check_round_trip(ps::Dirichlet(Eigen::Vector3d(third, 0, 1e9)));
  check_round_trip(ps::PiecewiseLinear<double>({{-inf, 0.1}, {0, 0.1}, {0, 1}, {third, 0}}));
  check_round_trip(ps::Finite<double>(Eigen::Vector3d(0.1, 1, 0)));

  const auto unlikely = ps::Finite<double>::from_logs(Eigen::Vector3d(-5000, 0, -inf)).function;
  CHECK(round_trip(unlikely).logs() == unlikely.logs());
  const ps::Relation relation(Eigen::MatrixXd{{1, 0, third}, {0.1, 0.2, 0}});
  CHECK(round_trip(relation).logs() == relation.logs());
  const auto peaks = round_trip(ps::Maximum<Normal>({{Normal(1, 2), -third}, {Normal(3, 4), 0}}));
  CHECK((peaks.terms()[0].log_weight == -third && peaks.terms()[1].function.precision() == 4));
}

/// x0 + x1 is known exactly, x2 roughly, and x0 - x1 not at all.
const std::filesystem::path stored = POSSIBILITY_TEST_DIR "/reference/function-1.json";

TEST_CASE("a file of version 1 keeps exact and unknown directions") {
  CHECK(ps::io::stored_family(stored) == "Maximum");
  const auto f = load_function<ps::Maximum<Multivariate>>(stored);
  CHECK(f.log(Eigen::Vector3d(100, -97, 6)) == -2);
  CHECK(f.log(Eigen::Vector3d(100, -96, 5)) < -9000);
  CHECK(f.log(Eigen::Vector3d(0, 0, 0)) == -0.5);
  const testing::Scratch scratch;
  ps::io::save_function(scratch.folder / "again.json", f);
  CHECK(testing::contents(scratch.folder / "again.json") == testing::contents(stored));
}

TEST_CASE("a bad file of a function says what is wrong") {
  const testing::Scratch scratch;
  const auto file = [&](const std::string& function, const std::string& version = "1") {
    return scratch.write("f.json", R"({"format": "possibility function", "version": )" + version +
                                       R"(, "function": )" + function + "}");
  };
  const auto normal = [&](const std::string& fields) {
    return load_function<Normal>(file(R"({"family": "Normal", )" + fields + "}"));
  };
  CHECK(normal(R"("precision": 2, "mean": "-1.5")").mean() == -1.5);
  CHECK_ERROR(FileError, "f.json: precision: it is missing", normal(R"("mean": 1)"));
  CHECK_ERROR(FileError, R"(no parameter "variance")", normal(R"("mean": 1, "variance": 2)"));
  CHECK_ERROR(FileError, R"(mean: it holds "1,5")", normal(R"("mean": "1,5", "precision": 2)"));
  CHECK_ERROR(FileError, "mean: it holds null", normal(R"("mean": null, "precision": 2)"));
  CHECK_ERROR(FileError, "precision is -2", normal(R"("mean": 1, "precision": -2)"));
  CHECK_ERROR(FileError, "not valid JSON", normal(R"("mean": 1e999, "precision": 2)"));
  CHECK_ERROR(FileError, "the type can hold",
              load_function<ps::Normal<float>>(file(R"({"family": "Normal", "mean": 1e99})")));
  CHECK_ERROR(FileError, R"(it is "Maximum"; expected "Normal")", load_function<Normal>(stored));
  CHECK_ERROR(FileError, "format version is 2", load_function<Normal>(file("{}", "2")));
  CHECK_ERROR(FileError, "expected an object", load_function<Normal>(file("[]")));
  CHECK_ERROR(FileError, "nests deeper", load_function<Normal>(file(std::string(99, '['))));
  CHECK_ERROR(FileError, "not a saved function", load_function<Normal>(scratch.write("g", "[1]")));
  CHECK_ERROR(FileError, "No such file", load_function<Normal>(scratch.folder / "none"));
  const auto bivariate = [&](const std::string& basis) {
    return load_function<Multivariate>(
        file(R"({"family": "MultivariateNormal", "mean": [0, 0], "variances": [1, 1], "basis": )" +
             basis + "}"));
  };
  CHECK_ERROR(FileError, "basis[0, 1] is 2; expected 0", bivariate("[[1, 2], [0, 1]]"));
  CHECK_ERROR(FileError, "a row has 1 entries; expected 2", bivariate("[[1, 0], [1]]"));
}

}  // namespace function_file_tests
