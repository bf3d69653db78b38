#include <lfm/mpi.hpp>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace lfm::test {
namespace {

class World {
 public:
  World() {
    int provided = 0;  // lfm calls MPI from this thread alone, while others compute.
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  World(const World&) = delete;
  World(World&&) = delete;
  World& operator=(const World&) = delete;
  World& operator=(World&&) = delete;
  ~World() { MPI_Finalize(); }

  bool is_last() const { return rank_ + 1 == size_; }
  bool is_alone() const { return size_ == 1; }

  /// Uneven shares, of which rank 1's is empty if there are three or more.
  MatrixXd share(const MatrixXd& all) const {
    const auto start = [&](Index rank) {
      return all.rows() * (rank == 2 && size_ > 2 ? 1 : rank * rank) / (Index{size_} * size_);
    };
    return all.middleRows(start(rank_), start(rank_ + 1) - start(rank_));
  }

 private:
  int rank_ = 0;
  int size_ = 1;
};

const World& world() {
  static const World instance;
  return instance;
}

bool is_same_everywhere(const MatrixXd& mine) {
  MatrixXd first = mine;
  MPI_Bcast(first.data(), static_cast<int>(first.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return first == mine;
}

}  // namespace

TEST_CASE("ranks agree with one process on classes, given factors and the robust covariance") {
  Random random(1);
  const Sample<double> rows = three_factor_rows(200, normals(20, 3, random), random);
  MatrixXd x = rows.covariates;
  x.col(3).head(190).setConstant(missing);
  const VectorXd labels = rows.outcome.array().abs().floor().min(2);
  const auto results = [&](const auto& source, const auto& own) {
    const FactorModel<double> factors = fit_covariance(source).model;
    MatrixXd all(200, 6);
    all << factors.log_density(x),
        fit<Categorical>(source, VectorXd(own(labels))).model.probabilities(x),
        outcome_mean_map(fit_each<Gaussian>(factors, source, own(rows.factors.leftCols(2))))(
            rows.covariates);
    return all;
  };
  const auto share = [](const MatrixXd& all) { return world().share(all); };
  const MatrixXd together = results(mpi::Rows(share(x), MPI_COMM_WORLD), share);
  CHECK(is_same_everywhere(together));
  CHECK(relative_error(together, results(x, [](const MatrixXd& all) { return all; })) < 1e-5);
}

TEST_CASE("every rank ends with the in-memory fit") {
  for (const auto& [k, holes] : {std::pair<Index, double>{12, 0}, {700, 0}, {60, 0.1}}) {
    CAPTURE(k, holes);
    const Sample<double> sample = draw(Model(random_factors(k, 3, 1), Poisson<double>(),
                                             Linear<double>(vec({0.5, 0, 0.3}), 1), 0.2),
                                       400, 2);
    const MatrixXd x = with_column(
        with_missing(with_column(sample.covariates, 2 * sample.covariates.col(0)), holes),
        VectorXd::Constant(400, 0.1));
    const VectorXd weights =
        VectorXd::NullaryExpr(400, [](Index i) { return static_cast<double>(i % 3); });
    const auto expected = fit<Poisson<double>>(x, sample.outcome, {.weights = weights});
    const MatrixXd local = world().share(x);
    const auto check = [&](const mpi::Rows<double>& rows) {
      const auto got = fit<Poisson<double>>(rows, world().share(sample.outcome),
                                            {.weights = world().share(weights)});
      CHECK(std::abs(got.summary.log_likelihood - expected.summary.log_likelihood) < 1e-6);
      CHECK(got.model.factors().ignored() == expected.model.factors().ignored());
      CHECK(relative_error(got.model.outcome_mean(x), expected.model.outcome_mean(x)) < 1e-3);
      CHECK(is_same_everywhere(got.model.factors().loadings()));
      CHECK(is_same_everywhere(got.model.coefficients()));
      CHECK(got.model.outcome_mean(rows).size() == local.rows());
    };
    check({local, MPI_COMM_WORLD});
    check({MatrixXd(local.transpose()).transpose(), MPI_COMM_WORLD});  // Outlives its temporaries.
    check({in_chunks(local, 23), MPI_COMM_WORLD});
    check({Eigen::SparseMatrix<double>(local.sparseView()), MPI_COMM_WORLD});
  }
}

TEST_CASE("direct effects and groups span the ranks") {
  // The last two are too large to copy.
  for (const auto& [n, k] :
       {std::pair<Index, Index>{660, 20}, {660, 660}, {100, 42000}, {42000, 100}}) {
    Random random(1);
    Sample<double> sample = three_factor_rows(n, normals(k, 3, random), random, 0.5);
    sample.outcome += sample.covariates.col(0);
    const auto expected = fit<Gaussian>(sample.covariates, sample.outcome, {.regressors = {1}});
    const mpi::Rows<double> rows(world().share(sample.covariates).array(), MPI_COMM_WORLD);
    const auto got = fit<Gaussian>(rows, world().share(sample.outcome), {.regressors = {1}});
    CHECK(got.summary.dependence.groups == expected.summary.dependence.groups);
    CHECK(relative_error(got.model.coefficients(), expected.model.coefficients()) < 1e-6);
    CHECK(is_same_everywhere(got.model.coefficients()));
  }
}

TEST_CASE("trouble on one rank reaches all") {
  const bool culprit = world().is_last();
  const MatrixXd good = world().share(random_rows(200, 10, 2));
  const auto fit_on = [](const auto& local, const FitOptions<double>& options) {
    return fit_factors(mpi::Rows<double>(local, MPI_COMM_WORLD), options);
  };
  MatrixXd bad = good;
  if (culprit) {
    bad(1, 2) = detail::infinity<double>;
  }
  CHECK_ERROR(std::domain_error, "X(1, 2) is inf", fit_on(bad, {}));
  CHECK_ERROR(std::invalid_argument, "noise_floor is 2",
              fit_on(good, {.noise_floor = culprit ? 2 : 0.01}));
  int pass = 0;
  const Chunks<double> failing(10, [&](const BlockVisitor<double>& visit) {
    if (++pass == 2 && culprit) {
      throw std::runtime_error("disk failed");
    }
    visit(good);
  });
  CHECK_ERROR(std::runtime_error, "disk failed", fit_on(failing, {}));
  if (!world().is_alone()) {
    CHECK_ERROR(std::invalid_argument, "disagree about factors",
                fit_on(good, {.factors = culprit ? 1 : 2}));
    CHECK_ERROR(std::invalid_argument, "number of columns",
                fit_on(MatrixXd(good.leftCols(culprit ? 9 : 10)), {}));
  }
  FitOptions<double> options{.factors = 2};
  if (culprit) {
    options.progress = [](const Progress&) { return false; };
  }
  CHECK(fit_on(good, options).summary.status == Status::cancelled);
}

}  // namespace lfm::test
