#pragma once

// SVG plots, on the standard library alone.
//
//     report::Plot plot("Loss", {.label = "epoch"}, {.label = "loss", .log = true});
//     plot.line(epochs, losses, {.label = "training"});
//     possibility::io::write_file("loss.svg", plot.svg());

#include "axis.hpp"

#include <array>
#include <utility>

namespace report {

/// The first six are Okabe and Ito's, which readers with any colour vision can tell apart.
enum class Colour { blue, orange, green, red, purple, sky, grey, black };

struct Style {
  std::string label{};             ///< without one, the series is not in the legend
  std::optional<Colour> colour{};  ///< by default, the next in turn
  bool dashed = false;             ///< for a line
};

/// Series are drawn in the order added. Values that an axis cannot show (not finite, or not
/// positive on a log scale) are left out, and break a line or band. Series of unequal lengths
/// throw `std::invalid_argument`.
class Plot {
 public:
  Plot(std::string title, Axis x, Axis y)
      : title_(std::move(title)), x_(std::move(x)), y_(std::move(y)) {}

  Plot& line(const Values& x, const Values& y, Style style = {}) {
    return add({Kind::line, x, y, y, std::move(style)});
  }

  Plot& points(const Values& x, const Values& y, Style style = {}) {
    return add({Kind::points, x, y, y, std::move(style)});
  }

  Plot& band(const Values& x, const Values& lower, const Values& upper, Style style = {}) {
    return add({Kind::band, x, lower, upper, std::move(style)});
  }

  /// The samples' density in equal bins, between the x axis's limits where it has them. Samples
  /// outside those still count towards the total. On a log axis, bins and density are of log10 x.
  Plot& histogram(const Values& samples, int bins, Style style = {}) {
    if (bins < 1) throw std::invalid_argument("plot: a histogram needs at least one bin");
    const auto warp = [&](double x) { return x_.log ? std::log10(x) : x; };
    Values shown;
    for (const double sample : samples) {
      if (std::isfinite(warp(sample))) shown.push_back(warp(sample));
    }
    Series bars{Kind::bars, {}, {}, {}, std::move(style)};
    if (shown.empty()) return add(std::move(bars));
    const auto [least, most] = std::minmax_element(shown.begin(), shown.end());
    const double low = x_.lower ? warp(*x_.lower) : *least;
    const double high = x_.upper ? warp(*x_.upper) : *most;
    const double width = (high > low ? high - low : 1) / bins;
    Values density(bins);
    for (const double x : shown) {
      if (!(x >= low && x <= high)) continue;
      density[std::min(bins - 1, static_cast<int>((x - low) / width))] +=
          1 / (width * static_cast<double>(shown.size()));
    }
    for (int i = 0; i < 2 * bins; ++i) {
      const int bin = i / 2;
      const double edge = low + width * (bin + i % 2);
      bars.x.push_back(x_.log ? std::pow(10, edge) : edge);
      bars.upper.push_back(density[bin]);
    }
    bars.lower.assign(bars.x.size(), 0);
    if (!y_.log && !y_.lower) y_.lower = 0;
    return add(std::move(bars));
  }

  /// A whole SVG document, which can also stand inside HTML.
  [[nodiscard]] std::string svg() const {
    Values xs, ys;
    for (const Series& series : series_) {
      xs.insert(xs.end(), series.x.begin(), series.x.end());
      ys.insert(ys.end(), series.lower.begin(), series.lower.end());
      ys.insert(ys.end(), series.upper.begin(), series.upper.end());
    }
    const Scale x(x_, xs, left, right), y(y_, ys, bottom, top);
    std::string marks;
    for (const Series& series : series_) marks += draw(series, outline(series, x, y));
    const auto [legend, height] = draw_legend();
    // A nested <svg> clips the marks, and unlike a clip path needs no id that is unique on a page.
    return join("<svg xmlns='http://www.w3.org/2000/svg' role='img' width='", page_width,
                "' height='", height, "' viewBox='0 0 ", page_width, ' ', height,
                "' font-family='sans-serif' font-size='12' text-anchor='middle' fill='#222'>",
                "<title>", escape(title_), "</title><rect width='100%' height='100%' fill='#fff'/>",
                draw_axes(x, y), "<svg x='", left, "' y='", top, "' width='", right - left,
                "' height='", bottom - top, "' viewBox='", left, ' ', top, ' ', right - left, ' ',
                bottom - top, "'>", marks, "</svg>", legend, "</svg>\n");
  }

 private:
  enum class Kind { line, points, band, bars };

  struct Series {
    Kind kind;
    Values x;
    Values lower;
    Values upper;
    Style style;
  };

  static constexpr double page_width = 520, left = 66, right = 504, top = 34, bottom = 294;
  static constexpr std::array palette{"#0072b2", "#e69f00", "#009e73", "#d55e00",
                                      "#cc79a7", "#56b4e9", "#888888", "#222222"};

  Plot& add(Series series) {
    for (const std::size_t size : {series.lower.size(), series.upper.size()}) {
      if (size == series.x.size()) continue;
      throw std::invalid_argument(join("plot '", title_, "': a series has ", series.x.size(),
                                       " values of x and ", size, " of y"));
    }
    if (!series.style.colour) series.style.colour = static_cast<Colour>(turn_++ % palette.size());
    series_.push_back(std::move(series));
    return *this;
  }

  /// Path data: each unbroken run along its upper edge and, if it is filled, back along its lower.
  static std::string outline(const Series& series, const Scale& x, const Scale& y) {
    const bool bars = series.kind == Kind::bars, filled = bars || series.kind == Kind::band;
    const auto shows = [&](std::size_t i) {
      return i < series.x.size() && x.shows(series.x[i]) &&
             (bars || (y.shows(series.lower[i]) && y.shows(series.upper[i])));
    };
    const auto at = [&](std::size_t i, const Values& edge) {
      return join(x.pixel(series.x[i]), ',', y.pixel(edge[i]));
    };
    std::string path;
    for (std::size_t i = 0, first = 0; i < series.x.size(); ++i) {
      if (!shows(i)) {
        first = i + 1;
      } else if (i == first || series.kind == Kind::points) {
        path += 'M' + at(i, series.upper) + "h0";
      } else {
        path += 'L' + at(i, series.upper);
      }
      if (!filled || !shows(i) || shows(i + 1)) continue;
      for (std::size_t j = i + 1; j-- > first;) path += 'L' + at(j, series.lower);
    }
    return path;
  }

  static std::string draw(const Series& series, const std::string& path) {
    const char* colour = palette[static_cast<int>(series.style.colour.value_or(Colour::black))];
    if (series.kind == Kind::band || series.kind == Kind::bars) {
      return join("<path d='", path, "' fill='", colour, "' fill-opacity='",
                  series.kind == Kind::band ? 0.25 : 0.5, "'/>");
    }
    return join("<path d='", path, "' fill='none' stroke='", colour,
                "' stroke-linecap='round' stroke-linejoin='round' stroke-width='",
                series.kind == Kind::line ? 1.8
                : series.x.size() > 100   ? 3
                                          : 6,
                series.style.dashed ? "' stroke-dasharray='5 5'/>" : "'/>");
  }

  static std::string text(double x, double y, std::string_view content, const char* style = "") {
    return join("<text x='", x, "' y='", y, "' ", style, '>', escape(content), "</text>");
  }

  [[nodiscard]] std::string draw_axes(const Scale& x, const Scale& y) const {
    const auto number = [](double tick) { return join(std::setprecision(7), tick); };
    std::string grid, labels;
    for (const double tick : x.ticks()) {
      grid += join('M', x.pixel(tick), ',', top, 'V', bottom);
      labels += text(x.pixel(tick), bottom + 16, number(tick));
    }
    for (const double tick : y.ticks()) {
      grid += join('M', left, ',', y.pixel(tick), 'H', right);
      labels += text(left - 6, y.pixel(tick) + 4, number(tick), "text-anchor='end'");
    }
    return join("<path d='", grid, "' stroke='#e8e8e8'/><path d='M", left, ',', top, 'V', bottom,
                'H', right, "' fill='none' stroke='#666'/>", labels,
                text((left + right) / 2, 20, title_, "font-size='14' font-weight='bold'"),
                text((left + right) / 2, bottom + 34, x_.label),
                text(-(top + bottom) / 2, 14, y_.label, "transform='rotate(-90)'"));
  }

  /// The legend, in rows under the axes where it hides no data, and the height that it needs.
  [[nodiscard]] std::pair<std::string, double> draw_legend() const {
    std::string legend;
    double x = left, y = bottom + 54;
    for (const Series& series : series_) {
      if (series.style.label.empty()) continue;
      const double width = 38 + 6.5 * static_cast<double>(series.style.label.size());
      if (x > left && x + width > page_width) {
        x = left;
        y += 18;
      }
      const std::string key = series.kind == Kind::line     ? join('M', x, ',', y - 4, "h18")
                              : series.kind == Kind::points ? join('M', x + 9, ',', y - 4, "h0")
                                                            : join('M', x, ',', y, "h18v-9h-18");
      legend += draw(series, key) + text(x + 24, y, series.style.label, "text-anchor='start'");
      x += width;
    }
    return {legend, y + 10};
  }

  std::string title_;
  Axis x_;
  Axis y_;
  std::vector<Series> series_;
  std::size_t turn_ = 0;
};

}  // namespace report
