// Appendix C of the DAPPr paper tests its Eq. 11: a network can fit any label at one input without
// changing its loss on the others.

#include "commands.hpp"
#include "fine_tuning.hpp"
#include "study.hpp"

namespace experiments {
namespace {

constexpr Index random_labels = 4, controls = 2;

std::array<double, 2> fine_tune(const TrainedRun& run, const Eigen::RowVectorXf& label,
                                Index shuffle = 0) {
  return fine_tune_on_first_image(run.classifier.networks.front(), run.variant.recipe.training,
                                  run.data.training, label, run.seed, shuffle);
}

Json leave_one_out_figures(const TrainedRun& run) {
  const Index classes = run.classifier.networks.front().output().size();
  const Eigen::RowVectorXf label = Eigen::RowVectorXf::Unit(classes, run.data.training.labels[0]);
  const double own = fine_tune(run, label)[0];
  // What the order of the batches alone does to the loss.
  double noise = 0;
  for (Index shuffle = 1; shuffle <= controls; ++shuffle)
    noise = std::max(noise, std::abs(fine_tune(run, label, shuffle)[0] - own));
  nn::Random random(run.seed);
  double change = 0, misfit = 0;
  for (Index i = 0; i < random_labels; ++i) {
    // Normalised exponentials are uniform on the simplex.
    const Eigen::RowVectorXf mass = Eigen::RowVectorXf::NullaryExpr(
        classes, [&] { return std::exponential_distribution<float>()(random); });
    const auto [loss, distance] = fine_tune(run, mass / mass.sum());
    run.details["losses_with_random_labels"].push_back(loss);
    change = std::max(change, std::abs(loss - own));
    misfit = std::max(misfit, distance);
  }
  return {{"loss_on_others", own},
          {"largest_change", change},
          {"largest_change_by_order", noise},
          {"largest_total_variation_from_label", misfit}};
}

}  // namespace

void add_leave_one_out(cli::Command reproduce) {
  const auto options = std::make_shared<StudyOptions>(StudyOptions{.methods = {"cross-entropy"}});
  const Experiment experiment{.name = "leave-one-out",
                              .title = "One label's effect on the other samples' loss (Appendix C)",
                              .variants = &Study::chosen_variants,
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

}  // namespace experiments
