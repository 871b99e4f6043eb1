// Projected evidence beside the usual ways to detect unknown images, each read from the same
// network.

#include "study.hpp"

namespace cli {
namespace {

/// Label smoothing harms the scores that read logits, so they also get a network without it.
std::vector<Arm> detector_arms(const Study& study) {
  const Recipe recipe = study.protocol.fast_recipe(
      nn::convnet(study.protocol.layers.back().outputs), study.options.epochs);
  return {{"smoothed labels", methods().at("projected"), recipe},
          {"plain labels", methods().at("cross-entropy"), recipe}};
}

Json detector_figures(const Trial& trial) {
  const nn::Network<float>& network = trial.classifier.networks.front();
  const ps::Classifier projected =
      trial.classifier.projected ? *trial.classifier.projected : project(network, trial.data);
  // As Lee et al. (2018) do without their input perturbation: the last hidden layer as it is.
  const ps::Classifier plain =
      project(network, trial.data,
              {.features = ps::FeatureChoice{{std::ssize(network.layers()) - 2}},
               .space = ps::FeatureSpace::plain});
  const auto uncertainties = [&](const Images& images) {
    const ps::RowMatrix<float> logits = network.predict(images.inputs());
    const Eigen::ArrayXf doubt = ps::softmax_scores(logits).aleatoric;
    // log sum exp(z) = max z - log(max p)
    const Eigen::VectorXf energy = (-doubt).log1p() - logits.rowwise().maxCoeff().array();
    return std::vector<std::pair<std::string, Eigen::VectorXf>>{
        {"projected", projected.predict(images.inputs()).novelty},
        {"max_softmax", doubt},
        {"energy", energy},
        {"mahalanobis", plain.predict(images.inputs()).novelty}};
  };
  const Images& test = trial.study.test;
  Json figures{{"accuracy", accuracy(trial.classifier.scores(test), test.labels)}};
  const auto known = uncertainties(test);
  for (const auto& [set, images] : trial.study.unknown) {
    const auto unknown = uncertainties(images);
    for (std::size_t i = 0; i < known.size(); ++i)
      figures["ood_aupr"][set][known[i].first] = ood_aupr(known[i].second, unknown[i].second);
  }
  return figures;
}

}  // namespace

void add_detectors(CLI::App& reproduce) {
  const auto options = std::make_shared<StudyOptions>();
  CLI::App& command =
      add_study(reproduce,
                {"detectors", "Projected evidence against maximum softmax, energy and Mahalanobis",
                 detector_arms, detector_figures},
                options);
  add_set_option(command, *options);
  command
      .add_option("--held-out", options->held_out_classes,
                  "Classes to leave out of training, and then detect")
      ->delimiter(',')
      ->check(CLI::Range(0, 99));
  command.footer("Example: possibility reproduce detectors --set fashion --held-out 8,9 --seeds 1");
}

}  // namespace cli
