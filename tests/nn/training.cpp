#include <possibility/loss/lambda_schedule.hpp>
#include <possibility/loss/scores.hpp>
#include <possibility/nn/trainer.hpp>

#include "support/testing.hpp"

#include <set>

namespace nn = possibility::nn;

namespace {

/// Points labelled by whether their coordinates share a sign.
struct Quadrants {
  std::mt19937_64 random{1};
  ps::RowMatrix<float> inputs = testing::uniform_matrix<float>(200, 2, -1, 1, random);
  Eigen::VectorXi labels = (inputs.rowwise().prod().array() > 0).cast<int>();
  nn::Network<float> network{2, nn::mlp({16}, 2), 1};
};

const auto dappr = [](const auto& outputs, const auto& labels, auto& gradient, Index epoch) {
  return ps::dappr_loss(outputs, labels, gradient,
                        {.lambda = ps::LambdaSchedule::warm_up(2e-3)(static_cast<double>(epoch))});
};

}  // namespace

TEST_CASE_FIXTURE(Quadrants, "a small network learns, and reports its progress") {
  Index steps = 0;
  nn::Trainer trainer(network, {.epochs = 30,
                                .batch_size = 32,
                                .optimiser = nn::AdamW{.learning_rate = 0.1},
                                .schedule = nn::Schedule::one_cycle});
  const auto& state =
      trainer.fit(inputs, labels, dappr, {.on_step = [&](const nn::Progress& progress) {
                    CHECK(progress.step == ++steps);
                    CHECK(progress.steps == 210);
                  }});
  CHECK(steps == 210);
  CHECK(state.history.back().loss < state.history.front().loss / 2);
  CHECK((ps::dappr_scores(network.predict(inputs)).predicted.array() == labels.array()).count() >
        190);
}

TEST_CASE_FIXTURE(Quadrants, "early stopping restores the best weights") {
  const std::array<double, 6> scores{5, 2, 3, 4, 2.5, 0};
  std::vector<Eigen::VectorXf> seen;
  nn::Trainer trainer(network, {.epochs = 6, .patience = 3});
  const auto& state = trainer.fit(inputs, labels, dappr, {.validate = [&](const auto& current) {
                                    seen.push_back(current.weights().parameters);
                                    return scores[seen.size() - 1];
                                  }});
  CHECK(state.history.size() == 5);
  CHECK(state.best_epoch == 1);
  CHECK(testing::matrix_error(network.weights().parameters, seen[1]) == 0);
  CHECK(testing::matrix_error(seen[4], seen[1]) > 0);
}

TEST_CASE_FIXTURE(Quadrants, "a flat score stops the run, and a finished run is left alone") {
  nn::Trainer trainer(network, {.epochs = 50, .patience = 2});
  auto loss = [calls = 0](const auto& z, const auto& y, auto& g, double lambda = 0.5) mutable {
    CHECK(lambda == 0.5);
    ++calls;
    return ps::dappr_loss(z, y, g);
  };
  const nn::Callbacks<float> flat{.validate = [](const auto&) { return 0.25; }};
  CHECK(trainer.fit(inputs, labels, loss, flat).history.size() == 3);
  trainer.step(inputs, [&](const auto& z, auto& g) { return ps::dappr_loss(z, labels, g); });
  const Eigen::VectorXf stepped = network.weights().parameters;
  trainer.fit(inputs, labels, dappr, flat);
  CHECK(testing::matrix_error(network.weights().parameters, stepped) == 0);
}

TEST_CASE_FIXTURE(Quadrants, "what would spoil a run in silence is refused") {
  using Shape = std::invalid_argument;
  CHECK_ERROR(Shape, "the input is flat",
              nn::Trainer(network, {.augmentation = {.crop_padding = 2}}));
  CHECK_ERROR(Shape, "follows flatten",
              nn::Network<float>({2, 2, 1}, {nn::flatten(), nn::batch_norm()}));
  nn::OptimiserState<float> state;
  Eigen::VectorXf weights = Eigen::VectorXf::Zero(100);
  CHECK_ERROR(Shape, "gradient has 10 entries",
              nn::optimise<float>(nn::Adam{}, state, weights, weights.head(10)));
  inputs(5, 0) = std::numeric_limits<float>::quiet_NaN();
  CHECK_ERROR(std::domain_error, "row 5: input 0 is nan",
              nn::Trainer(network, {}).step(inputs, [](const auto&, auto&) { return 0.0; }));
}

TEST_CASE_FIXTURE(Quadrants, "divergence keeps the last good weights, and bad data names its row") {
  const Eigen::VectorXf start = network.weights().parameters;
  CHECK_ERROR(nn::Diverged, "diverged in epoch 1",
              nn::Trainer(network, {.optimiser = nn::Sgd{.learning_rate = 1e30}})
                  .fit(inputs, labels, dappr));
  CHECK(testing::matrix_error(network.weights().parameters, start) == 0);
  labels[150] = 2;
  CHECK_ERROR(std::domain_error, "row 150, taken alone: dappr_loss: row 0: the label is 2",
              nn::Trainer(network, {}).fit(inputs, labels, dappr));
  labels[150] = 0;
  inputs(77, 1) = std::numeric_limits<float>::quiet_NaN();
  CHECK_ERROR(std::domain_error, "row 77: input 1 is nan",
              nn::Trainer(network, {}).fit(inputs, labels, dappr));
  CHECK_ERROR(std::invalid_argument, "batch_size is 0", nn::Trainer(network, {.batch_size = 0}));
}

TEST_CASE_FIXTURE(Quadrants, "a step that fails leaves the network as it was") {
  nn::Network<float> normed(2, {nn::dense(4), nn::batch_norm(), nn::relu(), nn::dense(2)});
  const nn::Weights<float> before = normed.weights();
  const auto constant = [](float slope, double value) {
    return [=](const auto& /*outputs*/, auto& gradient) {
      gradient.setConstant(slope);
      return value;
    };
  };
  const auto invalid = static_cast<float>(testing::not_a_number);
  for (const double clip_norm : {0.0, 1.0}) {
    nn::Trainer trainer(normed, {.clip_norm = clip_norm});
    CHECK_ERROR(nn::Diverged, "the gradient's length is",
                trainer.step(inputs, constant(invalid, 1)));
    CHECK(std::isnan(trainer.step(inputs, constant(1, invalid))));
    CHECK_ERROR(std::domain_error, "rate_factor", trainer.step(inputs, constant(1, 1), invalid));
    CHECK(trainer.state().optimiser.steps == 0);
  }
  // Its square would overflow in Adam's memory.
  CHECK_THROWS_AS(nn::Trainer(normed, {}).step(inputs, constant(1e25F, 1)), nn::Diverged);
  CHECK(normed.weights().parameters == before.parameters);
  CHECK(normed.weights().statistics == before.statistics);
  CHECK(nn::Trainer(normed, {.clip_norm = 1}).step(inputs, constant(1e25F, 1)) == 1);
  CHECK(normed.weights().all_finite());

  nn::OptimiserState<float> state;
  Eigen::VectorXf weights = Eigen::VectorXf::Zero(3);
  CHECK_ERROR(std::domain_error, "the gradient's length",
              nn::optimise<float>(nn::Sgd{}, state, weights, Eigen::Vector3f(1, invalid, 1)));
  CHECK(weights.isZero());
}

TEST_CASE_FIXTURE(Quadrants, "batch norm of a flat input is never given a lone row") {
  nn::Network<float> normed(2, {nn::dense(4), nn::batch_norm(), nn::relu(), nn::dense(2)});
  const nn::Weights<float> before = normed.weights();
  CHECK_ERROR(std::invalid_argument, "the batch has 1 row",
              nn::Trainer(normed, {.batch_size = 1}).fit(inputs, labels, dappr));
  CHECK(normed.weights().parameters == before.parameters);
  nn::Trainer trainer(normed, {.epochs = 3, .batch_size = 199});
  trainer.fit(inputs, labels, dappr);
  CHECK(trainer.state().optimiser.steps == 3);
}

TEST_CASE_FIXTURE(Quadrants, "a user's own loss plugs in, and clipping bounds its step") {
  const Eigen::VectorXf start = network.weights().parameters;
  nn::Trainer trainer(network, {.optimiser = nn::Sgd{.learning_rate = 1}, .clip_norm = 0.5});
  trainer.step(inputs, [](const auto& outputs, auto& gradient) {
    gradient = 2 * outputs;
    return outputs.squaredNorm();
  });
  CHECK(testing::relative_error((network.weights().parameters - start).norm(), 0.5) < 1e-5);
}

TEST_CASE("steps and predictions allocate nothing, and see new weights" *
          doctest::skip(!testing::counts_allocations)) {
  using namespace nn;
  std::mt19937_64 random(2);
  Network<float> network(
      {4, 4, 1}, {conv(48, 1), relu(), residual({conv(48, 3, {.padding = 1}), batch_norm()}),
                  max_pool(2), dropout(0.1), dense(3)});
  const auto inputs = testing::uniform_matrix<float>(4, 16, 0, 1, random);
  const Eigen::VectorXi labels = testing::random_labels(4, 3, random);
  ps::RowMatrix<float> outputs(4, 3);
  Trainer trainer(network, {.clip_norm = 1});
  Predictor predictor(network);
  const auto both = [&] {
    trainer.step(inputs, [&](const auto& logits, auto& gradient) {
      return ps::dappr_loss(logits, labels, gradient);
    });
    predictor(inputs, outputs);
  };
  CHECK(testing::allocations_in(both) > 0);
  CHECK(testing::allocations_in(both) == 0);
  CHECK(testing::matrix_error(outputs, network.predict(inputs)) == 0);
}

TEST_CASE("the learning rate decays by epochs") {
  nn::Network<double> network(1, {nn::dense(1, {.bias = false})});
  const double start = network.weights().parameters[0];
  const Eigen::VectorXd one = Eigen::VectorXd::Ones(1);
  nn::Trainer(network, {.epochs = 5, .optimiser = nn::Sgd{.learning_rate = 1}, .decay_epochs = 2})
      .fit(one, one, [](const auto& outputs, const auto&, auto& gradient) {
        gradient.setOnes();
        return outputs.sum();
      });
  CHECK(testing::relative_error(start - network.weights().parameters[0], 2.21) < 1e-14);
}

TEST_CASE("optimisers follow their textbook updates") {
  const std::array<double, 3> slopes{0.5, -2, 1};
  const auto run = [&](const nn::Optimiser& optimiser) {
    nn::OptimiserState<double> state;
    Eigen::VectorXd weight = Eigen::VectorXd::Ones(1);
    for (const double slope : slopes)
      nn::optimise<double>(optimiser, state, weight, Eigen::VectorXd::Constant(1, slope));
    return weight[0];
  };
  const auto adam = [&](double coupled, double decoupled) {
    double w = 1, m = 0, v = 0;
    for (int t = 1; t <= 3; ++t) {
      const double g = slopes[t - 1] + coupled * w;
      m = 0.9 * m + 0.1 * g;
      v = 0.999 * v + 0.001 * g * g;
      w -= 0.1 * (decoupled * w +
                  m / (1 - std::pow(0.9, t)) / (std::sqrt(v / (1 - std::pow(0.999, t))) + 1e-8));
    }
    return w;
  };
  CHECK(testing::relative_error(run(nn::Adam{.learning_rate = 0.1, .weight_decay = 0.3}),
                                adam(0.3, 0)) < 1e-13);
  CHECK(testing::relative_error(run(nn::AdamW{.learning_rate = 0.1, .weight_decay = 0.3}),
                                adam(0, 0.3)) < 1e-13);
  // The velocities are 0.5, -1.75 and 0.125; Nesterov steps by g + v / 2.
  CHECK(run(nn::Sgd{.learning_rate = 1, .momentum = 0.5}) == 2.125);
  CHECK(run(nn::Sgd{.learning_rate = 1, .momentum = 0.5, .nesterov = true}) == 2.0625);
}

TEST_CASE("schedules start, peak and end where they should") {
  using nn::Schedule, nn::schedule_factor, testing::relative_error;
  CHECK(schedule_factor(Schedule::constant, 99, 100) == 1);
  CHECK(schedule_factor(Schedule::cosine, 0, 100) == 1);
  CHECK(relative_error(schedule_factor(Schedule::cosine, 50, 100), 0.5) < 1e-15);
  CHECK(relative_error(schedule_factor(Schedule::one_cycle, 0, 100), 0.04) < 1e-14);
  CHECK(relative_error(schedule_factor(Schedule::one_cycle, 29, 100), 1) < 1e-14);
  CHECK(relative_error(schedule_factor(Schedule::one_cycle, 99, 100), 4e-6) < 1e-10);
}

TEST_CASE("a split is a seeded partition") {
  const nn::Split split = nn::split(101, 0.2, 7);
  std::set<Index> all(split.training.begin(), split.training.end());
  all.insert(split.held_out.begin(), split.held_out.end());
  CHECK(split.held_out.size() == 20);
  CHECK(all.size() == 101);
  CHECK(split.held_out == nn::split(101, 0.2, 7).held_out);
  CHECK(split.held_out != nn::split(101, 0.2, 8).held_out);
}

TEST_CASE("augmentation mirrors, shifts and rotates") {
  const nn::Shape shape(21, 21, 2);
  std::vector<float> image(shape.size()), out = image;
  image[(10 * 21 + 18) * 2 + 1] = 1;  // Eight pixels right of the centre.
  const auto places = [&](const nn::Augmentation& options) {
    nn::Random random(1);
    std::set<std::pair<Index, Index>> seen;
    for (int i = 0; i < 100; ++i) {
      nn::augment(options, shape, image.data(), out.data(), random);
      const Index at = std::find(out.begin(), out.end(), 1) - out.begin();
      if (at % 2 == 1) seen.emplace(at / 2 / 21 - 10, at / 2 % 21 - 10);
    }
    return seen;
  };
  using Places = std::set<std::pair<Index, Index>>;
  CHECK(places({.flip = true}) == Places{{0, -8}, {0, 8}});
  CHECK(places({.crop_padding = 1}) ==
        Places{{-1, 7}, {-1, 8}, {-1, 9}, {0, 7}, {0, 8}, {0, 9}, {1, 7}, {1, 8}, {1, 9}});
  CHECK(places({.rotation_degrees = 15}) == Places{{-2, 8}, {-1, 8}, {0, 8}, {1, 8}, {2, 8}});
}
