#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace cli {

inline std::string fixed(double value, int decimals) {
  return (std::ostringstream() << std::fixed << std::setprecision(decimals) << value).str();
}

/// Prints rows of ASCII cells in columns: the first to the left, the others to the right.
inline void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<int> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      std::cout << (i == 0 ? std::left : std::right) << std::setw(widths[i] + (i == 0 ? 0 : 3))
                << row[i];
    }
    std::cout << '\n';
  }
}

/// Reports a long job on stderr, with the time left. Only a terminal gets the lines that
/// overwrite each other.
class ProgressMeter {
 public:
  /// `done` is the finished fraction of the whole job.
  void update(const std::string& text, double done) {
    if (!terminal_ || seconds() - shown_ < 0.2) return;
    shown_ = seconds();
    std::cerr << "\r\033[K" << text << left(done) << std::flush;
  }

  void line(const std::string& text, double done) const {
    std::cerr << (terminal_ ? "\r\033[K" : "") << text << left(done) << '\n';
  }

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  [[nodiscard]] std::string left(double done) const {
    if (done <= 0 || done >= 1) return "";
    const double rest = seconds() * (1 - done) / done;
    return ", " + (rest < 120 ? fixed(rest, 0) + " s" : fixed(rest / 60, 0) + " min") + " left";
  }

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  double shown_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace cli
