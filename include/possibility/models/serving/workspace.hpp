#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

namespace possibility {

/// A model's results and buffers, for one thread: `Classifier::Workspace` or
/// `Regressor::Workspace`. It serves any model of its kind, and keeps the last one's fit alive.
template <class Fitted, class Results>
class ModelWorkspace {
 public:
  Results results;

  /// The buffers are made anew only when `fitted` is not the fit of the last call.
  typename Fitted::Buffers& buffers_for(const std::shared_ptr<const Fitted>& fitted) {
    if (fitted != fitted_ || !buffers_) {
      buffers_.reset();
      fitted_ = fitted;
      buffers_.emplace(fitted_->buffers());
    }
    return *buffers_;
  }

 private:
  std::shared_ptr<const Fitted> fitted_;
  std::optional<typename Fitted::Buffers> buffers_;
};

namespace detail {

template <class Fitted>
const Fitted& require_fitted(const char* where, const std::shared_ptr<const Fitted>& fitted) {
  if (!fitted)
    throw std::logic_error(where + std::string(": not fitted; expected a call of fit first"));
  return *fitted;
}

}  // namespace detail
}  // namespace possibility
