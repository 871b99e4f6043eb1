#pragma once

// A comparison of overlapping intervals is true at some points and false at others. To bound a
// function that branches on one, we call it once for each sequence of outcomes.

#include <possibility/detail/check.hpp>

#include <bit>
#include <cstdint>
#include <utility>

namespace possibility::detail {

/// While one exists, it answers this thread's undecided comparisons, depth first.
class Branches {
 public:
  Branches() : outer_(std::exchange(current(), this)) {}
  ~Branches() { current() = outer_; }
  Branches(const Branches&) = delete;
  Branches& operator=(const Branches&) = delete;

  static bool outcome(bool may_be_true, bool may_be_false) {
    if (!may_be_true || !may_be_false) return may_be_true;
    if (current() == nullptr) {
      bad_value("IntervalNumber",
                "the comparison holds at some points only; expected intervals that do not "
                "overlap, or a call from an enclosure, which tries both outcomes");
    }
    return current()->choose();
  }

  /// Whether any comparison was undecided.
  [[nodiscard]] bool any() const { return depth_ > 0 || paths_ > 1; }
  /// Whether there were too many paths to try them all.
  [[nodiscard]] bool abandoned() const { return depth_ > max_depth || paths_ > max_paths; }

  /// Prepares for the next call, unless every path has been tried or they are `abandoned`.
  bool next_path() {
    if (abandoned()) return false;
    int last = depth_ - 1;
    while (last >= 0 && is_true_at(last)) --last;
    if (last < 0) return false;
    const std::uint64_t bit = std::uint64_t{1} << last;
    outcomes_ = (outcomes_ & (bit - 1)) | bit;
    depth_ = 0;
    ++paths_;
    return !abandoned();
  }

 private:
  static constexpr int max_depth = 63;
  static constexpr int max_paths = 256;

  static Branches*& current() {
    thread_local Branches* branches = nullptr;
    return branches;
  }

  [[nodiscard]] bool is_true_at(int depth) const { return ((outcomes_ >> depth) & 1U) != 0; }

  /// Beyond `max_depth` the answers follow the Thue-Morse sequence. It has no period, so that a
  /// loop that waits for one of them ends.
  bool choose() {
    const int depth = depth_++;
    return depth < max_depth ? is_true_at(depth)
                             : std::popcount(static_cast<unsigned>(depth)) % 2 == 1;
  }

  Branches* outer_;
  std::uint64_t outcomes_ = 0;  ///< bit k answers undecided comparison k
  int depth_ = 0;
  int paths_ = 1;
};

}  // namespace possibility::detail
