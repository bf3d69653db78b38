// Each process holds its own rows, and all end with the same model: mpirun -n 2 ./distributed
#include <iostream>
#include <lfm/mpi.hpp>

int main(int argc, char** argv) {
  int provided = 0;  // lfm calls MPI from this thread alone, while others compute.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  const lfm::Model truth(
      lfm::FactorModel(Eigen::MatrixXd::Random(500, 2), Eigen::VectorXd::Ones(500)),
      lfm::Gaussian(0.25), lfm::Linear(Eigen::Vector2d(1, -1)));
  std::mt19937_64 engine(static_cast<unsigned>(rank));
  const auto mine = lfm::simulate(truth, 1000 + 500 * rank, engine);

  const auto fitted = lfm::fit<lfm::Gaussian>(lfm::mpi::Rows(mine.covariates, MPI_COMM_WORLD),
                                              mine.outcome, {.factors = 2});
  std::cout << (rank == 0 ? fitted.summary.report() : "") << "rank " << rank << " has "
            << mine.outcome.size()
            << " rows, and alpha = " << fitted.model.natural_parameter().alpha().transpose() << '\n'
            << std::flush;
  MPI_Finalize();
}
