// Seeded, badly scaled models, against the textbook filter in 77 digits.

#include <possibility/filter/smoother.hpp>

#include "filter/linear_models.hpp"

#include <algorithm>
#include <optional>

namespace {
namespace accuracy {

using namespace testing::linear;
using PreciseMatrix = ps::Matrix<Precise>;

/// The true moments at a step, and the deviations against which errors are measured.
struct Truth {
  Moments moments;
  VectorXd deviations;
};

VectorXd deviations_of(const Joseph<Precise>& filter) {
  return filter.covariance.diagonal().cast<double>().cwiseAbs().cwiseSqrt();
}

/// Empty if a reading is wholly predictable, since the textbook filter then divides by 0. A
/// coordinate that is known exactly is measured against the last deviation that it had.
std::optional<std::vector<Truth>> truth_of(const Model& model) {
  constexpr double exact = 1e-25;
  Joseph<Precise> filter{model.start.cast<Precise>(), model.p0.cast<Precise>()};
  const PreciseMatrix f = model.f.cast<Precise>(), q = model.q.cast<Precise>();
  const PreciseMatrix h = model.h.cast<Precise>(), r = model.r.cast<Precise>();
  VectorXd scale = deviations_of(filter), widest = scale.cwiseMax(model.unit);
  const auto rescale = [&] {
    const VectorXd now = deviations_of(filter);
    widest = widest.cwiseMax(now);
    scale = (now.array() > exact * widest.array()).select(now, scale);
  };
  std::vector<Truth> truth;
  for (const VectorXd& y : model.readings) {
    filter.predict(f, q);
    rescale();
    const VectorXd least = exact * model.h.cwiseAbs().lazyProduct(widest);
    const MatrixXd s = (filter.sandwich(h, filter.covariance) + r).cast<double>();
    if ((s.diagonal().array() <= least.array().square()).any()) return {};
    filter.update(h, r, y.cast<Precise>());
    if (!(filter.least_pivot > exact * exact)) return {};
    rescale();
    Moments found = moments(filter.mean, filter.covariance);
    // What is left of an exact coordinate's covariances is the rounding of the 77th digit.
    const VectorXd varies = (deviations_of(filter).array() > exact * widest.array()).cast<double>();
    found.covariance = varies.asDiagonal() * found.covariance * varies.asDiagonal();
    truth.push_back({found, scale});
  }
  return truth;
}

/// The largest error of a mean over |mean| + deviation, or of a covariance over its two deviations.
double error_of(const Moments& found, const Truth& truth) {
  double worst = 0;
  const auto compare = [&](double a, double b, double scale) {
    worst = std::max(worst, testing::relative_error(a - b, 0, scale));
  };
  const auto& [mean, covariance] = truth.moments;
  for (Index i = 0; i < mean.size(); ++i) {
    compare(found.mean[i], mean[i], std::abs(mean[i]) + truth.deviations[i]);
    for (Index j = 0; j < mean.size(); ++j)
      compare(found.covariance(i, j), covariance(i, j), truth.deviations[i] * truth.deviations[j]);
  }
  return worst;
}

template <class T>
constexpr bool has_wider_type = !std::same_as<ps::detail::Wide<T>, T>;

/// The worst error of each filter on each model.
template <class T>
struct Errors {
  std::vector<double> ours, joseph;

  void add(const Model& model, const std::vector<Truth>& truth) {
    const ps::Matrix<T> f = model.f.cast<T>(), q = model.q.cast<T>(), p0 = model.p0.cast<T>();
    const ps::Matrix<T> h = model.h.cast<T>(), r = model.r.cast<T>();
    const ps::Vector<T> start = model.start.cast<T>();
    Joseph<T> plain{start, p0};
    auto state = ps::MultivariateNormal<T>::from_covariance(start, p0);
    const auto motion = ps::Linear(f).with_noise(q);
    const ps::LinearGaussian sensor(h, r);
    double our_error = 0, plain_error = 0;
    for (std::size_t t = 0; t < truth.size(); ++t) {
      const ps::Vector<T> y = model.readings[t].cast<T>();
      plain.predict(f, q);
      plain.update(h, r, y);
      state = ps::update(ps::image(state, motion), sensor, y).function;
      plain_error =
          std::max(plain_error, error_of(moments(plain.mean, plain.covariance), truth[t]));
      our_error =
          std::max(our_error, error_of(moments(state.mean(), state.covariance()), truth[t]));
    }
    ours.push_back(our_error);
    joseph.push_back(plain_error);
  }

  /// Errors under this count as equal.
  static constexpr double floor = 16 * std::numeric_limits<T>::epsilon();

  [[nodiscard]] double ratio_at(std::size_t i) const {
    return std::max(ours[i], floor) / std::max(joseph[i], floor);
  }

  /// Two orders of rounding never give ordered errors on every input, so "no worse" means:
  ///  - at every rank of the sorted errors, ours is at most Joseph's;
  ///  - on every model where Joseph's form keeps a digit, ours is within `luck` times its error.
  void check_no_worse(const char* type) {
    constexpr double luck = has_wider_type<T> ? 16 : 64, one_digit = 0.1;
    int worse = 0, better = 0;
    double worst_ratio = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const double ratio = ratio_at(i);
      if (joseph[i] < one_digit) worst_ratio = std::max(worst_ratio, ratio);
      worse += ratio > 4 ? 1 : 0;
      better += ratio < 0.25 ? 1 : 0;
    }
    std::sort(ours.begin(), ours.end());
    std::sort(joseph.begin(), joseph.end());
    const auto summary = [&](const std::vector<double>& errors) {
      const auto lost = errors.end() - std::lower_bound(errors.begin(), errors.end(), one_digit);
      return ps::detail::concatenate("median ", errors[errors.size() / 2], ", 90% ",
                                     errors[errors.size() * 9 / 10], ", no digit on ", lost);
    };
    INFO(std::string(type), ", ", ours.size(), " models. Ours: ", summary(ours),
         ". Joseph: ", summary(joseph), ". Ours is 4 times better on ", better,
         " and 4 times worse on ", worse, ", at most ", worst_ratio, " times");
    CHECK(worst_ratio <= luck);
    CHECK(std::equal(ours.begin(), ours.end(), joseph.begin(),
                     [&](double a, double b) { return a <= std::max(b, floor); }));
  }
};

/// The textbook filter from a variance of `vague` along `unknown`. From step `kept` on, the state
/// is doubled, and its second half stands still: it is that step's state, smoothed.
Moments filtered_and_smoothed(const Model& model, const MatrixXd& unknown, double vague, int kept) {
  const Index size = model.f.rows();
  Joseph<Precise> filter{
      model.start.cast<Precise>(),
      model.p0.cast<Precise>() + MatrixXd(vague * ps::detail::gram(unknown)).cast<Precise>()};
  MatrixXd f = model.f, q = model.q, h = model.h;
  for (int t = 0; t < std::ssize(model.readings); ++t) {
    filter.predict(f.cast<Precise>(), q.cast<Precise>());
    filter.update(h.cast<Precise>(), model.r.cast<Precise>(), model.readings[t].cast<Precise>());
    if (t != kept) continue;
    filter.mean = PreciseMatrix(filter.mean.replicate(2, 1));
    filter.covariance = PreciseMatrix(filter.covariance.replicate(2, 2));
    f.conservativeResizeLike(MatrixXd::Identity(2 * size, 2 * size));
    q.conservativeResizeLike(MatrixXd::Zero(2 * size, 2 * size));
    h.conservativeResizeLike(MatrixXd::Zero(h.rows(), 2 * size));
  }
  return moments(filter.mean, filter.covariance);
}

TEST_CASE("filter: no worse than Joseph's form, on thousands of badly scaled models") {
  Errors<float> single;
  Errors<double> wider;
  for (std::uint64_t seed = 100000; single.ours.size() < 2000; ++seed) {
    const Model model = Generator(seed).model(10);
    const auto truth = truth_of(model);
    if (!truth) continue;
    single.add(model, *truth);
    wider.add(model, *truth);
  }
  single.check_no_worse("float");
  wider.check_no_worse("double");
}

TEST_CASE_TEMPLATE("filter: models whose steps cancel keep their digits", T, float, double) {
  if (!has_wider_type<T>) return;
  // Readings that pin a coordinate only together, exact readings, and a nearly singular noise.
  for (const std::uint64_t seed :
       {1006672, 1013672, 1014997, 1021766, 1027235, 1019528, 1010800, 1031942, 1000195}) {
    INFO("seed ", seed);
    const Model model = Generator(seed).model(10);
    Errors<T> errors;
    errors.add(model, truth_of(model).value());
    CHECK(errors.ratio_at(0) <= 2);
  }
}

TEST_CASE("filter: states and readings that fill several vectors, with some left over") {
  for (const auto& [size, rows] : {std::pair{19, 11}, {16, 8}, {9, 17}}) {
    Generator generator(size);
    const auto covariance = [&](Index count) -> MatrixXd {
      return ps::detail::gram(generator.integers(count, count, 2)) +
             MatrixXd::Identity(count, count);
    };
    const MatrixXd f = generator.integers(size, size, 4) / 16, q = covariance(size);
    const MatrixXd r = covariance(rows) / 256;
    MatrixXd h = generator.integers(rows, size, 1);
    h.row(1) = h.row(rows - 1) = VectorXd::Unit(size, size - 1);
    Joseph<double> plain{generator.noise(size), covariance(size)};
    auto state =
        ps::MultivariateNormal<double>::from_covariance(plain.mean.col(0), plain.covariance);
    for (int t = 0; t < 3; ++t) {
      const VectorXd y = generator.noise(rows);
      plain.predict(f, q);
      plain.update(h, r, y);
      state = ps::update(ps::image(state, ps::Linear(f).with_noise(q)), ps::LinearGaussian(h, r), y)
                  .function;
    }
    CHECK(testing::matrix_error(state.mean(), plain.mean) < 1e-10);
    CHECK(testing::matrix_error(state.covariance(), plain.covariance) < 1e-10);
  }
}

TEST_CASE("filter and smoother: from ignorance, they are the limits of a vague start") {
  using State = ps::MultivariateNormal<double>;
  constexpr double vague = 0x1p130;
  int unknown_count = 0, known_count = 0;
  for (std::uint64_t seed = 200000; seed < 200400; ++seed) {
    INFO("seed ", seed);
    Generator generator(seed);
    const Model model = generator.model(7);
    const ps::LinearGaussian sensor(model.h, model.r);
    if (sensor.noise_spread().has_exact()) continue;  // Rounded readings could then conflict.
    const Index size = model.f.rows();
    const MatrixXd unknown = model.unit.asDiagonal() * generator.integers(size, size, 1);
    const int kept = generator.between(0, 4);

    const auto motion = ps::Linear(model.f).with_noise(model.q);
    ps::KalmanFilter filter(ps::image(
        State::ignorance(size), ps::Linear(unknown).with_offset(model.start).with_noise(model.p0)));
    ps::KalmanSmoother smoother(filter.state());
    for (const VectorXd& y : model.readings) {
      filter.predict(motion);
      filter.update(sensor, y);
      smoother.predict(motion);
      smoother.update(sensor, y);
    }
    const State smoothed = smoother.smooth()[kept];

    const Moments truth = filtered_and_smoothed(model, unknown, vague, kept);
    const Moments vaguer = filtered_and_smoothed(model, unknown, 4 * vague, kept);
    for (Index i = 0; i < 2 * size; ++i) {
      const auto found = ps::marginal(i < size ? filter.state() : smoothed, i % size);
      const double variance = truth.covariance(i, i);
      const double exact = 1e-15 * model.unit[i % size];
      const bool is_unknown = variance > exact * exact && vaguer.covariance(i, i) > 2 * variance;
      CHECK(found.is_ignorant() == is_unknown);
      ++(is_unknown ? unknown_count : known_count);
      if (is_unknown) continue;
      const double deviation = std::sqrt(std::abs(variance)) + 1e5 * exact;
      CHECK(testing::relative_error(found.mean(), truth.mean[i], deviation) < 1e-6);
      CHECK(testing::relative_error(found.variance(), variance, deviation * deviation) < 1e-6);
    }
  }
  CHECK(unknown_count > 100);
  CHECK(known_count > 500);
}

}  // namespace accuracy
}  // namespace
