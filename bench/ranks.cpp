// Prints the seconds that a fit with 32 factors takes, with 40,000 rows divided among the ranks.
#include <iostream>
#include <lfm/mpi.hpp>

int main(int argc, char** argv) {
  int provided = 0;  // lfm calls MPI from this thread alone, while others compute.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int size = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::mt19937_64 engine(1);
  const lfm::FactorModel<double> truth(Eigen::MatrixXd::Random(1000, 32),
                                       Eigen::VectorXd::Ones(1000));
  const Eigen::MatrixXd all = lfm::simulate(truth, 40000, engine).covariates;
  const Eigen::MatrixXd mine = all.middleRows(all.rows() / size * rank, all.rows() / size);
  double best = std::numeric_limits<double>::infinity();
  for (int repeat = 0; repeat < 3; ++repeat) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    (void)lfm::fit_factors(lfm::mpi::Rows<double>(mine, MPI_COMM_WORLD), {.factors = 32});
    best = std::min(best, MPI_Wtime() - start);
  }
  if (rank == 0) {
    std::cout << best << '\n';
  }
  MPI_Finalize();
}
