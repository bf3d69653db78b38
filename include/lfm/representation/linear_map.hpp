#pragma once

#include <lfm/detail/model/scoring.hpp>

namespace lfm {

/// The affine map x -> offset + A (x - centre), for any p x k matrix A, dense or sparse. Like the
/// models it is an immutable value whose copies share their entries.
template <std::floating_point S>
class LinearMap {
 public:
  /// The number type.
  using Scalar = S;
  /// How a sparse A is kept.
  using SparseMatrix = Eigen::SparseMatrix<Scalar, Eigen::ColMajor, int>;

  /// From a dense A. An empty `centre` or `offset` stands for zero.
  template <class Derived>
  explicit LinearMap(const Eigen::DenseBase<Derived>& A, Vector<Scalar> centre = {},
                     Vector<Scalar> offset = {}) {
    auto weights = std::make_shared<detail::AlignedMatrix<Scalar>>(A.cols(), A.rows());
    const auto& input = detail::in_memory(A);
    const detail::View<const Scalar> transposed = detail::view(input).transposed();
    detail::parallel_for(detail::Split(A.cols(), 16 * A.rows()), [&](detail::Range part) {
      detail::for_each_piece(part, 480, [&](detail::Range rows) {
        const detail::View<Scalar> copy = weights->writable().middle_rows(rows.first, rows.size);
        detail::copy_scaled<Scalar, Scalar>(transposed.middle_rows(rows.first, rows.size), nullptr,
                                            copy);
        if (!detail::all_finite(copy.read_only())) {
          detail::check_finite("LinearMap", "A", transposed.transposed());
        }
      });
    });
    dense_ = std::move(weights);
    set_shifts(std::move(centre), std::move(offset));
  }

  /// From a sparse A, which is never made dense.
  template <class Derived>
  explicit LinearMap(const Eigen::SparseMatrixBase<Derived>& A, Vector<Scalar> centre = {},
                     Vector<Scalar> offset = {})
      : sparse_(std::make_shared<const SparseMatrix>(
            detail::sorted_copy<Eigen::ColMajor>("LinearMap", A.derived()))) {
    for (Index j = 0; j < A.cols(); ++j) {
      for_each_in_column(j, [&](Index i, Scalar value) {
        if (!std::isfinite(value)) {
          detail::check_finite("LinearMap", detail::join("A(", i, ", ", j, ")"), value);
        }
      });
    }
    set_shifts(std::move(centre), std::move(offset));
  }

  /// p, the dimension of the representation.
  [[nodiscard]] Index rows() const { return dense_ ? dense_->cols() : sparse_->rows(); }
  /// k.
  [[nodiscard]] Index cols() const { return dense_ ? dense_->rows() : sparse_->cols(); }
  /// What is subtracted before multiplying.
  [[nodiscard]] const Vector<Scalar>& centre() const { return *centre_; }
  /// What is added afterwards.
  [[nodiscard]] const Vector<Scalar>& offset() const { return offset_; }
  /// A if it is sparse, and null otherwise.
  [[nodiscard]] const SparseMatrix* sparse_matrix() const { return sparse_.get(); }
  /// A dense copy of A.
  [[nodiscard]] Matrix<Scalar> matrix() const {
    return dense_ ? detail::to_matrix(weights().transposed()) : Matrix<Scalar>(*sparse_);
  }
  /// Whether column j of A has an entry that is not zero.
  [[nodiscard]] bool uses(Index j) const {
    detail::check_covariate("LinearMap::uses", "j", j, cols());
    bool used = false;
    for_each_in_column(j, [&](Index /*i*/, Scalar weight) { used = used || weight != 0; });
    return used;
  }
  /// The representation of each row: n x p, or p for one observation. A map cannot condition on
  /// a missing value, so NaN in a covariate that it uses throws `std::domain_error`.
  template <Data<S> X>
  [[nodiscard]] detail::VectorPerRow<X> operator()(const X& x) const {
    if constexpr (Observation<X, Scalar>) {
      if (Vector<Scalar> u(rows());
          dense_ && detail::try_score_row(x, centre(), weights(), u.data())) {
        detail::add_scaled(u, 1, offset_);
        return u;
      }
    }
    return detail::vector_per_row<X>(apply(detail::rows_of("LinearMap", x, cols())));
  }

 private:
  friend detail::Access;
  using Block = detail::Block<Scalar>;

  /// Shares a model's A' and mean.
  LinearMap(std::shared_ptr<const detail::AlignedMatrix<Scalar>> transposed,
            std::shared_ptr<const Vector<Scalar>> centre, Vector<Scalar> offset)
      : dense_(std::move(transposed)), centre_(std::move(centre)), offset_(std::move(offset)) {}

  /// A' in place if it is dense and nothing otherwise.
  detail::View<const Scalar> weights() const {
    return dense_ ? dense_->view() : detail::View<const Scalar>{};
  }

  void set_shifts(Vector<Scalar> centre, Vector<Scalar> offset) {
    if (cols() == 0) {
      detail::invalid("LinearMap", "A has no columns but needs one per covariate");
    }
    const auto check = [](std::string_view name, Vector<Scalar>& shift, Index size,
                          std::string_view each) {
      if (shift.size() == 0) {
        shift = detail::zero_matrix<Vector<Scalar>>(size, 1);
        return;
      }
      detail::check_size("LinearMap", name, shift.size(), "entries", size, each);
      detail::check_finite("LinearMap", name, detail::view(shift));
    };
    check("centre", centre, cols(), "column of A");
    check("offset", offset, rows(), "row of A");
    centre_ = std::make_shared<const Vector<Scalar>>(std::move(centre));
    offset_ = std::move(offset);
  }

  template <class Visit>
  void for_each_in_column(Index j, const Visit& visit) const {
    if (dense_) {
      for (Index i = 0; i < rows(); ++i) {
        visit(i, weights()(j, i));
      }
      return;
    }
    for (typename SparseMatrix::InnerIterator entry(*sparse_, j); entry; ++entry) {
      visit(entry.row(), entry.value());
    }
  }

  Matrix<Scalar> apply(const detail::Rows<Scalar>& x) const {
    return x.template collect<Matrix<Scalar>>(
        rows(), [&](const Block& block, detail::View<Scalar> out) {
          detail::Panels<Scalar>(block, (dense_ ? rows() : 0) + 2, detail::PanelUse::once)
              .parallel_for_each([&](const Block& panel, detail::Range range) {
                const detail::View<Scalar> results = out.middle_rows(range.first, range.size);
                if (!try_apply(panel, false, results)) {
                  reject_missing(panel);
                  if (!try_apply(panel, true, results)) {
                    detail::reject_unscorable("LinearMap", panel, results.read_only());
                  }
                }
              });
        });
  }

  bool try_apply(const Block& panel, bool skip_missing, detail::View<Scalar> out) const {
    for (Index c = 0; c < out.cols; ++c) {
      std::fill_n(&out(0, c), out.rows, offset_(c));
    }
    if (dense_) {
      panel.project(centre_->data(), skip_missing, weights(), out);
    } else {
      apply_sparse(panel, out);
    }
    return detail::all_finite(out.read_only());
  }

  void apply_sparse(const Block& panel, detail::View<Scalar> out) const {
    // As in rows/sparse.hpp, only a column with implicit zeros is centred after multiplying.
    Vector<Scalar> entry_shift = centre();
    if (panel.is_sparse()) {
      Vector<Scalar> result_shift = detail::make_zeros<Scalar>(rows());
      for (Index j = 0; j < cols(); ++j) {
        if (!panel.sparse().is_full(j)) {
          for_each_in_column(
              j, [&](Index i, Scalar weight) { result_shift(i) += weight * entry_shift(j); });
          entry_shift(j) = 0;
        }
      }
      detail::add_scaled(out, -1,
                         detail::View<const Scalar>{result_shift.data(), out.rows, out.cols, 0, 1});
    }
    const auto add = [&](Index row, Index j, Scalar value) {
      for_each_in_column(j, [&](Index i, Scalar weight) {
        out(row, i) += weight == 0 ? 0 : weight * (value - entry_shift(j));
      });
    };
    if (panel.is_sparse() || panel.dense().by_rows()) {
      panel.for_each_entry(add);
      return;
    }
    for (Index j = 0; j < cols(); ++j) {
      for_each_in_column(j, [&](Index i, Scalar weight) {
        for (Index row = 0; weight != 0 && row < out.rows; ++row) {
          out(row, i) += weight * (panel.dense()(row, j) - entry_shift(j));
        }
      });
    }
  }

  void reject_missing(const Block& panel) const {
    panel.for_each_entry([&](Index row, Index j, Scalar value) {
      if (std::isnan(value) && uses(j)) {
        detail::out_of_domain("LinearMap", "X(", panel.first_row() + row, ", ", j,
                              ") is missing, and a map cannot condition on the rest; ",
                              "FactorModel::factor_mean does");
      }
    });
  }

  std::shared_ptr<const detail::AlignedMatrix<Scalar>> dense_;
  std::shared_ptr<const SparseMatrix> sparse_;
  std::shared_ptr<const Vector<Scalar>> centre_;
  Vector<Scalar> offset_;
};

/// Takes the number type from A.
template <detail::EigenObject A, class... Shifts>
LinearMap(const A&, const Shifts&...) -> LinearMap<typename A::Scalar>;

}  // namespace lfm
