#include <map>

#include "support/catch.hpp"
#include "support/classes.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

/// Whether each cell of `fine` lies within one of `coarse`.
bool refines(const std::vector<Index>& fine, const std::vector<Index>& coarse) {
  std::map<Index, Index> parent;
  for (std::size_t i = 0; i < fine.size(); ++i) {
    if (parent.try_emplace(fine[i], coarse[i]).first->second != coarse[i]) {
      return false;
    }
  }
  return true;
}

VectorXd counts_of(const Partition<double>& partition, const MatrixXd& points) {
  VectorXd counts = VectorXd::Zero(partition.size());
  for (const Index cell : partition.cells(points)) {
    counts(cell) += 1;
  }
  return counts;
}

}  // namespace

TEST_CASE("the four schemes reproduce their known losses", "[long]") {
  const NormalClasses classes{
      vec({0.5, 0.5}), MatrixXd{{-1, -0.6}, {1, 0.6}}, {2, MatrixXd::Identity(2, 2)}};
  const MatrixXd points = classes.draw(100000, 1).points;
  const MatrixXd test = classes.draw(1000000, 2).points;
  const MatrixXd posteriors = classes.posteriors(test);
  const std::vector<Index> rule = map_rule(classes.posteriors(points) / 100000);
  const std::map<Index, MatrixXd> known{{8, MatrixXd{{0.019035, 0.008625, 0.005139},
                                                     {0.00897, 0.00485, 0.00194},
                                                     {0.00919, 0.00250, 0.00184},
                                                     {0.0253, 0.00065, 0.00048}}},
                                        {16, MatrixXd{{0.004918, 0.002490, 0.000703},
                                                      {0.00283, 0.00134, 0.00050},
                                                      {0.00289, 0.00134, 0.00047},
                                                      {0.0238, 0.000096, 0.000085}}}};
  for (const auto& entry : known) {
    const Index bins = entry.first;
    for (Index scheme = 0;
         const Partition<double>& partition :
         {product_partition(MatrixXd{{-4, -4}, {4, 4}}, bins), gessaman_partition(points, bins),
          tree_partition(points, {.cells = bins * bins}),
          asymmetric_partition(points, rule, {.cells = bins * bins})}) {
      CAPTURE(bins, scheme);
      CHECK(partition.size() == bins * bins);
      const auto got = estimate_losses(posteriors, partition.cells(test));
      CHECK(relative_error(got.information.value, entry.second(scheme, 0)) < 0.05);
      for (const double ratio : {got.operation.value / entry.second(scheme, 1),
                                 got.weak.value / entry.second(scheme, 2)}) {
        CHECK(ratio > (scheme == 3 ? 0.5 : 0.8));
        CHECK(ratio < (scheme == 3 ? 2 : 1.2));
      }
      ++scheme;
    }
  }
}

TEST_CASE("trees are balanced and nested") {
  Random random(1);
  const MatrixXd points = normals(1024, 2, random);
  CHECK(tree_partition(points, {.cells = 4}).cells(points) ==
        gessaman_partition(points, 2).cells(points));
  CHECK(counts_of(tree_partition(points, {.min_points = 5}), points) == VectorXd::Constant(128, 8));
  CHECK(counts_of(tree_partition(points, {.cells = 5}), points) == vec({128, 128, 256, 256, 256}));
  CHECK(counts_of(gessaman_partition(points.topRows(90), 3), points.topRows(90)) ==
        VectorXd::Constant(9, 10));
  for (Index cells = 1; cells < 40; ++cells) {
    CHECK(refines(tree_partition(points, {.cells = cells + 1}).cells(points),
                  tree_partition(points, {.cells = cells}).cells(points)));
  }
  const std::vector<Index> halves = tree_partition(points, {.cells = 2}).cells(points);
  CHECK(asymmetric_partition(points, halves, {.cells = 50}).size() == 2);
}

TEST_CASE("ties give fewer cells, none of them empty") {
  Random random(2);
  MatrixXd points = normals(500, 3, random).array().round().max(0).min(1);
  points.col(1).setConstant(7);
  for (const Partition<double>& partition :
       {tree_partition(points, {}), gessaman_partition(points, 5), product_partition(points, 2)}) {
    CHECK(partition.size() == 4);
    CHECK(counts_of(partition, points).minCoeff() > 0);
  }
  CHECK(tree_partition(MatrixXd::Ones(9, 2), {}).size() == 1);
}

TEST_CASE("bad partitions are named") {
  const MatrixXd cube = MatrixXd::Identity(30, 30);
  CHECK_ERROR(std::invalid_argument, "overflows", product_partition(cube, 10));
  CHECK_ERROR(std::invalid_argument, "overflows", gessaman_partition(cube, 10));
  CHECK_ERROR(std::domain_error, "points(0, 1) is nan", tree_partition(MatrixXd{{0, missing}}, {}));
  CHECK_ERROR(std::domain_error, "points(0, 1) is nan",
              product_partition<double>({{0}, {0}}).cells(MatrixXd{{0, missing}}));
  CHECK_ERROR(std::domain_error, "ascend", product_partition<double>({{1, 0}}));
  CHECK_ERROR(std::domain_error, "labels(1) is -1",
              asymmetric_partition(cube.topRows(2), {0, -1}, {}));
}

}  // namespace lfm::test
