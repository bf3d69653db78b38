// Fit a file that need not fit in memory, on Linux: raw doubles, row after row.
//   stream_file FILE COLUMNS FACTORS
// With no arguments it writes a small file of its own first.
#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <lfm/lfm.hpp>

namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Maps a window of the file at a time. Reading it into a buffer works too, but copying from the
/// system's cache takes as long as the fit's own work.
void visit_windows(const std::string& path, lfm::Index columns,
                   const lfm::BlockVisitor<double>& visit) {
  const auto row_bytes = columns * lfm::Index{sizeof(double)};
  const auto bytes = static_cast<lfm::Index>(std::filesystem::file_size(path));
  if (columns < 1 || bytes % row_bytes != 0) {
    throw std::invalid_argument(path + " is not whole rows of " + std::to_string(columns) +
                                " doubles");
  }
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  const lfm::Index window = std::max<lfm::Index>(256000000 / row_bytes, 32) * row_bytes;
  for (lfm::Index first = 0; first < bytes; first += window) {
    const lfm::Index size = std::min(window, bytes - first);
    const lfm::Index slack = first % (1 << 21);  // A mapping starts on a page.
    const auto length = static_cast<std::size_t>(slack + size);
    void* start = file ? mmap(nullptr, length, PROT_READ, MAP_SHARED | MAP_POPULATE,
                              fileno(file.get()), first - slack)
                       : MAP_FAILED;
    if (start == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category(), "cannot map " + path);
    }
    const std::shared_ptr<void> mapping(start, [length](void* at) { munmap(at, length); });
    // The disk can fetch the next window while this one is used.
    posix_fadvise(fileno(file.get()), first + size, window, POSIX_FADV_WILLNEED);
    visit(Eigen::Map<const Rows>(static_cast<double*>(start) + slack / lfm::Index{sizeof(double)},
                                 size / row_bytes, columns));
  }
}

void write_sample(const std::string& path, lfm::Index columns, lfm::Index factors) {
  std::mt19937_64 engine(1);
  const lfm::FactorModel truth(Eigen::MatrixXd::Random(columns, factors),
                               Eigen::VectorXd::Ones(columns));
  const Rows rows = lfm::simulate(truth, 2000, engine).covariates;
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(rows.data()), rows.size() * lfm::Index{sizeof(double)});
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty()) {
    arguments = {"stream_file_sample.bin", "1000", "4"};
    write_sample(arguments[0], 1000, 4);
  } else if (arguments.size() != 3) {
    throw std::invalid_argument("usage: stream_file FILE COLUMNS FACTORS");
  }
  const lfm::Index columns = std::stol(arguments[1]);
  const lfm::Chunks<double> source(columns, [&](const lfm::BlockVisitor<double>& visit) {
    visit_windows(arguments[0], columns, visit);
  });
  const auto found = lfm::fit_factors(source, {.factors = std::stol(arguments[2])});
  std::cout << found.summary.report();
  return found.summary.status == lfm::Status::converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
