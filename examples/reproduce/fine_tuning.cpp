#include <possibility/loss/cross_entropy.hpp>

#include "fine_tuning.hpp"

namespace experiments {

std::array<double, 2> fine_tune_on_first_image(nn::Network<float> network,
                                               const nn::TrainOptions& options,
                                               const Images& images,
                                               const Eigen::RowVectorXf& label, std::uint64_t seed,
                                               Index shuffle) {
  const Index others = images.size() - 1, batch = options.batch_size - 1;
  nn::Trainer trainer(network, options);
  for (Index epoch = 0; epoch < tuning_epochs; ++epoch) {
    const std::vector<Index> order =
        nn::shuffled(others, nn::derive_seed(seed, shuffle * tuning_epochs + epoch));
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
  const ps::RowMatrix<float> logits = logits_of(network, images);
  return {ps::cross_entropy_loss(logits.bottomRows(others), images.labels.tail(others),
                                 {.reduction = ps::Reduction::sum})
              .value,
          (ps::softmax_scores(logits.topRows(1)).probabilities - label).cwiseAbs().sum() / 2};
}

}  // namespace experiments
