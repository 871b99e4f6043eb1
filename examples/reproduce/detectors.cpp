// Projected evidence beside the usual ways to detect unknown images, each read from the same
// network.

#include "commands.hpp"
#include "study.hpp"

namespace experiments {
namespace {

/// Label smoothing harms the scores that read logits, so they also get a network without it.
std::vector<Variant> detector_variants(const Study& study) {
  const Recipe recipe = study.protocol.fast_convnet_recipe(study.options.epochs);
  return {{"smoothed labels", methods().at("projected"), recipe},
          {"plain labels", methods().at("cross-entropy"), recipe}};
}

Json detector_figures(const TrainedRun& run) {
  const nn::Network<float>& network = run.classifier.networks.front();
  const Projection projected =
      run.classifier.projected ? run.classifier.projected : project(network, run.data);
  const Projection plain = project_last_hidden_layer(network, run.data);
  const auto uncertainties = [&](const Images& images) {
    const ps::RowMatrix<float> logits = logits_of(network, images);
    const Eigen::ArrayXf doubt = methods().at("cross-entropy").scores(logits).aleatoric;
    // log sum exp(z) = max z - log(max p)
    const Eigen::VectorXf energy = (-doubt).log1p() - logits.rowwise().maxCoeff().array();
    return std::vector<std::pair<std::string, Eigen::VectorXf>>{
        {"projected", projected(images).scores.epistemic},
        {"max_softmax", doubt},
        {"energy", energy},
        {"mahalanobis", plain(images).scores.epistemic}};
  };
  const Images& test = run.study.test;
  Json figures{{"accuracy", accuracy(run.classifier.scores(test), test.labels)}};
  const auto known = uncertainties(test);
  for (const auto& [set, images] : run.study.unknown) {
    const auto unknown = uncertainties(images);
    for (std::size_t i = 0; i < known.size(); ++i)
      figures["ood_aupr"][set][known[i].first] = ood_aupr(known[i].second, unknown[i].second);
  }
  return figures;
}

}  // namespace

void add_detectors(cli::Command reproduce) {
  const auto options = std::make_shared<StudyOptions>();
  cli::Command command =
      add_study(reproduce,
                {"detectors", "Projected evidence against maximum softmax, energy and Mahalanobis",
                 detector_variants, detector_figures},
                options);
  add_set_option(command, *options);
  command
      .option("--held-out", options->held_out_classes,
              "Classes to leave out of training, and then detect")
      .comma_separated()
      .between(0, 99);
  command.footer("Example: possibility reproduce detectors --set fashion --held-out 8,9 --seeds 1");
}

}  // namespace experiments
