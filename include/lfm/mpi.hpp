#pragma once

/// \file
/// Fits on rows that are divided among MPI processes. Opt-in: link `MPI::MPI_CXX`.

#include <mpi.h>

#include <lfm/lfm.hpp>

namespace lfm {
namespace detail {

template <class T>
inline constexpr bool is_map = false;
template <class T, int Options, class Stride>
inline constexpr bool is_map<Eigen::Map<T, Options, Stride>> = true;

/// The collective calls of one fit, on a communicator of its own. Each sum is preceded by a small
/// exchange in which a rank that has failed says so instead, so that no other waits for it.
class Collective {
 public:
  explicit Collective(MPI_Comm communicator) {
    check(MPI_Comm_dup(communicator, &communicator_));
    check(MPI_Comm_rank(communicator_, &rank_));
    check(MPI_Comm_size(communicator_, &size_));
  }
  Collective(const Collective&) = delete;
  Collective(Collective&&) = delete;
  Collective& operator=(const Collective&) = delete;
  Collective& operator=(Collective&&) = delete;
  ~Collective() { MPI_Comm_free(&communicator_); }

  /// Returns `work(communicator)` on every rank, or throws on every rank.
  template <class Real, class Work>
  auto run(const Work& work) {
    try {
      auto result = work(Communicator<Real>{
          rank_, size_, [this](Real* values, Index size) { sum(values, size); }});
      meet(finished);
      return result;
    } catch (const std::invalid_argument& error) {
      fail('a', error.what());
    } catch (const std::domain_error& error) {
      fail('d', error.what());
    } catch (const std::exception& error) {
      fail('r', error.what());
    } catch (...) {
      fail('r', "lfm: an exception of unknown type was thrown");
    }
  }

 private:
  static constexpr long long finished = -1;

  static void check(int code) {
    if (code != MPI_SUCCESS) {
      throw std::runtime_error(join("lfm::mpi: an MPI call failed with the code ", code));
    }
  }

  template <class Real>
  void sum(Real* values, Index size) {
    meet(size);
    constexpr Index longest = Index{1} << 30;  // MPI counts in int.
    for (Index first = 0; first < size; first += longest) {
      check(MPI_Allreduce(
          MPI_IN_PLACE, values + first, static_cast<int>(std::min(longest, size - first)),
          std::is_same_v<Real, double> ? MPI_DOUBLE : MPI_LONG_DOUBLE, MPI_SUM, communicator_));
    }
  }

  /// Returns if all ranks are well and about to take the same `step`. Otherwise all throw the
  /// `failure` of the lowest rank that has one: a letter for its type, then its message.
  void meet(long long step, std::string failure = {}) {
    std::array<long long, 3> least{failure.empty() ? size_ : rank_, step, -step};
    check(MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_LONG_LONG, MPI_MIN, communicator_));
    const auto failed = static_cast<int>(least[0]);
    all_know_ = failed < size_ || least[1] != -least[2];
    if (failed < size_) {
      auto length = static_cast<int>(failure.size());
      check(MPI_Bcast(&length, 1, MPI_INT, failed, communicator_));
      failure.resize(static_cast<std::size_t>(length));
      check(MPI_Bcast(failure.data(), length, MPI_CHAR, failed, communicator_));
      const std::string message = join(failure.substr(1), " (on rank ", failed, ")");
      if (failure[0] == 'a') {
        throw std::invalid_argument(message);
      }
      if (failure[0] == 'd') {
        throw std::domain_error(message);
      }
      throw std::runtime_error(message);
    }
    if (all_know_) {
      throw std::runtime_error(
          "lfm::mpi: the ranks fell out of step; all must run the same build and make the same "
          "call");
    }
  }

  [[noreturn]] void fail(char kind, const std::string& message) {
    if (!all_know_) {
      meet(finished, kind + message);
    }
    throw;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  bool all_know_ = false;
};

}  // namespace detail

/// Fits across processes.
namespace mpi {

/// This rank's share of the rows. Every rank of the communicator passes its own to the same
/// estimator, with the same options, and gets the same result or the same error. Shares may be
/// uneven or empty. Weights and outcomes are those of the local rows, and scoring is local.
///
/// \code
/// lfm::mpi::Rows share(local_rows, MPI_COMM_WORLD);
/// auto found = lfm::fit_factors(share, {.factors = 8});
/// \endcode
template <std::floating_point S>
class Rows {
 public:
  /// The number type.
  using Scalar = S;

  /// `local_rows` is a dense or sparse matrix or a chunked source, with k columns even if it has no
  /// rows. A named one, or an `Eigen::Map`, is read in place and its entries must outlive this
  /// object. Any other temporary is evaluated and kept.
  template <class X>
    requires Observations<std::remove_cvref_t<X>, S>
  Rows(X&& local_rows, MPI_Comm communicator)
      : cols_(local_rows.cols()), communicator_(communicator) {
    using Given = std::remove_cvref_t<X>;
    const auto rows = [&] {
      if constexpr (std::is_lvalue_reference_v<X>) {
        return std::shared_ptr<const Given>(std::shared_ptr<void>(), &local_rows);
      } else if constexpr (RowSource<Given> || detail::is_map<Given>) {
        return std::make_shared<const Given>(std::forward<X>(local_rows));
      } else {  // A temporary expression may refer to other temporaries.
        return std::make_shared<const typename Given::PlainObject>(std::forward<X>(local_rows));
      }
    }();
    local_ = [rows](std::string_view where) { return detail::Rows<Scalar>(where, *rows); };
  }

  /// k.
  [[nodiscard]] Index cols() const { return cols_; }

  /// Visits the local rows, which for this call must be dense.
  void for_each_block(const BlockVisitor<Scalar>& visit) const {
    local_("mpi::Rows").for_each_block([&](const detail::Block<Scalar>& block) {
      if (block.is_sparse()) {
        detail::invalid("mpi::Rows", "local_rows is sparse, and has no dense blocks to visit");
      }
      visit(block.dense().eigen());
    });
  }

 private:
  friend detail::Access;

  detail::Rows<Scalar> local_rows(std::string_view where) const { return local_(where); }

  /// Runs an estimator on all ranks together.
  template <class Work>
  auto collectively(const Work& work) const {
    return detail::Collective(communicator_).run<detail::Wide<Scalar>>(work);
  }

  Index cols_;
  MPI_Comm communicator_;
  std::function<detail::Rows<Scalar>(std::string_view)> local_;
};

/// The number type is that of the local rows.
template <class X>
Rows(X&&, MPI_Comm) -> Rows<typename std::remove_cvref_t<X>::Scalar>;

}  // namespace mpi
}  // namespace lfm
