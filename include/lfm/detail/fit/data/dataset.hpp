#pragma once

#include <atomic>
#include <lfm/detail/core/linalg/entrywise.hpp>
#include <lfm/detail/core/rows/rows.hpp>
#include <lfm/detail/fit/data/check_options.hpp>
#include <lfm/detail/fit/data/communicator.hpp>
#include <lfm/detail/fit/data/fingerprint.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace lfm::detail {

/// X inside a fit: this process's rows with their weights. Every later stage sees X only as sums
/// over the passes that this class makes, which is why all kinds of source give the same fit.
template <class Scalar>
class Dataset {
 public:
  using Real = Wide<Scalar>;

  Dataset(const Rows<Scalar>& rows, const FitOptions<Scalar>& options,
          Communicator<Real> communicator)
      : source_(rows),
        rows_(rows.whole() ? rows
                           : rows.through([this](const auto& visit) { checked_pass(visit); })),
        options_(options),
        communicator_(std::move(communicator)) {
    if (rows.whole()) {
      check_lengths(rows.whole()->rows());
    }
    set_weights();
    // A source's length is unknown as yet, and any number keeps the ranks' random streams apart.
    first_row_ = communicator_.before(rows.whole() ? rows.whole()->rows() : Index{1} << 20);
  }
  Dataset(const Dataset&) = delete;
  Dataset(Dataset&&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  Dataset& operator=(Dataset&&) = delete;
  ~Dataset() = default;

  std::string_view where() const { return rows_.where(); }
  Index cols() const { return rows_.cols(); }
  const Communicator<Real>& communicator() const { return communicator_; }
  const FitOptions<Scalar>& options() const { return options_; }
  Index passes() const { return passes_; }
  /// Whether all rows are here, so that several threads may each make a pass.
  bool is_in_memory() const { return rows_.whole() && communicator_.size == 1; }
  bool is_sparse() const { return rows_.whole() && rows_.whole()->is_sparse(); }
  /// Known after the first pass.
  Index local_rows() const { return rows_.whole() ? rows_.whole()->rows() : source_row_count_; }

  /// The number of the first local row among those of all processes.
  Index first_row() const { return first_row_; }
  /// Makes that exact, once the first pass is over.
  void count_rows() { first_row_ = communicator_.before(local_rows()); }

  /// The rows, for one more pass.
  const Rows<Scalar>& next_pass() {
    ++passes_;
    return rows_;
  }

  Real weight(Index row) const {
    return row < count(weights_) ? weights_[static_cast<std::size_t>(row)] : 1;
  }

  /// The weights of a block's rows.
  Vector<Real> weights(const Block<Scalar>& block) const {
    return generate_vector(block.rows(), [&](Index i) { return weight(block.first_row() + i); });
  }

  bool is_weighted() const { return !weights_.empty(); }

  /// Whether the weights are numbers of rows.
  bool counts_rows() const { return !has_importances_; }

  /// Replaces the weights of the first rows of all processes, and multiplies all by `scale`.
  void reweight(const Vector<Real>& first_weights, Real scale) {
    weights_.resize(static_cast<std::size_t>(local_rows()), 1);
    for (Index row = first_row_; Real& weight : weights_) {
      weight = scale * (row < first_weights.size() ? first_weights(row) : weight);
      ++row;
    }
  }

  /// The local rows that have no weight, ascending.
  std::vector<Index> find_excluded_rows() const {
    std::vector<Index> rows;
    for (Index row = 0; row < count(weights_); ++row) {
      if (weight(row) == 0) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  void exclude_row(Index row) {
    weights_.resize(std::max(weights_.size(), static_cast<std::size_t>(row + 1)), 1);
    weights_[static_cast<std::size_t>(row)] = 0;
  }

  /// The sum over panels of what `work(panel, total)` adds to a total of the given shape.
  template <class Work>
  void sum_over_panels(const Block<Scalar>& block, Index cost, PanelUse use, View<Real> total,
                       const Work& work) {
    const Panels<Scalar> panels(block, cost, use);
    // A source's rows are fingerprinted here, while they are in cache, unless they already were.
    const bool needs_hash = is_hashing_ && fingerprint_.rows() == block.first_row();
    parallel_sum(panels.split(), total, [&](Range part, View<Real> partial) {
      panels.for_each(part, [&](const Block<Scalar>& panel, Range) {
        work(panel, partial);
        if (needs_hash) {
          fingerprint_.add(panel);
        }
      });
    });
  }

  /// The same over one whole pass and all processes.
  template <class Work>
  Matrix<Real> sum_over_rows(Index height, Index width, Index cost, PanelUse use,
                             const Work& work) {
    auto total = zero_matrix<Matrix<Real>>(height, width);
    next_pass().for_each_block([&](const Block<Scalar>& block) {
      sum_over_panels(block, cost, use, writable(total), work);
    });
    communicator_.sum(total);
    return total;
  }

 private:
  void check_lengths(Index rows) const {
    const auto check_length = [&](std::string_view name, Index size) {
      if (size > 0) {
        check_size(where(), name, size, "entries", rows, "row of X");
      }
    };
    check_length("weights", options_.weights.size());
    check_length("frequencies", options_.frequencies.size());
    check_length("groups", count(options_.groups));
  }

  /// Frequencies times importances. Those are scaled so that the total is Kish's effective number
  /// of rows, (sum w)^2 / sum w^2.
  void set_weights() {
    const Index size = std::max(options_.weights.size(), options_.frequencies.size());
    if (options_.weights.size() > 0) {
      check_size(where(), "weights", options_.weights.size(), "entries", size, "row of X");
    }
    const auto pad_with_ones = [size](const Vector<Scalar>& values) {
      return generate_vector(size,
                             [&](Index i) { return i < values.size() ? Real{values(i)} : 1; });
    };
    const Vector<Real> counts = pad_with_ones(options_.frequencies);
    Vector<Real> importance = pad_with_ones(options_.weights);
    has_importances_ = communicator_.any(options_.weights.size() > 0);
    const Real total = communicator_.total(dot(counts, importance));
    for (Index i = 0; i < size && total > 0; ++i) {
      importance(i) /= total;
    }
    const Real squares = communicator_.total(dot(counts, square_entries(importance)));
    weights_.resize(static_cast<std::size_t>(size), 1);
    for (Index i = 0; i < size; ++i) {
      const Real scale =
          options_.weights.size() > 0 ? importance(i) / (squares > 0 ? squares : 1) : 1;
      weights_[static_cast<std::size_t>(i)] = counts(i) * scale;
    }
  }

  void checked_pass(const BlockVisitor<Scalar>& visit) {
    const bool is_first_pass = source_row_count_ < 0;
    is_hashing_ = true;
    fingerprint_.reset();
    const auto throw_changed = [&](const std::string& difference) {
      throw std::runtime_error(join(
          "lfm::", where(), ": the source X changed between passes: pass ", passes(), difference));
    };
    const Index rows = source_.for_each_block([&](const Block<Scalar>& block) {
      if (!is_first_pass && block.first_row() + block.rows() > source_row_count_) {
        throw_changed(join(" has more than the ", source_row_count_, " rows of the first"));
      }
      visit(block.dense().eigen());
      if (fingerprint_.rows() == block.first_row()) {
        fingerprint_.add(block);
      }
    });
    is_hashing_ = false;
    if (is_first_pass) {
      source_row_count_ = rows;
      first_hash_ = fingerprint_.hash();
      check_lengths(rows);
    } else if (rows != source_row_count_) {
      throw_changed(join(" ended early, after ", rows, " of ", source_row_count_, " rows"));
    } else if (fingerprint_.hash() != first_hash_) {
      throw_changed(" has other values, or another order of rows, than the first");
    }
  }

  Rows<Scalar> source_;
  Rows<Scalar> rows_;
  const FitOptions<Scalar>& options_;
  Index first_row_ = 0;
  bool has_importances_ = false;
  std::vector<Real> weights_;  // Rows beyond its end weigh 1.
  Communicator<Real> communicator_;
  std::atomic<Index> passes_ = 0;
  Index source_row_count_ = -1;  // Negative until the first pass over a source has ended.
  BitsOf<Scalar> first_hash_ = 0;
  Fingerprint<Scalar> fingerprint_;  // Of the current pass over a source.
  bool is_hashing_ = false;
};

/// Validates the options, of which the estimator takes those in `used`, and wraps the rows.
template <class Scalar>
std::unique_ptr<Dataset<Scalar>> open_dataset(const Rows<Scalar>& rows,
                                              const FitOptions<Scalar>& options,
                                              std::string_view used,
                                              const Communicator<Wide<Scalar>>& communicator) {
  reject_unused(rows.where(), options, used);
  check_options(rows.where(), options, rows.cols());
  communicator.require_same(rows.where(), shared_settings(options, rows.cols()));
  return std::make_unique<Dataset<Scalar>>(rows, options, communicator);
}

/// Returns `work(dataset)`. A source that spans processes runs it under `collectively`, which turns
/// an error on one of them into an error on all.
template <class X, class Work>
auto with_dataset(std::string_view function_name, const X& x,
                  const FitOptions<typename X::Scalar>& options, std::string_view used,
                  const Work& work) {
  using Scalar = typename X::Scalar;
  const auto run = [&](const Communicator<Wide<Scalar>>& communicator) {
    return work(*open_dataset(Rows<Scalar>(function_name, x), options, used, communicator));
  };
  if constexpr (Distributed<X>) {
    return Access::collectively(x, run);
  } else {
    return run({});
  }
}

}  // namespace lfm::detail
