#pragma once

// A valid contour for any model that can be simulated.

#include <possibility/contour/staircase.hpp>
#include <possibility/simd/threads.hpp>

#include <bit>
#include <exception>
#include <random>

namespace possibility {

/// A model of your own, for data of type `Data`:
///
///     domain()                  the parameter's: an Interval<double>, or a Box or Simplex
///     log_likelihood(data, x)   up to a constant; it may be minus infinity
///     estimate(data)            the x of greatest likelihood. A rougher estimate is still valid
///     simulate(x, random)       new data, of the observed size, from a std::mt19937_64
///
/// Several threads call these at once.
template <class Model, class Data>
concept SimulatedModel = requires(const Model& model, const Data& data, std::mt19937_64& random) {
  { model.domain().contains(model.estimate(data)) } -> std::same_as<bool>;
  { model.log_likelihood(data, model.estimate(data)) } -> std::convertible_to<double>;
  model.log_likelihood(model.simulate(model.estimate(data), random), model.estimate(data));
};

struct SimulationOptions {
  /// Data sets simulated at each point. The contour's standard error at 0.05 is 0.22 / sqrt(draws).
  Index draws = 2000;
  std::uint64_t seed = 0;
  /// The results do not depend on it.
  Index threads = simd::available_threads();
  /// For a scalar parameter, the width of the envelope's steps, in standard errors.
  double resolution = 0.05;
};

/// f(x) = (1 + the draws that fit x no better than the data do) / (1 + draws), where the draws are
/// data sets simulated at x, and the fit is the relative likelihood. At the truth the data are one
/// more such draw, so P{f <= a} <= a, over the data and the draws together.
///
/// Each evaluation simulates anew, from the same random numbers. An exception from the model
/// reaches the caller: that of the first draw to throw, whatever the number of threads.
template <class Model, class Data>
requires SimulatedModel<Model, Data>
class SimulatedContour {
 public:
  using Domain = std::remove_cvref_t<decltype(std::declval<const Model&>().domain())>;
  using Scalar = double;
  using Point = typename Domain::Point;

  SimulatedContour(Model model, Data data, const SimulationOptions& options = {})
      : model_(std::move(model)),
        data_(std::move(data)),
        options_(options),
        mode_(model_.estimate(data_)) {
    detail::check_at_least(name, "draws", options.draws, 1);
    detail::check_at_least(name, "threads", options.threads, 1);
    domain().check(name);
    detail::check_each_finite(name, "the estimate", coordinates());
    if (!domain().contains(mode_)) {
      detail::bad_value(name, "the estimate is outside the domain; expected a point in it");
    }
    log_peak_ = model_.log_likelihood(data_, mode_);
    detail::check_finite(name, "the log-likelihood at the estimate", log_peak_);
    seeds_ = block_seeds();
  }

  [[nodiscard]] Domain domain() const { return model_.domain(); }
  [[nodiscard]] const Point& mode() const { return mode_; }
  /// The least value, except that f is 0 where the data are impossible.
  [[nodiscard]] double floor() const { return share(0); }
  /// -log R(x) for the observed data, which takes no simulation.
  [[nodiscard]] double depth(const Point& x) const { return depth_of(data_, x, log_peak_); }

  [[nodiscard]] double operator()(const Point& x) const { return std::exp(log(x)); }

  [[nodiscard]] double log(const Point& x) const {
    if (detail::has_nan(x)) detail::bad_value(name, "the point has a NaN; expected numbers");
    const double observed = domain().contains(x) ? depth(x) : detail::infinity<double>();
    if (!detail::is_finite(observed)) return -observed;
    // Discrete data tie with their draws, and a sum in another order must not break the tie.
    constexpr double rounding = 1e-13;
    const double threshold = observed - rounding * (observed + std::abs(log_peak_));
    return threshold <= 0 ? 0 : std::log(share(draws_reaching(threshold, x)));
  }

 private:
  static constexpr const char* name = "SimulatedContour";
  /// The draws that share a generator: enough to repay its seeding.
  static constexpr Index block_size = 50;

  [[nodiscard]] double share(Index count) const {
    return detail::from_count<double>(1 + count) / detail::from_count<double>(1 + options_.draws);
  }

  [[nodiscard]] Vector<double> coordinates() const {
    if constexpr (std::same_as<Point, double>) {
      return Vector<double>::Constant(1, mode_);
    } else {
      return mode_;
    }
  }

  /// The leading digits of the fit join the seed. Otherwise all data sets would meet the same
  /// draws, and the luck of one seed would raise or lower the coverage of them all.
  [[nodiscard]] std::vector<std::uint64_t> block_seeds() const {
    constexpr int word = 32;
    std::vector<std::uint64_t> words{options_.seed, options_.seed >> word,
                                     std::bit_cast<std::uint64_t>(log_peak_) >> word};
    for (const double x : coordinates()) words.push_back(std::bit_cast<std::uint64_t>(x) >> word);
    std::seed_seq sequence(words.begin(), words.end());
    std::vector<std::uint64_t> seeds((options_.draws + block_size - 1) / block_size);
    std::generate(seeds.begin(), seeds.end(), std::mt19937_64(sequence));
    return seeds;
  }

  template <class Sample>
  [[nodiscard]] double depth_of(const Sample& sample, const Point& x, double log_peak) const {
    const double log_here = model_.log_likelihood(sample, x);
    if (std::isnan(log_here) || std::isnan(log_peak)) {
      detail::bad_value(name, "a log-likelihood is nan; expected a number or minus infinity");
    }
    return log_here >= log_peak ? 0 : log_peak - log_here;
  }

  [[nodiscard]] Index draws_reaching(double threshold, const Point& x) const {
    struct Block {
      Index count = 0;
      std::exception_ptr failure;
    };
    std::vector<Block> blocks(seeds_.size());
    simd::parallel_for(std::ssize(blocks), options_.threads, [&](Index block, int /*worker*/) {
      try {
        std::mt19937_64 random(seeds_[block]);
        Index count = 0;
        for (Index left = std::min(block_size, options_.draws - block * block_size); left-- > 0;) {
          const auto sample = model_.simulate(x, random);
          const double log_peak = model_.log_likelihood(sample, model_.estimate(sample));
          count += depth_of(sample, x, log_peak) >= threshold ? 1 : 0;
        }
        blocks[block].count = count;
      } catch (...) {
        blocks[block].failure = std::current_exception();
      }
    });
    Index total = 0;
    for (const Block& block : blocks) {
      if (block.failure) std::rethrow_exception(block.failure);
      total += block.count;
    }
    return total;
  }

  Model model_;
  Data data_;
  SimulationOptions options_;
  Point mode_;
  double log_peak_ = 0;
  std::vector<std::uint64_t> seeds_;
};

/// For a vector parameter, the `SimulatedContour`. For a scalar one, the `Staircase` above it: all
/// the simulation is done here, and cuts and events then cost next to nothing.
template <class Data, SimulatedModel<Data> Model>
auto valid_contour(const Model& model, const Data& data, const SimulationOptions& options = {}) {
  SimulatedContour<Model, Data> contour(model, data, options);
  if constexpr (ScalarFunction<decltype(contour)>) {
    return Staircase::above(contour, options.resolution);
  } else {
    return contour;
  }
}

}  // namespace possibility
