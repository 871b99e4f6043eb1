#pragma once

#include <possibility/nn/backpropagation.hpp>
#include <possibility/nn/run.hpp>

namespace possibility::nn {

/// Trains a network, which must outlive it.
template <KernelScalar T>
class Trainer {
 public:
  Trainer(Network<T>& network, const TrainOptions& options)
      : network_(&network),
        options_(options),
        tensor_options_(options_of_tensors(network, options)),
        groups_(group_parameters()),
        backpropagate_(network, {.frozen = [this](const TensorInfo& tensor) {
                         return tensor_options_.at(tensor.name).frozen;
                       }}) {
    detail::check_at_least("train", "epochs", options.epochs, 0);
    detail::check_at_least("train", "batch_size", options.batch_size, 1);
    detail::check_at_least("train", "decay_epochs", options.decay_epochs, 0);
    detail::check_at_least("train", "patience", options.patience, 0);
    detail::check_nonnegative("train", "clip_norm", options.clip_norm);
    check_optimiser(options.optimiser);
    if (options.averaging) options.averaging->check();
    if (options.augmentation.any() && network.input().pixels() == 1) {
      detail::bad_shape(
          "train", "the input is flat; augmentation needs it as Shape{height, width, channels}");
    }
  }

  [[nodiscard]] const Network<T>& network() const { return *network_; }
  [[nodiscard]] const TrainOptions& options() const { return options_; }
  [[nodiscard]] const TrainState<T>& state() const { return state_; }

  /// What `TrainOptions::tensors` said of each tensor, by its name.
  [[nodiscard]] const std::map<std::string, TensorOptions>& tensor_options() const {
    return tensor_options_;
  }

  /// The network with its averaged weights, or itself before there are any. It lasts until the next
  /// call.
  const Network<T>& averaged() {
    if (state_.average.empty()) return *network_;
    if (!averaged_) averaged_ = *network_;
    averaged_->set_weights(state_.average.mean);
    return *averaged_;
  }

  /// Continues from a saved run of the same network and options.
  void restore(const Weights<T>& weights, TrainState<T> state) {
    const Index size = state.optimiser.steps > 0 ? weights.parameters.size() : 0;
    detail::check_size("restore", "the first moment", state.optimiser.first.size(), size);
    detail::check_size("restore", "the second moment", state.optimiser.second.size(),
                       std::holds_alternative<Sgd>(options_.optimiser) ? 0 : size);
    if (state.best_epoch < -1 || state.best_epoch >= std::ssize(state.history)) {
      detail::bad_value("restore", "the best epoch is ", state.best_epoch,
                        "; expected one of the history");
    }
    network_->set_weights(weights);
    state_ = std::move(state);
    finished_ = false;
  }

  /// One update on one batch, for a loop of your own; it allocates nothing after the first.
  /// `loss(outputs, gradient)` writes the gradient in the outputs and returns the loss, as a number
  /// or as anything with a `value`. So does `loss(LossContext&)`. Averaging takes in every such
  /// step. A loss that is not finite is returned without an update, and such a gradient throws
  /// `Diverged`. In neither case does the network change.
  template <class Loss>
  double step(Eigen::Map<const RowMatrix<T>> inputs, Loss&& loss, double rate_factor = 1) {
    layers::check_inputs("train", inputs.data(), inputs.rows(), inputs.cols(),
                         [](Index row) { return row; });
    const Step done = update(inputs, loss, rate_factor);
    if (done.taken && options_.averaging)
      state_.average.add(network_->weights(), options_.averaging->decay);
    if (done.taken || !std::isfinite(done.loss)) return done.loss;
    throw Diverged("train: " + failure_of(done) + "; the weights are unchanged");
  }

  template <class Loss>
  double step(const RowMatrix<T>& inputs, Loss&& loss, double rate_factor = 1) {
    return step({inputs.data(), inputs.rows(), inputs.cols()}, loss, rate_factor);
  }

  /// Runs the epochs that are left. `inputs` and `targets` are Eigen matrices or expressions with a
  /// sample in each row, evaluated a batch at a time. `loss(outputs, targets, gradient, epoch)`
  /// is as for `step`; it may leave out `epoch`, or be `loss(LossContext&, targets)`.
  template <class Inputs, class Targets, class Loss>
  FitResult fit(const Eigen::DenseBase<Inputs>& inputs, const Eigen::DenseBase<Targets>& targets,
                Loss&& loss, const Callbacks<T>& callbacks = {}) {
    using Target = typename Targets::Scalar;
    using TargetRows =
        std::conditional_t<Targets::ColsAtCompileTime == 1, Vector<Target>, RowMatrix<Target>>;
    detail::check_at_least("train", "the number of rows", inputs.rows(), 1);
    detail::check_shape("train", "inputs", inputs, inputs.rows(), network_->input().size());
    detail::check_shape("train", "targets", targets, inputs.rows(), targets.cols());
    TargetRows gathered;
    gathered.resize(std::min(options_.batch_size, inputs.rows()), targets.cols());

    const auto load = [&](std::span<const Index> rows, T* out) {
      layers::gather_inputs(
          "train", inputs, [&](Index i) { return rows[i]; }, std::ssize(rows), out);
    };
    using TargetBatch = Eigen::Map<const TargetRows>;
    const auto targets_of = [&](std::span<const Index> rows) {
      for (Index i = 0; i < std::ssize(rows); ++i) gathered.row(i) = targets.row(rows[i]);
      return TargetBatch(gathered.data(), std::ssize(rows), gathered.cols());
    };
    const auto evaluate = [&](std::span<const Index> rows, LossContext<T>& context) {
      if constexpr (std::invocable<Loss&, LossContext<T>&, const TargetBatch&>) {
        const TargetBatch batch = targets_of(rows);
        if (!simd::all_finite(context.outputs.data(), context.outputs.size()))
          diverge("the outputs are not finite");
        return value_of(loss(context, batch));
      } else {
        const auto plain = [&](std::span<const Index> some, const Outputs& outputs,
                               Slopes& gradient) {
          const TargetBatch batch = targets_of(some);
          if constexpr (requires { loss(outputs, batch, gradient); }) {
            return value_of(loss(outputs, batch, gradient));
          } else {
            return value_of(loss(outputs, batch, gradient, context.epoch));
          }
        };
        return diagnosed(plain, rows, context);
      }
    };
    run({inputs.rows(), load, evaluate}, callbacks);
    return {state_.history, state_.best_epoch};
  }

 private:
  using Outputs = Eigen::Map<const RowMatrix<T>>;
  using Slopes = Eigen::Map<RowMatrix<T>>;

  /// The data and the loss, with their types erased.
  struct Task {
    Index rows;
    detail::FunctionRef<void(std::span<const Index>, T*)> load;
    detail::FunctionRef<double(std::span<const Index>, LossContext<T>&)> loss;
  };

  /// What the run draws at random. Their values are part of what a seed means.
  enum class Draw { dropout, order, augmentation };

  [[nodiscard]] std::uint64_t seed_for(Draw draw, Index step_or_epoch) const {
    return derive_seed(derive_seed(options_.seed, static_cast<std::uint64_t>(draw)), step_or_epoch);
  }

  static std::map<std::string, TensorOptions> options_of_tensors(const Network<T>& network,
                                                                 const TrainOptions& options) {
    std::map<std::string, TensorOptions> all;
    for (const TensorInfo& tensor : network.tensors()) {
      const TensorOptions own = all[tensor.name] =
          options.tensors ? options.tensors(tensor) : TensorOptions{};
      detail::check_nonnegative(tensor.name.c_str(), "learning_rate",
                                own.learning_rate.value_or(0));
      detail::check_nonnegative(tensor.name.c_str(), "weight_decay", own.weight_decay.value_or(0));
    }
    return all;
  }

  /// Neighbours that are trained alike share a group, and so one pass of the optimiser.
  [[nodiscard]] std::vector<ParameterGroup> group_parameters() const {
    std::vector<ParameterGroup> groups;
    for (const TensorInfo& tensor : network_->tensors()) {
      if (tensor.statistic) continue;
      const TensorOptions& own = tensor_options_.at(tensor.name);
      if (groups.empty() || groups.back().options != own) groups.push_back({tensor.offset, 0, own});
      groups.back().size = tensor.offset + tensor.size() - groups.back().offset;
    }
    return groups;
  }

  template <class Result>
  static double value_of(const Result& result) {
    if constexpr (requires { result.value; }) {
      return result.value;
    } else {
      return result;
    }
  }

  struct Step {
    double loss = 0;
    bool taken = false;
  };

  [[nodiscard]] std::string failure_of(const Step& step) const {
    if (!std::isfinite(step.loss)) return detail::concatenate("the loss is ", step.loss);
    return detail::concatenate("the gradient's length is ",
                               gradient_norm(backpropagate_.gradient()));
  }

  /// The forward pass moves batch norm's statistics, so a step that is not taken puts them back.
  template <class Loss>
  Step update(Outputs inputs, Loss&& loss, double rate_factor) {
    const auto seed = seed_for(Draw::dropout, state_.optimiser.steps);
    statistics_ = network_->weights().statistics;
    Step done;
    try {
      done.loss = value_of(backpropagate_(inputs, loss, seed));
      const Vector<T>& gradient = backpropagate_.gradient();
      const double norm = options_.clip_norm > 0 ? gradient_norm(gradient) : 0;
      constexpr double clip_margin = 1e-6;  // As in PyTorch.
      const double scale =
          norm > options_.clip_norm ? options_.clip_norm / (norm + clip_margin) : 1;
      // A gradient that is clipped has been measured already.
      done.taken = std::isfinite(done.loss) &&
                   (options_.clip_norm > 0 ? std::isfinite(norm) : is_usable(gradient, 1));
      if (done.taken) {
        layers::apply_gradient(options_.optimiser, state_.optimiser,
                               network_->changing().parameters, backpropagate_.gradient(),
                               rate_factor, scale, groups_);
      }
    } catch (const Diverged&) {
      throw;  // The best weights are in place already.
    } catch (...) {
      network_->changing().statistics = statistics_;
      throw;
    }
    if (!done.taken) network_->changing().statistics = statistics_;
    return done;
  }

  void run(const Task& task, const Callbacks<T>& callbacks) {
    if (options_.patience > 0 && !callbacks.validate) {
      detail::bad_value("train", "patience is ", options_.patience,
                        "; expected a validate callback with it");
    }
    if (finished_) return;
    if (state_.history.empty()) state_.best = network_->weights();
    const auto since_best = [&] {  // Counted from the first of equal scores.
      const auto lower = [](const EpochRecord& a, const EpochRecord& b) {
        return a.validation < b.validation;
      };
      return state_.history.end() -
             std::min_element(state_.history.begin(), state_.history.end(), lower) - 1;
    };
    while (std::ssize(state_.history) < options_.epochs &&
           (options_.patience == 0 || since_best() < options_.patience)) {
      const double loss = run_epoch(task, callbacks),
                   unknown = std::numeric_limits<double>::quiet_NaN();
      if (!network_->weights().all_finite()) diverge("the weights are not finite");
      const Network<T>& candidate = averaged();
      const double score = callbacks.validate ? callbacks.validate(candidate) : unknown;
      if (callbacks.validate && std::isnan(score)) diverge("the validation score is NaN");
      if (state_.best_epoch < 0 || !(score > state_.history[state_.best_epoch].validation)) {
        state_.best = candidate.weights();
        state_.best_epoch = std::ssize(state_.history);
      }
      state_.history.push_back({loss, score});
      if (callbacks.on_epoch && !callbacks.on_epoch(state_.history.back())) return;
    }
    network_->set_weights(state_.best);
    finished_ = true;
  }

  double run_epoch(const Task& task, const Callbacks<T>& callbacks) {
    const Index epoch = std::ssize(state_.history), width = network_->input().size();
    // A last batch that is too short to learn from is left out; its row differs in each epoch.
    const Index last = task.rows % options_.batch_size;
    const Index used =
        task.rows - (last < task.rows && last < backpropagate_.least_rows() ? last : 0);
    const Index batches = simd::divide_up(used, options_.batch_size),
                steps = batches * options_.epochs;
    const std::vector<Index> order = shuffled(task.rows, seed_for(Draw::order, epoch));
    std::optional<Random> random;
    if (options_.augmentation.any()) random.emplace(seed_for(Draw::augmentation, epoch));
    const Index decays = options_.decay_epochs > 0 ? epoch / options_.decay_epochs : 0;
    constexpr double decay_factor = 0.1;  // As in PyTorch's StepLR.
    const double decay = std::pow(decay_factor, decays);
    double total = 0;
    for (Index batch = 0; batch < batches; ++batch) {
      const Index first = batch * options_.batch_size,
                  count = std::min(options_.batch_size, used - first);
      const std::span rows(order.data() + first, count);
      T* inputs = inputs_.reserve((random ? 2 : 1) * count * width);
      T* originals = random ? inputs + count * width : inputs;
      task.load(rows, originals);
      for (Index i = 0; random && i < count; ++i) {
        augment(options_.augmentation, network_->input(), originals + i * width, inputs + i * width,
                *random);
      }
      const Index done = epoch * batches + batch;
      const Step outcome = update(
          Outputs(inputs, count, width),
          [&](LossContext<T>& context) {
            context.epoch = epoch;
            return task.loss(rows, context);
          },
          decay * schedule_factor(options_.schedule, done, steps));
      if (!outcome.taken) diverge(failure_of(outcome));
      total += outcome.loss * static_cast<double>(count);
      average(done + 1, steps, callbacks);
      if (callbacks.on_step)
        callbacks.on_step({epoch, done + 1, steps, total / static_cast<double>(first + count)});
    }
    return total / static_cast<double>(used);
  }

  void average(Index step, Index steps, const Callbacks<T>& callbacks) {
    const std::optional<Averaging>& averaging = options_.averaging;
    if (!averaging || !averaging->includes(step, steps)) return;
    state_.average.add(network_->weights(), averaging->decay);
    if (!averaging->ends_window(step, steps)) return;
    state_.average.count = 0;
    if (callbacks.on_average) callbacks.on_average(averaged());
  }

  /// A loss refuses either a target or the outputs. A target is at fault if it is still refused
  /// with outputs of 0, and then its row in the whole data is named.
  double diagnosed(
      detail::FunctionRef<double(std::span<const Index>, const Outputs&, Slopes&)> loss,
      std::span<const Index> rows, LossContext<T>& context) {
    const Outputs& outputs = context.outputs;
    try {
      return loss(rows, outputs, context.gradient);
    } catch (const std::domain_error& refusal) {
      const Vector<T> zeros = Vector<T>::Zero(outputs.cols());
      Slopes slopes(context.gradient.data(), 1, outputs.cols());
      std::vector<std::string> causes;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        try {
          loss(rows.subspan(i, 1), Outputs(zeros.data(), 1, outputs.cols()), slopes);
        } catch (const std::domain_error& error) {
          causes.push_back(detail::concatenate("row ", rows[i], ", taken alone: ", error.what()));
        }
      }
      if (causes.size() == rows.size() && rows.size() > 1) throw;  // No row is special.
      if (!causes.empty()) detail::bad_value("train", causes.front());
      diverge(refusal.what());
    }
  }

  [[noreturn]] void diverge(const std::string& cause) {
    network_->set_weights(state_.best);
    throw Diverged(detail::concatenate("train: diverged in epoch ", state_.history.size() + 1, " (",
                                       cause, "). Try a lower learning rate or clip_norm"));
  }

  Network<T>* network_;
  TrainOptions options_;
  std::map<std::string, TensorOptions> tensor_options_;
  std::vector<ParameterGroup> groups_;
  TrainState<T> state_;
  std::optional<Network<T>> averaged_;
  Backpropagation<T> backpropagate_;
  Buffer<T> inputs_;
  Vector<T> statistics_;  ///< as they were before this step
  bool finished_ = false;
};

}  // namespace possibility::nn
