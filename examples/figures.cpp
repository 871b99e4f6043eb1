// The figures of docs/calculus.md and docs/contours.md. `example_figures docs/figures` writes them;
// with no argument it only checks what their captions claim.

#include <possibility/bayes.hpp>
#include <possibility/contour/counts.hpp>
#include <possibility/cut.hpp>
#include <possibility/divergence.hpp>
#include <possibility/event.hpp>
#include <possibility/io/file.hpp>

#include "report/plot.hpp"

#include <map>

namespace ps = possibility;

namespace {

using report::Colour;
using Curve = std::function<double(double)>;

class Figure {
 public:
  Figure(const char* title, const char* variable, double lower, double upper, double top = 1.05)
      : plot_(title, {.label = variable, .lower = lower, .upper = upper},
              {.label = "possibility", .lower = 0, .upper = top}),
        range_{lower, upper} {}

  Figure& curve(const Curve& f, report::Style style) {
    const auto x = grid(range_);
    plot_.line(x, values(f, x), std::move(style));
    return *this;
  }

  Figure& shade(const Curve& f, ps::Interval<double> range, report::Style style) {
    const auto x = grid(range);
    plot_.band(x, report::Values(x.size()), values(f, x), std::move(style));
    return *this;
  }

  report::Plot& plot() { return plot_; }

 private:
  static report::Values grid(ps::Interval<double> range) {
    report::Values x(161);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = std::lerp(range.lower, range.upper, static_cast<double>(i) / 160);
    }
    return x;
  }

  static report::Values values(const Curve& f, report::Values x) {
    std::transform(x.begin(), x.end(), x.begin(), f);
    return x;
  }

  report::Plot plot_;
  ps::Interval<double> range_;
};

}  // namespace

int main(int argc, char** argv) {
  std::map<std::string, std::string> files;

  Figure coin("Bayes' rule from total ignorance", "probability of heads", 0, 1);
  coin.curve(ps::Beta<double>::ignorance(), {"no tosses", Colour::grey, true})
      .curve(ps::Beta(1.0, 0.0), {"1 head of 1"})
      .curve(ps::Beta(8.0, 2.0), {"8 of 10"})
      .curve(ps::Beta(70.0, 30.0), {"70 of 100"});
  files["coin"] = coin.plot().svg();

  const ps::BinomialContour contour(8, 10);
  const auto confident = ps::cut(contour, 0.05);
  Figure valid("8 heads in 10 tosses", "probability of heads", 0.2, 1);
  valid.curve(ps::Beta(8.0, 2.0), {"relative likelihood", Colour::grey, true})
      .curve(contour, {"valid contour", Colour::blue});
  valid.plot().line({confident.lower, confident.upper}, {0.05, 0.05},
                    {"its 95% cut", Colour::green});
  files["contour"] = valid.plot().svg();

  const ps::Gamma rate(3.0, 1.0);
  const auto range = ps::cut(rate, 0.3);
  const double beyond = ps::possibility_of(rate, {5, 12});
  Figure event("A cut, and the possibility of an event", "x", 0, 12);
  event.shade(rate, {5, 12}, {"the event x ≥ 5", Colour::orange}).curve(rate, {"f", Colour::blue});
  event.plot()
      .points({5}, {beyond}, {"its possibility", Colour::red})
      .line({range.lower, range.upper}, {0.3, 0.3}, {"the cut at 0.3", Colour::green});
  files["event"] = event.plot().svg();

  const ps::Normal sharp(-1.0, 2.0), wide(1.5, 0.5);
  const auto both = sharp.times(wide);
  Figure combined("Two sources, and their product", "x", -4, 6);
  combined
      .shade([&](double x) { return sharp(x) * wide(x); }, {-4, 6},
             {"f g, of height Z", Colour::grey})
      .curve(sharp, {"f", Colour::blue})
      .curve(wide, {"g", Colour::orange})
      .curve(both.function, {"f g / Z", Colour::green});
  files["product"] = combined.plot().svg();

  const ps::Beta f(12.0, 8.0), g(3.0, 1.0);
  const double factor = std::exp(ps::max_divergence(f, g)), touch = *ps::divergence_maximiser(f, g);
  Figure divergence("The least factor that lifts g above f", "x", 0, 1, 1.35);
  divergence.curve(f, {"f", Colour::blue})
      .curve(g, {"g", Colour::orange})
      .curve([&](double x) { return factor * g(x); }, {"g exp(Dmax)", Colour::orange, true});
  divergence.plot().points({touch}, {f(touch)}, {"the maximiser", Colour::black});
  files["divergence"] = divergence.plot().svg();

  for (const auto& [name, svg] : files) {
    if (argc > 1) ps::io::write_file(std::filesystem::path(argv[1]) / (name + ".svg"), svg);
  }
  const double peak = both.function.mode();
  const Eigen::Vector4d errors(rate(range.upper) - 0.3, beyond - rate(5),
                               factor * g(touch) - f(touch),
                               both.normaliser() - sharp(peak) * wide(peak));
  return errors.isZero(1e-12) ? 0 : 1;
}
