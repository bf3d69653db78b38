#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {

TEST_CASE("the inequalities hold on random tables") {
  constexpr double rounding = 1e-13;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Index points = 1 + random.below(12);
    const Index classes = 2 + random.below(4);
    MatrixXd joint = normals(points, classes, random).cwiseMax(0).array().square();
    joint(0, 0) += 0.1;
    joint /= joint.sum();
    const auto cells_by = [&](const std::function<Index(Index)>& cell) {
      const auto cells = std::views::iota(Index{0}, points) | std::views::transform(cell) |
                         std::ranges::to<std::vector>();
      return information_losses(joint, cells);
    };
    const auto coarse = cells_by([](Index x) { return x % 2; });
    const auto fine = cells_by([](Index x) { return x % 4; });
    for (const InformationLosses<double>& l : {coarse, fine}) {
      const VectorXd chain =
          vec({2 * l.operation * l.operation, l.bound, l.cellwise_bound, l.weak, l.information,
               mutual_information(joint), l.entropy, std::log(classes)});
      CHECK((chain.tail(7) - chain.head(7)).minCoeff() >= -rounding);
      CHECK(2 * std::log(2) * l.bayes_error_u <= l.conditional_entropy_u + rounding);
      CHECK(l.conditional_entropy_u <= entropy(vec({l.bayes_error_u, 1 - l.bayes_error_u})) +
                                           l.bayes_error_u * std::log(classes - 1) + rounding);
    }
    CHECK(fine.information <= coarse.information + rounding);
    CHECK(fine.operation <= coarse.operation + rounding);
    CHECK(
        std::abs(cells_by([](Index x) { return std::numeric_limits<Index>::max() - x % 4; }).weak -
                 fine.weak) <= rounding);
    CHECK(cells_by([](Index x) { return x; }).information <= rounding);
    CHECK(std::abs(cells_by([](Index) { return 0; }).information - mutual_information(joint)) <=
          rounding);

    const std::vector<Index> rule = map_rule(joint);
    const auto class_of = [&](Index x) { return rule[static_cast<std::size_t>(x)]; };
    const auto with_rule = cells_by([&](Index x) { return x % 2 + 2 * class_of(x); });
    CHECK(with_rule.weak + with_rule.operation <= rounding);
    CHECK(std::abs(coarse.information - coarse.weak - with_rule.information) <= rounding);
    MatrixXd cell_and_rule = MatrixXd::Zero(2, classes);
    for (Index x = 0; x < points; ++x) {
      cell_and_rule(x % 2, class_of(x)) += joint.row(x).sum();
    }
    CHECK(coarse.weak <= conditional_entropy(cell_and_rule) + rounding);
  }
}

TEST_CASE("the weak and operation losses can vanish while the information loss stays") {
  const Model model(random_factors(10, 2, 1), Bernoulli<double>(),
                    Linear<double>(vec({2, 1}), 0.5));
  InformationLosses<double> last = information_losses(model, IndexCuts<double>{{1}});
  for (const double distance : {0.3, 0.03, 0.003}) {
    const auto losses = information_losses(model, IndexCuts<double>{{distance - 0.5}});
    CHECK(losses.weak < last.weak / 2);
    CHECK(losses.operation < last.operation / 2);
    CHECK(losses.information > 0.05);
    last = losses;
  }
  CHECK(last.weak < 1e-3);
  CHECK(last.operation < 1e-6);
}

TEST_CASE("a callable quantizer and a reference from a finer partition") {
  const Model model(random_factors(10, 2, 1), Bernoulli<double>(), Linear<double>(vec({2, 1})));
  const auto index_of = [&](const Sample<double>& sample) -> MatrixXd {
    return model.factors().factor_mean(sample.covariates) * vec({2, 1});
  };
  const Sample<double> training = draw(model, 50000, 2);
  const Sample<double> test = draw(model, 50000, 3);
  const auto labelled = [&](const auto& quantizer, const Sample<double>& sample) {
    const Vector<Index> labels = sample.outcome.cast<Index>();
    return LabelledCells{cells_of(quantizer, index_of(sample)), {labels.begin(), labels.end()}};
  };
  const auto threshold = [](const VectorXd& point) { return point(0) > 1 ? 1 : 0; };
  const Partition<double> fine = gessaman_partition(index_of(training), 40);
  const auto got =
      estimate_losses(labelled(threshold, training), labelled(threshold, test),
                      cell_posteriors(labelled(fine, training), fine.cells(index_of(test)), 2));
  const auto exact = information_losses(model, IndexCuts<double>{{1}});
  CHECK(std::abs(got.information.value - exact.information) < 4 * got.information.standard_error);
  CHECK(std::abs(got.operation_high.value - exact.operation) <
        4 * got.operation_high.standard_error);
}

TEST_CASE("bad probabilities and labels are named") {
  const MatrixXd halves = MatrixXd::Constant(2, 2, 0.5);
  CHECK_ERROR(std::domain_error, "joint(0, 1) is -0.5", bayes_error(MatrixXd{{1.5, -0.5}}));
  CHECK_ERROR(std::domain_error, "sums to 2", information_losses(halves, {0, 0}));
  CHECK_ERROR(std::invalid_argument, "cells has 1 entries", information_losses(halves / 2, {0}));
  CHECK_ERROR(std::domain_error, "cells[1] is -1", information_losses(halves / 2, {0, -1}));
  CHECK_ERROR(std::domain_error, "row 0 of posteriors", estimate_losses(halves / 2, {0, 0}));
  CHECK_ERROR(std::domain_error, "test.labels(1) is 2",
              estimate_losses({{0}, {0}}, {{0, 0}, {0, 2}}, halves));
}

}  // namespace lfm::test
