#pragma once

#include "../report/text.hpp"

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <string>

namespace cli {

using report::fixed;

/// In the largest unit of which there are at least two.
inline std::string duration_text(double seconds) {
  if (seconds < 120) return fixed(seconds, 0) + " s";
  return seconds < 7200 ? fixed(seconds / 60, 0) + " min" : fixed(seconds / 3600, 1) + " h";
}

/// Reports a long job on stderr, with the time left. Only a terminal gets the lines that
/// overwrite each other.
class ProgressMeter {
 public:
  /// Whether `update` would show anything now.
  [[nodiscard]] bool is_due() const {
    constexpr double seconds_between_updates = 0.2;
    return terminal_ && seconds() - shown_ >= seconds_between_updates;
  }

  /// `done` is the finished fraction of the whole job.
  void update(const std::string& text, double done) {
    if (!is_due()) return;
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
    return ", " + duration_text(seconds() * (1 - done) / done) + " left";
  }

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  double shown_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace cli
