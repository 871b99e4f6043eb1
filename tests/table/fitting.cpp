// Fitting, with an estimator that is quick and whose answers can be worked out by hand.

#include "support.hpp"

namespace {

/// Predicts the mean of its training targets.
class MeanEstimator : public Estimator {
 public:
  explicit MeanEstimator(const TrainingJob& job) : mean_(job.targets.mean()) {}

  [[nodiscard]] std::vector<ps::TableAnswer> predict(
      const ps::RowMatrix<double>& inputs) const override {
    const ps::TableAnswer answer{.value = mean_, .lower = mean_ - 3, .upper = mean_ + 4};
    std::vector answers(inputs.rows(), answer);
    return answers;
  }
  void save(const std::filesystem::path& /*path*/, const std::string& /*notes*/) const override {
    FAIL("nothing here saves a model");
  }

 private:
  double mean_;
};

/// y is 0.5, 1.5, ..., 19.5, and all numbers have decimal commas.
ps::TextTable twenty_rows() {
  ps::TextTable cells{{"x", "city", "y"}};
  for (int i = 0; i < 20; ++i)
    cells.rows.push_back(
        {i == 4 ? "NA" : join(i % 7, ",5"), i % 2 == 0 ? " Oslo" : "Rome", join(i, ",5")});
  return cells;
}

ps::TableFit fit_means(const ps::TextTable& cells, const TableFitOptions& options = {"y"},
                       const ps::OnNote& on_note = {}) {
  TextTableSource source(cells, on_note);
  return fit(source, options, [](const TrainingJob& job) {
    job.on_progress(0.5);
    return std::make_shared<const MeanEstimator>(job);
  });
}

}  // namespace

TEST_CASE("each row is measured once, by a model that never saw it") {
  std::vector<double> done;
  const auto on_progress = [&](const ps::TableProgress& p) { done.push_back(p.done); };
  const auto [model, report] =
      fit_means(twenty_rows(), {.target = "y", .on_progress = on_progress});
  CHECK(report.models_trained == 6);
  CHECK(done == std::vector{0.5 / 6, 1.5 / 6, 2.5 / 6, 3.5 / 6, 4.5 / 6, 5.5 / 6});
  CHECK(report.rows_in_model == 20);
  CHECK(report.columns[0].missing == 1);
  const std::vector<double>& truths = report.held_out.truths;
  REQUIRE(std::set(truths.begin(), truths.end()).size() == 20);
  double squares = 0, inside = 0;
  for (std::size_t i = 0; i < truths.size(); ++i) {
    const double* fold = &truths[i / 4 * 4];
    const double mean_of_others = (200 - std::accumulate(fold, fold + 4, 0.0)) / 16;
    CHECK(report.held_out.answers[i].value == mean_of_others);
    squares += std::pow(truths[i] - mean_of_others, 2);
    const ps::TableAnswer& answer = report.held_out.answers[i];
    inside += answer.lower <= truths[i] && truths[i] <= answer.upper ? 1 : 0;
  }
  CHECK(report.quality.rmse == doctest::Approx(std::sqrt(squares / 20)));
  CHECK(report.quality.coverage == inside / 20);
  CHECK(report.baseline.rmse == doctest::Approx(report.quality.rmse));
  CHECK(std::isnan(report.quality.accuracy));
  CHECK(model.predict_row({{"x", "1,5"}, {"city", "oslo"}}).value == 10);
}

TEST_CASE("cells in memory are read as training read them") {
  const ps::TableModel model = fit_means(twenty_rows()).model;
  std::string notes;
  const auto answers = model.predict(
      {{"City", "x"}, {{"Rome", "1.234"}, {"Paris", "2"}, {"Oslo", "big"}, {"Oslo", ""}}},
      [&](const std::string& note) { notes += note + '\n'; });
  REQUIRE(answers.size() == 4);
  CHECK(answers[0].reason == "x is far out of range");  // After a decimal comma, it is 1234.
  CHECK(answers[1].reason == "city is a category never seen");
  CHECK(answers[2].reason == "x: 'big' is not a finite number");
  CHECK_FALSE(answers[3].abstain);
  CHECK(notes.find("row 1, column 2 (x): read '1.234' and its like with a decimal comma, as in "
                   "training; `decimal = point` or `decimal = comma` decides") !=
        std::string::npos);
  CHECK_FALSE(
      model.predict_row({{"x", "1.234"}, {"city", "Rome"}}, {.decimal = ps::DecimalMark::point})
          .abstain);
  CHECK(model.predict({{"x", "city"}}).empty());
}

TEST_CASE("a model remembers the user's words for a missing cell") {
  ps::TextTable cells = twenty_rows();
  cells.rows[4][0] = "-99";
  cells.format.missing = {"-99"};
  const ps::TableModel model = fit_means(cells).model;
  CHECK_FALSE(model.predict_row({{"x", "-99"}, {"city", "Rome"}}).abstain);
  CHECK(model.predict_row({{"x", "-98"}, {"city", "Rome"}}).abstain);
}

TEST_CASE("a table in memory with no header goes by the order of its columns") {
  ps::TextTable cells = twenty_rows();
  cells.columns.clear();
  const ps::TableModel model = fit_means(cells, {"3"}).model;
  CHECK(model.predict({{}, {{"2", "Paris"}}})[0].reason == "2 is a category never seen");
  CHECK_ERROR(TableError, "had no header", model.predict_row({{"1", "2"}, {"2", "Rome"}}));
}

TEST_CASE("mistakes in a table in memory are named") {
  const ps::TableModel model = fit_means(twenty_rows()).model;
  CHECK_ERROR(TableError, "table: there is no column 'city' among 'x'",
              model.predict_row({{"x", "1"}}));
  CHECK_ERROR(TableError, "the row has no cells", model.predict_row({}));
  CHECK_ERROR(std::invalid_argument, "row 2: there are 1 cells; expected 2",
              model.predict({{"x", "city"}, {{"1", "Rome"}, {"1"}}}));
  CHECK_ERROR(TableError, "row 1, column 1: this is not UTF-8",
              model.predict_row({{"city", "Z\xFCrich"}, {"x", "1"}}));
  CHECK_ERROR(TableError, "years_from is 30", model.predict_row({{"x", "1"}}, {.years_from = 30}));
  CHECK_ERROR(TableError, "neither columns nor rows", fit_means({}));
  CHECK_ERROR(TableError, "no column 'z'",
              fit_means(twenty_rows(), {.target = "y", .ignore = {"z"}}));
  CHECK_ERROR(
      TableError,
      "row 1, column 2 (city): 'Oslo' is not a finite number; correct it, or pass `missing`",
      fit_means(twenty_rows(), {.target = "y", .number = {"city"}}));
}
