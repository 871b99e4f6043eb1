#pragma once

// The cuts of a unimodal function of one variable, as a formula in the cuts of others.

#include <possibility/domain.hpp>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace possibility::detail {

/// Formulas share their operands, and one evaluation visits each of those once. So a loop such as
/// x = x + x * c takes linear time, and no stack, however long it runs.
template <Real T>
class CutGraph {
 public:
  using Cuts = std::span<const Interval<T>>;
  /// The cut at a log level, from the operands' cuts at that level.
  using Rule = std::function<Interval<T>(const T&, Cuts)>;

  CutGraph() = default;

  /// `log_height` is the log of the function's greatest value. Above it, the cut is `nothing()`.
  CutGraph(Rule rule, const T& log_height, const std::vector<CutGraph>& operands = {}) {
    auto node = std::make_shared<Node>(std::move(rule), log_height);
    std::vector<Interval<T>> cores, supports;
    for (const CutGraph& operand : operands) {
      node->operands.push_back(operand.node_);
      cores.push_back(operand(log_height));
      supports.push_back(operand(-infinity<T>()));
    }
    if (!operands.empty()) {
      node->core = node->rule(log_height, cores);
      node->support = node->rule(-infinity<T>(), supports);
    }
    node_ = std::move(node);
  }

  /// The same cuts at other levels: its cut at a log level is this one's at `own_level` of that.
  [[nodiscard]] CutGraph relevelled(std::function<T(const T&)> own_level,
                                    const T& log_height) const {
    auto node = std::make_shared<Node>([](const T& /*log_level*/, Cuts cuts) { return cuts[0]; },
                                       log_height);
    node->operands.push_back(node_);
    node->operand_level = [level = std::move(own_level), top = node_->log_height](
                              const T& log_level) { return std::min<T>(level(log_level), top); };
    CutGraph result;
    result.node_ = std::move(node);
    return result;
  }

  /// The hull of this and another interval is that interval.
  static Interval<T> nothing() { return {infinity<T>(), -infinity<T>()}; }

  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] const T& log_height() const { return node_->log_height; }

  Interval<T> operator()(const T& log_level) const {
    if (const auto cut = node_->without_operands(log_level)) return *cut;
    struct Visit {
      const Node* node;
      T log_level;
      std::size_t operands_done;
      bool shared;
    };
    std::vector<Visit> path{{node_.get(), log_level, 0, false}};
    std::vector<Interval<T>> cuts;
    cuts.reserve(usual_depth);
    std::map<std::pair<const Node*, T>, Interval<T>> known;
    while (!path.empty()) {
      Visit& visit = path.back();
      const Node& node = *visit.node;
      const std::size_t count = node.operands.size();
      if (visit.operands_done == count) {
        const Interval<T> cut = node.rule(visit.log_level, Cuts(cuts).last(count));
        cuts.resize(cuts.size() - count);
        cuts.push_back(cut);
        if (visit.shared) known.insert({{&node, visit.log_level}, cut});
        path.pop_back();
        continue;
      }
      const auto& operand = node.operands[visit.operands_done++];
      const T level = node.operand_level ? node.operand_level(visit.log_level) : visit.log_level;
      if (const auto found = known.find({operand.get(), level}); found != known.end()) {
        cuts.push_back(found->second);
      } else if (const auto cut = operand->without_operands(level)) {
        cuts.push_back(*cut);
      } else {
        path.push_back({operand.get(), level, 0, operand.use_count() > 1});
      }
    }
    return cuts.back();
  }

 private:
  static constexpr std::size_t usual_depth = 8;

  struct Node {
    Rule rule;
    T log_height;
    /// Mutable so that the destructor can take a chain apart without recursion.
    mutable std::vector<std::shared_ptr<const Node>> operands;
    std::function<T(const T&)> operand_level;  ///< empty if that is the node's own
    std::optional<Interval<T>> core, support;  ///< kept, so that adding a step takes constant time

    Node(Rule cut_rule, const T& height) : rule(std::move(cut_rule)), log_height(height) {}
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;

    ~Node() {
      while (!operands.empty()) {
        const std::shared_ptr<const Node> last = std::move(operands.back());
        operands.pop_back();
        if (last.use_count() > 1) continue;
        operands.insert(operands.end(), last->operands.begin(), last->operands.end());
        last->operands.clear();
      }
    }

    /// The cut, if it can be had without those of the operands.
    [[nodiscard]] std::optional<Interval<T>> without_operands(const T& log_level) const {
      if (log_level > log_height) return nothing();
      if (operands.empty()) return rule(log_level, {});
      if (log_level == log_height) return core;
      if (!is_finite(log_level)) return support;
      return std::nullopt;
    }
  };

  std::shared_ptr<const Node> node_;
};

}  // namespace possibility::detail
