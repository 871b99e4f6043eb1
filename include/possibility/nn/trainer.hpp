#pragma once

#include <possibility/nn/augmentation.hpp>
#include <possibility/nn/network.hpp>
#include <possibility/nn/optimiser.hpp>

#include <functional>

namespace possibility::nn {

struct TrainOptions {
  Index epochs = 10;
  Index batch_size = 64;
  Optimiser optimiser = Adam{};
  Schedule schedule = Schedule::constant;
  Index decay_epochs = 0;  ///< if positive, also divide the learning rate by 10 this often
  double clip_norm = 0;    ///< if positive, a longer gradient is scaled down to this length
  Index patience = 0;      ///< if positive, stop after this many epochs with no better validation
  Augmentation augmentation{};
  std::uint64_t seed = 0;  ///< of shuffling, dropout and augmentation
};

struct EpochRecord {
  double loss;        ///< the mean over the training rows
  double validation;  ///< NaN without `validate`
};

struct FitResult {
  std::vector<EpochRecord> history;
  Index best_epoch;  ///< an index into `history`, or -1
};

struct Progress {
  Index epoch;  ///< from 0
  Index step;   ///< steps done, over all epochs
  Index steps;  ///< steps in the whole run
  double loss;  ///< the mean so far in this epoch
};

template <KernelScalar T>
struct Callbacks {
  /// After each epoch, a score on held-out rows; lower is better. The run ends on the weights
  /// that scored best, the latest of them in a tie.
  std::function<double(const Network<T>&)> validate{};
  std::function<void(const Progress&)> on_step{};
  /// After each epoch and its validation: the place to save a checkpoint. Returning false pauses
  /// the run, and another call of `fit` continues it.
  std::function<bool(const EpochRecord&)> on_epoch{};
};

/// All that a run needs, beside the network's weights, to continue to the same bits.
template <KernelScalar T>
struct TrainState {
  OptimiserState<T> optimiser{};
  std::vector<EpochRecord> history{};
  Weights<T> best{};
  Index best_epoch = -1;  ///< an index into `history`
};

/// Thrown when a run's numbers stop being finite. The network then holds its best weights, or
/// without validation those of its last whole epoch. After `Trainer::step` it is as it was.
class Diverged : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Trains a network, which must outlive it.
template <KernelScalar T>
class Trainer {
 public:
  Trainer(Network<T>& network, const TrainOptions& options)
      : network_(&network), options_(options), backpropagate_(network) {
    detail::check_at_least("train", "epochs", options.epochs, 0);
    detail::check_at_least("train", "batch_size", options.batch_size, 1);
    detail::check_at_least("train", "decay_epochs", options.decay_epochs, 0);
    detail::check_at_least("train", "patience", options.patience, 0);
    detail::check_nonnegative("train", "clip_norm", options.clip_norm);
    check_optimiser(options.optimiser);
    if (options.augmentation.any() && network.input().pixels() == 1) {
      detail::bad_shape(
          "train", "the input is flat; augmentation needs it as Shape{height, width, channels}");
    }
  }

  [[nodiscard]] const Network<T>& network() const { return *network_; }
  [[nodiscard]] const TrainOptions& options() const { return options_; }
  [[nodiscard]] const TrainState<T>& state() const { return state_; }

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
  /// or as anything with a `value`. A loss that is not finite is returned without an update, and
  /// such a gradient throws `Diverged`. In neither case does the network change.
  template <class Loss>
  double step(Eigen::Map<const RowMatrix<T>> inputs, Loss&& loss, double rate_factor = 1) {
    layers::check_inputs("train", inputs.data(), inputs.rows(), inputs.cols(),
                         [](Index row) { return row; });
    const Step done = update(inputs, loss, rate_factor);
    if (done.taken || !std::isfinite(done.loss)) return done.loss;
    throw Diverged("train: " + done.failure() + "; the weights are unchanged");
  }

  template <class Loss>
  double step(const RowMatrix<T>& inputs, Loss&& loss, double rate_factor = 1) {
    return step({inputs.data(), inputs.rows(), inputs.cols()}, loss, rate_factor);
  }

  /// Runs the epochs that are left. `inputs` and `targets` are Eigen matrices or expressions with a
  /// sample in each row, evaluated a batch at a time. `loss(outputs, targets, gradient, epoch)`
  /// is as for `step`; it may leave out `epoch`.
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
    const auto evaluate = [&](std::span<const Index> rows, const Outputs& outputs,
                              Slopes& gradient) {
      for (Index i = 0; i < std::ssize(rows); ++i) gathered.row(i) = targets.row(rows[i]);
      const Eigen::Map<const TargetRows> batch(gathered.data(), std::ssize(rows), gathered.cols());
      if constexpr (requires { loss(outputs, batch, gradient); }) {
        return value_of(loss(outputs, batch, gradient));
      } else {
        return value_of(loss(outputs, batch, gradient, std::ssize(state_.history)));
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
    detail::FunctionRef<double(std::span<const Index>, const Outputs&, Slopes&)> loss;
  };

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
    double norm = 0;  ///< of the gradient
    bool taken = false;

    [[nodiscard]] std::string failure() const {
      return std::isfinite(loss) ? detail::concatenate("the gradient's length is ", norm)
                                 : detail::concatenate("the loss is ", loss);
    }
  };

  /// The forward pass moves batch norm's statistics, so a step that is not taken puts them back.
  template <class Loss>
  Step update(Outputs inputs, Loss&& loss, double rate_factor) {
    const auto seed = derive_seed(derive_seed(options_.seed, 0), state_.optimiser.steps);
    statistics_ = network_->weights().statistics;
    Step done;
    try {
      done.loss = value_of(backpropagate_(inputs, loss, seed));
      done.norm = gradient_norm(backpropagate_.gradient());
      const bool clips = options_.clip_norm > 0 && done.norm > options_.clip_norm;
      const double scale = clips ? options_.clip_norm / (done.norm + 1e-6) : 1;
      done.taken = std::isfinite(done.loss) && is_usable_norm<T>(done.norm * scale);
      if (done.taken) {
        apply_gradient(options_.optimiser, state_.optimiser, network_->changing().parameters,
                       backpropagate_.gradient(), rate_factor, scale);
      }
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
      const double score = callbacks.validate ? callbacks.validate(*network_) : unknown;
      if (callbacks.validate && std::isnan(score)) diverge("the validation score is NaN");
      if (state_.best_epoch < 0 || !(score > state_.history[state_.best_epoch].validation)) {
        state_.best = network_->weights();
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
        task.rows - (last < task.rows && last < network_->graph_->least_rows ? last : 0);
    const Index batches = simd::divide_up(used, options_.batch_size),
                steps = batches * options_.epochs;
    const std::vector<Index> order =
        shuffled(task.rows, derive_seed(derive_seed(options_.seed, 1), epoch));
    std::optional<Random> random;
    if (options_.augmentation.any())
      random.emplace(derive_seed(derive_seed(options_.seed, 2), epoch));
    const Index decays = options_.decay_epochs > 0 ? epoch / options_.decay_epochs : 0;
    const double decay = std::pow(0.1, decays);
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
          [&](const Outputs& outputs, Slopes& gradient) {
            return checked_loss(task, rows, outputs, gradient);
          },
          decay * schedule_factor(options_.schedule, done, steps));
      if (!outcome.taken) diverge(outcome.failure());
      total += outcome.loss * static_cast<double>(count);
      if (callbacks.on_step)
        callbacks.on_step({epoch, done + 1, steps, total / static_cast<double>(first + count)});
    }
    return total / static_cast<double>(used);
  }

  /// A loss refuses either a target or the outputs. A target is at fault if it is still refused
  /// with outputs of 0, and then its row in the whole data is named.
  double checked_loss(const Task& task, std::span<const Index> rows, const Outputs& outputs,
                      Slopes& gradient) {
    try {
      return task.loss(rows, outputs, gradient);
    } catch (const std::domain_error& refusal) {
      const Vector<T> zeros = Vector<T>::Zero(outputs.cols());
      Slopes slopes(gradient.data(), 1, outputs.cols());
      std::vector<std::string> causes;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        try {
          task.loss(rows.subspan(i, 1), Outputs(zeros.data(), 1, outputs.cols()), slopes);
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
    throw Diverged(detail::concatenate(
        "train: diverged in epoch ", state_.history.size() + 1, " (", cause,
        "); the best weights so far are kept. Try a lower learning rate or clip_norm"));
  }

  Network<T>* network_;
  TrainOptions options_;
  TrainState<T> state_;
  Backpropagation<T> backpropagate_;
  layers::Buffer<T> inputs_;
  Vector<T> statistics_;  ///< as they were before this step
  bool finished_ = false;
};

}  // namespace possibility::nn
