#pragma once

#include <lfm/detail/core/rows/inputs.hpp>
#include <lfm/detail/core/rows/panels.hpp>
#include <memory>
#include <optional>

namespace lfm::detail {

/// Any kind of observations behind one type, so that the code which reads them compiles once. It
/// may refer to its argument, and so lives no longer than the public call that made it.
template <class Scalar>
class Rows {
 public:
  using Visit = FunctionRef<void(const Block<Scalar>&)>;
  /// Visits consecutive parts of a panel, or edited copies of them, in its place.
  using PanelFilter = std::function<void(const Block<Scalar>&, const Visit&)>;

  template <Dense X>
  Rows(std::string_view function_name, const X& x) : function_name_(function_name) {
    if constexpr (is_strided<std::remove_cvref_t<decltype(x.derived())>>) {
      full_block_.emplace(X::IsVectorAtCompileTime ? as_row(x.derived()) : view(x.derived()));
    } else {
      const auto copy = std::make_shared<const PlainMatrix<X>>(x);
      full_block_ = Rows(function_name, *copy).full_block_;
      owner_ = copy;
    }
    cols_ = full_block_->cols();
  }

  template <Sparse X>
  Rows(std::string_view function_name, const X& x)
      : function_name_(function_name), cols_(x.cols()) {
    using Compressed = Eigen::SparseMatrix<Scalar, Eigen::RowMajor, int>;
    if constexpr (std::same_as<X, Compressed> || std::same_as<X, Eigen::Map<Compressed>> ||
                  std::same_as<X, Eigen::Map<const Compressed>>) {
      if (x.isCompressed() && has_ascending_indices(x)) {
        read_compressed(x, nullptr);
        return;
      }
    }
    const auto copy =
        std::make_shared<const Compressed>(sorted_copy<Eigen::RowMajor>(function_name, x));
    read_compressed(*copy, copy);
  }

  template <RowSource X>
  Rows(std::string_view function_name, const X& x)
      : function_name_(function_name),
        cols_(x.cols()),
        source_([&x](const BlockVisitor<Scalar>& visit) { x.for_each_block(visit); }) {
    if constexpr (Distributed<X>) {
      *this = Access::local_rows(
          x, function_name);  // A source that only wraps other rows is read as they are.
    }
  }

  /// Rows that `source` computes.
  Rows(std::string_view function_name, Index cols,
       std::function<void(const BlockVisitor<Scalar>&)> source)
      : function_name_(function_name), cols_(cols), source_(std::move(source)) {}

  /// The public function to name in errors.
  std::string_view where() const { return function_name_; }
  Index cols() const { return cols_; }
  /// All the rows, if they are in memory.
  const std::optional<Block<Scalar>>& whole() const { return full_block_; }

  /// Rows of the same shape that come from `source`.
  Rows through(std::function<void(const BlockVisitor<Scalar>&)> source) const {
    Rows other = *this;
    other.source_ = std::move(source);
    return other;
  }

  /// What scoring applies to each panel first; empty by default.
  const PanelFilter& panel_filter() const { return panel_filter_; }
  void set_panel_filter(PanelFilter filter) { panel_filter_ = std::move(filter); }

  void require_cols(Index covariates) const {
    check_size(function_name_, "X", cols_, "columns", covariates, "covariate");
  }

  /// Visits the blocks that have rows, and returns how many rows there were.
  Index for_each_block(const Visit& visit) const {
    if (full_block_) {
      if (full_block_->rows() > 0) {
        visit(*full_block_);
      }
      return full_block_->rows();
    }
    Index row_count = 0;
    source_(Access::make<BlockVisitor<Scalar>>([&](View<const Scalar> block) {
      if (block.rows > 0) {
        if (block.cols != cols_) {
          invalid(function_name_, "the block of X from row ", row_count, " has ", block.cols,
                  " columns but the source declared ", cols_);
        }
        visit(Block<Scalar>(block, row_count));
        row_count += block.rows;
      }
    }));
    return row_count;
  }

  /// A matrix with `width` results for each row, which `write_results(block, results)` writes.
  template <class Result>
  Result collect(Index width,
                 FunctionRef<void(const Block<Scalar>&, View<Scalar>)> write_results) const {
    auto results = large_matrix<Result>(full_block_ ? full_block_->rows() : 0, width);
    const Index rows = for_each_block([&](const Block<Scalar>& block) {
      const Index end_row = block.first_row() + block.rows();
      if (end_row > results.rows()) {
        results = resize_rows(results, 2 * end_row);
      }
      write_results(block, writable(results).middle_rows(block.first_row(), block.rows()));
    });
    if (rows != results.rows()) {
      results = resize_rows(results, rows);
    }
    return results;
  }

 private:
  /// A matrix of `row_count` rows that starts with the rows of `matrix`.
  template <class Result>
  static Result resize_rows(const Result& matrix, Index row_count) {
    auto result = large_matrix<Result>(row_count, matrix.cols());
    const Index retained = std::min(row_count, matrix.rows());
    assign(writable(result).middle_rows(0, retained), view(matrix).middle_rows(0, retained));
    return result;
  }

  template <class X>
  void read_compressed(const X& x, std::shared_ptr<const void> copy) {
    const auto owner = std::make_shared<std::pair<std::vector<Index>, std::shared_ptr<const void>>>(
        std::vector<Index>(static_cast<std::size_t>(cols_)), std::move(copy));
    Index* const stored = owner->first.data();
    for (Index entry = x.outerIndexPtr()[0]; entry < x.outerIndexPtr()[x.rows()]; ++entry) {
      ++stored[x.innerIndexPtr()[entry]];
    }
    full_block_.emplace(SparseRows<Scalar>{x.outerIndexPtr(), x.innerIndexPtr(), x.valuePtr(),
                                           stored, x.rows(), x.rows(), x.cols()});
    owner_ = owner;
  }

  std::string_view function_name_;
  Index cols_ = 0;
  std::optional<Block<Scalar>> full_block_;
  std::function<void(const BlockVisitor<Scalar>&)> source_;
  std::shared_ptr<const void> owner_;
  PanelFilter panel_filter_;
};

/// The rows of `x`, which must have one column for each of `covariates`.
template <class X>
Rows<typename X::Scalar> rows_of(std::string_view function_name, const X& x, Index covariates) {
  Rows<typename X::Scalar> rows(function_name, x);
  rows.require_cols(covariates);
  return rows;
}

/// What a function with one number a row returns for `X`: a scalar for one observation.
template <class X>
using NumberPerRow = std::conditional_t<Observation<X, typename X::Scalar>, typename X::Scalar,
                                        Vector<typename X::Scalar>>;

/// What a function with several numbers a row returns for `X`: a vector for one observation.
template <class X>
using VectorPerRow = std::conditional_t<Observation<X, typename X::Scalar>,
                                        Vector<typename X::Scalar>, Matrix<typename X::Scalar>>;

template <class X, class Scalar>
NumberPerRow<X> number_per_row(Vector<Scalar> results) {
  if constexpr (Observation<X, Scalar>) {
    return results(0);
  } else {
    return results;
  }
}

template <class X, class Scalar>
VectorPerRow<X> vector_per_row(Matrix<Scalar> results) {
  if constexpr (Observation<X, Scalar>) {
    return to_vector(view(results).row_vector(0));
  } else {
    return results;
  }
}

}  // namespace lfm::detail
