// Expected values are from scikit-learn 1.9.1, and those of the bias and the RPD from NumPy.
#include "support/catch.hpp"

namespace lfm::test::metrics {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double tolerance = 1e-14;  // The rounding of sums of up to ten terms.

VectorXd to_vector(const RegressionMetrics& result) {
  return VectorXd{{result.rmse, result.mae, result.bias, result.r_squared, result.rpd}};
}

VectorXd to_vector(const ClassificationMetrics& result) {
  return VectorXd{
      {result.accuracy, result.balanced_accuracy, result.log_loss, result.brier_score, result.auc}};
}

TEST_CASE("regression metrics match scikit-learn") {
  const VectorXd y{{3, -0.5, 2, 7, 4.2, 1.1}};
  const VectorXd predictions{{2.5, 0, 2, 8, 3.1, 1.9}};
  const VectorXd expected{
      {0.7472170590486631, 0.65, 0.11666666666666663, 0.9016441573693482, 3.492935300707039}};
  CHECK(relative_error(to_vector(compute_regression_metrics(y, predictions)), expected) <
        tolerance);
  CHECK(relative_error(
            to_vector(compute_regression_metrics(y.transpose().array(), MatrixXd(predictions))),
            expected) < tolerance);
  // Float inputs are rounded to 6e-8 of their size.
  CHECK(relative_error(
            to_vector(compute_regression_metrics(y.cast<float>(), predictions.cast<float>())),
            expected) < 1e-6);

  const VectorXd weights{{1, 2, 0.5, 3, 1, 0}};
  CHECK(relative_error(to_vector(compute_regression_metrics(y, predictions, weights)),
                       VectorXd{{0.8132240363721016, 0.7466666666666666, 0.32, 0.9292520111827466,
                                 4.403644845227117}}) < tolerance);

  const VectorXd incomplete_y{{missing, 3, -0.5, 2, 7, 4.2, 1.1, 50}};
  const VectorXd incomplete_predictions{{9, 2.5, 0, 2, 8, 3.1, 1.9, missing}};
  CHECK(relative_error(to_vector(compute_regression_metrics(incomplete_y, incomplete_predictions)),
                       expected) < tolerance);
}

TEST_CASE("R squared of a constant outcome or a single row") {
  const VectorXd constant = VectorXd::Constant(3, 0.1);
  CHECK(compute_regression_metrics(constant, constant).r_squared == 1);
  CHECK(compute_regression_metrics(constant, 2 * constant).r_squared == 0);
  const RegressionMetrics single = compute_regression_metrics(VectorXd{{1.0}}, VectorXd{{3.0}});
  CHECK(single.rmse == 2);
  CHECK(std::isnan(single.r_squared));
  CHECK(std::isnan(single.rpd));
}

TEST_CASE("binary metrics match scikit-learn, with tied probabilities") {
  const Eigen::VectorXi labels{{0, 0, 1, 1, 0, 1, 0, 0, 1, 0}};
  const VectorXd positive{{0.1, 0.4, 0.4, 0.8, 0.8, 0.8, 0.5, 0.2, 0.35, 0.4}};
  MatrixXd both(10, 2);
  both << 1 - positive.array(), positive;
  const VectorXd weights{{1, 2, 0.5, 3, 1, 1, 0, 2, 1, 0.25}};
  for (const MatrixXd& probabilities : {MatrixXd(positive), both}) {
    const ClassificationMetrics result = compute_classification_metrics(labels, probabilities);
    CHECK(relative_error(to_vector(result), VectorXd{{0.7, 0.6666666666666667, 0.6065140366499315,
                                                      0.21225000000000005, 0.6666666666666667}}) <
          tolerance);
    CHECK(result.confusion_matrix == Matrix<Index>{{5, 1}, {2, 2}});
    CHECK(relative_error(to_vector(compute_classification_metrics(labels, probabilities, weights)),
                         VectorXd{{0.7872340425531915, 0.7836363636363637, 0.4860412663733123,
                                   0.15765957446808512, 0.8163636363636363}}) < tolerance);
  }

  const Eigen::Vector2d two_labels(0, 1);
  const ClassificationMetrics certain =
      compute_classification_metrics(two_labels, Eigen::Vector2d(1, 1));
  CHECK(relative_error(certain.log_loss, 18.021826694558577) < tolerance);
  CHECK(certain.auc == 0.5);
  CHECK(compute_classification_metrics(two_labels, Eigen::Vector2d(1e-30, 1e-20)).auc == 1);
  CHECK(std::isnan(
      compute_classification_metrics(Eigen::Vector2d(1, 1), Eigen::Vector2d(0.2, 0.7)).auc));
}

TEST_CASE("multiclass metrics match scikit-learn") {
  const MatrixXd probabilities{{0.6, 0.3, 0.1}, {0.2, 0.5, 0.3},   {0.2, 0.5, 0.3},
                               {0.1, 0.1, 0.8}, {0.4, 0.4, 0.2},   {0.2, 0.3, 0.5},
                               {0.3, 0.2, 0.5}, {0.25, 0.25, 0.5}, {missing, missing, missing}};
  const ClassificationMetrics result =
      compute_classification_metrics(VectorXd{{0, 1, 2, 2, 1, 0, 2, 2, 1}}, probabilities);
  CHECK(relative_error(to_vector(result), VectorXd{{0.625, 0.5833333333333334, 0.8178890206742784,
                                                    0.471875, 0.7951388888888888}}) < tolerance);
  CHECK(result.confusion_matrix == Matrix<Index>{{1, 0, 1}, {1, 1, 0}, {0, 1, 3}});

  const ClassificationMetrics without_class_1 = compute_classification_metrics(
      VectorXd{{0, missing, 2, 2, missing, 0, 2, 2, missing}}, probabilities);
  CHECK(relative_error(without_class_1.balanced_accuracy, 0.625) < tolerance);
  CHECK(relative_error(without_class_1.log_loss, 0.8222790421600212) < tolerance);
  CHECK(relative_error(without_class_1.auc, 0.71875) < tolerance);
}

TEST_CASE("metrics name the argument, the position and the cause of an error") {
  const VectorXd y{{0, 1, 1}};
  const VectorXd p{{0.2, 0.6, 0.9}};
  CHECK_ERROR(std::invalid_argument, "predictions has 2 rows but needs 3",
              compute_regression_metrics(y, p.head(2)));
  CHECK_ERROR(std::invalid_argument, "predictions has 2 columns",
              compute_regression_metrics(y, MatrixXd::Zero(3, 2)));
  CHECK_ERROR(std::invalid_argument, "y has 2 columns",
              compute_regression_metrics(MatrixXd::Zero(3, 2), p));
  CHECK_ERROR(std::invalid_argument, "weights has 2 entries",
              compute_regression_metrics(y, p, p.head(2)));
  CHECK_ERROR(std::invalid_argument, "none of the 3 rows",
              compute_regression_metrics(y * missing, p));
  CHECK_ERROR(std::invalid_argument, "none of the 0 rows",
              compute_regression_metrics(VectorXd(), VectorXd()));
  CHECK_ERROR(std::domain_error, "predictions(0) is inf",
              compute_regression_metrics(y, y.cwiseInverse()));
  CHECK_ERROR(std::domain_error, "weights(0) is -0.2", compute_regression_metrics(y, p, -p));
  CHECK_ERROR(std::domain_error, "labels(1) is 2", compute_classification_metrics(2 * y, p));
  CHECK_ERROR(std::domain_error, "labels(0) is 0.2", compute_classification_metrics(p, p));
  CHECK_ERROR(std::domain_error, "probabilities(1) is 1.2",
              compute_classification_metrics(y, 2 * p));
  CHECK_ERROR(std::domain_error, "row 0 of probabilities sums to 0.4",
              compute_classification_metrics(y, p.replicate(1, 2)));
}

}  // namespace lfm::test::metrics
