// Appendix C of the DAPPr paper tests its Eq. 11: a network can fit any label at one input without
// changing its loss on the others.

#include "study.hpp"

namespace cli {
namespace {

constexpr Index tuning_epochs = 3, random_labels = 4, controls = 2;

/// Fine-tunes with the first training image, labelled `label`, in every batch. Returns the summed
/// loss on the other images, and how far the prediction for the first stays from its label. The
/// learning rate falls to 0, or the last batches' noise would hide any effect of the label.
std::array<double, 2> fine_tune(const Trial& trial, const Eigen::RowVectorXf& label,
                                Index shuffle = 0) {
  const Images& images = trial.data.training;
  const Index others = images.size() - 1, batch = trial.arm.recipe.training.batch_size - 1;
  nn::Network<float> network = trial.classifier.networks.front();
  nn::Trainer trainer(network, trial.arm.recipe.training);
  for (Index epoch = 0; epoch < tuning_epochs; ++epoch) {
    const std::vector<Index> order =
        nn::shuffled(others, nn::derive_seed(trial.seed, shuffle * tuning_epochs + epoch));
    for (Index first = 0; first < others; first += batch) {
      std::vector<Index> rows{0};
      for (Index i = first; i < std::min(first + batch, others); ++i) rows.push_back(order[i] + 1);
      const Images chosen = subset(images, rows);
      ps::RowMatrix<float> targets = ps::RowMatrix<float>::Zero(chosen.size(), label.size());
      for (Index i = 1; i < chosen.size(); ++i) targets(i, chosen.labels[i]) = 1;
      targets.row(0) = label;
      const auto loss = [&](const auto& logits, auto& gradient) {
        return ps::cross_entropy_loss(logits, targets, gradient);
      };
      trainer.step(ps::RowMatrix<float>(chosen.inputs()), loss,
                   nn::schedule_factor(nn::Schedule::cosine, epoch * others + first,
                                       tuning_epochs * others));
    }
  }
  const ps::RowMatrix<float> logits = network.predict(images.inputs());
  return {ps::cross_entropy_loss(logits.bottomRows(others), images.labels.tail(others),
                                 {.reduction = ps::Reduction::sum})
              .value,
          (ps::softmax_scores(logits.topRows(1)).probabilities - label).cwiseAbs().sum() / 2};
}

Json leave_one_out_figures(const Trial& trial) {
  const Index classes = trial.classifier.networks.front().output().size();
  const Eigen::RowVectorXf label = Eigen::RowVectorXf::Unit(classes, trial.data.training.labels[0]);
  const double own = fine_tune(trial, label)[0];
  // What the order of the batches alone does to the loss.
  double noise = 0;
  for (Index shuffle = 1; shuffle <= controls; ++shuffle)
    noise = std::max(noise, std::abs(fine_tune(trial, label, shuffle)[0] - own));
  nn::Random random(trial.seed);
  double change = 0, misfit = 0;
  for (Index i = 0; i < random_labels; ++i) {
    // Normalised exponentials are uniform on the simplex.
    const Eigen::RowVectorXf mass = Eigen::RowVectorXf::NullaryExpr(
        classes, [&] { return std::exponential_distribution<float>()(random); });
    const auto [loss, distance] = fine_tune(trial, mass / mass.sum());
    trial.details["losses_with_random_labels"].push_back(loss);
    change = std::max(change, std::abs(loss - own));
    misfit = std::max(misfit, distance);
  }
  return {{"loss_on_others", own},
          {"largest_change", change},
          {"largest_change_by_order", noise},
          {"largest_total_variation_from_label", misfit}};
}

}  // namespace

void add_leave_one_out(CLI::App& reproduce) {
  const auto options = std::make_shared<StudyOptions>(StudyOptions{.methods = {"cross-entropy"}});
  const Experiment experiment{.name = "leave-one-out",
                              .title = "One label's effect on the other samples' loss (Appendix C)",
                              .arms = &Study::chosen_arms,
                              .measure = leave_one_out_figures,
                              .published =
                                  [](const Study&) {
                                    return Json::array({Json{{"label", "published for CIFAR-100"},
                                                             {"loss_on_others", 320},
                                                             {"largest_change", 0.25}}});
                                  },
                              .extra_epochs = tuning_epochs * (1 + controls + random_labels)};
  add_set_option(add_study(reproduce, experiment, options), *options);
}

}  // namespace cli
