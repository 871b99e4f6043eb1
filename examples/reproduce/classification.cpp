#include <possibility/io/checkpoint.hpp>
#include <possibility/loss/dappr.hpp>
#include <possibility/loss/ensemble.hpp>

#include "classification.hpp"

namespace experiments {

Partition hold_out(const Images& images, double fraction, std::uint64_t seed) {
  const nn::Split split = nn::split(images.pixels.rows(), fraction, seed);
  if (split.held_out.empty())
    throw std::runtime_error("there are too few training images to hold some out for validation");
  return {subset(images, split.training), subset(images, split.held_out)};
}

TrainedNetwork train_network(const Method& method, Recipe recipe, const Partition& data,
                             std::uint64_t seed, const JobProgress& place,
                             const std::filesystem::path& checkpoint) {
  nn::Network<float> network(data.training.shape, recipe.layers, seed);
  recipe.training.seed = seed;
  nn::Trainer trainer(network, recipe.training);
  if (exists(checkpoint)) ps::io::load_checkpoint(checkpoint, trainer);

  nn::Weights<float> last = network.weights();
  nn::Progress now{};
  const auto done = [&] {
    return place.start +
           place.share * static_cast<double>(now.step) / static_cast<double>(now.steps);
  };
  const auto status = [&] {
    return report::join(place.label, ": epoch ", now.epoch + 1, '/', recipe.training.epochs,
                        ", loss ", report::fixed(now.loss, 4));
  };
  const auto loss = [&](const auto& logits, const auto& labels, auto& gradient, Index epoch) {
    const auto t = static_cast<double>(epoch);
    return method.loss({logits, labels, gradient, recipe.lambda(t),
                        ps::LambdaSchedule::warm_up(1)(t), recipe.fisher_weight});
  };
  const auto validate = [&](const nn::Network<float>& current) {
    return 100 - accuracy(method.scores(current.predict(data.validation.inputs())),
                          data.validation.labels);
  };
  const auto on_step = [&](const nn::Progress& progress) {
    now = progress;
    place.meter.update(status(), done());
  };
  const auto on_epoch = [&](const nn::EpochRecord& record) {
    last = network.weights();
    if (!checkpoint.empty()) ps::io::save_checkpoint(checkpoint, trainer);
    place.meter.line(
        status() + ", validation accuracy " + report::fixed(100 - record.validation, 2), done());
    return true;
  };
  const nn::FitResult result = trainer.fit(data.training.inputs(), data.training.labels, loss,
                                           {validate, on_step, on_epoch});
  if (recipe.keeps_last) network.set_weights(last);
  return {network, result.history};
}

ps::Scores<float> ImageClassifier::scores(const Images& images) const {
  if (projected) return projected(images).scores;
  constexpr std::uint64_t dropout_passes = 10;
  const bool samples = method.inference == Method::Inference::dropout;
  std::vector<ps::Scores<float>> members;
  for (const nn::Network<float>& network : networks) {
    nn::Predictor<float> predict(network);
    ps::RowMatrix<float> logits(images.size(), network.output().size());
    for (std::uint64_t pass = 0; pass < (samples ? dropout_passes : 1); ++pass) {
      predict(images.inputs(), logits, samples ? std::optional(pass) : std::nullopt);
      members.push_back(method.scores(logits));
    }
  }
  return method.inference == Method::Inference::single ? members.front()
                                                       : ps::ensemble_scores(members);
}

ps::RowMatrix<float> logits_of(const nn::Network<float>& network, const Images& images) {
  return network.predict(images.inputs());
}

double seconds_per_sample(const nn::Layers& layers, const Images& images) {
  constexpr Index batch_size = 64, steps = 3;
  constexpr double with_validation = 1.1;  // Validation adds about a tenth to an epoch.
  nn::Network<float> network(images.shape, layers);
  nn::Trainer trainer(network, {});
  const Images batch = sample(images, batch_size);
  const ps::RowMatrix<float> inputs = batch.inputs();
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < steps; ++i) {
    const cli::ProgressMeter clock;
    trainer.step(inputs, [&](const auto& logits, auto& gradient) {
      return ps::dappr_loss(logits, batch.labels, gradient);
    });
    best = std::min(best, clock.seconds());
  }
  return with_validation * best / static_cast<double>(batch.size());
}

}  // namespace experiments
